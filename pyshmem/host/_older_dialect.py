"""The older dialect's init, by rank and rank table, and the context that its kernels read."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from pyshmem.base.files import resolved
from pyshmem.calls.config import config_of
from pyshmem.errors import WrongType
from pyshmem.fabric.context import aclshmem_host_aicore_context_t, world_context
from pyshmem.fabric.job import Job
from pyshmem.host._init import given_place, require_place, start
from pyshmem.session import this_pe

__all__ = ["aclshmem_init_attr_t", "aclshmem_host_aicore_context_t", "aclshmem_init_attr", "aclshmem_get_context"]


@dataclass(slots=True)
class aclshmem_init_attr_t:
    """The attributes of the older dialect. `root_info` has no effect."""

    rank_size: int = 0
    rank: int = 0
    rank_table_path: str | os.PathLike[str] | None = None
    root_info: Any = None


def aclshmem_init_attr(flags: int, attr: aclshmem_init_attr_t) -> int:
    """Collective. The rank and size must be mpirun's, if it started the job. `flags` has no effect."""
    servers: list[str] = []

    def check(job: Job) -> None:
        if not isinstance(attr, aclshmem_init_attr_t):
            raise WrongType(f"aclshmem_init_attr needs an aclshmem_init_attr_t, not {attr!r}")
        require_place(job, rank=attr.rank, rank_size=attr.rank_size)
        if attr.rank_table_path:
            from pyshmem.fabric.rank_table import read_servers

            servers.extend(read_servers(attr.rank_table_path, job.size))

    table = getattr(attr, "rank_table_path", None)
    key = resolved(table) if table and isinstance(table, str | os.PathLike) else ""
    place = given_place(getattr(attr, "rank", None), getattr(attr, "rank_size", None), key, f"the rank table {key!r}")
    world = start(check, ranks=place)
    world.servers, config_of(world).is_initialised = servers or None, True
    return 0


def aclshmem_get_context() -> aclshmem_host_aicore_context_t:
    """The struct to copy to device memory, for `aclshmem_context_init` in a kernel."""
    return world_context(this_pe().require_world("aclshmem_get_context"))
