"""Where loads, moves and insertions put elements, and what they accept."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.hardware import breaks
from support.tiles import Space, numbers, on_tiles, operands, staged, tile

from pyshmem.device import pypto as pl
from pyshmem.errors import KernelWarning, OutOfBounds
from pyshmem.fabric.pointers import as_pointer

pytestmark = pytest.mark.filterwarnings("error")
Pipe, F16, F32 = pl.PipeType, pl.DT_FP16, pl.DT_FP32


def test_set_stride_changes_the_pitch_of_a_transfer_but_not_its_start_or_single_elements():
    @pl.jit
    def kernel(table, got):
        rows = tile((2, 8), F32, 0)
        pl.set_stride(table, [24, 1])
        pl.load(rows, table, [1, 1, 0])
        rows[0, 0] = table[0, 2, 5]
        pl.store(got, rows, [0, 0])

    table, got = np.arange(128, dtype=np.float32).reshape(2, 8, 8), np.zeros((2, 8), np.float32)
    kernel(table, got)
    assert got.tolist() == [[21, *range(73, 80)], [*range(96, 104)]]


def through_mat(x, shape, layout, place):
    """What a Mat tile holds after `place(mat, rows, fractals)` has filled it from x, shown by a product."""

    @pl.jit
    def kernel(x, eye, y):
        shared = tile(shape, F16, 0, Space.Mat, layout=layout)
        with pl.section_vector():
            if pl.get_subblock_idx() == 0:
                rows, fractals = tile(x.shape, F16, 1), tile(x.shape, F16, 2, layout=pl.NZ)
                pl.load(rows, x, [0, 0])
                pl.move(fractals, rows)
                place(shared, rows, fractals)
            pl.system.set_cross_core(pipe=Pipe.MTE3, event_id=5)
        with pl.section_cube():
            left, acc = tile(shape, F16, 3, Space.Left), tile(shape, F32, 4, Space.Acc)
            pl.system.wait_cross_core(pipe=Pipe.MTE1, event_id=5)
            pl.move(left, shared)
            pl.matmul(acc, left, staged(eye, eye.shape, 5, Space.Right))
            pl.store(y, acc, [0, 0])

    y = np.zeros(shape, np.float32)
    kernel(x, np.eye(shape[1], dtype=np.float16), y)
    return y


@pytest.mark.parametrize("shape", [(32, 32), (16, 48)])
@pytest.mark.parametrize("call", [pl.insert, pl.move])
def test_nz_bytes_in_a_zn_tile_are_the_transpose(shape, call):
    x = numbers(shape, F16)
    assert (through_mat(x, shape[::-1], pl.ZN, lambda mat, _, nz: call(mat, nz, [0, 0])) == x.T).all()


@pytest.mark.parametrize("layout", [pl.NZ, pl.ZN])
def test_a_move_into_a_larger_tile_inserts_at_an_offset_in_the_sources_axes(layout):
    def twice(mat, rows, fractals):
        pl.move(mat, fractals, [0, 0])
        pl.move(mat, fractals, [0, 32])

    x = numbers((16, 32), F16)
    both = np.hstack([x, x]) if layout is pl.NZ else np.vstack([x.T, x.T])
    assert (through_mat(x, both.shape, layout, twice) == both).all()


def test_rows_that_go_straight_into_a_fractal_tile_are_scrambled_with_a_warning():
    x = numbers((16, 32), F16)
    with pytest.warns(KernelWarning, match="copies the ND bytes .* without rearranging them"):
        y = through_mat(x, x.shape, pl.NZ, lambda mat, rows, _: pl.move(mat, rows))
    assert (y == np.hstack(x.reshape(2, 16, 16))).all()


@pytest.mark.parametrize(
    ("mode", "valid", "first"),
    [("N", 24, 16), ("N", 9, 9), ("N", 32, 16), ("M", 7, 4), ("M", 1, 1), ("M", 32, 16)],
)
def test_a_split_cuts_in_the_middle_of_the_rounded_size(mode, valid, first):
    axis = "MN".index(mode)

    def along(size, other=32):
        return [other, size] if axis else [size, other]

    @pl.jit
    def kernel(a, b, c):
        half = tile(along(16), F32, 5)
        with pl.section_cube():
            acc = tile((32, 32), F32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, b, 0))
            pl.set_validshape(acc, c.shape)
            pl.move(half, acc, acc_to_vec_mode=getattr(pl.AccToVecMode, "DualModeSplit" + mode))
            pl.pto_assert(acc.valid_shape[axis] == (32 if axis else valid + valid % 2))
            pl.system.set_cross_core(pipe=Pipe.FIX, event_id=3)
        with pl.section_vector():
            side = pl.get_subblock_idx()
            pl.system.wait_cross_core(pipe=Pipe.MTE3, event_id=3)
            pl.set_validshape(half, along(valid - first if side else first))
            pl.store(c, half, along(first * side, 0))

    a, b, c = numbers((32, 32), F32), numbers((32, 32), F32, 1), np.zeros(along(valid), np.float32)
    kernel(a, b, c)
    assert (c == (a @ b)[: c.shape[0], : c.shape[1]]).all()


@pytest.mark.parametrize("mode", ["SingleModeVec0", "DualModeSplitM"])
def test_a_move_from_an_offset_in_acc_does_not_shrink_by_the_offset(mode):
    rows = 16 if "Dual" in mode else 32

    @pl.jit
    def kernel(a, c, height):
        part = tile((rows, 16), F32, 5)
        with pl.section_cube():
            acc = tile((32, 32), F32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, a, 0))
            pl.set_validshape(acc, [32, 16])
            pl.set_validshape(part, [height, 16])  # too large for a split, which does not use it
            pl.move(part, acc, [0, 16], acc_to_vec_mode=getattr(pl.AccToVecMode, mode))
            pl.system.set_cross_core(pipe=Pipe.FIX, event_id=3)
        with pl.section_vector():
            pl.system.wait_cross_core(pipe=Pipe.MTE3, event_id=3)
            if pl.get_subblock_idx() * rows < 32:
                pl.store(c, part, [pl.get_subblock_idx() * rows, 0])

    a, c = numbers((32, 32), F32), np.zeros((32, 16), np.float32)
    kernel(a, c, 32)
    assert (c == (a @ a)[:, 16:]).all()


def test_a_run_time_valid_shape_that_is_too_large_is_refused_when_it_is_used():
    @pl.jit
    def kernel(x, height):
        pl.set_validshape(row := tile((1, 8), F32, 0), [height, 8])
        pl.load(row, x, [0, 0])

    with pytest.raises(OutOfBounds, match="2 by 8 elements"):
        kernel(np.zeros((2, 8), np.float32), 2)


def test_a_move_between_vec_tiles_copies_what_is_valid_in_both():
    def operation(target, source):
        pl.set_validshape(source, [1, 3])
        pl.move(target, source)

    result, _ = on_tiles(operation, np.zeros((2, 8), np.float32), np.ones((2, 8), np.float32))
    assert result.tolist() == [[1, 1, 1, 0, 0, 0, 0, 0], [0] * 8]


@given(st.integers(1, 24))
@example(8)
def test_a_load_pads_each_row_up_to_32_bytes_if_its_tile_has_a_pad(columns):
    @pl.jit
    def kernel(x, y):
        padded = tile((2, 24), F32, 0, pad=pl.TilePad.min)
        pl.expands(padded, 7.0)
        pl.set_validshape(padded, x.shape)
        pl.load(padded, x, [0, 0])
        pl.set_validshape(padded, [2, 24])
        pl.store(y, padded, [0, 0])

    y = np.zeros((2, 24), np.float32)
    kernel(np.ones((2, columns), np.float32), y)
    assert y.tolist() == [([1] * columns + [-np.inf] * (-columns % 8) + [7] * 24)[:24]] * 2


def test_a_copy_between_types_of_one_size_keeps_the_bits():
    @pl.jit
    def kernel(x, y):
        words = tile((1, 8), pl.DT_UINT32, 0)
        pl.load(words, x, [0, 0])
        pl.shr(words, words[0:99, 0:99], 28)
        pl.store(y, words, [0, 0])

    y = np.zeros((1, 8), np.int32)
    kernel(np.full((1, 8), -1, np.int32), y)
    assert (y == 15).all()
    with pytest.warns(KernelWarning, match="converts no value"):
        kernel(np.full((1, 8), 1, np.float32), y)
    assert (y == 0x3).all()


def scaled(scale, dtype, **options):
    @pl.jit
    def kernel(a, words, c):
        with pl.section_cube():
            acc = tile((32, 32), F32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, a, 0))
            factor = staged(words, (1, 32), 5, Space.Scaling) if scale is None else scale
            pl.store(c, acc, [0, 0], scale=factor, **options)

    c = np.zeros((32, 32), dtype)
    kernel(4 * np.eye(32, dtype=np.float32), np.full(32, 0x3F000000), c)
    return c[0, :2].tolist()


def test_a_scale_may_keep_float32_and_its_word_may_hold_an_offset():
    assert scaled(0.5, np.float32) == scaled(None, np.float32) == [8, 0]
    assert scaled(np.int64(0x3F000000 | 3 << 37), np.int8) == [11, 3]
    with pytest.warns(KernelWarning, match="adds -1"):
        assert scaled(np.float32(-0.5).view(np.int32), np.int8) == [-9, -1]


@pytest.mark.parametrize(
    ("rule", "scale", "dtype", "options"),
    [
        ("pypto-refused", 0.5, np.uint8, {}),
        ("pypto-refused", np.float16(0.5), np.int8, {}),
        ("pypto-refused", 0.5, np.int8, {"order": [1, 0]}),
        ("pypto-refused", None, np.int8, {"relu_pre_mode": pl.ReluPreMode.NormalRelu}),
        ("pypto-ignored", None, np.float16, {"atomic": pl.AtomicType.AtomicAdd}),
    ],
)
def test_a_store_that_the_compiler_would_not_obey_runs_with_a_warning(rule, scale, dtype, options):
    with breaks(rule):
        assert scaled(scale, dtype, **options) == [8, 0]


@pytest.mark.parametrize("is_repaired", [False, True])
def test_matmul_acc_must_add_to_its_destination(is_repaired):
    @pl.jit
    def kernel(a, c):
        with pl.section_cube():
            sums = pl.make_tile_group(type=pl.TileType([32, 32], F32, Space.Acc), addrs=0, mutex_ids=[4, 5])
            result, pair = sums[0] if is_repaired else sums[1], operands(a, a, 0)
            pl.matmul(sums[0], *pair)
            pl.matmul_acc(result, sums[0], *pair)
            pl.store(c, result, [0, 0])

    a, c = numbers((32, 32), F32), np.zeros((32, 32), np.float32)
    with breaks(*["pypto-ignored"] * (not is_repaired)):
        kernel(a, c)
    assert (c == 2 * a @ a).all()


@pytest.mark.parametrize(
    ("mistake", "twin"),
    [
        (
            lambda x: pl.load_tile(tile((8, 16), F32, 0), x, [1, 0], order=[1, 0]),
            lambda x: pl.load(tile((8, 16), F32, 0), x, [16, 0], order=[1, 0]),
        ),
        (
            lambda x: [pl.load(tile((8, 8), F32, at), x, [0, 0], order=[at, 1 - at]) for at in (0, 1)],
            lambda x: [
                pl.load(tile((8, 8), F32, at), pl.make_tensor(x, [8, 8]), [0, 0], order=[at, 1 - at]) for at in (0, 1)
            ],
        ),
        (lambda x: tile((8, 8), F32, 0, layout=pl.DN)[1, 0], lambda x: tile((8, 1), F32, 0, layout=pl.DN)[1, 0]),
        (lambda x: pl.make_tensor(x, [8, 4], [8, 1])[1, 0], lambda x: pl.make_tensor(x, [8, 8], [8, 1])[1, 0]),
        (lambda x: pl.make_tensor(x, [2, 4], [8, 1])[1, 0], lambda x: pl.make_tensor(x, [1, 4], [8, 1])[0, 1]),
    ],
)
def test_what_the_compiler_works_out_differently_draw_a_warning(mistake, twin):
    @pl.jit
    def kernel(x, step):
        step(x)

    with breaks("pypto-ignored"):
        kernel(np.zeros((32, 8), np.float32), mistake)
    with breaks():
        kernel(np.zeros((32, 8), np.float32), twin)


@pytest.mark.parametrize("columns", [1, 8])
def test_the_layout_dn_matters_only_for_a_matrix(columns):
    @pl.jit
    def kernel(x: pl.Tensor[[8, columns], F32, pl.DN]):
        x[7, 0] = 1

    with breaks(*["pypto-ignored"] * (columns > 1)):
        kernel(x := np.zeros((8, columns), np.float32, order="F"))
    assert x[7, 0] == 1


@pytest.mark.parametrize("pipe", [Pipe.MTE1, Pipe.FIX])
def test_a_move_into_scaling_may_be_ordered_as_either_pipes(pipe):
    @pl.jit
    def kernel(words):
        with pl.section_cube():
            kinds = [pl.TileType([1, 16], pl.DT_INT64, space) for space in (Space.Mat, Space.Scaling)]
            mat, scaling = pl.make_tile(kinds[0], addr=0), pl.make_tile(kinds[1], addr=0)
            pl.load(mat, words, [0])
            pl.system.sync_src(set_pipe=Pipe.MTE2, wait_pipe=pipe, event_id=0)
            pl.system.sync_dst(set_pipe=Pipe.MTE2, wait_pipe=pipe, event_id=0)
            pl.move(scaling, mat)

    with breaks():
        kernel(np.zeros(16, np.int64))


def test_a_tile_may_take_several_whole_planes_of_a_tensor():
    @pl.jit
    def kernel(x, y, plane, row):
        rows = tile((4, 8), F32, 0)
        pl.load(rows, x, [plane, row, 0])
        pl.store(y, rows, [0, 0, 0])

    x, y = np.arange(64, dtype=np.float32).reshape(4, 2, 8), np.zeros((2, 2, 8), np.float32)
    kernel(x, y, 1, 0)
    assert (y == x[1:3]).all()
    for past_the_last_plane_or_in_part in (3, 0), (0, 1):
        with pytest.raises(OutOfBounds):
            kernel(x, y, *past_the_last_plane_or_in_part)


def test_the_overrun_setting_holds_for_tiles_elements_and_threads(settings_with):
    @pl.jit
    def by_tile(x, y):
        row = tile((1, 8), F32, 0)
        pl.load(row, x, [0, 4])
        pl.store(y, row, [0, 0])

    @pl.jit
    def by_element(x, y):
        for column in pl.range(8):
            y[0, column] = x[0, 4 + column]

    @pl.jit(mode="simt", max_threads=8)
    def by_thread(x: pl.Ptr[F32], y: pl.Ptr[F32]):
        y[pl.simt.thread_idx().x] = x[4 + pl.simt.thread_idx().x]

    @pl.jit
    def declared(x: pl.Tensor[[1, 12], F32], y):
        by_tile(x, y)

    def by_pointer(x, y):
        declared(as_pointer(x, "x"), y)

    x, launches = np.arange(8, dtype=np.float32)[None], (by_tile, by_element, by_thread[1, 8], by_pointer)
    for launch in launches:
        with pytest.raises(OutOfBounds):
            launch(x, np.zeros_like(x))
    settings_with(overrun="warn")
    for launch in launches:
        with pytest.warns(KernelWarning, match="the excess"):
            launch(x, y := np.zeros_like(x))
        np.testing.assert_equal(y[0], [4, 5, 6, 7, *[np.nan] * 4])
