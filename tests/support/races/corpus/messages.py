"""The program's own MPI calls order what they order, and no more."""

import numpy as np
from support.races.pairs import pair, private, words

import pyshmem as shmem


def mpi():
    from mpi4py import MPI

    return MPI


def hand_over(giver, taker, tell):
    """The giver completes a put before `tell`, and the taker reads it afterwards."""
    inbox = words()
    if shmem.my_pe() == giver:
        shmem.put(inbox, private(), taker)
        shmem.quiet()
    tell()
    return inbox if shmem.my_pe() == taker else private()


@pair()
def a_bcast_orders_only_its_root_first(safe, me):
    hand_over(0, 1, lambda: mpi().COMM_WORLD.bcast("ready", root=0 if safe else 1)).sum()  # racy


@pair(3, one_host=True)
def a_gather_orders_only_its_root_last(safe, me):
    hand_over(0, 1, lambda: mpi().COMM_WORLD.gather(me, 1 if safe else 2)).sum()  # racy


@pair(one_host=True)
def a_scan_orders_the_lower_ranks_first(safe, me):
    hand_over(*((0, 1) if safe else (1, 0)), lambda: mpi().COMM_WORLD.scan(1)).sum()  # racy


@pair(one_host=True)
def a_message_completes_no_put(safe, me):
    inbox = words()
    shmem.put(inbox, private(), 1 - me)  # racy
    shmem.quiet() if safe else None
    mpi().COMM_WORLD.sendrecv(None, 1 - me)
    inbox.sum()  # racy


@pair(one_host=True)
def a_receive_counts_once_it_is_complete(safe, me):
    comm, requests = mpi().COMM_WORLD, []
    inbox = hand_over(0, 1, lambda: requests.append(comm.irecv(source=0) if me else comm.isend(None, 1)))
    requests[0].wait() if safe else None
    inbox.sum()  # racy
    requests[0].wait()


@pair(one_host=True)
def a_receive_follows_only_its_own_message(safe, me):
    comm, inbox = mpi().COMM_WORLD, words()
    if me == 0:
        early = comm.isend(None, 1)
        shmem.put(inbox, private(), 1)  # racy
        shmem.quiet()
        comm.send(None, 1)
        early.wait()
    else:
        early, late = comm.irecv(source=0, tag=0), comm.irecv(source=0, tag=0)
        (late if safe else early).wait()
        inbox.sum()  # racy
        mpi().Request.waitall([early, late])


@pair(one_host=True)
def messages_overtake_by_tag_and_by_communicator(safe, me):
    comms, inbox = [mpi().COMM_WORLD.Dup() for _ in range(2)], words()
    early, late = [(comms[0], 1), (comms[1], 2)], (comms[0], 2)
    if me == 0:
        requests = [comm.isend(None, 1, tag) for comm, tag in early]
        shmem.put(inbox, private(), 1)  # racy
        shmem.quiet()
        mpi().Request.waitall([*requests, late[0].isend(None, 1, late[1])])
    else:
        first, second = ([late], early) if safe else (early, [late])
        [comm.recv(tag=tag) for comm, tag in first]
        inbox.sum()  # racy
        [comm.recv(tag=tag) for comm, tag in second]
    [comm.Free() for comm in comms]


@pair(one_host=True)
def only_a_synchronous_send_follows_its_receiver(safe, me):
    comm = mpi().COMM_WORLD
    send = comm.ssend if safe else comm.send
    hand_over(1, 0, lambda: comm.recv() if me else send(None, 1)).sum()  # racy


@pair(3, one_host=True)
def a_communicator_has_ranks_of_its_own(safe, me):
    comm = mpi().COMM_WORLD.Split(me > 0, key=-me)  # PE 2 is the first of the two
    hand_over(2, 1, lambda: me and comm.Bcast(np.zeros(1), 0 if safe else 1)).sum()  # racy
    comm.Free()


@pair(one_host=True)
def an_empty_part_orders_nothing(safe, me):
    count = int(safe)
    tell = mpi().COMM_WORLD.Gatherv
    hand_over(0, 1, lambda: tell(np.zeros(me or count), [np.zeros(2), [count, 1]], root=1)).sum()  # racy


@pair(one_host=True)
def a_message_may_cross_a_barrier(safe, me):
    comm = mpi().COMM_WORLD
    request = comm.isend(None, 1 - me)
    shmem.barrier_all()
    comm.recv()
    request.wait()
    hand_over(0, 1, lambda: safe and comm.sendrecv(None, 1 - me)).sum()  # racy
