import numpy as np
import pytest
from support.small_kernels import gm, run, ub

from pyshmem import host
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, InvalidState, KernelWarning, Misaligned, OutOfBounds, OutOfMemory, WrongType

POS = asc.TPosition


def test_an_index_and_a_slice_are_both_views():
    def kernel(address):
        whole = asc.GlobalTensor()
        whole.set_global_buffer(address + 1, 7)
        assert (whole[2].get_value(1), whole[2:].get_value(offset=1), whole[2:].get_size()) == (4, 4, 7)
        assert whole.get_phy_addr(2) == address + 3
        whole[1:][2].set_value(0, -1)

    array = np.arange(8, dtype=np.int32)
    run(kernel, array)
    assert array.tolist() == [0, 1, 2, 3, -1, 5, 6, 7]


def test_a_local_tensor_knows_its_place_size_and_shape():
    def kernel():
        tensor = asc.LocalTensor(dtype=asc.float32, pos=POS.VECOUT, addr=64, tile_size=16)
        assert (tensor.get_size(), tensor[4:].get_length(), tensor.get_position()) == (16, 48, POS.VECOUT)
        assert (tensor.get_phy_addr(2), tensor.get_phy_addr() + 32, tensor.get_phy_addr() / 32) == (72, 96, 2)
        tensor.set_value(8, 1)
        assert tensor.reinterpret_cast(asc.uint16).get_size() == 32
        other = asc.LocalTensor(asc.uint32)
        other.set_addr_with_offset(tensor, 8)
        assert (other.get_value(0), other.get_size()) == (0x3F800000, 8)
        tensor.set_buffer_len(32)
        tensor.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, [2, 4]), asc.array(asc.int32, [2, 3])))
        info = tensor.get_shape_info()
        assert (tensor.get_size(), asc.get_shape_size(info), info.shape(1), info.original_shape(1)) == (8, 8, 4, 3)

    run(kernel)


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        ("int8", 200, -56),
        ("uint32", -1, 2**32 - 1),
        ("int32", -2.9, -2),
        ("uint64", 2**64 - 1, 2**64 - 1),
        ("float16", 1e6, np.inf),
        ("bfloat16", 1.5, 1.5),
    ],
)
def test_scalars_are_stored_as_c_converts_them_and_come_back_typed(dtype, value, stored):
    def kernel():
        tensor = ub(dtype, 8)
        tensor.set_value(3, value)
        assert tensor.get_value(3) == stored and tensor.get_value(3).dtype == asc.DataType.of(dtype)

    run(kernel)


def test_fresh_local_memory_is_poison_in_every_launch():
    def kernel(address):
        local = ub(asc.float32, 8, 4096)
        asc.data_copy(gm(address), local, 8)  # pyshmem: ignore[race]
        local.set_value(0, 1)

    for _ in range(2):
        array = np.zeros(8, np.float32)
        run(kernel, array)
        assert np.isnan(array).all()


@pytest.mark.parametrize("through_ub", [False, True])
def test_a_core_that_spins_on_a_word_lets_the_others_run(through_ub):
    def kernel(address):
        word, local = gm(address), ub(asc.int32, 8)
        me = asc.get_block_idx()
        while True:
            asc.data_copy(local, word, 8)  # pyshmem: ignore[race]
            if (local if through_ub else word).get_value(0) == 2 - me:
                break
        word.set_value(0, 3 - me)  # pyshmem: ignore[race]

    array = np.zeros(8, np.int32)
    run(kernel, array, blocks=3)
    assert array[0] == 3


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda t: t[0:4], InvalidArgument, "only a start"),
        (lambda t: t[1.0], WrongType, "must be an integer"),
        (lambda t: t[2**70], OutOfBounds, "beyond any memory"),
        (lambda t: t.__setitem__(0, 1), WrongType, "set_value"),
        (lambda t: list(t), WrongType, "iterated"),
        (lambda t: t.get_value(8), OutOfBounds, "4 more"),
        (lambda t: t.set_value(-1, 0), OutOfBounds, "never counts from the end"),
        (lambda t: t.set_value(0, t[1]), WrongType, "get_value"),
        (lambda t: t.set_size(9), InvalidArgument, "0 to 8"),
        (lambda t: asc.GlobalTensor().get_value(0), InvalidState, "set_global_buffer"),
        (lambda t: asc.LocalTensor(asc.half)[0], InvalidState, "no memory"),
        (lambda t: gm(t.get_phy_addr()), InvalidArgument, "needs global memory"),
        (lambda t: ub(asc.half, 8, 2), Misaligned, "32-byte"),
        (lambda t: ub(asc.half, 32, 192 * 1024 - 32), OutOfMemory, "32 too many"),
        (lambda t: asc.LocalTensor(asc.half, POS.A1, 0, 16).get_value(0), InvalidArgument, "only UB"),
        (lambda t: asc.LocalMemAllocator().alloc(POS.A1, asc.half, 16), InvalidArgument, "allocates from UB"),
        (lambda t: t[0] == 0, WrongType, "get_value"),
        (lambda t: asc.get_block_idx() != t[0], WrongType, "get_value"),
        (lambda t: t[0] > 0.5, WrongType, "get_value"),
        (lambda t: asc.get_block_idx() + t[0], WrongType, "get_value"),
        (lambda t: t * t, WrongType, "asc.add"),
        (lambda t: asc.adds(t, t, t[0], 8), WrongType, "get_value"),
        (lambda t: asc.GlobalTensor(t.get_phy_addr()), WrongType, "set_global_buffer"),
        (lambda t: asc.ShapeInfo([1] * 9), InvalidArgument, "the most is 8"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=words):
        run(lambda: misuse(ub(asc.float32, 8)))


def test_an_array_in_fortran_order_draws_a_warning():
    with pytest.warns(KernelWarning, match="`table` is in Fortran order"):
        run(lambda table: None, np.zeros((2, 3)).T)
    run(lambda column: None, np.zeros((1, 3)).T)


def test_an_allocator_hands_out_aligned_addresses_in_order():
    def kernel():
        for hard, position, step in [(asc.Hardware.UB, POS.VECIN, 32), (asc.Hardware.L0A, POS.A2, 512)]:
            allocator = asc.LocalMemAllocator(hard)
            assert [allocator.alloc(position, asc.half, 5).get_phy_addr() for _ in range(2)] == [0, step]
            assert allocator.get_cur_addr() == 2 * step

    run(kernel)


def test_auto_tensors_are_allocated_once_for_each_chain_of_calls_and_drop_the_kernels_flags():
    addresses = []

    @asc.jit
    def fresh():
        return asc.LocalTensorAuto(asc.float32, [2, 8])

    def kernel():
        asc.wait_flag(asc.HardEvent.MTE2_V)
        for _ in range(10_000):
            tensors = asc.LocalTensorAuto(asc.half, 16), fresh(), fresh()
        addresses.extend(tensor.get_phy_addr() for tensor in tensors)
        addresses.append(asc.pop_stack_buffer(asc.uint8).get_size())

    run(kernel)
    assert addresses == [0, 32, 96, 192 * 1024 - 160 - 128]


def test_each_turn_of_a_static_range_has_its_own_auto_tensor():
    addresses = []

    def kernel():
        for _ in range(2):
            for _ in asc.static_range(2):
                for turn in asc.static_range(3):
                    addresses.append(asc.LocalTensorAuto(asc.float32, 8).get_phy_addr())
                    if turn:
                        break

    run(kernel)
    assert addresses == [0, 32, 64, 96] * 2


def test_a_tensor_may_name_all_of_l1_as_one_mebibyte_but_reaches_only_what_is_there():
    def kernel(source, offset):
        asc.data_copy(asc.LocalTensor(asc.uint8, POS.A1, 0, 1 << 20)[offset:], gm(source), 32)

    source = np.zeros(32, np.uint8)
    run(kernel, source, 512 * 1024 - 32, kernel_type=asc.KernelType.AIC_ONLY)
    with pytest.raises(OutOfBounds, match="32 more"):
        run(kernel, source, 512 * 1024, kernel_type=asc.KernelType.AIC_ONLY)


def test_a_list_describes_each_of_its_tensors():
    def kernel(words, passed):
        tensors, desc = asc.ListTensorDesc(words, 72, 2), asc.TensorDesc(asc.int32)
        tensors.get_desc(desc, 1)
        assert (tensors.get_size(), desc.get_index(), desc.get_dim(), desc.get_shape(1)) == (2, 1, 2, 4)
        assert desc.get_data_obj().get_size() == 4
        desc.get_data_obj().set_value(3, gm(tensors.get_data_ptr(0, asc.int32)).get_value(5))

    passed, allocated = np.arange(6, dtype=np.int32), host.aclrtMalloc(16)
    words = np.array([56, 2 | 2 << 32, 2, 3, 2, 1, 4, passed.ctypes.data, int(allocated)], np.uint64)
    run(kernel, words, passed)
    assert allocated.view(np.int32).numpy(4)[3] == 5
    host.aclrtFree(allocated)
    with pytest.raises(InvalidArgument, match="in no memory that the kernel can reach"):
        run(kernel, words, passed)
