"""SIMT threads: control flow, arithmetic, atomics and warps, against Python and NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hardware import breaks

from pyshmem.device import pypto as pl
from pyshmem.errors import (
    Deadlock,
    HardwareWarning,
    InvalidArgument,
    InvalidState,
    KernelError,
    KernelWarning,
    OutOfBounds,
    WrongType,
)
from pyshmem.examples import simt as example

simt = pl.simt


def on_threads(function, *inputs, dtype=np.int64):
    """`function` of each input's elements, with a thread for each."""

    @pl.jit(mode="simt")
    def kernel(out, sources):
        t = simt.linear_thread_idx()
        out[t] = function(*[source[t] for source in sources])

    out = np.zeros(len(inputs[0]), dtype)
    kernel[1, len(out)](out, inputs)
    return out


def collatz_steps(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def tangled(n):
    total = 0
    for i in range(n % 7, n % 23):
        if i % 3 == 0:
            continue
        for j in range(i, 0, -2):  # pyshmem: ignore[pypto-ignored]
            if j == 5 or (j > 15 and not n % 2):
                break
            elif j * i == n:
                return -total
            total += j
        else_part, total = total, total + 1
        if else_part > 200:
            break
    return total + max(n, 40)


@pytest.mark.parametrize("function", [collatz_steps, tangled])
@given(st.lists(st.integers(1, 120), min_size=1, max_size=70))
def test_divergent_threads_compute_what_python_does_for_each(function, numbers):
    assert on_threads(function, np.array(numbers)).tolist() == [function(n) for n in numbers]


@given(st.lists(st.tuples(st.integers(-99, 99), st.integers(-9, 9).filter(bool)), min_size=1, max_size=9))
def test_run_time_division_truncates_and_constants_fold_as_in_python(pairs):
    def divide(a, b):
        return (a // b) * 10000 + (a % b) * 100 + -7 // 2

    expected = [int(a / b) * 10000 + int(math.fmod(a, b)) * 100 - 4 for a, b in pairs]
    assert on_threads(divide, *np.array(pairs, np.int32).T.copy()).tolist() == expected


def test_the_wider_operand_sets_the_type():
    def before(t):
        return t - 1

    def wrapped(t):
        return t - pl.const(1, pl.DT_UINT32)

    def scaled(x):
        return x * 4.0

    def half(a):
        return a / 2

    def declared(t):
        small: pl.DT_UINT8 = t - 1
        return small

    zero = np.zeros(1, np.uint32)
    with pytest.warns(HardwareWarning, match="the annotation uint8"):
        assert on_threads(declared, zero)[0] == -1
    assert on_threads(before, zero)[0] == -1
    assert on_threads(wrapped, zero)[0] == 2**32 - 1
    assert on_threads(scaled, np.array([60000], np.float16), dtype=np.float32)[0] == 240000
    assert on_threads(half, np.array([3]), dtype=np.float32)[0] == 1.5


def test_a_guard_keeps_the_other_threads_from_an_index_and_a_division():
    @pl.jit(mode="simt", max_threads=64)
    def kernel(x, out):
        t = simt.thread_idx().x
        out[t] = 12 // x[t] if t < 3 and x[t] != 0 else -1

    out = np.zeros(5, np.int32)
    kernel[1, 5](np.array([4, 0, 6], np.int32), out)
    assert out.tolist() == [3, -1, 2, -1, -1]


def test_a_grid_of_three_dimensions_numbers_x_fastest():
    @pl.jit(mode="simt", max_threads=24)
    def kernel(out):
        b, t = simt.block_idx(), simt.thread_idx()
        block = (b.z * simt.grid_dim().y + b.y) * simt.grid_dim().x + b.x
        out[b.z, b.y, b.x, t.z, t.y, t.x] = block * 24 + simt.linear_thread_idx()

    out = np.zeros((2, 3, 2, 2, 3, 4), np.int32)
    kernel[None, (2, 3, 2), (4, 3, 2)](out)
    assert (out.ravel() == np.arange(out.size)).all()


def test_a_tree_reduction_in_the_older_spelling():
    @simt.function
    def pair(tile, t, distance: pl.DT_INT32):
        return tile[0, t] + tile[0, t + distance]

    @simt.function(max_threads=128)
    def reduce(tile: pl.Tile[[1, 128], pl.DT_INT32], x, out):
        t, distance = simt.thread_idx().x, 64
        tile[0, t] = x[simt.block_idx().x, t]
        while distance > 0:
            simt.syncthreads()
            if t < distance:
                tile[0, t] = pair(tile, t, distance)
            distance //= 2
        if t == 0:
            simt.atomic_add(out, [0], tile[0, 0])

    @pl.jit(arch="3510")
    def kernel(x: pl.Tensor[[3, 128], pl.DT_INT32], out: pl.Tensor[[1], pl.DT_INT32]):
        tile = pl.make_tile(pl.TileType([1, 128], pl.DT_INT32), addr=0)
        with pl.section_vector():
            simt.launch(reduce, threads=128, args=(tile, x, out))

    x, out = np.arange(384, dtype=np.int32).reshape(3, 128), np.zeros(1, np.int32)
    kernel[3](x, out)
    assert out[0] == x.sum()


ATOMICS = {
    "add": lambda old, v: old + v,
    "sub": lambda old, v: (old - v) % 2**32,
    "exch": lambda old, v: v,
    "max": max,
    "min": min,
    "and": lambda old, v: old & v,
    "or": lambda old, v: old | v,
    "xor": lambda old, v: old ^ v,
    "inc": lambda old, v: 0 if old >= v else old + 1,
    "dec": lambda old, v: v if old == 0 or old > v else old - 1,
    "cas": lambda old, v: v if old == 5 else old,
}


@given(st.sampled_from(sorted(ATOMICS)), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1))
def test_atomics_return_what_each_thread_found(name, updates):
    atomic, cells = getattr(simt, f"atomic_{name}"), np.full(4, 5, np.uint32)

    @pl.jit(mode="simt")
    def kernel(cells, updates, olds):
        t = simt.thread_idx().x
        olds[t] = atomic(cells, [updates[t, 0]], *[5] * (name == "cas"), updates[t, 1])

    olds, model, expected = np.zeros(len(updates), np.uint32), [5] * 4, []
    kernel[1, len(updates)](cells, np.array(updates), olds)
    for cell, value in updates:
        expected.append(model[cell])
        model[cell] = ATOMICS[name](model[cell], value)
    assert (olds.tolist(), cells.tolist()) == (expected, model)


@given(st.lists(st.integers(0, 50), min_size=1, max_size=80))
def test_warp_votes_and_reductions_cover_the_active_lanes(numbers):
    def vote(x):
        if x % 3 == 0:
            return 0
        below = simt.popcount(simt.warp_ballot(x > 20) & simt.lanemask_lt())
        flags = simt.warp_any(x == 7) * 2 + simt.warp_all(x > 4)
        rank = simt.coalesced_threads().thread_rank()
        return (((simt.warp_reduce_add(x) * 64 + simt.warp_reduce_max(x)) * 32 + below) * 4 + flags) * 32 + rank

    def model(t):
        warp, earlier = ([x for x in numbers[t - t % 32 : stop] if x % 3] for stop in (t - t % 32 + 32, t))
        flags = (7 in warp) * 2 + (min(warp) > 4)
        return (((sum(warp) * 64 + max(warp)) * 32 + sum(x > 20 for x in earlier)) * 4 + flags) * 32 + len(earlier)

    assert on_threads(vote, np.array(numbers)).tolist() == [x % 3 and model(t) for t, x in enumerate(numbers)]


SHUFFLES = {
    "warp_shfl": lambda t, n, width: t - t % width + n % width,
    "warp_shfl_up": lambda t, n, width: t - n if t % width >= n else t,
    "warp_shfl_down": lambda t, n, width: t + n if t % width + n < width else t,
    "warp_shfl_xor": lambda t, n, width: t ^ n if (t ^ n) // width <= t // width else t,
}


@given(st.sampled_from(sorted(SHUFFLES)), st.integers(0, 31), st.sampled_from([1, 4, 16, 32]))
def test_shuffles_read_within_their_groups(name, n, width):
    def shuffle(x):
        return getattr(simt, name)(x, n, width=width)

    assert on_threads(shuffle, np.arange(64)).tolist() == [SHUFFLES[name](t, n, width) for t in range(64)]


@pytest.mark.parametrize("name", ["sqrt", "exp", "log1p", "tanh", "erf", "erfc", "lgamma", "acos", "floor", "ceil"])
def test_the_math_matches_pythons(name):
    x = np.linspace(0.01, 0.99, 40, dtype=np.float32)
    expected = np.float32([getattr(math, name)(value) for value in x.tolist()])
    np.testing.assert_allclose(on_threads(getattr(simt, name), x, dtype=np.float32), expected, rtol=2e-7)


def test_bit_functions_and_casts():
    words, ties = np.uint32([0, 1, 0xF0, 2**32 - 1]), np.float32([-2.5, -0.5, 1.5, 2.5])
    assert on_threads(simt.popcount, words).tolist() == [0, 1, 4, 32]
    assert on_threads(simt.clz, words).tolist() == [32, 31, 24, 0]
    assert on_threads(simt.ffs, words).tolist() == [0, 1, 5, 1]
    assert on_threads(simt.mul_hi, words, words).tolist() == [0, 0, 0, 2**32 - 2]
    assert on_threads(simt.round, ties).tolist() == [-3, -1, 2, 3]
    assert on_threads(lambda x: simt.bitcast(x, pl.DT_UINT32), ties).tolist() == ties.view(np.uint32).tolist()
    modes = {"NONE": [-2, 0, 1, 2], "RINT": [-2, 0, 2, 2], "ROUND": [-3, -1, 2, 3], "FLOOR": [-3, -1, 1, 2]}
    for name, expected in modes.items():
        mode = pl.RoundMode[f"CAST_{name}"]
        assert on_threads(lambda x, mode=mode: simt.cast(x, pl.DT_INT32, mode=mode), ties).tolist() == expected


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_warp_can_wait_for_a_later_warp_or_block(blocks):
    @pl.jit(mode="simt")
    def kernel(flag, data, out):
        t = simt.block_idx().x * simt.block_dim().x + simt.thread_idx().x
        if t < 32:
            while simt.atomic_add(flag[0], 0) == 0:
                pass
            out[t] = data[0]
        elif t == 40:
            data[0] = 7
            simt.threadfence()
            simt.atomic_exch(flag[0], 1)
        simt.syncthreads()

    out = np.zeros(32, np.int32)
    kernel[blocks, 64 // blocks](np.zeros(1, np.int32), np.zeros(1, np.int32), out)
    assert (out == 7).all()


def launch_on_a_tile(body, threads=64):
    function = pl.vector_function(body, mode="simt", max_threads=64)

    @pl.jit()
    def kernel():
        tile = pl.make_tile(pl.TileType([1, 64], pl.DT_INT32), addr=0)
        with pl.section_vector():
            pl.expands(tile, 0)
            function[threads](tile)

    kernel()


def test_threads_that_wait_for_nobody_are_reported_at_once():
    def wait(tile):
        while simt.atomic_add(tile[0, 0], 0) == 0:
            pass

    with pytest.raises(Deadlock, match="thread 32 spins in a loop"):
        launch_on_a_tile(wait)


def past_the_end(tile):
    tile[0, simt.thread_idx().x + 1] = 1


def before_the_start(tile):
    tile[0, simt.thread_idx().x - 1] = 1


def half_index(tile):
    tile[simt.thread_idx().x] = 1


def by_zero(tile):
    tile[0, 0] = 1 // (simt.thread_idx().x - 9)


def lonely_barrier(tile):
    return simt.syncthreads() if simt.thread_idx().x < 50 else None


def failed_assertion(tile):
    pl.pto_assert(simt.thread_idx().x < 5, "got %d", simt.thread_idx().x)


def tile_call(tile):
    pl.expands(tile, 1)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (past_the_end, OutOfBounds, r"thread 63 uses index \[0, 64\]"),
        (before_the_start, OutOfBounds, r"thread 0 uses index \[0, -1\]"),
        (half_index, InvalidArgument, "needs 2 indices"),
        (by_zero, KernelError, "thread 9 divides an integer by zero"),
        (lonely_barrier, KernelError, "thread 0 waits in syncthreads .* thread 50 does not reach"),
        (failed_assertion, KernelError, "thread 5 fails an assertion: got 5"),
        (tile_call, InvalidState, "cannot be called by SIMT threads"),
    ],
)
def test_a_mistake_names_the_thread_and_the_line(body, error, words):
    with pytest.raises(error, match=words) as caught:
        launch_on_a_tile(body)
    assert f"test_simt.py:{body.__code__.co_firstlineno + 1}" in str(caught.value)


def test_a_warp_that_returns_before_syncthreads_is_named_when_warps_run_apart():
    def body(tile):
        while tile[0, 0] != 0:
            pass
        if simt.thread_idx().x >= 32:
            return
        simt.syncthreads()

    with pytest.raises(KernelError, match="thread 32 does not reach"):
        launch_on_a_tile(body)


def test_too_many_threads_or_blocks_are_refused():
    with pytest.raises(InvalidArgument, match="65 threads, but past_the_end has max_threads=64"):
        launch_on_a_tile(past_the_end, (13, 5))
    with pytest.raises(InvalidArgument, match="2048"):
        pl.vector_function(past_the_end, mode="simt", max_threads=2049)
    with pytest.raises(InvalidArgument, match="65536 blocks"):
        example.add_kernel[(256, 256), 1]
    with pytest.raises(WrongType, match="grid, threads"):
        example.add_kernel[4]
    with pytest.raises(RuntimeError, match="no SIMT function is running"):
        simt.thread_idx()


def test_syntax_that_the_vendor_refuses_runs_with_a_warning():
    def inside(x):
        return 1 < x < 3

    with pytest.warns(KernelWarning, match="chained comparison"):
        assert on_threads(inside, np.arange(4)).tolist() == [0, 0, 1, 0]


def test_the_example_checks_itself(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["simt", "--length", "3001"])
    assert example.main() == 0
    assert capsys.readouterr().out.count("every value matches NumPy") == 2


def test_a_field_that_only_some_threads_assign_keeps_its_value_in_the_others():
    def clipped(x):
        record = pl.struct("Record", value=x)
        if x > 2:
            record.value = 2
        return record.value

    assert on_threads(clipped, np.arange(5)).tolist() == [0, 1, 2, 2, 2]


@pytest.mark.parametrize("columns", [4, 8])
def test_a_thread_too_finds_an_element_by_the_shape_alone(columns):
    @simt.function(max_threads=1)
    def mark(view):
        view[1, 0] = 1

    @pl.jit(arch="3510")
    def kernel(x: pl.Ptr[pl.DT_INT32]):
        with pl.section_vector():
            simt.launch(mark, threads=1, args=(pl.make_tensor(x, [2, columns], [8, 1]),))

    with breaks(*["pypto-ignored"] * (columns != 8)):
        kernel(x := np.zeros(16, np.int32))
    assert x[8] == 1
