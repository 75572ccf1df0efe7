import ml_dtypes
import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import CollectiveMismatch, InvalidArgument, NotSymmetric, OutOfMemory, UseAfterFree, WrongType

on_two_pes = pytest.mark.pes(2)


@on_two_pes
def test_arrays_are_made_as_numpy_makes_them():
    columns = np.arange(6.0).reshape(2, 3).T
    for name, arguments, keywords in [
        ("zeros", [(2, 3)], {"order": "F"}),
        ("zeros", [0, np.int8], {}),
        ("ones", [(), complex], {}),
        ("ones", [np.array([2, 2]), ml_dtypes.bfloat16], {}),
        ("full", [(2, 2), [1, 2]], {}),
        ("full", [np.int64(3), 2.5, "i4"], {}),
        ("array", [[[1, 2], [3, 4]]], {}),
        ("array", [columns], {}),
        ("array", [columns, "f4"], {"order": "C"}),
    ]:
        ours, numpys = (getattr(module, name)(*arguments, **keywords) for module in (shmem, np))
        assert (ours.dtype, ours.shape, ours.flags.fnc) == (numpys.dtype, numpys.shape, numpys.flags.fnc)
        assert ours.tolist() == numpys.tolist()
        assert shmem.addr_accessible(ours, 1) and not shmem.addr_accessible(numpys, 1)
        shmem.free(ours)
        assert not shmem.addr_accessible(ours, 1)


@pytest.mark.pes(2, hosts=1)
def test_an_array_is_filled_on_every_pe_before_any_returns():
    other = 1 - shmem.my_pe()
    data = shmem.full((500, 1000), shmem.my_pe() + 1, order="F")
    theirs = shmem.ptr(data, other)
    assert theirs[-1, -1] == other + 1 and theirs.strides == data.strides


@on_two_pes
def test_raw_memory_is_aligned_and_becomes_an_array():
    shmem.alloc(1)
    memory = shmem.alloc(6, 4, align=4096, hints=shmem.MALLOC_ATOMICS_REMOTE)
    array = shmem.fromalloc(memory, (2, 3), np.int32)
    array[1, 2] = 7
    assert array.ctypes.data % 4096 == 0 and memory.cast("i").tolist() == [0] * 5 + [7]
    shmem.free(memory)
    with pytest.raises(UseAfterFree):
        shmem.del_array(array)


@pytest.mark.pes(2, symmetric_size="4M")
def test_an_array_that_does_not_fit_says_how_much_is_free():
    shmem.empty(2 << 20, np.uint8)
    with pytest.raises(OutOfMemory, match=r"(?s)3145728 bytes.*2097152 bytes.*largest block.*SYMMETRIC_SIZE"):
        shmem.empty(3 << 20, np.uint8)


@on_two_pes
def test_bad_allocations_are_refused():
    data = shmem.zeros(4)
    for error, text, call in [
        (InvalidArgument, "must not be negative", lambda: shmem.zeros((2, -1))),
        (WrongType, "must be an integer", lambda: shmem.zeros(2.5)),
        (OutOfMemory, "no room", lambda: shmem.zeros((2**40, 2**40))),
        (WrongType, "not a dtype", lambda: shmem.zeros(1, object)),
        (InvalidArgument, "power of two", lambda: shmem.zeros(1, align=48)),
        (InvalidArgument, "'C' or 'F'", lambda: shmem.zeros(1, order="X")),
        (InvalidArgument, "32 bytes are not an array", lambda: shmem.fromalloc(data.data, 5)),
        (InvalidArgument, "start of a block", lambda: shmem.free(data[1:])),
        (NotSymmetric, "ordinary array", lambda: shmem.free(data + 1)),
        (CollectiveMismatch, "(?s)PE 0: .*8 bytes.*PE 1: .*16 bytes", lambda: shmem.zeros(shmem.my_pe() + 1)),
    ]:
        with pytest.raises(error, match=text):
            call()


@on_two_pes
def test_torch_shares_symmetric_memory_and_its_tensors_go_wherever_arrays_do():
    torch = pytest.importorskip("torch")
    me = shmem.my_pe()
    for dtype, convert in [
        ("float32", torch.from_numpy),
        ("float16", torch.from_dlpack),
        ("bfloat16", torch.from_dlpack),
    ]:
        array = shmem.zeros(4, dtype)
        tensor = convert(array)
        assert (tensor.dtype, tensor.data_ptr()) == (getattr(torch, dtype), array.ctypes.data)
        shmem.put(tensor[1:3], torch.full((2,), me + 1.5, dtype=tensor.dtype), 1 - me)
        shmem.barrier_all()
        assert array.tolist() == [0, 2.5 - me, 2.5 - me, 0]
        total = torch.empty_like(tensor)
        shmem.allreduce(total, tensor)
        assert total.tolist() == shmem.array(total).tolist() == [0, 4, 4, 0]
    assert shmem.addr_accessible(torch.from_numpy(shmem.zeros(4)).numpy()[1:], 0)


def test_a_program_needs_no_init_and_global_exit_ends_every_pe(mpirun):
    result = mpirun.program(
        2,
        """
        import pyshmem as shmem
        word = shmem.zeros(1, int)
        if shmem.my_pe() == 1:
            print(shmem.info_get_name(), shmem.info_get_version(), shmem.init_thread().name, shmem.pe_accessible(2))
            shmem.global_exit(7)
        shmem.wait_until(word, "==", 1)
        """,
    )
    assert result.returncode == 7
    assert result.stdout.startswith("pyshmem (1, 5) MULTIPLE False\n")
