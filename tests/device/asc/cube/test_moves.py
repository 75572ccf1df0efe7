from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.cube import AT, after, contents, numbers, on_core, tensor, up

from pyshmem.base.pipes import KernelType
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, KernelError, Misaligned, NotModelled, OutOfBounds, OutOfMemory, WrongType

dtypes = st.sampled_from([np.int8, np.float16, np.float32])
few = st.integers(0, 3)


def memories(dtype, nbytes=48 << 10):
    """A source, and a destination whose old contents the source cannot be mistaken for."""
    count = nbytes // np.dtype(dtype).itemsize
    return numbers(count, dtype, limit=100), np.full(count, 127, dtype), 32 // np.dtype(dtype).itemsize


bias_types = st.sampled_from([(np.float16, np.float32), (np.float32, np.float32), (np.int32, np.int32)])


@given(bias_types, few, few, few, few, st.booleans())
def test_a_bias_reaches_its_table_in_units_of_64_bytes(types, count, length, src_gap, dst_gap, by_count):
    source, old = memories(types[0], 1024)[0], memories(types[1], 1024)[1]
    line, expected = 32 // source.itemsize, memories(types[1], 1024)[1]
    count, src_gap, dst_gap = (1, 0, 0) if by_count else (count, src_gap, dst_gap)
    run = length * 2 * line
    src_step, dst_step = run + src_gap * line, run + dst_gap * 16
    assume(not count or (count - 1) * dst_step + run <= old.size)
    for block, i in product(range(count), range(run)):
        expected[block * dst_step + i] = source[block * src_step + i]
    form = run if by_count else asc.DataCopyParams(count, length, src_gap, dst_gap)
    actual = after(lambda dst, src: asc.data_copy(dst, src, form), (AT.C2, old), (AT.C1, source))
    assert np.array_equal(actual, expected)


@given(dtypes, few, st.integers(0, 20), st.integers(0, 40), few, st.integers(1, 2), few)
def test_nd2nz_puts_each_element_in_its_strip_and_zeroes_the_last_line(dtype, count, n, d, slack, row_step, gap):
    source, old, line = memories(dtype)
    pitch, strip = d + slack, n * row_step + gap
    src_step, dst_step = n * pitch + 5, (up(d, line) // line * strip + gap) * line
    expected = old.copy()
    for i, r, c in product(range(count), range(n), range(up(d, line))):
        value = source[i * src_step + r * pitch + c] if c < d else 0
        expected[i * dst_step + (c // line * strip + r * row_step) * line + c % line] = value
    params = asc.Nd2NzParams(count, n, d, src_step, pitch, strip, row_step, dst_step)
    actual = after(lambda dst, src: asc.data_copy(dst, src, intri_params=params), (AT.A1, old), (AT.GM, source))
    np.testing.assert_array_equal(actual, expected)


@given(st.sampled_from([np.float16, np.float32]), few, st.integers(0, 20), few, few, st.booleans())
def test_nz2nd_writes_rows_from_strips_of_sixteen(dtype, count, n, strips, slack, atomic):
    source, old, _ = memories(dtype)
    d, strip = strips * 16, n + slack
    pitch, dst_step = d + slack, n * (d + slack) + 7
    expected = old.copy()
    for i, r, c in product(range(count), range(n), range(d)):
        value = source[i * 5 * 256 + (c // 16 * strip + r) * 16 + c % 16]
        expected[i * dst_step + r * pitch + c] = value + 127 * atomic

    def copy(dst, src):
        if atomic:
            asc.set_atomic_add(dtype)
        asc.data_copy(dst, src, asc.Nz2NdParamsFull(count, n, d, 5, strip, pitch, dst_step))  # pyshmem: ignore[race]
        asc.set_atomic_none()

    actual = after(copy, (AT.GM, old), (AT.VECOUT, source), kernel_type=KernelType.AIV_ONLY)
    np.testing.assert_array_equal(actual, expected)


PATHS = [(AT.A2, AT.A1), (AT.B2, AT.B1), (AT.A1, AT.GM), (AT.A2, AT.GM), (AT.B2, AT.GM)]


@given(dtypes, st.sampled_from(PATHS), few, few, few, few, st.booleans())
def test_load_data_moves_whole_fractals(dtype, path, start, repeats, stride, gap, transpose):
    source, old, line = memories(dtype)
    transpose &= dtype is np.float16 and path[1] is not AT.GM
    expected = old.copy()
    for i, r, c in product(range(repeats), range(16), range(line)):
        place = c * 16 + r if transpose else r * line + c
        expected[i * (1 + gap) * 16 * line + place] = source[((start + i * stride) * 16 + r) * line + c]
    params = asc.LoadData2DParams(start, repeats, stride, 0, gap, transpose)
    actual = after(lambda dst, src: asc.load_data(dst, src, params), (path[0], old), (path[1], source))
    np.testing.assert_array_equal(actual, expected)


@given(dtypes, few, few, few, few, few, st.booleans())
def test_load_data_v2_moves_a_rectangle_of_an_nz_matrix(dtype, top, left, high, wide, slack, transpose):
    source, old, line = memories(dtype)
    high, wide = (high + high % 2, wide + wide % 2) if transpose else (high, wide)
    src_stride, dst_stride = top + high + slack, (wide * line // 16 if transpose else high) + slack
    expected = old.copy()
    for r, c in product(range(high * 16), range(wide * line)):
        row, column = (c, r) if transpose else (r, c)
        value = source[((left + c // line) * src_stride * 16 + top * 16 + r) * line + c % line]
        expected[(column // line * dst_stride * 16 + row) * line + column % line] = value
    params = asc.LoadData2DParamsV2(top, left, high, wide, src_stride, dst_stride, transpose)
    actual = after(lambda dst, src: asc.load_data(dst, src, params), (AT.B2, old), (AT.B1, source), chip="950")
    np.testing.assert_array_equal(actual, expected)


@given(dtypes, few, few, few, st.booleans(), st.none() | few)
def test_load_data_with_transpose_turns_each_square(dtype, start, repeats, stride, apart, src_gap):
    source, old, line = memories(dtype)
    gap, fractal_gap = (0, max(repeats - 1, 0)) if apart else (2, 0)
    unit = 1 if dtype is np.float16 or src_gap is not None else 2

    def place(r, c, first, between):
        return ((first + (r // 16 + c // line) * (1 + between)) * 16 + r % 16) * line + c % line

    expected, side = old.copy(), range(max(line, 16))
    for i, r, c in product(range(repeats), side, side):
        value = source[place(r, c, (start + i * stride) * unit, src_gap or 0)]
        expected[place(c, r, i * (1 + gap), fractal_gap)] = value
    fields = start, repeats, stride, gap, fractal_gap
    is_v2 = src_gap is not None
    params = asc.LoadData2dTransposeParamsV2(*fields, src_gap) if is_v2 else asc.LoadData2dTransposeParams(*fields)

    def load(dst, src):
        asc.load_data_with_transpose(dst, src, params)

    np.testing.assert_array_equal(after(load, (AT.B2, old), (AT.B1, source), chip="950" if is_v2 else "910B"), expected)


@given(st.sampled_from([np.float16, np.int16, np.float32]), st.sampled_from([AT.A1, AT.A2, AT.B2]), few, few, few)
def test_init_const_value_fills_blocks_and_leaves_the_gaps(dtype, position, repeats, blocks, gap):
    _, old, line = memories(dtype)
    block, expected = line if position is AT.A1 else 16 * line, old.copy()
    for i, j in product(range(repeats), range(blocks * block)):
        expected[i * (blocks + gap) * block + j] = -3

    def fill():
        dst = tensor(position, old)
        asc.init_const_value(dst, asc.InitConstValueParams(repeats, blocks, gap, -3))
        return contents(dst)

    np.testing.assert_array_equal(on_core(fill), expected)


def local(position, dtype=np.float16, size=1024):
    return asc.LocalTensor(dtype, position, 0, size)


def load(params, dst=AT.A2, src=AT.A1, dtype=np.float16):
    asc.load_data(local(dst, dtype), local(src, dtype), params)


def turn(params):
    asc.load_data_with_transpose(local(AT.B2, np.int8, 4096), local(AT.B1, np.int8, 4096), params)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: load(asc.LoadData2DParams(repeat_times=256)), InvalidArgument, "repeat_times must be from 0 to 255"),
        (lambda: load(asc.LoadData2DParams(repeat_times=1.5)), WrongType, "repeat_times must be an integer"),
        (lambda: load(asc.LoadData2DParams(repeat_times=5)), OutOfBounds, "writes"),
        (lambda: load(asc.LoadData2DParams(), dst=AT.CO1), InvalidArgument, r"dst must be in L0A \(A2\) or L0B"),
        (lambda: load(asc.LoadData2DParams(if_transpose=True), dtype=np.int8), WrongType, "load_data_with_transpose"),
        (lambda: load(asc.LoadData2DParamsV2()), KernelError, "PYSHMEM_CHIP=950"),
        (lambda: load(asc.MmadParams()), WrongType, "not MmadParams"),
        (lambda: asc.load_data(local(AT.A2)[16:], local(AT.A1), asc.LoadData2DParams()), Misaligned, "512-byte"),
        (lambda: turn(asc.LoadData2dTransposeParams(repeat_times=2)), InvalidArgument, "two fractals to one place"),
        (lambda: local(AT.A2, size=32 * 1024 + 256), OutOfMemory, "L0A"),
        (lambda: load(asc.LoadData3DParamsV1(l1_h=4)), NotModelled, "3-D load"),
        (lambda: asc.load_image_to_local(local(AT.A1), asc.LoadImageToLocalParams()), NotModelled, "image"),
    ],
)
def test_a_load_that_hardware_cannot_do_is_refused(mistake, error, words):
    with pytest.raises(error, match=words):
        on_core(mistake)


def test_the_950_has_no_path_from_global_memory_to_l0():
    with pytest.raises(InvalidArgument, match="dst must be in L1"):
        on_core(lambda: asc.load_data(local(AT.A2), tensor(AT.GM, np.zeros(256, "f2")), asc.LoadData2DParams()), "950")
