"""What vector instructions leave in the mask register and in their scratch. Expected masks are worked out by hand."""

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

from pyshmem.device import asc
from pyshmem.device.asc import CMPMODE, KernelType, MaskMode, PipeID, SelMode

BINARY, UNARY, SCALAR_MODE = asc.BinaryRepeatParams, asc.UnaryRepeatParams, SelMode.VSEL_TENSOR_SCALAR_MODE
TOP, BEFORE, ALL = 184 << 10, 0b1011, 2**128 - 1
pytestmark = pytest.mark.usefixtures("nothing_is_queued")


def floats(at, size=256):
    return ub(asc.float32, size, at << 10)


def zeros(dtype, at):
    asc.duplicate(ub(asc.int32, 256, at << 10), 0, 256)
    return ub(dtype, 256, at << 10)


def lanes_on():
    """The mask register, as an instruction on halves shows it."""
    tile = ub(asc.float16, 128, 100 << 10)
    tile.pointer.numpy(128)[:] = 0
    asc.adds(tile, tile, 1, asc.MASK_PLACEHOLDER, 1, UNARY(), False)
    return sum(1 << int(lane) for lane in np.flatnonzero(tile.pointer.numpy(128)))


def reduce(call, *form):
    return lambda: call(floats(1), floats(8, 8448), floats(4, 512), *form)


def index(*form):
    return lambda: asc.create_vec_index(floats(1), 0.0, *form)


def gather(*form):
    return lambda: asc.gather(floats(1), floats(2), ub(asc.uint32, 256), 0, *form)


def gather_mask(pattern, mask):
    return lambda: asc.gather_mask(floats(1), floats(2), pattern, bool(mask), mask, asc.GatherMaskParams(1, 1, 8, 8))


def compare(*form):
    return lambda: asc.compare(ub(asc.uint8, 32, 1024), floats(2), floats(2), CMPMODE.EQ, *form)


def select(*form):
    return lambda: asc.select(floats(1), ub(asc.uint8, 32), floats(2), 0.0, SCALAR_MODE, *form)


def brcb():
    asc.brcb(floats(1), floats(2), 1, asc.BrcbRepeatParams(1, 8))


def extract():
    asc.adv.extract(floats(1), ub(asc.uint32, 32), floats(2), 1)


def add_deq_relu(*form):
    asc.set_deq_scale(1.0)
    asc.add_deq_relu(ub(asc.float16, 256, 1024), ub(asc.int32, 256), ub(asc.int32, 256), *form)


LEFT = {  # on an A2, and on a 950
    "brcb": (brcb, ALL, BEFORE),
    "gatherb": (lambda: asc.gatherb(floats(1), floats(2), ub(asc.uint32, 8), 1, asc.GatherRepeatParams()), ALL, BEFORE),
    "compare by count": (compare(64), BEFORE, BEFORE),
    "compare by bits": (compare([2**64 - 1, 0], 1, BINARY()), BEFORE, 2**64 - 1),
    "indices in a block": (index(8), BEFORE, BEFORE),
    "indices in a repeat": (index(21), 0b11111, BEFORE),
    "indices of a repeat": (index(64), 0xFF, BEFORE),
    "indices with a tail": (index(74), 2**10 - 1, BEFORE),
    "indices by bits": (index([6, 0], 1, 1, 8), BEFORE, 6),
    "indices by mask": (index(11, 2, 1, 8), 2**11 - 1, BEFORE),
    "gather by count": (gather(67), 0b111, BEFORE),
    "gather of a repeat": (gather(64), 2**64 - 1, BEFORE),
    "gather by mask": (gather(2, 1, 8), 0b11, 0b11),
    "gather_mask": (gather_mask(2, 0), 0, 0xAAAA_AAAA_AAAA_AAAA),
    "gather_mask of all": (gather_mask(7, 20), 20, BEFORE),
    "extract": (extract, 0, BEFORE),
    "sum by count": (reduce(asc.reduce_sum, 70), ALL, BEFORE),
    "sum of a repeat": (reduce(asc.reduce_sum, 3, 1, 8), 0b111, BEFORE),
    "sum of repeats": (reduce(asc.reduce_sum, 3, 6, 8), 6, BEFORE),
    "sum of many repeats": (reduce(asc.reduce_sum, 3, 130, 8), 0b111, BEFORE),
    "max of a repeat": (reduce(asc.reduce_max, 5), 0b11111, BEFORE),
    "max with a tail": (reduce(asc.reduce_max, 70), 0b11, BEFORE),
    "max of repeats": (reduce(asc.reduce_max, 192), 1, BEFORE),
    "max with an index": (reduce(asc.reduce_max, 192, True), 0b10101, BEFORE),
    "min of many repeats": (reduce(asc.reduce_min, 64, 33, 8, True), 0b101, BEFORE),
    "select": (select(3, 1, BINARY()), 0b111, BEFORE),
    "add_deq_relu": (lambda: add_deq_relu(0, 1, BINARY(), False), ALL, BEFORE),
    "abs has no switch": (lambda: asc.abs(floats(1), floats(2), 8, False), ALL, BEFORE),
    "adds has a switch": (lambda: asc.adds(floats(1), floats(2), 1, 8, False), BEFORE, BEFORE),
}


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_the_mask_that_each_call_leaves(chip, settings):
    def body():
        for name, (call, *_) in LEFT.items():
            zeros(asc.uint32, 0)
            asc.set_vector_mask(0, BEFORE)
            call()
            found[name] = lanes_on()
        asc.reset_mask()

    found = {}
    settings(chip=chip)
    with breaks():
        run(body)
    assert found == {name: row[1 + (chip == "950")] for name, row in LEFT.items()}


@pytest.mark.parametrize(
    ("keeps", "ends"),
    [
        (compare(64), gather_mask(1, 0)),
        (brcb, lambda: add_deq_relu(64, 1, BINARY())),
        (reduce(asc.reduce_sum, [64, 0], 1, 8), reduce(asc.reduce_sum, [128, 0], 2, 8)),
        (reduce(asc.reduce_max, [64, 0], 1, 8), reduce(asc.reduce_sum, 64)),
        (brcb, extract),
    ],
)
@twins("mask-left-on")
def test_which_calls_end_counter_mode(keeps, ends, fixed):
    def body():
        asc.set_mask_count()
        (ends if fixed else keeps)()

    run(body)


@twins("mask-left-on")
def test_a_cube_core_has_no_mask(fixed):
    def body():
        asc.set_vector_mask(5, dtype=asc.float32)
        if asc.ascend_is_aiv() == fixed:
            asc.reset_mask()

    run(body, kernel_type=KernelType.MIX_AIC_1_2)


@twins("mask-left-on")
def test_a_whole_repeat_of_64_bit_elements_turns_every_lane_on(fixed):
    run(lambda: asc.set_vector_mask(32 if fixed else 31, dtype=asc.int64))


@pytest.mark.parametrize(("mask", "lanes"), [(asc.MASK_PLACEHOLDER, 0), (None, 0), (3, 3), ([3, 0], 2), (128, 64)])
@twins("ignored-mask-register")
def test_select_obeys_its_mask_whatever_is_set_mask_says(mask, lanes, fixed):
    def body():
        asc.duplicate(floats(1), 5.0, 64)
        zeros(asc.uint8, 0)
        asc.set_vector_mask(8, dtype=asc.float32)
        select(8 if fixed else mask, 1, BINARY(), False)()
        asc.reset_mask()
        assert np.flatnonzero(floats(1).pointer.numpy(64) == 0).tolist() == list(range(8 if fixed else lanes))

    run(body)


@pytest.mark.parametrize(
    ("mode", "mask", "lanes"), [(MaskMode.NORMAL, 0, 0), (MaskMode.NORMAL, 64, 64), (MaskMode.COUNTER, [16, 0], 16)]
)
@twins("ignored-mask-register")
def test_a_950_compares_with_the_register_only_for_bits_in_normal_mode(mode, mask, lanes, fixed, settings):
    def body():
        zeros(asc.uint8, 1), zeros(asc.float32, 2)
        if mode is MaskMode.COUNTER and not fixed:
            asc.set_mask_count()
        asc.set_vector_mask(8, asc.float32, MaskMode.NORMAL if fixed else mode)
        compare([0, 0] if fixed else mask, 1, BINARY(), False)()
        asc.init_soc_state()
        assert np.unpackbits(ub(asc.uint8, 32, 1024).pointer.numpy(8)).sum() == (8 if fixed else lanes)

    settings(chip="950")
    run(body)


@pytest.mark.parametrize(("mask", "left"), [(None, 0), (-1, 2**32 - 1)])
def test_gather_mask_takes_any_mask_without_reduce_mode(mask, left):
    def body():
        assert asc.gather_mask(floats(1), zeros(asc.float32, 2), 1, False, mask, asc.GatherMaskParams(1, 1, 8, 8)) == 32
        assert lanes_on() == left

    run(body)


@pytest.mark.parametrize(("mask", "left"), [([40, 0], 40), (40, 8)])
@pytest.mark.parametrize("call", [asc.whole_reduce_sum, asc.whole_reduce_max, asc.block_reduce_min])
def test_a_950s_partial_reduction_leaves_a_bit_mask_in_counter_mode(call, mask, left, settings):
    def body():
        source = zeros(asc.float32, 2)
        asc.set_mask_count()
        asc.set_vector_mask(8, asc.float32, MaskMode.COUNTER)
        call(floats(1), source, mask=mask, repeat_times=1, dst_rep_stride=1, src_blk_stride=1, src_rep_stride=8)
        assert lanes_on() == 2**left - 1
        asc.init_soc_state()

    settings(chip="950")
    run(body)


@twins("ignored-mask-register")
def test_a_sum_takes_its_count_from_the_register_unless_its_own_is_0(fixed):
    def body():
        asc.duplicate(floats(1), -7.0, 8)
        asc.duplicate(floats(8), 1.0, 256)
        asc.set_mask_count()
        asc.set_vector_mask(70, asc.float32, MaskMode.COUNTER)
        reduce(asc.reduce_sum, int(fixed), False)()
        assert floats(1).pointer.numpy(1)[0] == (70 if fixed else -7)
        asc.init_soc_state()

    run(body)


@twins("ignored-mask")
def test_only_its_own_mask_counts_against_a_comparison(fixed):
    def body():
        asc.set_vector_mask(8, dtype=asc.float32)
        asc.compare_scalar(ub(asc.uint8, 32), floats(1), 1.0, CMPMODE.EQ, 0 if fixed else 8, 1, UNARY(), not fixed)
        asc.reset_mask()

    run(body)


@pytest.mark.parametrize(
    ("call", "dtype", "written"),
    [
        (select(64), asc.float32, 128),
        (select(0), asc.float32, 128),
        (select(64, 0, BINARY()), asc.float32, 128),
        (lambda: asc.select(t := ub(asc.half, 128), t.reinterpret_cast(asc.uint8), t, 0, SCALAR_MODE, 8), asc.half, 64),
        (lambda: add_deq_relu(100), asc.float32, 400),
        (lambda: add_deq_relu(8, 1, BINARY()), asc.float32, 128),
    ],
)
@twins("select-scratch")
def test_data_in_the_top_of_ub(call, dtype, written, fixed):
    def body():
        asc.duplicate(kept := ub(dtype, 256, TOP), 5, 256)
        call()
        asc.pipe_barrier(PipeID.PIPE_ALL)
        kept.get_value(written // dtype.itemsize - (not fixed))

    run(body)


@pytest.mark.parametrize("use", ["source", "same buffer as dst"])
@twins("select-scratch")
def test_an_open_ended_tensor_may_reach_over_selects_scratch(use, fixed):
    def body():
        whole, bits = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 1024), ub(asc.uint8, 32)
        data = whole[(TOP - 1024) // 4 - 64 * fixed]
        asc.select(whole, bits, data if use == "source" else whole, 0.0, SCALAR_MODE, 64)
        if use != "source":
            asc.abs(floats(0), data, 64)

    run(body)


def test_the_result_of_select_may_lie_in_its_scratch():
    def body():
        asc.select(result := ub(asc.float32, 64, TOP), ub(asc.uint8, 32), floats(1), 0.0, SCALAR_MODE, 64)
        asc.abs(floats(1), result, 64)

    with breaks():
        run(body)


@pytest.mark.parametrize(("chip", "nbytes"), [("A2", (192 << 10) - 128), ("950", 248 << 10)])
def test_the_size_of_the_stack_buffer(chip, nbytes, settings):
    def body():
        assert asc.pop_stack_buffer(asc.float32).get_length() == nbytes

    settings(chip=chip)
    run(body)


def adv(name, dtype, *middle):
    return lambda scratch: getattr(asc.adv, name)(ub(dtype, 64, 1024), ub(dtype, 64, 2048), *middle, scratch)


def swiglu(dtype):
    return lambda scratch: asc.adv.swiglu(ub(dtype, 64, 1024), ub(dtype, 64, 2048), ub(dtype, 64, 2048), 1.0, scratch)


def counted_sum(count):
    def call(scratch):
        asc.set_mask_count()
        asc.reduce_sum(floats(1), floats(8, 512), scratch, count, 1, 8)
        asc.set_mask_norm()

    return call


@pytest.mark.parametrize(
    ("chip", "uses", "spares"),
    [
        ("A2", adv("floor", asc.half, 64), adv("floor", asc.float32, 64)),
        ("A2", adv("axpy", asc.half, 2.0, 64), adv("axpy", asc.float32, 2.0, 64)),
        ("A2", adv("exp", asc.float32, 64, 5), adv("exp", asc.float32, 64, 0)),
        ("A2", swiglu(asc.half), swiglu(asc.float32)),
        ("950", adv("exp", asc.float32, 64, 5), adv("tanh", asc.float32, 64)),
        ("950", adv("digamma", asc.half, 64), adv("digamma", asc.float32, 64)),
        ("950", adv("lgamma", asc.float32, 64), adv("lgamma", asc.float32, 0)),
        ("950", counted_sum(257), counted_sum(256)),
    ],
)
@twins("scratch-holds-data")
def test_which_calls_write_their_temporary_buffer(chip, uses, spares, fixed, settings):
    def body(out):
        asc.duplicate(kept := floats(0), 5.0, 256)
        (spares if fixed else uses)(kept)
        asc.data_copy(gm(out), kept, 8)

    settings(chip=chip)
    run(body, np.zeros(8, np.float32))


@pytest.mark.parametrize("call", [adv("sinh", asc.float32, 64), swiglu(asc.half)])
@twins("scratch-holds-data")
def test_a_source_is_no_temporary_buffer(call, fixed):
    run(lambda: call(floats(4 if fixed else 2)))


@pytest.mark.parametrize("repair", ["normal mode", "950"])
@pytest.mark.parametrize(
    "call",
    [
        reduce(asc.reduce_sum, [256, 0], 1, 8),
        reduce(asc.reduce_max, [128, 0], 2, 8),
        reduce(asc.reduce_min, 5),
        select([64, 0], 1, BINARY()),
    ],
)
@twins("counter-mode")
def test_a_call_that_does_not_work_in_counter_mode(call, repair, fixed, settings):
    def body():
        asc.set_mask_count()
        if fixed and repair == "normal mode":
            asc.set_mask_norm()
        call()
        asc.init_soc_state()

    settings(chip="950" if fixed and repair == "950" else "A2")
    run(body)


@pytest.mark.parametrize(
    ("faulty", "repaired"),
    [
        (reduce(asc.reduce_sum, [256 * 64 - 1, 0], 256, 0), reduce(asc.reduce_sum, [255 * 64 - 1, 0], 255, 0)),
        (reduce(asc.reduce_max, 2), reduce(asc.reduce_max, 1)),
        (reduce(asc.reduce_sum, 1, 2, 8), reduce(asc.reduce_sum, 1, 1, 8)),
        (select([64, 0], 1, BINARY()), select(64)),
    ],
)
@twins("counter-mode")
def test_the_forms_that_work_in_counter_mode(faulty, repaired, fixed):
    def body():
        asc.set_mask_count()
        (repaired if fixed else faulty)()
        asc.init_soc_state()

    run(body)


@pytest.mark.parametrize("whole", [64, np.int64(64), [2**64 - 1, 0], [2**64 - 1] * 2])
@twins("ignored-mask")
def test_a_comparison_takes_the_mask_of_a_whole_repeat_in_counter_mode(whole, fixed):
    def body():
        zeros(asc.float32, 2)
        asc.set_mask_count()
        compare(whole if fixed else 8, 2, BINARY())()
        asc.set_mask_norm()
        assert ub(asc.uint8, 32, 1024).pointer.numpy(16).tolist() == [255] * 16

    run(body)


@twins("chip-lacks-it")
def test_only_a_950_can_scatter(fixed, settings):
    settings(chip="950" if fixed else "A2")
    run(lambda: asc.scatter(floats(1), floats(2), zeros(asc.uint32, 0), 0, 1))


@twins("scratch-holds-data")
def test_a_cube_cores_copy_restores_only_the_buffer_that_it_writes(settings, fixed):
    def body(x):
        kept, other = ub(asc.float32, 64, 8192), ub(asc.float32, 64, 16384)
        if asc.ascend_is_aic():
            asc.data_copy(staged := asc.LocalTensor(asc.float32, asc.TPosition.A1, 0, 64), gm(x), 64)
            asc.cross_core_wait_flag(1, 4, asc.PipeID.PIPE_S)
            asc.data_copy(kept if fixed else other, staged, 64)
            asc.cross_core_set_flag(2, 4, asc.PipeID.PIPE_MTE1)
        elif asc.get_sub_block_idx() == 0:
            asc.reduce_sum(ub(asc.float32, 8, 4096), ub(asc.float32, 1024), kept, 1024)
            asc.cross_core_set_flag(1, 4, asc.PipeID.PIPE_V)
            asc.cross_core_wait_flag(2, 4, asc.PipeID.PIPE_S)
            kept.get_value(0)

    settings(chip="950")
    run(body, np.ones(64, np.float32), kernel_type=KernelType.MIX_AIC_1_2)
