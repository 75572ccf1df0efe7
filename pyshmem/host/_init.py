"""Starting and ending ACLSHMEM on the host."""

import os
from dataclasses import dataclass
from typing import Any

from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.fabric.context import aclshmem_host_aicore_context_t, world_context
from pyshmem.fabric.mpi import Job
from pyshmem.fabric.pe import this_pe
from pyshmem.fabric.startup import initialise

__all__ = [
    "aclshmem_init_attr_t",
    "aclshmem_host_aicore_context_t",
    "aclshmem_init_attr",
    "aclshmem_get_context",
    "aclshmem_finalize",
    "aclshmem_my_pe",
    "aclshmem_n_pes",
    "aclshmem_barrier_all",
]


@dataclass(slots=True)
class aclshmem_init_attr_t:
    """The attributes of the older dialect. `root_info` has no effect."""

    rank_size: int = 0
    rank: int = 0
    rank_table_path: str | os.PathLike[str] | None = None
    root_info: Any = None


def aclshmem_init_attr(flags: int, attr: aclshmem_init_attr_t) -> int:
    """Collective. The rank and size must be the launcher's. `flags` has no effect."""
    pe = this_pe()
    if pe.world is not None and aclshmem_init_attr in pe.world.extras:
        raise InvalidState("ACLSHMEM is initialised already", fix="call aclshmem_finalize first", code=-4)
    servers: list[str] = []

    def check(job: Job) -> None:
        if not isinstance(attr, aclshmem_init_attr_t):
            raise WrongType(f"aclshmem_init_attr needs an aclshmem_init_attr_t, not {attr!r}")
        if (attr.rank, attr.rank_size) != (job.rank, job.size):
            raise InvalidArgument(
                f"attr has rank {attr.rank!r} and rank_size {attr.rank_size!r}, "
                f"but this process is rank {job.rank} of {job.size}",
                fix="take both from pyshmem.my_pe() and pyshmem.n_pes(), or from MPI, and start the ranks with mpirun",
            )
        if attr.rank_table_path:
            from pyshmem.fabric.rank_table import read_servers

            servers.extend(read_servers(attr.rank_table_path, job.size))

    world = initialise({}, check=check)
    world.servers, world.extras[aclshmem_init_attr] = servers or None, attr
    return 0


def aclshmem_get_context() -> aclshmem_host_aicore_context_t:
    """The struct to copy to device memory, for `aclshmem_context_init` in a kernel."""
    return world_context(this_pe().require_world("aclshmem_get_context"))


def aclshmem_finalize() -> int:
    """Collective. Waits for this PE's streams, then frees the heaps. An init may follow."""
    this_pe().require_world("aclshmem_finalize")
    this_pe().finalize()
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
    this_pe().require_world("aclshmem_barrier_all").everyone.barrier()
