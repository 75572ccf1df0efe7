"""Whole C++ programs, built and run from the command line."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "allgather" / "allgather.cpp"
RESULTS = ["PE 0 of 2 has 101", "PE 1 of 2 has 100"]


@pytest.fixture(scope="module")
def program(tmp_path_factory, sources, command):
    """Compiled in two steps, in a folder whose name a shell would mistake."""
    folder = tmp_path_factory.mktemp("programs") / 'it\'s a "folder"'
    shutil.copytree(sources, folder)
    steps = [
        ["-g", "-c", "-DOFFSET=100", "--npu-arch=dav-2201", folder / "program_kernel.asc"],
        ["program.cpp", "program_kernel.o", "-lascendcl", "-o", "prog"],
    ]
    for step in steps:
        done = command("c++", *step, cwd=folder)
        assert (done.returncode, done.stderr) == (0, "")
    return folder / "prog"


def test_a_refused_call_returns_its_status_and_main_gives_the_jobs(program, command):
    done = command("run", "-n", 2, "--check", program, "{n_pes}", "{pe}", "refused")
    assert (done.returncode, sorted(done.stdout.splitlines())) == (0, [*RESULTS, "status 100000"])
    assert "a call returns status 100000" in done.stderr
    assert subprocess.run([program, "1", "0", "status"], capture_output=True).returncode == 3


def test_a_shell_loop_starts_it(program):
    env = os.environ | {"PORT": str(1024 + os.getpid() % 60000)}
    ranks = [subprocess.Popen([program, "2", pe, ""], stdout=subprocess.PIPE, text=True, env=env) for pe in "01"]
    assert [rank.communicate(timeout=60)[0].strip() for rank in ranks] == RESULTS


@pytest.mark.parametrize(
    ("mode", "n", "words", "mark"),
    [
        ("overrun", 2, "OutOfBounds.*on PE 1, vector core 0", "program store"),
        ("crash", 1, "crashes with SIGSEGV.*on PE 0, host", "host crash"),
        ("hang", 2, "Deadlock.*PE 0, host", "host barrier"),
    ],
)
def test_a_fault_ends_the_job_although_the_program_ignores_every_status(
    program, command, line_of, mode, n, words, mark
):
    done = command("run", "-n", n, program, "{n_pes}", "{pe}", mode)
    assert done.returncode != 0
    assert re.search(rf"(?s){words}[^\n]*{line_of(mark)}", done.stderr), done.stderr
    assert done.stderr.count("Traceback") == 1 and "runpy" not in done.stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="there is no gdb")
def test_gdb_stops_at_a_line_of_a_kernel_on_the_chosen_pe(program, command, line_of):
    typed = f"break {line_of('program store')}\ncontinue\nprint value\nprint next\ndelete\ncontinue\n"
    done = command("run", "-n", 2, "--gdb", 1, program, "{n_pes}", "{pe}", "", typed=typed)
    if "ptrace" in done.stderr:
        pytest.skip("this machine does not let gdb attach")
    assert re.findall(r"\$\d = (\d+)", done.stdout) == ["1", "0"], done.stdout + done.stderr
    assert done.returncode == 0


def test_the_starter_runs_from_its_source(command):
    done = command("run", "-n", 2, "--check", "--seed", 1, EXAMPLE, "{n_pes}", "{pe}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "[SUCCESS] Result Correct!\n", "")


def test_the_report_that_the_manual_quotes_is_what_the_broken_starter_prints(command, tmp_path):
    (tmp_path / EXAMPLE.name).write_text(re.sub(r"aclshmem_quiet\(\);.*", "", EXAMPLE.read_text()))
    done = command("run", "-n", 2, "--check", EXAMPLE.name, "{n_pes}", "{pe}", cwd=tmp_path)
    quoted = re.search(
        r"```text\n(pyshmem\.errors\.DataRace.*?)(\.\.\.)?\n```", (ROOT / "docs/cpp.md").read_text(), re.S
    )
    anywhere = re.compile(r"PE \d+|bytes \[\d+, \d+\)")
    assert done.returncode != 0
    assert anywhere.sub("", quoted[1]) in anywhere.sub("", done.stderr)


def test_a_compile_error_is_shown_once_and_says_what_is_not_modelled(command, tmp_path):
    (tmp_path / "bad.cpp").write_text("namespace AscendC {}\nint main() { AscendC::Levitate(); }\n")
    done = command("run", "-n", 4, tmp_path / "bad.cpp")
    assert done.returncode != 0
    assert done.stderr.count("bad.cpp:2") == done.stderr.count("Not modelled by pyshmem: AscendC::Levitate") == 1


def test_a_file_of_flags_may_have_a_bom_and_its_open_quote_is_named(command, tmp_path):
    (tmp_path / "a.cpp").write_text("int tile = TILE;")
    (tmp_path / "flags").write_bytes(b"\xef\xbb\xbf-DTILE=256\r\n-I'caf\xe9 x'\r\n")
    assert "int tile = 256;" in command("c++", "@flags", "-E", "a.cpp", cwd=tmp_path).stdout
    (tmp_path / "flags").write_text("-DNAME='open")
    done = command("c++", "@flags", "a.cpp", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        "pyshmem c++: cannot read the flags in 'flags': no closing quotation\n",
    )


def test_a_python_programs_braces_are_left_alone(command, tmp_path):
    (tmp_path / "echo.py").write_text("import sys; print(sys.argv[1])")
    assert command("run", "-n", 1, tmp_path / "echo.py", "{pe}").stdout == "{pe}\n"


def test_the_committed_headers_match_the_python_api():
    sys.path.insert(0, str(ROOT / "tools"))
    try:
        from cpp_headers import headers
    finally:
        sys.path.pop(0)
    stale = [path.name for path, text in headers().items() if path.read_text() != text]
    assert not stale, "run `python tools/cpp_headers.py`"
