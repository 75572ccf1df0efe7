"""What a kernel knows of the world, and the older dialect's way of telling it."""

import struct
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import S
from pyshmem.calls import config
from pyshmem.device._caller import core_caller
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.fabric.context import context_head
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Region

__all__ = ["aclshmem_context_init", "aclshmem_aicore_init", "aclshmem_my_pe", "aclshmem_n_pes"]

_LEAST_STAGING_BYTES = 64
_READ_BYTES = np.ndarray.tobytes


def ub_buffer(call: str, buffer: Any, nbytes: Any = None, least: int = 1) -> Region:
    """The UB that a call is given to work in. Without `nbytes`, it is all of the tensor."""
    given = as_pointer(buffer, f"{call}'s buffer")
    if given.allocation.space != "UB":
        raise InvalidArgument(f"{call} needs a buffer in UB, not {given.allocation}", fix="pass a TBuf's tensor")
    if nbytes is None:
        nbytes = (
            min(buffer.get_size() if hasattr(buffer, "get_size") else given.room, given.room) * given.dtype.itemsize
        )
    nbytes = whole_number(nbytes, f"the length of {call}'s buffer", 0, UINT32_MAX)
    if nbytes < least:
        raise InvalidArgument(f"{call} needs at least {least} bytes of UB, but is given {nbytes}")
    require_aligned(call, given)
    region = given.view(uint8).region(nbytes)
    region.check(call, True)
    return region


def aclshmem_context_init(context: Any) -> None:
    """Read the context that the host copied to device memory."""
    call, core = "aclshmem_context_init", running_core()
    world = core.pe.require_world(call)
    expected = context_head(world)
    head = as_pointer(context, "aclshmem_context_init's context").view(uint8).region(len(expected))
    found = core.issue(call, S, _READ_BYTES, (head,), ())
    if found != expected:
        my_pe, n_pes = struct.unpack_from("ii", found)
        flaw = f"says PE {my_pe} of {n_pes}" if found[:8] != expected[:8] else "has wrong or missing heap offsets"
        raise KernelError(
            f"the context in {head.allocation} {flaw}, but this is PE {world.me} of {world.n_pes}",
            fix="after each init, copy all sizeof(context) bytes of aclshmem_get_context() there with aclrtMemcpy",
        )


def aclshmem_aicore_init(ub: Any, length: int, event_id: int) -> None:
    """Give this core's transfers `length` bytes of UB to pass through, and an event id."""
    call, caller = "aclshmem_aicore_init", core_caller()
    staging = ub_buffer(call, ub, length, _LEAST_STAGING_BYTES)
    caller.use_older_dialect(staging, config.event_id(call, event_id))


def aclshmem_my_pe() -> int:
    return running_core().pe.require_world("aclshmem_my_pe").me


def aclshmem_n_pes() -> int:
    return running_core().pe.require_world("aclshmem_n_pes").n_pes
