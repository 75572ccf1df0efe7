"""What pytest reports when things go wrong on ranks. One session holds them all, so each also follows a failure."""

import json
import signal
import subprocess

import pytest
from support.mpirun import Mpirun
from support.testing import LEAN, eventually, processes_with, read_results

SUITE = """
    import ctypes, os, sys, time, warnings
    import pytest
    import pyshmem as shmem

    pytestmark = pytest.mark.pes(2)

    def note(what):
        with open("notes", "a") as notes:
            notes.write(f"{what} {os.getpid()}\\n")

    @pytest.fixture(scope="module")
    def lasting():
        note("made")
        yield
        note("dropped")

    @pytest.fixture
    def block():
        array = shmem.zeros(1)
        yield array
        shmem.free(array)

    @pytest.fixture
    def bad_setup():
        assert shmem.my_pe() == 0, "in setup"

    @pytest.fixture
    def bad_teardown():
        yield
        assert shmem.my_pe() == 0, "in teardown"

    def test_segfault():
        print("last words")
        if shmem.my_pe() == 1:
            ctypes.string_at(0)
        shmem.barrier_all()

    def test_hard_exit():
        if shmem.my_pe() == 0:
            os._exit(0)
        shmem.barrier_all()

    @pytest.mark.pes(timeout=0.3)
    def test_timeout():
        while shmem.my_pe() == 1:
            pass
        shmem.barrier_all()

    def test_peer_in_mpi():  # if this file named the package, every failure in it would replace the ranks
        MPI = __import__("mpi" + "4py.MPI").MPI
        if shmem.my_pe() == 1:
            raise KeyError("left PE 0 in MPI")
        MPI.COMM_WORLD.Barrier()

    def test_finalises_mpi():
        shmem.finalize()
        sys.modules["mpi" + "4py.MPI"].Finalize()

    def test_first(lasting):
        note("ran")

    def test_raises(block):
        print(f"said by {shmem.my_pe()}")
        if shmem.my_pe() == 0:
            raise ValueError("only PE 0")
        shmem.barrier_all()

    def test_asserts():
        assert [shmem.my_pe(), 5] == [shmem.my_pe(), 6 + shmem.my_pe()]

    def test_exits():
        if shmem.my_pe() == 1:
            sys.exit(3)
        shmem.barrier_all()

    def test_hangs():
        if shmem.my_pe() == 1:
            shmem.barrier_all()

    def test_setup(bad_setup):
        shmem.barrier_all()

    def test_teardown(bad_teardown):
        pass

    def test_skips():
        if shmem.my_pe() == 1:
            pytest.skip("not today")
        shmem.barrier_all()

    @pytest.mark.pes(500)
    @pytest.mark.skipif(True, reason="no rank is started")
    def test_skip_marker():
        pass

    @pytest.mark.xfail(strict=True)
    def test_xfails():
        assert shmem.my_pe() == 0

    @pytest.mark.xfail(strict=True)
    def test_xpasses():
        pass

    @pytest.mark.pes(0)
    def test_bad_count():
        pass

    @pytest.mark.pes(heap="1M")
    def test_bad_setting():
        pass

    def test_warns():
        if shmem.my_pe() == 1:
            warnings.warn("mind the gap")

    def test_deselected():
        assert False

    def test_last(lasting):
        note("ran")
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    python = Mpirun(tmp_path_factory.mktemp("session"))
    (scratch := python.folder / "scratch").mkdir()
    python.write(SUITE, "test_suite.py")
    run = python(None, "-m", "pytest", "--junitxml=out.xml", "-k", "not deselected", env={**LEAN, "TMPDIR": scratch})
    run.results, run.folder = read_results(python.folder / "out.xml"), python.folder
    return run


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("raises", "failure", ['raise ValueError("only PE 0")', "traceback is from PE 0 of 2"]),
        ("asserts", "failure", ["At index 1 diff: 5 != ", "also failed: assert"]),
        ("exits", "failure", ["SystemExit: 3", "from PE 1"]),
        ("hangs", "failure", ["Deadlock", "PE 0, host: has left", "from PE 1"]),
        ("segfault", "failure", ["PE 1 crashed", "SIGSEGV", "in test_segfault"]),
        ("hard_exit", "failure", ["PE 0 crashed", "status 0"]),
        ("timeout", "failure", ["no progress for 0.3 s", "PE 1, host: is running"]),
        ("peer_in_mpi", "failure", ["left PE 0 in MPI", "from PE 1"]),
        ("setup", "error", ["in setup", "from PE 1"]),
        ("teardown", "error", ["in teardown", "from PE 1"]),
        ("skips", "skipped", ["not today"]),
        ("xfails", "xfailed", []),
        ("xpasses", "failure", ["XPASS(strict)"]),
        ("bad_setting", "failure", ["there is no setting 'heap'"]),
        ("finalises_mpi", "passed", []),
        ("first", "passed", []),
        ("last", "passed", []),
    ],
)
def test_whatever_happens_on_one_pe_is_one_outcome_that_names_it(session, name, outcome, words):
    result = session.results[f"test_{name}[2pes]"]
    assert result.outcome == outcome
    assert [word for word in words if word not in result.text] == []
    assert "PeerFailed" not in result.text


def test_markers_and_selection_act_before_any_rank_starts(session):
    assert session.results["test_skip_marker[500pes]"].outcome == "skipped"
    assert "must be from 1 to" in session.results["test_bad_count"].text
    assert "1 deselected" in session.stdout


def test_output_and_warnings_are_shown_with_their_pe(session):
    for pe in (0, 1):
        assert session.stdout.split(f"said by {pe}\n")[0].splitlines()[-1].strip("- ").endswith(f"call (PE {pe})")
    assert "\nlast words\n" in session.stdout
    assert session.stdout.count("UserWarning: mind the gap") == 1


def test_ranks_and_their_module_fixtures_outlast_ordinary_failures(session):
    notes = [line.split() for line in (session.folder / "notes").read_text().splitlines()]
    pids = {pid for _, pid in notes}
    assert len(pids) == 2
    for pid in pids:
        assert [what for what, who in notes if who == pid] == ["made", "ran", "ran", "dropped"]


def test_a_session_with_crashes_leaves_no_process_and_no_file(session):
    assert processes_with(f"TMPDIR={session.folder / 'scratch'}") == []
    assert list((session.folder / "scratch").iterdir()) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_ranks_end_with_pytest_even_if_they_hold_the_gil(mpirun, tmp_path, ending):
    source = """
        import pytest

        @pytest.mark.pes(2)
        def test_for_ever():
            print("\\nrunning")
            sum(range(10**15))
    """
    (scratch := tmp_path / "scratch").mkdir()
    job = mpirun.start(None, "-m", "pytest", "-s", mpirun.write(source, "test_it.py"), env={**LEAN, "TMPDIR": scratch})
    assert "running\n" in job.stdout  # so -s shows output while the test runs
    job.send_signal(ending)
    assert mpirun.finish(job).returncode == (pytest.ExitCode.INTERRUPTED if ending == signal.SIGINT else -ending)
    assert eventually(lambda: not processes_with(f"TMPDIR={scratch}"))
    assert list(scratch.iterdir()) == []


def test_coverage_includes_what_only_one_pes_kernel_ran(mpirun, tmp_path):
    source = """
        import pytest
        import pyshmem as shmem
        from pyshmem import host
        from pyshmem.device import asc

        @asc.jit
        def kernel(me):
            if me == 1:
                print("line 9")
            if me == 2:
                print("line 11")

        @pytest.mark.pes(2)
        def test_kernel():
            kernel[2, host.aclrtCreateStream()](shmem.my_pe())

        @pytest.mark.pes(2)
        def test_fails():
            assert shmem.my_pe() == 0
    """
    arguments = ["-p", "pytest_cov.plugin", "--cov=.", "--cov-branch", "--cov-report=json"]
    run = mpirun(None, "-m", "pytest", mpirun.write(source, "test_it.py"), *arguments, env=LEAN)
    assert "1 failed, 1 passed" in run.stdout
    assert json.loads((tmp_path / "coverage.json").read_text())["files"]["test_it.py"]["missing_lines"] == [11]


def test_a_debugger_works_on_any_pe_though_output_is_captured_and_x_stops_the_session(mpirun):
    source = """
        import pytest
        import pyshmem as shmem

        @pytest.mark.pes(2)
        def test_it():
            me = shmem.my_pe()
            if me == 1:
                breakpoint()
            assert me == 0

        @pytest.mark.pes(2)
        def test_after_the_failure():
            pass
    """
    job = mpirun.start(
        None, "-m", "pytest", "--pdb", "-x", mpirun.write(source, "test_it.py"), env=LEAN, stdin=subprocess.PIPE
    )
    output, _ = job.communicate("p me + 40\nc\np me + 50\nc\n", timeout=120)
    assert "[PE 1] 41\n" in output
    assert "[PE 1] 51\n" in output
    assert "= 1 failed in" in output


def test_a_run_without_the_marker_loads_neither_numpy_nor_mpi(mpirun):
    source = """
        import sys

        def test_it():
            assert "pyshmem.testing.plugin" in sys.modules
            assert not {"numpy", "mpi4py", "pyshmem.native"} & set(sys.modules)
    """
    run = mpirun(None, "-m", "pytest", mpirun.write(source, "test_it.py"), env=LEAN)
    assert run.returncode == 0, run.stdout


def test_a_parameters_count_is_never_ignored(mpirun):
    source = """
        import pytest

        pytestmark = pytest.mark.pes(1)

        @pytest.mark.parametrize("n", [pytest.param(n, marks=pytest.mark.pes(n)) for n in (1, 2)])
        def test_it(n):
            pass
        """
    printed = mpirun(None, "-m", "pytest", "-q", mpirun.write(source, "test_it.py")).stdout
    assert "a pes marker on the test, its class or its module has set it to 1" in printed
    assert "1 failed, 1 passed" in printed
