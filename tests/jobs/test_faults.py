"""However one PE fails, the whole job ends, says why once, and leaves nothing behind."""

import os
import select
import signal
import subprocess

import pytest

# The PEs that do not fail would sleep far beyond the fixture's patience, so a test passes only if they are ended.
PROGRAM = """
    import os, sys, time
    from sys import exit as leave
    import pyshmem as shmem
    from pyshmem import host
    from pyshmem.device import asc

    @asc.jit
    def divide():
        1 // asc.get_block_idx()

    me = shmem.my_pe()
    with open(f"{me}.pid", "w") as note, open("/proc/self/maps") as maps:
        print(os.getpid(), *(line.split()[5] for line in maps if "/dev/shm/" in line), file=note)
    shmem.barrier_all()
    if me == 1 or "everyone" in sys.argv:
        exec(sys.argv[1])
    time.sleep(3600) if me else shmem.barrier_all()
"""


def assert_nothing_is_left(folder):
    notes = [note.read_text().split() for note in folder.glob("*.pid")]
    assert len(notes) == 3
    for pid, *files in notes:
        assert not [file for file in files if os.path.exists(file)]
        try:
            handle = os.pidfd_open(int(pid))
        except ProcessLookupError:
            continue
        assert select.select([handle], [], [], 60)[0]  # readable once the process has ended
        os.close(handle)


@pytest.mark.parametrize(
    ("fault", "status", "message", "tracebacks"),
    [
        (["raise ValueError('mine')"], 1, "ValueError: mine", 1),
        (["raise ValueError('mine')", "everyone"], 1, "ValueError: mine", 1),
        (["sys.exit(3)"], 3, "PE 1 exited with status 3", 0),
        (["leave(4)"], 4, "PE 1 exited with status 4", 0),
        (["raise SystemExit('my reason')"], 1, "my reason", 0),
        (["divide[2]()"], 1, "in kernel divide, on PE 1, vector core 0", 1),
        (["divide[2, host.aclrtCreateStream()](); sys.exit(0)"], 1, "ZeroDivisionError", 1),
        (["os.kill(os.getpid(), 9)"], None, "", 0),
    ],
    ids=["error", "error everywhere", "exit", "imported exit", "exit with text", "kernel", "queued kernel", "killed"],
)
def test_a_failure_ends_the_whole_job(mpirun, tmp_path, fault, status, message, tracebacks):
    job = mpirun.program(3, PROGRAM, *fault)
    assert job.returncode == status if status else job.returncode != 0
    assert message in job.stderr and job.stderr.count("Traceback") == tracebacks
    assert_nothing_is_left(tmp_path)


def test_ctrl_c_ends_the_whole_job(mpirun, tmp_path):
    started = mpirun.start(3, mpirun.write(PROGRAM), "print('running', flush=True)")
    assert started.stdout.readline().startswith("running")
    started.send_signal(signal.SIGINT)
    job = mpirun.finish(started)
    assert job.returncode != 0 and job.stderr.count("Traceback") <= 1
    assert_nothing_is_left(tmp_path)


def test_a_failure_before_the_first_call_ends_the_job(mpirun):
    job = mpirun.program(
        2,
        """
        import os
        import pyshmem
        if os.environ.get("PMI_RANK", os.environ.get("PMIX_RANK")) == "1":
            raise ValueError("early")
        pyshmem.barrier_all()
        """,
    )
    assert job.returncode != 0 and job.stderr.count("ValueError: early") == 1


def test_a_caught_exit_and_a_clean_exit_end_nothing(mpirun):
    job = mpirun.program(
        2,
        """
        import sys
        import pyshmem
        pyshmem.init()
        try:
            sys.exit(3)
        except SystemExit as caught:
            assert caught.code == 3
        pyshmem.barrier_all()
        sys.exit(0)
        """,
    )
    assert (job.returncode, job.stderr) == (0, "")


def test_a_deadlock_ends_the_job_with_one_report(mpirun):
    job = mpirun.program(3, "import pyshmem\nif pyshmem.my_pe():\n    pyshmem.barrier_all()")
    assert job.returncode != 0 and job.stderr.count("Deadlock: deadlock") == job.stderr.count("Traceback") == 1
    assert "PEs 1-2, host: waits in barrier, at program.py:3" in job.stderr and "PE 0, host: has left" in job.stderr


def test_a_script_without_progress_shows_its_waits_and_goes_on(mpirun):
    program = """
        import sys
        import numpy as np
        import pyshmem as shmem
        from pyshmem import device, host
        from pyshmem.device import asc

        @asc.jit
        def spin(flag):
            words = asc.GlobalTensor()
            words.set_global_buffer(flag)
            while not (words.get_value(0) if asc.get_block_idx() else device.aclshmem_int32_test(flag, 0, 1)):
                pass

        flag = shmem.zeros(1, np.int32)
        if shmem.my_pe() == 0:
            sys.stdin.readline()
            host.aclshmem_put_signal(flag, flag, 0, flag, 1, host.ACLSHMEM_SIGNAL_SET, 1)
        else:
            spin[2](flag)
    """
    started = mpirun.start(2, mpirun.write(program), env={"PYSHMEM_TIMEOUT": "1"}, stdin=subprocess.PIPE)
    table = ""
    while "vector core 1" not in table or not table.endswith("still running.\n"):
        table += started.stderr.readline() or pytest.fail(table)
    started.stdin.write("go on\n")
    assert mpirun.finish(started).returncode == 0
    assert "PYSHMEM_TIMEOUT" in table and "deadlock" not in table
    assert "PE 0, host: is running, at program.py:16" in table and "program.py:11" in table


def test_a_call_after_finalize_on_some_pes_is_reported_once_and_does_not_hang(mpirun):
    program = """
        import pyshmem as shmem

        me = shmem.my_pe()
        shmem.finalize()
        if me > 0:
            shmem.n_pes()
    """
    job = mpirun.program(3, program)
    assert job.returncode and job.stderr.count("Traceback") == 1
    assert "PE 0 has left" in job.stderr and "program.py:6" in job.stderr


def test_the_table_of_waits_shows_a_stream_whose_failure_nobody_has_seen(mpirun):
    program = """
        import pyshmem as shmem
        from pyshmem import host
        from pyshmem.device import asc

        @asc.jit
        def fail():
            raise ValueError("too soon")

        flag = shmem.zeros(1, "int32")
        fail[1, host.aclrtCreateStream()]()
        while not shmem.test(flag, shmem.CMP.EQ, 1):
            pass
    """
    started = mpirun.start(None, mpirun.write(program), env={"PYSHMEM_TIMEOUT": "0.3"})
    table = ""
    try:
        while not table.endswith("still running.\n"):
            table += started.stderr.readline() or pytest.fail(table)
    finally:
        started.kill()
        mpirun.finish(started)
    assert "stream 1: has failed with ValueError" in table and "too soon" in table


@pytest.mark.parametrize("call", ["global_exit", "aclshmem_global_exit"])
def test_a_global_exit_with_a_multiple_of_256_is_a_failure(mpirun, call):
    assert mpirun(None, "-c", f"import pyshmem; pyshmem.{call}(256)").returncode == 1


def test_finalising_mpi_while_a_peer_waits_is_a_deadlock(mpirun):
    program = """
        from mpi4py import MPI
        import pyshmem as shmem
        shmem.barrier_all() if shmem.my_pe() else MPI.Finalize()
    """
    job = mpirun.program(2, program)
    assert job.returncode != 0
    assert "deadlock" in job.stderr and "PE 0, host: has left" in job.stderr
