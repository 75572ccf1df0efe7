"""What differs between one host and several, and how jobs on several start and end."""

import gc
import mmap
import os
import signal
import threading
import time

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.base.settings import read_settings
from pyshmem.errors import PeerFailed, SettingsError
from pyshmem.session import this_pe

SPLIT = {"PYSHMEM_HOSTS": "2"}


@pytest.mark.pes(4)
@pytest.mark.parametrize(
    "shared",
    [
        pytest.param(shared, marks=pytest.mark.pes(hosts=hosts), id=f"{hosts}hosts")
        for hosts, shared in {2: [[0, 1], [2, 3]], 3: [[0, 1], [2], [3]], 9: [[0], [1], [2], [3]]}.items()
    ],
)
def test_a_remote_pe_has_no_pointer_but_joins_in_collectives(shared):
    block = host.aclshmem_malloc(8)
    assert [pe for pe in range(4) if host.aclshmem_ptr(block, pe) is not None] in shared
    for count in (1, 9999):
        total = np.full(count, shmem.my_pe())
        shmem.allreduce(total, total)
        assert (total == 6).all()


@pytest.mark.parametrize("hosts", ["0", "-1", "two", "1.5"])
def test_the_number_of_hosts_must_be_whole_and_positive(hosts):
    with pytest.raises(SettingsError, match=r"PYSHMEM_HOSTS.*whole number above 0"):
        read_settings({"hosts": hosts})


@pytest.mark.pes(4, hosts=2)
def test_init_after_finalize_leaks_nothing():
    def held():
        gc.collect()
        with open("/proc/self/maps") as maps:
            mapped = {line for line in maps if "memfd:pyshmem" in line}  # a line can repeat if another thread maps
        return len(mapped), len(os.listdir("/proc/self/fd")), threading.active_count()

    counts = []
    for _ in range(5):
        shmem.finalize()
        shmem.init(hosts=2)
        shmem.atomic_inc(shmem.zeros(1, np.int32), 3)
        shmem.barrier_all()
        counts.append(held())
    assert (np.min(counts[3:], axis=0) <= counts[1]).all(), counts  # a leak would show in every later round


@pytest.mark.pes(2, hosts=2)
def test_an_idle_pe_uses_next_to_no_cpu():
    shmem.barrier_all()
    began = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - began < 0.1


@pytest.mark.pes(2, hosts=2)
@pytest.mark.parametrize("ending", [KeyboardInterrupt, PeerFailed])
def test_a_put_to_a_frozen_pe_can_be_ended(ending):
    inbox, pids = shmem.zeros(1 << 20, np.uint8), np.zeros(2, int)
    shmem.allgather(pids, np.array([os.getpid()]))
    shmem.barrier_all()
    if shmem.my_pe() == 0:
        end = {
            KeyboardInterrupt: lambda: os.kill(os.getpid(), signal.SIGINT),
            PeerFailed: lambda: this_pe().fail(PeerFailed("given up")),
        }
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        os.kill(pids[1], signal.SIGSTOP)
        try:
            with pytest.raises(ending):
                threading.Timer(0.05, end[ending]).start()
                while True:
                    shmem.put(inbox, inbox, 1)
        finally:
            os.kill(pids[1], signal.SIGCONT)
            signal.signal(signal.SIGINT, handler)


@pytest.mark.pes(2, symmetric_size="2100M")
@pytest.mark.usefixtures("transport")
def test_one_put_moves_more_than_2_gib():
    nbytes = (2 << 30) + 4099
    inbox, marks = shmem.zeros(nbytes, np.uint8), slice(None, None, -(1 << 20) - 1)
    if shmem.my_pe() == 0:
        # NumPy would ask for huge pages, so that the marks alone would fill 2 GiB of memory.
        source = np.frombuffer(mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE), np.uint8)
        source[marks] = 5
        shmem.put(inbox, source, 1)
    shmem.barrier_all()
    if shmem.my_pe() == 1:
        assert (inbox[marks] == 5).all()
        assert np.count_nonzero(inbox) == inbox[marks].size
    shmem.free(inbox)  # so that the next test gets the same pages


def test_a_warning_and_a_failure_on_every_host_are_reported_once(mpirun):
    program = """
        import pyshmem as shmem
        from pyshmem.session import joined_world
        from pyshmem.session import this_session
        from pyshmem.session import this_pe
        shmem.barrier_all()
        this_pe().warn("odd", "this is " + "odd")
        shmem.barrier_all()
        1 / 0
    """
    job = mpirun.program(3, program, env=SPLIT)
    assert job.returncode == 1
    assert job.stderr.count("ZeroDivisionError") == job.stderr.count("this is odd") == 1


def test_a_program_may_finalize_mpi_itself_while_a_peer_still_puts(mpirun):
    program = """
        import time
        import numpy as np
        from mpi4py import MPI
        import pyshmem as shmem
        word = shmem.zeros(1, np.int32)
        if shmem.my_pe() == 0:
            time.sleep(0.2)
            shmem.atomic_add(word, 5, 1)
            print(shmem.atomic_fetch(word, 1))
        MPI.Finalize()
    """
    job = mpirun.program(2, program, env=SPLIT)
    assert (job.returncode, job.stdout, job.stderr) == (0, "5\n", "")


def test_mpi_without_thread_support_is_refused(mpirun):
    program = """
        import mpi4py
        mpi4py.rc.thread_level = "funneled"
        from mpi4py import MPI
        import pyshmem
        pyshmem.init()
    """
    job = mpirun.program(2, program, env=SPLIT)
    assert job.returncode == 1
    assert job.stderr.count("several hosts need MPI_THREAD_MULTIPLE") == 1


def test_a_pe_that_others_cannot_map_is_reached_through_mpi(mpirun):
    program = """
        import ctypes, struct
        import numpy as np
        from mpi4py import MPI
        import pyshmem as shmem
        libc, PR_SET_DUMPABLE = ctypes.CDLL(None), 4
        libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24))  # give up root's right to look into any process
        if MPI.COMM_WORLD.rank == 1:
            libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
        word = shmem.zeros(1, np.int32)
        shmem.atomic_add(word, 1, 1)
        shmem.barrier_all()
        if shmem.my_pe() == 0:
            print(shmem.atomic_fetch(word, 1), [shmem.ptr(word, pe) is not None for pe in range(3)])
    """
    job = mpirun.program(3, program)
    assert (job.returncode, job.stdout) == (0, "3 [True, False, True]\n"), job.stderr


def test_a_collective_that_fails_midway_leaves_nothing_for_the_next_world(mpirun):
    program = """
        from contextlib import suppress
        import numpy as np
        import pyshmem as shmem
        from pyshmem.errors import PeerFailed
        from pyshmem.session import joined_world
        from pyshmem.session import this_session
        from pyshmem.session import this_pe

        def give_up(*_):
            this_pe().fail_everyone(PeerFailed("given up"))
            raise PeerFailed("given up")

        target = np.zeros((2, 100_000), np.int32)
        if shmem.my_pe() == 1:
            joined_world().everyone._allgather = give_up
        with suppress(PeerFailed):
            shmem.allgather(target, np.full(100_000, -1, np.int32))
        this_session().discard()
        shmem.allgather(target, np.full(100_000, shmem.my_pe(), np.int32))
        assert (target == [[0], [1]]).all()
    """
    job = mpirun.program(2, program, env=SPLIT)
    assert job.returncode == 0, job.stderr
