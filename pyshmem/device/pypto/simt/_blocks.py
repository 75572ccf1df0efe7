"""A thread's place in its block and its grid, and synchronisation among threads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.device.pypto._block import WARP, Dim3
from pyshmem.device.pypto._jit import SimtFunction
from pyshmem.device.pypto._threads import Threads, running_threads
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.location.frames import user_site
from pyshmem.machine.fusion.walk import SubLaunch

__all__ = [
    "function", "launch", "thread_idx", "block_dim", "block_idx", "grid_dim", "linear_thread_idx", "warp_size",
    "syncthreads", "threadfence_block", "threadfence", "this_thread_block", "tiled_partition", "coalesced_threads",
]  # fmt: skip
__tracebackhide__ = True


def function(fn: Any = None, *, max_threads: int | None = None) -> Any:
    """The older spelling of `pl.vector_function(mode="simt")`."""
    return partial(SimtFunction, max_threads=max_threads) if fn is None else SimtFunction(fn, max_threads)


def launch(callee: SimtFunction, *, threads: Any, args: Sequence[Any] = ()) -> None:
    """The older spelling of `callee[threads](*args)`."""
    if not isinstance(callee, SimtFunction):
        raise WrongType(f"pl.simt.launch needs a SIMT function, not {callee!r}", fix="mark it with pl.simt.function")
    callee[threads](*args)


def _unsigned(sizes: Dim3) -> Dim3:
    return Dim3(*map(np.uint32, sizes))


def thread_idx() -> Dim3:
    threads = running_threads("thread_idx")
    return _unsigned(threads.block.sizes.position(threads.ids))


def block_dim() -> Dim3:
    return _unsigned(running_threads("block_dim").block.sizes)


def _threads_of_grid(call: str) -> Threads:
    threads = running_threads(call)
    if isinstance(launch := threads.core.launch, SubLaunch):
        message = (
            f"{launch.name} is fused, so on hardware pl.simt.{call}() may describe the whole SuperKernel; "
            "pass the kernel's pl.get_block_idx() and pl.get_block_num() to the SIMT function instead"
        )
        threads.core.pe.warn(f"fused {call}", message)
    return threads


def block_idx() -> Dim3:
    threads = _threads_of_grid("block_idx")
    return _unsigned(threads.block.grid.position(threads.core.index))


def grid_dim() -> Dim3:
    return _unsigned(_threads_of_grid("grid_dim").block.grid)


def linear_thread_idx() -> Any:
    """The thread's number in its block, with x the fastest."""
    return running_threads("linear_thread_idx").ids.astype(np.uint32)


def warp_size() -> Any:
    running_threads("warp_size")
    return np.int32(WARP)


def syncthreads() -> None:
    """Wait until every thread of the block has reached this call."""
    threads = running_threads("syncthreads")
    threads.barrier("syncthreads")


def threadfence_block() -> None:
    """Order this thread's accesses for its block, so that a later atomic can hand them to another thread."""
    threads = running_threads("threadfence")
    if threads.block.log is not None:
        threads.block.log.fence(threads.active(threads.ids))


def threadfence() -> None:
    """As `threadfence_block`, for all blocks."""
    threadfence_block()
    running_threads("threadfence").block.has_fenced = True


def checked_width(width: Any, role: str) -> int:
    if np.ndim(width) and len(widths := np.unique(running_threads(role).active(width))) == 1:
        width = widths[0]
    number = whole_number(width, role, 1, WARP)
    if number & number - 1:
        raise InvalidArgument(f"{role} must be a power of two, but it is {number}")
    return number


def sync_groups(threads: Threads, call: str, groups: NDArray[Any]) -> None:
    """The threads with the same number in `groups` meet, in each group that has an active one. -1 is in none."""
    missing = np.flatnonzero(~threads.mask & np.isin(groups, threads.active(groups)) & (groups >= 0))
    if missing.size:
        present = threads.ids[threads.mask & (groups == groups[missing[0]])][0]
        raise threads.block.absence(call, present, threads.ids[missing[0]], user_site())
    if threads.block.log is not None:
        threads.block.log.sync(threads.active(threads.ids), threads.active(groups))


class CooperativeGroup:
    """A cooperative group. Each thread has its own rank in it, and `groups` says which it is in."""

    def __init__(self, groups: NDArray[Any] | None, ranks: NDArray[Any], sizes: Any) -> None:
        self.groups, self._ranks, self._sizes = groups, ranks.astype(np.uint32), np.uint32(sizes)

    def sync(self) -> None:
        threads = running_threads("a group's sync")
        if self.groups is None:
            threads.barrier("the block's sync")
        else:
            sync_groups(threads, "a group's sync", self.groups)

    def thread_rank(self) -> Any:
        return self._ranks

    def size(self) -> Any:
        return self._sizes

    num_threads = size


def this_thread_block() -> CooperativeGroup:
    threads = running_threads("this_thread_block")
    return CooperativeGroup(None, threads.ids, threads.block.size)


def tiled_partition(parent: CooperativeGroup, size: int) -> CooperativeGroup:
    """Split a group into groups of `size` consecutive ranks."""
    threads, width = running_threads("tiled_partition"), checked_width(size, "tiled_partition's size")
    if not isinstance(parent, CooperativeGroup):
        raise WrongType(f"tiled_partition splits a group, not {parent!r}", fix="pass pl.simt.this_thread_block()")
    ranks = parent.thread_rank().astype(np.int64)
    outer = np.zeros(threads.size, np.int64) if parent.groups is None else parent.groups
    groups = np.where(outer < 0, -1, outer * threads.block.size + ranks // width)
    return CooperativeGroup(groups, ranks % width, width)


def coalesced_threads() -> CooperativeGroup:
    """The threads of this warp that are active now."""
    threads = running_threads("coalesced_threads")
    warps = np.arange(threads.size) // WARP
    before: NDArray[Any] = np.cumsum(threads.mask) - threads.mask
    sizes = np.bincount(warps, threads.mask)[warps]
    return CooperativeGroup(np.where(threads.mask, threads.ids // WARP, -1), before - before[warps * WARP], sizes)
