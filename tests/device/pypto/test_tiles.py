"""Kernels, tiles and the cube unit, against NumPy."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tiles import numbers, operands, staged, tile

from pyshmem.device import pypto as pl
from pyshmem.errors import InvalidArgument, KernelError, Misaligned, NotModelled, OutOfBounds, OutOfMemory, WrongType

Space, Pipe = pl.MemorySpace, pl.PipeType
FLOATS = st.sampled_from([pl.DT_FP16, pl.DT_BF16, pl.DT_FP32])
SHAPES = st.tuples(st.integers(1, 16), st.integers(1, 32))


def computed(operation, out, *inputs):
    """Run `operation(out, *inputs, scratch)` on tiles that are larger than their valid shapes."""

    @pl.jit
    def kernel(tensors):
        tiles = [tile((32, 32), tensor.dtype, slot) for slot, tensor in enumerate([*tensors, tensors[1]])]
        with pl.section_vector():
            for each, tensor in zip(tiles, tensors, strict=False):
                pl.set_validshape(each, tensor.shape)
            for each, tensor in zip(tiles[1:], tensors[1:], strict=False):
                pl.load(each, tensor, [0, 0])
            operation(*tiles)
            pl.store(tensors[0], tiles[0], [0, 0])

    kernel([out, *inputs])
    return out.astype(np.float32)


BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "maximum": np.maximum}
UNARY = {"neg": np.negative, "abs": np.abs, "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "recip": np.reciprocal}


@given(st.sampled_from(sorted(BINARY | UNARY)), SHAPES, FLOATS, st.booleans())
def test_tile_arithmetic_matches_numpy(name, shape, dtype, with_scalar):
    a, b, call = numbers(shape, dtype, low=1), numbers(shape, dtype, 1, low=1), getattr(pl, name)

    def operation(out, x, y, tmp):
        call(out, x, *[3.0 if with_scalar else y] * (name in BINARY))

    others = [np.float32(3) if with_scalar else b.astype(np.float32)] * (name in BINARY)
    expected = (BINARY | UNARY)[name](a.astype(np.float32), *others).astype(dtype.dtype)
    assert (computed(operation, np.zeros_like(a), a, b) == expected.astype(np.float32)).all()


@given(st.sampled_from(["sum", "maximum", "minimum", "argmax", "argmin"]), SHAPES, FLOATS, st.integers(0, 1))
def test_dim_0_reduces_each_row(name, shape, dtype, dim):
    x = numbers(shape, dtype)
    expected = getattr(np, name.removesuffix("imum"))(x.astype(np.float32), axis=1 - dim, keepdims=True)
    out = np.zeros(expected.shape, np.int32 if "arg" in name else x.dtype)
    assert (computed(lambda *tiles: getattr(pl, name)(*tiles, dim=dim), out, x) == expected).all()


@given(SHAPES, FLOATS, st.integers(0, 1))
def test_expansion_comparison_selection_and_transposition(shape, dtype, dim):
    x, y = numbers(shape, dtype), numbers(shape, dtype, 1)
    line = (y[:1] if dim else y[:, :1]).copy()

    def larger(out, a, b, tmp):
        mask = tile((32, 32), pl.DT_UINT8, 9)
        pl.gt(mask, a, b)
        pl.select(out, mask, a, 0.5, tmp)

    assert (computed(lambda o, a, b, _: pl.expand_sub(o, a, b, dim=dim), np.zeros_like(x), x, line) == x - line).all()
    assert (computed(larger, np.zeros_like(x), x, y) == np.where(x > y, x.astype(np.float32), 0.5)).all()
    assert (computed(lambda o, a, _: pl.transpose(o, a), np.zeros(shape[::-1], x.dtype), x) == x.T).all()


def test_a_cast_rounds_ties_away_from_zero():
    ties = np.float32([[-2.5, -0.5, 0.5, 2.5]])
    assert computed(lambda o, a, _: pl.cast(o, a), np.zeros((1, 4), np.int32), ties).tolist() == [[-3, -1, 1, 3]]


@pl.jit(auto_mutex=True)
def double(x: pl.Tensor[[pl.DYNAMIC, pl.STATIC], pl.DT_FP32], y: pl.Tensor[[pl.DYNAMIC, ...], pl.DT_FP32]):
    group = pl.make_tile_group(type=pl.TileType([8, 32], pl.DT_FP32, valid_shape=[-1, -1]), addrs=0, mutex_ids=[0, 1])
    with pl.section_vector():
        for row in pl.range(8 * pl.get_block_idx(), x.shape[0], 8 * pl.get_block_num()):
            current = group.next()
            pl.set_validshape(current, [pl.min(8, x.shape[0] - row), x.shape[1]])
            pl.load(current, x, [row, 0])
            pl.axpy(current, current, 1.0)
            pl.store(y, current, [row, 0])


@given(st.integers(1, 70), st.integers(1, 32), st.integers(1, 4))
def test_a_double_buffered_kernel_takes_any_shape(rows, columns, blocks):
    x, y = numbers((rows, columns), pl.DT_FP32), np.zeros((rows, columns), np.float32)
    double[None, blocks](x, y)
    assert (y == 2 * x).all()


def test_views_aliases_elements_and_the_cursor():
    @pl.jit
    def kernel(x, out):
        group = pl.make_tile_group(type=pl.TileType([4, 16], pl.DT_INT32), addrs=0, mutex_ids="auto", depth=2)
        pl.pto_assert(group.current() is group[1] and group.next() is group[0] and group.previous() is group[1])
        pl.load(group[0], x, [1, 0, 0], order=[2, 1])
        group[0][1, 8] = group[0][0, 1] + 100
        pl.system.bar_all()
        alias = pl.make_tile(pl.TileType([8, 8], pl.DT_INT32), addr=0)
        pl.store(out, alias[2:4, 0:8], [2, 0])

    x, out = numbers((2, 16, 4), pl.DT_INT32), np.zeros((4, 8), np.int32)
    kernel(x, out)
    expected = x[1].T.copy()
    expected[1, 8] = expected[0, 1] + 100
    assert (out[2:].ravel() == expected[1]).all() and not out[:2].any()


@given(SHAPES, st.integers(1, 80), FLOATS | st.just(pl.DT_INT8), st.booleans(), st.booleans())
def test_matmul_with_bias_and_relu_matches_numpy(shape, depth, dtype, is_transposed, has_relu):
    @pl.jit
    def kernel(a, b, bias, c):
        with pl.section_cube():
            acc = tile((32, 32), c.dtype, 4, Space.Acc)
            staged, biases = tile((1, 32), c.dtype, 5, Space.Mat), tile((1, 32), c.dtype, 6, Space.Bias)
            pl.set_validshape(acc, c.shape)
            pl.load(staged, bias, [0])
            pl.move(biases, staged)
            for k in pl.range(0, a.shape[1], 32):
                if k == 0:
                    pl.matmul(acc, *operands(a, b, k, is_transposed), biases)
                else:
                    pl.matmul_acc(acc, acc, *operands(a, b, k, is_transposed))
            pl.store(c, acc, [0, 0], relu_pre_mode=pl.ReluPreMode.NormalRelu if has_relu else None)

    sums = pl.DT_INT32 if dtype is pl.DT_INT8 else pl.DT_FP32
    a, b, bias = numbers((shape[0], depth), dtype), numbers((depth, shape[1]), dtype, 1), numbers(32, sums)
    c = np.zeros(shape, sums.dtype)
    kernel(a, b.T.copy() if is_transposed else b, bias, c)
    expected = a.astype(np.float64) @ b.astype(np.float64) + bias[: shape[1]]
    assert (c == (np.maximum(expected, 0) if has_relu else expected)).all()


def test_a_mix_kernel_hands_each_vector_core_half_of_a_product():
    @pl.jit
    def kernel(a, b, c):
        half = tile((16, 32), pl.DT_FP32, 5)
        with pl.section_vector():  # it comes first, so it must wait while the cube core runs
            pl.system.wait_cross_core(pipe=Pipe.V, event_id=12)
            pl.add(half, half, pl.get_block_idx())
            pl.store(c, half, [16 * pl.get_subblock_idx(), 0])
        with pl.section_cube():
            acc = tile((32, 32), pl.DT_FP32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, b, 0), phase=pl.AccPhase.Final)
            pl.move(half, acc, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM)
            pl.system.set_cross_core(pipe=Pipe.FIX, event_id=12)
        pl.system.sync_all()

    a, b, c = numbers((32, 32), pl.DT_FP32), numbers((32, 32), pl.DT_FP32, 1), np.zeros((32, 32), np.float32)
    kernel(a, b, c)
    assert (c == a @ b + np.arange(32)[:, None] // 16).all()


def test_tiling_keys_datatypes_and_tiling_data_reach_the_body():
    class Key:
        Factor = pl.TilingKeyField(bits=1, values=[2, 3])

    @dataclass
    class Tiling:
        length: int

    @pl.jit(tiling_key=Key, datatype={"x": "element"})
    def kernel(x: pl.Ptr[pl.DT_UINT8], tiling: Tiling):
        data = pl.make_tensor(x, [tiling.length], dtype=element)  # noqa: F821
        for i in pl.range(tiling.length):
            data[i] = (i - 3) // 2 * Factor  # noqa: F821

    x = np.zeros(4, np.int16)
    kernel[None, 1, {"Factor": 3}](x, Tiling(4))
    assert x.tolist() == [-3, -3, 0, 0]
    with pytest.raises(InvalidArgument, match=r"Factor must be one of \(2, 3\)"):
        kernel[None, 1, {"Factor": 4}](x, Tiling(4))


def test_wrong_arguments_are_refused_by_name():
    good = np.zeros((4, 4), np.float32)
    with pytest.raises(WrongType, match="double's y is declared with dtype float32, but has dtype float16"):
        double(good, good.astype(np.float16))
    with pytest.raises(
        InvalidArgument, match=r"double's x is declared with shape \[DYNAMIC, STATIC\], but has shape \[16\]"
    ):
        double(good.ravel(), good)
    with pytest.raises(InvalidArgument, match="column-major"):
        double(good.T, good)
    with pytest.raises(WrongType, match="missing a required argument: 'y'"):
        double(good)
    with pytest.raises(RuntimeError, match="no kernel is running"):
        pl.get_block_idx()


def vec(dtype=pl.DT_FP32, rows=8, addr=0):
    return pl.make_tile(pl.TileType([rows, 8], dtype), addr=addr)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda x: pl.load(vec(), x, [0, 1]), OutOfBounds, r"touches \[0:8, 1:9\]"),
        (lambda x: pl.load(vec(pl.DT_FP16), x, [0, 0]), WrongType, "needs one dtype"),
        (lambda x: pl.add(vec(), vec(), vec(rows=4)), InvalidArgument, "needs one shape"),
        (lambda x: pl.sum(vec(rows=1), vec(), vec()), InvalidArgument, "opposite of NumPy"),
        (lambda x: pl.exp(vec(pl.DT_INT32), vec(pl.DT_INT32)), WrongType, "takes floats"),
        (lambda x: vec(addr=8), Misaligned, "multiple of 32"),
        (lambda x: vec(addr=248 << 10), OutOfMemory, "UB holds"),
        (lambda x: x[-1, 0], OutOfBounds, "never counts from the end"),
        (lambda x: pl.system.mutex_lock(pipe=Pipe.V, mutex_id=3), KernelError, "mutex 3 is still locked"),
        (lambda x: pl.system.sync_src(set_pipe=Pipe.V, wait_pipe=Pipe.S, event_id=16), InvalidArgument, "0 to 15"),
        (lambda x: pl.vector_function(vec)(), NotModelled, "register function"),
        (lambda x: vec(pl.DT_HF8), NotModelled, "DT_HF8"),
    ],
)
def test_a_mistake_in_a_kernel_is_named(mistake, error, words):
    @pl.jit
    def kernel(x):
        mistake(x)

    with pytest.raises(error, match=words):
        kernel(np.zeros((8, 8), np.float32))


@pytest.mark.parametrize("shift", [1, 2.0**125])
def test_matmul_mx_scales_each_32_elements_along_k(shift):
    @pl.jit
    def kernel(a, b, a_scales, b_scales, c):
        with pl.section_cube():
            acc = tile((16, 32), pl.DT_FP32, 8, Space.Acc)
            tiles = staged(a, (16, 128), 0, Space.Left), staged(b, (128, 32), 2, Space.Right)
            scales = (
                staged(a_scales, (16, 4), 4, Space.ScaleLeft, pl.ZZ),
                staged(b_scales, (4, 32), 6, Space.ScaleRight, pl.NN),
            )
            pl.matmul_mx(acc, *tiles, *scales)
            pl.matmul_mx_acc(acc, acc, *tiles, *scales)
            pl.store(c, acc, [0, 0])

    a, b, c = numbers((16, 128), pl.DT_FP8E4M3FN), numbers((128, 32), pl.DT_FP8E5M2), np.zeros((16, 32), np.float32)
    left, right = 2.0 ** (numbers((16, 4), pl.DT_INT32) // 4), 2.0 ** (numbers((4, 32), pl.DT_INT32, 1) // 4)
    pairs = shift * left.reshape(16, 2, 2), right.reshape(2, 2, 32).transpose(0, 2, 1) / shift
    kernel(a, b, *(each.astype(pl.DT_FP8E8M0.dtype, order="C") for each in pairs), c)
    assert (c == 2 * (a.astype(float) * left.repeat(32, 1)) @ (b.astype(float) * right.repeat(32, 0))).all()


@pytest.mark.parametrize("has_columns", [False, True])
def test_a_store_from_acc_scales_by_a_number_or_by_columns(has_columns):
    @pl.jit
    def kernel(a, b, words, c):
        with pl.section_cube():
            acc = tile((32, 32), pl.DT_INT32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, b, 0))
            pl.store(c, acc, [0, 0], scale=staged(words, (1, 32), 5, Space.Scaling) if has_columns else 0.25)

    a, b, c = numbers((32, 32), pl.DT_INT8), numbers((32, 32), pl.DT_INT8, 1), np.zeros((32, 32), np.float16)
    scales = np.float32([0.5, 2] * 16 if has_columns else [0.25] * 32)
    kernel(a, b, scales.view(np.uint32).astype(np.int64), c)
    assert (c == a.astype(int) @ b * scales).all()
