"""Flags that mislead: SETs that overtake each other, old values, and counters that may overflow."""

import warnings

import numpy as np
import pytest
from support.races.pairs import N, count_up, drain, filled, flag, launch, private, signal, tiles, wait, words
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import DataRace, HardwareWarning, KernelWarning

pytestmark = pytest.mark.filterwarnings("error::pyshmem.errors.KernelWarning")
MIX = asc.KernelType.MIX_AIC_1_2


SETS = {
    "atomic_set": lambda word, value, pe: shmem.atomic_set(word, value, pe),
    "put": lambda word, value, pe: shmem.put(word, private(1, value), pe),
    "put_signal": lambda word, value, pe: shmem.put_signal(word[:0], private(0), pe, word, value, shmem.SIGNAL_SET),
}


@pytest.mark.pes(1, check=1)
@pytest.mark.parametrize("send", SETS.values(), ids=SETS)
def test_two_unordered_sets_of_one_sender_draw_a_warning(send):
    def count_to_two(between, second=2):
        word = words(1)
        send(word, 1, 0)
        between()
        send(word, second, 0)
        shmem.quiet()
        shmem.wait_until(word, ">=", 1)
        shmem.barrier_all()

    count_to_two(shmem.fence)
    count_to_two(shmem.quiet)
    count_to_two(bool, second=1)
    with pytest.warns(KernelWarning, match=r"(?s)two SETs of one sender.*sets it to 1.*sets it to 2.*fence\(\)"):
        count_to_two(bool)


@pytest.mark.pes(1, check=1)
def test_a_cores_one_word_puts_overtake_each_other_but_its_scalar_sets_do_not():
    def count_to_two(send):
        @launch(words())
        def _(word):
            values = filled()
            asc.duplicate(values[8:], 2, 8)
            drain()
            send(word, values, 1)
            send(word, values[8:], 2)
            wait(word, 2)

    count_to_two(lambda word, _, value: signal(word, 0, value))
    count_to_two(lambda word, tile, _: (device.aclshmem_int32_put_nbi(word, tile, 1, 0), device.aclshmem_quiet()))
    with pytest.warns(KernelWarning, match="two SETs of one sender"):
        count_to_two(lambda word, tile, _: device.aclshmem_int32_put_nbi(word, tile, 1, 0))


@pytest.mark.pes(2, check=1)
def test_sets_from_different_pes_and_sets_that_an_answer_orders_draw_no_warning():
    me, shared, ball = shmem.my_pe(), words(1), words(1)
    shmem.atomic_set(shared, me + 1, 0)
    if me == 0:
        shmem.wait_until(shared, "!=", 0)
    for step in range(1, 7):
        shmem.atomic_set(ball, step, 1 - me) if step % 2 == me else shmem.wait_until(ball, ">=", step)
    shmem.check()


def by_data_copy(word, pe, value):
    asc.data_copy(gm(device.aclshmem_ptr(word.get_phy_addr(), pe)), filled(value), 8)


def by_polling(word, least):
    (status,) = tiles(1)
    while True:
        asc.data_copy(status, word, 8)
        flag("MTE2_S")
        if status.get_value(0) >= least:
            break


FLAGS = {
    "signal": (signal, wait),
    "p": (lambda word, pe, value: device.aclshmem_int32_p(word, value, pe), wait),
    "add": (lambda word, pe, _: count_up(word, pe), wait),
    "data_copy": (by_data_copy, by_polling),
}


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("between", [shmem.barrier_all, shmem.sync_all])
@pytest.mark.parametrize(("tell", "hear"), FLAGS.values(), ids=FLAGS)
def test_a_flag_of_an_earlier_round_is_called_stale(tell, hear, between):
    def two_rounds(*tokens):
        me, inbox, ready = shmem.my_pe(), words(), words()
        for token in tokens:

            @launch(inbox, ready, private())
            def _(inbox, ready, mine, token=token):
                device.aclshmem_int32_put(inbox, mine, N, 1 - me)
                tell(ready, 1 - me, token)
                hear(ready, token)
                device.aclshmem_int32_get(mine, inbox, N, me)

            if between is shmem.sync_all:
                shmem.atomic_inc(ready[-1:], me)  # while it is open, the checker forgets nothing
            between()
        shmem.barrier_all()

    two_rounds(1, 2)
    with pytest.raises(DataRace) as caught:
        two_rounds(1, 1)
    (finding,) = caught.value.findings
    assert finding.kind == "RAW" and "the flag is stale" in finding.fix and "the value 1," in finding.fix


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize(("tell", "hear"), FLAGS.values(), ids=FLAGS)
def test_a_wait_that_the_first_zero_meets_is_named(tell, hear):
    def hand_over(least):
        me = shmem.my_pe()

        @launch(words(), words(), private())
        def _(inbox, ready, mine):
            device.aclshmem_int32_put(inbox, mine, N, 1 - me)
            tell(ready, 1 - me, 1)
            hear(ready, least)
            device.aclshmem_int32_get(mine, inbox, N, me)

        shmem.barrier_all()

    hand_over(1)
    with pytest.raises(DataRace, match=r" at \S+:\d+ is already met by 0") as caught:
        hand_over(0)
    assert "stale" not in str(caught.value)


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize(("goals", "is_stale"), [((1,), False), ((2, 3), False), ((2, 2), True)])
def test_a_counter_is_stale_only_if_earlier_rounds_alone_meet_the_wait(goals, is_stale):
    """Each PE adds 1 to both counters in each round, so its own addition may meet a goal that is too low."""
    me, inbox, count = shmem.my_pe(), words(2 * N), words()

    @launch(inbox, count, private())
    def _(inbox, count, mine):
        for number, goal in enumerate(goals):
            device.aclshmem_int32_put(inbox[number * N :], mine, N, 1 - me)
            for pe in range(2):
                device.aclshmemx_signal_op(count, 1, device.ACLSHMEM_SIGNAL_ADD, pe)
            device.aclshmem_signal_wait_until(count, device.ACLSHMEM_CMP_GE, goal)
            device.aclshmem_int32_get(mine, inbox[number * N :], N, me)

    with pytest.raises(DataRace) as caught:
        shmem.barrier_all()
    assert ("the flag is stale" in str(caught.value)) == is_stale
    assert "met by 0" not in str(caught.value)


@pytest.mark.pes(2, check=1)
def test_a_flag_that_does_not_cover_the_data_is_not_called_stale():
    me, inbox, ready = shmem.my_pe(), words(), shmem.full(1, 1, np.int32)
    shmem.atomic_set(ready, 1, 1 - me)
    shmem.put(inbox, private(), 1 - me)
    shmem.wait_until(ready, ">=", 1)
    inbox.sum()
    with pytest.raises(DataRace) as caught:
        shmem.barrier_all()
    assert "stale" not in str(caught.value)


def fuse_after_a_kernel_that_leaves_flag_1(flag_id, reads):
    @sk.bind
    @asc.jit(kernel_type=MIX)
    def earlier(unused):
        if asc.ascend_is_aiv():
            asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE3)

    @sk.bind
    @asc.jit(kernel_type=MIX)
    def later(staged):
        if asc.ascend_is_aiv():
            asc.data_copy(gm(staged + N * asc.get_sub_block_idx()), filled(), N)
            asc.cross_core_set_flag(flag_id, 2, asc.PipeID.PIPE_MTE3)
        else:
            asc.cross_core_wait_flag(flag_id, 2)
            gm(staged).get_value(0) if reads else None

    staged = private(2 * N)
    with sk.scope("layer"):
        earlier[1](staged)
        later[1](staged)


@pytest.mark.pes(1, check=1)
def test_a_cross_core_flag_that_an_earlier_fused_kernel_has_left_is_named():
    warnings.filterwarnings("ignore", ".*cross-core-flag-left-up")
    fuse_after_a_kernel_that_leaves_flag_1(6, reads=True)
    with pytest.raises(
        DataRace, match=r"cross-core flag 1 at .* an earlier fused kernel has left.*make kernel earlier"
    ):
        fuse_after_a_kernel_that_leaves_flag_1(1, reads=True)
    with pytest.warns(KernelWarning, match="an earlier kernel has left on cross-core flag 1"):
        fuse_after_a_kernel_that_leaves_flag_1(1, reads=False)


def feed_the_cube(sets, acknowledges_every=0, flags=1):
    """The vector cores meet in each round, which lets the cube core keep up in this run."""

    @launch(kernel_type=MIX, blocks=2)
    def _():
        for number in range(1, sets + 1):
            is_acknowledged = acknowledges_every and number % acknowledges_every == 0
            if asc.ascend_is_aiv():
                asc.sync_all()
                asc.cross_core_set_flag(number % flags, 2, asc.PipeID.PIPE_MTE3)
                asc.cross_core_wait_flag(9, 2) if is_acknowledged else None
            else:
                asc.cross_core_wait_flag(number % flags, 2)
                asc.cross_core_set_flag(9, 2, asc.PipeID.PIPE_FIX) if is_acknowledged else None


@pytest.mark.pes(1, check=1)
@pytest.mark.parametrize("arguments", [(15,), (40, 15), (30, 0, 2)])
def test_a_cross_core_flag_may_be_15_sets_ahead(arguments):
    feed_the_cube(*arguments)


@pytest.mark.pes(1, check=1)
@pytest.mark.parametrize("arguments", [(16,), (40, 16), (32, 0, 2)])
def test_a_cross_core_flag_that_could_be_16_sets_ahead_draws_a_warning(arguments):
    with pytest.warns(HardwareWarning, match=r"overflowing cross-core flag \d \[flag-count\]"):
        feed_the_cube(*arguments)


@pytest.mark.pes(1, check=1)
def test_cores_that_all_set_and_wait_keep_each_other_in_step():
    @launch(blocks=3, kernel_type=asc.KernelType.MIX_AIV_1_0)
    def _():
        for _ in range(20):
            asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(0, 0)
