# Compiled: a checked run passes here for every write to an ordinary array.
"""Ordinary arrays that a transfer or a stream may still use.

Nothing tells of the host's stores to them. So their bytes are kept, and compared before the host's next events.
"""

import threading
from typing import Any, final

import numpy as np

from pyshmem.memory.pointers import Pointer, Region

_MOST_LOANS, _MOST_RANGES = 32, 256
_MOST_LOOKS = 16  # at one loan, so that its cost stays in proportion to its length
_LONGEST = 1 << 24  # bytes that are kept of one

Range = tuple[int, int]  # of addresses


@final
class _Loan:
    region: Region
    range: Range
    looks: int
    kept: bytes | None

    def __init__(self, region: Region, is_compared: bool) -> None:
        self.region, self.range, self.looks = region, range_of(region), 0
        self.kept = region.span() if is_compared else None

    def changes(self) -> list[Region]:
        """The elements that differ from those kept. A store that is not found at once must never be found later."""
        before, region = self.kept, self.region
        if before is None or not region.reachable(False):  # torch may have moved a tensor's memory
            return []
        self.looks, now = self.looks + 1, region.span()
        self.kept = now if self.looks < _MOST_LOOKS else None
        if now == before:
            return []
        differs = np.frombuffer(now, np.uint8) != np.frombuffer(before, np.uint8)
        changed = np.flatnonzero(differs.reshape(-1, region.dtype.itemsize).any(axis=1))
        first = Pointer(region.allocation, region.low, region.dtype)
        is_unbroken = changed[-1] - changed[0] + 1 == changed.size
        return [(first + changed[0]).region(changed.size) if is_unbroken else first.indexed(changed)]


@final
class Loans:
    """The device thread uses it too."""

    is_empty: bool
    _loans: list[_Loan]
    _written: set[Range]  # by others than the host's own code, at times that it cannot know
    _stores: list[Region]  # found, and not yet taken
    _lock: Any

    def __init__(self) -> None:
        self._loans, self._written, self._stores, self.is_empty, self._lock = [], set(), [], True, threading.Lock()

    def lend(self, region: Region) -> None:
        if not (region.count and region.in_bounds and region.indices is None and region.reachable(False)):
            return
        lent, length = range_of(region), region.high - region.low
        is_comparable = length <= _LONGEST and not length % region.dtype.itemsize
        with self._lock:
            is_compared = is_comparable and True not in [_overlap(lent, written) for written in self._written]
            for loan in self._over(lent):
                self._stores += loan.changes()
            others = [loan for loan in self._loans if loan.range != lent]
            self._loans, self.is_empty = [*others[1 - _MOST_LOANS :], _Loan(region, is_compared)], False

    def before_write(self, region: Region, may_be_late: bool) -> None:
        """A write that is seen comes next. If it `may_be_late`, these bytes can change until all loans have ended."""
        if may_be_late:
            start: int = region.allocation.address
            written = start, start + region.allocation.nbytes
            if written in self._written:
                return
        else:
            written = range_of(region)
        with self._lock:
            for loan in self._over(written):
                self._end(loan)
            if may_be_late:
                self._written.add(written)
                self.is_empty = False
                if len(self._written) > _MOST_RANGES:
                    self._written = {(min(self._written)[0], max([stop for _, stop in self._written]))}

    def after_write(self, region: Region) -> None:
        """The host has made a write that is seen, and must not be found again."""
        with self._lock:
            for loan in self._over(range_of(region)):
                loan.kept = loan.region.span() if loan.kept and loan.region.reachable(False) else None

    def stores(self, regions: tuple[Region, ...] | None) -> list[Region]:
        """What the host has stored since the last look, in the loans that overlap these regions, or in all."""
        with self._lock:
            chosen = self._loans if regions is None else [it for one in regions for it in self._over(range_of(one))]
            stores, self._stores = self._stores + [region for loan in chosen for region in loan.changes()], []
        return stores

    def find(self, start: int, stop: int) -> list[Region]:
        """The loans that have any of these addresses."""
        return [loan.region for loan in self._over((start, stop))]

    def end_all(self) -> None:
        with self._lock:
            self._loans, self._written, self._stores, self.is_empty = [], set(), [], True

    def _end(self, loan: _Loan) -> None:
        self._stores += loan.changes()
        loan.kept = None

    def _over(self, addresses: Range) -> list[_Loan]:
        return [loan for loan in self._loans if _overlap(loan.range, addresses)]


def range_of(region: Region) -> Range:
    return region.allocation.address + region.low, region.allocation.address + region.high


def _overlap(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]
