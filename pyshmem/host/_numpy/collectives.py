"""Collectives on arrays."""

from pyshmem.fabric.pe import this_pe
from pyshmem.native.shortcuts import shortcut

__all__ = ["barrier_all"]


@shortcut
def barrier_all() -> None:
    """Wait for every PE, and for the transfers that they have begun."""
    this_pe().joined_world().everyone.barrier()
