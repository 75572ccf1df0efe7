"""Every collective gives what MPI gives, however the buffers lie."""

from typing import NamedTuple

import ml_dtypes  # noqa: F401  # registers bfloat16
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyshmem as shmem
from pyshmem.session import this_pe

COLLECTIVES = ["broadcast", "allgather", "alltoall", "allreduce", "reduce_scatter", "collect", "alltoalls"]
DTYPES = ["float32", "float16", "bfloat16", "float64", "int8", "uint16", "int32", "uint64", "complex64"]
# Bytes at which native code changes its method, for one block or for all of a PE's blocks.
THRESHOLDS = [48, 1024, 4096, 8 * 1024, 16 * 1024, 64 * 1024, 128 * 1024, 256 * 1024]
MARGIN, GUARD = 16, 0xA5


class Case(NamedTuple):
    collective: str
    dtype: str
    op: str
    count: int
    members: range
    root: int
    symmetric: list  # for each PE, whether its target and its source are
    placing: str
    gives_size: bool
    seed: int


@st.composite
def cases(draw, n_pes):
    start = draw(st.integers(0, n_pes - 1))
    some = range(start, n_pes, draw(st.integers(1, 3))) if draw(st.booleans()) else range(start, -1, -1)
    members = draw(st.sampled_from([range(n_pes), range(n_pes), some]))
    dtype = draw(st.sampled_from(DTYPES))
    ops = ["sum", "prod"] + ["min", "max"] * (dtype != "complex64") + ["and", "or", "xor"] * ("int" in dtype)
    edge = draw(st.sampled_from([0, *THRESHOLDS])) // draw(st.sampled_from([1, len(members)]))
    place = st.tuples(st.booleans(), st.booleans())
    alike = st.sampled_from([(True, True), (True, True), (False, False)]).map(lambda both: [both] * n_pes)
    return Case(
        draw(st.sampled_from(COLLECTIVES)),
        dtype,
        draw(st.sampled_from(ops)),
        max(edge // np.dtype(dtype).itemsize + draw(st.sampled_from([0, 1, -1, 37])), 0),
        members,
        draw(st.integers(0, len(members) - 1)),
        draw(alike | st.lists(place, min_size=n_pes, max_size=n_pes)),
        draw(st.sampled_from(["apart", "apart", "own block", "first block"])),
        draw(st.booleans()),
        draw(st.integers(0, 1000)),
    )


def by_mpi(case, comm, data):
    from mpi4py import MPI

    if case.collective in ("allreduce", "reduce_scatter"):
        op = getattr(MPI, "B" * (case.op in ("and", "or", "xor")) + case.op.upper())
        # MPI has no 16-bit floats, and some of its builds saturate small integers or compare unsigned ones as signed.
        wide = data.astype(np.int64 if "int" in case.dtype else np.float32 if data.itemsize == 2 else data.dtype)
        result = np.empty(case.count, wide.dtype)
        (comm.Allreduce if case.collective == "allreduce" else comm.Reduce_scatter_block)(wide, result, op)
        return result.astype(data.dtype)
    raw = data.view(np.uint8)
    if case.collective == "collect":
        return np.concatenate(comm.allgather(raw)).view(data.dtype)
    result = np.tile(raw, comm.size if case.collective == "allgather" else 1)
    if case.collective == "broadcast":
        comm.Bcast(result, case.root)
    else:
        (comm.Allgather if case.collective == "allgather" else comm.Alltoall)(raw, result)
    return result.view(data.dtype)


def agrees(case, comm, team, memories):
    """Whether the target is MPI's, with no other byte changed."""
    name, rank, n = case.collective, comm.rank, comm.size
    counts = [case.count * (1 + at % 3) // 3 if name == "collect" else case.count for at in range(n)]
    length = counts[rank] * (n if name in ("alltoall", "alltoalls", "reduce_scatter") else 1)
    random = np.random.default_rng([case.seed, rank])
    data = random.integers(1, 4 if case.op == "prod" else 100, length).astype(case.dtype)  # exact in any order
    expected = by_mpi(case, comm, data)
    tst, sst = (2, 3) if name == "alltoalls" else (1, 1)

    def array(memory, count):
        return memory[MARGIN : MARGIN + count * data.itemsize].view(data.dtype)

    for memory in memories:
        memory[:] = GUARD
    target, source = array(memories[0], expected.size * tst), array(memories[1], length * sst)
    if case.placing != "apart" and name in ("allgather", "collect"):
        source = target[sum(counts[:rank]) :][:length]
    elif case.placing != "apart" and name != "alltoalls":
        block = rank if name == "reduce_scatter" and case.placing == "own block" else 0
        target = source[block * case.count :][: expected.size]
    source[::sst] = data
    before = target.copy()
    untouched = [memory.copy() for memory in memories]
    extra = {"broadcast": [case.root], "allreduce": [case.op], "reduce_scatter": [case.op], "alltoalls": [tst, sst]}
    size = counts[rank] if case.gives_size else None
    getattr(shmem, name)(target, source, *extra.get(name, []), size=size, team=team)
    is_right = target[::tst].tobytes() == expected.tobytes()
    target[::tst] = before[::tst]
    return is_right and all(map(np.array_equal, memories, untouched))


def run_everywhere(case, comm):
    """The PEs on which the case goes wrong."""
    members, me = case.members, comm.rank
    nbytes = 2 * MARGIN + 3 * case.count * len(members) * np.dtype(case.dtype).itemsize
    blocks = [shmem.empty(nbytes, np.uint8) for _ in range(2)]
    memories = [block if wanted else np.array(block) for block, wanted in zip(blocks, case.symmetric[me], strict=True)]
    is_world, is_right = members == range(comm.size), True
    part = comm.Split(me in members, members.index(me) if me in members else 0)
    with shmem.TEAM_WORLD.split_strided(members.start, members.step, len(members)) as team:
        if team:
            is_right = agrees(case, part, None if is_world else team, memories)
    part.Free()
    for block in blocks:
        shmem.free(block)
    return [pe for pe, right in enumerate(comm.allgather(is_right)) if not right]


@pytest.mark.pes(1, 2, 3, 8)
def test_every_collective_gives_mpis_result():
    compare_with_mpi({1: 40, 8: 60}.get(shmem.n_pes(), 300))


@pytest.mark.pes(3, hosts=2)
def test_every_collective_gives_mpis_result_across_hosts():
    compare_with_mpi(100)


def compare_with_mpi(examples):
    from mpi4py import MPI

    comm = this_pe().world.job.comm or MPI.COMM_SELF
    if comm.rank:  # PE 0 draws the cases, so that all PEs stay in step while it shrinks one
        while case := comm.bcast(None):
            run_everywhere(case, comm)
        return

    @settings(max_examples=examples)
    @given(cases(comm.size))
    def check(case):
        assert run_everywhere(comm.bcast(case), comm) == []

    try:
        check()
    finally:
        comm.bcast(None)
