"""ACLSHMEM's symmetric allocation."""

import sys
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.errors import Error, InvalidArgument, InvalidState, OutOfMemory
from pyshmem.fabric.pe import this_pe
from pyshmem.fabric.pointers import as_pointer, on_pe
from pyshmem.native.address import Pointer

__all__ = ["aclshmem_malloc", "aclshmem_free", "aclshmem_ptr"]


def aclshmem_malloc(size: int) -> Pointer | None:
    """Collective. `size` bytes on every PE, as a uint8 pointer; or None, with the reason on stderr."""
    size = whole_number(size, "aclshmem_malloc's size")
    try:
        world = this_pe().require_world("aclshmem_malloc")
    except InvalidState as error:
        return _null(error)
    if size == 0:
        world.everyone.meet("malloc of 0 bytes")
        return _null(InvalidArgument("the size is 0"))
    try:
        return world.heap.allocate(size)
    except OutOfMemory as error:
        return _null(error)


def aclshmem_free(pointer: Any) -> None:
    """Collective, unless the pointer is None. It waits for no stream."""
    if pointer is not None:
        block = as_pointer(pointer, "aclshmem_free's pointer")
        block.region(0).check("aclshmem_free", False)
        this_pe().require_world("aclshmem_free").heap.free(block)


def aclshmem_ptr(pointer: Any, pe: int) -> Pointer | None:
    """The address of the same symmetric data on PE `pe`, for plain loads and stores."""
    local = as_pointer(pointer, "aclshmem_ptr's pointer")
    window = local.allocation.window
    if window is None or not 0 <= pe < window.n_pes:
        return None
    remote = on_pe(local, pe, "aclshmem_ptr's pointer")
    return remote if remote.allocation.address else None


def _null(reason: Error) -> Pointer | None:
    pe = this_pe()
    if pe.number == 0 or pe.under_test:  # every PE meets the same refusal
        sys.stderr.write(f"pyshmem: aclshmem_malloc returns None: {reason}\n")
    return None
