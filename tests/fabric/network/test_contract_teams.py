"""Collectives, and the reports when they go wrong."""

import ml_dtypes
import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import CollectiveMismatch, Deadlock, PeerFailed
from pyshmem.session import this_pe

pytestmark = [pytest.mark.pes(4), pytest.mark.usefixtures("transport")]
LAYOUTS = [(0, 1, 2, 3), (2, 0, 3, 1), (3, 0, 1), (1, 2), (2, 3)]
COUNTS = (0, 3, 1000, 40_001)


def team_of(members):
    world = this_pe().world
    team = world.split(world.everyone, "split", members)
    return team and team.handle


def values_of(rank, count, dtype):
    return np.random.default_rng(rank).normal(0, 100, count).astype(dtype)


def sum_in_rank_order(arrays):
    return np.add.accumulate(np.array(arrays, np.float32))[-1].astype(arrays[0].dtype)


def cases(rank, size, count, dtype):
    """Each collective, with this member's source, its result, and where the two start when it runs in place."""
    short, long = ([values_of(each, n, dtype) for each in range(size)] for n in (count, count * size))
    mine = [values.reshape(size, count)[rank] for values in long]
    yield shmem.allgather, short[rank], np.concatenate(short), rank * count
    yield shmem.alltoall, long[rank], np.concatenate(mine), 0
    yield shmem.allreduce, short[rank], sum_in_rank_order(short), 0
    yield shmem.reduce_scatter, long[rank], sum_in_rank_order(mine), 0
    yield lambda target, source, team: shmem.broadcast(target, source, 1, team=team), short[rank], short[1], 0


@pytest.mark.parametrize("members", LAYOUTS, ids=lambda members: "".join(map(str, members)))
def test_collectives_give_the_same_bits_in_any_layout(members):
    symmetric, team = shmem.empty((2, 16 * max(COUNTS)), np.uint8), team_of(members)
    if team is None:
        return
    for count, dtype in zip(COUNTS * 2, [np.float32] * 4 + [np.float16, ml_dtypes.bfloat16] * 2, strict=True):
        for collective, values, expected, start in cases(members.index(shmem.my_pe()), len(members), count, dtype):
            for first, second in (symmetric.view(dtype), np.empty(symmetric.shape, np.uint8).view(dtype)):
                for source in (second[: values.size], first[start : start + values.size]):
                    first[:], target = 0, first[: expected.size]
                    source[:] = values
                    collective(target, source, team=team)
                    assert target.tobytes() == expected.tobytes()


def test_a_long_message_reaches_every_member():
    everyones = this_pe().world.everyone.exchange("test", bytes([shmem.my_pe()]) * 100_000 * shmem.my_pe())
    assert everyones == [bytes([pe]) * 100_000 * pe for pe in range(4)]


def test_a_new_team_can_take_the_place_of_a_destroyed_one():
    for start in (0, 1, 0, 1):
        with shmem.TEAM_WORLD.split_strided(start, 2, 2) as team:
            if team:
                total = np.array([shmem.my_pe()])
                shmem.allreduce(total, total, team=team)
                assert total[0] == 2 + 2 * start


@pytest.mark.parametrize("counts", [(1, 2), (1, 50_000), (50_000, 50_001)], ids=str)
def test_every_pe_hears_of_a_mismatch_and_nothing_moves(counts):
    count = counts[shmem.my_pe() == 3]
    target = np.zeros(4 * count, np.int32)
    calls = rf"(?s)PEs 0-2: allgather of {counts[0]} int32.*PE 3: allgather of {counts[1]} int32"
    with pytest.raises(CollectiveMismatch, match=calls):
        shmem.allgather(target, np.ones(count, np.int32))
    assert not target.any()
    shmem.barrier_all()


@pytest.mark.parametrize("count", [1, 50_000])
def test_a_deadlock_names_the_absent_pe_and_leaves_the_team_usable(count):
    word, values = shmem.zeros(1, np.int32), np.ones(count, np.int32)
    with pytest.raises(Deadlock, match=rf"(?s)PEs 0-1, 3, host: waits in allreduce of {count} .*not arrived: PE 2\n"):
        shmem.wait_until(word, shmem.CMP_EQ, 1) if shmem.my_pe() == 2 else shmem.allreduce(values, values)
    shmem.allreduce(values, values, "sum")
    assert (values == 4).all()


def test_one_pes_failure_ends_every_wait():
    with pytest.raises(PeerFailed, match="PE 3 gives up"):
        word = shmem.zeros(1, np.int32)
        if shmem.my_pe() == 3:
            this_pe().fail_everyone(PeerFailed("PE 3 gives up"))
        shmem.wait_until(word, shmem.CMP_EQ, 1)


def test_exactly_one_pe_wins_a_claim():
    wins = np.array([this_pe().world.control.claims.claim(f"subject {number}") for number in range(20)], int)
    shmem.allreduce(wins, wins)
    assert wins.tolist() == [1] * 20
