"""Flags and barriers, where the chips and the kinds of core differ."""

import time

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, observed, run, ub

import pyshmem
from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.device import pypto as pl
from pyshmem.device.asc import HardEvent, KernelType, PipeID
from pyshmem.device.asc import cross_core_set_flag as signal
from pyshmem.device.asc import cross_core_wait_flag as wait
from pyshmem.errors import Deadlock, KernelError
from pyshmem.events.kinds import Drain, Release

MIX, CUBES = {"kernel_type": KernelType.MIX_AIC_1_2}, {"kernel_type": KernelType.MIX_AIC_1_0}
FIX, MTE3, V = PipeID.PIPE_FIX, PipeID.PIPE_MTE3, PipeID.PIPE_V
pytestmark = pytest.mark.usefixtures("nothing_is_queued")


@pytest.fixture
def on_950(settings):
    settings(chip="950")


def signal_both(flag, mode, pipe=FIX):
    for each in (flag, flag + 16) if mode == 4 else (flag,):
        signal(each, mode, pipe)


def meet(pipe):
    signal(1, 0, pipe)
    wait(1)


def flag(event, number):
    asc.set_flag(event, number)
    asc.wait_flag(event, number)


@twins("cube-sync-all")
def test_sync_all_is_no_barrier_of_a_950s_cube_cores(on_950, fixed):
    order = []

    def body():
        order.append("before")
        meet(FIX) if fixed else asc.sync_all()
        order.append("after")

    run(body, blocks=2, **CUBES)
    assert order == ["before", "before", "after", "after"]


@pytest.mark.parametrize(("chip", "cubes", "rules"), [("A3", 1, ["cube-sync-all"]), ("A3", 2, []), ("950", 1, [])])
def test_all_cube_cores_or_none_call_sync_all(settings, chip, cubes, rules):
    def body():
        if asc.ascend_is_aiv() or asc.get_block_idx() < cubes:
            asc.sync_all()

    settings(chip=chip)
    with breaks(*rules):
        run(body, blocks=2, **MIX)


@pytest.mark.pes(1)
@twins("cube-sync-all")
def test_the_same_holds_for_aclshmems_vector_barrier(fixed):
    def body():
        device.util_set_ffts_config(0)
        if asc.ascend_is_aiv() or not (fixed or asc.get_block_idx()):
            device.aclshmemx_barrier_all_vec()

    run(body, blocks=2, **MIX)


@twins("cross-core-flag-clash")
def test_the_flag_of_sync_all_on_cube_cores(fixed):
    def body(number):
        signal(number, 0, FIX)
        asc.sync_all()
        wait(number)

    run(body, 10 if fixed else 14, **CUBES)


@pytest.mark.parametrize(("set_mode", "wait_mode"), [(4, 0), (2, 4)])
@twins("sync-mode")
def test_mode_4_has_flags_of_its_own(on_950, set_mode, wait_mode, fixed):
    def body():
        signal_both(1, set_mode) if asc.ascend_is_aic() else wait(1, set_mode if fixed else wait_mode, V)

    run(body, blocks=2, **MIX)


def test_a_wait_in_the_wrong_mode_keeps_up_with_many_sets(on_950):
    def body():
        for _ in range(20):
            signal_both(1, 4) if asc.ascend_is_aic() else wait(1)

    with breaks("sync-mode", "flag-count"):
        run(body, **MIX)


def test_one_id_has_a_counter_in_mode_4_and_another_outside_it(on_950):
    def body():
        if asc.ascend_is_aic():
            for mode in [2, 4] * 8:
                signal_both(1, mode)
            signal(2, 2, FIX)
        else:
            wait(2)
            for mode in [4, 2] * 8:
                wait(1, mode, V)

    with breaks():
        run(body, **MIX)


@pytest.mark.parametrize(("is_aiv_only", "number", "taken", "free"), [(True, 14, 2, 4), (False, 12, 4, 2)])
@twins("cross-core-flag-clash")
def test_the_flags_of_sync_all_on_a_950(on_950, is_aiv_only, number, taken, free, fixed):
    def body(mode):
        if asc.ascend_is_aic():
            signal_both(number, mode)
        asc.sync_all(is_aiv_only)
        if asc.ascend_is_aiv():
            wait(number, mode, V)

    run(body, free if fixed else taken, **MIX)


@twins("sync-mode")
def test_a_950s_cube_core_cannot_signal_on_mte3(on_950, fixed):
    run(lambda: signal(1, 2, FIX if fixed else MTE3) if asc.ascend_is_aic() else wait(1, 2, V), **MIX)


@twins("sync-mode")
def test_nor_can_it_in_a_kernel_of_cube_cores(on_950, fixed):
    run(lambda: meet(FIX if fixed else MTE3), blocks=2, **CUBES)


def test_calls_for_the_other_kind_of_core_need_no_branch(on_950):
    def body():
        for _ in range(20):
            signal(1, 2, MTE3)  # from the vector cores
            wait(1, 2, FIX)
            signal_both(2, 4)  # and back, with an id that only a cube core has
            wait(2, 4, MTE3)
        signal(14, 0, FIX)
        wait(14, 0, FIX)
        asc.sync_all()

    with breaks():
        run(body, **MIX)


@twins("narrowed-integer")
def test_a_vector_core_has_16_flags_in_mode_4(on_950, fixed):
    run(lambda: signal_both(1, 4) if asc.ascend_is_aic() else wait(1 if fixed else 17, 4, V), **MIX)


@pytest.mark.parametrize(("chip", "number"), [("A3", 11), ("A3", 13), ("950", 13)])
@twins("cross-core-flag-clash")
def test_the_flags_of_pyptos_sync_all(settings, chip, number, fixed):
    @pl.jit
    def kernel(number):
        with pl.section_cube():
            pl.system.set_cross_core(pipe=pl.PipeType.FIX, event_id=number)
            pl.system.sync_all()
        with pl.section_vector():
            pl.system.sync_all()
            pl.system.wait_cross_core(pipe=pl.PipeType.V, event_id=number)

    settings(chip=chip)
    kernel[2](10 if fixed else number)


@pytest.mark.parametrize("mode", [pl.CrossCoreSyncMode.INTRA_BLOCK, pl.CrossCoreSyncMode.UNICAST_BLOCK])
def test_a_flag_for_a_section_that_the_kernel_lacks(on_950, mode):
    @pl.jit
    def kernel():
        with pl.section_cube():
            pl.system.set_cross_core(pipe=pl.PipeType.FIX, event_id=1, sync_mode=mode)

    with pytest.raises(KernelError, match="a section of each kind"):
        kernel()


class Arguments(sk.Struct):
    out: sk.GM_ADDR


def fuse_twice(sub_function, mask):
    sk.SK_BIND(kernel := asc.jit(lambda out: None), mask, sub_function)
    with sk.scope("test"):
        for _ in range(2):
            kernel[1](np.zeros(1, np.uint8))


@twins("cross-core-flag-clash")
def test_the_flags_of_an_early_start(settings, fixed):
    @sk.vector
    def by_hand(args: Arguments, system: sk.SkSystemArgs):
        system.SkInit()
        asc.set_next_task_start(force=True)
        signal(10 if fixed else 14, 0, V)
        wait(10 if fixed else 14)

    settings(chip="A3")
    fuse_twice(by_hand, sk.Mask.EARLY_START_SET)


def test_an_early_start_that_the_mask_leaves_out_needs_no_force(settings):
    @sk.vector
    def by_hand(args: Arguments):
        asc.set_next_task_start()

    settings(chip="A3")
    with breaks() as seen:
        fuse_twice(by_hand, sk.Mask.DISABLE_DCCI)
    assert "lacks bit 2" in str(seen[0].message)


@pytest.mark.parametrize(
    ("chip", "event", "is_dropped"),
    [("A3", "V_MTE2", True), ("950", "MTE3_MTE2", True), ("950", "S_MTE3", True), ("A3", "MTE3_MTE2", False)],
)
def test_a_flag_that_a_cube_core_drops_is_not_left_up(settings, chip, event, is_dropped):
    settings(chip=chip, lenient=True)
    with breaks(*[] if is_dropped else ["flag-left-up"]):
        run(lambda: asc.set_flag(HardEvent[event], 0), **CUBES)


@pytest.mark.parametrize("event", ["MTE3_MTE1", "MTE1_MTE3", "FIX_MTE3"])
@twins("no-such-event")
def test_the_events_that_only_a_950_lacks(settings, event, fixed):
    settings(chip="A3" if fixed else "950")
    run(lambda: flag(HardEvent[event], 0), **CUBES)


@pytest.mark.parametrize("chip", ["A3", "950"])
@twins("flag-clash")
def test_the_flags_that_a_tpipe_sets_on_a_cube_core(settings, chip, fixed):
    def body():
        pipe = asc.TPipe()
        flag(HardEvent.M_MTE1, pipe.fetch_event_id(HardEvent.M_MTE1) if fixed else 2)

    settings(chip=chip)
    run(body, **CUBES)


def test_a_kernel_may_borrow_those_flags_but_must_set_them_again():
    def body(gives_back):
        asc.TPipe()
        asc.wait_flag(HardEvent.M_MTE1, 0)
        if gives_back:
            asc.set_flag(HardEvent.M_MTE1, 0)

    with breaks():
        run(body, True, **CUBES)
    with pytest.raises(Deadlock, match="M_MTE1, 0 at the end of its TPipe"):
        run(body, False, **CUBES)


@twins("reserved-event-id")
def test_only_an_id_that_the_tpipe_gave_out_is_excused(fixed):
    def body():
        pipe = asc.TPipe()
        for _ in range(6):
            pipe.alloc_event_id(HardEvent.V_S)
        fetched = pipe.fetch_event_id(HardEvent.V_S)
        pipe.release_event_id(0, HardEvent.V_S)
        flag(HardEvent.V_S, fetched if fixed else 7)

    run(body)


@pytest.mark.parametrize("how", ["made", "reset"])
def test_a_tpipe_resets_the_atomic_mode_and_the_mask(how):
    def body(out):
        reset = asc.TPipe if how == "made" else asc.TPipe().reset
        asc.duplicate(ones := ub(asc.float32, 8), 1.0, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.set_atomic_add(asc.float32)
        asc.set_mask_count()
        asc.data_copy(gm(out), ones, 8)
        reset()
        asc.data_copy(gm(out)[8:], ones, 8)

    with breaks():
        run(body, out := np.full(16, 100, np.float32))
    assert out.tolist() == [101] * 8 + [1] * 8


def enqueued(count):
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, count)
    pipe.init_buffer(queue, count, 32)
    for _ in range(count):
        queue.enque(queue.alloc_tensor(asc.float32))
    return queue


@twins("flag-left-up")
def test_an_enque_with_no_deque(settings, fixed):
    def body():
        queue = enqueued(1)
        if fixed:
            queue.deque(asc.float32)

    settings(lenient=True)
    run(body)


def test_the_queues_of_a_950s_vector_core_set_no_flags(on_950):
    def body():
        enqueued(20)
        assert asc.get_tpipe_ptr().fetch_event_id(HardEvent.MTE2_V) == 0
        flag(HardEvent.MTE2_V, 0)

    with breaks():
        run(body)


@twins("sync-mode")
def test_a_barrier_of_cube_cores_on_mte3_in_a_mix_kernel(on_950, fixed):
    def body(pipe):
        if asc.ascend_is_aic():
            signal(1, 0, pipe)
            wait(1, 0, pipe)

    run(lambda: body(FIX if fixed else MTE3), blocks=2, **MIX)


@twins("sync-mode")
def test_a_flag_that_a_dropped_wait_leaves_up(on_950, fixed):
    def body():
        signal(1, 2, MTE3 if asc.ascend_is_aiv() else FIX)
        wait(1, 2, FIX if fixed and asc.ascend_is_aic() else MTE3)

    run(body, **MIX)


@pytest.mark.pes(1)
@twins("cube-sync-all")
def test_a_vector_barrier_counts_as_two_calls_of_sync_all(fixed):
    def body():
        device.util_set_ffts_config(0)
        if asc.ascend_is_aiv() or asc.get_block_idx() == 0:
            device.aclshmemx_barrier_all_vec()
        else:
            for _ in range(2 if fixed else 1):
                asc.sync_all()

    run(body, blocks=2, **MIX)


@pytest.mark.pes(1)
@twins("no-ffts-config")
def test_a_cube_core_needs_the_ffts_config_in_a_vector_barrier(fixed):
    def body():
        if fixed or asc.ascend_is_aiv():
            device.util_set_ffts_config(0)
        device.aclshmemx_barrier_all_vec()

    run(body, **MIX)


@pytest.mark.pes(1)
@twins("cross-core-flag-clash")
def test_aclshmems_barrier_uses_flags_only_with_both_kinds_of_core(fixed):
    def body():
        device.util_set_ffts_config(0)
        signal(12, 0, V)
        wait(12, 0, V) if asc.ascend_is_aiv() else None
        device.aclshmem_barrier_all()

    run(body, kernel_type=KernelType.MIX_AIV_1_0 if fixed else KernelType.MIX_AIC_1_2)


def fuse(*subs):
    kernels = [asc.jit(lambda out: None, kernel_type=kernel_type) for _, _, kernel_type, _ in subs]
    for kernel, (sub_function, mask, _, _) in zip(kernels, subs, strict=True):
        sk.SK_BIND(kernel, mask, sub_function)
    with sk.scope("test"):
        for kernel, (*_, blocks) in zip(kernels, subs, strict=True):
            kernel[blocks](np.zeros(1, np.uint8))


@pytest.mark.parametrize(
    ("chip", "number", "rules"), [("A3", 13, ["cross-core-flag-clash"]), ("A3", 12, []), ("950", 13, [])]
)
def test_a_hand_over_to_vector_cores_uses_one_flag(settings, chip, number, rules):
    @sk.cube
    def first(args: Arguments):
        pass

    @sk.vector
    def second(args: Arguments, system: sk.SkSystemArgs):
        system.SkInit()
        asc.wait_pre_task_end(force=True)
        signal(number, 0, MTE3)
        wait(number)

    settings(chip=chip)
    with breaks(*rules):
        fuse((first, 0, KernelType.AIC_ONLY, 1), (second, sk.Mask.EARLY_START_WAIT, KernelType.AIV_ONLY, 2))


@twins("cube-sync-all")
def test_cube_cores_must_call_sync_all_in_the_same_sub_kernel(settings, fixed):
    def calling_on(cube):
        @sk.mix(1, 2)
        def by_hand(args: Arguments):
            if asc.ascend_is_aic() and (fixed or asc.get_block_idx() == cube):
                asc.sync_all()

        return by_hand, 0, KernelType.MIX_AIC_1_2, 2

    settings(chip="A3")
    fuse(calling_on(0), calling_on(1))


@twins("cross-core-flag-clash")
def test_a_widened_kernel_keeps_the_flags_that_it_was_built_with(on_950, fixed):
    @sk.mix(1, 1)
    def narrow(args: Arguments):
        if asc.ascend_is_aic():
            signal(8 if fixed else 13, 2, FIX)
        asc.sync_all(False)
        if asc.ascend_is_aiv():
            wait(8 if fixed else 13, 2, V)

    @sk.mix(1, 2)
    def wide(args: Arguments):
        pass

    fuse((narrow, 0, KernelType.MIX_AIC_1_1, 1), (wide, 0, KernelType.MIX_AIC_1_2, 1))


@pytest.mark.parametrize(
    ("chip", "pipe", "rules"), [("950", PipeID.PIPE_ALL, ["sync-mode"]), ("950", V, []), ("A3", PipeID.PIPE_ALL, [])]
)
def test_a_950_leaves_out_a_wait_on_all_pipes(settings, chip, pipe, rules):
    settings(chip=chip)
    with breaks(*rules):
        run(lambda: signal(1, 2, FIX) if asc.ascend_is_aic() else wait(1, 2, pipe), **MIX)


@twins("sync-needs-mix")
def test_pyptos_sync_all_in_a_kernel_of_cube_cores(fixed):
    @pl.jit
    def kernel():
        with pl.section_cube():
            pl.system.sync_all(core_type=pl.SyncCoreType.AIC_ONLY if fixed else pl.SyncCoreType.MIX)

    kernel[2]()


@twins("sync-needs-mix")
def test_pyptos_sync_all_waits_for_both_kinds_of_core_by_default(fixed):
    @pl.jit
    def kernel():
        with pl.section_vector():
            pl.system.sync_all(core_type=pl.SyncCoreType.AIV_ONLY) if fixed else pl.system.sync_all()

    kernel[2]()


@pytest.mark.parametrize(("event", "options"), [(HardEvent.V_V, {}), (HardEvent.FIX_FIX, CUBES)])
def test_an_event_within_one_pipe_is_a_barrier_and_no_flag(event, options):
    def body():
        asc.wait_flag(event, 0)
        asc.set_flag(event, 7)
        asc.set_flag(event, 7)

    with breaks(), observed() as events:
        run(body, **options)
    assert sum(type(each) is Drain for each in events) == (3 if options else 2)


def in_place(pipe, count=1):
    pipe.init_buffer(queue := asc.TQue(asc.TPosition.VECIN, 0), count, 32)
    return queue


def pass_one_tile(queue):
    queue.alloc_tensor(tensor := asc.LocalTensor(asc.float32))
    queue.enque(tensor)
    queue.deque(tensor)
    queue.free_tensor(tensor)


@twins("flag-clash")
def test_a_queue_of_depth_0_sets_its_flags_in_init_buffer(settings, fixed):
    def body():
        queue = in_place(pipe := asc.TPipe(), 2)
        flag(HardEvent.V_MTE2, pipe.fetch_event_id(HardEvent.V_MTE2) if fixed else 1)
        for _ in range(3):
            pass_one_tile(queue)
            assert pipe.fetch_event_id(HardEvent.MTE2_V) == pipe.fetch_event_id(HardEvent.V_MTE2) == 2
        pipe.reset()
        flag(HardEvent.V_MTE2, 0)

    settings(chip="A3")
    run(body)


@pytest.mark.parametrize(
    ("chip", "count", "rules"), [("A3", 8, []), ("A3", 9, ["flag-clash"]), ("A3", 64, ["flag-clash"]), ("950", 9, [])]
)
def test_each_buffer_at_depth_0_needs_ids_of_its_own(settings, chip, count, rules):
    def body():
        queue = in_place(asc.TPipe(), count)
        for _ in range(count):
            pass_one_tile(queue)

    settings(chip=chip)
    with breaks(*rules):
        run(body)


@pytest.mark.parametrize("how", ["alloc", "fetch", "queue"])
@twins("flag-clash")
def test_a_kernel_runs_on_when_queues_of_depth_0_keep_all_ids(settings, how, fixed):
    def body():
        queue, event = in_place(pipe := asc.TPipe(), 4 if fixed else 8), HardEvent.V_MTE2
        if how == "alloc":
            numbers = [pipe.alloc_event_id(event) for _ in range(2)]
            for call in (asc.set_flag, asc.wait_flag):
                for number in numbers:
                    call(event, number)
                pass_one_tile(queue)
            pipe.release_event_id(numbers[0], event)
            assert pipe.alloc_event_id(event) == numbers[0]
            pipe.reset()
            pipe.release_event_id(numbers[1], event)
        elif how == "fetch":
            flag(event, pipe.fetch_event_id(event))
        else:
            pipe.init_buffer(other := asc.TQue(asc.TPosition.VECIN, 1), 1, 32)
            other.enque(other.alloc_tensor(asc.float32))
            other.free_tensor(other.deque(asc.float32))

    settings(chip="A3")
    run(body)


def test_an_id_that_a_queue_shares_with_the_kernel_is_a_flag_for_each(settings):
    def body():
        in_place(pipe := asc.TPipe(), 8)
        flag(HardEvent.V_MTE2, pipe.fetch_event_id(HardEvent.V_MTE2))

    settings(chip="A3")
    with breaks("flag-clash"), observed() as events:
        run(body)
    assert len({each.key for each in events if type(each) is Release and each.pipe is V}) == 9


def test_a_reset_frees_the_event_ids():
    def body():
        pipe = asc.TPipe()
        for _ in range(9):
            assert pipe.alloc_event_id(HardEvent.V_S) == 0
            pipe.reset()
        pipe.release_event_id(0, HardEvent.V_S)

    with breaks():
        run(body)


@twins("flag-clash")
def test_a_reset_leaves_a_cube_cores_own_flags_set(fixed):
    def body():
        pipe = asc.TPipe()
        (pipe.destroy(), pipe.init()) if fixed else pipe.reset()
        pipe.init_buffer(queue := asc.TQue(asc.TPosition.A2, 1), 1, 512)
        queue.free_tensor(queue.alloc_tensor(asc.float16))

    run(body, **CUBES)


@twins("flag-clash")
def test_init_of_a_cube_cores_live_pipe(fixed):
    def body():
        pipe = asc.TPipe()
        pipe.destroy() if fixed else pipe.reset()
        pipe.init()

    run(body, **CUBES)


@pytest.mark.pes(1)
@pytest.mark.parametrize(("mode", "pipe"), [(4, FIX), (2, MTE3)])
@twins("sync-mode")
def test_a_wait_takes_a_faulty_set_while_another_core_waits_on_memory(on_950, mode, pipe, fixed):
    def body(word):
        if asc.ascend_is_aic():
            signal_both(1, 2, FIX) if fixed else signal_both(1, mode, pipe)
        elif asc.get_sub_block_idx() == 0:
            wait(1)
            device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_SET, 0)
        else:
            device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 1)
            wait(1)

    run(body, word := pyshmem.zeros(16, np.int32), **MIX)
    assert word[0] == 1


@pytest.mark.pes(2)
def test_a_wait_gets_its_own_set_although_that_needs_a_slow_peer(on_950):
    word, order = pyshmem.zeros(16, np.int32), []

    def body(word):
        if asc.ascend_is_aic():
            signal_both(1, 4)
            device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 1)
            order.append("set")
            signal(1, 2, FIX)
        else:
            wait(1, 2, V)
            order.append("waited")
            wait(1, 4, V)

    with breaks():
        if pyshmem.my_pe() == 0:
            run(body, word, **MIX)
            assert order == ["set", "waited", "waited"]
        else:
            time.sleep(0.4)  # the monitor looks several times meanwhile
            run(lambda word: device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_SET, 0), word)


@twins("sync-mode")
def test_a_wait_for_the_second_vector_core_in_the_wrong_mode(on_950, fixed):
    def body():
        if asc.ascend_is_aic():
            wait(17, 4, FIX)
        elif asc.get_sub_block_idx() or not fixed:
            signal(1, 4 if fixed else 2, MTE3)

    run(body, **MIX)


@pytest.mark.parametrize(("pipe", "rule"), [(MTE3, "sync-mode"), (FIX, "flag-count")])
def test_a_dropped_wait_is_named_when_its_counter_overflows(on_950, pipe, rule):
    def body():
        for _ in range(40):
            signal(1, 2, MTE3) if asc.ascend_is_aiv() else None
            wait(1, 2, pipe) if asc.ascend_is_aic() else None

    with breaks(rule):
        run(body, **MIX)


@twins("sync-mode")
def test_a_sub_kernel_does_not_excuse_the_dropped_calls_of_another(on_950, fixed):
    def meeting_on(is_mine, pipe):
        @sk.mix(1, 2)
        def by_hand(args: Arguments):
            if is_mine():
                meet(pipe)

        return by_hand, 0, KernelType.MIX_AIC_1_2, 2

    fuse(meeting_on(asc.ascend_is_aiv, MTE3), meeting_on(asc.ascend_is_aic, FIX if fixed else MTE3))


@pytest.mark.parametrize("drains", [False, True])
def test_pyptos_sync_all_drains_the_other_kind_of_core(drains):
    @pl.jit(auto_mutex=False)
    def kernel():
        with pl.section_vector():
            if drains:
                pl.system.sync_all(core_type=pl.SyncCoreType.AIC_ONLY)

    with observed() as events:
        kernel[1]()
    assert any(type(each) is Drain for each in events) == drains
