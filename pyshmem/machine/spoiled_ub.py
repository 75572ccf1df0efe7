# Compiled: while a range is spoiled, every operand of the core passes here.
"""UB that a library call works in on hardware, though here it keeps its contents."""

from dataclasses import dataclass
from typing import Any, final

from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.memory.access import touches
from pyshmem.memory.pointers import Region

__tracebackhide__ = True


@final
@dataclass
class Spoil:
    low: int
    high: int
    rule: str
    call: str


@final
class SpoiledUb:
    _ranges: list[Spoil]

    def __init__(self) -> None:
        self._ranges = []

    def add(self, low: int, high: int, rule: str, call: str) -> None:
        spoil: Spoil
        for spoil in self._ranges:
            if spoil.low <= low and high <= spoil.high:
                return
        if low < high:
            self.restore(low, high)
            self._ranges.append(Spoil(low, high, rule, call))

    def restore(self, low: int, high: int) -> None:
        spoil: Spoil
        for spoil in self._ranges:
            if spoil.low < high and low < spoil.high:
                break
        else:
            return
        kept = []
        for spoil in self._ranges:
            if spoil.low < low:
                kept.append(Spoil(spoil.low, min(spoil.high, low), spoil.rule, spoil.call))
            if high < spoil.high:
                kept.append(Spoil(max(spoil.low, high), spoil.high, spoil.rule, spoil.call))
        self._ranges = kept

    def follow(self, pe: Any, call: str, reads: tuple[Region, ...], writes: tuple[Region, ...]) -> None:
        """A write restores its whole buffer, since kernels compute on the unwritten tail of a tile and ignore it."""
        region: Region
        spoil: Spoil
        if not self._ranges:
            return
        for region in reads:
            if _is_in_ub(region):
                start: int = region.allocation.offset
                for spoil in self._ranges:
                    if spoil.low < start + region.high and start + region.low < spoil.high:
                        _report(pe, call, region, spoil)
        for region in writes:
            if _is_in_ub(region):
                self.restore(region.allocation.offset, region.allocation.offset + region.allocation.nbytes)


def _is_in_ub(region: Region) -> bool:
    return region.allocation.window is None and region.allocation.space == "UB"  # the first test is much cheaper


def _report(pe: Any, call: str, region: Region, spoil: Spoil) -> None:
    if not touches(region, spoil.low - region.allocation.offset, spoil.high - region.allocation.offset):
        return
    lost = f"on hardware {spoil.call} has overwritten bytes [{spoil.low}, {spoil.high}) of UB"
    warn_hardware(pe, spoil.rule, f"{call} reads {region.allocation}, but {lost}")
