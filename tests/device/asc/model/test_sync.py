import warnings

import numpy as np
import pytest
from support.small_kernels import flag_of, gm, run, ub

from pyshmem.device import asc
from pyshmem.errors import Deadlock, InvalidArgument, KernelError, KernelWarning, NotModelled, OutOfBounds
from pyshmem.events.kinds import Acquire, Drain, Flush, Release

EVENT, PIPE, MIX = asc.HardEvent, asc.PipeID, asc.KernelType.MIX_AIC_1_2


@pytest.fixture(autouse=True)
def kernels_of_any_type_synchronise(fresh_pe):
    warnings.filterwarnings("ignore", ".*sync-needs-mix")


def steps(*calls):
    def kernel():
        for call, *arguments in calls:
            call(*arguments)

    return kernel


@pytest.mark.parametrize(
    ("calls", "error", "words"),
    [
        ([(asc.set_flag, EVENT.MTE2_V, 8)], InvalidArgument, r"set_flag\(MTE2_V\) must be from 0 to 7"),
        ([(asc.set_flag, EVENT.V_MTE3, 2)], KernelError, "V_MTE3, 2 is set and never waited for"),
        ([(asc.wait_flag, EVENT.MTE2_V, 1)], Deadlock, r"wait_flag\(MTE2_V, 1\)"),
        ([(asc.wait_flag, EVENT.V_S), (asc.set_flag, EVENT.V_S)], Deadlock, r"wait_flag\(V_S, 0\)"),
        ([(asc.set_flag, EVENT.V_S), (asc.set_flag, EVENT.V_S)], KernelError, "V_S, 0 is set again"),
        ([(asc.wait_flag, EVENT.MTE2_V), (asc.set_flag, EVENT.MTE2_V)], NotModelled, "holds only pipe V"),
        ([(asc.set_flag, PIPE.PIPE_V)], InvalidArgument, "member of asc.HardEvent"),
        ([(asc.pipe_barrier, PIPE.PIPE_S)], InvalidArgument, "PIPE_S"),
        ([(asc.sync_all, False)], Deadlock, "needs cube and vector cores"),
        ([(asc.cross_core_set_flag, 0, 0, PIPE.PIPE_S)], InvalidArgument, "cannot follow PIPE_S"),
        ([(asc.cross_core_set_flag, 0, 4, PIPE.PIPE_V)], InvalidArgument, r"modes \(0, 1, 2\)"),
        ([(asc.cross_core_set_flag, 0, 2, PIPE.PIPE_V)], KernelError, "AIV_ONLY"),
        ([(asc.cross_core_set_flag, 3, 0, PIPE.PIPE_V)] * 16, KernelError, "more than 15 times"),
        ([(asc.cross_core_wait_flag, 3, 0, PIPE.PIPE_V)], Deadlock, "no core has set it"),
        ([(asc.trap,)], KernelError, "trap"),
    ],
)
def test_a_wrong_flag_is_named_with_its_line(calls, error, words):
    with pytest.raises(error, match=words) as caught:
        run(steps(*calls))
    assert "test_sync.py:" in str(caught.value)


def test_flags_barriers_and_cache_flushes_reach_observers(events):
    def kernel(address):
        asc.set_flag(event=EVENT.S_MTE3, event_id=5)
        asc.wait_flag(EVENT.S_MTE3, 5)
        asc.data_sync_barrier(asc.MemDsbT.UB)
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, gm(address)[20:])
        asc.data_cache_clean_and_invalid(entire_type=asc.CacheLine.ENTIRE_DATA_CACHE, dst=gm(address))

    run(kernel, np.zeros(32, np.int32))
    seen = events[2:-2]  # without the ends of the launch and of its core
    assert list(map(type, seen)) == [Release, Acquire, Drain, Flush, Flush]
    assert flag_of(seen[0]) == ((PIPE.PIPE_S, PIPE.PIPE_MTE3), 5)
    assert (seen[3].lines.low, seen[4].lines) == (80, None)


@pytest.mark.parametrize(
    ("kernel_type", "barrier", "cores"),
    [
        (asc.KernelType.AIV_ONLY, lambda words: asc.sync_all(), 3),
        (asc.KernelType.AIC_ONLY, lambda words: asc.sync_all(), 3),
        (MIX, lambda words: asc.sync_all(is_aiv_only=False), 9),
        (asc.KernelType.AIV_ONLY, lambda words: asc.sync_all(gm(words), ub(asc.int32, 24)), 3),
        (
            asc.KernelType.MIX_AIV_1_0,
            lambda words: (asc.cross_core_set_flag(1, 0, PIPE.PIPE_MTE3), asc.cross_core_wait_flag(1, 0, PIPE.PIPE_S)),
            3,
        ),
    ],
)
def test_no_core_leaves_a_barrier_before_all_have_come(kernel_type, barrier, cores):
    log = []

    def kernel(words):
        for phase in range(3):
            log.append(phase)
            barrier(words)

    run(kernel, np.zeros(24, np.int32), blocks=3, kernel_type=kernel_type)
    assert log == [0] * cores + [1] * cores + [2] * cores


def test_a_barrier_with_more_blocks_than_cores_lists_who_came_and_who_did_not():
    with pytest.raises(Deadlock, match=r"arrived: vector cores 0-47; not arrived: vector cores 48.*49 .not started"):
        run(steps((asc.sync_all,)), blocks=50)


def test_a_barrier_names_the_core_that_returned_early():
    def kernel():
        if asc.get_block_idx() != 2:
            asc.sync_all()

    with pytest.raises(Deadlock, match=r"not arrived: vector core 2 \(returned\)"):
        run(kernel, blocks=4)


def test_the_software_barrier_joins_only_its_cores_and_checks_its_workspace():
    def kernel(words):
        if asc.get_block_idx() < 2:
            asc.sync_all(gm(words), ub(asc.int32, 16), 2)

    run(kernel, np.zeros(16, np.int32), blocks=4)
    with pytest.raises(KernelError, match="zeroed"):
        run(kernel, np.ones(16, np.int32), blocks=4)
    with pytest.raises(OutOfBounds, match="needs 64 bytes"):
        run(kernel, np.zeros(8, np.int32), blocks=4)


def test_mode_two_passes_the_turn_between_a_cube_core_and_both_its_vector_cores():
    log = []

    def kernel():
        for _ in range(2):
            if asc.ascend_is_aic():
                asc.cross_core_wait_flag(0, 2, PIPE.PIPE_MTE2)
                log.append("cube")
                asc.cross_core_set_flag(1, 2, PIPE.PIPE_FIX)
            else:
                log.append("vector")
                asc.cross_core_set_flag(flag_id=0, mode_id=2, pipe=PIPE.PIPE_MTE3)
                asc.cross_core_wait_flag(1, 2, PIPE.PIPE_MTE2)

    run(kernel, kernel_type=MIX)
    assert log == ["vector", "vector", "cube"] * 2


def test_mode_one_joins_only_the_two_vector_cores_of_a_block():
    log = []

    def kernel():
        if asc.ascend_is_aiv() and asc.get_block_idx() >= 2:
            log.append("came")
            asc.cross_core_set_flag(5, 1, PIPE.PIPE_MTE3)
            asc.cross_core_wait_flag(5, 1, PIPE.PIPE_MTE2)
            log.append("left")

    run(kernel, blocks=2, kernel_type=MIX)
    assert log == ["came", "came", "left", "left"]


def test_mode_four_addresses_the_second_vector_core_as_id_plus_16(on_950):
    log = []

    def kernel():
        if asc.ascend_is_aic():
            for flag in (16, 0):
                asc.cross_core_set_flag(flag, 4, PIPE.PIPE_FIX)
                asc.cross_core_wait_flag(flag + 1, 4, PIPE.PIPE_S)
        else:
            asc.cross_core_wait_flag(0, 4, PIPE.PIPE_V)
            log.append(asc.get_sub_block_idx())
            asc.cross_core_set_flag(1, 4, PIPE.PIPE_V)

    run(kernel, kernel_type=MIX)
    assert log == [1, 0]


WAIT_THEN_SET = steps((asc.cross_core_wait_flag, 0, 0, PIPE.PIPE_V), (asc.cross_core_set_flag, 0, 0, PIPE.PIPE_MTE3))


def test_a_wait_before_its_set_hangs_a_910():
    with pytest.raises(Deadlock, match=r"cross_core_wait_flag\(0\)"):
        run(WAIT_THEN_SET, blocks=2)


def test_on_a_950_that_wait_would_hold_one_pipe_which_is_not_modelled(on_950):
    with pytest.raises(NotModelled, match="holds only pipe V"):
        run(WAIT_THEN_SET, blocks=2)


def test_a_flag_id_keeps_its_low_four_bits_with_a_warning():
    with pytest.warns(KernelWarning, match="means flag 3"):
        kernel = steps((asc.cross_core_set_flag, 19, 0, PIPE.PIPE_V), (asc.cross_core_wait_flag, 3, 0, PIPE.PIPE_V))
        run(kernel, kernel_type=asc.KernelType.MIX_AIV_1_0)


def test_ib_wait_follows_the_ib_set_of_the_core_that_it_names():
    log = []

    def kernel(words):
        index, spaces = asc.get_block_idx(), (gm(words), ub(asc.int32, 8))
        if index < 2:
            asc.ib_wait(*spaces, index + 1, 0)
        log.append(index)
        asc.ib_set(*spaces, block_idx=index, event_id=0)

    run(kernel, np.zeros(24, np.int32), blocks=3)
    assert log == [2, 1, 0]
    with pytest.raises(Deadlock, match=r"(?s)ib_wait\(1, 0\).*vector core 1 \(returned\)"):
        run(
            lambda words: None if asc.get_block_idx() else asc.ib_wait(gm(words), ub(asc.int32, 8), 1, 0),
            np.zeros(16, np.int32),
            blocks=2,
        )


def test_blocks_take_turns_in_order_round_after_round():
    log = []

    def kernel(words):
        for _ in range(2):
            asc.wait_pre_block(gm(words), ub(asc.int32, 32))
            log.append(asc.get_block_idx())
            asc.notify_next_block(gm(words), ub(asc.int32, 32))

    run(kernel, np.zeros(24, np.int32), blocks=3)
    assert log == [0, 1, 2, 0, 1, 2]
