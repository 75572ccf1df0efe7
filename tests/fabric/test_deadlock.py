import threading
import time

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import CollectiveMismatch, Deadlock, PeerFailed

SET, EQ = host.ACLSHMEM_SIGNAL_SET, host.ACLSHMEM_CMP_EQ


def signal(flag, value, pe):
    host.aclshmem_put_signal(flag, flag, 0, flag, value, SET, pe)


def wait(flag, value):
    host.aclshmem_wait_until_all(flag, 1, None, EQ, value)


@asc.jit
def wait_for_own_word(flags):
    device.aclshmem_wait_until_all(flags + asc.get_block_idx(), 1, None, EQ, 1)


@pytest.mark.pes(2)
def test_an_overwritten_flag_is_reported_with_its_line_and_what_it_holds():
    flag = shmem.zeros(1, np.int32)
    if shmem.my_pe() == 0:
        for value in (1, 2, 3):
            signal(flag, value, 1)
    shmem.barrier_all()
    with pytest.raises(Deadlock) as caught:
        wait(flag, 1) if shmem.my_pe() else shmem.barrier_all()
    report = str(caught.value)
    assert "deadlock" in report and "PE 1, host: waits in aclshmem_wait_until_all" in report
    assert f"test_deadlock.py:{wait.__code__.co_firstlineno + 1}" in report
    assert "== 1 (holds 3)" in report and "`flag`" in report
    assert "PE 0, host: waits in barrier" in report and "not arrived: PE 1" in report


@pytest.mark.pes(2)
def test_an_acknowledged_flag_is_no_deadlock():
    flag, seen = shmem.zeros(1, np.int32), shmem.zeros(1, np.int32)
    for value in range(1, 200):
        if shmem.my_pe() == 0:
            signal(flag, value, 1)
            wait(seen, value)
        else:
            wait(flag, value)
            signal(seen, value, 0)
    assert flag[0] + seen[0] == 199


@pytest.mark.pes(3)
def test_a_pe_that_has_left_is_named():
    if shmem.my_pe() != 1:
        with pytest.raises(Deadlock, match="PE 1, host: has left"):
            shmem.barrier_all()


@pytest.mark.pes(2)
def test_a_pe_that_has_called_finalize_is_named():
    with pytest.raises(Deadlock, match=r"PE 0, host: has called finalize, at .*test_deadlock.py"):
        shmem.barrier_all() if shmem.my_pe() else shmem.finalize()


@pytest.mark.pes(2)
def test_a_kernel_that_has_returned_is_named():
    @asc.jit
    def forgetful(flags):
        if device.aclshmem_my_pe() == 1 and asc.get_block_idx() > 0:
            wait_for_own_word(flags)

    flags = shmem.zeros(4, np.int32)
    with pytest.raises(Deadlock) as caught:
        forgetful[4](flags)
        shmem.barrier_all()
    assert "PE 0, device: is idle: kernel forgetful has returned" in str(caught.value)
    assert "PE 1, vector core 0: has returned" in str(caught.value)
    assert "PE 1, vector cores 1-3: waits in aclshmem_wait_until_all" in str(caught.value)


@pytest.mark.pes(8)
def test_hundreds_of_like_waiters_fit_on_a_screen():
    flags, stream = shmem.zeros(48, np.int32), host.aclrtCreateStream()
    wait_for_own_word[48, stream](flags)
    with pytest.raises(Deadlock, match="PEs 0-7, vector cores 0-47") as caught:
        host.aclrtSynchronizeStream(stream)
    assert len(str(caught.value).splitlines()) <= 15
    assert "      host.aclrtSynchronizeStream(stream)\n" in str(caught.value)


@pytest.mark.pes(3)
def test_the_world_is_usable_after_a_deadlock_is_caught():
    flag = shmem.zeros(1, np.int32)
    for _ in range(2):
        with pytest.raises(Deadlock):
            wait(flag, 1) if shmem.my_pe() == 2 else shmem.zeros(8)
    total = shmem.zeros(1, np.int64)
    shmem.allreduce(total, np.array([shmem.my_pe()]))
    assert total[0] == 3


@pytest.mark.pes(2)
def test_a_hang_that_follows_from_a_failed_stream_raises_that_failure():
    @asc.jit
    def divide():
        1 // asc.get_block_idx()

    flag = shmem.zeros(1, np.int32)
    if shmem.my_pe() == 1:
        divide[1, host.aclrtCreateStream()]()
    with pytest.raises(ZeroDivisionError if shmem.my_pe() else PeerFailed):
        wait(flag, 1)


@pytest.mark.pes(2)
def test_threads_that_all_wait_are_deadlocked():
    flag, errors = shmem.zeros(1, np.int32), []

    def wait_in_vain():
        with pytest.raises(Deadlock) as caught:
            wait(flag, 1)
        errors.append(str(caught.value))

    helper = threading.Thread(target=wait_in_vain, name="helper")
    helper.start()
    wait_in_vain()
    helper.join()
    assert len(errors) == 2 and "PEs 0-1, host thread 'helper'" in errors[0]


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def sit_in_mpi(seconds):
    from mpi4py import MPI

    request = MPI.COMM_SELF.irecv(source=0)
    threading.Timer(seconds, MPI.COMM_SELF.send, (None, 0)).start()
    request.wait()


@pytest.mark.pes(2)
@pytest.mark.parametrize("dawdle", [time.sleep, compute, sit_in_mpi])
def test_a_pe_that_is_only_slow_is_not_taken_for_stuck(dawdle):
    flag = shmem.zeros(1, np.int32)
    if shmem.my_pe() == 0:
        dawdle(0.6)  # several times what a real deadlock takes to be found
        signal(flag, 1, 1)
    else:
        wait(flag, 1)
    assert flag[0] == shmem.my_pe()


@pytest.mark.pes(2)
def test_a_users_other_thread_may_still_release_the_wait_with_a_plain_store():
    flag = shmem.zeros(1, np.int32)
    threading.Timer(0.6, flag.fill, (1,)).start()
    wait(flag, 1)
    assert flag[0] == 1


@pytest.mark.pes(8)
def test_waiters_sleep_while_one_pe_is_late():
    for _ in range(1000):
        shmem.barrier_all()
    cpu = time.process_time()
    if shmem.my_pe() == 3:
        time.sleep(5)
    shmem.barrier_all()
    assert time.process_time() - cpu < 0.25  # CPU time, so a busy machine does not matter


@pytest.mark.pes(2)
@pytest.mark.parametrize(
    ("call", "described"),
    [
        (lambda me, a: shmem.allreduce(a[: 2 + me], a[: 2 + me]), r"2 int32.*3 int32"),
        (lambda me, a: shmem.allreduce(*[a.view(np.float32 if me else np.int32)] * 2), r"int32.*float32"),
        (lambda me, a: shmem.allreduce(a, a, "max" if me else "sum"), r"with sum.*with max"),
        (lambda me, a: shmem.broadcast(a, a, me), r"root 0.*root 1"),
        (lambda me, a: shmem.alltoall(a, a) if me else shmem.barrier_all(), r"barrier.*alltoall"),
        (lambda me, a: shmem.allreduce(a[: 4096 * me], a[: 4096 * me]), r"of 0 int32.*of 4096 int32"),
    ],
    ids=["count", "dtype", "operation", "root", "call", "short against long"],
)
def test_mismatched_collectives_say_who_is_in_which_call_and_move_nothing(call, described):
    data = shmem.zeros(4096, np.int32)
    data[:] = shmem.my_pe() + 1
    with pytest.raises(CollectiveMismatch, match=f"(?s){described}"):
        call(shmem.my_pe(), data)
    assert (data == shmem.my_pe() + 1).all()


@pytest.mark.pes(4)
def test_a_mismatch_in_one_team_leaves_the_other_alone():
    teams = [shmem.TEAM_WORLD.split_strided(start, 1, 2) for start in (0, 2)]
    me, data = shmem.my_pe(), np.ones(4)
    if me < 2:
        shmem.allreduce(data, data, team=teams[0])
        assert data.tolist() == [2] * 4
    else:
        with pytest.raises(CollectiveMismatch, match=r"(?s)PEs 2-3.*PE 2: allreduce of 2.*PE 3: allreduce of 3"):
            shmem.allreduce(data, data, size=me, team=teams[1])


@pytest.mark.pes(1)
def test_work_submitted_just_after_a_caught_deadlock_runs():
    flag, stream = shmem.zeros(1, np.int32), host.aclrtCreateStream()
    for value in range(2, 7):
        wait_for_own_word[1, stream](flag)
        fresh = np.array([value], np.int32)
        with pytest.raises(Deadlock):
            host.aclrtSynchronizeStream(stream)
        host.aclrtMemcpyAsync(flag, 4, fresh, 4, host.ACL_MEMCPY_HOST_TO_DEVICE, stream)
        host.aclrtSynchronizeStream(stream)
        assert flag[0] == value


@pytest.mark.pes(1)
def test_a_waiting_core_is_shown_among_those_that_have_returned():
    @asc.jit
    def kernel():
        if asc.get_block_idx() == 2:
            device.aclshmem_signal_wait_until(flag, EQ, 1)

    flag = shmem.zeros(1, np.int32)
    with pytest.raises(Deadlock, match="vector core 2: waits in aclshmem_signal_wait_until") as caught:
        kernel[3]()
    assert "vector cores 0-1: has returned" in str(caught.value)
