"""What both dialects of ACLSHMEM share on the host: starting, ending, and the world between."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import index
from typing import TYPE_CHECKING, Any

from pyshmem.base.agents import require_host
from pyshmem.base.constants import ACLSHMEM_INNER_ERROR, ACLSHMEM_MAX_PES
from pyshmem.calls.config import config_of
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.job import Job
from pyshmem.fabric.world import World
from pyshmem.host._caller import host_caller
from pyshmem.host._log import LibraryLog, log
from pyshmem.process.places import JobPlace
from pyshmem.session import initialise, this_pe, this_session

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

__all__ = ["aclshmem_finalize", "aclshmem_my_pe", "aclshmem_n_pes", "aclshmem_barrier_all"]


def start(
    check: Callable[[Job], None], heap_bytes: int | None = None, ranks: Intracomm | JobPlace | None = None
) -> World:
    """What the inits of both dialects do. The caller marks the world as initialised."""
    this_session().disinherit()
    pe = this_pe()
    if pe.world is not None and config_of(pe.world).is_initialised:
        raise InvalidState(
            "ACLSHMEM is initialised already", fix="call aclshmem_finalize first", code=ACLSHMEM_INNER_ERROR
        )
    log().level = LibraryLog.level
    return initialise({"symmetric_size": heap_bytes}, ranks, check)


def given_place(rank: Any, size: Any, key: str, source: str, patience: float = math.inf) -> JobPlace | None:
    """None if the numbers make no sense. The init's check then says why."""
    try:
        place = JobPlace(index(rank), index(size), key, source, patience)
    except TypeError:
        return None
    return place if 0 <= place.rank < place.size <= ACLSHMEM_MAX_PES else None


def require_place(job: Job, **fields: object) -> None:
    """`fields` are the attributes that give this PE's number and the number of PEs."""
    if tuple(fields.values()) != (job.rank, job.size):
        given = " and ".join(f"{name} {value!r}" for name, value in fields.items())
        raise InvalidArgument(
            f"attr has {given}, but this process is rank {job.rank} of {job.size}",
            fix="take both from pyshmem.my_pe() and pyshmem.n_pes(), or from the launcher; "
            "processes that no launcher started need the same ip_port, unique id or rank table to find each other",
        )


def aclshmem_finalize() -> int:
    """Collective. Waits for this PE's streams, then frees the heaps. An init may follow."""
    require_host("aclshmem_finalize")
    this_pe().require_world("aclshmem_finalize")
    this_session().finalize()
    return 0


def aclshmem_my_pe() -> int:
    """This PE's number, or -1 without an init."""
    world = this_pe().world
    return -1 if world is None else world.me


def aclshmem_n_pes() -> int:
    """The number of PEs, or -1 without an init."""
    world = this_pe().world
    return -1 if world is None else world.n_pes


def aclshmem_barrier_all() -> None:
    """Wait for every PE's host. It covers no kernel that still runs on a stream."""
    call, caller = "aclshmem_barrier_all", host_caller()
    world = caller.pe.require_world(call)
    if len(world.hosts) > 1:
        caller.check_barrier(call, world.everyone)
    world.everyone.barrier()
