"""ACLSHMEM in kernels: transfers are pipe instructions, and each engine has its own quiet."""

from support.races.pairs import (
    N,
    count_up,
    dcci,
    drain,
    filled,
    flag,
    launch,
    pair,
    private,
    signal,
    tiles,
    wait,
    words,
)

from pyshmem import device
from pyshmem.device import ACLSHMEM_SIGNAL_SET as SET
from pyshmem.device import aclshmem_int32_get_nbi as get_nbi
from pyshmem.device import aclshmem_int32_put_nbi as put_nbi
from pyshmem.device import asc

BY_MTE = {"chip": "A3"}  # between A2 hosts, a put takes RoCE


def read(source, count=N):
    return tiles(1)[0], source, count


@pair(**BY_MTE)
def a_blocking_put_ends_with_a_quiet(safe, me):
    @launch(words(), private(), words())
    def _(inbox, mine, ready):
        (device.aclshmem_int32_put if safe else put_nbi)(inbox, mine, N, 1 - me)  # racy
        signal(ready, 1 - me)
        wait(ready)
        asc.data_copy(*read(inbox))  # racy


@pair()
def a_flag_completes_a_put_from_ub(safe, me):
    @launch(words(), words())
    def _(inbox, ready):
        put_nbi(inbox, filled(), N, 1 - me)  # racy
        flag("MTE3_S" if safe else "MTE3_V")
        signal(ready, 1 - me)
        wait(ready)
        asc.data_copy(*read(inbox))  # racy


@pair()
def put_signal_publishes_earlier_puts(safe, me):
    @launch(words(), words(), private(), words())
    def _(early, inbox, mine, ready):
        put_nbi(early, filled(), N, 1 - me)  # racy
        device.aclshmem_int32_put_signal_nbi(inbox, mine, N, ready, 1, SET, 1 - me) if safe else signal(ready, 1 - me)
        wait(ready)
        asc.data_copy(*read(early))  # racy


@pair()
def a_wait_holds_only_its_own_core(safe, me):
    @launch(words(), private(), words(), blocks=2)
    def _(inbox, mine, ready):
        if asc.get_block_idx() == 0:
            device.aclshmem_int32_put_signal(inbox, mine, N, ready, 1, SET, 1 - me)  # racy
            wait(ready)
        asc.sync_all() if safe else None
        asc.data_copy(*read(inbox))  # racy


@pair()
def quiet_leaves_a_neighbours_puts(safe, me):
    @launch(words(2 * N), words(), blocks=2)
    def _(inbox, ready):
        put_nbi(inbox[asc.get_block_idx() * N :], filled(), N, 1 - me)  # racy
        device.aclshmem_quiet()
        asc.sync_all() if safe else None
        if asc.get_block_idx() == 0:
            signal(ready, 1 - me)
            wait(ready)
            asc.data_copy(*read(inbox[N:]))  # racy


@pair()
def putting_what_a_copy_still_writes(safe, me):
    @launch(words(), private())
    def _(inbox, mine):
        asc.data_copy(mine, filled(), N)  # racy
        flag("MTE3_MTE2") if safe else drain("MTE3")
        put_nbi(inbox, mine, N, 1 - me)  # racy


@pair()
def putting_what_the_scalar_cache_still_holds(safe, me):
    @launch(words(), words())
    def _(inbox, mine):
        mine.set_value(0, 7)  # racy
        device.aclshmem_quiet() if safe else drain()
        put_nbi(inbox, mine, N, 1 - me)  # racy


@pair()
def computing_on_what_get_nbi_still_fetches(safe, me):
    @launch(words())
    def _(data):
        a, b = tiles(2)
        get_nbi(a, data, N, 1 - me)  # racy
        flag("MTE2_V" if safe else "MTE3_V")
        asc.add(b, a, a, N)  # racy


@pair()
def a_get_between_global_buffers_ends_on_mte3(safe, me):
    @launch(words(), private())
    def _(data, mine):
        get_nbi(mine, data, N, 1 - me)  # racy
        flag("MTE3_MTE2") if safe else drain("MTE2")
        asc.data_copy(*read(mine))  # racy


@pair(**BY_MTE)
def two_nbi_copies_share_the_default_buffer(safe, me):
    @launch(words(2 * N), private())
    def _(inbox, mine):
        put_nbi(inbox, mine, N, 1 - me)  # racy
        flag("MTE3_MTE2") if safe else None
        put_nbi(inbox[N:], mine, N, 1 - me)  # racy


@pair()
def two_nbi_copies_with_buffers_of_their_own(safe, me):
    @launch(words(2 * N), private())
    def _(inbox, mine):
        for half in range(2):
            device.aclshmemx_mte_put_nbi(inbox[half * N :], mine, tiles(2)[half * safe], N, 1 - me, half)  # racy


@pair(**BY_MTE)
def a_transfer_passes_through_the_start_of_ub(safe, me):
    @launch(words(), private(), private())
    def _(inbox, mine, y):
        kept = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, safe * (16 << 10), N)
        asc.duplicate(kept, 7, N)
        drain()
        device.aclshmem_int32_put(inbox, mine, N, 1 - me)  # racy
        asc.data_copy(y, kept, N)


@pair(3)
def rows_that_interleave_on_a_third_pe(safe, me):
    @launch(words(5 * N), private(4 * N))
    def _(table, mine):
        rows = device.non_contiguous_copy_param(4, 8 if safe else 9, N, N)
        if me < 2:
            put_nbi(table[8 * me :], mine, rows, 2)  # racy


@pair()
def a_device_sync_completes_no_put(safe, me):
    @launch(words(2 * N), blocks=2)
    def _(inbox):
        put_nbi(inbox[asc.get_block_idx() * N :], filled(), N, 1 - me)  # racy
        device.aclshmem_barrier_all() if safe else device.aclshmem_sync_all()
        asc.data_copy(*read(inbox[(1 - asc.get_block_idx()) * N :]))  # racy


@pair()
def sync_all_stays_on_one_pe(safe, me):
    @launch(words(2 * N), blocks=2)
    def _(data):
        asc.data_copy(data[asc.get_block_idx() * N :], filled(), N)  # racy
        device.aclshmemx_barrier_all_vec() if safe else asc.sync_all()
        get_nbi(*read(data), 1 - me)  # racy


@pair(3)
def counting_arrivals_in_a_kernel(safe, me):
    @launch(words(3 * N), words())
    def _(inbox, arrived):
        put_nbi(inbox[me * N :], filled(), N, 0)  # racy
        device.aclshmem_quiet()
        count_up(arrived, 0)
        if me == 0:
            wait(arrived, 3 if safe else 2)
            asc.data_copy(*read(inbox[2 * N :]))  # racy


@pair()
def p_is_a_flag(safe, me):
    @launch(words(), words())
    def _(inbox, ready):
        put_nbi(inbox, filled(), N, 1 - me)  # racy
        device.aclshmem_fence() if safe else None
        device.aclshmem_int32_p(ready, 1, 1 - me)
        device.aclshmem_int32_wait_until(ready, device.ACLSHMEM_CMP_EQ, 1)
        asc.data_copy(*read(inbox))  # racy


@pair()
def a_wait_refreshes_its_word_but_not_the_payload(safe, me):
    @launch(words(), private(), words())
    def _(inbox, mine, flags):
        if me == 0:
            wait(flags)
            device.aclshmem_int32_put_signal(inbox, mine, N, flags, 1, SET, 1)  # racy
        else:
            inbox.get_value(0)
            signal(flags, 0)
            wait(flags)
            dcci(inbox) if safe else None
            inbox.get_value(0)  # racy


@pair(3)
def a_roce_quiet_is_for_one_pe(safe, me):
    @launch(words(), words(), words())
    def _(inbox, mine, ready):
        right = (me + 1) % 3
        device.aclshmemx_roce_put_nbi(inbox, mine, None, N, right)  # racy
        device.aclshmemx_roce_quiet(right if safe else (me + 2) % 3)
        signal(ready, right)
        wait(ready)
        asc.data_copy(*read(inbox))  # racy


@pair(chip="950")
def udma_needs_its_own_quiet(safe, me):
    @launch(words(), words())
    def _(data, mine):
        device.aclshmemx_udma_get_nbi(mine, data, None, N, 1 - me)  # racy
        device.aclshmemx_udma_quiet(1 - me) if safe else device.aclshmemx_mte_quiet()
        asc.data_copy(*read(mine))  # racy


@pair()
def an_sdma_quiet_leaves_mte(safe, me):
    @launch(words(), words())
    def _(inbox, ready):
        put_nbi(inbox, filled(), N, 1 - me)  # racy
        device.aclshmemx_mte_quiet() if safe else device.aclshmemx_sdma_quiet(tiles(2)[1], 0)
        signal(ready, 1 - me)
        wait(ready)
        asc.data_copy(*read(inbox))  # racy


@pair(one_host=True)
def a_copy_through_ptr(safe, me):
    @launch(words())
    def _(inbox):
        theirs = asc.GlobalTensor()
        theirs.set_global_buffer(device.aclshmem_ptr(inbox, 1 - me))
        asc.data_copy(theirs, filled(), N)  # racy
        device.aclshmem_barrier_all() if safe else device.aclshmem_quiet()
        asc.data_copy(*read(inbox))  # racy
