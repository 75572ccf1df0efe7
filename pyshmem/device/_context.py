"""What a kernel knows of the world, and the older dialect's way of telling it."""

import struct
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.dtypes import uint8
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.fabric.context import context_head
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.flags import EVENT_IDS
from pyshmem.machine.local_memory import require_aligned
from pyshmem.machine.pipes import S
from pyshmem.native.address import Region

__all__ = ["aclshmem_context_init", "aclshmem_aicore_init", "aclshmem_my_pe", "aclshmem_n_pes"]

_LEAST_STAGING_BYTES = 64


class ShmemState:
    """A core's ACLSHMEM state."""

    staging: Region | None = None  # set by aclshmem_aicore_init, which marks the older dialect


def aclshmem_context_init(context: Any) -> None:
    """Read the context that the host copied to device memory."""
    call, core = "aclshmem_context_init", running_core()
    world = core.pe.require_world(call)
    expected = context_head(world)
    head = as_pointer(context, f"{call}'s context").view(uint8).region(len(expected))
    found = core.issue(call, S, np.ndarray.tobytes, (head,), ())
    if found != expected:
        my_pe, n_pes = struct.unpack_from("ii", found)
        flaw = f"says PE {my_pe} of {n_pes}" if found[:8] != expected[:8] else "has wrong or missing heap offsets"
        raise KernelError(
            f"the context in {head.allocation} {flaw}, but this is PE {world.me} of {world.n_pes}",
            fix="after each init, copy all sizeof(context) bytes of aclshmem_get_context() there with aclrtMemcpy",
        )


def aclshmem_aicore_init(ub: Any, length: int, event_id: int) -> None:
    """Give this core's transfers `length` bytes of UB to pass through, and an event id."""
    call, core = "aclshmem_aicore_init", running_core()
    start = as_pointer(ub, f"{call}'s buffer").view(uint8)
    if start.allocation.space != "UB":
        raise InvalidArgument(f"{call} needs a buffer in UB, not {start.allocation}", fix="pass a TBuf's tensor")
    length = whole_number(length, f"{call}'s length", 0, UINT32_MAX)
    if length < _LEAST_STAGING_BYTES:
        raise InvalidArgument(f"{call} needs at least {_LEAST_STAGING_BYTES} bytes of UB, but is given {length}")
    whole_number(event_id, f"{call}'s event id", 0, EVENT_IDS - 1)
    require_aligned(call, start)
    staging = start.region(length)
    staging.check(call, True)
    core.state(ShmemState).staging = staging


def aclshmem_my_pe() -> int:
    return running_core().pe.require_world("aclshmem_my_pe").me


def aclshmem_n_pes() -> int:
    return running_core().pe.require_world("aclshmem_n_pes").n_pes
