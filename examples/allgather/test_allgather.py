"""Tests of an allgather kernel. Copy this file, put your own kernel in it, and run plain `pytest`."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import ACLSHMEM_CMP_EQ, ACLSHMEM_SIGNAL_SET, asc
from pyshmem.errors import Deadlock

SIGNAL_STRIDE = 16  # int32 words: each sender's signal has a 64-byte line to itself


@asc.jit
def allgather(blocks: asc.GlobalAddress, mine: asc.GlobalAddress, signals: asc.GlobalAddress, count: int):
    """Put `mine` in this PE's block on every PE, then wait for every PE's block."""
    if asc.ascend_is_aic() or asc.get_block_idx() > 0:
        return
    me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
    for pe in range(n_pes):
        device.aclshmem_int32_put_signal(
            blocks + me * count, mine, count, signals + me * SIGNAL_STRIDE, 1, ACLSHMEM_SIGNAL_SET, pe
        )
    for pe in range(n_pes):
        device.aclshmem_signal_wait_until(signals + pe * SIGNAL_STRIDE, ACLSHMEM_CMP_EQ, 1)


def contribution(pe, count):
    return np.arange(count, dtype=np.int32) + 1000 * pe


@pytest.fixture
def signals():
    """Fixtures run on every PE, and each test has a clean heap."""
    return shmem.zeros(shmem.n_pes() * SIGNAL_STRIDE, np.int32)


@pytest.mark.pes(2, 8)  # the body runs on 2 ranks, and again on 8
@pytest.mark.parametrize("count", [1, 16, 1000])
def test_every_pe_ends_with_every_block(signals, count):
    blocks = shmem.zeros((shmem.n_pes(), count), np.int32)

    allgather[1](blocks, contribution(shmem.my_pe(), count), signals, count)

    np.testing.assert_array_equal(blocks, [contribution(pe, count) for pe in range(shmem.n_pes())])


@pytest.mark.pes(2, symmetric_size="16M")  # settings go on the marker
def test_a_pe_that_forgets_to_launch_is_reported(signals):
    blocks = shmem.zeros((2, 16), np.int32)

    if shmem.my_pe() == 0:
        with pytest.raises(Deadlock, match="aclshmem_signal_wait_until"):
            allgather[1](blocks, contribution(0, 16), signals, 16)
