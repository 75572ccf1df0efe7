"""The compiled shortcuts of the hottest calls give the same results and the same errors as the general path.

A shortcut takes only plain arguments. So each random call is made twice: plainly, and then with an argument that means
the same but only the general path takes, such as `ctx=CTX_DEFAULT` or a NumPy integer.
"""

import os
import pickle
import sys
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import pyshmem as shmem
from pyshmem.errors import Error

pytestmark = pytest.mark.pes(1, 3, check=0)  # the checker turns the shortcuts off

BYTES = 512
DTYPES = ["int32", "uint8", "int64", "uint64", "float16", "float32", "float64", "complex64", "bool"]
TRANSFERS = ["put", "get", "put_nbi", "get_nbi"]
COLLECTIVES = ["broadcast", "allgather", "alltoall", "allreduce", "reduce_scatter"]


class View(NamedTuple):
    memory: str
    dtype: str
    start: int  # in elements
    count: int
    form: str = "plain"
    step: int = 0  # each PE starts this much later than the one before


class Memories:
    def __init__(self):
        self.arrays = {"symmetric": shmem.zeros(BYTES, np.uint8), "private": np.zeros(BYTES, np.uint8)}
        self.arrays |= {"signals": shmem.zeros(BYTES, np.uint8), "freed": shmem.zeros(BYTES, np.uint8)}
        self.freed = {dtype: self.arrays["freed"].view(dtype) for dtype in DTYPES}
        shmem.free(self.arrays.pop("freed"))
        # Small bytes make no NaN, whose bits a reduction need not keep.
        self.contents = np.random.default_rng(shmem.my_pe()).integers(0, 60, (3, BYTES), np.uint8)

    def array(self, view):
        whole = self.freed[view.dtype] if view.memory == "freed" else self.arrays[view.memory].view(view.dtype)
        start = view.start + view.step * shmem.my_pe()
        if view.form == "strided":
            return whole[start::2][: view.count]
        if view.form == "misaligned" and view.memory != "freed":
            whole = self.arrays[view.memory][1:-7].view(view.dtype)
        array = whole[start : start + view.count]
        if view.form == "read-only":
            array.flags.writeable = False
        if view.form in ("C", "F") and view.count % 2 == 0:
            return array.reshape((2, view.count // 2), order=view.form)
        return list(range(view.count)) if view.form == "list" else array

    def outcome(self, call, arguments, keywords):
        """What the call returns or raises, and what it leaves in this PE's memory."""
        for array, contents in zip(self.arrays.values(), self.contents, strict=True):
            array[:] = contents
        arguments = [self.array(each) if isinstance(each, View) else each for each in arguments]
        shmem.barrier_all()
        try:
            result = call(*arguments, **keywords)
        except Error as error:
            result = type(error), str(error)
        shmem.barrier_all()
        return result, [array.tobytes() for array in self.arrays.values()]


def mostly(usual, *others):
    return st.sampled_from([usual] * 4 * len(others) + list(others))


@st.composite
def views(draw, memory, dtype, start, count):
    """Usually the view that is asked for, and otherwise one that differs in some way."""
    if draw(mostly(True, False)):
        return View(memory, dtype, start, count, draw(mostly("plain", "C")))
    change = draw(
        st.sampled_from(
            [{"memory": each} for each in ("symmetric", "private", "freed")]
            + [{"form": each} for each in ("strided", "misaligned", "read-only", "F", "list")]
            + [{"dtype": "int64"}, {"dtype": "float32"}, {"count": count + 1}, {"count": max(count - 1, 0)}]
        )
    )
    return View(memory, dtype, start, count)._replace(**change)


def pes():
    return st.sampled_from([*range(shmem.n_pes())] * 6 + [-1, shmem.n_pes(), 1 << 70, None, 0.0, True])


def signals():
    return st.integers(0, 3).flatmap(lambda start: views("signals", "uint64", start, 1))


def signal_values():
    return mostly(7, 0, -1, (1 << 63) - 1, 1 << 63, 1 << 64, 1.5)


@st.composite
def transfers(draw, names=TRANSFERS):
    name, dtype, count = draw(st.sampled_from(names)), draw(st.sampled_from(DTYPES)), draw(st.integers(0, 8))
    remote = draw(views("symmetric", dtype, draw(st.integers(0, 8)), count))
    local = draw(views(draw(st.sampled_from(["private", "symmetric"])), dtype, draw(st.integers(0, 16)), count))
    return name, [*((remote, local) if "put" in name else (local, remote)), draw(pes())]


@st.composite
def signalled_puts(draw):
    name, arguments = draw(transfers(["put_signal", "put_signal_nbi"]))
    signal = draw(signals())._replace(**draw(mostly({}, {"memory": "symmetric"})))  # that may lie in the target
    sigop = draw(st.sampled_from([shmem.SIGNAL_SET, shmem.SIGNAL_ADD, 0, 1] * 3 + [2, -1, "add"]))
    return name, [*arguments, signal, draw(signal_values()), sigop]


@st.composite
def collectives(draw):
    name, dtype, count = draw(st.sampled_from(COLLECTIVES)), draw(st.sampled_from(DTYPES)), draw(st.integers(0, 4))
    read = count * (shmem.n_pes() if name in ("alltoall", "reduce_scatter") else 1)
    written = count * (shmem.n_pes() if name in ("alltoall", "allgather") else 1)
    memory, placing = draw(st.sampled_from(["symmetric", "private"])), draw(mostly("apart", "in place"))
    target, source = draw(views(memory, dtype, 0, written)), draw(views(memory, dtype, 16, read))
    if placing == "in place":  # PEs must all pass or all fail, so with several the overlap has to be right
        start, step = draw(st.integers(0, int(shmem.n_pes() == 1))), count * (name == "allgather")
        target, source = View(memory, dtype, 0, written), View(memory, dtype, start, read, step=step)
    ops = st.sampled_from([*shmem.OP, "sum", "max", "SUM", "mean", None])
    extra = [draw(pes())] if name == "broadcast" else [draw(ops)] if "reduce" in name else []
    return name, [target, source, *extra]


def examples(strategy):
    """PE 0 draws them for all, so that the PEs stay in step."""
    drawn = []

    @seed(1)
    @settings(max_examples=300)
    @given(strategy)
    def collect(example):
        drawn.append(example)

    if shmem.my_pe() == 0:
        collect()
    pickled = np.frombuffer(pickle.dumps(drawn).ljust(1 << 17), np.uint8).copy()
    shmem.broadcast(pickled, pickled, 0)
    return pickle.loads(pickled)


def assert_same(memories, call, arguments, general_arguments=None, **general_keywords):
    plain, general = (
        memories.outcome(call, given_arguments, keywords)
        for given_arguments, keywords in [(arguments, {}), (general_arguments or arguments, general_keywords)]
    )
    assert plain == general, (call, arguments)


def from_pe_0(name):
    """With one caller, the result does not depend on who comes first."""
    return getattr(shmem, name) if shmem.my_pe() == 0 else lambda *arguments, **keywords: None


@pytest.mark.parametrize("calls", [transfers, signalled_puts])
def test_transfers_agree(calls):
    memories = Memories()
    for name, arguments in examples(calls()):
        assert_same(memories, from_pe_0(name), arguments, ctx=shmem.CTX_DEFAULT)


@pytest.mark.parametrize("on_a_team", [False, True])
def test_collectives_agree(on_a_team):
    memories = Memories()
    team = {"team": shmem.TEAM_WORLD.split_strided(0, 1, shmem.n_pes())} if on_a_team else {}
    for name, (target, source, *extra) in examples(collectives()):
        collective = partial(getattr(shmem, name), **team)
        size, rest = divmod(source.count, shmem.n_pes() if name in ("alltoall", "reduce_scatter") else 1)
        if rest:  # no size means the same, and no shortcut may take it
            (kind, _), _ = memories.outcome(collective, [target, source, *extra], {})
            assert issubclass(kind, Error)
        else:
            assert_same(memories, collective, [target, source, *extra], size=size)


def test_waits_agree():
    memories = Memories()
    holds = {"EQ": 0, "NE": 1, "GT": -1, "GE": 0, "LT": 1, "LE": 0}  # a distance at which each is true at once

    def wait(signal, cmp, held):
        memories.arrays["signals"].view(np.uint64)[:] = held
        return shmem.signal_wait_until(signal, cmp, held + holds[shmem.CMP(cmp).name])

    waits = st.tuples(signals(), st.sampled_from(shmem.CMP), st.sampled_from([1, 5, 1 << 40, 1 << 63]))
    for signal, cmp, held in examples(waits):
        # These would not see `held`, and so might wait for ever.
        if signal.memory != "symmetric" and signal.form != "misaligned" and signal.dtype != "float32":
            assert_same(memories, wait, [signal, cmp, held], [signal, np.int64(cmp), held])


def python_calls(call, *arguments, **keywords):
    entered = []
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        call(*arguments, **keywords)
    finally:
        sys.setprofile(None)
    return len(entered)


def test_the_two_spellings_do_take_different_paths():
    """Otherwise the tests above would compare a path with itself. The general one runs more Python."""
    if os.environ.get("PYSHMEM_SEED"):
        pytest.skip("a seed turns the shortcuts off")
    target, source, signal = shmem.zeros(4, np.int32), np.ones(4, np.int32), shmem.new_signal()
    me, team = shmem.my_pe(), shmem.TEAM_WORLD.split_strided(0, 1, shmem.n_pes())
    for call, arguments, general in [
        (shmem.put, (target, source, me), {"ctx": shmem.CTX_DEFAULT}),
        (shmem.put_signal, (target, source, me, signal, 0, shmem.SIGNAL_SET), {"ctx": shmem.CTX_DEFAULT}),
        (shmem.allreduce, (target, source), {"size": 4}),
        (partial(shmem.allreduce, team=team), (target, source), {"size": 4}),
    ]:
        call(*arguments)  # a first call may import something
        assert python_calls(call, *arguments) < python_calls(call, *arguments, **general)
    plain, general = (python_calls(shmem.signal_wait_until, signal, cmp, 0) for cmp in (0, np.int64(0)))
    assert plain < general
