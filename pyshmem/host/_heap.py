"""ACLSHMEM's symmetric allocation."""

from typing import Any

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import UINT64_MAX, c_int, whole_number
from pyshmem.base.constants import DEVICE_SIDE, HOST_SIDE
from pyshmem.errors import InvalidArgument, InvalidState, OutOfMemory
from pyshmem.fabric.allocator import GRAIN
from pyshmem.fabric.heap import Heap
from pyshmem.fabric.pointers import as_pointer, on_pe
from pyshmem.host._caller import host_caller
from pyshmem.host._fresh_memory import allocate_symmetric
from pyshmem.host._log import log
from pyshmem.location.frames import running_agent
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_pe

__all__ = [
    "aclshmem_malloc",
    "aclshmem_calloc",
    "aclshmem_align",
    "aclshmem_free",
    "aclshmemx_malloc",
    "aclshmemx_calloc",
    "aclshmemx_align",
    "aclshmemx_free",
    "aclshmemx_get_heap_base",
    "aclshmem_ptr",
]


def aclshmem_malloc(size: int) -> Pointer | None:
    """Collective. `size` bytes on every PE, as a uint8 pointer; or None, with the reason on stderr."""
    return _allocate("aclshmem_malloc", DEVICE_SIDE, size)


def aclshmem_calloc(nmemb: int, size: int) -> Pointer | None:
    """As `aclshmem_malloc`, for `nmemb * size` bytes that are zero on every PE before any returns."""
    return _allocate("aclshmem_calloc", DEVICE_SIDE, size, nmemb=nmemb, clear=True)


def aclshmem_align(alignment: int, size: int) -> Pointer | None:
    """As `aclshmem_malloc`, at a multiple of `alignment`, which must be a power of two."""
    return _allocate("aclshmem_align", DEVICE_SIDE, size, alignment)


def aclshmem_free(ptr: Any) -> None:
    """Collective, unless the pointer is None. It waits for no stream."""
    _free("aclshmem_free", DEVICE_SIDE, ptr)


def aclshmemx_malloc(size: int, mem_type: int = DEVICE_SIDE) -> Pointer | None:
    """As `aclshmem_malloc`. HOST_SIDE is a second heap of the same size, made on first use."""
    return _allocate("aclshmemx_malloc", mem_type, size)


def aclshmemx_calloc(nmemb: int, size: int, mem_type: int = DEVICE_SIDE) -> Pointer | None:
    return _allocate("aclshmemx_calloc", mem_type, size, nmemb=nmemb, clear=True)


def aclshmemx_align(alignment: int, size: int, mem_type: int = DEVICE_SIDE) -> Pointer | None:
    return _allocate("aclshmemx_align", mem_type, size, alignment)


def aclshmemx_free(ptr: Any, mem_type: int = DEVICE_SIDE) -> None:
    _free("aclshmemx_free", mem_type, ptr)


def aclshmemx_get_heap_base(mem_type: int = DEVICE_SIDE) -> Pointer | None:
    """A pointer whose bounds are the whole heap, or None without an init. The first HOST_SIDE use is collective."""
    if this_pe().world is None:
        return None
    heap = _heap("aclshmemx_get_heap_base", mem_type)
    return Pointer(Allocation.symmetric(heap.window, 0, heap.window.nbytes, heap.space, "whole heap"), 0, uint8)


def aclshmem_ptr(ptr: Any, pe: int) -> Pointer | None:
    """The same symmetric data on PE `pe`. None if it is not symmetric, or that PE is unknown or on another host."""
    role, pe = "aclshmem_ptr's pointer", c_int(pe, "aclshmem_ptr's PE")
    if ptr is None:
        return None
    local = as_pointer(ptr, role)
    window = local.allocation.window
    if window is None or not 0 <= pe < window.n_pes:
        return None
    local.region(0).check("aclshmem_ptr", False)
    remote = on_pe(local, pe, role)
    return remote if remote.allocation.address else None


def _heap(call: str, mem_type: Any) -> Heap:
    side = whole_number(mem_type, f"{call}'s mem_type (HOST_SIDE or DEVICE_SIDE)", HOST_SIDE, DEVICE_SIDE)
    world = this_pe().require_world(call)
    if side == DEVICE_SIDE:
        return world.heap
    return host_caller().meet_aside(world.host_heap) if running_agent() is None else world.host_heap()


def _allocate(
    call: str, mem_type: Any, size: Any, alignment: Any = GRAIN, nmemb: Any = 1, clear: bool = False
) -> Pointer | None:
    require_host(call)
    nbytes = whole_number(nmemb, f"{call}'s nmemb") * whole_number(size, f"{call}'s size")
    alignment = whole_number(alignment, f"{call}'s alignment")
    reason: object
    try:
        heap = _heap(call, mem_type)
        if 0 < nbytes <= UINT64_MAX and alignment.bit_count() == 1:
            return host_caller().meet_aside(lambda: allocate_symmetric(heap, nbytes, max(alignment, GRAIN), clear))
        reason = f"the size is {nbytes}" if alignment.bit_count() == 1 else f"{alignment} is not a power of two"
        refusal = f"malloc of {nbytes} bytes, refused as {reason}"
        host_caller().meet_aside(lambda: this_pe().require_world(call).everyone.meet(refusal))
    except (InvalidState, OutOfMemory) as error:
        reason = error
    log().error(f"{call} returns None: {reason}")
    return None


def _free(call: str, mem_type: Any, ptr: Any) -> None:
    require_host(call)
    if ptr is None:
        return
    block = as_pointer(ptr, f"{call}'s pointer")
    block.region(0).check(call, False)
    heap, allocation = _heap(call, mem_type), block.allocation
    if allocation.window not in (None, heap.window):
        raise InvalidArgument(
            f"{call} frees from the {heap.space}, but is given a block of the {allocation.space}",
            fix="call aclshmemx_free with the mem_type of the allocation",
        )
    host_caller().meet_aside(lambda: heap.free(block))
