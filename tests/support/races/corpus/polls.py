"""Flags that are written with a copy, and polled in a loop. PE 0 sends, and PE 1 receives."""

import numpy as np
from support.races.pairs import N, dcci, drain, filled, flag, launch, pair, private, signal, tiles, words
from support.small_kernels import gm, ub

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc
from pyshmem.device import pypto as pl

BLOCK = 8  # int32 words in the 32 bytes that land as one


def on(tensor, pe):
    """Only on one host: there is no pointer to a PE on another."""
    return gm(device.aclshmem_ptr(tensor, pe))


def send(inbox, status, is_drained, pe=1):
    ones = filled()
    asc.data_copy(on(inbox, pe), ones, N)
    drain("MTE3") if is_drained else None
    asc.data_copy(on(status, pe), ones, BLOCK)


def fetch(tile, source, count=BLOCK):
    asc.data_copy(tile, source, count)
    drain()
    return tile


@pair(one_host=True)
def a_status_block_in_ub(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        seen, data = tiles(2)
        if me == 0:
            return send(inbox, status, safe)
        while True:
            asc.data_copy(seen, status, BLOCK)
            flag("MTE2_S")
            if seen.get_value(0) == 1:
                break
        asc.data_copy(data, inbox, N)  # racy


@pair(pes=3, one_host=True)
def blocks_that_vector_instructions_sum(safe, me):
    @launch(words(2 * N), shmem.zeros(2 * BLOCK, np.float32))
    def _(inbox, status):
        seen, total, work = (ub(asc.float32, 64, 256 * at) for at in range(3))
        if me < 2:
            asc.duplicate(seen, 1.0, BLOCK)
            asc.data_copy(on(inbox[me * N :], 2), filled(), N)
            drain() if safe or me else None
            return asc.data_copy(on(status[me * BLOCK :], 2), seen, BLOCK)
        arrived = 0.0
        while arrived < 2 * BLOCK - 0.5:
            asc.data_copy(seen, status, 2 * BLOCK)
            flag("MTE2_V")
            asc.reduce_sum(total, seen, work, 2 * BLOCK)
            flag("V_S")
            arrived = total.get_value(0)
        asc.data_copy(ub(asc.int32, 2 * N, 4096), inbox, 2 * N)  # racy


@pair(one_host=True)
def dcci_and_get_value(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        if me == 0:
            return send(inbox, status, safe)
        while status.get_value(0) != 1:
            dcci(status)
        asc.data_copy(tiles(1)[0], inbox, N)  # racy


@pair(one_host=True)
def get_value_needs_its_dcci(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        if me == 0:
            return send(inbox, status, True)
        if safe:
            while status.get_value(0) != 1:
                dcci(status)
        else:
            while status.get_value(0) != 1:  # racy
                pass


@pair()
def g_from_a_peer(safe, me):
    @launch(words(), words(), private())
    def _(outbox, status, mine):
        if me == 0:
            return send(outbox, status, safe, pe=0)
        while not device.aclshmem_int32_g(status, 0):
            pass
        device.aclshmem_int32_get(mine, outbox, N, 0)  # racy


@pair()
def get_from_a_peer(safe, me):
    @launch(words(), words(), private())
    def _(outbox, status, mine):
        if me == 0:
            return send(outbox, status, safe, pe=0)
        seen = tiles(1)[0]
        while True:
            device.aclshmem_int32_get_nbi(seen, status, BLOCK, 0)
            device.aclshmem_quiet()
            if seen.get_value(0) > 0:
                break
        device.aclshmem_int32_get(mine, outbox, N, 0)  # racy


@pair(one_host=True)
def a_signal_that_is_polled_by_hand(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        seen, data = tiles(2)
        if me == 0:
            asc.data_copy(on(inbox, 1), filled(), N)
            drain() if safe else None
            return signal(status, 1)
        while fetch(seen, status).get_value(0) != 1:
            pass
        asc.data_copy(data, inbox, N)  # racy


@pair(one_host=True)
def a_flag_proves_only_its_own_unit(safe, me):
    @launch(words(), private())
    def _(inbox, out):
        seen = tiles(1)[0]
        if me == 0:
            return asc.data_copy(on(inbox, 1), filled(), N)
        while True:
            asc.data_copy(seen, inbox, N)  # racy
            drain()
            if seen.get_value(N - 1) == 1 and (not safe or seen.get_value(BLOCK - 1) == 1):
                break
        asc.data_copy(out, seen, N)


@pair(chip="Ascend910_9391", one_host=True)
def the_unit_of_an_a3_is_longer(safe, me):
    count = 128 if safe else 136

    @launch(words(256), private(256))
    def _(inbox, out):
        tile = ub(asc.int32, count)
        if me == 0:
            asc.duplicate(tile, 1, count)
            drain()
            return asc.data_copy(on(inbox, 1), tile, count)
        while True:
            asc.data_copy(tile, inbox, count)  # racy
            drain()
            if tile.get_value(120) == 1:
                break
        asc.data_copy(out, tile, count)


@pair(one_host=True)
def a_packed_flag_needs_two_slots(safe, me):
    @launch(words(2 * N), private())
    def _(slots, out):
        mine, theirs = tiles(2)
        for step in range(1, 5):
            slot = slots[N * (step % 2) * safe :]
            asc.duplicate(mine, step, BLOCK)
            drain()
            asc.data_copy(on(slot, 1 - me), mine, BLOCK)  # racy
            while fetch(theirs, slot).get_value(BLOCK - 1) < step:
                pass
            out.set_value(step, theirs.get_value(0))


@pair(one_host=True)
def the_payload_is_its_own_flag(safe, me):
    @launch(words(), private())
    def _(inbox, out):
        seen = tiles(1)[0]
        if me == 0:
            return asc.data_copy(on(inbox, 1), filled(7), N)
        while True:
            asc.data_copy(seen, inbox, N)  # racy
            drain()
            if all(seen.get_value(at) != 0 for at in range(N if safe else BLOCK)):
                break
        asc.data_copy(out, seen, N)


def wait_for(status, value):
    while fetch(tiles(1)[0], status).get_value(0) < value:
        pass


def has_come(status):
    return fetch(tiles(1)[0], status).get_value(0) == 1


@pair(one_host=True)
def the_loop_is_in_a_helper(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        if me == 0:
            return send(inbox, status, True)
        wait_for(status, 1 if safe else 0)
        asc.data_copy(tiles(2)[1], inbox, N)  # racy


@pair(one_host=True)
def the_test_is_in_a_helper(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        if me == 0:
            return send(inbox, status, safe)
        while not has_come(status):
            pass
        asc.data_copy(tiles(2)[1], inbox, N)  # racy


@pair(pes=3, one_host=True)
def several_flags_in_turn(safe, me):
    @launch(words(2 * N), words(2 * N))
    def _(inbox, status):
        if me < 2:
            return send(inbox[me * N :], status[me * N :], safe or me, pe=2)
        missing = [0, 1]
        while missing:
            for sender in list(missing):
                if has_come(status[sender * N :]):
                    missing.remove(sender)
                    asc.data_copy(tiles(3)[1 + sender], inbox[sender * N :], N)  # racy


@pair(pes=3, one_host=True)
def one_flag_of_several_proves_only_its_own_payload(safe, me):
    @launch(words(2 * N), words(2 * N))
    def _(inbox, status):
        if me < 2:
            return send(inbox[me * N :], status[me * N :], True, pe=2)
        for sender in range(2):
            wait_for(status[sender * N :], 1)
            asc.data_copy(tiles(3)[1 + sender], inbox[(sender if safe else 1) * N :], N)  # racy


@pair(one_host=True)
def a_flag_is_cleared_before_the_answer(safe, me):
    @launch(words(), words(), words())
    def _(inbox, status, answer):
        zeros = ub(asc.int32, BLOCK)
        asc.duplicate(zeros, 0, BLOCK)
        drain()
        for step in (1, 2, 3):
            if me == 0:
                send(inbox, status, True)
                wait_for(answer, step)
            else:
                wait_for(status, 1)
                asc.data_copy(tiles(2)[1], inbox, N)  # racy
                asc.data_copy(status, zeros, BLOCK) if safe else None
                drain()
                asc.data_copy(on(answer, 0), filled(step), BLOCK)
                drain()


@pair(one_host=True)
def a_loop_that_walks_through_data_is_no_poll(safe, me):
    data = words()
    data[: N - 1] = 1
    shmem.barrier_all()

    @launch(data)
    def _(data):
        if me == 0:
            asc.data_copy(on(data, 1), filled(), BLOCK)
        device.aclshmem_barrier_all() if safe else None
        at = 0
        while me == 1 and data.get_value(at) != 0:  # racy
            dcci(data)
            at += 1


@pair(one_host=True)
def a_bound_that_is_read_again_is_no_poll(safe, me):
    @launch(words())
    def _(limit):
        if me == 0:
            asc.data_copy(on(limit, 1), filled(3), BLOCK)
        device.aclshmem_barrier_all() if safe else None
        for turn in range(5 * me):
            dcci(limit)
            if limit.get_value(0) == 3 and turn > 9:  # racy
                asc.printf("never")


@pair(one_host=True)
def the_comment_declares_a_poll(safe, me):
    @launch(words(), words())
    def _(inbox, status):
        if me == 0:
            return send(inbox, status, safe)
        turn = 0
        while fetch(tiles(1)[0], status[turn * 0 :]).get_value(0) != 1:  # pyshmem: poll
            turn += 1
        asc.data_copy(tiles(2)[1], inbox, N)  # racy


@pair(pes=1)
def a_flag_between_two_cores(safe, me):
    @launch(private(value=0), private(value=0), blocks=2)
    def _(inbox, status):
        if asc.get_block_idx() == 1:
            ones = filled()
            asc.data_copy(inbox, ones, N)  # racy
            drain("MTE3") if safe else None
            return asc.data_copy(status, ones, BLOCK)
        wait_for(status, 1)
        asc.data_copy(tiles(2)[1], inbox, N)  # racy


@pair()
def pypto_polls_a_tile(safe, me):
    @pl.jit()
    def kernel(inbox: pl.Tensor[[1, N], pl.DT_INT32], status: pl.Tensor[[1, N], pl.DT_INT32], mine):
        seen, data = (pl.make_tile(pl.TileType([1, N], pl.DT_INT32), addr=32768 + at) for at in (0, 256))
        with pl.section_vector():
            if me == 0:
                device.aclshmem_int32_put_nbi(inbox, mine, N, 1)
                if safe:
                    device.aclshmem_quiet()
                device.aclshmem_int32_p(status, 1, 1)
            else:
                arrived = 0
                while arrived == 0:
                    pl.load(seen, status, [0, 0])
                    pl.system.bar_all()
                    arrived = seen[0, 0]
                pl.load(data, inbox, [0, 0])  # racy

    kernel(words().reshape(1, N), words().reshape(1, N), private())


@pair(one_host=True)
def simt_threads_poll_a_word(safe, me):
    @pl.jit(mode="simt", max_threads=64)
    def receive(inbox: pl.Ptr[pl.DT_INT32], status: pl.Ptr[pl.DT_INT32], out: pl.Ptr[pl.DT_INT32]):
        thread = pl.simt.thread_idx().x
        while status[thread % BLOCK] != 1:
            pass
        out[thread] = inbox[thread % N]  # racy

    inbox, status = words(), words()
    if me == 0:
        launch(inbox, status)(lambda inbox, status: send(inbox, status, safe))
    else:
        receive[1, 64](inbox, status, private(64))


@pair()
def the_host_polls_an_element(safe, me):
    inbox, status = words(), words()
    if me == 0:
        shmem.put(inbox, private(), 1)  # racy
        shmem.fence() if safe else None
        shmem.put(status, private(2), 1)
    else:
        while status[0] != 1:
            pass
        inbox.sum()  # racy


@pair()
def the_host_polls_a_whole_array(safe, me):
    inbox, status = words(), words()
    if me == 0:
        shmem.put(inbox, private(), 1)  # racy
        shmem.fence() if safe else None
        shmem.put(status, private(), 1)
    else:
        while not (status == 1).all():
            pass
        inbox.sum()  # racy


@pair()
def the_host_polls_a_peer(safe, me):
    outbox, status, seen = words(), words(), private(1, 0)
    if me == 0:
        outbox[:] = 1 if safe else 0
        status[0] = 1
        if not safe:
            outbox[:] = 1  # racy
    else:
        while not seen[0]:
            shmem.get(seen, status, 0, 1)
        shmem.get(private(), outbox, 0)  # racy


@pair()
def the_numpy_api_promises_no_units(safe, me):
    inbox = words()
    if me == 0:
        shmem.put(inbox, private(2), 1)  # racy
    else:
        while inbox[0] != 1 or (safe and inbox[1] != 1):
            pass
        int(inbox[1])  # racy
