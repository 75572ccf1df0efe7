"""Order between the cores of one launch, and their scalar caches."""

import numpy as np
from support.races.pairs import N, dcci, drain, filled, launch, pair, private, tiles, words

from pyshmem.device import asc
from pyshmem.device.asc import PipeID, get_block_idx
from pyshmem.device.asc.runtime.config import KernelType

MIX = KernelType.MIX_AIC_1_2


@pair(1)
def tiles_that_overlap_by_one_word(safe, me):
    @launch(private(4 * N), blocks=4)
    def _(y):
        asc.data_copy(y[get_block_idx() * (N if safe else N - 1) :], filled(), N)  # racy


@pair(1)
def a_ragged_tail_rounded_up(safe, me):
    @launch(private(2 * N), blocks=2)
    def _(y):
        asc.data_copy_pad(y[get_block_idx() * 5 :], filled(), asc.DataCopyExtParams(1, 20 if safe else 32))  # racy


@pair(1)
def columns_that_interleave(safe, me):
    @launch(private(8 * N), blocks=2)
    def _(y):
        asc.data_copy(y[get_block_idx() * (8 if safe else 16) :], filled(), asc.DataCopyParams(4, 1, 0, 1))  # racy


@pair(1)
def one_array_as_input_and_output(safe, me):
    x = private(3 * N)

    @launch(x, private(2 * N) if safe else x[N:], blocks=2)
    def _(x, y):
        asc.data_copy(tiles(1)[0], x[get_block_idx() * N :], N)  # racy
        asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy


@pair(1)
def more_blocks_than_cores_are_not_ordered(safe, me):
    @launch(private(64 * N), blocks=50)
    def _(y):
        asc.data_copy(y[get_block_idx() % (50 if safe else 49) * N :], filled(), N)  # racy


@pair(1)
def reading_a_neighbours_tile(safe, me):
    @launch(private(3 * N), blocks=3)
    def _(y):
        asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
        asc.sync_all() if safe else drain()
        asc.data_copy(tiles(1)[0], y[(get_block_idx() + 1) % 3 * N :], N)  # racy


@pair(1)
def a_second_round_needs_a_second_barrier(safe, me):
    @launch(private(2 * N), blocks=2)
    def _(y):
        for _ in range(2):
            asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
            asc.sync_all()
            asc.data_copy(tiles(1)[0], y[(1 - get_block_idx()) * N :], N)  # racy
            asc.sync_all() if safe else drain()


@pair(1)
def a_software_barrier_joins_only_its_cores(safe, me):
    @launch(private(), private(3 * 8, 0), blocks=3)
    def _(y, workspace):
        joined = 3 if safe else 2
        if get_block_idx() == 0:
            asc.data_copy(y, filled(), N)  # racy
        if get_block_idx() < joined:
            asc.sync_all(workspace, asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 3 * 8), joined)
        if get_block_idx() == 2:
            asc.data_copy(tiles(1)[0], y, N)  # racy


@pair(1)
def a_cross_core_flag_follows_one_pipe(safe, me):
    @launch(private(2 * N), blocks=2)
    def _(y):
        asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
        asc.cross_core_set_flag(3, 0, PipeID.PIPE_MTE3 if safe else PipeID.PIPE_V)
        asc.cross_core_wait_flag(3)
        asc.data_copy(tiles(1)[0], y[(1 - get_block_idx()) * N :], N)  # racy


@pair(1)
def mode_1_joins_only_one_block(safe, me):
    @launch(private(4 * N), blocks=2, kernel_type=MIX)
    def _(y):
        if asc.ascend_is_aiv():
            asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
            asc.cross_core_set_flag(3, 1, PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(3)
            asc.data_copy(tiles(1)[0], y[(get_block_idx() ^ (1 if safe else 2)) * N :], N)  # racy


@pair(1)
def vector_cores_feed_their_own_cube_core(safe, me):
    @launch(private(4 * N), blocks=2, kernel_type=MIX)
    def _(y):
        if asc.ascend_is_aiv():
            asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
            asc.cross_core_set_flag(3, 2, PipeID.PIPE_MTE3)
        else:
            asc.cross_core_wait_flag(3)
            l1, block = asc.LocalTensor(asc.int32, asc.TPosition.A1, 0, 2 * N), get_block_idx()
            asc.data_copy(l1, y[(block if safe else 1 - block) * 2 * N :], 2 * N)  # racy


@pair(1)
def sync_all_leaves_out_the_cube_core(safe, me):
    @launch(private(2 * N), kernel_type=MIX)
    def _(y):
        if asc.ascend_is_aiv():
            asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
        asc.sync_all(not safe)
        if asc.ascend_is_aic():
            asc.data_copy(asc.LocalTensor(asc.int32, asc.TPosition.A1, 0, N), y, N)  # racy


@pair(1, chip="950")
def on_the_950_a_cross_core_wait_holds_one_pipe(safe, me):
    @launch(private(2 * N), blocks=2)
    def _(y):
        asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
        asc.cross_core_set_flag(3, 0, PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(3, 0, PipeID.PIPE_MTE2 if safe else PipeID.PIPE_V)
        asc.data_copy(tiles(1)[0], y[(1 - get_block_idx()) * N :], N)  # racy


@pair(1)
def ib_wait_follows_one_core(safe, me):
    @launch(private(2 * N), private(3 * 8, 0), blocks=3)
    def _(y, workspace):
        if get_block_idx() < 2:
            asc.data_copy(y[get_block_idx() * N :], filled(), N)  # racy
        if get_block_idx() == 0:
            asc.ib_set(workspace, tiles(2)[1], 0, 0)
        if get_block_idx() == 2:
            asc.ib_wait(workspace, tiles(2)[1], 0, 0)
            asc.data_copy(tiles(1)[0], y[0 if safe else N :], N)  # racy


@pair(1)
def accumulating_copies_are_atomic(safe, me):
    @launch(private(), blocks=3)
    def _(y):
        if safe or get_block_idx():
            asc.set_atomic_add(asc.int32)
        asc.data_copy(y, filled(), N)  # racy
        asc.set_atomic_none()


@pair(1)
def clearing_before_the_others_accumulate(safe, me):
    @launch(private(), blocks=3)
    def _(y):
        if get_block_idx() == 0:
            asc.data_copy(y, filled(0), N)  # racy
        asc.sync_all() if safe else drain()
        asc.set_atomic_add(asc.int32)
        asc.data_copy(y, filled(), N)  # racy
        asc.set_atomic_none()


@pair(1)
def scalar_stores_at_the_two_ends_of_a_line(safe, me):
    @launch(words(2 * N), blocks=2)
    def _(y):
        y.set_value(get_block_idx() * (N if safe else N - 1), 7)  # racy


@pair(1)
def taking_turns_on_one_line(safe, me):
    @launch(words(), blocks=2)
    def _(y):
        for turn in range(2):
            if get_block_idx() == turn:
                y.set_value(turn, 7)  # racy
                dcci(y) if safe else None
            asc.sync_all()


@pair(1)
def dcci_writes_back_one_line(safe, me):
    @launch(words(2 * N), blocks=2)
    def _(y):
        if get_block_idx() == 0:
            y.set_value(N, 7)  # racy
            dcci(y, entire=safe)
        asc.sync_all()
        if get_block_idx() == 1:
            asc.data_copy(tiles(1)[0], y[N:], N)  # racy


@pair(1)
def a_line_cached_before_anothers_write(safe, me):
    @launch(words(), blocks=2)
    def _(y):
        if get_block_idx() == 1:
            y.get_value(0)
        asc.sync_all()
        if get_block_idx() == 0:
            asc.data_copy(y, filled(), N)  # racy
        asc.sync_all()
        if get_block_idx() == 1:
            dcci(y) if safe else None
            y.get_value(0)  # racy


@pair(1)
def the_kernels_end_writes_the_cache_back(safe, me):
    def store(y):
        if get_block_idx() == 0:
            y.set_value(0, 7)  # racy

    def load(y):
        if get_block_idx() == 1:
            y.get_value(0)  # racy

    y = np.zeros(N, np.int32)
    for kernel in (store, load) if safe else (lambda y: store(y) or load(y),):
        launch(y, blocks=2)(kernel)
