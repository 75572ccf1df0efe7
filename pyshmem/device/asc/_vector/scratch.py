"""The buffers that instructions work in on hardware. Here they keep their contents, so later reads of them are told."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyshmem.base.alignment import ceil_div
from pyshmem.device._values.tensors import BLOCK
from pyshmem.device.asc._vector.lanes import generation
from pyshmem.device.asc._vector.layouts import Operand
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core, running_core
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

_TOP_BYTES = 8192


def use_scratch(call: str, start: Pointer, *parts: int, result: Pointer | None = None) -> None:
    """Hardware writes `parts` of these sizes, each from the start of a block. A `result` may lie among them."""
    core, room = running_core(), start.allocation.nbytes - start.offset
    if core.physical.is_cube:
        return
    origin, needed = start.allocation.offset + start.offset, 0
    for nbytes in parts:
        first = ceil_div(needed, BLOCK) * BLOCK
        needed = first + nbytes
        _spoil(core, call, origin + first, origin + min(needed, room), result)
    if needed > room:
        message = f"on hardware {call} needs a temporary buffer of {needed} bytes, but is given {room}"
        warn_hardware(core.pe, "scratch-too-small", message)


@contextmanager
def using_top_of_ub(call: str, nbytes: int, dst: Operand) -> Iterator[None]:
    """A 910 writes to the start of UB's top 8 KiB before it reads the operands. A 950's scratch is above its UB."""
    core = running_core()
    if core.physical.is_cube or generation() == "A5" or not nbytes:
        yield
        return
    low = core.physical.memory("UB").capacity - _TOP_BYTES
    high = low + min(nbytes, _TOP_BYTES)
    core.spoil(low, high, "select-scratch", call)
    yield
    if not _reaches(dst, low, high):  # the write has restored all of its buffer
        core.spoil(low, high, "select-scratch", call)


def _reaches(operand: Operand, low: int, high: int) -> bool:
    if not operand.layout.total:
        return False
    region = operand.region()
    return region.allocation.offset + region.low < high and low < region.allocation.offset + region.high


def _spoil(core: Core, call: str, low: int, high: int, result: Pointer | None) -> None:
    if result is not None:
        kept = (result.allocation.offset + result.offset) // BLOCK * BLOCK
        if low < kept:
            core.spoil(low, min(high, kept), "scratch-holds-data", call)
        low = max(low, kept + BLOCK)
    core.spoil(low, high, "scratch-holds-data", call)
