"""Each form of copy against a model that moves one element at a time. Both sides start as noise."""

import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.small_kernels import gm, noise, run, ub

from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, KernelWarning, Misaligned, NotModelled, OutOfBounds, WrongType

SIZE = 2048
dtypes = st.sampled_from(["int8", "uint16", "float16", "bfloat16", "float32", "int32", "int64"]).map(asc.DataType.of)
atomic_dtypes = st.sampled_from(["int8", "int16", "int32", "float16", "bfloat16", "float32"]).map(asc.DataType.of)
routes = st.sampled_from([("GM", "UB"), ("UB", "GM"), ("UB", "UB")])
small = st.integers(0, 4)


def copied(route, dtype, copy):
    """The source, and the target before and after `copy(dst, src)`."""
    source, before = noise(dtype, SIZE, 1), noise(dtype, SIZE, 2)
    after = before.copy()

    def kernel(source, target):
        src, dst = gm(source), gm(target)
        if route[0] == "UB":
            src = ub(dtype, SIZE)
            asc.data_copy(src, gm(source), SIZE)
        if route[1] == "UB":
            dst = ub(dtype, SIZE, 32768)
            asc.data_copy(dst, gm(target), SIZE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        copy(dst, src)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if route[1] == "UB":
            asc.data_copy(gm(target), dst, SIZE)

    run(kernel, source, after)
    return source, before, after


def starts(route, dtype, offsets):
    return [at * (32 // dtype.itemsize if memory == "UB" else 1) for memory, at in zip(route, offsets, strict=True)]


@given(routes, dtypes, st.integers(0, 300), st.tuples(small, small))
def test_a_count_moves_whole_blocks_and_nothing_else(route, dtype, count, offsets):
    read, write = starts(route, dtype, offsets)
    with warnings.catch_warnings(action="ignore", category=KernelWarning):
        source, expected, after = copied(route, dtype, lambda dst, src: asc.data_copy(dst[write], src[read:], count))
    for i in range(count * dtype.itemsize // 32 * 32 // dtype.itemsize):
        expected[write + i] = source[read + i]
    assert after.tobytes() == expected.tobytes()


@given(routes, dtypes, small, small, small, small, st.tuples(small, small))
def test_block_params_count_32_byte_units_and_their_strides_are_gaps(route, dtype, n, units, src_gap, dst_gap, offsets):
    (read, write), unit = starts(route, dtype, offsets), 32 // dtype.itemsize
    params = asc.DataCopyParams(n, units, src_gap, dst_gap)
    source, expected, after = copied(route, dtype, lambda dst, src: asc.data_copy(dst[write:], src[read:], params))
    for block, i in itertools.product(range(n), range(units * unit)):
        expected[write + block * (units + dst_gap) * unit + i] = source[read + block * (units + src_gap) * unit + i]
    assert after.tobytes() == expected.tobytes()


@given(
    dtypes, small, st.integers(0, 40), small, small, small, small, st.sampled_from(["own", "set", None]), st.booleans()
)
def test_padded_copy_in_fills_each_row(dtype, n, length, src_gap, dst_gap, left, right, padding, extended):
    size, unit = dtype.itemsize, 32 // dtype.itemsize
    value = 0 if size == 8 else 111
    geometry = (asc.DataCopyExtParams if extended else asc.DataCopyParams)(n, length * size, src_gap * size, dst_gap)
    fields = padding == "own", left, right, value if padding == "own" else 0
    pad = asc.DataCopyPadExtParams(dtype, *fields) if extended else asc.DataCopyPadParams(*fields)

    def copy(dst, src):
        if padding == "set":
            asc.set_pad_value(value)
        asc.data_copy_pad(dst, src[3:], geometry, pad)

    source, expected, after = copied(("GM", "UB"), dtype, copy)
    filler = value if padding else np.frombuffer(b"\xff" * size, dtype)[0]
    row = -(-(left + length + right) // unit) * unit
    for block, i in itertools.product(range(n if length else 0), range(row)):
        first, at = 3 + block * (length + src_gap), block * (row + dst_gap * unit) + i
        if left <= i < left + length:
            expected[at] = source[first + i - left]
        else:
            expected[at] = filler if left or right else source[first]
    assert after.tobytes() == expected.tobytes()


@given(dtypes, st.integers(1, 70))
def test_one_ragged_run_fills_its_last_block_with_its_first_element(dtype, length):
    params, unit = asc.DataCopyExtParams(1, length * dtype.itemsize), 32 // dtype.itemsize
    source, expected, after = copied(("GM", "UB"), dtype, lambda dst, src: asc.data_copy_pad(dst, src[3:], params))
    expected[:length] = source[3 : 3 + length]
    expected[length : length + -length % unit] = source[3]
    assert after.tobytes() == expected.tobytes()


@given(atomic_dtypes, small, st.integers(0, 40), small, small, st.sampled_from([None, "add", "max", "min"]))
def test_padded_copy_out_writes_exactly_its_bytes_in_every_atomic_mode(dtype, n, length, src_gap, dst_gap, mode):
    size, unit = dtype.itemsize, 32 // dtype.itemsize

    def copy(dst, src):
        if mode:
            getattr(asc, f"set_atomic_{mode}")(dtype)
        asc.data_copy_pad(dst[1:], src, asc.DataCopyExtParams(n, length * size, src_gap, dst_gap * size, 0))
        asc.set_atomic_none()

    source, expected, after = copied(("UB", "GM"), dtype, copy)
    combine = {None: lambda old, new: new, "add": np.add, "max": np.maximum, "min": np.minimum}[mode]
    for block, i in itertools.product(range(n), range(length)):
        at = 1 + block * (length + dst_gap) + i
        expected[at] = combine(expected[at], source[block * (-(-length // unit) + src_gap) * unit + i])
    assert after.tobytes() == expected.tobytes()


@given(st.booleans(), st.booleans(), *[st.integers(1, 2)] * 4, small, small, st.integers(0, 1))
def test_slices_list_the_innermost_dimension_first(
    inward, by_shape_info, burst, bursts, rows, planes, first, gap, skip
):
    run_length, width = 8 * burst, 8 * burst * bursts
    wide_shape, dense_shape = (50, 5, 3), (width, rows, planes)
    wide = [
        asc.SliceInfo(first, first + bursts * (run_length + gap) - gap - 1, gap, burst),
        asc.SliceInfo(1, 1 + (rows - 1) * (1 + skip), skip, 1),
        asc.SliceInfo(1, planes, 0, 1),
    ]
    dense = [
        asc.SliceInfo(0, width - 1, 0, burst),
        asc.SliceInfo(0, rows - 1, 0, 1),
        asc.SliceInfo(0, planes - 1, 0, 1),
    ]

    def copy(dst, src):
        far, near = (src, dst) if inward else (dst, src)
        for tensor, infos, shape in [(far, wide, wide_shape), (near, dense, dense_shape)]:
            if by_shape_info:
                tensor.set_shape_info(asc.ShapeInfo(shape))
            else:
                for info, extent in zip(infos, shape, strict=True):
                    info.shape_value = extent
        asc.data_copy(dst, src, *((dense, wide) if inward else (wide, dense)), 3)

    source, expected, after = copied(("GM", "UB") if inward else ("UB", "GM"), asc.float32, copy)
    places = itertools.product(range(planes), range(rows), range(bursts), range(run_length))
    for packed, (plane, row, block, i) in enumerate(places):
        spread = (1 + plane) * 250 + (1 + row * (1 + skip)) * 50 + first + block * (run_length + gap) + i
        expected[packed if inward else spread] = source[spread if inward else packed]
    assert after.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "form",
    [
        {"count": 16},
        {"repeat_params": asc.DataCopyParams(block_len=2)},
        {"intri_params": asc.DataCopyParams(2, 1), "enhanced_params": asc.DataCopyEnhancedParams()},
        {"slice_list1": [asc.SliceInfo(0, 15, 0, 2)], "slice_list2": [asc.SliceInfo(0, 15, 0, 2)], "dim_value": 1},
    ],
)
def test_every_form_can_be_spelled_with_keywords(form):
    source, before, after = copied(("GM", "UB"), asc.float32, lambda dst, src: asc.data_copy(dst=dst, src=src, **form))
    assert np.array_equal(after, np.concatenate([source[:16], before[16:]]))


def test_a_hundred_floats_copy_ninety_six_with_one_warning_for_the_line():
    def copy(dst, src):
        for _ in range(3):
            asc.data_copy(dst, src, 100)  # pyshmem: ignore[race]

    with pytest.warns(KernelWarning, match="(?s)100 float32 elements copies only 96.*data_copy_pad") as caught:
        source, before, after = copied(("GM", "UB"), asc.float32, copy)
    assert [warning.filename for warning in caught] == [__file__]
    assert np.array_equal(after, np.concatenate([source[:96], before[96:]]))


def test_atomic_add_lasts_until_it_is_turned_off_and_is_per_core():
    def kernel(ones, total, plain):
        local = ub(asc.int32, 8)
        asc.data_copy(local, gm(ones), 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(plain), local, 8)  # pyshmem: ignore[race]
        asc.set_atomic_add(asc.int32)  # pyshmem: ignore[atomic-left-on]
        asc.data_copy(gm(total), local, 8)
        asc.data_copy(gm(total), local, asc.DataCopyParams(1, 1))
        if asc.get_block_idx() == 4:
            asc.set_atomic_none()
            asc.data_copy(gm(plain), local, 8)  # pyshmem: ignore[race]

    total, plain = np.zeros((2, 8), np.int32)
    run(kernel, np.ones(8, np.int32), total, plain, blocks=5)
    assert total.tolist() == [10] * 8 and plain.tolist() == [1] * 8


def local(position, dtype=asc.float32):
    return asc.LocalTensor(dtype, asc.TPosition[position], 0, 128)


def pad(dst, src, *fields):
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 8), asc.DataCopyPadExtParams(*fields))


@pytest.mark.parametrize(
    ("copy", "error", "words"),
    [
        (lambda g, u: asc.data_copy(u[1:], g, 8), Misaligned, r"32-byte aligned.*offset 4 \(element 1\) of VECCALC"),
        (lambda g, u: asc.data_copy(g, u[4:], 8), Misaligned, "multiple of 8 float32"),
        (lambda g, u: asc.data_copy(u, g, 72), OutOfBounds, r"writes bytes \[0, 288\)"),
        (lambda g, u: asc.data_copy(u, g[-8], 8), OutOfBounds, "before the buffer"),
        (lambda g, u: asc.data_copy(g[120:], u, 16), OutOfBounds, "PYSHMEM_OVERRUN=warn"),
        (lambda g, u: asc.data_copy(g, u, asc.DataCopyParams(2, 1, 0, 15)), OutOfBounds, "32 more"),
        (lambda g, u: asc.data_copy(u, g, -8), InvalidArgument, "negative"),
        (lambda g, u: asc.data_copy(u, g, 8.0), WrongType, "takes a count"),
        (lambda g, u: asc.data_copy(u, g), WrongType, "given none"),
        (lambda g, u: asc.data_copy(u, g, 8, size=8), WrongType, "size="),
        (lambda g, u: asc.data_copy(u, g, asc.DataCopyExtParams(1, 32)), WrongType, "DataCopyExtParams"),
        (lambda g, u: asc.data_copy(u, g.get_phy_addr(), 8), WrongType, "set_global_buffer"),
        (lambda g, u: asc.data_copy(u.reinterpret_cast(asc.int32), g, 8), WrongType, "convert float32 to int32"),
        (lambda g, u: asc.data_copy(g, g, 8), InvalidArgument, "no route from GM to GM"),
        (lambda g, u: asc.data_copy(local("A2"), g, 8), InvalidArgument, "load_data"),
        (lambda g, u: asc.data_copy(local("A1"), u, 8), NotModelled, "UB to L1"),
        (lambda g, u: asc.data_copy(u, g, asc.DataCopyParams(4096, 1)), InvalidArgument, "block_count.*4095"),
        (lambda g, u: asc.data_copy(u, g, asc.DataCopyParams(1, 1, 65536)), InvalidArgument, "src_stride.*65535"),
        (lambda g, u: asc.data_copy(u, g, [asc.SliceInfo(0, 7, 0, 1)], [asc.SliceInfo()]), InvalidArgument, "differ"),
        (lambda g, u: asc.data_copy_pad(g, u, asc.DataCopyExtParams(1, 6)), InvalidArgument, "counts bytes"),
        (lambda g, u: asc.data_copy_pad(g, u, asc.DataCopyExtParams(1, 2**21)), InvalidArgument, "2097151"),
        (lambda g, u: pad(u, g, asc.float32, True, 9), InvalidArgument, "left_padding.*0 to 8"),
        (lambda g, u: pad(u, g, asc.int32), WrongType, "pad_params are for int32"),
        (lambda g, u: pad(g, u, asc.float32), WrongType, "no pad_params"),
        (lambda g, u: asc.set_atomic_add(asc.int64), InvalidArgument, "atomic types"),
        (lambda g, u: (asc.set_atomic_max(asc.half), asc.data_copy(g, u, 8)), InvalidArgument, "is for float16"),
    ],
)
def test_a_copy_that_the_hardware_cannot_make_is_refused_and_moves_nothing(copy, error, words):
    def kernel(address):
        copy(gm(address), ub(asc.float32, 64))

    array = np.zeros(128, np.float32)
    with pytest.raises(error, match=words):
        run(kernel, array)
    assert not array.any()


def test_a_copy_declares_its_pipe_and_exactly_its_bytes(events):
    def kernel(address):
        asc.data_copy_pad(ub(asc.int16, 64), gm(address), asc.DataCopyExtParams(2, 4, 6, 1), asc.DataCopyPadParams())

    run(kernel, np.zeros(16, np.int16))
    (access,) = [event for event in events if hasattr(event, "reads")]
    assert access.pipe == asc.PipeID.PIPE_MTE2
    assert access.reads[0].offsets().tolist() == [[0, 2], [10, 12]]
    assert access.writes[0].offsets().tolist() == [list(range(0, 32, 2)), list(range(64, 96, 2))]


def through_l1(source, target):
    asc.data_copy(local("A1"), gm(source), 128)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gm(target), local("A1"), 128)


def test_a_cube_core_copies_through_l1():
    source, target = noise("float32", 128, 0), np.zeros(128, np.float32)
    run(through_l1, source, target, kernel_type=asc.KernelType.AIC_ONLY)
    assert np.array_equal(source, target)


def test_a_950_has_no_route_from_l1_to_global_memory(on_950):
    with pytest.raises(InvalidArgument, match="L1 to GM on the 950"):
        run(through_l1, *np.zeros((2, 128), np.float32), kernel_type=asc.KernelType.AIC_ONLY)


def test_a_950_copies_between_the_ub_and_l1_of_a_block(on_950):
    warnings.filterwarnings("ignore", ".*sync-mode")  # one vector core keeps the test short

    def kernel(source, target):
        first, l1, second = ub(asc.float32, 128), local("A1"), ub(asc.float32, 128, 512)
        if asc.ascend_is_aiv():
            asc.data_copy(first, gm(source), 128)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(l1, first, 128)
            asc.cross_core_set_flag(0, 4, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(1, 4, asc.PipeID.PIPE_MTE3)
            asc.data_copy(gm(target), second, 128)
        else:
            asc.cross_core_wait_flag(0, 4, asc.PipeID.PIPE_MTE1)
            asc.data_copy(second, l1, 128)
            asc.cross_core_set_flag(1, 4, asc.PipeID.PIPE_MTE1)

    source, target = noise("float32", 128, 0), np.zeros(128, np.float32)
    run(kernel, source, target, kernel_type=asc.KernelType.MIX_AIC_1_1)
    assert np.array_equal(source, target)


def test_a_forgiven_overrun_reads_poison_and_drops_the_excess(monkeypatch):
    def kernel(short, seen, kept):
        local = ub(asc.float32, 16)
        asc.data_copy(local, gm(short), 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(seen), local, 16)
        asc.data_copy(gm(kept), local, asc.DataCopyParams(2, 1, 0, 1))

    monkeypatch.setenv("PYSHMEM_OVERRUN", "warn")
    seen, around = np.zeros(16, np.float32), np.zeros(32, np.float32)
    with pytest.warns(KernelWarning) as caught:
        run(kernel, np.arange(1, 12, dtype=np.float32), seen, around[:18])
    assert ["poison" in str(w.message) for w in caught] == [True, False]
    assert seen[:11].tolist() == list(range(1, 12)) and np.isnan(seen[11:]).all()
    assert around.tolist() == [*range(1, 9), *[0] * 8, 9, 10, *[0] * 14]


@pytest.mark.parametrize("copy", [lambda g, u: asc.data_copy(u, g, 16), lambda g, u: asc.data_copy(u, g[-1], 8)])
def test_only_the_end_of_an_ordinary_array_is_forgiven(monkeypatch, copy):
    monkeypatch.setenv("PYSHMEM_OVERRUN", "warn")
    with pytest.raises(OutOfBounds):
        run(lambda address: copy(gm(address), ub(asc.float32, 8)), np.zeros(16, np.float32))


def fill_past_the_end(seen, address, block_stride=1):
    short, beyond = ub(asc.float32, 16, address), ub(asc.float32, 8, 64)
    asc.duplicate(beyond, 1, 8)
    asc.duplicate(short, 2, 64, 1, block_stride, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gm(seen), short, 16)  # pyshmem: ignore[race]
    asc.data_copy(gm(seen + 16), beyond, 8)


def test_a_vector_instruction_that_leaves_its_buffer_is_an_error_that_names_the_setting():
    with pytest.raises(OutOfBounds, match="PYSHMEM_OVERRUN=warn"):
        run(fill_past_the_end, np.zeros(24, np.float32), 0)


@pytest.mark.parametrize("block_stride, filled", [(1, 16), (2, 8)])
def test_a_vector_instruction_is_forgiven_inside_ub(monkeypatch, events, block_stride, filled):
    monkeypatch.setenv("PYSHMEM_OVERRUN", "warn")
    seen = np.zeros(24, np.float32)
    with pytest.warns(KernelWarning, match="hardware overwrites the adjacent memory"):
        run(fill_past_the_end, seen, 0, block_stride)
    np.testing.assert_array_equal(seen, [2] * filled + [np.nan] * (16 - filled) + [1] * 8)
    written = [event.writes[0] for event in events if getattr(event, "call", "") == "duplicate"][1]
    assert (written.low, written.high) == (0, 4 * filled)
    with pytest.raises(OutOfBounds):
        run(fill_past_the_end, seen, 192 * 1024 - 64, block_stride)


def test_tiles_that_lie_wholly_past_the_end_are_forgiven_too(monkeypatch):
    def kernel(source, total):
        local, first = ub(asc.float32, 8), asc.get_block_idx() * 8
        asc.data_copy(local, gm(source + first), 8)
        asc.set_atomic_add(asc.float32)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(total + first), local, 8)

    monkeypatch.setenv("PYSHMEM_OVERRUN", "warn")
    around = np.ones(32, np.float32)
    with pytest.warns(KernelWarning):
        run(kernel, np.full(1, 2, np.float32), around[:1], blocks=4)
    assert around.tolist() == [3] + [1] * 31
