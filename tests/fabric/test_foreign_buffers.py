"""Memory that is read-only, in another byte order, or moved by its owner is never written through."""

import sys

import numpy as np
import pytest
from support.small_kernels import gm, run

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, UseAfterFree, WrongType

pytestmark = pytest.mark.pes(1)
ONES = np.ones(4, np.int32)


@pytest.mark.parametrize(
    "write",
    [
        lambda view: host.aclshmem_int32_put(view, ONES, 4, 0),
        lambda view: host.aclshmem_getmem(memoryview(view), shmem.full(4, 1, np.int32), 16, 0),
        lambda view: host.aclrtMemset(view, 16, 1, 16),
        lambda view: shmem.put(view, ONES, 0),
        lambda view: shmem.atomic_add(view[:1], 1, 0),
        lambda view: shmem.fcollect(view, ONES),
        lambda view: run(lambda x: gm(x).set_value(0, 1), view),
        lambda view: run(lambda x: device.aclshmem_int32_p(x, 1, 0), view),
    ],
)
def test_a_read_only_view_of_symmetric_memory_is_not_written(write):
    array = shmem.zeros(4, np.int32)
    view = array[:]
    view.flags.writeable = False
    with pytest.raises(InvalidArgument, match="read-only"):
        write(view)
    assert not array.any()


def test_big_endian_numbers_and_python_objects_do_not_pass_as_bytes():
    array = shmem.zeros(4, np.int32)
    with pytest.raises(WrongType, match="points to"):
        host.aclshmem_int32_put(array, memoryview(ONES.astype(">i4")), 4, 0)
    with pytest.raises(WrongType, match="Python objects"):
        shmem.get(memoryview(np.empty(2, object)), array.view(np.uint8), 0)


def test_fromalloc_takes_a_block_of_aclshmem_malloc():
    block = host.aclshmem_malloc(16)
    shmem.fromalloc(block, 4, "i4")[:] = 3
    assert block.view(np.int32).numpy(4).tolist() == [3] * 4


def fill_later(target, meanwhile):
    @asc.jit
    def fill(x, gate):
        device.aclshmem_signal_wait_until(gate, device.ACLSHMEM_CMP_EQ, 1)
        gm(x.view(np.int32)).set_value(3, 5)

    gate, stream = shmem.zeros(1, np.int32), host.aclrtCreateStream()
    fill[1, stream](target, gate)
    try:
        meanwhile()
    finally:
        shmem.atomic_set(gate, 1, 0)
        host.aclrtSynchronizeStream(stream)


@pytest.mark.parametrize("passed", [np.asarray, np.ravel, memoryview])
def test_an_array_cannot_be_resized_while_a_kernel_holds_it(passed):
    array = np.zeros(4, np.int32)
    with pytest.raises(ValueError, match="cannot resize"):
        fill_later(passed(array), lambda: array.resize(1, refcheck=False))
    assert array.tolist() == [0, 0, 0, 5]


def test_a_tensor_may_be_resized_after_a_launch_and_is_not_written_once_it_has_moved():
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(4, dtype=torch.int32)
    fill_later(tensor, bool)
    assert tensor.resize_(1024)[3] == 5
    with pytest.raises(UseAfterFree, match="torch has moved"):
        fill_later(tensor, tensor.share_memory_)


def test_endless_recursion_in_a_kernel_is_an_error_whatever_pythons_limit():
    @asc.jit
    def deeper(depth):
        return deeper(depth + 1)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    try:
        with pytest.raises(RecursionError, match="calls deep"):
            run(lambda: deeper(0))
    finally:
        sys.setrecursionlimit(limit)
