import gc
import os
import threading

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import (
    CollectiveMismatch,
    InvalidArgument,
    InvalidState,
    NotSymmetric,
    OutOfBounds,
    OutOfMemory,
    SettingsError,
    UseAfterFree,
)

MIB = 2**20
SET, EQ = host.ACLSHMEM_SIGNAL_SET, host.ACLSHMEM_CMP_EQ


@pytest.mark.pes(3)
def test_unequal_requests_raise_on_every_pe_with_each_request_and_line():
    with pytest.raises(CollectiveMismatch) as caught:
        host.aclshmem_malloc((shmem.my_pe() + 1) * MIB)
    for pe in range(3):
        assert f"PE {pe}: malloc of {(pe + 1) * MIB} bytes" in str(caught.value)
    assert f"test_heap.py:{caught.tb.tb_lineno}" in str(caught.value)
    assert host.aclshmem_malloc(2**30) is not None  # nothing was lost


@pytest.mark.pes(2)
def test_arrays_of_equal_size_must_still_agree_on_their_dtype():
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: malloc of 32 bytes of int32.*PE 1: .* of float32"):
        shmem.zeros(8, ["int32", "float32"][shmem.my_pe()])


@pytest.mark.pes(2)
def test_the_same_sizes_in_another_order_are_a_mismatch():
    with pytest.raises(CollectiveMismatch, match=r"(?s)64 bytes.*128 bytes"):
        for nbytes in [64, 128][:: -1 if shmem.my_pe() else 1]:
            host.aclshmem_malloc(nbytes)


@pytest.mark.pes(2)
def test_a_free_against_a_barrier_says_who_is_in_which_call():
    array = shmem.zeros(4)
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: free.*PE 1: barrier"):
        shmem.barrier_all() if shmem.my_pe() else shmem.free(array)


@pytest.mark.pes(2)
def test_dropping_an_array_is_no_collective():
    kept = [shmem.zeros(4)]
    if shmem.my_pe() == 0:
        kept.clear()
        gc.collect()
    assert shmem.zeros(4).tolist() == [0] * 4


@pytest.mark.pes(2, symmetric_size="4M")
def test_a_full_heap_gives_the_request_the_free_bytes_the_largest_block_and_the_setting(capsys):
    quarters = [host.aclshmem_malloc(MIB) for _ in range(4)]
    assert None not in quarters  # all of it is the program's
    host.aclshmem_free(quarters[0])
    host.aclshmem_free(quarters[2])
    assert host.aclshmem_malloc(3 * MIB) is None
    with pytest.raises(OutOfMemory) as caught:
        shmem.zeros(3 * MIB, np.uint8)
    for text in (capsys.readouterr().err, str(caught.value)):
        assert f"{3 * MIB} bytes" in text and f"{2 * MIB} bytes (2 MiB) are free" in text
        assert f"largest block is {MIB} bytes" in text and "SYMMETRIC_SIZE" in text
    host.aclshmem_free(quarters[1])
    assert host.aclshmem_malloc(3 * MIB) is not None


@pytest.mark.pes(2)
@pytest.mark.parametrize("count", [5, MIB])
def test_zeros_are_zero_where_other_data_has_been(count):
    dirty = shmem.zeros(count, np.int32)
    dirty[:] = -1
    shmem.free(dirty)
    assert not shmem.zeros(count, np.int32).any()


@pytest.mark.pes(2)
def test_the_remote_side_must_be_this_pes_own_symmetric_address():
    data, flag, peer = shmem.zeros(4, np.int32), shmem.zeros(1, np.int32), 1 - shmem.my_pe()
    with pytest.raises(NotSymmetric, match="ordinary array"):
        host.aclshmem_put_signal(np.zeros(4, np.int32), data, 4, flag, 1, SET, peer)
    with pytest.raises(NotSymmetric, match="ordinary array"):
        host.aclshmem_put_signal(data.copy(), data, 4, flag, 1, SET, peer)
    with pytest.raises(NotSymmetric, match="translated twice"):
        host.aclshmem_put_signal(host.aclshmem_ptr(data, peer), data, 4, flag, 1, SET, peer)


@pytest.mark.pes(2)
def test_a_wait_may_watch_a_peers_word():
    data, flag, me = shmem.zeros(1, np.int32), shmem.zeros(1, np.int32), shmem.my_pe()
    host.aclshmem_put_signal(data, np.array([me + 5], np.int32), 1, flag, 1, SET, me)
    host.aclshmem_wait_until_all(host.aclshmem_ptr(flag, 1 - me), 1, None, EQ, 1)
    assert host.aclshmem_ptr(data, 1 - me).numpy(1)[0] == 6 - me


@pytest.mark.pes(2)
def test_a_bad_offset_count_pe_or_signal_is_refused_and_nothing_is_written():
    before, block, after = (host.aclshmem_malloc(16).view(np.int32) for _ in range(3))
    flag, ones = shmem.zeros(1, np.int32), np.ones(64, np.int32)
    for error, message, (dest, count, word, pe) in [
        (OutOfBounds, "4 bytes before the buffer", (block + -1, 1, flag, 0)),
        (OutOfBounds, "needs 20 bytes", (block, 5, flag, 0)),
        (InvalidArgument, "negative", (block, -1, flag, 0)),
        (InvalidArgument, str(2**64), (block, 2**64, flag, 0)),
        (InvalidArgument, "from 0 to 1", (block, 1, flag, 2)),
        (InvalidArgument, "-1", (block, 1, flag, -1)),
        (OutOfBounds, "needs 20 bytes", (block, 1, after + 4, 0)),
        (InvalidArgument, "aligned", (block, 1, after.view(np.uint8) + 1, 0)),
    ]:
        with pytest.raises(error, match=message):
            host.aclshmem_put_signal(dest, ones, count, word, 1, SET, pe)
    shmem.barrier_all()
    assert not any(pointer.numpy().any() for pointer in (before, block, after)) and flag[0] == 0


@pytest.mark.pes(2)
def test_a_freed_buffer_is_refused_even_when_its_place_is_taken_again():
    flag, old = shmem.zeros(1, np.int32), shmem.zeros(4, np.int32)
    shmem.free(old)
    new = shmem.zeros(4, np.int32)
    with pytest.raises(UseAfterFree, match=r"freed at .*test_heap.py"):
        host.aclshmem_put_signal(old[1:], np.ones(1, np.int32), 1, flag, 1, SET, 0)
    with pytest.raises(UseAfterFree):
        shmem.free(old)
    with pytest.raises(InvalidArgument, match="start of a block"):
        shmem.free(new[1:])


@pytest.mark.pes(2)
def test_an_array_outlives_finalize_but_calls_on_it_raise():
    old = shmem.zeros(4, np.int32)
    old[:] = 7
    shmem.finalize()
    with pytest.raises(InvalidState):
        host.aclshmem_barrier_all()
    flag = shmem.zeros(1, np.int32)
    assert old.tolist() == [7] * 4
    with pytest.raises(UseAfterFree, match="finalize"):
        host.aclshmem_put_signal(old, flag, 1, flag, 1, SET, 0)
    with pytest.raises(UseAfterFree):
        shmem.put(old, np.ones(4, np.int32), 0)


@pytest.mark.pes(2)
def test_init_and_finalize_in_a_loop_leave_no_mapping_thread_or_descriptor():
    def held():
        with open("/proc/self/maps") as maps:
            mapped = {line for line in maps if "memfd:pyshmem" in line}
        return len(mapped), threading.active_count(), len(os.listdir("/proc/self/fd"))

    def cycle():
        shmem.init()
        shmem.zeros(MIB, np.uint8)[:] = 1
        shmem.finalize()

    cycle()
    gc.disable()  # a collection must not be what gives a gigabyte back
    try:
        before = held()
        for _ in range(30):
            cycle()
    finally:
        gc.enable()
    assert np.less_equal(after := held(), before).all(), (before, after)


@pytest.mark.pes(2)
def test_pes_must_agree_on_their_settings():
    me = shmem.my_pe()
    shmem.finalize()
    with pytest.raises(SettingsError, match=f"SYMMETRIC_SIZE.*{4 * MIB} on PE 0; {5 * MIB} on PE 1"):
        shmem.init(symmetric_size=(4 + me) * MIB)
    with pytest.raises(SettingsError, match="20kk"):
        shmem.init(symmetric_size="20kk" if me else "4M")
    assert shmem.n_pes() == 2


@pytest.mark.pes(8)
def test_heaps_take_no_room_in_dev_shm():
    block, flag = shmem.zeros(16 * MIB, np.uint8), shmem.zeros(1, np.int32)
    me = shmem.my_pe()
    host.aclshmem_put_signal(block, np.full(16 * MIB, me, np.uint8), 16 * MIB, flag, 1, SET, (me + 1) % 8)
    host.aclshmem_wait_until_all(flag, 1, None, EQ, 1)
    assert (block == (me - 1) % 8).all()
    with open("/proc/self/maps") as maps:
        backing = next(line for line in maps if int(line.split("-")[1].split()[0], 16) > block.ctypes.data)
    assert "/memfd:" in backing
