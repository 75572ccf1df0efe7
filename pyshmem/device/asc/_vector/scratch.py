"""The buffers that instructions work in on hardware. Here they keep their contents, so later reads of them are told."""

from pyshmem.device._values.tensors import BLOCK
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import running_core
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


def use_scratch(
    call: str, start: Pointer, written: int = BLOCK, needed: int = 0, result: Pointer | None = None
) -> None:
    """Hardware writes the first `written` bytes of the `needed`. The block of a `result` may lie among them.

    A call whose needs are not known is only taken to write the first block.
    """
    core, room = running_core(), start.allocation.nbytes - start.offset
    if core.physical.is_cube:
        return
    if needed > room:
        message = f"on hardware {call} needs a temporary buffer of {needed} bytes, but is given {room}"
        warn_hardware(core.pe, "scratch-too-small", message)
    low = start.allocation.offset + start.offset
    high = low + min(written, room)
    if result is not None:
        kept = (result.allocation.offset + result.offset) // BLOCK * BLOCK
        if low < kept:
            core.spoil(low, min(high, kept), "scratch-holds-data", call)
        low = max(low, kept + BLOCK)
    core.spoil(low, high, "scratch-holds-data", call)
