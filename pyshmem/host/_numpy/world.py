"""Starting, ending and asking about the world."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyshmem.base.agents import require_host
from pyshmem.errors import InvalidState
from pyshmem.host._numpy.shortcuts import shortcut
from pyshmem.session import initialise, joined_world, this_pe, this_session

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

__all__ = ["init", "finalize", "my_pe", "n_pes", "barrier_all", "sync_all", "check"]
__tracebackhide__ = True


def init(comm: Intracomm | None = None, **settings: object) -> None:
    """Collective. Make the ranks of `comm`, or of the whole job, the PEs. Keywords override the environment.

    It is needed only for those arguments: the first call of this API initialises by itself.
    """
    require_host("init")
    initialise(settings, comm)


def finalize() -> None:
    """Collective. Wait for this PE's streams and free the heaps. It happens by itself at exit."""
    require_host("finalize")
    this_session().finalize()


def check() -> None:
    """Collective. Raise DataRace for the races so far. It waits for this PE's streams, but orders nothing."""
    require_host("check")
    if this_pe().settings.check == "0" or (checker := this_session().checker) is None:
        raise InvalidState(
            "pyshmem.check() needs the checker, which is off", fix="set PYSHMEM_CHECK=1, or init(check=1)"
        )
    checker.check()


def my_pe() -> int:
    """This PE's number."""
    return joined_world().me


def n_pes() -> int:
    """The number of PEs."""
    return joined_world().n_pes


@shortcut
def barrier_all() -> None:
    """Wait for every PE, and for the transfers that they have begun."""
    require_host("barrier_all")
    joined_world().everyone.barrier()


@shortcut
def sync_all() -> None:
    """Wait for every PE, but not for their transfers."""
    require_host("sync_all")
    joined_world().everyone.barrier("sync")
