"""ACLSHMEM's calls, on the host, on streams and in kernels."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import ACLSHMEM_CMP_EQ, ACLSHMEM_SIGNAL_ADD, asc
from pyshmem.errors import Deadlock, OutOfBounds

pytestmark = [pytest.mark.pes(4), pytest.mark.usefixtures("transport")]


def test_host_calls_move_elements_and_scalars():
    me, inbox, fetched = shmem.my_pe(), shmem.zeros(6, np.int32), np.zeros(6, np.int32)
    host.aclshmem_int32_iput(inbox, np.array([me, 10 + me], np.int32), 2, 1, 2, 3 - me)
    host.aclshmem_int32_p(inbox[5:], -me, 3 - me)
    host.aclshmem_barrier_all()
    host.aclshmem_getmem(fetched, inbox, 24, 3 - me)
    assert fetched.tolist() == [me, 0, 10 + me, 0, 0, -me]
    assert host.aclshmem_int32_g(inbox[2:], 3 - me) == 10 + me


def test_the_cores_of_every_pe_count_on_one_word_and_meet():
    @asc.jit
    def count(counter, seen):
        device.aclshmem_int32_atomic_add(counter, 1, 3)
        device.aclshmem_barrier_all()
        if asc.get_block_idx() == 0:
            device.aclshmem_int32_get(seen, counter, 1, 3)

    counter, seen = shmem.zeros(1, np.int32), np.zeros(1, np.int32)
    count[3](counter, seen)
    assert seen[0] == 12


def test_a_kernel_on_a_stream_is_served_while_the_host_is_in_a_collective():
    @asc.jit
    def swap(inbox, mine, flag):
        device.aclshmem_int32_put_signal(inbox, mine, 5000, flag, 1, ACLSHMEM_SIGNAL_ADD, 3 - device.aclshmem_my_pe())
        device.aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1)

    inbox, flag, total = shmem.zeros(5000, np.int32), shmem.zeros(1, np.int32), np.ones(50_000)
    stream = host.aclrtCreateStream()
    swap[1, stream](inbox, np.full(5000, shmem.my_pe(), np.int32), flag)
    shmem.allreduce(total, total)
    host.aclrtSynchronizeStream(stream)
    assert (inbox == 3 - shmem.my_pe()).all()
    assert (total == 4).all()


def test_a_kernels_overrun_names_the_target_pe():
    @asc.jit
    def overrun(inbox, mine):
        device.aclshmem_int32_put(inbox, mine, 9, 3 - device.aclshmem_my_pe())

    inbox = shmem.zeros(8, np.int32)
    with pytest.raises(OutOfBounds, match=f"on PE {3 - shmem.my_pe()} .*needs 36 bytes"):
        overrun[1](inbox, np.ones(9, np.int32))
    shmem.barrier_all()
    assert not inbox.any()


def test_a_deadlock_in_kernels_names_the_absent_pe():
    @asc.jit
    def stray(flag):
        if device.aclshmem_my_pe() == 2:
            device.aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1)
        device.aclshmem_barrier_all()

    flag = shmem.zeros(1, np.int32)
    with pytest.raises(Deadlock, match=r"PEs 0-1, 3, .*aclshmem_barrier_all.*\n.*\n *not arrived: PE 2\n"):
        stray[1](flag)
