"""Finding the conflicts that no clock orders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from pyshmem.checker.advice import incomplete, overlap, shared_line, unordered, within_block
from pyshmem.checker.findings import Finding, Side, side_of
from pyshmem.checker.journal import AccessEntry, Actor, Clock, Moment, Spot, SuspectEntry, Word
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
    may_be_signals,
)
from pyshmem.checker.vector_clocks import knows
from pyshmem.checker.writer import atomic_type


class Sweep:
    def __init__(
        self,
        actors: Sequence[Actor],
        awaited: dict[Word, str],
        is_partial: bool,
        cause_of: Callable[[Moment, Moment], str],
    ) -> None:
        """With `is_partial`, more words may be awaited. `cause_of` may know why one access fails to follow another."""
        self._is_partial, self._cause_of = is_partial, cause_of
        self.findings: list[Finding] = []
        self.uses_contents = False
        self._actors, self._awaited = actors, awaited
        self._shadows: dict[int, Shadow] = defaultdict(Shadow)
        self._lines: dict[tuple[int, int], Shadow] = defaultdict(Shadow)
        self._seen: set[object] = set()

    def take(self, number: int, entry: AccessEntry | SuspectEntry, view: Clock) -> None:
        if isinstance(entry, SuspectEntry):
            earlier, later = entry.earlier, entry.later
            if not (knows(view, None, entry.stamps) or self._are_signals(earlier, later)) and self._is_new(
                earlier, later
            ):
                self.findings.append(within_block(earlier, later))
            return
        spot, own, stamps = entry.spot, entry.own, entry.stamps
        space, low, high, mode, atomic, site = spot.space, spot.low, spot.high, spot.mode, spot.atomic, spot.origin.site
        if mode & WORD_PUT:
            atomic = self._awaited_type(spot)
        about = Moment(number, entry, view)
        touch = Touch(low, high, spot.runs, mode, atomic, stamps[0][0], site, number, about)
        for other in self._unordered(self._shadows[space], touch, own):
            self.findings.append(self._race(other, touch, own))
        if mode & (CACHED | PACKED):
            line = Touch(low - low % LINE, high + -high % LINE, None, mode, 0, touch.lane, site, number, about)
            for other in self._unordered(self._lines[space, mode & CACHED], line, own, is_line=True):
                self.findings.append(shared_line(other, line))

    def last_writers(self, word: Word) -> list[Side]:
        touch = Touch(word[1], word[1] + 1, None, 0, 0, 0, None, None, None)
        return [side_of(writer.about.spot.origin, "writes") for writer in self._shadows[word[0]].writers(touch)]

    def _awaited_type(self, put: Spot) -> int:
        """A put of one word that a wait reads counts as an atomic SET of the wait's type."""
        dtype, size = self._awaited.get((put.space, put.low)), put.high - put.low
        return atomic_type(dtype[0] != "f", size) if dtype and int(dtype[1:]) == size else 0

    def _are_signals(self, one: Spot, other: Spot) -> bool:
        touches = (
            Touch(spot.low, spot.high, None, spot.mode, spot.atomic, 0, None, None, None) for spot in (one, other)
        )
        return may_be_signals(*touches) and (self._is_partial or self._awaited_type(one) > 0)

    def _unordered(self, shadow: Shadow, touch: Touch, own: Clock | None, is_line: bool = False) -> list[Touch]:
        """The conflicts that nothing orders, and whose lines have not been reported."""
        found, about, actor = [], touch.about, self._actors[touch.owner]
        for earlier in shadow.record(touch) or ():
            stamps = earlier.about.entry.stamps
            if (earlier.mode & AWAITED and touch.mode & FLAG) or (earlier.mode & FLAG and touch.mode & AWAITED):
                if not knows(about.view, own, stamps):
                    shadow.keep(earlier, touch)
                continue
            if earlier.owner == touch.owner:
                is_one_call = earlier.about.entry.issue == about.entry.issue
                if is_one_call or (
                    stamps[0][0] == actor.lane if actor.start is None else not _has_engine(earlier, touch)
                ):
                    if actor.start is not None:  # the core has judged this pair itself, perhaps as a race
                        shadow.keep(earlier, touch)
                    continue
            if not knows(about.view, own, stamps):
                shadow.keep(earlier, touch)
                if self._is_partial and not is_line and may_be_signals(earlier, touch):
                    continue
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
        if earlier.owner == later.owner or knows(other.view, own, (one.entry.issue,)):
            return incomplete(one.spot, other.spot, shared)
        if knows(one.view, None, (other.entry.issue,)):
            return incomplete(other.spot, one.spot, shared)
        for first, second in ((one, other), (other, one)):
            if cause := self._cause_of(first, second):
                return unordered(first.spot, second.spot, shared)._replace(fix=cause)
        if not earlier.mode & later.mode & WRITE:
            write, read = (one, other) if earlier.mode & WRITE else (other, one)
            one, other = (read, write) if self._is_reuse(write, read) else (write, read)
        return unordered(one.spot, other.spot, shared)

    def _is_reuse(self, write: Moment, read: Moment) -> bool:
        """Whether the reader has had these bytes from that line before, so that the write comes too early."""
        for actor in self._actors:
            if actor.lane == write.entry.issue[0]:
                for entry in actor.entries:
                    if type(entry) is AccessEntry and entry.spot == write.spot and knows(read.view, None, entry.stamps):
                        return True
        return False


def _has_engine(one: Touch, other: Touch) -> bool:
    return bool((one.mode | other.mode) & ENGINE)
