"""The pytest-mpi way: `mpirun -n 3 pytest --with-mpi` runs these. test_outer_mpirun.py does just that."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import InvalidState

pytestmark = pytest.mark.mpi(min_size=2)


@pytest.fixture
def everyone():
    from mpi4py import MPI

    yield MPI.COMM_WORLD
    shmem.finalize()


def pass_right(value):
    inbox = shmem.zeros(1, np.int64)
    shmem.put(inbox, np.array([value]), (shmem.my_pe() + 1) % shmem.n_pes())
    shmem.barrier_all()
    return int(inbox[0])


def test_the_pes_are_the_ranks_of_the_outer_job(everyone):
    assert (shmem.my_pe(), shmem.n_pes()) == (everyone.rank, everyone.size)
    assert pass_right(everyone.rank) == (everyone.rank - 1) % everyone.size


def test_the_users_pending_messages_are_left_alone(everyone):
    from mpi4py import MPI

    pending = everyone.irecv(source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG)
    shmem.init(comm=everyone)
    left = pass_right(everyone.rank)
    everyone.send("mine", left)
    assert pending.wait() == "mine"


def test_sub_communicators_are_separate_worlds_in_their_own_order(everyone):
    half = everyone.Split(everyone.rank % 2, -everyone.rank)
    shmem.init(comm=half)
    assert (shmem.my_pe(), shmem.n_pes()) == (half.rank, half.size)
    assert pass_right(everyone.rank) == half.allgather(everyone.rank)[half.rank - 1]
    assert everyone.allreduce(1) == everyone.size
    shmem.finalize()
    half.Free()


def test_ranks_outside_the_communicator_take_no_part(everyone):
    others = everyone.Split(everyone.rank > 0)
    if everyone.rank > 0:
        shmem.init(comm=others)
        assert shmem.n_pes() == everyone.size - 1
        shmem.barrier_all()
    everyone.Barrier()


def test_a_world_in_use_cannot_move_to_another_communicator(everyone):
    shmem.init(comm=everyone)
    with pytest.raises(InvalidState, match="another communicator"):
        shmem.init(comm=everyone.Split(everyone.rank))
