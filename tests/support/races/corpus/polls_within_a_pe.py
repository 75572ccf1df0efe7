"""Polls for a core's own writes, and polls that load one cached line several times."""

from support.races.pairs import N, dcci, drain, filled, flag, launch, pair, private, tiles

from pyshmem.device import asc

BLOCK = 8


def until_one(status):
    seen = tiles(2)[1]
    while True:
        asc.data_copy(seen, status, BLOCK)
        flag("MTE2_S")
        if seen.get_value(0) == 1:
            return


def store(words, index, value):
    words.set_value(index, value)
    dcci(words[index:])


@pair(pes=1)
def a_core_polls_its_own_flag(safe, me):
    @launch(private(value=0), private(value=0))
    def _(inbox, status):
        ones = filled()
        asc.data_copy(inbox, ones, N)  # racy
        drain("MTE3") if safe else None
        asc.data_copy(status, ones, BLOCK)
        until_one(status)
        asc.data_copy(tiles(1)[0], inbox, N)  # racy


@pair(pes=1)
def a_core_proves_only_one_unit_of_its_own_write(safe, me):
    @launch(private(value=0))
    def _(status):
        ones = filled()
        asc.data_copy(status, ones, 2 * BLOCK)  # racy
        until_one(status)
        asc.data_copy(status, ones, BLOCK if safe else 2 * BLOCK)  # racy


@pair(pes=1)
def the_rest_of_a_polls_read_may_overtake_the_cores_own_write(safe, me):
    @launch(private(value=0), private(value=0), auto_sync=False)
    def _(status, out):
        seen = tiles(1)[0]
        asc.data_copy(status, filled(), 2 * BLOCK)  # racy
        while True:
            asc.data_copy(seen, status, 2 * BLOCK)  # racy
            drain()
            if seen.get_value(0) == 1:
                break
        out.set_value(0, seen.get_value(1 if safe else BLOCK))


@pair(pes=1)
def two_flags_and_a_count_come_in_one_line(safe, me):
    @launch(private(2 * N, 0), private(value=0), blocks=2)
    def _(words, out):
        if asc.get_block_idx() == 1:
            store(words, 2, 7) if safe else None
            store(words, 0, 1)
            store(words, 1, 1)
            store(words, 2, 7) if not safe else None
            return
        while not (words.get_value(0) == 1 and words.get_value(1) == 1):
            dcci(words)
        out.set_value(0, words.get_value(2))  # racy


@pair(pes=1)
def a_poll_may_begin_on_the_line_that_the_last_one_left(safe, me):
    @launch(private(value=0), private(value=0), blocks=2)
    def _(inbox, status):
        if asc.get_block_idx() == 1:
            store(status, 0, 1)
            asc.data_copy(inbox, filled(), N)  # racy
            drain()
            return store(status, 0, 2)
        for least in (1, 2 if safe else 1):
            while status.get_value(0) < least:
                dcci(status)
        asc.data_copy(tiles(1)[0], inbox, N)  # racy


@pair(pes=1)
def a_poll_that_spins_must_drop_its_own_line(safe, me):
    @launch(private(value=0), private(value=0), blocks=2)
    def _(other, status):
        if asc.get_block_idx() == 1:  # it runs once core 0 has begun to spin
            return store(status, 0, 1)
        while status.get_value(0) != 1:  # racy
            dcci(status if safe else other)


@pair(pes=1)
def a_poll_for_either_of_two_values_follows_only_the_first(safe, me):
    @launch(private(value=0), private(value=0), blocks=2)
    def _(inbox, status):
        if asc.get_block_idx() == 0:
            store(status, 0, 1) if not safe else None
            asc.data_copy(inbox, filled(), N)  # racy
            drain()
            store(status, 0, 1) if safe else None
            return store(status, 0, 2)
        while True:
            dcci(status)
            if status.get_value(0) == 1:
                break
            if status.get_value(0) == 2:
                break
        asc.data_copy(tiles(1)[0], inbox, N)  # racy
