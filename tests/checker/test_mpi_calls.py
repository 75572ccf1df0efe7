"""What observers hear of a program's own mpi4py calls."""

from functools import partial

import numpy as np
import pytest
from support.races.corpus.messages import hand_over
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


def meet_in_a_window():
    """MPI's one-sided calls are not seen."""
    from mpi4py import MPI

    window = MPI.Win.Allocate(8)
    window.Fence()
    window.Free()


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
    exchange(lambda: (pyshmem.quiet(), meet_in_a_window(), pyshmem.declare_barrier()))


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("lacks", ["quiet", "declaration"])
def test_the_report_mentions_the_declaration(lacks):
    from mpi4py import MPI

    with pytest.raises(DataRace, match="declare_barrier"):
        exchange(lambda: MPI.COMM_WORLD.Barrier() if lacks == "quiet" else (pyshmem.quiet(), meet_in_a_window()))


def order(tell, giver=0):
    """PE `giver` completes a put before `tell`, and the other PE reads it afterwards."""
    hand_over(giver, 1 - giver, tell).sum()
    pyshmem.check()


COLLECTIVES = {
    0: "bcast(0); Bcast(one); scatter([0, 0]); Scatter(two, one); Scatterv([two, [1, 1]], one); gather(0, 1); "
    "Gather(one, two, 1); Gatherv(one, [two, ([1, 1], [0, 1])], root=1); reduce(0, root=1); "
    "Reduce(one, two[:1], MPI.SUM, 1); scan(0); exscan(0); Scan(one, two[:1]); Exscan(one, two[:1])",
    1: "Allgatherv(one, two); Alltoallv(two, two.copy()); Reduce_scatter(two, one, [1, 1]); "
    "Reduce_scatter_block(two, one); Create_cart([2]).Neighbor_allgather(one, two); Sendrecv(one, peer, 3, two); "
    "Sendrecv_replace(one, peer); sendrecv(0, dest=peer, source=peer, sendtag=4, recvtag=4)",
}


@pytest.mark.pes(2, check=1)
def test_each_form_of_each_call_orders_its_givers_first():
    from mpi4py import MPI

    names = {"MPI": MPI, "one": np.zeros(1), "two": np.zeros(2), "peer": 1 - pyshmem.my_pe()}
    for giver, calls in COLLECTIVES.items():
        for call in calls.split("; "):
            order(partial(eval, f"MPI.COMM_WORLD.{call}", names), giver)
            if call[0].isupper() and not call.startswith(("Create", "Sendrecv")):
                order(partial(eval, f"MPI.COMM_WORLD.I{call[0].lower()}{call[1:]}.Wait()", names), giver)


@pytest.mark.pes(2, check=1)
def test_each_way_to_learn_of_a_message_orders_its_sender_first():
    from mpi4py import MPI

    comm, request = MPI.COMM_WORLD, MPI.Request

    def until(is_done):
        while not is_done():
            pass

    def receive(finish):
        finish(comm.irecv()) if comm.rank else comm.send("text", 1, tag=5)

    for finish in [
        lambda it: it.wait(),
        lambda it: it.Wait(None),
        lambda it: request.waitall([request(), it]),
        lambda it: request.Waitany([request(), it]),
        lambda it: request.waitany(requests=[it]),
        lambda it: request.Waitsome([request(), it]),
        lambda it: request.waitsome([it], []),
        lambda it: until(it.Test),
        lambda it: until(lambda: it.test()[0]),
        lambda it: until(lambda: request.Testall([it])),
        lambda it: until(lambda: request.testany([it])[1]),
        lambda it: until(lambda: request.Testsome([it])),
    ]:
        order(partial(receive, finish))
    order(lambda: comm.mprobe().recv() if comm.rank else comm.send(None, 1))
    order(lambda: comm.probe() if comm.rank else comm.send(None, 1, tag=6))
    status = MPI.Status()
    assert not comm.rank or (comm.recv(status=status), status.tag) == (None, 6)
    persistent = comm.Recv_init(np.zeros(1), 0, 0) if comm.rank else comm.Send_init(np.zeros(1), 1)
    order(lambda: (persistent.Start(), persistent.Wait()))
    order(lambda: (MPI.Prequest.Startall([persistent]), persistent.Wait()))
    persistent.Free()


@pytest.mark.pes(2, check=1)
def test_a_cancelled_receive_takes_no_message_and_an_intercommunicator_has_its_own_roots():
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    cancelled = comm.Irecv(np.zeros(1), 1 - comm.rank, 0)
    cancelled.Cancel()
    cancelled.Wait()
    order(lambda: comm.sendrecv(None, 1 - comm.rank))
    bridge = MPI.COMM_SELF.Create_intercomm(0, comm, 1 - comm.rank)
    order(lambda: bridge.bcast(None, 0 if comm.rank else MPI.ROOT))
    order(lambda: bridge.gather(None, MPI.ROOT if comm.rank else 0))
    order(lambda: bridge.Barrier())
    bridge.Free()
