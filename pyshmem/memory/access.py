"""Accesses that plain views cannot serve: to indexed regions or other hosts, and those that must be refused."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.memory.pointers import Pointer, Region, ring_owner

Action = Callable[..., Any]
Regions = tuple[Region, ...]


class Stored:
    """The action of a store that the processor has made already, through a raw pointer of C++."""

    def __init__(self, old_bytes: bytes, new_bytes: bytes) -> None:
        self.old_bytes, self.new_bytes = old_bytes, new_bytes

    def __call__(self, target: NDArray[Any]) -> None:
        """To store again would undo what another PE may have written since."""


def already_done(*views: NDArray[Any]) -> None:
    """The action of an access that NumPy or torch has made, and that the observers learn of afterwards."""


def addressing(*views: NDArray[Any]) -> list[NDArray[Any]]:
    """The action of a read whose values decide which other bytes are touched."""
    return [view.flatten() for view in views]


def run_irregular(call: str, action: Action, reads: Regions, writes: Regions) -> Any:
    """Do what `run_access` declined to. Every region is checked before any byte moves."""
    for region in reads:
        region.check(call, False)
    for region in writes:
        region.check(call, True)
    for region in reads + writes:
        window = region.allocation.window
        if window is not None and not region.allocation.address:
            return window.remote.run(call, action, reads, writes)
    sources = [load(region, False) for region in reads]
    targets = [load(region, True) for region in writes]
    result = action(*sources, *targets)
    for region, values in zip(writes, targets, strict=True):
        if region.indices is not None and region.count:
            elements, positions = _spanned(region, True)
            elements[positions] = values
        ring_owner(region.allocation)
    return result


def peek(word: Region) -> Any:
    """What a symmetric word holds, for a report. None if it is on a host that does not answer soon."""
    window = word.allocation.window
    return word.view()[0] if window is None or word.allocation.address else window.remote.peek(word)


def load(region: Region, writing: bool) -> NDArray[Any]:
    """A view of a region of mapped memory, or a copy if the region is indexed."""
    if region.indices is None:
        return region.view(writing)
    elements, positions = _spanned(region, False)
    return elements.take(positions)


def byte_offsets(region: Region) -> NDArray[Any]:
    """Where the bytes lie in the allocation. It has the region's shape, and a last axis for an element's bytes."""
    return region.offsets()[..., None] + np.arange(region.dtype.itemsize)


def spans_overlap(one: Region, other: Region) -> bool:
    """Each use of an ordinary array makes an allocation of its own, so this goes by address where there is one."""
    distance = other.allocation.address - one.allocation.address
    is_comparable = one.allocation is other.allocation or (one.allocation.address and other.allocation.address)
    return bool(is_comparable) and one.low < other.high + distance and other.low + distance < one.high


def touches(region: Region, low: int, high: int) -> bool:
    """Whether an element of the region lies partly in these bytes of its allocation."""
    if not (region.count and region.in_bounds and low < region.high and region.low < high):
        return False
    if region.dense:
        return True
    starts = region.offsets()
    return bool(((starts < high) & (starts + region.dtype.itemsize > low)).any())


def _spanned(region: Region, writing: bool) -> tuple[NDArray[Any], NDArray[Any]]:
    """All elements from an indexed region's first to its last, and its positions among them."""
    assert region.indices is not None
    itemsize = region.dtype.itemsize
    first = Pointer(region.allocation, region.low, region.dtype)
    skipped = (region.low - region.offset) // itemsize
    positions = region.indices - skipped if skipped else region.indices
    return first.region((region.high - region.low) // itemsize).view(writing), positions
