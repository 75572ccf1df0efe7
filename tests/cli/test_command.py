import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.testing import eventually, processes_with

import pyshmem
from pyshmem.cli import main

PYSHMEM = ["-m", "pyshmem"]


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"pyshmem {pyshmem.__version__}\n"


def test_run_passes_on_arguments_settings_and_input(mpirun):
    source = """
        import os, sys
        import pyshmem as shmem
        seen = f"{sys.argv[1:]} {os.environ['PYSHMEM_CHIP']} {sys.stdin.read()!r}"
        os.write(1, f"{shmem.my_pe()} {shmem.n_pes()} {seen}\\n".encode())
    """
    mpirun.write(source, "echo.py")
    words = ["-n", "5", ":", "--", "$HOME 'x"]
    job = mpirun.start(None, *PYSHMEM, "run", "-n", 3, "--chip", 950, "-m", "echo", *words, stdin=subprocess.PIPE)
    output, _ = job.communicate("typed", timeout=120)
    assert sorted(output.splitlines()) == [f"{pe} 3 {words} 950 {'typed' * (pe == 0)!r}" for pe in range(3)]
    assert job.returncode == 0


def test_run_exits_with_the_status_of_the_pe_that_failed(mpirun):
    script = mpirun.write("import sys, pyshmem\nif pyshmem.my_pe(): sys.exit(7)\npyshmem.barrier_all()", "my job.py")
    assert mpirun(None, *PYSHMEM, "run", "-n", 2, script).returncode == 7


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_signal_to_run_ends_every_rank(mpirun, tmp_path, ending):
    code = "import time, pyshmem; pyshmem.barrier_all(); print('up', flush=True); time.sleep(1000)"
    job = mpirun.start(None, *PYSHMEM, "run", "-n", 2, "-c", code, env={"TMPDIR": tmp_path})
    assert "up" in job.stdout.readline()
    job.send_signal(ending)
    assert mpirun.finish(job).returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
    assert eventually(lambda: not processes_with(f"TMPDIR={tmp_path}"))


def test_breakpoint_works_at_a_terminal_in_any_pes_kernel_on_either_kind_of_stream(mpirun):
    source = """
        import pyshmem as shmem
        from pyshmem import host
        from pyshmem.device import asc

        @asc.jit
        def kernel(value, stop):
            if stop and asc.get_block_idx() == 1 and not asc.ascend_is_aic():
                breakpoint()
                value += 1
                value += 1

        kernel[2](100, shmem.my_pe() == 1)
        shmem.barrier_all()
        kernel[2, host.aclrtCreateStream()](200, shmem.my_pe() == 0)
    """
    keyboard, terminal = pty.openpty()
    job = mpirun.start(None, *PYSHMEM, "run", "-n", 2, mpirun.write(source), stdin=terminal)

    def answer(pe, typed):
        shown = ""
        while not shown.endswith(f"[PE {pe}] "):
            shown += (character := job.stdout.read(1))
            assert character, shown + job.stderr.read()
        os.write(keyboard, f"{typed}\n".encode())
        return shown

    try:
        for pe, start in ((1, 100), (0, 200)):
            assert "program.py" in answer(pe, "until 10")
            answer(pe, "p int(value)")
            assert f"{start + 1}\n" in answer(pe, "continue")
        assert mpirun.finish(job).returncode == 0
    finally:
        job.terminate()
        os.close(keyboard)
        os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "nothing to run"),
        (["run", "missing.py"], "no file 'missing.py'"),
        (["run", "python", "job.py"], "leave out 'python'"),
        (["run", "-n", "0", __file__], "from 1 to"),
        (["run", "--symmetric-size", "lots", __file__], "SYMMETRIC_SIZE"),
        (["bench", "signal", "-n", "1"], "needs two PEs"),
    ],
)
def test_bad_arguments_are_refused_before_any_rank_starts(capsys, arguments, words):
    assert main(arguments) == 2
    assert words in capsys.readouterr().err


def test_bench_starts_its_own_ranks(mpirun):
    run = mpirun(None, *PYSHMEM, "bench", "-n", 2, "barrier", "--timeout", 99, "--iters", 3)
    assert "barrier on 2 PEs" in run.stdout, run.stderr


def test_info_shows_a_sound_set_up(mpirun):
    run = mpirun(None, *PYSHMEM, "info", env={"SYMMETRIC_SIZE": "64M", "PYSHMEM_TIMEOUTS": "1"})
    assert run.returncode == 0, run.stdout
    for words in ("libmpi", "mpiexec", "64M", "910B1", "did you mean PYSHMEM_TIMEOUT?", "No problems found"):
        assert words in run.stdout


def test_info_names_every_problem_of_a_broken_set_up(mpirun, tmp_path):
    ignored = shutil.ignore_patterns("*.so", "*.c", "__pycache__")
    shutil.copytree(Path(pyshmem.__file__).parent, tmp_path / "pyshmem", ignore=ignored)
    (tmp_path / "pyshmem/memory/newer.pyx").touch()
    run = mpirun(None, *PYSHMEM, "info", env={"MPI4PY_LIBMPI": tmp_path / "none.so", "PYSHMEM_CHIP": "abacus"})
    assert (run.returncode, run.stderr) == (1, "")
    for words in ("native core does not load", "pip install -e", "pip install mpich", "PYSHMEM_CHIP is 'abacus'"):
        assert words in run.stdout


def test_step_passes_over_the_librarys_code(mpirun):
    source = """
        import pyshmem as shmem
        from pyshmem.host import aclshmem_int32_p
        word = shmem.zeros(1, "int32")
        breakpoint()
        aclshmem_int32_p(word, 1, 0)
        word += 1
        word += 1
    """
    job = mpirun.start(None, *PYSHMEM, "run", "-n", 1, "--check", mpirun.write(source), stdin=subprocess.PIPE)
    shown, _ = job.communicate("step\ncontinue\n", timeout=90)
    stops = [line for line in shown.splitlines() if "> /" in line]
    assert len(stops) == 2 and all("program.py" in stop for stop in stops)
