"""Finding the conflicts that no clock orders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pyshmem.checker.advice import incomplete, overlap, shared_line, unordered, within_block
from pyshmem.checker.findings import Finding, Side, side_of
from pyshmem.checker.journal import AccessEntry, Actor, Clock, Spot, Stamp, Stamps, SuspectEntry, Word
from pyshmem.checker.shadow_memory import (
    AWAITED,
    CACHED,
    ENGINE,
    FLAG,
    LINE,
    PACKED,
    WORD_PUT,
    WRITE,
    Shadow,
    Touch,
)
from pyshmem.checker.vector_clocks import knows
from pyshmem.checker.writer import atomic_type


class _About(NamedTuple):
    spot: Spot
    stamps: Stamps
    issue: Stamp
    view: Clock


class Sweep:
    def __init__(self, actors: Sequence[Actor], awaited: dict[Word, str]) -> None:
        self.findings: list[Finding] = []
        self.uses_contents = False
        self._actors, self._awaited = actors, awaited
        self._shadows: dict[int, Shadow] = defaultdict(Shadow)
        self._lines: dict[tuple[int, int], Shadow] = defaultdict(Shadow)
        self._seen: set[object] = set()

    def take(self, number: int, entry: AccessEntry | SuspectEntry, view: Clock) -> None:
        if isinstance(entry, SuspectEntry):
            if not knows(view, None, entry.stamps) and self._is_new(entry.earlier, entry.later):
                self.findings.append(within_block(entry.earlier, entry.later))
            return
        spot, own, stamps = entry.spot, entry.own, entry.stamps
        space, low, high, mode, atomic, site = spot.space, spot.low, spot.high, spot.mode, spot.atomic, spot.origin.site
        if mode & WORD_PUT and (dtype := self._awaited.get((space, low))) and int(dtype[1:]) == high - low:
            atomic = atomic_type(dtype[0] != "f", high - low)
        about = _About(spot, stamps, entry.issue, view)
        touch = Touch(low, high, spot.runs, mode, atomic, stamps[0][0], site, number, about)
        for earlier in self._unordered(self._shadows[space], touch, own):
            self.findings.append(self._race(earlier, touch, own))
        if mode & (CACHED | PACKED):
            line = Touch(low - low % LINE, high + -high % LINE, None, mode, 0, touch.lane, site, number, about)
            for earlier in self._unordered(self._lines[space, mode & CACHED], line, own, is_line=True):
                self.findings.append(shared_line(earlier, line))

    def last_writers(self, word: Word) -> list[Side]:
        touch = Touch(word[1], word[1] + 1, None, 0, 0, 0, None, None, None)
        return [side_of(writer.about.spot.origin, "writes") for writer in self._shadows[word[0]].writers(touch)]

    def _unordered(self, shadow: Shadow, touch: Touch, own: Clock | None, is_line: bool = False) -> list[Touch]:
        """The conflicts that nothing orders, and whose lines have not been reported."""
        found, about, actor = [], touch.about, self._actors[touch.owner]
        for earlier in shadow.record(touch) or ():
            stamps = earlier.about.stamps
            if (earlier.mode & AWAITED and touch.mode & FLAG) or (earlier.mode & FLAG and touch.mode & AWAITED):
                if not knows(about.view, own, stamps):
                    shadow.keep(earlier, touch)
                continue
            if earlier.owner == touch.owner:
                is_one_call = earlier.about.issue == about.issue
                if is_one_call or (
                    stamps[0][0] == actor.lane if actor.start is None else not _has_engine(earlier, touch)
                ):
                    if actor.start is not None:  # the core has judged this pair itself, perhaps as a race
                        shadow.keep(earlier, touch)
                    continue
            if not knows(about.view, own, stamps):
                shadow.keep(earlier, touch)
                if not (is_line and overlap(earlier.about.spot, about.spot)) and self._is_new(
                    earlier.about.spot, about.spot
                ):
                    found.append(earlier)
        return found

    def _is_new(self, one: Spot, other: Spot) -> bool:
        lines = one.origin.site, other.origin.site, one.mode, other.mode
        is_new = lines not in self._seen
        self._seen.add(lines)
        return is_new

    def _race(self, earlier: Touch, later: Touch, own: Clock | None) -> Finding:
        """If one side was issued before the other, it only lacks its completion."""
        shared = earlier.shared_with(later)
        assert shared is not None
        one, other = earlier.about, later.about
        if earlier.owner == later.owner or knows(other.view, own, (one.issue,)):
            return incomplete(one.spot, other.spot, shared)
        if knows(one.view, None, (other.issue,)):
            return incomplete(other.spot, one.spot, shared)
        if not earlier.mode & later.mode & WRITE:
            write, read = (one, other) if earlier.mode & WRITE else (other, one)
            one, other = (read, write) if self._is_reuse(write, read) else (write, read)
        return unordered(one.spot, other.spot, shared)

    def _is_reuse(self, write: _About, read: _About) -> bool:
        """Whether the reader has had these bytes from that line before, so that the write comes too early."""
        for actor in self._actors:
            if actor.lane == write.issue[0]:
                for entry in actor.entries:
                    if type(entry) is AccessEntry and entry.spot == write.spot and knows(read.view, None, entry.stamps):
                        return True
        return False


def _has_engine(one: Touch, other: Touch) -> bool:
    return bool((one.mode | other.mode) & ENGINE)
