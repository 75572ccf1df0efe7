"""Compound calls, gathers, sorting and quantisation, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tiles import numbers, on_tiles

from pyshmem.device import pypto as pl
from pyshmem.errors import InvalidArgument, KernelWarning, Misaligned, OutOfBounds, WrongType

pytestmark = pytest.mark.filterwarnings("error")
F16, F32 = pl.DT_FP16, pl.DT_FP32
few = settings(max_examples=10)
SEEDS = st.integers(0, 1000)


def relu(x):
    return np.maximum(x, 0)


@pytest.mark.parametrize(
    ("name", "out_and_lhs"),
    [
        ("add_relu", lambda out, a, b: (relu(a + b), a + b)),
        ("sub_relu", lambda out, a, b: (relu(a - b), a - b)),
        ("mul_add_dst", lambda out, a, b: (a * b + out, a * b)),
        ("fused_mul_add", lambda out, a, b: (a * out + b, a * out)),
        ("fused_mul_add_relu", lambda out, a, b: (relu(a * out + b), a * out + b)),
    ],
)
def test_a_fused_call_rounds_each_step_and_overwrites_its_left_operand(name, out_and_lhs):
    arrays = list(np.random.default_rng(0).normal(size=(3, 4, 16)).astype(np.float16))
    np.testing.assert_equal(on_tiles(getattr(pl, name), *arrays), [*out_and_lhs(*arrays), arrays[2]])


def test_a_fused_cast_converts_what_the_left_operand_then_holds():
    a, b = np.random.default_rng(0).normal(size=(2, 4, 16)).astype(np.float16)
    out, left, _ = on_tiles(lambda *tiles: pl.mul_cast(*tiles, target_type=F32), np.zeros((4, 16), np.float32), a, b)
    assert (out == a * b).all() and (left == a * b).all()


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [("f2", "i1", [44, -44]), ("f4", "i2", [300, -300]), ("i4", "u1", [255, 0]), ("f2", "u1", [44, 212])],
)
def test_some_narrowing_casts_wrap_and_the_others_saturate(source, target, expected):
    assert on_tiles(pl.cast, np.zeros((1, 2), target), np.array([[300, -300]], source))[0].tolist() == [expected]
    assert on_tiles(pl.cast, np.zeros((1, 1), "i4"), np.array([[2**32 + 5]]))[0] == 5


def test_the_compilers_own_names_are_forms_of_the_general_calls():
    def operation(out, x, column, tmp):
        pl.muls(x, x, 2.0)
        pl.row_max(column, x, tmp)
        pl.row_expand_sub(out, x, column)
        pl.set_vec_mask(0, 1)
        pl.col_sum(x[0:1, :], out, tmp)
        pl.reset_mask()
        pl.expands(tmp, 0.0)

    x = numbers((4, 8), F32)
    out, sums, *_ = on_tiles(operation, np.zeros_like(x), x, np.zeros((4, 1), np.float32), np.zeros_like(x))
    assert (out == 2 * (x - x.max(1, keepdims=True))).all() and (sums[0] == out.sum(0)).all()


def test_select_leaves_its_scratch_alone_and_fill_index_writes_one_row():
    x, mask = numbers((2, 8), F32), np.full((2, 1), 0xFF, np.uint8)
    assert (on_tiles(lambda o, m, a, tmp: pl.select(o, m, a, 0.0, tmp), x, mask, x, x)[3] == x).all()
    with pytest.warns(KernelWarning, match="only the first row"):
        (filled,) = on_tiles(lambda out: pl.fill_index(out, 5), np.zeros((2, 3), np.int32))
    assert filled.tolist() == [[5, 6, 7], [0, 0, 0]]


@few
@given(st.sampled_from(["add", "mul", "max", "min"]), st.integers(0, 4), st.integers(0, 8), st.booleans())
def test_a_partial_call_combines_the_corner_and_copies_the_rest(name, rows, columns, is_swapped):
    def operation(out, whole, part):
        pl.set_validshape(part, [rows, columns])
        getattr(pl, "part" + name)(out, *([part, whole] if is_swapped else [whole, part]))

    a, b = numbers((4, 8), F16), numbers((4, 8), F16, 1)
    expected, formula = a.copy(), {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}[name]
    expected[:rows, :columns] = formula(a, b)[:rows, :columns]
    assert (on_tiles(operation, np.zeros_like(a), a, b)[0] == expected).all()


def test_quantisation_has_factors_for_each_row_and_rounds_to_even():
    x, scale, offset = np.float32([[1, 3, -600], [1, 3, 600]]), np.float32([[0.5], [2]]), np.float32([[10], [-3]])
    signed = on_tiles(pl.quant, np.zeros((2, 3), np.int8), x, scale)[0]
    assert signed.tolist() == [[0, 2, -128], [2, 6, 127]]
    unsigned = on_tiles(
        lambda *t: pl.quant(*t[:3], mode=pl.QuantMode.ASYM, offset=t[3]), np.zeros((2, 3), np.uint8), x, scale, offset
    )[0]
    assert unsigned.tolist() == [[10, 12, 0], [0, 3, 255]]
    assert (on_tiles(pl.dequant, x, signed, scale, offset)[0] == (signed - offset) * scale).all()


@few
@given(SEEDS)
def test_gathers_and_scatters_count_through_the_whole_tile(seed):
    x, order = numbers((4, 16), F32, seed), np.random.default_rng(seed).permutation(64).astype(np.int32).reshape(4, 16)
    assert (on_tiles(pl.gather, np.zeros_like(x), x, order, order)[0] == x.ravel()[order]).all()
    expected = np.zeros(64, np.float32)
    expected[order[:2]] = x[:2]
    assert (on_tiles(pl.scatter, np.ones_like(x), x[:2], order[:2])[0].ravel() == expected).all()
    blocks = order[:, :2] % 8
    got = on_tiles(pl.gatherb, np.zeros_like(x), x, (32 * blocks).astype(np.uint32))[0]
    assert (got == x.reshape(8, 8)[blocks].reshape(4, 16)).all()


@pytest.mark.parametrize(("mode", "columns"), [(1, np.s_[::2]), (2, np.s_[1::2]), (5, np.s_[2::4]), (7, np.s_[:])])
def test_gathermask_packs_a_pattern_of_columns(mode, columns):
    x = numbers((3, 32), F16)
    got = on_tiles(lambda *tiles: pl.gathermask(*tiles, pattern_mode=mode), np.zeros_like(x[:, columns]), x)[0]
    assert (got == x[:, columns]).all()


@pytest.mark.parametrize(("mode", "places"), [(0, [[10, 12], [75]]), (4, [[13], []])])
def test_a_comparing_gather_lists_places_and_counts_their_bytes(mode, places):
    x, values = np.int16([[5, 1, 5, 9], [0, 7, 2, 3]]), np.uint16([[5, 7]])
    out, counts = np.zeros((2, 4), np.uint32), np.zeros((1, 2), np.uint32)
    out, _, _, counts, _ = on_tiles(lambda *t: pl.gather(*t, cmp_mode=mode, offset=10), out, x, values, counts, out)
    assert [row[: count // 4].tolist() for row, count in zip(out, counts[0], strict=True)] == places


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_a_histogram_is_cumulative_and_may_filter_by_the_upper_bytes(dtype):
    upper = 0x03 if dtype is np.uint16 else 0x030201
    x = np.array([[upper << 8 | 2, upper << 8 | 200, 1]], dtype)
    wanted = np.uint8([[3]] if dtype is np.uint16 else [[3] * 3, [2] * 3, [1] * 3])
    for is_msb, bins in (True, [0, 3, 3]), (False, [2, 200]):
        counts, *_ = on_tiles(lambda *t, m=is_msb: pl.histogram(*t, is_msb=m), np.zeros((1, 256), "u4"), x, wanted)
        assert counts[0].tolist() == [sum(each <= most for each in bins) for most in range(256)]


def records(values, labels):
    return np.stack([values.view(f"u{values.itemsize}"), labels], -1).astype("u4").view(values.dtype).reshape(1, -1)


def in_order(values, labels):
    order = np.argsort(-values, kind="stable")
    return records(values[order], labels[order])


def same_bits(left, right):
    return left.tobytes() == right.tobytes()


@few
@given(SEEDS, st.sampled_from([F16, F32]), st.sampled_from([32, 48, 128]))
def test_sort32_and_mrgsort_order_records_stably(seed, dtype, count):
    x, labels = numbers((2, count), dtype, seed), np.arange(count, dtype=np.uint32)
    out = np.zeros((2, count * 8 // dtype.itemsize), dtype.dtype)

    def sort(dst, src, idx, tmp):
        pl.sort32(dst, src, idx, tmp)
        pl.expands(tmp, 0.0)

    groups = on_tiles(sort, out, x, labels[None], x)[0]
    for row, values in zip(groups, x, strict=True):
        parts = [in_order(values[at : at + 32], labels[at : at + 32]) for at in range(0, count, 32)]
        assert same_bits(row, np.hstack(parts))
    if count == 128:
        merged = on_tiles(lambda *t: pl.mrgsort(*t, block_len=out.shape[1] // 4), out[:1], groups[:1])[0]
        assert same_bits(merged, in_order(x[0], labels))


@pytest.mark.parametrize(("exhausted", "expected"), [(False, [9, 8, 7, 6, 5]), (True, [9, 8, 7, 0, 0])])
def test_mrgsort2_fills_its_destination_or_stops_when_a_list_is_empty(exhausted, expected):
    def merge(a, b, c, dst, tmp):
        pl.mrgsort2(a, b, dst, tmp, c, exhausted=exhausted)
        pl.expands(tmp, 0.0)

    lists = [records(np.float32(values), np.uint32(values)) for values in ([9, 7], [8, 5, 1], [6, 2])]
    result = on_tiles(merge, *lists, np.zeros((1, 10), np.float32), np.zeros((1, 14), np.float32))[3]
    assert same_bits(result, records(np.float32(expected), np.uint32(expected)))


ROW = np.zeros((1, 8), np.float32)


@pytest.mark.parametrize(
    ("call", "arrays", "error", "words"),
    [
        (pl.gather, [ROW, ROW, np.full((1, 8), -1, np.int32)], OutOfBounds, "index -1"),
        (pl.scatter, [ROW, ROW, np.full((1, 8), 8, np.int32)], OutOfBounds, "index 8"),
        (pl.scatter, [ROW, ROW, np.zeros((1, 8), np.int16)], WrongType, "int32 or uint32"),
        (pl.scatter, [ROW, numbers((1, 8), F32), np.zeros((1, 8), np.int32)], KernelWarning, "one element"),
        (pl.gatherb, [ROW, ROW, np.uint32([[4]])], Misaligned, "multiples of 32"),
        (pl.sort32, [ROW, ROW, ROW.view(np.uint32)], InvalidArgument, "needs tmp"),
        (lambda *tiles: pl.mrgsort(*tiles, block_len=4), [ROW, ROW], InvalidArgument, "four lists"),
        (pl.partadd, [ROW, ROW[:, :4], ROW[:, :2]], InvalidArgument, "one source with the valid shape"),
        (pl.quant, [ROW, ROW, ROW], WrongType, "needs int8"),
    ],
)
def test_a_wrong_operand_is_named(call, arrays, error, words):
    with pytest.raises(error, match=words):
        on_tiles(call, *arrays)
