"""What copies cost: their latency, L2, and the bandwidth that cores share."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.trace import (
    CACHED_LINE,
    CACHED_READ,
    CYCLE,
    JUMP,
    L2,
    LAUNCH,
    MEMORY,
    READ,
    SHORTEST_COPY,
    about,
    copy_in,
    fetch,
    modelled,
    spans,
)

from pyshmem import trace
from pyshmem.base.chips import CHIPS
from pyshmem.device import asc
from pyshmem.session import renew_pe, this_pe, this_session
from pyshmem.timeline.costs import CONSTANTS, Costs
from pyshmem.timeline.model import play
from pyshmem.timeline.recorder import Recorder

TILE = 32768
X = np.zeros(64 * TILE, np.uint8)
CACHED = CACHED_READ + TILE / 64 * CYCLE


def tensors(x):
    gm = asc.GlobalTensor()
    gm.set_global_buffer(x)
    return gm, asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, TILE)


def loading(*tiles, nbytes=TILE, in_turn=True):
    """A kernel whose core c loads tile c + t, for each t."""

    @asc.jit
    def kernel(x):
        gm, ub = tensors(x)
        for tile in tiles:
            asc.data_copy(ub, gm[(asc.get_block_idx() + tile) * nbytes :], nbytes)
            if in_turn:
                asc.pipe_barrier(asc.PipeID.PIPE_MTE2)

    return kernel


def load_rows(rows, length, pitch, first=0):
    @asc.jit
    def kernel(x):
        gm, ub = tensors(x)
        shape = asc.DataCopyExtParams(rows, length, pitch - length, 0)
        asc.data_copy_pad(ub, gm[first:], shape, asc.DataCopyPadExtParams(asc.uint8))

    return kernel[1]


@pytest.mark.parametrize(("in_turn", "latencies"), [(False, 1), (True, 3)])
def test_the_latencies_of_a_pipes_copies_overlap_unless_a_barrier_parts_them(in_turn, latencies):
    timed = modelled(loading(0, 1, 2, in_turn=in_turn)[1], X)
    assert timed.microseconds == about(LAUNCH + latencies * READ + 3 * fetch(TILE))


def test_a_tiny_copy_holds_its_pipe_for_a_least_time():
    timed = modelled(loading(*range(0, 160, 16), nbytes=32, in_turn=False)[1], X)
    assert timed.microseconds == about(LAUNCH + READ + 10 * SHORTEST_COPY)


def test_a_second_read_comes_from_l2():
    assert modelled(loading(0, 0)[1], X).microseconds == about(LAUNCH + copy_in(TILE) + CACHED)


def test_l2_knows_an_array_again_in_a_later_launch_and_through_a_view_but_not_its_successor():
    with trace.region() as timed:
        loading(1)[1](X)
        loading(0)[1](X[TILE:])
        for _ in range(2):
            loading(0)[1](np.zeros(TILE, np.uint8))  # the allocator may well give the same address
    times = [span.end - span.start for span in spans(timed, kind="kernel")]
    assert times == list(map(about, [copy_in(TILE), CACHED, copy_in(TILE), copy_in(TILE)]))


@pytest.mark.parametrize(("tiles", "hits"), [(31, 31), (33, 0)])
def test_a_second_pass_hits_only_if_the_data_fits_in_l2(tiles, hits):
    with this_session().observing(recorder := Recorder(this_pe(), 1 << 20)):
        loading(*range(tiles), *range(tiles))[1](X)
    small = CONSTANTS | {"L2 size": CONSTANTS["L2 size"]._replace(A2=1)}
    timeline = play([recorder.log()], costs=lambda chip: Costs(CHIPS[chip], small))
    assert timeline.microseconds == about(LAUNCH + (2 * tiles - hits) * copy_in(TILE) + hits * CACHED)


def test_all_cores_share_the_bandwidth_of_global_memory_and_then_that_of_l2():
    with trace.region() as timed:
        for _ in range(2):
            loading(0)[48](X)
    cold, warm = (span.end - span.start for span in spans(timed, kind="kernel"))
    assert cold == about(48 * (TILE / MEMORY + JUMP) + READ)
    assert warm == about(48 * TILE / L2 + CACHED_READ)


def test_a_core_asks_for_each_line_that_a_row_touches():
    assert modelled(load_rows(64, 128, 1024), X).microseconds == about(LAUNCH + READ + fetch(64 * 512))
    assert modelled(load_rows(64, 128, 1024, 448), X).microseconds == about(LAUNCH + READ + fetch(128 * 512))
    assert modelled(load_rows(64, 32, 128), X).microseconds == about(LAUNCH + copy_in(64 * 128) + 48 * CACHED_LINE)


@settings(max_examples=20)
@given(st.integers(1, 20), st.integers(1, 1500), st.integers(0, 1500), st.integers(0, 1500))
def test_global_memory_gives_each_line_once_and_one_more_for_each_unaligned_row(rows, length, gap, first):
    starts, length = range(first, first + rows * (length + gap), length + gap), length if gap else rows * length
    seen, lines = set(), 0
    for start in starts if gap else starts[:1]:
        new = set(range(start // 512, (start + length - 1) // 512 + 1)) - seen
        seen, lines = seen | new, lines + len(new) + bool(new and start % 32)
    timed = modelled(load_rows(rows, starts.step - gap, starts.step, first), X)
    assert timed._ended().kernels()[0].memory == pytest.approx(lines * 512 / MEMORY + JUMP, abs=2e-6)


@pytest.fixture
def on_a_950(monkeypatch):
    monkeypatch.setenv("PYSHMEM_CHIP", "950")
    renew_pe()
    yield
    renew_pe()


@pytest.mark.parametrize(("first", "sectors"), [(0, 1), (112, 2), (496, 2)])
def test_a_950_pays_only_for_the_sectors_of_a_row_that_hits(on_a_950, first, sectors):
    with trace.region() as timed:
        for _ in range(2):
            load_rows(64, 32, 1024, first)(X)
    _, warm = spans(timed, kind="kernel")
    assert warm.end - warm.start == about(CACHED_READ + 64 * sectors * 0.0019 / 4)


def test_a_950s_cube_core_stores_faster_than_its_vector_core(on_a_950):
    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1)
    def kernel(x):
        gm, ub = asc.GlobalTensor(), asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 2048)
        gm.set_global_buffer(x)
        if asc.ascend_is_aic():
            sums = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 2048)
            asc.fixpipe(gm, sums, asc.FixpipeParamsV220(128, 16, 16, 128))
        else:
            asc.data_copy(gm[2048:], ub, 2048)

    stores = spans(modelled(kernel[1], np.zeros(4096, np.float32)), kind="work")
    times = {span.agent: span.end - span.start for span in stores}
    assert times == {"cube core 0": about(0.088 + 8192 / 100 / 1650), "vector core 0": about(0.088 + 8192 / 40 / 1650)}


def test_scalar_accesses_to_ub_take_time():
    @asc.jit
    def kernel(x):
        _, ub = tensors(x)
        for at in range(100):
            ub.set_value(at, 1)

    assert modelled(kernel[1], X).microseconds == about(LAUNCH + 100 * 11.3 * CYCLE)
