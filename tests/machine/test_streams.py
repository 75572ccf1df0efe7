import threading

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import Deadlock, InvalidArgument

SET, EQ = host.ACLSHMEM_SIGNAL_SET, host.ACLSHMEM_CMP_EQ
H2D, D2H = host.ACL_MEMCPY_HOST_TO_DEVICE, host.ACL_MEMCPY_DEVICE_TO_HOST


def tensor(pointer):
    made = asc.GlobalTensor()
    made.set_global_buffer(pointer)
    return made


@asc.jit
def append_digit(number, digit):
    tensor(number).set_value(0, tensor(number).get_value(0) * 10 + digit)


@asc.jit
def spin_until_set(gate):
    while not tensor(gate).get_value(0):
        pass


@asc.jit
def wait_for(flag):
    device.aclshmem_wait_until_all(flag, 1, None, EQ, 1)


@asc.jit
def set_on(flag, pe):
    if asc.get_block_idx() == 0:
        device.aclshmem_put_signal(flag, flag, 0, flag, 1, SET, pe)


@asc.jit
def fail():
    raise ValueError("from the kernel")


@pytest.fixture
def streams():
    made = host.aclrtCreateStream(), host.aclrtCreateStream()
    yield made
    for stream in made:
        host.aclrtDestroyStream(stream)


def test_a_stream_runs_its_work_in_order_after_the_launch_has_returned(streams):
    gate, result, number = np.zeros(1, np.int32), np.zeros(1, np.int32), host.aclrtMalloc(4).view(np.int32)
    spin_until_set[1, streams[0]](gate)
    host.aclrtMemcpyAsync(number, 4, np.array([1], np.int32), 4, H2D, streams[0])
    append_digit[1, streams[0]](number, 2)
    append_digit[1, None, streams[0]](number, 3)
    host.aclrtMemcpyAsync(result, 4, number, 4, D2H, streams[0])
    assert result[0] == 0
    gate[0] = 1
    host.aclrtSynchronizeStream(streams[0])
    assert result[0] == 123


def test_an_event_orders_two_streams(streams):
    gate, number = np.zeros(1, np.int32), np.zeros(1, np.int32)
    start, event = host.aclrtCreateEvent(), host.aclrtCreateEvent()
    host.aclrtRecordEvent(start, None)
    spin_until_set[1, streams[0]](gate)
    append_digit[1, streams[0]](number, 1)
    host.aclrtRecordEvent(event, streams[0])
    host.aclrtStreamWaitEvent(streams[1], event)
    append_digit[1, streams[1]](number, 2)
    assert host.aclrtQueryEventStatus(event) == host.ACL_EVENT_RECORDED_STATUS_NOT_READY
    gate[0] = 1
    host.aclrtSynchronizeStream(streams[1])
    assert number[0] == 12 and host.aclrtQueryEventStatus(event) == host.ACL_EVENT_RECORDED_STATUS_COMPLETE
    assert host.aclrtEventElapsedTime(start, event) > 0


def test_a_failure_surfaces_at_the_next_synchronisation_with_the_kernels_traceback(streams):
    number = np.zeros(1, np.int32)
    fail[2, streams[0]]()
    append_digit[1, streams[0]](number, 1)
    with pytest.raises(ValueError, match="from the kernel") as caught:
        host.aclrtSynchronizeStream(streams[0])
    assert caught.traceback[-1].name == "fail" and "vector core 0" in caught.value.__notes__[0]
    append_digit[1, streams[0]](number, 2)
    host.aclrtSynchronizeStream(streams[0])
    assert number[0] == 2


def test_a_destroyed_stream_takes_no_work():
    stream = host.aclrtCreateStream()
    host.aclrtDestroyStream(stream)
    with pytest.raises(InvalidArgument, match="destroyed"):
        fail[1, stream]()


def test_a_kernel_may_be_launched_from_any_thread():
    @asc.jit
    def append_on_own_line(lines, digit):
        append_digit(lines + 32 * asc.get_block_idx(), digit)

    numbers = np.ones((4, 3, 32), np.int32)
    threads = [threading.Thread(target=append_on_own_line[3], args=(numbers[i], i)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert numbers[:, :, 0].tolist() == [[10] * 3, [11] * 3, [12] * 3, [13] * 3]


@pytest.mark.pes(1)
def test_kernels_on_two_streams_can_wait_for_each_other(streams):
    flag = shmem.zeros(1, np.int32)
    wait_for[24, streams[0]](flag)
    set_on[24, streams[1]](flag, 0)
    host.aclrtSynchronizeStream(streams[0])
    assert flag[0] == 1


@pytest.mark.pes(1)
def test_a_launch_that_does_not_fit_queues_behind_the_one_that_holds_the_cores(streams):
    flag = shmem.zeros(1, np.int32)
    wait_for[48, streams[0]](flag)
    set_on[1, streams[1]](flag, 0)
    with pytest.raises(Deadlock, match=r"(?s)waits for free cores to launch kernel set_on.*taken by kernel wait_for"):
        host.aclrtSynchronizeStream(streams[1])


@pytest.mark.pes(2)
def test_a_kernel_makes_progress_while_its_host_sits_in_mpi(streams):
    from mpi4py import MPI

    flag = shmem.zeros(1, np.int32)
    if shmem.my_pe() == 0:
        set_on[1, streams[0]](flag, 1)
        assert MPI.COMM_WORLD.recv(source=1) == 1
    else:
        wait_for[1](flag)
        MPI.COMM_WORLD.send(int(flag[0]), dest=0)


def test_the_device_threads_end_leaves_greenlet_nothing_to_search_the_heap_for(mpirun):
    job = mpirun.program(
        None,
        """
        import sys, threading
        from pyshmem import host
        from pyshmem.device import asc

        sys.addaudithook(lambda event, _: event == "gc.get_referrers" and print(event))
        stream = host.aclrtCreateStream()
        asc.jit(lambda: None)[2, stream]()
        for thread in threading.enumerate()[1:]:
            if thread.name == "pyshmem-device":
                thread.join()
        for _ in range(20_000):  # greenlet tidies up between two bytecodes of the main thread
            threading.Event().wait(0)
        """,
    )
    assert (job.returncode, job.stdout, job.stderr) == (0, "", "")
