"""The first real error is the one that is shown, and a PE's children are no part of its job."""

import subprocess

import pytest

FORKED = ("-m", "pyshmem", "run", "--launcher", "fork", "-n", 2, "--timeout", 600)
START = """
import io, multiprocessing, os, signal, sys, threading, time
import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc

def fail_on_one_pe():
    if shmem.my_pe() == 1:
        raise ValueError("boom")

def set_flag(*_):
    shmem.atomic_set(flag, 1, shmem.my_pe())

flag = shmem.zeros(1, "int32")
"""
OBSTACLES = {
    "finally": """
try:
    fail_on_one_pe()
    shmem.barrier_all()
finally:
    shmem.finalize()
""",
    "own hook": """
sys.excepthook = lambda kind, error, trace: print("logged", file=sys.stderr)
fail_on_one_pe()
time.sleep(3600)
""",
    "hook that prints afterwards, as torch's": """
def hook(*error, earlier=sys.excepthook):
    real, sys.stderr = sys.stderr, io.StringIO()
    earlier(*error)
    sys.stderr, said = real, sys.stderr.getvalue()
    real.write(said)

sys.excepthook = hook
fail_on_one_pe()
time.sleep(3600)
""",
    "idle thread and a stream": """
threading.Thread(target=threading.Event().wait).start()
asc.jit(fail_on_one_pe)[1, host.aclrtCreateStream()]()
shmem.wait_until(flag, "==", 1)
""",
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_the_first_error_ends_the_job(mpirun, obstacle):
    job = mpirun(None, *FORKED, mpirun.write(START + OBSTACLES[obstacle]))
    assert job.returncode == 1 and job.stderr.count("ValueError: boom") == 1 and "Deadlock" not in job.stderr


@pytest.mark.parametrize(("call", "check"), [("MPI.COMM_WORLD.Barrier()", "0"), ("comm.irecv(source=0).wait()", "1")])
def test_an_error_is_shown_though_a_finally_block_waits_in_mpi(mpirun, call, check):
    program = f"""
from mpi4py import MPI
comm = MPI.COMM_WORLD
try:
    fail_on_one_pe()
    shmem.wait_until(flag, "==", 1)
finally:
    {call}
"""
    job = mpirun(2, mpirun.write(START + program), env={"PYSHMEM_CHECK": check})
    assert job.returncode == 1 and job.stderr.count("ValueError: boom") == 1
    assert "on its way out, this PE waits in mpi4py's" in job.stderr


def test_a_slow_clean_up_and_an_error_that_is_tried_again_end_nothing(mpirun):
    program = """
from mpi4py import MPI
for is_last in (False, True):
    try:
        fail_on_one_pe()
        time.sleep(2.2)
        MPI.COMM_WORLD.Barrier()
        break
    except ValueError:
        if not is_last:
            MPI.COMM_WORLD.Barrier()
            continue
        time.sleep(2.2)
        print("saved")
        raise
"""
    job = mpirun(2, mpirun.write(START + program))
    assert (job.returncode, job.stdout) == (1, "saved\n") and "on its way out" not in job.stderr


def test_the_table_names_the_mpi_call_that_a_pe_is_in(mpirun):
    program = """
from mpi4py import MPI
if shmem.my_pe() == 0:
    threading.Thread(target=lambda: (sys.stdin.readline(), set_flag())).start()
    shmem.wait_until(flag, "==", 1)
MPI.COMM_WORLD.allgather(1)
"""
    started = mpirun.start(2, mpirun.write(START + program), env={"PYSHMEM_TIMEOUT": "1"}, stdin=subprocess.PIPE)
    table = ""
    while "PE 1, host: is in" not in table or not table.endswith("still running.\n"):
        table += started.stderr.readline() or pytest.fail(table)
    started.stdin.write("go on\n")
    assert mpirun.finish(started).returncode == 0
    assert "PE 1, host: is in mpi4py's allgather, at program.py:19" in table


def test_a_wait_that_a_child_or_a_signal_handler_ends_is_no_deadlock(mpirun):
    program = """
if shmem.my_pe() == 0:
    multiprocessing.get_context("fork").Process(target=lambda: (time.sleep(0.8), set_flag())).start()
else:
    signal.signal(signal.SIGALRM, set_flag)
    signal.setitimer(signal.ITIMER_REAL, 1.6)
shmem.wait_until(flag, "==", 1)
"""
    job = mpirun(None, *FORKED, mpirun.write(START + program))
    assert (job.returncode, job.stderr) == (0, "")


def test_children_neither_join_nor_end_an_mpi_job_and_spawned_ones_get_compat(mpirun):
    program = """
        import multiprocessing, os, sys
        import acl
        import pyshmem as shmem

        n_pes = shmem.n_pes()  # a spawned child imports this file again

        def count():
            return n_pes

        if __name__ == "__main__":
            if shmem.my_pe() == 0:
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.apply(count), count())
            elif child := os.fork():
                assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
            else:
                sys.exit(5)
            shmem.barrier_all()
    """
    quiet = "-Wignore::DeprecationWarning"  # from 3.12 on, Python warns of a fork in a process that has threads
    job = mpirun(2, quiet, "-m", "pyshmem.compat", mpirun.write(program))
    assert (job.returncode, job.stdout, job.stderr) == (0, "1 2\n", "")


def test_a_thread_that_puts_during_finalize_gets_an_error_and_no_crash(mpirun):
    program = """
big, has_put = shmem.zeros(1 << 20), threading.Event()

def put_for_ever(peer=1 - shmem.my_pe(), source=big.copy()):
    try:
        while True:
            shmem.put(big, source, peer)
            has_put.set()
    except shmem.errors.Error:
        pass

threading.Thread(target=put_for_ever, daemon=True).start()
has_put.wait()
shmem.finalize()
"""
    job = mpirun(None, *FORKED, mpirun.write(START + program))
    assert (job.returncode, job.stderr) == (0, "")


def test_a_timeline_that_cannot_be_written_fails_the_job_once_and_keeps_the_old_file(mpirun, tmp_path):
    (tmp_path / "old.json").write_text("old")
    program = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))"
    job = mpirun(None, *FORKED, "--trace=~/old.json", mpirun.write(START + program), env={"HOME": str(tmp_path)})
    assert job.returncode == 1 and job.stderr.count(f"cannot write '{tmp_path}/old.json': File too large") == 1
    assert {path.name for path in tmp_path.iterdir()} == {"old.json", "program.py"}
    assert (tmp_path / "old.json").read_text() == "old"
