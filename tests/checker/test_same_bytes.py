"""A race in which all writers store the same bytes says so, and no other race does."""

import numpy as np
import pytest
from support.small_kernels import gm, run, ub

import pyshmem
from pyshmem.device import asc
from pyshmem.errors import DataRace


def says_so(racy):
    with pytest.raises(DataRace, match="WAW") as caught:
        racy()
    said = caught.value.findings[0].has_same_bytes
    assert said == ("All writers stored the same bytes" in str(caught.value))
    return said


def in_tiles(out, value):
    asc.duplicate(ub(asc.int32, 64), value, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for at in 0, 64:
        asc.data_copy(gm(out)[at:], ub(asc.int32, 64), 64)


def in_columns(out, value):
    asc.duplicate(ub(asc.int32, 64), value, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gm(out), ub(asc.int32, 64), asc.DataCopyParams(4, 1, 0, 1))


def as_a_scalar(out, value):
    gm(out).set_value(3, value)


@pytest.mark.pes(1, check=1)
@pytest.mark.parametrize("store", [in_tiles, in_columns, as_a_scalar])
def test_cores_that_store_to_one_place(store):
    for values in [5, 5, 5], [0, 0], [5, 5, 6], [5, 6, 6], [0, 5]:
        kernel = lambda out: store(out, values[asc.get_block_idx()])  # noqa: B023, E731
        for out in np.zeros(128, np.int32), pyshmem.zeros(128, np.int32):
            assert says_so(lambda: run(kernel, out, blocks=len(values))) == (len(set(values)) == 1)  # noqa: B023


@pytest.mark.pes(1, check=1, seed=1)
def test_stores_that_a_seed_holds_back_are_not_taken_for_the_same():
    assert not says_so(lambda: run(lambda out: in_tiles(out, asc.get_block_idx()), np.zeros(128, np.int32), blocks=2))


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("count", [1, 16, 100])
def test_pes_that_put_to_one_place(count):
    def put(value):
        pyshmem.put(inbox, np.full(count, value, np.int32), 0)
        pyshmem.barrier_all()

    inbox = pyshmem.zeros(count, np.int32)
    assert says_so(lambda: put(7)) and not says_so(lambda: put(pyshmem.my_pe()))
