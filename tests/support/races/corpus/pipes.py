"""Order between the pipes of one core. The compiler's auto-sync is on unless a launch says otherwise."""

import numpy as np
from support.races.pairs import N, dcci, drain, filled, flag, launch, pair, private, tiles

from pyshmem.device import asc
from pyshmem.device.asc.runtime.config import KernelType


def queue(pipe, position, buffers=1, nbytes=4 * N):
    made = asc.TQue(asc.TPosition[position], 1)
    pipe.init_buffer(made, buffers, nbytes)
    return made


@pair(1)
def a_flag_in_the_wrong_direction(safe, me):
    @launch(private())
    def _(x):
        a, b = tiles(2)
        asc.data_copy(a, x, N)  # racy
        flag("MTE2_V" if safe else "V_MTE2")
        asc.add(b, a, a, N)  # racy


@pair(1)
def a_flag_set_before_the_copy(safe, me):
    @launch(private())
    def _(x):
        a, b = tiles(2)
        None if safe else asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.data_copy(a, x, N)  # racy
        asc.set_flag(asc.HardEvent.MTE2_V, 0) if safe else None
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.add(b, a, a, N)  # racy


@pair(1)
def waiting_for_the_other_buffers_id(safe, me):
    @launch(private())
    def _(x):
        *halves, b = tiles(3)
        for half in range(2):
            asc.data_copy(halves[half], x, N)  # racy
            asc.set_flag(asc.HardEvent.MTE2_V, half)
        asc.wait_flag(asc.HardEvent.MTE2_V, int(safe))
        asc.add(b, halves[1], halves[1], N)  # racy
        asc.wait_flag(asc.HardEvent.MTE2_V, int(not safe))


@pair(1)
def flags_chain_through_a_third_pipe(safe, me):
    @launch(private(), private())
    def _(x, y):
        (a,) = tiles(1)
        asc.data_copy(a, x, N)  # racy
        for event in ("MTE2_V", "V_MTE3") if safe else ("V_MTE3", "MTE2_V"):
            flag(event)
        asc.data_copy(y, a, N)  # racy


@pair(1)
def a_barrier_on_one_pipe_holds_no_other(safe, me):
    @launch(private())
    def _(y):
        (a,) = tiles(1)
        asc.duplicate(a, 1, N)  # racy
        drain("ALL" if safe else "V")
        asc.data_copy(y, a, N)  # racy


@pair(1)
def refilling_what_the_vector_unit_reads(safe, me):
    @launch(private())
    def _(x):
        a, (b,) = filled(), tiles(1)
        asc.add(b, a, a, N)  # racy
        flag("V_MTE2" if safe else "MTE2_V")
        asc.data_copy(a, x, N)  # racy


@pair(1)
def overwriting_what_is_being_copied_out(safe, me):
    @launch(private())
    def _(y):
        a = filled()
        asc.data_copy(y, a, N)  # racy
        flag("MTE3_V" if safe else "MTE3_MTE2")
        asc.duplicate(a, 2, N)  # racy


@pair(1)
def two_copies_in_to_one_place(safe, me):
    @launch(private())
    def _(x):
        (a,) = tiles(1)
        asc.data_copy(a, x, N)  # racy
        drain("MTE2" if safe else "MTE3")
        asc.data_copy(a[8:], x, 8)  # racy


@pair(1)
def two_copies_out_to_one_place(safe, me):
    @launch(private(2 * N))
    def _(y):
        a = filled()
        asc.data_copy(y, a, N)  # racy
        drain("MTE3" if safe else "MTE2")
        asc.data_copy(y[N - 1 :], a, N)  # racy


@pair(1)
def reading_back_from_global_memory(safe, me):
    @launch(private())
    def _(y):
        asc.data_copy(y, filled(), N)  # racy
        flag("MTE3_MTE2" if safe else "MTE3_V")
        asc.data_copy(tiles(1)[0], y, N)  # racy


@pair(1)
def auto_sync_orders_vector_instructions(safe, me):
    @launch(auto_sync=safe)
    def _():
        a, b = tiles(2)
        asc.duplicate(a, 1, N)  # racy
        asc.add(b, a, a, N)  # racy


@pair(1)
def without_auto_sync_vectors_need_a_barrier(safe, me):
    @launch(auto_sync=False)
    def _():
        a, b = tiles(2)
        asc.duplicate(a, 1, N)  # racy
        drain("V" if safe else "MTE2")
        asc.add(b, a, a, N)  # racy


@pair(1, chip="950")
def the_950_orders_vectors_but_not_copies(safe, me):
    @launch(private(), auto_sync=False)
    def _(x):
        a, b = tiles(2)
        for _ in range(2):
            asc.duplicate(a, 1, N) if safe else asc.data_copy(b, x, N)  # racy


@pair(1)
def auto_sync_orders_a_scalar_load(safe, me):
    @launch(private(), auto_sync=safe)
    def _(x):
        (a,) = tiles(1)
        asc.data_copy(a, x, N)  # racy
        a.get_value(3)  # racy


@pair(1)
def without_auto_sync_a_scalar_load_needs_a_flag(safe, me):
    @launch(auto_sync=False)
    def _():
        (a,) = tiles(1)
        asc.duplicate(a, 1, N)  # racy
        flag("V_S" if safe else "S_V")
        a.get_value(3)  # racy


@pair(1)
def without_auto_sync_a_scalar_store_needs_a_flag(safe, me):
    @launch(private(), auto_sync=False)
    def _(y):
        a = filled()
        a.set_value(3, 7)  # racy
        flag("S_MTE3" if safe else "S_V")
        asc.data_copy(y, a, N)  # racy


@pair(1)
def a_flag_to_the_scalar_pipe_holds_every_later_issue(safe, me):
    @launch(private(), private(), auto_sync=False)
    def _(x, y):
        (a,) = tiles(1)
        asc.data_copy(a, x, N)  # racy
        flag("MTE2_S" if safe else "MTE2_V")
        asc.data_copy(y, a, N)  # racy


@pair(1)
def a_copy_bypasses_the_scalar_cache(safe, me):
    @launch(private())
    def _(x):
        x.set_value(0, 7)  # racy
        dcci(x) if safe else None
        drain()
        asc.data_copy(tiles(1)[0], x, N)  # racy


@pair(1)
def blocks_of_two_pipes_that_interleave(safe, me):
    @launch(private(4 * N))
    def _(x):
        a = filled()
        asc.data_copy(a, x, asc.DataCopyParams(4, 1, 0, 1))  # racy: blocks 0, 2, 4 and 6
        asc.duplicate(a[24 if safe else 32 :], 2, 8)  # racy


@pair(1)
def a_queues_position_picks_its_flags(safe, me):
    @launch(private(), private())
    def _(x, y):
        passing = queue(asc.TPipe(), "VECCALC" if safe else "VECIN")
        a = passing.alloc_tensor(asc.int32)
        asc.data_copy(a, x, N)  # racy
        passing.enque(a)
        a = passing.deque(asc.int32)
        asc.data_copy(y, a, N)  # racy
        passing.free_tensor(a)


@pair(1)
def using_a_tensor_before_its_deque(safe, me):
    @launch(private())
    def _(x):
        inbox = queue(asc.TPipe(), "VECIN")
        a = inbox.alloc_tensor(asc.int32)
        asc.data_copy(a, x, N)  # racy
        inbox.enque(a)
        inbox.deque(asc.int32) if safe else None
        asc.add(tiles(1)[0], a, a, N)  # racy
        inbox.free_tensor(a if safe else inbox.deque(asc.int32))


@pair(1)
def a_tbuf_brings_no_flags_between_rounds(safe, me):
    @launch(private(3 * N))
    def _(y):
        pipe, plain = asc.TPipe(), asc.TBuf()
        outbox = queue(pipe, "VECOUT", 2)
        pipe.init_buffer(plain, 4 * N)
        for index in range(3):
            a = (outbox if safe else plain).alloc_tensor(asc.int32)
            asc.duplicate(a, index, N)  # racy
            flag("V_MTE3")
            asc.data_copy(y[index * N :], a, N)  # racy
            (outbox if safe else plain).free_tensor(a)


@pair(1)
def ping_pong_waits_for_its_own_half(safe, me):
    @launch(private(4 * N), private(4 * N))
    def _(x, y):
        halves, back = tiles(2), asc.HardEvent.MTE3_MTE2
        asc.set_flag(back, 0), asc.set_flag(back, 1)
        for index in range(4):
            asc.wait_flag(back, index % 2)
            half = halves[index % 2 if safe else index // 2]
            drain("MTE2")
            asc.data_copy(half, x[index * N :], N)  # racy
            flag("MTE2_MTE3")
            asc.data_copy(y[index * N :], half, N)  # racy
            asc.set_flag(back, index % 2)
        asc.wait_flag(back, 0), asc.wait_flag(back, 1)


def cube_tensors():
    places = {"A1": asc.float16, "A2": asc.float16, "B2": asc.float16, "CO1": asc.float32}
    return [asc.LocalTensor(dtype, asc.TPosition[position], 0, 256) for position, dtype in places.items()]


def load_operands(x, l1, left, right):
    asc.data_copy(l1, x, 256)
    flag("MTE2_MTE1")
    for operand in (left, right):
        asc.load_data(operand, l1, asc.LoadData2DParams(repeat_times=1))
    flag("MTE1_M")


@pair(1)
def loading_l0_before_l1_is_filled(safe, me):
    @launch(np.ones(256, np.float16), kernel_type=KernelType.AIC_ONLY)
    def _(x):
        l1, left, _, _ = cube_tensors()
        asc.data_copy(l1, x, 256)  # racy
        flag("MTE2_MTE1" if safe else "MTE2_M")
        asc.load_data(left, l1, asc.LoadData2DParams(repeat_times=1))  # racy


@pair(1)
def fixpipe_before_the_product_is_done(safe, me):
    @launch(np.ones(256, np.float16), np.zeros(256, np.float32), kernel_type=KernelType.AIC_ONLY)
    def _(x, y):
        l1, left, right, sums = cube_tensors()
        load_operands(x, l1, left, right)
        asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16))  # racy
        flag("M_FIX" if safe else "M_MTE1")
        asc.fixpipe(y, sums, asc.FixpipeParamsV220(n_size=16, m_size=16, src_stride=16, dst_stride=16))  # racy


@pair(1)
def the_unit_flag_stands_for_m_fix(safe, me):
    @launch(np.ones(256, np.float16), np.zeros(256, np.float32), kernel_type=KernelType.AIC_ONLY)
    def _(x, y):
        l1, left, right, sums = cube_tensors()
        load_operands(x, l1, left, right)
        params = asc.FixpipeParamsV220(n_size=16, m_size=16, src_stride=16, dst_stride=16, unit_flag=3 * safe)
        asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16, unit_flag=3 * safe))  # racy
        asc.fixpipe(y, sums, params)  # racy


@pair(1)
def small_products_that_accumulate_need_a_barrier(safe, me):
    @launch(np.ones(256, np.float16), kernel_type=KernelType.AIC_ONLY)
    def _(x):
        l1, left, right, sums = cube_tensors()
        load_operands(x, l1, left, right)
        for step in range(2):
            asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16, cmatrix_init_val=step == 0))  # racy
            drain("M" if safe else "FIX")
