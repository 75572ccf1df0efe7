"""What observers hear of a program's own mpi4py calls."""

import numpy as np
import pytest
from support.small_kernels import observed

import pyshmem
from pyshmem.errors import DataRace
from pyshmem.events.kinds import Leave


def meetings_during(action):
    with observed() as events:
        result = action()
    return result, [(it.meeting.call, it.meeting.pes, it.site.file) for it in events if isinstance(it, Leave)]


@pytest.mark.pes(3)
def test_collectives_that_hold_every_rank_are_a_sync_of_the_world():
    from mpi4py import MPI

    world, sync = MPI.COMM_WORLD, [("sync", (0, 1, 2), __file__)]
    duplicate, total = world.Dup(), np.zeros(1)
    assert meetings_during(lambda: world.Barrier()) == (None, sync)
    assert meetings_during(lambda: duplicate.barrier()) == (None, sync)
    assert meetings_during(lambda: world.allgather(world.rank)) == ([0, 1, 2], sync)
    assert meetings_during(lambda: world.Allreduce(np.ones(1), recvbuf=total)) == (None, sync)
    assert total[0] == 3
    assert meetings_during(lambda: world.bcast(7)) == (7, [])
    assert meetings_during(pyshmem.declare_barrier) == (None, sync)


@pytest.mark.pes(3)
def test_a_smaller_communicator_counts_for_the_team_with_its_members():
    from mpi4py import MPI

    me = pyshmem.my_pe()
    part = MPI.COMM_WORLD.Split(me // 2)
    assert meetings_during(lambda: part.Barrier())[1] == []
    pyshmem.TEAM_WORLD.split_strided(0, 1, 2)
    assert meetings_during(lambda: part.Barrier())[1] == ([("sync", (0, 1), __file__)] if me < 2 else [])


@pytest.mark.pes(2, check=0)
def test_mpi4py_is_itself_again_when_nobody_observes():
    from mpi4py import MPI

    original = vars(MPI.Comm)["Barrier"]
    meetings_during(lambda: MPI.COMM_WORLD.Barrier())
    assert vars(MPI.Comm)["Barrier"] is original
    assert not hasattr(original, "__wrapped__")


def exchange(meet):
    inbox = pyshmem.zeros(4, np.int32)
    pyshmem.put(inbox, np.ones(4, np.int32), 1 - pyshmem.my_pe())
    meet()
    inbox.sum()
    pyshmem.check()


@pytest.mark.pes(2, check=1)
def test_the_checker_accepts_a_quiet_with_an_mpi_barrier_or_a_declared_one():
    from mpi4py import MPI

    exchange(lambda: (pyshmem.quiet(), MPI.COMM_WORLD.Barrier()))
    exchange(lambda: (pyshmem.quiet(), MPI.COMM_WORLD.Ibarrier().Wait(), pyshmem.declare_barrier()))


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("lacks", ["quiet", "declaration"])
def test_the_report_mentions_the_declaration(lacks):
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    with pytest.raises(DataRace, match="declare_barrier"):
        exchange(lambda: world.Barrier() if lacks == "quiet" else (pyshmem.quiet(), world.Ibarrier().Wait()))
