"""A test of the kernel in allgather.cpp. Copy this file, name your own source in it, and run plain `pytest`."""

from pathlib import Path

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import cpp

SIGNAL_STRIDE = 16  # as in allgather.cpp


@pytest.fixture(scope="module")
def kernels():
    """One rank compiles the file, and the others find it in the cache."""
    return cpp.load(Path(__file__).with_name("allgather.cpp"))


def contribution(pe, count):
    return np.arange(count, dtype=np.int32) + 1000 * pe


@pytest.mark.pes(2, check=1)  # on 2 ranks, under the race checker
@pytest.mark.parametrize("count", [1, 1000])
def test_every_pe_ends_with_every_block(kernels, count):
    blocks = shmem.zeros((shmem.n_pes(), count), np.int32)
    signals = shmem.zeros(shmem.n_pes() * SIGNAL_STRIDE, np.int32)

    kernels.allgather[1](blocks, contribution(shmem.my_pe(), count), signals, count)

    np.testing.assert_array_equal(blocks, [contribution(pe, count) for pe in range(shmem.n_pes())])
