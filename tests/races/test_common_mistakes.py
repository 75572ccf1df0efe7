"""The mistakes that kernel authors make most, what the report says of each, and the repaired programs."""

import inspect
import os
import re
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from support.races.pairs import (
    ORDERING_WARNINGS,
    N,
    dcci,
    drain,
    filled,
    flag,
    launch,
    private,
    racy_lines,
    signal,
    tiles,
    wait,
    words,
)

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import DataRace

pytestmark = [pytest.mark.pes(2, check=1), pytest.mark.filterwarnings(*ORDERING_WARNINGS)]
one_pe = pytest.mark.pes(1)


@contextmanager
def reported(program, *patterns):
    """The report must name the program's marked lines, and match the patterns with its own words, not with ours."""
    with pytest.raises(DataRace) as caught:
        yield
        shmem.check()
    report = prose = str(caught.value)
    assert set(re.findall(r"\w+\.py:\d+", report)) >= set(racy_lines(program)), report
    for line in inspect.getsourcelines(program)[0]:
        if "# racy" in line:
            assert line.partition("#")[0].strip() in report
        prose = prose.replace(line.partition("#")[0].strip() or "\0", "") if "(" in line else prose
    assert all(re.search(pattern, prose) for pattern in patterns), report


def put_then_signal(quiet):
    result = private(value=0)

    @launch(words(), private(value=7), words(), result)
    def _(inbox, mine, ready, result):
        if device.aclshmem_my_pe() == 0:
            device.aclshmem_int32_put_nbi(inbox, mine, N, 1)  # racy
            if quiet:
                device.aclshmem_quiet()
            signal(ready, 1)
        else:
            wait(ready)
            asc.data_copy(tiles(1)[0], inbox, N)  # racy
            flag("MTE2_MTE3")
            asc.data_copy(result, tiles(1)[0], N)

    return result


def test_a_signal_after_put_nbi_lacks_a_quiet():
    with reported(put_then_signal, "quiet", "PE 0", "PE 1", "RAW", "MTE2", "MTE3"):
        put_then_signal(quiet=False)


def test_with_the_quiet_the_data_arrives():
    assert (put_then_signal(quiet=True) == 7 * shmem.my_pe()).all()


def chunks_on_one_counter(fence):
    chunks, counter, sums = shmem.zeros((3, N), np.int32), shmem.new_signal(), []
    for k in range(3):
        if shmem.my_pe() == 0:
            shmem.put_signal_nbi(chunks[k], private(value=k), 1, counter, 1, shmem.SIGNAL_ADD)  # racy
            if fence:
                shmem.fence()
        else:
            shmem.signal_wait_until(counter, ">=", k + 1)
            sums.append(chunks[k].sum())  # racy
    return sums


def test_a_later_chunks_signal_can_satisfy_an_earlier_wait():
    with reported(chunks_on_one_counter, "signal|wait"):
        chunks_on_one_counter(fence=False)


def test_fenced_chunks_arrive_in_order():
    assert chunks_on_one_counter(fence=True) == [[], [0, N, 2 * N]][shmem.my_pe()]


def clear_then_launch(barrier, before_clearing=int, after_clearing=int, after_signalling=int):
    me, flags = shmem.my_pe(), shmem.empty(2 * N, np.int32)
    before_clearing()
    flags[:] = 0  # racy
    after_clearing()
    if barrier:
        host.aclshmem_barrier_all()

    @launch(flags)
    def _(flags):
        device.aclshmemx_signal_op(flags[me * N :], 1, device.ACLSHMEM_SIGNAL_SET, 1 - me)  # racy
        after_signalling()
        wait(flags[(1 - me) * N :])


@pytest.fixture
def meet(tmp_path):
    """A meeting of the two PEs that the checker cannot see, with which a test chooses who is first."""
    with suppress(FileExistsError):
        os.mkfifo(tmp_path / "fifo")
    return lambda: os.close(os.open(tmp_path / "fifo", os.O_WRONLY if shmem.my_pe() else os.O_RDONLY))


def test_clearing_flags_with_no_barrier_is_reported_when_all_went_well(meet):
    with reported(clear_then_launch, "host", "barrier"):
        clear_then_launch(barrier=False, after_clearing=meet)


def test_clearing_flags_with_no_barrier_is_reported_when_a_signal_was_lost(meet):
    with reported(clear_then_launch, "host", "barrier"):
        clear_then_launch(barrier=False, **{"before_clearing" if shmem.my_pe() else "after_signalling": meet})


def test_a_barrier_keeps_the_clearing_ahead_of_the_signals():
    clear_then_launch(barrier=True)


def barrier_of_flags(counting):
    me, slots, data, seen = shmem.my_pe(), words(2), shmem.zeros((2, N), np.int32), []
    for step in (1, 2):
        value = step if counting else 1
        shmem.put(data[step - 1], private(value=step), 1 - me)  # racy
        shmem.quiet()
        for pe in range(2):
            shmem.atomic_set(slots[me : me + 1], value, pe)
        shmem.wait_until_all(slots, ">=", value)
        seen.append(data[step - 1, 0])  # racy
    return seen


def test_a_barrier_of_flags_that_stay_up_orders_only_its_first_round():
    with reported(barrier_of_flags, rf"\b{4 * N}\b"):  # where the second round's row begins
        barrier_of_flags(counting=False)


def test_flags_that_count_rounds_order_every_round():
    assert barrier_of_flags(counting=True) == [1, 2]


def counts_of_cores(stride):
    counts = words(4 * stride)

    @launch(counts, blocks=4)
    def _(counts):
        counts.set_value(asc.get_block_idx() * stride, asc.get_block_idx() + 1)  # racy

    return counts[::stride].tolist()


@one_pe
def test_packed_scalar_stores_share_a_cache_line():
    with reported(counts_of_cores, "64-byte line", r"stride of 16\b"):
        counts_of_cores(stride=1)


@one_pe
def test_a_stride_of_16_gives_each_core_a_line():
    assert counts_of_cores(stride=16) == [1, 2, 3, 4]


def word_between_cores(write_back):
    seen = []

    @launch(words(), blocks=2)
    def _(word):
        if asc.get_block_idx() == 0:
            word.set_value(0, 7)  # racy
            drain()
            if write_back:
                dcci(word)
        asc.sync_all()
        if asc.get_block_idx() == 1:
            seen.append(word.get_value(0))  # racy

    return seen


@one_pe
def test_barriers_leave_a_scalar_store_in_the_cache():
    with reported(word_between_cores, "dcci|data_cache_clean_and_invalid"):
        word_between_cores(write_back=False)


@one_pe
def test_dcci_publishes_a_scalar_store():
    assert word_between_cores(write_back=True) == [7]


def doubled(without=None):
    x, y = np.arange(2 * N, dtype=np.int32), private(2 * N)

    def order(event):
        if event != without:
            flag(event)

    @launch(x, y)
    def _(x, y):
        a, b = tiles(2)
        for start in (0, N):
            asc.data_copy(a, x[start:], N)
            order("MTE2_V")
            asc.add(b, a, a, N)
            order("V_MTE2")
            order("V_MTE3")
            asc.data_copy(y[start:], b, N)
            order("MTE3_V")

    return y


@one_pe
@pytest.mark.parametrize("event", ["MTE2_V", "V_MTE2", "V_MTE3", "MTE3_V"])
def test_a_missing_flag_is_named_with_both_its_pipes(event):
    with reported(doubled, event, *(rf"\b(PIPE_)?{pipe}\b" for pipe in event.split("_"))):
        doubled(without=event)


@one_pe
def test_with_every_flag_the_sums_are_right():
    assert doubled().tolist() == list(range(0, 4 * N, 2))


def five_words_out(lanes, nbytes):
    y = private(value=0)

    @launch(y)
    def _(y):
        a, b = tiles(2)
        asc.duplicate(a, 3, 5)
        asc.add(b, a, a, lanes)
        flag("V_MTE3")
        asc.data_copy_pad(y, b, asc.DataCopyExtParams(1, nbytes))  # racy

    return y


@one_pe
def test_an_unwritten_tail_must_not_reach_global_memory():
    with reported(five_words_out, "UB", r"\[20, 32\)", "unwritten|nothing (has )?wr|never written"):
        five_words_out(lanes=5, nbytes=32)


def fresh_ub_out():
    @launch(private())
    def _(y):
        asc.data_copy(y, tiles(1)[0], N)  # racy


@one_pe
def test_unwritten_ub_must_not_reach_global_memory():
    with reported(fresh_ub_out, "UB", "unwritten|nothing (has )?wr|never written"):
        fresh_ub_out()


@one_pe
def test_padding_lanes_that_go_nowhere_are_fine():
    assert five_words_out(lanes=N, nbytes=20).tolist() == [6] * 5 + [0] * 11


def result_of_a_stream(synchronise):
    y, stream = words(), host.aclrtCreateStream()

    @launch(y, stream=stream)
    def _(y):
        asc.data_copy(y, filled(7), N)  # racy

    if synchronise:
        host.aclrtSynchronizeStream(stream)
    first = y[0]  # racy
    host.aclrtSynchronizeStream(stream)
    return first


@one_pe
def test_the_host_must_synchronise_before_it_reads():
    with reported(result_of_a_stream, "host", "aclrtSynchronizeStream"):
        result_of_a_stream(synchronise=False)


@one_pe
def test_after_synchronising_the_host_sees_the_result():
    assert result_of_a_stream(synchronise=True) == 7


def sdma_put_then_signal(own_quiet):
    me, inbox = shmem.my_pe(), words()

    @launch(inbox, private(value=7), words())
    def _(inbox, mine, ready):
        device.aclshmemx_sdma_put_nbi(inbox, mine, tiles(1)[0], N, 1 - me, 0)  # racy
        device.aclshmemx_sdma_quiet(tiles(1)[0], 0) if own_quiet else device.aclshmem_quiet()
        signal(ready, 1 - me)
        wait(ready)
        asc.data_copy(tiles(2)[1], inbox, N)  # racy

    return inbox[0]


def test_the_generic_quiet_does_not_cover_sdma():
    with reported(sdma_put_then_signal, "SDMA", "aclshmem_quiet", "aclshmemx_sdma_quiet"):
        sdma_put_then_signal(own_quiet=False)


def test_sdmas_own_quiet_does():
    assert sdma_put_then_signal(own_quiet=True) == 7
