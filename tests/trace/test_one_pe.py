import sys
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.trace import (
    CACHED_READ,
    CORE_BARRIER,
    CYCLE,
    LAUNCH,
    READ,
    WORK,
    WRITE,
    about,
    copy_in,
    copy_out,
    fetch,
    modelled,
    spans,
    vector,
    work,
)

from pyshmem import host, trace
from pyshmem.device import asc, blaze
from pyshmem.errors import InvalidState
from pyshmem.events.observer import listener
from pyshmem.examples import vector_add
from pyshmem.session import renew_pe, this_session

N = 8192
NBYTES = 4 * N
X = np.ones(16 * N, np.float32)


def tensors(x):
    gm = asc.GlobalTensor()
    gm.set_global_buffer(x)
    return gm, asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, N)


@asc.jit
def nothing():
    pass


@asc.jit
def busy(times):
    work(times)


def add(buffers, tiles, monkeypatch):
    monkeypatch.setattr(vector_add, "BUFFERS", buffers)
    return modelled(vector_add.add_kernel[1], X, X.copy(), np.empty_like(X), tiles * N, N)


def test_an_empty_kernel_takes_one_launch():
    assert modelled(nothing[4]).microseconds == about(LAUNCH)


def test_one_tile_passes_through_three_pipes_in_turn(monkeypatch):
    timed = add(2, 1, monkeypatch)
    assert timed.microseconds == about(LAUNCH + READ + 2 * fetch(NBYTES) + vector(NBYTES) + copy_out(NBYTES))
    work = spans(timed, kind="work")
    assert [(span.pipe, span.size) for span in work] == [(pipe, NBYTES) for pipe in ("MTE2", "MTE2", "V", "MTE3")]
    assert all("vector_add.py:" in span.source for span in work)


def test_double_buffering_hides_the_adds_that_single_buffering_waits_for(monkeypatch):
    loads, tail = READ + 16 * 2 * fetch(NBYTES), copy_out(NBYTES)
    assert add(1, 16, monkeypatch).microseconds == about(LAUNCH + loads + 15 * READ + 16 * vector(NBYTES) + tail)
    assert add(2, 16, monkeypatch).microseconds == about(LAUNCH + loads + vector(NBYTES) + tail)


@pytest.mark.parametrize("order", ["none", "flag", "barrier"])
def test_pipes_overlap_unless_something_orders_them(order):
    @asc.jit
    def kernel(x):
        gm, ub = tensors(x)
        asc.data_copy(ub, gm, N)
        if order == "flag":
            asc.set_flag(asc.HardEvent.MTE2_V, 0)
            asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        elif order == "barrier":
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, NBYTES, N), 1.0, N)

    expected = copy_in(NBYTES) + (order != "none") * vector(NBYTES)
    assert modelled(kernel[1], X).microseconds == about(LAUNCH + expected)


@pytest.mark.parametrize(("blocks", "rounds"), [(48, 1), (49, 2), (97, 3)])
def test_blocks_beyond_the_cores_run_in_rounds(blocks, rounds):
    assert modelled(busy[blocks], 1).microseconds == about(LAUNCH + rounds * WORK)


def test_a_barrier_of_cores_waits_for_the_slowest():
    @asc.jit(kernel_type=asc.KernelType.MIX_AIV_1_0)
    def kernel(x):
        work(asc.get_block_idx())
        asc.sync_all()
        work(3 - asc.get_block_idx())

    assert modelled(kernel[4], X).microseconds == about(LAUNCH + 6 * WORK + CORE_BARRIER)


def test_a_cross_core_flag_carries_the_cubes_time_to_its_vector_cores():
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def kernel(x):
        if asc.ascend_is_aic():
            a = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 64 * 32)
            b = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 32 * 128)
            c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 64 * 128)
            asc.mmad(c, a, b, asc.MmadParams(64, 128, 32))
            asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_M)
        else:
            asc.cross_core_wait_flag(3, 2, asc.PipeID.PIPE_S)
            work(1)

    product = (10 + 64 * 128 * 32 / 4096) * CYCLE
    assert modelled(kernel[1], X).microseconds == about(LAUNCH + product + WRITE + WORK)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_matmul_multiplies_one_slice_of_k_while_it_loads_the_next(dtype):
    @asc.jit(matmul_cube_only=True)
    def kernel(a, b, c, tiling):
        a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        for tensor, address in ((a_gm, a), (b_gm, b), (c_gm, c)):
            tensor.set_global_buffer(address)
        matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype)
        matmul = asc.adv.Matmul(matrix, matrix, matrix)
        asc.adv.register_matmul(asc.TPipe(), None, matmul, tiling)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.iterate_all(c_gm)

    random, size = np.random.default_rng(0), np.dtype(dtype).itemsize
    a, b = random.integers(-2, 3, (64, 768)).astype(dtype), random.integers(-2, 3, (768, 64)).astype(dtype)
    c, tiling = np.empty((64, 64), dtype), asc.adv.TCubeTiling(single_core_m=64, single_core_n=64, single_core_k=768)
    timed = modelled(kernel[1], a, b, c, tiling)
    loads, products = spans(timed, kind="work", pipe="MTE2"), spans(timed, kind="work", pipe="M")
    assert [product.start for product in products] == [load.end for load in loads[1::2]]
    assert products[0].start < loads[2].end and len(products) == 3
    assert products[0].end - products[0].start == about((10 + 64 * 64 * 256 * size / 2 / 4096) * CYCLE)
    assert (c == a.astype(np.float32) @ b).all()


@pytest.mark.parametrize(("blocks", "has_event", "kernels"), [(24, False, 1), (25, False, 2), (1, True, 2)])
def test_streams_overlap_unless_cores_run_out_or_an_event_orders_them(blocks, has_event, kernels):
    first, second, event = host.aclrtCreateStream(), host.aclrtCreateStream(), host.aclrtCreateEvent()
    with trace.region() as timed:
        busy[blocks, first](2)
        if has_event:
            host.aclrtRecordEvent(event, first)
            host.aclrtStreamWaitEvent(second, event)
        busy[blocks, second](2)
    for stream in (first, second):
        host.aclrtDestroyStream(stream)
    assert timed.microseconds == about((1 + has_event) * LAUNCH + kernels * 2 * WORK)


@pytest.mark.parametrize("writer", [0, 1])
def test_a_core_that_spins_on_a_word_is_charged_one_read_after_the_store(writer):
    @asc.jit
    def kernel(x, word):
        flag = asc.GlobalTensor()
        flag.set_global_buffer(word)
        if asc.get_block_idx() == writer:
            work(3)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            flag.set_value(0, 7)
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, flag)
        else:
            while flag.get_value(0) != 7:
                asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, flag)

    timed = modelled(kernel[2], X, np.zeros(1, np.int32))
    assert timed.microseconds == about(LAUNCH + 3 * WORK + WRITE + CACHED_READ)
    assert len(spans(timed, name="get_value", kind="work")) == 1


def test_reads_of_different_words_all_count():
    @asc.jit
    def kernel(x):
        gm, _ = tensors(x)
        for at in range(10):
            gm.get_value(at)

    assert modelled(kernel[1], X).microseconds == about(LAUNCH + 10 * CACHED_READ)


def test_the_hosts_speed_changes_nothing():
    def program(seconds):
        busy[2](2)
        time.sleep(seconds)
        busy[3](1)

    assert modelled(program, 0).spans == modelled(program, 0.02).spans


def test_another_chip_has_its_own_figures(monkeypatch):
    monkeypatch.setenv("PYSHMEM_CHIP", "950")
    renew_pe()
    try:
        assert modelled(busy[1], 1).microseconds == about(LAUNCH + (35 + NBYTES / 256) / 1650)
    finally:
        renew_pe()


@given(st.integers(1, 5), st.integers(1, 3000), st.sampled_from([8, 16, 64, 1024]))
def test_a_pipe_does_one_thing_at_a_time_and_nested_regions_agree(blocks, length, tile):
    with trace.region() as outer:
        inner = modelled(vector_add.add_kernel[blocks], X, X, np.empty_like(X), min(length, 20 * tile), tile)
    assert inner.spans == outer.spans
    ends = {}
    for span in inner.spans:
        assert ends.get(span[:3], 0) <= span.start < span.end <= inner.microseconds
        ends[span[:3]] = span.end


def test_a_region_has_no_time_before_its_end():
    with trace.region() as timed, pytest.raises(InvalidState, match="until its block has ended"):
        print(timed.microseconds)
    assert timed.microseconds == 0


def test_a_kernel_cannot_open_a_region():
    with pytest.raises(InvalidState, match="a kernel opens one"):
        asc.jit(lambda: modelled(bool))[1]()


@pytest.mark.parametrize("has_company", [False, True])
def test_what_a_library_or_a_stream_does_shows_at_the_line_that_started_it(has_company):
    first, second, event = host.aclrtCreateStream(), host.aclrtCreateStream(), host.aclrtCreateEvent()
    a, events = np.ones((64, 64), np.float16), []
    company = listener(events.append)
    if has_company:
        this_session().observe(company)
    with trace.region() as timed:
        line = sys._getframe().f_lineno
        busy[1, first](2)
        host.aclrtRecordEvent(event, first)
        host.aclrtStreamWaitEvent(second, event)
        host.aclrtSynchronizeStream(second)
        blaze.matmul(a, a)
    if has_company:
        this_session().stop_observing(company)
    assert all(event.site for event in events) and bool(events) == has_company
    lines = {span.name: int(span.source.rpartition(":")[2]) - line for span in timed.spans}
    assert lines["wait for an event"] == 3
    assert {offset for name, offset in lines.items() if name.startswith("wait_flag")} == {5}
