"""What the checker finds in PyPTO kernels. The other files show that correct kernels draw no report."""

import numpy as np
import pytest

from pyshmem.device import pypto as pl
from pyshmem.errors import DataRace, Deadlock, InvalidArgument, KernelError, NotModelled

simt, Pipe = pl.simt, pl.PipeType
ROW = pl.TileType([1, 64], pl.DT_FP32)


@pl.vector_function(mode="simt", max_threads=64)
def increment(tile):
    tile[0, simt.thread_idx().x] += 1


def order(how, first, second):
    if how == "flags":
        pl.system.sync_src(set_pipe=first, wait_pipe=second, event_id=15)
        pl.system.sync_dst(set_pipe=first, wait_pipe=second, event_id=15)
    elif how == "mutex":
        for pipe in (first, second):
            pl.system.mutex_lock(pipe=pipe, mutex_id=31)
            pl.system.mutex_unlock(pipe=pipe, mutex_id=31)


@pl.jit
def through_a_tile(x, before, after):
    tile = pl.make_tile(ROW, addr=0)
    with pl.section_vector():
        pl.load(tile, x, [0])
        order(before, Pipe.MTE2, Pipe.V)
        increment[64](tile)
        order(after, Pipe.V, Pipe.MTE3)
        pl.store(x, tile, [0])


@pytest.mark.parametrize("how", ["flags", "mutex"])
def test_flags_or_a_mutex_order_two_pipes(how):
    x = np.zeros(64, np.float32)
    through_a_tile(x, how, how)
    assert (x == 1).all()


@pytest.mark.parametrize(("before", "after", "pipes"), [("", "flags", "MTE2:.*pipe V"), ("flags", "", "V:.*pipe MTE3")])
def test_a_missing_pair_of_flags_names_both_pipes(before, after, pipes):
    with pytest.raises(DataRace, match=f"(?s)pipe {pipes}"):
        through_a_tile(np.zeros(64, np.float32), before, after)


def test_the_fix_is_also_given_in_pyptos_spelling():
    with pytest.raises(DataRace, match=r"sync_dst, with set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3"):
        through_a_tile(np.zeros(64, np.float32), "flags", "")


UNORDERED_TEST = """
import numpy as np
import pypto_pro.language as pl

@pl.jit
def copy(x):
    tile = pl.make_tile(pl.TileType(shape=[1, 64], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec), addr=0)
    with pl.section_vector():
        pl.load(tile, x, [0, 0])
        pl.store(x, tile, [0, 0])

def test_copy():
    copy(np.zeros((1, 64), np.float32))
"""


def test_a_vendors_test_is_checked_with_no_setting(mpirun):
    test = mpirun.write(UNORDERED_TEST, "test_unordered.py")
    done = mpirun(None, "-m", "pytest", "-q", "--pyshmem-compat", test, env={"PYSHMEM_CHECK": ""})
    assert "1 failed" in done.stdout and "pipe MTE2" in done.stdout and "pipe MTE3" in done.stdout


def test_a_mutex_orders_neither_two_loads_nor_anything_without_auto_mutex():
    def load_twice(x, has_barrier):
        tile = pl.make_tile_group(type=ROW, addrs=0, mutex_ids=[0]).next()
        pl.load(tile, x, [0])
        if has_barrier:
            pl.system.bar_mte2()
        pl.load(tile, x, [0])
        pl.neg(tile, tile)

    x = np.zeros(64, np.float32)
    pl.jit(load_twice)(x, True)
    with pytest.raises(DataRace, match=r"(?s)WAW.*pl.system.bar_mte2\(\)"):
        pl.jit(load_twice)(x, False)
    with pytest.raises(DataRace, match="RAW"):
        pl.jit(load_twice, auto_mutex=False)(x, True)


@pl.jit(mode="simt")
def exchange(x, y, distance, meeting):
    t = simt.thread_idx().x
    x[t] = t
    if meeting == "block":
        simt.this_thread_block().sync()
    elif meeting == "tile":
        simt.tiled_partition(simt.this_thread_block(), 8).sync()
    y[t] = x[t ^ distance]


@pytest.mark.parametrize(("distance", "meeting"), [(0, ""), (32, "block"), (4, "tile")])
def test_threads_that_have_met_may_share_elements(distance, meeting):
    x, y = np.zeros((2, 64), np.int32)
    exchange[1, 64](x, y, distance, meeting)
    assert (y == np.arange(64) ^ distance).all()


@pytest.mark.parametrize(("distance", "meeting"), [(1, ""), (8, "tile")])
def test_threads_that_have_not_met_are_named_with_their_lines(distance, meeting):
    with pytest.raises(DataRace, match=rf"(?s)thread {distance},.*x\[t\] = t.*thread 0,.*y\[t\] = x"):
        exchange[1, 64](*np.zeros((2, 64), np.int32), distance, meeting)


@pytest.mark.parametrize(("blocks", "threads"), [(1, 2), (2, 1)])
def test_a_sum_without_atomics_is_found_between_threads_and_between_blocks(blocks, threads):
    @pl.jit(mode="simt")
    def count(total):
        total[0] += 1

    with pytest.raises(DataRace):
        count[blocks, threads](np.zeros(1, np.int32))


@pytest.mark.parametrize(("blocks", "threads"), [(1, 4), (4, 1)])
def test_the_last_to_arrive_may_read_what_the_others_fenced(blocks, threads):
    @pl.jit(mode="simt")
    def kernel(parts, arrived, out, has_fence):
        me = simt.block_idx().x + simt.thread_idx().x
        parts[me] = me
        if has_fence:
            simt.threadfence()
        if simt.atomic_add(arrived[0], 1) == 3:
            out[0] = parts[0] + parts[1] + parts[2] + parts[3]

    out = np.zeros(1, np.int32)
    kernel[blocks, threads](np.zeros(4, np.int32), np.zeros(1, np.int32), out, True)
    assert out[0] == 6
    with pytest.raises(DataRace):
        kernel[blocks, threads](np.zeros(4, np.int32), np.zeros(1, np.int32), out, False)


def test_high_event_ids_are_flags_of_their_own():
    @pl.jit
    def kernel(x):
        tile = pl.make_tile(ROW, addr=0)
        pl.system.sync_src(set_pipe=Pipe.MTE2, wait_pipe=Pipe.V, event_id=0)
        pl.load(tile, x, [0])
        pl.system.sync_src(set_pipe=Pipe.MTE2, wait_pipe=Pipe.S, event_id=8)
        pl.system.sync_dst(set_pipe=Pipe.MTE2, wait_pipe=Pipe.V, event_id=0)
        pl.system.sync_dst(set_pipe=Pipe.MTE2, wait_pipe=Pipe.S, event_id=8)
        pl.pto_assert(tile[0, 3] == 3)

    kernel(np.arange(64, dtype=np.float32))


FLAG = {"set_pipe": Pipe.MTE2, "wait_pipe": Pipe.V, "event_id": 3}
SPELLED = r"\(set_pipe=MTE2, wait_pipe=V, event_id=3\)"


def wait_then_set():
    pl.system.sync_dst(**FLAG)
    pl.system.sync_src(**FLAG)


def wait_for_a_core():
    with pl.section_vector():
        pl.system.wait_cross_core(pipe=Pipe.V, event_id=2)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda: pl.system.sync_src(**FLAG), KernelError, f"add sync_dst{SPELLED} before"),
        (lambda: pl.system.sync_dst(**FLAG), Deadlock, f"(?s)waits in sync_dst{SPELLED}.*no sync_src comes"),
        (wait_then_set, NotModelled, f"sync_src{SPELLED} comes after the wait"),
        (lambda: pl.system.sync_src(**FLAG | {"event_id": 16}), InvalidArgument, "event id of sync_src"),
        (lambda: pl.system.sync_dst(**FLAG | {"event_id": 16}), InvalidArgument, "event id of sync_dst"),
        (wait_for_a_core, Deadlock, r"waits in wait_cross_core\(2\)"),
        (lambda: pl.system.set_cross_core(pipe=Pipe.V, event_id=2), KernelError, "set_cross_core in mode"),
        (lambda: pl.system.set_cross_core(pipe=Pipe.ALL, event_id=2), InvalidArgument, "set_cross_core cannot"),
    ],
)
def test_a_wrong_flag_is_named_in_pyptos_spelling(body, error, words):
    @pl.jit
    def kernel():
        body()

    with pytest.raises(error, match=words) as caught:
        kernel()
    assert "set_flag" not in str(caught.value) and "wait_flag" not in str(caught.value)
