import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem import host
from pyshmem.device import asc, blaze
from pyshmem.device.blaze import Location
from pyshmem.errors import InvalidArgument, KernelWarning, Misaligned, OutOfBounds, WrongType
from pyshmem.memory import fractals

ND, DN, NZ, ZN = blaze.LayoutPattern


def tensor(location, address, pattern, rows, columns, dtype=None):
    pointer = blaze.make_mem_ptr(location, address, dtype)
    return blaze.make_tensor(pointer, blaze.make_frame_layout(pattern, rows, columns))


def stored(matrix, pattern):
    """The bytes of a matrix in a layout, by NumPy."""
    matrix = matrix.T if pattern in (DN, ZN) else matrix
    if pattern in (NZ, ZN):
        line = 32 // matrix.itemsize
        matrix = np.pad(matrix, [(0, -len(matrix) % 16), (0, -matrix.shape[1] % line)])
        matrix = matrix.reshape(len(matrix), -1, line).transpose(1, 0, 2)
    return matrix.flatten()


def run(body):
    asc.jit(lambda: body())[1]()


@given(st.sampled_from([ND, DN, NZ, ZN]), st.sampled_from([NZ, ZN]), st.sampled_from(["i1", "f2", "f4"]), st.data())
def test_any_slice_of_any_layout_reaches_l1_padded_with_zeros(source, target, dtype, data):
    top, left, rows, columns = (data.draw(st.integers(low, 35)) for low in (0, 0, 1, 1))
    matrix = np.random.default_rng(0).integers(1, 99, (71, 70)).astype(dtype)
    expected = stored(matrix[top : top + rows, left : left + columns], target)

    def body():
        if asc.ascend_is_aic():
            whole = tensor(Location.GM, stored(matrix, source), source, 71, 70)
            part = whole.slice((top, 0), (rows, 70)).slice(blaze.make_coord(0, left), blaze.make_shape(rows, columns))
            local = tensor(Location.L1, 64, target, rows, columns, dtype)
            blaze.copy(blaze.make_copy(blaze.CopyGM2L1), local, part)
            np.testing.assert_array_equal(local.as_pointer().numpy(), expected, strict=True)

    run(body)


@pytest.mark.parametrize("pattern", [ND, DN, NZ])
def test_the_instructions_alone_multiply_into_any_layout(pattern):
    a, b = (np.random.default_rng(0).integers(-4, 5, shape).astype(np.float32) for shape in [(19, 11), (11, 21)])
    expected = stored((a @ b).astype(np.float16), pattern)
    c = np.zeros_like(expected)

    def order(event):
        asc.set_flag(event)
        asc.wait_flag(event)

    def body():
        operands = []
        for matrix, offset, op, place in (
            (a, 0, blaze.CopyL12L0A, (Location.L0A, 0, NZ)),
            (b, 4096, blaze.CopyL12L0B, (Location.L0B, 0, ZN)),
        ):
            in_l1 = tensor(Location.L1, offset, NZ, *matrix.shape, np.float32)
            blaze.copy(blaze.CopyGM2L1, in_l1, tensor(Location.GM, matrix, ND, *matrix.shape))
            order(asc.HardEvent.MTE2_MTE1)
            operands.append(tensor(*place, *matrix.shape, np.float32))
            blaze.copy(op, operands[-1], in_l1)
        order(asc.HardEvent.MTE1_M)
        sums = tensor(Location.L0C, 0, NZ, 19, 21, np.float32)
        blaze.mmad(sums, *operands, blaze.MmadParams(19, 21, 11))
        order(asc.HardEvent.M_FIX)
        blaze.copy(blaze.CopyL0C2GM, tensor(Location.GM, c, pattern, 19, 21), sums)

    run(body)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(
    ("op", "dst", "src", "error", "words"),
    [
        (blaze.CopyL12L0B, (Location.L0B, 0, NZ, 16, 16), (Location.L1, 0, NZ, 16, 16), InvalidArgument, "ZN in L0B"),
        (blaze.CopyL12L0A, (Location.L0A, 0, NZ, 16, 32), (Location.L1, 0, NZ, 16, 16), InvalidArgument, "16 x 32"),
        (blaze.CopyL12L0A, (Location.L0A, 32, NZ, 16, 16), (Location.L1, 0, NZ, 16, 16), Misaligned, "512-byte"),
        (blaze.CopyUB2L1, (Location.L1, 0, NZ, 2, 5), (Location.UB, 0, ND, 2, 5), Misaligned, "16 columns"),
        (blaze.CopyL0C2UB, (Location.UB, 0, ND, 16, 16), (Location.L0C, 0, NZ, 16, 16), WrongType, "float32 or int32"),
    ],
)
def test_copies_that_the_hardware_cannot_make_are_refused(op, dst, src, error, words):
    with pytest.raises(error, match=words):
        run(lambda: blaze.copy(op, tensor(*dst, np.float16), tensor(*src, np.float16)))


def test_a_local_operand_starts_on_a_fractal():
    def body():
        source = tensor(Location.L1, 0, NZ, 32, 16, np.float16).slice((8, 0), (16, 16))
        blaze.copy(blaze.CopyL12L0A, tensor(Location.L0A, 0, NZ, 16, 16, np.float16), source)

    with pytest.raises(InvalidArgument, match="inside a fractal"):
        run(body)


@pytest.mark.parametrize(("coord", "shape"), [((3, 0), (2, 4)), ((0, 0), (4, 5)), ((-1, 0), (1, 1))])
def test_a_slice_stays_inside_its_tensor(coord, shape):
    with pytest.raises(OutOfBounds, match="4 x 4 tensor"):
        tensor(Location.GM, np.zeros(99, np.float32), ND, 4, 4).slice(coord, shape)


@given(
    st.tuples(*[st.sampled_from([1, 3, 16])] * 4),
    st.permutations(range(4)),
    st.permutations(range(4)),
    st.sampled_from([("i1", "i1"), ("f2", "f2"), ("f4", "f4"), ("i4", "i4"), ("u8", "u8"), ("f4", "f2"), ("f2", "f4")]),
)
def test_native_moves_agree_with_numpy(shape, target_order, source_order, dtypes):
    def array(order, dtype):
        values = np.random.default_rng(order[0]).integers(0, 50, [shape[axis] + 1 for axis in order]).astype(dtype)
        return values.transpose(np.argsort(order))[1:, 1:, 1:, 1:]

    target, source = array(target_order, dtypes[0]), array(source_order, dtypes[1])
    expected = target + source
    fractals.add(target, source)
    np.testing.assert_array_equal(target, expected)
    fractals.assign(target, source)
    np.testing.assert_array_equal(target, source)


def test_the_overrun_setting_lets_a_slice_of_global_memory_run_into_the_next_row(settings_with):
    @asc.jit
    def kernel(address):
        seen.append(tensor(Location.GM, address, ND, 4, 8).slice((0, 6), (1, 4)).data().get_value(3))

    seen, memory = [], host.aclrtMalloc(4 * 9)
    with pytest.raises(OutOfBounds, match="reaches outside its 4 x 8 tensor"):
        kernel[1](np.arange(32, dtype=np.float32))
    settings_with(overrun="warn")
    with pytest.warns(KernelWarning, match="the excess"):
        kernel[1](np.arange(32, dtype=np.float32))
        kernel[1](memory.view(np.float32))
    host.aclrtFree(memory)
    np.testing.assert_equal(np.unique(seen), [9, np.nan])
