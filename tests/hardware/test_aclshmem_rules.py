"""The rules of ACLSHMEM's MTE transfers and barriers. Every PE runs each program as written and as repaired."""

import numpy as np
import pytest
from support import tiles
from support.exchanges import FREE, ROWS, WORLD, exchange, flag, other
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import ACLSHMEM_SIGNAL_ADD as ADD
from pyshmem.device import ACLSHMEM_SIGNAL_SET as SET
from pyshmem.device import asc
from pyshmem.device import pypto as pl
from pyshmem.device.asc import HardEvent, KernelType, PipeID
from pyshmem.errors import DataRace, InvalidArgument

pytestmark = pytest.mark.pes(2)


# The atomic mode


def put_from_ub(total, mine, word):
    asc.data_copy(tile := ub(asc.float32, 8, FREE), gm(mine), 8)
    flag(HardEvent.MTE2_MTE3)
    device.aclshmemx_mte_put_nbi(gm(total), tile, 8, 0, 0)


PUTS = {
    "put": lambda total, mine, word: device.aclshmem_float_put(total, mine, 8, 0),
    "put_nbi": lambda total, mine, word: device.aclshmem_float_put_nbi(total, mine, 8, 0),
    "putmem": lambda total, mine, word: device.aclshmem_putmem(total, mine, 32, 0),
    "put32": lambda total, mine, word: device.aclshmem_put32(total, mine, 8, 0),
    "iput": lambda total, mine, word: device.aclshmem_float_iput(total, mine, 1, 1, 8, 0),
    "rows": lambda total, mine, word: device.aclshmem_float_put_nbi(total, mine, ROWS(2, 4, 4, 4), 0),
    "put_signal": lambda total, mine, word: device.aclshmem_float_put_signal(total, mine, 8, word, 1, ADD, 0),
    "from UB": put_from_ub,
}


@pytest.mark.parametrize("settings", [{}, {"seed": 1}, {"hosts": 2, "chip": "A3"}], ids=str)
def test_mte_transfers_obey_the_atomic_mode(settings):
    def sends(total, mine, word, put: asc.ConstExpr):
        asc.set_atomic_add(asc.float32)
        put(total, mine, word)
        asc.set_atomic_none()

    def fetches(total, mine):
        asc.set_atomic_max(asc.float32)
        for pe in range(2):
            device.aclshmem_float_get(total, mine, 8, 1 - pe)
        asc.set_atomic_none()

    shmem.init(**settings)
    mine, word = shmem.full(8, shmem.my_pe() + 1, np.float32), shmem.zeros(1, np.int32)
    with breaks():
        for name, put in PUTS.items():
            total = shmem.full(8, 100, np.float32)
            run(sends, total, mine, word, put)
            shmem.barrier_all()
            assert total.tolist() == [100 if shmem.my_pe() else 103] * 8, name
        run(fetches, largest := np.zeros(8, np.float32), mine)
    assert largest.tolist() == [2] * 8


def test_an_accumulating_put_races_with_a_plain_one_and_refuses_another_type():
    def body(inbox, mine, word, peer, dtype: asc.ConstExpr = asc.int32):
        if peer or dtype is not asc.int32:
            asc.set_atomic_add(dtype)
        device.aclshmem_int32_put(inbox, mine, 8, 0)
        asc.set_atomic_none()

    with pytest.raises(InvalidArgument, match="atomic mode is for float32"):
        exchange(lambda *buffers: body(*buffers, asc.float32))
    with pytest.raises(DataRace, match="WAW"):
        exchange(body)


@pytest.mark.parametrize("by_signal", [True, False])
@twins("atomic-switched-off")
def test_an_add_switches_the_atomic_mode_off(by_signal, fixed):
    def body(total, word):
        asc.duplicate(tile := ub(asc.float32, 8, FREE), 1.0, 8)
        flag(HardEvent.V_MTE3)
        asc.set_atomic_add(asc.float32)
        device.aclshmemx_signal_op(word, 1, ADD, 0) if by_signal else device.aclshmem_int32_atomic_add(word, 1, 0)
        if fixed:
            asc.set_atomic_add(asc.float32)
        asc.data_copy(gm(total), tile, 8)
        asc.set_atomic_none()

    run(body, total := np.full(8, 100, np.float32), shmem.zeros(1, np.int32))
    assert total.tolist() == [101 if fixed else 1] * 8


# Completion


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_a_signal_add_completes_earlier_transfers(seed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        device.aclshmemx_signal_op(word, 1, ADD, peer)
        device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 1)
        assert gm(inbox).get_value(15) == 5

    shmem.init(seed=seed)
    exchange(body)


@pytest.mark.parametrize("repair", ["quiet", "flag", "mix"])
@twins("barrier-no-quiet")
def test_a_barrier_after_a_put_nbi(repair, fixed):
    def body(inbox, mine, word, peer):
        device.util_set_ffts_config(1)
        flag(HardEvent.MTE3_S)
        if asc.ascend_is_aiv():
            device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        flag(HardEvent.MTE2_S)
        if fixed and repair != "mix":
            device.aclshmem_quiet() if repair == "quiet" else flag(HardEvent.MTE3_S)
        device.aclshmemx_barrier_all_vec()

    mix = KernelType.MIX_AIC_1_1 if fixed else KernelType.MIX_AIV_1_0
    exchange(body, kernel_type=mix if repair == "mix" else KernelType.AIV_ONLY)


@twins("barrier-no-quiet")
def test_a_barrier_after_a_scalar_store(fixed):
    def body(inbox, mine, word, peer):
        device.util_set_ffts_config(1)
        gm(inbox).set_value(17, 7)
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(inbox)[16 if fixed else 15 :])
        device.aclshmem_int32_p(word, 1, peer)
        device.aclshmem_barrier_all()

    exchange(body, kernel_type=KernelType.MIX_AIV_1_0)


@pytest.mark.parametrize("by_wait", [False, True])
@twins("barrier-no-quiet")
def test_a_g_or_a_wait_writes_its_own_line_back(by_wait, fixed):
    def body(inbox, mine, word, peer):
        gm(inbox).set_value(17, 7)
        read = inbox + (16 if fixed else 15)
        device.aclshmem_int32_wait_until(read, 0, 0) if by_wait else device.aclshmem_int32_g(read, 1 - peer)
        device.aclshmemx_barrier_all_vec()

    exchange(body)


@pytest.mark.pes(2, chip="950", check=False)
@pytest.mark.parametrize("access", ["write_gm_by_pass_dcache", "atomic_add"])
@twins("barrier-no-quiet")
def test_an_access_that_passes_by_the_cache_writes_nothing_back(access, fixed):
    def body(inbox, mine, word, peer):
        gm(inbox).set_value(0, 7)
        device.aclshmem_int32_p(inbox + 1, 1, 1 - peer) if fixed else getattr(asc, access)(inbox + 1, 1)
        device.aclshmemx_barrier_all_vec()

    exchange(body)


@twins("barrier-no-quiet")
def test_a_barrier_after_init_output(fixed):
    def body(inbox, mine, word, peer):
        asc.init_output(gm(inbox), 16, 7)
        if fixed:
            device.aclshmem_quiet()
        device.aclshmemx_barrier_all_vec()

    assert exchange(body, kernel_type=KernelType.AIV_ONLY)[15] == 7


@twins("barrier-no-quiet")
def test_a_line_of_the_other_heap_writes_nothing_back(fixed):
    def body(stored, flushed):
        gm(stored).set_value(0, 7)
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(flushed))
        device.aclshmemx_barrier_all_vec()

    shmem.init()
    first, second = (host.aclshmemx_calloc(16, 4, side).view(np.int32) for side in (host.DEVICE_SIDE, host.HOST_SIDE))
    run(body, first, first if fixed else second)


@twins("barrier-no-quiet")
def test_an_empty_transfer_leaves_nothing_open(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_nbi(inbox, mine, 0 if fixed else 1, peer)
        device.aclshmemx_barrier_all_vec()

    exchange(body, kernel_type=KernelType.AIV_ONLY)


@pytest.mark.pes(2, hosts=2, chip="A3", check=False)
@pytest.mark.parametrize("is_load", [False, True])
@twins("strided-no-quiet")
def test_both_ends_of_a_strided_put_to_another_host(is_load, fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iput(inbox, mine, 2, 1, 8, peer)
        if fixed:
            device.aclshmem_quiet()
        device.aclshmem_int32_g(inbox + 2, peer) if is_load else device.aclshmem_int32_p(word, 1, 1 - peer)

    exchange(body)


@twins("strided-no-quiet")
def test_a_load_that_is_wider_than_the_elements_of_a_strided_get(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iget(inbox + 1, mine, 4, 1, 4, peer)
        gm(inbox.view(np.int64)).get_value(1 if fixed else 0)

    exchange(body)


def test_a_strided_put_stages_no_more_than_one_copy_takes():
    def body(inbox, mine, word, peer):
        device.aclshmemx_set_mte_config(0, FREE, 0)
        asc.duplicate(tile := ub(asc.int32, 8, 4095 * 32), 7, 8)
        device.aclshmem_int32_iput(inbox, mine, 2, 1, 5000, peer)
        asc.data_copy(gm(word), tile, 8)

    with breaks():
        assert exchange(body, 5000)[9998] == 5


@pytest.mark.parametrize("rule", ["strided-no-quiet", "barrier-no-quiet"])
@pytest.mark.parametrize(
    ("events", "is_chain"),
    [("", False), ("V_S", False), ("V_S MTE2_V", False), ("MTE2_S", True), ("MTE2_V V_S", True), ("MTE3_V V_S", True)],
)
def test_only_a_chain_of_flags_into_the_scalar_pipe_completes_a_strided_put(rule, events, is_chain):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iput(inbox, mine, 2, 1, 8, peer)
        for event in events.split():
            flag(HardEvent[event])
        if rule == "barrier-no-quiet":
            device.aclshmemx_barrier_all_vec()
        else:
            device.aclshmemx_signal_op(word, 1, SET, peer)

    with breaks(*[rule] * (not is_chain)):
        exchange(body, kernel_type=KernelType.AIV_ONLY)


@twins("barrier-no-quiet")
def test_a_flag_covers_only_the_transfers_before_its_set(fixed):
    def body(inbox, mine, word, peer):
        if fixed:
            device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        asc.set_flag(HardEvent.MTE3_S, 1)
        if not fixed:
            device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        flag(HardEvent.MTE3_V)
        asc.wait_flag(HardEvent.MTE3_S, 1)
        device.aclshmemx_barrier_all_vec()

    exchange(body, kernel_type=KernelType.AIV_ONLY)


@twins("strided-no-quiet")
def test_a_later_transfer_does_not_undo_the_flag_of_a_strided_get(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iget(inbox, mine, 2, 1, 4, peer)
        device.aclshmem_int32_put_nbi(word, mine, 1, peer)
        flag(HardEvent.MTE2_S if fixed else HardEvent.V_S)
        gm(inbox).get_value(0)

    exchange(body)


@twins("strided-no-quiet")
def test_a_second_strided_get_does_not_complete_the_first(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iget(inbox, mine, 2, 1, 4, peer)
        device.aclshmem_int32_iget(word, mine, 1, 1, 1, peer)
        if fixed:
            device.aclshmem_quiet()
        gm(inbox).get_value(0)

    exchange(body)


@twins("strided-no-quiet")
def test_a_p_to_the_pe_that_a_strided_get_writes_through_a_pointer(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iget(device.aclshmem_ptr(inbox, peer), mine, 2, 1, 4, 1 - peer)
        if fixed:
            device.aclshmem_quiet()
        device.aclshmem_int32_p(word, 1, peer)

    exchange(body)


@twins("strided-no-quiet")
def test_a_p_to_the_pe_that_a_strided_get_reads(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iget(inbox, mine, 2, 1, 4, peer)
        if fixed:
            device.aclshmem_quiet()
        device.aclshmem_int32_p(word, 1, peer)

    exchange(body)


@pytest.mark.parametrize("then", ["signal", "p", "load"])
@twins("strided-no-quiet")
def test_what_follows_a_strided_transfer(then, fixed):
    def body(inbox, mine, word, peer):
        (device.aclshmem_int32_iget if then == "load" else device.aclshmem_int32_iput)(inbox, mine, 2, 1, 8, peer)
        if fixed:
            gm(inbox).get_value(1)  # between two elements
            device.aclshmem_quiet()
        if then == "load":
            assert gm(inbox + 16).get_value(0) == 0
            gm(inbox).get_value(2)
        else:
            device.aclshmem_int32_p(word, 1, peer) if then == "p" else device.aclshmemx_signal_op(word, 1, SET, peer)

    exchange(body)


@pytest.mark.parametrize("rule", ["barrier-no-quiet", "strided-no-quiet"])
@pytest.mark.parametrize("is_generic", [False, True])
def test_only_a_generic_fetching_atomic_waits_for_the_pipes(rule, is_generic):
    def body(inbox, mine, word, peer):
        if rule == "barrier-no-quiet":
            device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        else:
            device.aclshmem_int32_iput(inbox, mine, 2, 1, 8, peer)
        (device.aclshmem_int32_atomic_fetch_add if is_generic else device.aclshmemx_mte_atomic_fetch_add)(word, 1, peer)
        if rule == "barrier-no-quiet":
            device.aclshmemx_barrier_all_vec()
        else:
            device.aclshmemx_signal_op(word + 8, 1, SET, peer)

    shmem.init(chip="950", check=False)
    with breaks(*[rule] * (not is_generic)):
        exchange(body, kernel_type=KernelType.AIV_ONLY)


@pytest.mark.parametrize(("chip", "kind"), [("A2", "MIX_AIC_1_2"), ("A3", "MIX_AIC_1_1")])
@twins("no-ffts-config")
def test_a_barrier_without_the_ffts_address(chip, kind, fixed):
    def body(ffts):
        if fixed:
            device.util_set_ffts_config(ffts)
        device.aclshmem_barrier_all()

    shmem.init(chip=chip)
    run(body, np.uint64(host.util_get_ffts_config()), kernel_type=KernelType[kind])


@pytest.mark.parametrize(("chip", "kind"), [("A3", "AIV_ONLY"), ("A3", "MIX_AIV_1_0"), ("950", "MIX_AIC_1_2")])
def test_a_barrier_that_needs_no_ffts_address(chip, kind):
    shmem.init(chip=chip)
    with breaks():
        run(lambda: device.aclshmemx_barrier_all_vec(), kernel_type=KernelType[kind])


@twins("device-sync")
def test_a_sync_in_a_kernel(fixed):
    shmem.init(chip="950")
    run(lambda: device.aclshmem_barrier_all() if fixed else device.aclshmem_sync_all())


# Flags and UB


@pytest.mark.parametrize(
    ("event", "count", "repair"),
    [("MTE2_MTE3", 16, "id"), ("MTE3_MTE2", 4097, "id"), ("MTE3_MTE2", 4097, "one piece"), ("S_MTE3", 16, "id")],
)
@twins("flag-clash")
def test_a_transfer_while_its_flag_is_up(event, count, repair, fixed):
    def body(inbox, mine, word, peer):
        if fixed and repair == "id":
            device.aclshmemx_set_mte_config(0, 16384, 3)
        asc.set_flag(HardEvent[event], 0)
        device.aclshmem_int32_put_signal(inbox, mine, count - (fixed and repair == "one piece"), word, 1, ADD, peer)
        asc.wait_flag(HardEvent[event], 0)

    exchange(body, count)


@pytest.mark.parametrize(("form", "check", "end"), [("rows", 1, 32768), ("iput", 1, 32768), ("dense", 0, 4096)])
@twins("staging-holds-data")
def test_a_tile_where_a_transfer_passes(form, check, end, fixed):
    def body(inbox, mine, word, peer):
        asc.duplicate(tile := ub(asc.int32, 8, end if fixed else end - 32), 7, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        if form == "iput":
            device.aclshmem_int32_iput(inbox, mine, 2, 1, 1024, peer)
        else:
            device.aclshmem_int32_put_nbi(inbox, mine, ROWS(1024, 1, 1, 2) if form == "rows" else 1024, peer)
        device.aclshmem_quiet()
        asc.data_copy(gm(word), tile, 8)

    shmem.init(check=check)
    exchange(body, 1024)


@twins("staging-holds-data")
def test_a_transfer_fills_its_last_block_but_an_add_does_not(fixed):
    def body(inbox, mine, word, peer):
        asc.duplicate(tile := ub(asc.int32, 8), 7, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        device.aclshmemx_signal_op(word, 1, ADD, peer) if fixed else device.aclshmem_int32_put(inbox, mine, 1, peer)
        tile.get_value(1)

    shmem.init(check=fixed)
    exchange(body)


@pytest.mark.pes(2, chip="950")
def test_a_scalar_atomic_leaves_ub_alone():
    def body(inbox, mine, word, peer):
        asc.duplicate(tile := ub(asc.int32, 8), 7, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        device.aclshmem_int32_atomic_inc(word, peer)
        asc.data_copy(gm(inbox), tile, 8)

    with breaks():
        assert exchange(body)[0] == 7


@pytest.mark.parametrize("undone_by", ["a setting", "a split"])
@twins("staging-holds-data")
def test_a_later_kernel_finds_the_staging_buffer_where_a_kernel_has_put_it(undone_by, fixed):
    def body(inbox, mine, word, peer):
        asc.duplicate(tile := ub(asc.int32, 8, FREE), 7, 8)
        device.aclshmem_int32_put(inbox, mine, 16, peer)
        asc.data_copy(gm(word), tile, 8)

    shmem.init(check=False)
    run(lambda: device.aclshmemx_set_mte_config(FREE, 1024, 0))
    if fixed and undone_by == "a split":
        host.aclshmem_team_split_strided(WORLD, 0, 1, 2)
    elif fixed:
        host.aclshmemx_set_sdma_config(1024, 64, 0)
    exchange(body)


@pytest.mark.parametrize("settings", [{}, {"seed": 1}, {"hosts": 2, "chip": "A3"}], ids=str)
@pytest.mark.parametrize("is_rows", [False, True])
def test_a_get_into_ub_fills_its_blocks_with_each_rows_first_element(is_rows, settings):
    def body(out, numbers, peer):
        asc.duplicate(tile := ub(asc.int32, 24), 7, 24)
        flag(HardEvent.V_MTE2)
        device.aclshmem_int32_get_nbi(tile, gm(numbers), ROWS(2, 3, 3, 16) if is_rows else 3, peer)
        device.aclshmem_quiet()
        asc.data_copy(gm(out), tile, 24)

    shmem.init(**settings)
    run(body, out := np.zeros(24, np.int32), shmem.array(np.arange(1, 7, dtype=np.int32)), other())
    assert out.tolist() == [1, 2, 3] + [1] * 5 + [7] * 8 + ([4, 5, 6] + [4] * 5 if is_rows else [7] * 8)


def test_a_poll_by_a_get_into_ub_is_still_a_wait():
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_signal(inbox, mine, 16, word, 1, SET, peer)
        tile = ub(asc.int32, 8, FREE)
        while True:
            device.aclshmem_int32_get_nbi(tile, gm(word), 1, 1 - peer)
            device.aclshmem_quiet()
            if tile.get_value(0) == 1:
                break
        assert gm(inbox).get_value(15) == 5

    shmem.init(check=True)
    exchange(body)


@twins("flag-clash")
def test_the_form_with_enable_l2_takes_the_configured_id(fixed):
    def body(inbox, mine, word, peer):
        asc.set_flag(HardEvent.MTE2_MTE3, int(fixed))
        device.aclshmemx_mte_put_nbi(inbox.view(np.int8), mine.view(np.int8), 64, peer, True)
        asc.wait_flag(HardEvent.MTE2_MTE3, int(fixed))

    exchange(body)


@pytest.mark.pes(2, chip="950")
@twins("high-ub")
def test_a_get_into_the_ub_that_only_a_950_has(fixed):
    end = (192 << 10) + 32 * (not fixed)
    exchange(lambda _, mine, word, pe: device.aclshmem_int32_get_nbi(ub(asc.int32, 16, end - 64), gm(mine), 16, pe))


@pytest.mark.parametrize("is_strided", [False, True])
@twins("too-many-rows")
def test_rows_that_pass_the_end_of_ub_from_a_high_staging_buffer(is_strided, fixed):
    def body(inbox, mine, word, peer):
        device.aclshmemx_set_mte_config(176 << 10, 4096, 0)
        if is_strided:
            device.aclshmem_int32_iput(inbox, mine, 2, 1, 512 if fixed else 513, peer)
        else:
            device.aclshmem_int32_put_nbi(inbox, mine, ROWS(512 if fixed else 513, 1, 1, 2), peer)

    exchange(body, 1024)


@pytest.mark.parametrize("chip", ["A2", "950"])
@twins("too-many-rows")
def test_the_rows_of_one_copy(chip, fixed):
    shmem.init(chip=chip)
    shape = ROWS(4095 if fixed else 4096, 1, 1, 2)
    exchange(lambda inbox, mine, _, pe: device.aclshmem_int32_put_nbi(inbox, mine, shape, pe), 4096)


@twins("rows-in-ub")
def test_rows_that_are_fetched_into_ub(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_get_nbi(ub(asc.int32, 16), gm(mine), ROWS(2, 4, 4, 8 if fixed else 4), peer)

    exchange(body)


@twins("cube-transfer")
def test_a_transfer_on_a_cube_core(fixed):
    def body(inbox, mine, word, peer):
        if asc.ascend_is_aiv() == fixed:
            device.aclshmem_int32_put(inbox, mine, 16, peer)
        device.aclshmem_int32_put(inbox, mine, 0, peer)

    exchange(body, kernel_type=KernelType.MIX_AIC_1_1)


@pytest.mark.parametrize("by_signal", [True, False])
@twins("cube-transfer")
def test_an_add_on_a_cube_core(by_signal, fixed):
    def body(inbox, mine, word, pe):
        if asc.ascend_is_aiv() == fixed:
            device.aclshmemx_signal_op(word, 1, ADD, pe) if by_signal else device.aclshmem_int32_atomic_add(word, 1, pe)

    exchange(body, kernel_type=KernelType.MIX_AIC_1_1)


@pytest.mark.parametrize(("in_kernel", "dtype"), [(False, np.int32), (True, np.int32), (True, np.uint32)])
@twins("signal-wraps")
def test_a_sum_past_the_end_of_a_signal_word(in_kernel, dtype, fixed):
    word = shmem.full(1, 2**31 - 2, dtype)
    if in_kernel:
        run(lambda word, peer: device.aclshmemx_signal_op(word, 1 if fixed else 2, ADD, peer), word, other())
    else:
        host.aclshmemx_signal_op_on_stream(word, -2 if fixed else 2, ADD, other())


@pytest.mark.pes(1, chip="950", check=False)
@twins("barrier-no-quiet")
def test_the_mutex_of_a_tile_completes_its_store_with_the_checker_off(fixed):
    @pl.jit
    def kernel(out: pl.Tensor[[1, 64], pl.DT_INT32]):
        with pl.section_vector():
            row = tiles.tile((1, 64), pl.DT_INT32, 0)
            pl.store(out, row, [0, 0])
            if fixed:
                row[0, 0] = 1  # the scalar pipe takes the mutex, so it waits for the store
            device.aclshmemx_barrier_all_vec()

    kernel(shmem.zeros((1, 64), np.int32))
