"""Following the bytes that a loop has fetched from global memory, through the copies and sums that it makes of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.events.terms import LoopRead
from pyshmem.memory.access import load
from pyshmem.memory.pointers import Region
from pyshmem.polls.conditions import Origin, RunningLoop

Offsets = NDArray[np.intp]
_MOST_PARTS = 64  # that a sum is followed for


class Fetch:
    """One read in a loop, whose bytes may yet decide the loop's exit."""

    def __init__(self, read: LoopRead, origin: Origin, loops: list[RunningLoop]) -> None:
        self.read, self.origin, self.loops = read, origin, loops
        self.told = np.zeros(read.region.high - read.region.low, bool)  # bytes that have been waited on, or used
        self.has_decided = False


class Part(NamedTuple):
    """Some words of a fetch, as an instruction has read them."""

    fetch: Fetch
    offsets: Offsets  # in the allocation that they came from
    values: NDArray[Any]
    is_copy: bool = True  # and not something that was computed from them


class _Mark:
    """A stretch of this process's memory that holds fetched bytes, or something computed from them."""

    def __init__(self, region: Region, fetch: Fetch | None, parts: list[Part]) -> None:
        self.low, self.high = _address(region) + region.low, _address(region) + region.high
        self.fetch, self.parts = fetch, parts
        self.keeps = region.allocation  # or its address might be given out again
        self.sources = np.full(self.high - self.low, -1, np.intp)  # the fetched offset of each byte. -1 for none

    def within(self, region: Region, every_byte: bool) -> tuple[Offsets, NDArray[np.bool_]]:
        """The positions of the region's elements or bytes that lie here, and which those are."""
        places = _bytes(region.offsets(), region.dtype.itemsize if every_byte else 1) + (_address(region) - self.low)
        inside = (places >= 0) & (places < len(self.sources))
        return places[inside], inside


class Copies:
    """One agent's marks."""

    def __init__(self) -> None:
        self.marks: list[_Mark] = []

    def add_copy(self, fetch: Fetch, target: Region) -> bool:
        """False if it is not clear where each element has gone. A target may be longer, by its padding."""
        source = fetch.read.region
        origins, places = source.offsets(), target.offsets()
        if origins.size != places.size and origins.ndim == places.ndim:
            places = places[tuple(map(slice, origins.shape))]
        if origins.size != places.size or source.dtype.itemsize != target.dtype.itemsize:
            return False
        mark, size = _Mark(target, fetch, []), source.dtype.itemsize
        mark.sources[_bytes(places, size) - target.low] = _bytes(origins, size)
        self.marks.append(mark)
        return True

    def add_result(self, parts: list[Part], target: Region) -> list[Part]:
        """Returns the parts that are too many to follow."""
        mark = _Mark(target, None, [part._replace(is_copy=False) for part in parts[-_MOST_PARTS:]])
        mark.sources[mark.within(target, True)[0]] = 0
        self.marks.append(mark)
        return parts[:-_MOST_PARTS]

    def read(self, region: Region) -> list[Part]:
        """What an instruction that is about to read the region gets of the fetches."""
        parts = []
        for mark in self._under(region):
            places, inside = mark.within(region, False)
            sources = mark.sources[places]
            if (is_live := sources >= 0).any():
                if mark.fetch is None:
                    parts += mark.parts
                else:
                    parts.append(Part(mark.fetch, sources[is_live], load(region, False).ravel()[inside][is_live]))
        return list({id(part.offsets): part for part in parts}.values())

    def overwrite(self, region: Region) -> None:
        for mark in self._under(region):
            is_whole = region.dense and _address(region) + region.low <= mark.low
            if not (is_whole and mark.high <= _address(region) + region.high):
                mark.sources[mark.within(region, True)[0]] = -1
                if mark.sources.max() >= 0:
                    continue
            self.marks.remove(mark)

    def fetches(self) -> list[Fetch]:
        return list(dict.fromkeys(each for mark in self.marks for each in _fetches_of(mark)))

    def drop_told(self) -> None:
        """Forget the marks that have nothing more to tell."""
        self.marks = [mark for mark in self.marks if not all(each.told.all() for each in _fetches_of(mark))]

    def _under(self, region: Region) -> list[_Mark]:
        low, high = _address(region) + region.low, _address(region) + region.high
        marks = [mark for mark in self.marks if mark.low < high and low < mark.high]
        return marks if marks and is_mapped(region) else []


def is_mapped(region: Region) -> bool:
    allocation = region.allocation
    return bool(region.count and region.in_bounds and allocation.address and allocation.freed is None)


def bytes_of(part: Part) -> Offsets:
    return _bytes(part.offsets, part.values.itemsize)


def _fetches_of(mark: _Mark) -> list[Fetch]:
    return [mark.fetch] if mark.fetch else [part.fetch for part in mark.parts]


def _address(region: Region) -> int:
    return region.allocation.address


def _bytes(offsets: Offsets, size: int) -> Offsets:
    return offsets.ravel() if size == 1 else (offsets.reshape(-1, 1) + np.arange(size)).ravel()
