"""`origin` tells the chain of instructions that made an element."""

import re
import tracemalloc

import numpy as np
import pytest
from support.small_kernels import gm, run, ub
from support.values import RINT, line, loaded

import pyshmem as shmem
from pyshmem import ops
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.examples import moe_layer

ONE_PE = pytest.mark.pes(1, history=1, check=0)
F32 = np.float32


def steps(text):
    """Each step's instruction, value and PE."""
    return [(call, value, int(pe)) for call, value, pe in re.findall(r"\d+\. (\S+) gives (\S+), on PE (\d+)", text)]


def quantise(out, x):
    row, peak, whole = loaded(x, 64), ub(F32, 8, 1024), ub(np.int32, 64, 2048)
    asc.reduce_max(peak, row, ub(F32, 64, 4096), 64)
    asc.muls(row, row, peak.get_value(0), 64)  # @scales
    asc.cast(whole, row, RINT, 64)
    asc.data_copy(gm(out), whole, 64)


@ONE_PE
def test_the_chain_has_each_instruction_with_its_value_newest_first():
    x, out = np.arange(64, dtype=F32) % 10, np.zeros((8, 8), np.int32)
    x[20], x[30] = 12, -50
    run(quantise, out, x)
    text = shmem.origin(out, (0, 3))
    made = [("data_copy", "36"), ("cast", "36"), ("muls", "36.0"), ("reduce_max", "12.0")]
    assert [step[:2] for step in steps(text)[:4]] == made
    assert sorted(steps(text)[4:]) == [("data_copy", "12.0", 0), ("data_copy", "3.0", 0)]
    assert re.search(rf"muls gives 36.0, on PE 0, vector core 0, at \S*{line('scales')}\n", text)
    assert "among others, 12.0 in float32 element 20 of" in text
    for array, index in (out, 3), (out.T, (3, 0)), (out[::-1], (-1, 3)):
        assert shmem.origin(array, index).splitlines()[1:] == text.splitlines()[1:]


@ONE_PE
def test_an_element_that_the_host_has_changed_since_has_no_chain():
    out = np.zeros(64, np.int32)
    run(quantise, out, np.ones(64, F32))
    out[5] = 7
    assert shmem.origin(out, 5).endswith(
        "is 7, and no recorded step wrote it (either the host wrote it, or it was never written)."
    )


@ONE_PE
def test_a_wrong_index_is_refused():
    for index in (64, -65, (0, 0), 1.5):
        with pytest.raises(InvalidArgument, match="origin's index"):
            shmem.origin(np.zeros(64), index)


@pytest.mark.pes(1, check=0)
def test_with_no_history_the_error_names_the_setting():
    with pytest.raises(InvalidState, match="PYSHMEM_HISTORY=1"):
        shmem.origin(np.zeros(1), 0)


def count_up(out, turns):
    tile = ub(F32, 64)
    asc.duplicate(tile, 0, 64)
    for _ in range(turns):
        asc.adds(tile, tile, 1, 64)
    asc.data_copy(gm(out), tile, 64)


@pytest.mark.pes(1, history=1, history_limit="256K", check=0)
def test_the_history_keeps_its_limit_and_says_that_it_was_cut():
    out = np.zeros(64, F32)
    run(count_up, out, 3)
    assert "cut" not in shmem.origin(out, 0)
    tracemalloc.start()
    run(count_up, out, 600)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown <= 256 << 10
    assert "The history is cut: PE 0 dropped older steps" in shmem.origin(out, 0)


@ONE_PE
def test_a_long_chain_says_that_it_is_cut():
    run(count_up, out := np.zeros(64, F32), 250)
    assert shmem.origin(out, 0).endswith("only its newest 200 steps are shown.")


@pytest.mark.parametrize(
    "_", [pytest.param(0, marks=pytest.mark.pes(3, history=1, **one)) for one in ({"hosts": 3}, {"seed": 1})]
)
def test_it_crosses_the_hosts_transfers_and_collectives(_):
    me, (inbox, sums, parts) = shmem.my_pe(), (shmem.zeros(3, F32) for _ in range(3))
    if me == 2:
        shmem.put(inbox, np.array([1, np.inf, 3], F32), 1)
    shmem.barrier_all()
    shmem.sum_reduce(sums, inbox)
    shmem.alltoall(parts, sums)
    shmem.broadcast(last := np.zeros(3, F32), parts, 1)
    if me == 0:
        found = [(call, pe) for call, _, pe in steps(shmem.origin(last, 2))]
        hops = {"broadcast": (0, 1), "alltoall": (1, 2), "allreduce": (2, 1), "put": (2,)}
        assert found == [(call, pe) for call, pes in hops.items() for pe in pes]
    shmem.barrier_all()


@pytest.mark.pes(3, history=1)
def test_a_fault_in_the_moe_example_is_found_two_pes_away(monkeypatch):
    """A weight of PE 2 spoils a token of PE 1, and PE 0 sees that in the gathered output."""
    me, outputs, noise, combine = shmem.my_pe(), [], moe_layer.noise, ops.moe_combine

    def faulty_noise(random, *shape, **options):
        values = noise(random, *shape, **options)
        if me == 2 and len(shape) == 3:
            values[0, 9, 5] = np.nan
        return values

    monkeypatch.setattr(moe_layer, "noise", faulty_noise)
    monkeypatch.setattr(ops, "moe_combine", lambda y, *rest, **named: (outputs.append(y), combine(y, *rest, **named)))
    monkeypatch.setattr(shmem, "finalize", bool)
    assert moe_layer.main(["--tokens=4", "--experts=3", "--hidden=32", "--width=16"]) == 1
    shmem.allgather(everyones := np.zeros((3, 4, 16), np.float16), outputs[0])
    if me == 0:
        text = shmem.origin(everyones, (1, *np.argwhere(np.isnan(everyones[1]))[0]))
        assert list(dict.fromkeys(pe for *_, pe in steps(text))) == [0, 1, 2]
        assert steps(text)[-1] == ("iterate_all", "nan", 2)
        assert f"from among others, nan in float16 element {9 * 16 + 5} of an ordinary array" in text
    shmem.barrier_all()
