"""The buffers that instructions work in on hardware. Here they keep their contents, so later reads of them are told."""

from pyshmem.base.alignment import ceil_div
from pyshmem.device._values.tensors import BLOCK
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core, running_core
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


def use_scratch(call: str, start: Pointer, *parts: int, result: Pointer | None = None) -> None:
    """Hardware writes `parts` of these sizes, each from the start of a block. A `result` may lie among them.

    A call whose parts are not known is only taken to write the first block.
    """
    core, room = running_core(), start.allocation.nbytes - start.offset
    if core.physical.is_cube:
        return
    origin, needed = start.allocation.offset + start.offset, 0
    for nbytes in parts or [min(BLOCK, room)]:
        first = ceil_div(needed, BLOCK) * BLOCK
        needed = first + nbytes
        _spoil(core, call, origin + first, origin + min(needed, room), result)
    if needed > room:
        message = f"on hardware {call} needs a temporary buffer of {needed} bytes, but is given {room}"
        warn_hardware(core.pe, "scratch-too-small", message)


def _spoil(core: Core, call: str, low: int, high: int, result: Pointer | None) -> None:
    if result is not None:
        kept = (result.allocation.offset + result.offset) // BLOCK * BLOCK
        if low < kept:
            core.spoil(low, min(high, kept), "scratch-holds-data", call)
        low = max(low, kept + BLOCK)
    core.spoil(low, high, "scratch-holds-data", call)
