"""Overruns that hardware forgives, and that published kernels rely on.

It allocates more for an array, or for aclrtMalloc, than is asked for, and lets a vector instruction's repeats leave
their buffer.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyshmem.base.pipes import PipeID, V
from pyshmem.errors import OutOfBounds
from pyshmem.memory.access import Action, Regions, byte_offsets, run_irregular
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region
from pyshmem.memory.spaces import ARRAY_SPACE, DEVICE_SPACE, POISON

__tracebackhide__ = True
_LARGEST_FORGIVEN = 2 << 20  # bytes in one access; no local memory is as large
GOES_ON = "goes on into the memory that lies next"  # for an access that passes the edge of a matrix
OnOverrun = Callable[[OutOfBounds, str], None]  # raises the error, or warns of it with what becomes of the excess


def run_forgiving(
    call: str, pipe: PipeID | None, action: Action, reads: Regions, writes: Regions, on_overrun: OnOverrun
) -> Any:
    """As `run_irregular`. A core's overrun, if `on_overrun` lets it pass, reads poison and writes no excess."""
    if pipe is None:
        return run_irregular(call, action, reads, writes)
    call = f"{call} (pipe {pipe.label})"
    overruns = [region for region in reads + writes if is_forgivable(region, pipe)]
    if not overruns:
        return run_irregular(call, action, reads, writes)
    for regions, writing in ((reads, False), (writes, True)):
        for region in regions:
            try:
                region.check(call, writing)
            except OutOfBounds as error:
                if region not in overruns:
                    raise
                on_overrun(error, _fate(region, writing))
    stand_ins = {region: _StandIn(region) for region in overruns}
    padded = [stand_ins[region].region if region in stand_ins else region for region in reads + writes]
    result = run_irregular(call, action, tuple(padded[: len(reads)]), tuple(padded[len(reads) :]))
    for region in writes:
        if region in stand_ins:
            stand_ins[region].write_back()
    return result


def within_bounds(regions: Regions) -> Regions:
    """What an instruction that has run really touched: a forgiven overrun's excess is left out."""
    return tuple(_clipped(region) if region.high > region.allocation.nbytes else region for region in regions)


def _clipped(region: Region) -> Region:
    buffer, itemsize = region.allocation, region.dtype.itemsize
    if region.dense:
        start = min(region.offset, buffer.nbytes)
        return Pointer(buffer, start, region.dtype).region((buffer.nbytes - start) // itemsize)
    starts = region.offsets().ravel()
    inside = starts[starts + itemsize <= buffer.nbytes]
    return Pointer(buffer, 0, uint8).indexed((inside[:, None] + np.arange(itemsize)).ravel())


def is_forgivable(region: Region, pipe: PipeID) -> bool:
    buffer = region.allocation
    if region.low < 0 or region.high <= buffer.nbytes or region.nbytes > _LARGEST_FORGIVEN:
        return False
    if buffer.space == "UB" and pipe is V:
        return buffer.offset + region.high <= len(buffer.owner)
    return buffer.space in (ARRAY_SPACE, DEVICE_SPACE)


def _fate(region: Region, writing: bool) -> str:
    if not writing:
        return "reads as poison"
    return (
        "is dropped, but hardware overwrites the adjacent memory" if region.allocation.space == "UB" else "is dropped"
    )


class _StandIn:
    """A copy of a region's elements, with poison for the bytes that its array lacks."""

    def __init__(self, region: Region) -> None:
        array, offsets = region.allocation, byte_offsets(region)
        self._array = Pointer(array, 0, uint8).region(array.nbytes)
        self._inside = offsets < array.nbytes
        self._offsets = offsets[self._inside]
        self._bytes = np.full(offsets.shape, POISON, np.uint8)
        self._bytes[self._inside] = self._array.view()[self._offsets]
        start = Pointer(Allocation(self._bytes, ARRAY_SPACE, array.name), 0, region.dtype)
        self.region = start.strided(region.shape, self._bytes.strides[:-1])

    def write_back(self) -> None:
        self._array.view(True)[self._offsets] = self._bytes[self._inside]
