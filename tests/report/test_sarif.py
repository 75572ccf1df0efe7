"""The report setting: one SARIF file for a job or a test run, however it ends."""

import json
import os
import textwrap

import pytest

from pyshmem.base.settings import read_settings
from pyshmem.errors import CompileError, SettingsError, SetupError
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.location.sites import Site
from pyshmem.report import reporting, sarif
from pyshmem.report.entries import entry, of_error

RACE = """\
import numpy as np
import pyshmem as shmem

def race():
    word = shmem.zeros(4, np.int32)
    shmem.put(word, np.ones(4, np.int32), 0)  # every PE
    shmem.barrier_all()
"""
HANG = 'shmem.wait_until(shmem.zeros(1, np.int32), "==", 1)\n'


def results_in(path):
    document = json.loads(path.read_bytes())
    (run,) = document["runs"]
    assert (document["version"], run["properties"]["format"]) == ("2.1.0", 1)
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {each["ruleId"] for each in run["results"]}
    return run["results"]


def summary(path):
    def place(location):
        return location["artifactLocation"]["uri"], location["region"]["startLine"]

    return [
        (each["ruleId"], each["level"], *[place(found["physicalLocation"]) for found in each["locations"]])
        for each in results_in(path)
    ]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PYSHMEM_REPORT", "_PYSHMEM_REPORT_RUN"):
        monkeypatch.setenv(name, "")  # so that they are restored
        monkeypatch.delenv(name)
    path = tmp_path / "findings.sarif"
    path.write_text("what an earlier run left")
    os.utime(path, (0, 0))
    return path


@pytest.mark.parametrize(
    ("check", "ending", "status", "expected"),
    [
        ("warn", "race()", 0, [("checker/WAW", "warning", ("my%20job.py", 6))]),
        ("1", "race()", 1, [("checker/WAW", "error", ("my%20job.py", 6))]),
        ("0", "race()", 0, []),
        ("0", HANG, 1, [("error/Deadlock", "error", ("my%20job.py", 8))]),
        (
            "warn",
            "race(); assert shmem.my_pe() == 0; shmem.barrier_all()",
            1,
            [("checker/WAW", "warning", ("my%20job.py", 6)), ("error/AssertionError", "error", ("my%20job.py", 8))],
        ),
    ],
    ids=["warns", "fails", "clean", "hangs", "warns and fails"],
)
def test_a_job_under_mpirun(mpirun, report, check, ending, status, expected):
    job = mpirun(
        2, mpirun.write(RACE + ending, "my job.py"), env={"PYSHMEM_REPORT": report.name, "PYSHMEM_CHECK": check}
    )
    assert (job.returncode, sorted(summary(report))) == (status, expected), job.stderr


def test_a_warning_of_unwritten_data_is_included(mpirun, report):
    program = """
        import numpy as np
        from pyshmem.device import asc

        @asc.jit(insert_sync=True)
        def kernel(out):
            raw, tile = (asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, at, 8) for at in (0, 32))
            asc.adds(tile, raw, 1, 8)
            result = asc.GlobalTensor()
            result.set_global_buffer(out)
            asc.data_copy(result, tile, 8)

        kernel[1](np.zeros(8, np.float32))
    """
    job = mpirun.program(None, program, env={"PYSHMEM_REPORT": report.name, "PYSHMEM_CHECK": "1"})
    assert (job.returncode, summary(report)) == (0, [("warning/unwritten", "warning", ("program.py", 7))]), job.stderr


def test_a_killed_job_keeps_its_findings(mpirun, report):
    program = mpirun.write(RACE + "race(); shmem.barrier_all(); import os; os.kill(os.getpid(), 9)", "job.py")
    job = mpirun(None, "-m", "pyshmem", "run", "-n", "2", "--check=warn", "--report", "findings.sarif", program)
    assert job.returncode and summary(report) == [("checker/WAW", "warning", ("job.py", 6)), ("error/exit", "error")]


def test_a_test_run_has_one_report(mpirun, report):
    tests = """
        import pytest

        @pytest.mark.pes(2, check=1)
        def test_race():
            race()

        @pytest.mark.pes(2, check=1)
        @pytest.mark.xfail(reason="an expected failure is no finding")
        def test_expected():
            assert False

        def test_plain():
            assert 1 == 2
    """
    mpirun.write(RACE + textwrap.dedent(tests), "test_it.py")
    job = mpirun(None, "-m", "pytest", "test_it.py", env={"PYSHMEM_REPORT": report.name})
    expected = [("checker/WAW", "error", ("test_it.py", 6)), ("error/AssertionError", "error", ("test_it.py", 21))]
    assert summary(report) == expected, job.stdout
    assert results_in(report)[0]["message"]["text"].endswith("In test_it.py::test_race[2pes]")


@pytest.mark.parametrize(
    ("script", "status", "expected"),
    [
        ("my job.cpp", 1, ("error/CompileError", "error", ("my%20job.cpp", 2))),
        ("missing.py", 2, ("error/InvalidArgument", "error")),
    ],
)
def test_a_job_that_cannot_start_replaces_the_old_report(mpirun, report, script, status, expected):
    mpirun.write("int main() {\n    return undeclared;\n}\n", "my job.cpp")
    job = mpirun(None, "-m", "pyshmem", "run", "-n", "2", "--report", report.name, script)
    assert (job.returncode, summary(report)) == (status, [expected]), job.stderr


def test_a_compile_error_in_a_template_marks_the_line_that_uses_it():
    said = "/usr/include/c++/12/array:9:3: error: no\n/src/k.cpp:7:12:   required from here\n/src/k.cpp:2:1: note: see"
    assert of_error(CompileError(said, where=""))[0].sites == (Site("/src/k.cpp", 7),)


def test_a_deadlock_marks_the_core_that_waits_and_not_its_launch():
    rows = [Row(0, agent, None, Site("k.cpp", at), "waits") for at, agent in enumerate(["host", "stream", "core"], 1)]
    assert [site.line for site in of_error(deadlock(rows, "all wait", ""))[0].sites] == [3, 2, 1]


def test_text_stays_text_and_repeats_count_once(report):
    reporting.begin_report("findings.sarif")
    found = entry("warning/UB rows", "warning", "kernel[8](x) makes {0} \u4e2d", [Site(__file__, 3), None])
    sarif.add([found, found._replace(text="another PE's words")])
    (result,) = results_in(report)
    assert result["message"]["text"] == "kernel\\[8\\](x) makes {{0}} \u4e2d"
    assert summary(report) == [("warning/UB-rows", "warning", (f"file://{__file__}", 3))]
    assert [path.name for path in report.parent.iterdir()] == [report.name]


@pytest.mark.parametrize(("path", "cause"), [("job.py", "a .sarif or .json file"), ("no/f.sarif", "no folder")])
def test_a_bad_path_is_refused(report, path, cause):
    with pytest.raises(SettingsError, match=cause):
        read_settings({"report": path})


def test_the_timeline_cannot_share_the_reports_file(report):
    with pytest.raises(SettingsError, match="name the same file"):
        read_settings({"report": "run.json", "trace": "./run.json"})


@pytest.mark.parametrize("content", ["", "output", "[1]", '{"runs": []}'])
def test_what_another_program_writes_there_during_the_run_is_kept(report, content):
    reporting.begin_report("findings.sarif")
    report.write_text(content)
    with pytest.raises(SetupError, match="something else has written that file"):
        sarif.add([entry("error/exit", "error", "it failed")])
    assert report.read_text() == content
