"""Starting, ending and asking about the world."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyshmem.fabric.pe import this_pe
from pyshmem.fabric.startup import initialise
from pyshmem.native.shortcuts import shortcut

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

__all__ = ["init", "finalize", "my_pe", "n_pes", "barrier_all", "sync_all"]


def init(comm: Intracomm | None = None, **settings: object) -> None:
    """Collective. Make the ranks of `comm`, or of the whole job, the PEs. Keywords override the environment.

    It is needed only for those arguments: the first call of this API initialises by itself.
    """
    initialise(settings, comm)


def finalize() -> None:
    """Collective. Wait for this PE's streams and free the heaps. It happens by itself at exit."""
    this_pe().finalize()


def my_pe() -> int:
    """This PE's number."""
    return this_pe().joined_world().me


def n_pes() -> int:
    """The number of PEs."""
    return this_pe().joined_world().n_pes


@shortcut
def barrier_all() -> None:
    """Wait for every PE, and for the transfers that they have begun."""
    this_pe().joined_world().everyone.barrier()


@shortcut
def sync_all() -> None:
    """Wait for every PE, but not for their transfers."""
    this_pe().joined_world().everyone.barrier("sync")
