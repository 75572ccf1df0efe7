import numpy as np
import pytest
from support.aclshmem import ring

import pyshmem
from pyshmem import errors, host
from pyshmem.compat import shmem
from pyshmem.compat.shmem import _pyshmem, core


@pytest.mark.pes(2, hosts=1)
def test_the_package_works_with_addresses():
    me, _, other = ring()
    pyshmem.finalize()
    attributes = shmem.InitAttr()
    attributes.my_rank, attributes.n_ranks, attributes.local_mem_size = me, 2, 4 << 20
    attributes.option_attr.data_op_engine_type = shmem.OpEngineType.MTE
    assert shmem.aclshmem_init(attributes) == 0
    assert (shmem.aclshmemx_init_status(), shmem.my_pe(), shmem.pe_count()) == (shmem.InitStatus.INITIALIZED, me, 2)
    row, column = shmem.team_split_2d(0, 1)
    assert (shmem.team_n_pes(row), shmem.team_my_pe(column)) == (1, me)

    inbox, flag = shmem.aclshmem_malloc(16), shmem.aclshmem_calloc(1, 4)
    assert inbox == shmem.aclshmemx_get_heap_base()
    mine, got = np.arange(4, dtype=np.int32) + 10 * me, np.zeros(4, np.int32)
    shmem.aclshmemx_putmem_signal(inbox, mine.ctypes.data, 16, flag, 1, 0, other)
    assert shmem.aclshmem_signal_wait_until(flag, 0, 1) == 1
    shmem.aclshmem_getmem(got.ctypes.data, inbox + 4, elem_size=8, pe=me)
    _pyshmem.aclshmem_int32_test(flag, 0, 1, got[3:].ctypes.data)
    assert got.tolist() == [10 * other + 1, 10 * other + 2, 0, 1]
    assert _pyshmem.aclshmem_int32_g(inbox + 12, other) == 10 * me + 3

    with pytest.raises(errors.OutOfBounds):
        shmem.aclshmem_putmem(inbox + 4, mine.ctypes.data, 16, other)
    with pytest.raises(errors.NotSymmetric, match="translated twice"):
        shmem.aclshmem_putmem(shmem.aclshmem_ptr(inbox, other), mine.ctypes.data, 16, other)
    with pytest.raises(errors.InvalidArgument, match="not in this process's memory"):
        shmem.aclshmem_putmem(inbox, 8, 16, other)
    with pytest.raises(RuntimeError, match="aclshmem_malloc failed"):
        shmem.aclshmem_malloc(1 << 30)
    shmem.aclshmem_free(inbox)
    with pytest.raises(errors.UseAfterFree):
        shmem.aclshmem_free(inbox)
    assert shmem.aclshmem_finalize() == 0


@pytest.mark.pes(2)
def test_core_moves_buffers_on_a_stream():
    from mpi4py import MPI

    me, _, other = ring()
    pyshmem.finalize()
    uid = MPI.COMM_WORLD.bcast(core.get_unique_id(empty=me != 0))
    core.init(uid=uid, rank=me, nranks=2, mem_size=4 << 20, initializer_method="uid")
    stream, inbox = host.aclrtCreateStream(), core.buffer(4)
    first, second = (core.Buffer(shmem.aclshmem_calloc(1, 64), 4) for _ in range(2))
    values = np.array([5 + me, 0], np.int32)
    mine, got = (core.Buffer(values[at:].ctypes.data, 4) for at in range(2))
    core.put(inbox, mine, other, stream.number)
    core.quiet(stream.number)
    core.signal_op(first, 3, core.direct.SignalOp.SIGNAL_SET, other, stream.number)
    core.signal_wait(first, 3, core.direct.ComparisonType.CMP_EQ, stream.number)
    core.get(got, inbox, me, stream.number)
    host.aclrtSynchronizeStream(stream)
    assert values[1] == 5 + other
    host.aclshmem_barrier_all()
    core.put_signal(inbox, got, second, 1, core.SignalOp.SIGNAL_ADD, other)
    core.signal_wait(second, 1, core.ComparisonType.CMP_GE, 0)
    assert _pyshmem.aclshmem_int32_g(inbox.addr, me) == 5 + me
    assert core.get_peer_buffer(inbox, me) == inbox
    with pytest.raises(core.utils.AclshmemInvalid, match="needs a stream"):
        core.quiet(None)
    core.free(inbox)
    core.finalize()
    assert (core.my_pe(), core.get_version()) == (-1, "libaclshmem_version=1.1")


@pytest.mark.pes(1)
def test_a_created_tensor_is_symmetric():
    torch = pytest.importorskip("torch")
    tensor = shmem.aclshmem_create_tensor((2, 3), torch.bfloat16)
    source = torch.arange(6, dtype=torch.bfloat16)
    shmem.aclshmem_putmem(tensor.data_ptr(), source.data_ptr(), 12, 0)
    assert tensor.tolist() == [[0, 1, 2], [3, 4, 5]]
    column = shmem.construct_tensor_from_ptr(shmem.aclshmem_ptr(tensor.data_ptr(), 0), [2], tensor.dtype, "npu", [3], 1)
    column += 10
    assert tensor.tolist() == [[0, 11, 2], [3, 14, 5]] and shmem.calc_nbytes((2, 3), tensor.dtype) == 12
    with pytest.raises(errors.OutOfBounds):
        shmem.construct_tensor_from_ptr(tensor.data_ptr(), [7], tensor.dtype, "npu")
    shmem.aclshmem_free_tensor(tensor)
