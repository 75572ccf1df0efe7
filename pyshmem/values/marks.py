"""The marks on bytes that hold unwritten data, and where those of a PE's private memory are kept.

A mark has 32 bits. The lowest 8 say which of its byte's bits are undefined, and 0 means none. The next 8 are what the
byte held, so that a write which no observer saw ends the mark. The rest is the number of its `FirstRead`, or 0 if no
instruction has read it yet.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.location.sites import Site
from pyshmem.memory.access import byte_offsets
from pyshmem.memory.pointers import Region

Marks = NDArray[np.uint32]
UNDEFINED, HELD_AT, READ_AT = 0xFF, 8, 16
_PAGE = 4096


class FirstRead(NamedTuple):
    """The instruction that first read some unwritten bytes."""

    call: str
    site: Site | None
    agent: str
    what: str


def byte_places(region: Region, base: int) -> Any:
    """An index for the region's bytes, in their order, in an array where its allocation starts at `base`."""
    if region.dense:
        return slice(base + region.low, base + region.high)
    return byte_offsets(region).ravel() + base


def stamped(marks: Marks, held: NDArray[np.uint8]) -> Marks:
    """The marks, for bytes that hold these values."""
    changed = marks & ~np.uint32(0xFF << HELD_AT) | held.astype(np.uint32) << HELD_AT
    return np.where(marks & UNDEFINED, changed, 0).astype(np.uint32)


def renumbered(marks: Marks, number_for: Callable[[int], int]) -> Marks:
    changed = marks & np.uint32((1 << READ_AT) - 1)
    for number in np.unique(marks[marks != 0] >> READ_AT).tolist():
        changed[(marks >> READ_AT == number) & (marks != 0)] |= number_for(number) << READ_AT
    return changed


def load_local(shadow: Any, region: Region) -> Marks:
    places = byte_places(region, region.allocation.offset)
    is_suspect = np.unpackbits(shadow.suspects.bits, bitorder="little")[places]
    marks = np.uint32(UNDEFINED) if shadow.marks is None else shadow.marks[places]
    return marks * is_suspect  # type: ignore[no-any-return]


def store_local(shadow: Any, region: Region, marks: Marks | None) -> None:
    shadow.suspects.clear(region)
    if marks is not None:
        places = byte_places(region, region.allocation.offset)
        is_suspect = np.unpackbits(shadow.suspects.bits, bitorder="little")
        if shadow.marks is None:
            shadow.marks = np.full(is_suspect.size, UNDEFINED, np.uint32)
        is_suspect[places], shadow.marks[places] = marks != 0, marks
        shadow.suspects.bits[:] = np.packbits(is_suspect, bitorder="little")


class PagedMarks:
    """The marks of a process's own global memory. They go by address, as each use of an array is a new allocation."""

    def __init__(self) -> None:
        self.pages: dict[int, Marks] = {}  # only those that have a mark

    def meets(self, region: Region) -> bool:
        if not self.pages:
            return False
        numbers = _page_numbers(region)
        few, many = (numbers, self.pages) if len(numbers) < len(self.pages) else (tuple(self.pages), numbers)
        return any(number in many for number in few)

    def load(self, region: Region) -> Marks:
        rows, places = self._gathered(region)
        return rows.ravel()[places]  # type: ignore[no-any-return]

    def store(self, region: Region, marks: Marks | None) -> None:
        rows, places = self._gathered(region)
        rows.ravel()[places] = 0 if marks is None else marks
        for number, row, is_marked in zip(_page_numbers(region), rows, rows.max(axis=1), strict=True):
            if is_marked:
                self.pages[number] = row.copy()
            else:
                self.pages.pop(number, None)

    def _gathered(self, region: Region) -> tuple[Marks, Any]:
        numbers = _page_numbers(region)
        rows = np.zeros((len(numbers), _PAGE), np.uint32)
        for number in self.pages.keys() & numbers:
            rows[number - numbers.start] = self.pages[number]
        return rows, byte_places(region, region.allocation.address - numbers.start * _PAGE)


def _page_numbers(region: Region) -> range:
    start = region.allocation.address
    return range((start + region.low) // _PAGE, (start + region.high - 1) // _PAGE + 1)
