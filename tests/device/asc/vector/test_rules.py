"""What the vector unit remembers, allows and refuses."""

import numpy as np
import pytest
from support.vector_models.trials import contents, on_a_core, tensor

from pyshmem.device import asc
from pyshmem.errors import (
    InvalidArgument,
    InvalidState,
    KernelWarning,
    Misaligned,
    NotModelled,
    OutOfBounds,
    WrongType,
)
from pyshmem.examples import softmax as example

BINARY, UNARY, NONE = asc.BinaryRepeatParams, asc.UnaryRepeatParams, asc.RoundMode.CAST_NONE
RAMP = np.arange(256, dtype=np.float32)


def run(body, dtype=np.float32):
    """Call `body(dst, x, y)` on zeros, a ramp and ones, and return dst."""
    results = []

    def kernel():
        dst, x, y = (tensor(v.astype(dtype), 4096 * n) for n, v in enumerate([0 * RAMP, RAMP, 0 * RAMP + 1]))
        body(dst, x, y)
        results.append(contents(dst))

    on_a_core(kernel)
    return results[0]


def written(result):
    return np.flatnonzero(result).tolist()


@pytest.mark.parametrize(("dtype", "largest"), [("float16", 65504.0), ("bfloat16", 255 * 2.0**120)])
def test_a_counted_cast_to_16_bits_saturates_but_keeps_infinities(dtype, largest):
    values = np.float32([1.5, largest, 3.4e38, -3.4e38, np.inf, -np.inf, np.nan, -2] * 3)

    def kernel():
        dst = tensor(np.zeros(values.size, asc.DataType.of(dtype)), 4096)
        asc.cast(dst, tensor(values, 0), asc.RoundMode.CAST_RINT, values.size)
        expected = [1.5, largest, largest, -largest, np.inf, -np.inf, np.nan, -2] * 3
        np.testing.assert_array_equal(contents(dst).astype(np.float32), expected)

    on_a_core(kernel)


def test_a_count_form_follows_the_dtype_of_each_call():
    def kernel():
        for dtype in (np.float32, np.float16, np.int32, np.float32):
            ramp = tensor(RAMP.astype(dtype), 0)
            asc.adds(ramp, ramp, 2, RAMP.size)
            asc.add(ramp, ramp, ramp, RAMP.size)
            assert contents(ramp).tolist() == (2 * RAMP + 4).tolist()

    on_a_core(kernel)


def test_a_call_that_sets_no_mask_uses_the_last_one():
    def body(dst, x, y):
        asc.set_vector_mask(0, 0b101, dtype=asc.float32, mode=asc.MaskMode.NORMAL)
        asc.add(dst, x, y, asc.MASK_PLACEHOLDER, 2, BINARY(), is_set_mask=False)
        asc.duplicate(x, 1, 3, 1, 1, 8)
        asc.adds(dst[128], y, 1, 0, 1, UNARY(), False)
        asc.reset_mask()
        asc.adds(dst[192], y, 1, 0, 1, UNARY(), False)

    assert written(run(body)) == [0, 2, 64, 66, 128, 129, 130, *range(192, 256)]


@pytest.mark.parametrize("mask", [(0, False), (70, True), ([70, 0], True)])
def test_in_counter_mode_the_mask_is_the_count_and_repeats_follow(mask):
    def body(dst, x, y):
        asc.set_mask_count()
        asc.set_vector_mask(5 if mask[1] else 70, dtype=asc.float32, mode=asc.MaskMode.COUNTER)
        asc.add(dst, x, y, mask[0], 1, BINARY(dst_rep_stride=16), mask[1])
        asc.set_mask_norm()
        asc.duplicate(dst[192], 1, 2, 1, 1, 8)

    assert written(run(body)) == [*range(64), *range(128, 134), 192, 193]


def test_reductions_and_copy_follow_counter_mode():
    def body(dst, x, y):
        asc.set_mask_count()
        asc.whole_reduce_sum(dst, y, 70, 1, 1, 1, 8)
        asc.copy(dst[8], y, 72, 2, asc.CopyRepeatParams(1, 1, 10, 0))

    result = run(body)
    assert result[:2].tolist() == [64, 6]
    assert written(result) == [0, 1, *range(8, 80), *range(88, 160)]


@pytest.mark.parametrize("counted", [lambda x: asc.abs(x, x, 8), lambda x: asc.duplicate(x, 1, 8)])
def test_a_count_form_turns_every_lane_back_on(counted):
    def body(dst, x, y):
        asc.set_mask_count()
        asc.set_vector_mask(3, asc.float32, asc.MaskMode.COUNTER)
        counted(x)
        asc.adds(dst, y, 1, 0, 1, UNARY(), False)

    assert written(run(body)) == list(range(64))


@pytest.mark.parametrize("counted", [lambda x: asc.abs(x, x, 8), lambda x: asc.adds(x, x, 1, 8, True)])
def test_on_a_950_a_count_form_leaves_counter_mode_and_the_mask_alone(counted, on_950):
    def body(dst, x, y):
        asc.set_mask_count()
        asc.set_vector_mask(3, asc.float32, asc.MaskMode.COUNTER)
        counted(x)
        asc.adds(dst, y, 1, 0, 1, UNARY(), False)
        asc.adds(dst[64], y, 1, 5, 2, UNARY())
        asc.adds(dst[192], y, 1, 2, False)  # its count holds, whatever is_set_mask says
        asc.init_soc_state()

    assert written(run(body)) == [0, 1, 2, *range(64, 69), 192, 193]


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(("mask", "left"), [([0b10010, 0], [1, 4]), (5, [0, 1, 2])])
def test_on_a_950_only_a_bit_mask_stays_in_the_register(mask, left, counts, on_950):
    def body(dst, x, y):
        asc.set_vector_mask(3, dtype=asc.float32)
        asc.adds(x, x, 1, mask, 1, UNARY())
        if counts:
            asc.abs(x, x, 8)
        asc.adds(dst, y, 1, 0, 1, UNARY(), False)
        asc.reset_mask()

    assert written(run(body)) == left


def test_the_high_word_of_a_bit_mask_means_nothing_to_32_bit_lanes():
    assert written(run(lambda dst, x, y: asc.add(dst, x, y, [2**64 - 1] * 2, 1, BINARY()))) == list(range(64))


def test_the_compare_register_feeds_select_and_can_be_stored():
    def body(dst, x, y):
        asc.compare(x, y, asc.CMPMODE.GT, 64, BINARY())
        asc.select(dst, x, y, 2, BINARY(), asc.SelMode.VSEL_CMPMASK_SPR)
        asc.get_cmp_mask(dst[128])

    result = run(body)
    assert result[:128].tolist() == [1, 1, *range(2, 64), 1, 1, *range(66, 128)]
    assert result[128:132].view(np.uint64).tolist() == [2**64 - 4, 0]


def test_select_takes_its_scalar_or_the_address_of_its_bits_from_the_compare_register():
    def body(dst, x, y):
        bits, address = tensor(np.full(32, 0x0F, np.uint8), 16384), tensor(np.zeros(4, np.uint64), 16416)
        asc.set_cmp_mask(x[8])
        asc.select(dst, bits, y, 1, BINARY())
        address.set_value(0, bits.get_phy_addr())
        asc.set_cmp_mask(address)
        asc.select(dst[64], x, y, 2, BINARY(), asc.SelMode.VSEL_TENSOR_TENSOR_MODE)

    expected = [1, 1, 1, 1, 8, 8, 8, 8] * 8 + [n if n % 8 < 4 else 1 for n in range(128)]
    assert run(body)[:192].tolist() == expected


def test_compare_ignores_its_mask_on_the_910_and_says_so():
    with pytest.warns(KernelWarning, match="ignores its mask"):
        result = run(
            lambda dst, x, y: asc.compare(dst.reinterpret_cast(asc.uint8), x, y, asc.CMPMODE.GE, 4, 1, BINARY())
        )
    assert result.view(np.uint64)[0] == 2**64 - 2


def test_select_warns_when_a_buffer_is_in_its_scratch():
    def body(dst, x, y):
        bits = tensor(np.full(32, 0xFF, np.uint8), 184 * 1024)
        asc.select(dst, bits, x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 256)

    with pytest.warns(KernelWarning, match="top 8 KiB"):
        assert run(body).tolist() == RAMP.tolist()


def test_the_950_compares_any_count_and_adds_bfloat16(on_950):
    result = run(lambda dst, x, y: asc.compare(dst.reinterpret_cast(asc.uint8), x, y, asc.CMPMODE.GE, 10), np.int32)
    assert result[0] == 0b1111111110
    for form in [(3,), (3, 1, BINARY())]:
        assert run(lambda *tensors, form=form: asc.add(*tensors, *form), asc.bfloat16)[:4].tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize(("dtype", "lanes"), [(np.float32, 64), (np.float16, 128), (np.int32, 64)])
def test_src1_accumulates_over_repeats_with_a_stride_of_0(dtype, lanes):
    params = BINARY(dst_rep_stride=0, src1_rep_stride=0)
    result = run(lambda dst, x, y: asc.add(dst, x, dst, lanes, 256 // lanes, params), dtype)
    assert result[:lanes].tolist() == RAMP.reshape(-1, lanes).sum(axis=0).tolist()


def test_operands_may_coincide_interleave_or_change_width_in_place():
    def body(dst, x, y):
        asc.add(x, x, x[8], 64, 2, BINARY(2, 2, 2, 16, 16, 16))
        asc.cast(x.reinterpret_cast(asc.half), x, NONE, 256)
        asc.cast(dst, x.reinterpret_cast(asc.half), NONE, 256)

    assert run(body).tolist() == [n if n // 8 % 2 else 2 * n + 8 for n in range(256)]


def test_a_count_form_reads_a_repeat_before_it_widens_it_in_place():
    def body(dst, x, y):
        asc.cast(dst.reinterpret_cast(asc.half), x, NONE, 64)
        asc.cast(dst, dst.reinterpret_cast(asc.half), NONE, 64)

    assert run(body)[:64].tolist() == list(range(64))


def test_a_count_form_may_read_a_whole_repeat_ahead_of_its_destination():
    def body(dst, x, y):
        asc.adds(x, x[64], 1, 192)
        asc.adds(dst, x, 0, 256)

    assert run(body).tolist() == [*range(65, 257), *range(192, 256)]


def test_float16_partial_sums_stop_at_65504():
    def body(dst, x, y):
        asc.whole_reduce_sum(dst, tensor(np.float16([60000, 60000, -30000, 100]), 16384), 4, 1, 1, 1, 8)

    assert run(body, np.float16)[0] == np.float16(65504 - 29904)


def test_records_take_eight_bytes_each():
    sizes = []
    on_a_core(lambda: sizes.extend([asc.get_sort_len(10), asc.get_sort_offset(3), asc.get_sort_len(10, asc.half)]))
    assert sizes == [20, 6, 40]


def test_adv_functions_take_the_whole_source_by_default_and_know_their_poles():
    def body(dst, x, y):
        asc.adv.lgamma(dst, x)
        asc.adv.digamma(dst, x, 2)

    result = run(body)
    assert result[:3].tolist() == [-np.inf, np.float32(-np.euler_gamma), 0]
    assert result[255] == pytest.approx(np.log(np.arange(1, 255)).sum())


def ints(x):
    return x.reinterpret_cast(asc.int32)


def offsets(*values):
    return tensor(np.uint32(values), 16384)


MISTAKES = [
    (Misaligned, "32-byte aligned", lambda d, x, y: asc.add(d, x[1], y, 8)),
    (OutOfBounds, "4 more", lambda d, x, y: asc.add(d, x, y, 257)),
    (OutOfBounds, "more", lambda d, x, y: asc.add(d, x, y, 64, 5, BINARY())),
    (OutOfBounds, "more memory than UB has", lambda d, x, y: asc.reduce_sum(d, x, y, 2**40)),
    (InvalidArgument, "count must not be negative", lambda d, x, y: asc.exp(d, x, -1)),
    (WrongType, "count must be an integer", lambda d, x, y: asc.exp(d, x, 8.0)),
    (InvalidArgument, "from 0 to 64", lambda d, x, y: asc.add(d, x, y, 65, 1, BINARY())),
    (InvalidArgument, "repeats must be from 0 to 255", lambda d, x, y: asc.add(d, x, y, 64, 256, BINARY())),
    (InvalidArgument, "src1_rep_stride", lambda d, x, y: asc.add(d, x, y, 8, 1, BINARY(src1_rep_stride=256))),
    (InvalidArgument, "3 words", lambda d, x, y: asc.add(d, x, y, [1, 1, 1], 1, BINARY())),
    (WrongType, "takes a UnaryRepeatParams", lambda d, x, y: asc.exp(d, x, 8, 1, BINARY())),
    (WrongType, r"no overload of add has the last arguments \(int, int\)", lambda d, x, y: asc.add(d, x, y, 64, 1)),
    (WrongType, "no overload of exp", lambda d, x, y: asc.exp(d, x, length=8)),
    (WrongType, "not int32", lambda d, x, y: asc.exp(ints(d), ints(x), 8)),
    (WrongType, "one dtype", lambda d, x, y: asc.add(d, x, ints(y), 8)),
    (WrongType, "PYSHMEM_CHIP", lambda *t: asc.add(*[each.reinterpret_cast(asc.bfloat16) for each in t], 8)),
    (WrongType, "must be a LocalTensor", lambda d, x, y: asc.add(d, x, 1.0, 8)),
    (WrongType, "scalar must be a number", lambda d, x, y: asc.adds(d, x, y, 8)),
    (WrongType, "scalar must be a number", lambda d, x, y: asc.duplicate(d, "1", 8)),
    (InvalidArgument, "from 0 to 32", lambda d, x, y: asc.shift_left(ints(d), ints(x), 33, 8)),
    (InvalidArgument, "must be in UB", lambda d, x, y: asc.abs(d, asc.LocalTensor(d.dtype, asc.TPosition.A1, 0, 8), 8)),
    (InvalidArgument, "overlaps a source", lambda d, x, y: asc.add(d, d[8], y, 64)),
    (InvalidArgument, "earlier repeat wrote", lambda d, x, y: asc.abs(d[64], d, 128)),
    (InvalidArgument, "earlier repeat wrote", lambda d, x, y: asc.add(d, d, x, 64, 2, BINARY(1, 1, 1, 0, 0, 8))),
    (InvalidArgument, "earlier repeat wrote", lambda d, x, y: asc.cast(d, d.reinterpret_cast(asc.half), NONE, 128)),
    (InvalidArgument, "in place", lambda d, x, y: asc.brcb(d, d, 1, asc.BrcbRepeatParams())),
    (InvalidArgument, "no round mode CAST_NONE", lambda d, x, y: asc.cast(ints(d), x, NONE, 8)),
    (WrongType, "cannot turn float32 into int8", lambda d, x, y: asc.cast(d.reinterpret_cast(asc.int8), x, NONE, 8)),
    (
        InvalidArgument,
        "in pairs",
        lambda d, x, y: asc.cast(d.reinterpret_cast(asc.half), x.reinterpret_cast(asc.int4), NONE, 7),
    ),
    (InvalidState, "set_deq_scale", lambda d, x, y: asc.cast(d.reinterpret_cast(asc.half), ints(x), NONE, 8)),
    (InvalidState, "compare register", lambda d, x, y: asc.get_cmp_mask(d)),
    (InvalidState, "no count was set", lambda d, x, y: (asc.set_mask_count(), asc.abs(d, x, 0, 1, UNARY(), False))),
    (InvalidArgument, "multiple of 256 bytes", lambda d, x, y: asc.compare(ints(d), x, y, asc.CMPMODE.LT, 8)),
    (WrongType, "only EQ", lambda d, x, y: asc.compare(ints(d), ints(x), ints(y), asc.CMPMODE.LT, 64)),
    (WrongType, "must be a tensor", lambda d, x, y: asc.select(d, ints(y), x, 0.0, asc.SelMode.VSEL_CMPMASK_SPR, 8)),
    (Misaligned, "entry 1 of src_offset gives 1", lambda d, x, y: asc.gather(d, x, offsets(0, 1), 0, 2)),
    (OutOfBounds, "gather", lambda d, x, y: asc.gather(d, x, offsets(1024), 0, 1)),
    (WrongType, "must be uint32", lambda d, x, y: asc.gather(d, x, y, 0, 8)),
    (InvalidArgument, "valid_bit", lambda d, x, y: asc.mrg_sort(d, asc.MrgSortSrcList(x, y), [4] * 4, [0] * 4, 5, 1)),
    (InvalidArgument, "shape", lambda d, x, y: asc.adv.softmax(d, y, y, x, asc.adv.SoftmaxTiling())),
    (Misaligned, "pad the rows", lambda d, x, y: asc.adv.softmax(d, y, y, x, asc.adv.SoftmaxTiling(src_m=2, src_k=5))),
    (NotModelled, "NZ", lambda d, x, y: asc.adv.softmax(d, y, y, x, asc.adv.SoftmaxTiling(), data_format_nz=True)),
]


@pytest.mark.parametrize(("error", "words", "mistake"), MISTAKES, ids=[words for _, words, _ in MISTAKES])
def test_a_mistake_is_named_before_any_byte_moves(error, words, mistake):
    def body(*tensors):
        with pytest.raises(error, match=words):
            mistake(*tensors)

    assert not run(body).any()


def test_runtime_scalars_go_wherever_numbers_do():
    @asc.jit
    def kernel(data: asc.GlobalAddress, rows: int, width: int, factor: float):
        matrix = asc.GlobalTensor()
        matrix.set_global_buffer(data)
        x, sums, maxima = (asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 1024 * n, 256) for n in range(3))
        asc.data_copy(x, matrix, rows * width)
        asc.set_flag(asc.HardEvent.MTE2_V)
        asc.wait_flag(asc.HardEvent.MTE2_V)
        asc.muls(x, x, factor, width, rows, UNARY(1, 1, width / 8, width / 8))
        asc.adds(x, x, -rows, rows * width)
        x.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (rows, width))))
        asc.adv.softmax(x, sums, maxima, x, asc.adv.SoftmaxTiling())
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(matrix, x, rows * width)

    data = np.sin(RAMP).reshape(4, 64)
    powers = np.exp(data * 0.5)
    kernel[1](data, 4, 64, 0.5)
    np.testing.assert_allclose(data, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)


def test_the_cube_core_of_a_mix_kernel_passes_over_vector_instructions():
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
    def kernel(out: asc.GlobalAddress):
        x, y, places = (
            asc.LocalTensor(t, asc.TPosition.VECCALC, 256 * n, 64) for n, t in enumerate(["f4", "f4", "u4"])
        )
        asc.duplicate(places, 4, 64)
        asc.duplicate(x, 7, 64)
        asc.gather(y, x, places, 0, 64)
        asc.compare(x, y, asc.CMPMODE.EQ, 64, BINARY())
        asc.select(x, y, x, 1, BINARY(), asc.SelMode.VSEL_CMPMASK_SPR)
        if asc.ascend_is_aiv():
            result = asc.GlobalTensor()
            result.set_global_buffer(out)
            result.set_value(0, x.get_value(63))

    out = np.zeros(1, np.float32)
    kernel[1](out)
    assert out[0] == 7


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("columns", [1, 64, 1001])
def test_the_softmax_example_matches_numpy(dtype, columns, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["softmax", "--rows=11", f"--columns={columns}", f"--dtype={dtype}"])
    assert example.main() == 0
    assert "every value matches NumPy" in capsys.readouterr().out
