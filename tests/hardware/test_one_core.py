"""The rules that need only one PE. Each program runs as written and as repaired."""

import time

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

from pyshmem import device, host
from pyshmem.device import asc, sk
from pyshmem.device.asc import HardEvent, KernelType, PipeID
from pyshmem.errors import HardwareError, InvalidArgument, WrongType
from pyshmem.session import this_npu

MIX, VECTORS = {"kernel_type": KernelType.MIX_AIC_1_2}, {"kernel_type": KernelType.MIX_AIV_1_0}
pytestmark = pytest.mark.usefixtures("nothing_is_queued")


@pytest.fixture
def on_950(settings):
    settings(chip="950")


@twins("atomic-left-on")
def test_the_atomic_mode_at_the_end(fixed):
    def body():
        asc.set_atomic_max(asc.float32)
        if fixed:
            asc.set_atomic_none()

    run(body)


@pytest.mark.parametrize("counting", [False, True])
@twins("mask-left-on")
def test_the_mask_at_the_end(counting, fixed):
    def body():
        asc.set_mask_count() if counting else asc.set_vector_mask(0, 255)
        if fixed:
            asc.set_mask_norm() if counting else asc.reset_mask()
            asc.duplicate(ub(asc.float32, 64), 1.0, 5, 1, 1, 8)  # a call's own mask is not the kernel's to put back

    run(body)


@pytest.mark.parametrize(("dtype", "part", "whole"), [("float16", 100, 128), ("float16", 64, 128), ("float32", 63, 64)])
@twins("mask-left-on")
def test_a_mask_of_less_than_one_repeat(dtype, part, whole, fixed):
    run(lambda: asc.set_vector_mask(whole if fixed else part, dtype=getattr(asc, dtype)))


@pytest.mark.parametrize("waiters", [0, 1])
@twins("cross-core-flag-left-up")
def test_a_cross_core_flag_at_the_end(waiters, fixed):
    def body():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(1, 2, PipeID.PIPE_FIX)
        elif fixed or asc.get_sub_block_idx() < waiters:
            asc.cross_core_wait_flag(1)

    run(body, **MIX)


def test_a_flag_left_up_fails_the_launch_under_strict_and_frees_its_cores(settings):
    settings(strict=True)
    with pytest.raises(HardwareError, match=r"(?s)cross-core flag 2 set.*test_one_core.py"):
        run(lambda: asc.cross_core_set_flag(2, 0, PipeID.PIPE_V), blocks=48, **VECTORS)
    run(lambda: asc.sync_all(), blocks=48, **VECTORS)


@twins("sync-needs-mix")
def test_a_cross_core_flag_needs_a_mix_type(fixed):
    def body():
        asc.cross_core_set_flag(1, 0, PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(1)

    run(body, blocks=2, **VECTORS if fixed else {})


@pytest.mark.parametrize("kind", ["AIV_ONLY", "MIX_AIV_1_0", "AIC_ONLY", "MIX_AIC_1_0"])
def test_sync_all_needs_a_mix_type_only_on_cube_cores(kind):
    with breaks(*["sync-needs-mix"] * (kind == "AIC_ONLY")):
        run(lambda: asc.sync_all(), blocks=2, kernel_type=asc.KernelType[kind])


@twins("sync-mode")
def test_the_scalar_pipe_signals_only_in_mode_4(on_950, fixed):
    def body():
        asc.cross_core_set_flag(1, 0, PipeID.PIPE_V if fixed else PipeID.PIPE_S)
        asc.cross_core_wait_flag(1)

    run(body, **VECTORS)


@twins("sync-mode")
def test_mode_4_needs_two_vector_cores(on_950, fixed):
    def body():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(1, 4, PipeID.PIPE_S)
        elif asc.get_sub_block_idx() == 0:
            asc.cross_core_wait_flag(1, 4, PipeID.PIPE_V)

    run(body, kernel_type=KernelType.MIX_AIC_1_2 if fixed else KernelType.MIX_AIC_1_1)


@pytest.mark.parametrize(("is_aiv_only", "taken", "free"), [(True, 14, 13), (False, 11, 14), (False, 13, 10)])
@twins("cross-core-flag-clash")
def test_the_flags_of_sync_all(is_aiv_only, taken, free, fixed):
    def body(flag):
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(flag, 2, PipeID.PIPE_FIX)
        asc.sync_all(is_aiv_only)
        if asc.ascend_is_aiv():
            asc.cross_core_wait_flag(flag)

    run(body, free if fixed else taken, **MIX)


@pytest.mark.parametrize(("is_aiv_only", "flag"), [(True, 14), (False, 11)])
@twins("cross-core-flag-clash")
def test_each_kind_of_core_has_its_own_flags(is_aiv_only, flag, fixed):
    def body():
        if asc.ascend_is_aiv() == (is_aiv_only != fixed):
            asc.cross_core_set_flag(flag, 0, PipeID.PIPE_MTE2)
            asc.cross_core_wait_flag(flag)
        if asc.ascend_is_aiv() or not is_aiv_only:
            asc.sync_all(is_aiv_only)

    run(body, **MIX)


def matmul(dtype=asc.float32, is_trans=False):
    kind = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, dtype, is_trans)
    made = asc.adv.Matmul(kind, kind, kind)
    sizes = dict.fromkeys(["m", "n", "k_a", "k_b", "base_m", "base_n", "base_k"], 16)
    sizes |= dict.fromkeys(["single_core_m", "single_core_n", "single_core_k"], 16)
    asc.adv.register_matmul(asc.TPipe(), None, made, asc.adv.TCubeTiling(used_core_num=1, **sizes))
    return made


@twins("cross-core-flag-clash")
def test_the_flags_of_a_matmul(fixed):
    def body(flag):
        matmul()
        asc.cross_core_set_flag(flag, 1, PipeID.PIPE_V)
        asc.cross_core_wait_flag(flag)

    run(body, 2 if fixed else 1, **MIX)


@twins("cross-core-flag-clash")
def test_flag_15_is_free_once_a_matmul_is_registered(fixed):
    def body():
        if fixed:
            matmul()
        if asc.ascend_is_aiv():
            asc.cross_core_set_flag(15, 0, PipeID.PIPE_V)
            asc.cross_core_wait_flag(15)
        if not fixed:
            matmul()

    run(body, blocks=2, **MIX)


@twins("matmul-not-awaited")
def test_an_asynchronous_product(fixed):
    def body(a, c):
        product = matmul()
        product.set_tensor_a(gm(a))
        product.set_tensor_b(gm(a))
        product.iterate_all(gm(c), sync=False, wait_iterate_all=True)
        if fixed:
            product.wait_iterate_all()

    run(body, np.ones(256, np.float32), np.zeros(256, np.float32), kernel_type=KernelType.MIX_AIC_1_1)


def test_a_cube_core_need_not_wait_for_its_own_product():
    def body(a, c):
        product = matmul()
        product.set_tensor_a(gm(a))
        product.set_tensor_b(gm(a))
        product.iterate_all(gm(c), sync=False, wait_iterate_all=True)

    a, c = np.ones(256, np.float32), np.zeros(256, np.float32)
    with breaks():
        run(body, a, c, kernel_type=KernelType.AIC_ONLY, matmul_cube_only=True)
    assert (c == 16).all()


class Marked(sk.Struct):
    out: sk.GM_ADDR


@pytest.mark.parametrize("lacking", ["force", "SkInit"])
@twins("early-start-off")
def test_an_early_start_in_a_sub_function(settings, lacking, fixed):
    @sk.vector
    def by_hand(args: Marked, system: sk.SkSystemArgs):
        if fixed or lacking != "SkInit":
            system.SkInit()
        asc.set_next_task_start(force=fixed or lacking != "force")

    settings(chip="A3")
    sk.SK_BIND(kernel := asc.jit(lambda out: None), sk.Mask.EARLY_START_SET, by_hand)
    with sk.scope("test"):
        for _ in range(2):
            kernel[1](np.zeros(1, np.uint8))


@twins("matmul-setup")
def test_a_transpose_that_the_type_does_not_declare(fixed):
    run(lambda a: matmul().set_tensor_a(gm(a), not fixed), np.ones(256, np.float32), **MIX)


@pytest.mark.parametrize("repair", ["transpose", "float16"])
@twins("matmul-setup")
def test_only_16_bit_floats_may_leave_out_a_declared_transpose(repair, fixed):
    a = np.ones(256, np.float16 if fixed and repair == "float16" else np.float32)
    dtype, transpose = getattr(asc, a.dtype.name), fixed and repair == "transpose"
    run(lambda a: matmul(dtype, True).set_tensor_a(gm(a), transpose), a, **MIX)


def flag(event, number):
    asc.set_flag(event, number)
    asc.wait_flag(event, number)


@pytest.mark.parametrize("number", [6, 7])
@twins("reserved-event-id")
def test_the_last_two_event_ids(number, fixed):
    def body():
        pipe = asc.TPipe()
        for _ in range(number if fixed else 0):
            pipe.alloc_event_id(HardEvent.V_S)
        flag(HardEvent.V_S, pipe.fetch_event_id(HardEvent.V_S) if fixed else number)

    run(body)


@twins("no-such-event")
def test_an_event_between_the_kinds_of_core(fixed):
    run(lambda: flag(HardEvent.M_FIX if fixed else HardEvent.M_V, 0), **MIX)


@twins("flag-clash")
def test_a_literal_id_beside_a_queue(fixed):
    def body():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, 1, 32)
        queue.enque(queue.alloc_tensor(asc.float32))
        flag(HardEvent.MTE2_V, pipe.fetch_event_id(HardEvent.MTE2_V) if fixed else 0)
        queue.free_tensor(queue.deque(asc.float32))

    run(body)


# The sizes are worked by hand from the vendor's formulas, for 200 repeats of float32.
@pytest.mark.parametrize(
    ("call", "form", "needed"),
    [
        ("reduce_sum", (64, 200, 8), 200),
        ("reduce_max", (12800,), 400),
        ("reduce_min", (12800, True), 400 + 16 + 8),
        ("reduce_max", (12801,), 400),  # a tail takes no more room
        ("reduce_min", (12801, True), 400 + 16 + 8),
    ],
)
@twins("scratch-too-small")
def test_the_size_of_a_reductions_scratch(call, form, needed, fixed):
    def body():
        scratch = ub(asc.float32, needed if fixed else needed - 8, 66560)
        getattr(asc, call)(ub(asc.float32, 8, 65536), ub(asc.float32, 12864), scratch, *form)

    run(body)


@pytest.mark.parametrize("repair", ["another buffer", "written again", "a sum by count", "the result"])
@twins("scratch-holds-data")
def test_data_in_a_reductions_scratch(repair, fixed):
    def body(out):
        values, kept, spare = ub(asc.float32, 1024), ub(asc.float32, 64, 8192), ub(asc.float32, 64, 9216)
        how = repair if fixed else None
        asc.duplicate(kept, 5.0, 64)
        asc.duplicate(values, 1.0, 1024)
        call = asc.reduce_sum if how == "a sum by count" else asc.reduce_max
        call(kept if how == "the result" else spare, values, spare if how == "another buffer" else kept, 1024)
        if how == "written again":
            asc.duplicate(kept, 5.0, 8)
        asc.data_copy(gm(out), kept, 8)

    run(body, np.zeros(8, np.float32))


@pytest.mark.parametrize(
    ("call", "form", "repaired"),
    [
        ("reduce_max", (64,), (64, True)),
        ("reduce_min", (65, True), (64, True)),
        ("reduce_sum", (64, 1, 8), (64,)),
    ],
)
@twins("scratch-holds-data")
def test_which_reductions_of_one_repeat_use_their_scratch(call, form, repaired, fixed):
    def body(out):
        asc.duplicate(values := ub(asc.float32, 128), 1.0, 128)
        asc.duplicate(kept := ub(asc.float32, 8, 1024), 5.0, 8)
        getattr(asc, call)(ub(asc.float32, 8, 2048), values, kept, *repaired if fixed else form)
        asc.data_copy(gm(out), kept, 8)

    run(body, np.zeros(8, np.float32))


@pytest.mark.parametrize("call", ["tanh", "sort"])
@twins("scratch-holds-data")
def test_data_in_another_calls_scratch(call, fixed):
    def body(out):
        kept, spare, values, result = (ub(asc.float32, 128, 512 * at) for at in range(4))
        asc.duplicate(kept, 5.0, 128)
        if call == "sort":
            asc.sort(result, values, ub(asc.uint32, 64, 2048), spare if fixed else kept, 2, True)
        else:
            asc.adv.tanh(result, values, 64, spare if fixed else kept)
        asc.data_copy(gm(out), kept, 8)

    run(body, np.zeros(8, np.float32))


@pytest.mark.parametrize("repeats", [1, 2])
@twins("scratch-too-small")
def test_the_size_of_a_full_sorts_scratch(repeats, fixed):
    def body():
        scratch = ub(asc.float32, 64 * repeats - (0 if fixed else 8), 2048)  # a repeat has 32 records of 8 bytes
        asc.sort(ub(asc.float32, 128), ub(asc.float32, 64, 512), ub(asc.uint32, 64, 1024), scratch, repeats, True)

    run(body)


def test_select_leaves_all_of_a_950s_ub_to_the_kernel(on_950):
    def body():
        tile, bits = ub(asc.float32, 64, this_npu().chip().memories["UB"] - 256), ub(asc.uint8, 32)
        asc.set_cmp_mask(bits)
        asc.select(tile, bits, tile, 1, asc.BinaryRepeatParams())

    with breaks():
        run(body)


@twins("narrowed-integer")
def test_a_cube_core_keeps_five_bits_of_a_flag_in_mode_4(on_950, fixed):
    def body():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(18 if fixed else 50, 4, PipeID.PIPE_FIX)
        elif asc.get_sub_block_idx() == 1:
            asc.cross_core_wait_flag(2, 4, PipeID.PIPE_V)

    run(body, **MIX)


@twins("select-scratch")
def test_a_buffer_in_the_top_of_ub(fixed):
    def body():
        tile = ub(asc.float32, 64, (184 << 10) - (256 if fixed else 224))
        asc.select(tile, ub(asc.uint8, 32), tile, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)

    run(body)


@twins("ignored-mask")
def test_a_mask_for_compare_in_counter_mode(fixed):
    def body():
        tile = ub(asc.float32, 128)
        asc.set_mask_count()
        asc.compare(ub(asc.uint8, 32, 512), tile, tile, asc.CMPMODE.EQ, 64 if fixed else 8, 2, asc.BinaryRepeatParams())
        asc.set_mask_norm()

    run(body)


@twins("ignored-mask")
def test_a_mask_for_compare(fixed):
    def body():
        tile = ub(asc.float32, 64)
        asc.compare(ub(asc.uint8, 32, 256), tile, tile, asc.CMPMODE.EQ, 64 if fixed else 8, 1, asc.BinaryRepeatParams())

    run(body)


@pytest.mark.parametrize(("chip", "masked"), [("A2", 255), ("950", 0)])
def test_the_masked_bits_of_the_compare_register(settings, chip, masked):
    def body(out):
        tile, bits = ub(asc.float32, 64), ub(asc.uint8, 32, 256)
        asc.duplicate(tile, 1.0, 64)
        asc.set_mask_count()
        asc.compare(tile, tile, asc.CMPMODE.EQ, [200, 0], asc.BinaryRepeatParams())  # one repeat all the same
        asc.set_mask_norm()
        asc.compare(tile, tile, asc.CMPMODE.NE, 8, asc.BinaryRepeatParams())
        asc.get_cmp_mask(bits)
        asc.data_copy(gm(out), bits, 32)

    settings(chip=chip)
    run(body, out := np.zeros(32, np.uint8))
    assert out[:16].tolist() == [0] + [masked] * 7 + [0] * 8


@pytest.mark.parametrize("huge", [[0x33333333, 0], [2**32 + 64, 0], 2**24, -1], ids=str)
@twins("ignored-mask")
def test_a_huge_mask_for_compare_in_counter_mode(huge, fixed):
    def body():
        tile, mask = ub(asc.float32, 64), [64, 0] if fixed else huge
        asc.set_mask_count()
        asc.compare(ub(asc.uint8, 32, 256), tile, tile, asc.CMPMODE.EQ, mask, 1, asc.BinaryRepeatParams())
        asc.set_mask_norm()

    run(body)


def test_a_950s_comparison_of_no_lane_writes_zeros(on_950):
    def body(out):
        asc.duplicate(tile := ub(asc.float32, 64), 1.0, 64)
        asc.duplicate(bits := ub(asc.uint8, 32, 256), 255, 32)
        asc.compare(bits, tile, tile, asc.CMPMODE.EQ, 0, 1, asc.BinaryRepeatParams())
        asc.data_copy(gm(out), bits, 32)

    run(body, out := np.zeros(32, np.uint8))
    assert out.tolist() == [0] * 8 + [255] * 24


def test_a_comparison_into_a_tensor_takes_a_mask_that_is_too_wide():
    def body(out):
        asc.duplicate(tile := ub(asc.float32, 128), 1.0, 128)
        asc.compare_scalar(bits := ub(asc.uint8, 32, 512), tile, 1.0, asc.CMPMODE.EQ, 128, 2, asc.UnaryRepeatParams())
        asc.data_copy(gm(out), bits, 32)

    with breaks():
        run(body, out := np.zeros(32, np.uint8))
    assert out[:16].tolist() == [255] * 16


def test_a_comparison_into_the_register_obeys_its_mask():
    def body(out):
        tile, bits = ub(asc.float32, 64), ub(asc.uint8, 32, 256)
        asc.duplicate(tile, 1.0, 64)
        asc.compare(tile, tile, asc.CMPMODE.EQ, 12, asc.BinaryRepeatParams())
        asc.get_cmp_mask(bits)
        flag(HardEvent.V_MTE3, 0)
        asc.data_copy(gm(out), bits, 32)

    with breaks():
        run(body, out := np.zeros(32, np.uint8))
    assert out[:8].tolist() == [0xFF, 0x0F, 0, 0, 0, 0, 0, 0]


class Narrow(asc.Struct):
    size = asc.Field(asc.uint32, 0)


@twins("narrowed-integer")
def test_a_field_that_loses_bits(fixed):
    def body(state, size):
        state.size = -1
        state.size = size.cast(asc.uint32) if fixed else size
        assert state.size == 5

    run(body, Narrow(), np.uint64(2**32 + 5))


@twins("size-not-given")
def test_the_size_of_a_global_tensor(fixed):
    def body(x):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(x, 3 if fixed else None)
        assert tensor.get_size() == 3 * fixed

    run(body, np.zeros(3, np.int32))


@twins("partial-block")
def test_a_copy_that_drops_its_tail(fixed):
    run(lambda x: asc.data_copy(ub(asc.float32, 16), gm(x), 16 if fixed else 12), np.zeros(16, np.float32))


@pytest.mark.parametrize("repair", ["one row", "spread"])
@twins("rows-in-ub")
def test_a_packed_column_stored_as_rows(repair, fixed):
    def body(x, out):
        rows, maxima = ub(asc.float32, 1024, 1024), ub(asc.float32, 256)
        asc.data_copy(rows, gm(x), 1024)
        stride = 8 if fixed and repair == "spread" else 1
        asc.whole_reduce_max(maxima, rows, 64, 16, stride, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
        shape = (1, 64) if fixed and repair == "one row" else (16, 4)
        asc.data_copy_pad(gm(out), maxima, asc.DataCopyExtParams(*shape, 0, 0))

    x, out = np.random.default_rng(0).random((16, 64), np.float32), np.zeros(16, np.float32)
    run(body, x, out)
    assert np.array_equal(out, x.max(axis=1)) == fixed


@asc.jit
def mark(out):
    gm(out).set_value(0, 7)


@pytest.mark.parametrize("repair", ["stream", "device", "no stream", "a blocking launch", "pyasc"])
@twins("null-stream")
def test_a_launch_on_the_null_stream(repair, fixed):
    from pyshmem.device.asc.lib import runtime

    how, buffer, out = repair if fixed else None, host.aclrtMalloc(4), np.zeros(1, np.uint8)
    mark[1 if how == "no stream" else (1, runtime.current_stream() if how == "pyasc" else None)](buffer)
    host.aclrtMemset(host.aclrtMalloc(4), 4, 0, 4)
    if how == "stream":
        host.aclrtSynchronizeStream(None)
    elif how == "device":
        host.aclrtSynchronizeDevice()
    elif how == "a blocking launch":
        mark[1](out)
    host.aclrtMemcpy(out, 1, buffer, 1, host.ACL_MEMCPY_DEVICE_TO_HOST)
    assert out[0] == 7


@twins("null-stream")
def test_an_asynchronous_memset_on_the_null_stream(fixed):
    buffer, out = host.aclrtMalloc(4), np.zeros(4, np.uint8)
    host.aclrtMemsetAsync(buffer, 4, 9, 4, None)
    (host.aclrtMemcpyAsync if fixed else host.aclrtMemcpy)(out, 4, buffer, 4, host.ACL_MEMCPY_DEVICE_TO_HOST)
    host.aclrtMemset(buffer, 4, 0, 4 * fixed)


# What hardware accepts


@pytest.mark.parametrize(
    ("call", "dtype"),
    [("reduce_sum", dtype) for dtype in ("int32", "uint32", "int64", "uint64")]
    + [(call, dtype) for call in ("reduce_max", "reduce_min") for dtype in ("int16", "uint16", "int32", "uint64")],
)
def test_a_950_reduces_integers(on_950, call, dtype):
    def body(x, out):
        values, result = ub(x.dtype, 320), ub(x.dtype, 16, 4096)
        asc.data_copy(values, gm(x), 320)
        getattr(asc, call)(result, values, ub(x.dtype, 64, 8192), 301)
        gm(out).set_value(0, result.get_value(0))

    limits = np.iinfo(dtype)
    x, out = np.random.default_rng(1).integers(limits.min, limits.max, 320, dtype), np.zeros(1, dtype)
    with breaks(*["chip-lacks-it"] * (call == "reduce_sum" and x.itemsize == 4)):
        run(body, x, out)
    assert out[0] == {"reduce_sum": np.add, "reduce_max": np.maximum}.get(call, np.minimum).reduce(x[:301], dtype=dtype)


def test_a_masked_repeat_of_integers_ignores_its_other_lanes(on_950):
    def body(x, out):
        values, result = ub(asc.int32, 128), ub(asc.int32, 8, 4096)
        asc.data_copy(values, gm(x), 128)
        asc.whole_reduce_max(result, values, 5, 2, 1, 1, 8)
        asc.whole_reduce_sum(result[4:], values, 5, 2, 1, 1, 8)
        asc.data_copy_pad(gm(out), result, asc.DataCopyExtParams(1, 24))

    out = np.zeros(6, np.int32)
    run(body, np.arange(-200, -72, dtype=np.int32), out)
    assert out.tolist() == [-196, 4, -132, 4, -990, -670]


def test_a_910_reduces_no_integers():
    with pytest.raises(WrongType, match="PYSHMEM_CHIP=950"):
        run(lambda: asc.reduce_sum(ub(asc.int32, 8, 512), ub(asc.int32, 64), ub(asc.int32, 64, 1024), 64))


@pytest.mark.parametrize(("gap", "starts"), [(-32, [0, 0, 0]), (-24, [0, 2, 4])])
def test_a_950_loads_blocks_that_overlap(settings, gap, starts):
    def body(x, out, gap):
        tile = ub(asc.float32, 24)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(3, 32, gap, 0), asc.DataCopyPadExtParams(asc.float32))
        asc.data_copy(gm(out), tile, 24)

    x, out = np.arange(12, dtype=np.float32), np.zeros((3, 8), np.float32)
    with pytest.raises(InvalidArgument, match="src_stride"):
        run(body, x, out, gap)
    settings(chip="950")
    run(body, x, out, gap)
    assert out.tolist() == [list(range(start, start + 8)) for start in starts]
    with pytest.raises(InvalidArgument, match="src_stride"):
        run(body, x, out, -36)


def test_more_than_4095_blocks_are_a_warning_on_a_950(settings):
    def body(x, out, blocks=4096):
        tile, shape = ub(asc.int32, 8 * 4096), asc.DataCopyExtParams(blocks, 4, 0, 0)
        asc.data_copy_pad(tile, gm(x), shape, asc.DataCopyPadExtParams(asc.int32))
        asc.data_copy_pad(gm(out), tile, shape)

    x, out = np.arange(4096, dtype=np.int32), np.zeros(4096, np.int32)
    with pytest.raises(InvalidArgument, match="block_count"):
        run(body, x, out)
    settings(chip="950")
    with breaks():
        run(body, x, out, 4095)
    with breaks("too-many-rows"):
        run(body, x, out)
    assert np.array_equal(out, x)


@pytest.mark.parametrize(("chip", "ticks"), [("910B", 50_000), ("950", 1_000_000)])
def test_the_system_counter_runs_at_the_chips_rate(settings, monkeypatch, chip, ticks):
    settings(chip=chip)
    monkeypatch.setattr(time, "perf_counter_ns", lambda: 1_000_000)
    seen = []
    run(lambda: seen.append(asc.get_system_cycle()))
    assert seen == [ticks]


def test_a_select_by_the_compare_register_uses_no_scratch():
    def body():
        asc.duplicate(tile := ub(asc.float32, 64, 184 << 10), 1.0, 64)
        asc.duplicate(bits := ub(asc.uint16, 16), 0, 16)
        asc.set_cmp_mask(bits)
        asc.select(tile, bits, tile, 1, asc.BinaryRepeatParams())

    with breaks():
        run(body)


@twins("scratch-holds-data")
@pytest.mark.parametrize(
    ("repeats", "written", "spared"),
    [(2, 3, 4), (2, 8, 7), (2, 9, 10), (33, 80, 76), (1025, 2136, 2132), (1025, 2137, 2138)],
)
def test_each_round_of_a_reduction_with_an_index_writes_its_own_part_of_the_scratch(repeats, written, spared, fixed):
    # 1025 repeats give rounds of 2050, 66, 4 and 2 floats, which start at 0, 2056, 2128 and 2136.
    def body():
        asc.duplicate(values := ub(asc.float32, 64), 1.0, 64)
        asc.duplicate(kept := ub(asc.float32, 2200, 1024), 7.0, 2200)
        asc.reduce_max(ub(asc.float32, 8, 512), values, kept, 64, repeats, 0, True)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        kept.get_value(spared if fixed else written)

    run(body)


def test_the_calls_that_need_no_world():
    def body():
        device.aclshmemx_set_mte_config(1024, 1024, 0)
        device.aclshmemx_sdma_quiet(ub(asc.uint8, 64), 0)
        ended.append(True)

    ended = []
    with breaks():
        run(body)
    assert ended
