"""The 3-D load, sparse and int4 products, and the 950's fixpipe, against NumPy."""

from functools import partial

import numpy as np
import pytest
from support.cube import AT, after, contents, exact, laid_out, numbers, nz_index, on_core, tensor, zn_index, zz_index

from pyshmem.device import asc
from pyshmem.errors import InvalidState, KernelError


def from_nz(memory, rows, columns):
    return memory[nz_index(*np.indices((rows, columns)), rows, 16)]


@pytest.mark.parametrize(("stride", "pad"), [(1, 1), (2, 0)])
def test_the_3d_load_unfolds_a_map_into_the_matrix_of_a_convolution(stride, pad):
    image = numbers((6, 6, 16), np.float16)
    padded = np.pad(image, [(pad, pad), (pad, pad), (0, 0)], constant_values=5)
    starts = range(0, len(padded) - 2, stride)
    matrix = np.array([padded[y : y + 3, x : x + 3].ravel() for y in starts for x in starts])
    params = asc.LoadData3DParamsV2([pad] * 4, 6, 6, 16, 144, len(matrix), 0, 0, stride, stride, 3, 3, pad_value=5)
    result = after(partial(asc.load_data, params=params), (AT.A2, np.zeros(48 * 144, np.float16)), (AT.A1, image))
    np.testing.assert_array_equal(result[zz_index(*np.indices(matrix.shape), 144, 16)], matrix)


def test_the_950s_3d_load_leaves_dst_stride_fractals_between_its_strips():
    image, expected = numbers((5, 5, 16), np.float16), np.full(4 * 3 * 256, 77, np.float16)
    matrix = np.array([image[y : y + 2, x : x + 2].ravel() for y in range(4) for x in range(4)])
    operands = (AT.A2, expected.copy()), (AT.A1, image)
    expected[nz_index(*np.indices(matrix.shape), 3 * 16, 16)] = matrix
    load = partial(
        asc.load_data_with_stride, params=asc.LoadData3DParamsV2([0] * 4, 5, 5, 16, 64, 16, 0, 0, 1, 1, 2, 2)
    )

    def configure_and_load(dst, src):
        asc.set_load_data_repeat_with_stride(asc.LoadDataRepeatParamWithStride(dst_stride=3))
        load(dst, src)

    np.testing.assert_array_equal(after(configure_and_load, *operands, chip="950"), expected)
    with pytest.raises(InvalidState, match="set_load_data_repeat_with_stride"):
        after(load, *operands, chip="950")


def test_a_sparse_product_puts_each_kept_row_back_in_its_place():
    a, kept = numbers((16, 64), np.int8), numbers((32, 16), np.int8, 1)
    pairs = np.sort(np.random.default_rng(2).permuted(np.tile(range(4), (16, 16, 1)), axis=2)[..., :2])
    full, indices = np.zeros((64, 16), np.int8), (pairs - [0, 1]).reshape(-1, 4)
    for (column, group, which), row in np.ndenumerate(pairs):
        full[4 * group + row, column] = kept[2 * group + which, column]

    def body(loads=True):
        left = tensor(AT.A2, laid_out(a, partial(zz_index, columns=64, line=32), np.zeros(1024, np.int8)))
        right, sums = tensor(AT.B2, np.zeros(512, np.int8)), tensor(AT.CO1, np.zeros(256, np.int32))
        packed = tensor(AT.B1, (indices << [0, 2, 4, 6]).sum(1).astype(np.uint8), 512)
        if loads:
            asc.load_data_with_sparse(right, tensor(AT.B1, kept.T.copy()), packed, asc.LoadData2DParams())
        asc.mmad_with_sparse(sums, left, right, asc.MmadParams(16, 16, 64))
        return from_nz(contents(sums), 16, 16)

    np.testing.assert_array_equal(on_core(body), exact(a, full))
    with pytest.raises(InvalidState, match="load_data_with_sparse"):
        on_core(partial(body, False))


@pytest.mark.parametrize("k", [63, 128])
def test_the_910_multiplies_int4(k):
    a, b = numbers((2, 16, 128), np.int8, limit=7)

    def operand(position, matrix, index):
        packed = matrix[:, ::2] & 15 | matrix[:, 1::2] << 4
        return tensor(position, laid_out(packed, index, np.zeros(1024, np.int8))).reinterpret_cast(asc.int4)

    def body():
        left = operand(AT.A2, a, lambda r, c: zz_index(r, c, 64, 32))
        right = operand(AT.B2, b, lambda r, c: zn_index(c, r, 16, 32))
        sums = tensor(AT.CO1, np.zeros(256, np.int32))
        asc.mmad(sums, left, right, asc.MmadParams(16, 16, k))
        return from_nz(contents(sums), 16, 16)

    np.testing.assert_array_equal(on_core(body), exact(a[:, :k], b.T[:k]))


def test_the_950s_fixpipe_writes_columns_first():
    sums, out = numbers((16, 32), np.float32), np.zeros((32, 16), np.float32)

    def body():
        source = tensor(AT.CO1, laid_out(sums, partial(nz_index, rows=16, line=16), np.zeros(512, np.float32)))
        config = asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR)
        asc.fixpipe(tensor(AT.GM, out), source, asc.FixpipeParamsArch3510(32, 16, 16, 16), config)

    on_core(body, "950")
    np.testing.assert_array_equal(out, sums.T)
    with pytest.raises(KernelError, match="PYSHMEM_CHIP=950"):
        on_core(body)


def test_a_fixpipe_to_nz_ignores_the_number_of_matrices():
    sums, out = numbers(256, np.float32), np.zeros(256, np.float32)
    params = asc.FixpipeParamsV220(16, 16, 16, 32, nd_num=4, src_nd_stride=1, dst_nd_stride=256)
    on_core(lambda: asc.fixpipe(tensor(AT.GM, out), tensor(AT.CO1, sums), params, asc.FixpipeConfig(asc.CO2Layout.NZ)))
    np.testing.assert_array_equal(out, sums)
