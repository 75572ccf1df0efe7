"""CANN's Python module `acl`, whose pointers and streams are ints."""

import numpy as np
import pytest

from pyshmem import host
from pyshmem.compat.acl import rt
from pyshmem.errors import OutOfBounds, UseAfterFree

pytestmark = pytest.mark.pes(1)


def test_data_goes_to_the_device_and_back_on_a_stream():
    sent, received = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    (block, status), (stream, _) = rt.malloc(16, 0), rt.create_stream()
    assert status == rt.memcpy_async(block, 16, sent.ctypes.data, 16, host.ACL_MEMCPY_HOST_TO_DEVICE, stream) == 0
    assert rt.memset_async(block + 12, 4, 0xFF, 4, stream) == rt.synchronize_stream(stream) == 0
    rt.memcpy(received.ctypes.data, 16, block, 16, host.ACL_MEMCPY_DEVICE_TO_HOST)
    assert received.tolist() == [0, 1, 2, -1]


def test_an_address_keeps_the_bounds_and_the_life_of_its_block():
    block, _ = rt.malloc(16, 0)
    with pytest.raises(OutOfBounds):
        rt.memset(block + 8, 16, 0, 16)
    rt.free(block)
    with pytest.raises(UseAfterFree):
        rt.memset(block, 16, 0, 16)
