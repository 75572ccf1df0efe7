"""The struct through which the older ACLSHMEM dialect tells a kernel about the world."""

import ctypes

from pyshmem.base.constants import ACLSHMEM_MAX_PES
from pyshmem.fabric.world import World
from pyshmem.memory.allocations import Window


class aclshmem_host_aicore_context_t(ctypes.Structure):
    """An offset is the distance from this PE's heap to that PE's, or 0 where there is no mapping."""

    _fields_ = (
        ("my_pe", ctypes.c_int32),
        ("n_pes", ctypes.c_int32),
        ("pe_base_offset", ctypes.c_int64 * ACLSHMEM_MAX_PES),
        ("host_pe_base_offset", ctypes.c_int64 * ACLSHMEM_MAX_PES),
    )


def world_context(world: World) -> aclshmem_host_aicore_context_t:
    context = aclshmem_host_aicore_context_t(world.me, world.n_pes)
    for field, heap in zip((context.pe_base_offset, context.host_pe_base_offset), world.heaps, strict=False):
        field[: world.n_pes] = _distances(heap.window)
    return context


def context_head(world: World) -> bytes:
    """The part of a true context that a kernel reads: the PE, the count, and the offsets in use."""
    if context_head not in world.extras:
        world.extras[context_head] = bytes(world_context(world))[: 8 + 8 * world.n_pes]
    return world.extras[context_head]  # type: ignore[return-value]


def _distances(window: Window) -> list[int]:
    addresses = [mapping.address if mapping else 0 for mapping in map(window.mapping, range(window.n_pes))]
    return [address and address - addresses[window.me] for address in addresses]
