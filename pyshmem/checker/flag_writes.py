# Compiled: it passes over every entry of every PE, while the other PEs wait.
"""Before the replay: settling which loops were polls, and finding the plain writes that waits may have seen.

A write cannot know that it is a flag, as the wait may come later and on another PE. So the journal has it as any
other access, and keeps its bytes aside. Here each awaited word that it covers gets an update, as if by a signal.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, final

import numpy as np

from pyshmem.base.comparisons import COMPARISONS
from pyshmem.checker.advice import overlap
from pyshmem.checker.journal import (
    AccessEntry,
    Actor,
    Change,
    Contents,
    DoubtfulPollEntry,
    Entry,
    LearnEntry,
    Spot,
    SuspectEntry,
    UpdateEntry,
    WaitEntry,
    Word,
)
from pyshmem.checker.packing import fields_of
from pyshmem.checker.shadow_memory import FLAG, STAGING, WORD_PUT, WRITE


@final
class FlagWrites:
    actors: Sequence[Actor]
    uses_contents: bool  # so the same entries might get another verdict
    _waits: list[WaitEntry]
    _goals: dict[Word, set[tuple[int, Any]]]  # made for the first write that needs them
    _dtypes: dict[Word, str]
    _offsets: dict[int, list[int]]  # of the awaited words, by space
    _lanes: dict[object, int]  # one for each unit that a lane writes

    def __init__(self, actors: Sequence[Actor], trusts_doubtful_polls: bool) -> None:
        self.uses_contents, self._goals, self._dtypes, self._offsets, self._lanes = False, {}, {}, {}, {}
        actors = _settled(actors, trusts_doubtful_polls)
        self._waits = [entry for actor in actors for entry in actor.entries if type(entry) is WaitEntry]
        for entry in self._waits:
            for word, _ in entry.words:
                self._dtypes[word] = entry.dtype
        for space, offset in sorted(self._dtypes):
            self._offsets.setdefault(space, []).append(offset)
        self.actors = [self._with_updates(actor) for actor in actors] if self._dtypes else actors

    def _with_updates(self, actor: Actor) -> Actor:
        entries: list[Entry] = []
        kept: dict[object, list[Contents]] | None = None
        pieces: dict[object, list[AccessEntry]] = {}  # of each write that has been split
        for entry in actor.entries:
            if type(entry) is AccessEntry and (words := self._words_written(entry)):
                kept = _by_stamp(actor.contents) if kept is None else kept
                candidates = kept.get(entry.stamps[0], ())
                if not entry.spot.atomic or candidates:
                    split = list(self._split(entry, words, candidates))
                    pieces[entry.stamps[0], entry.spot] = [piece for piece in split if type(piece) is AccessEntry]
                    entries += split
                    continue
            elif type(entry) is SuspectEntry and (units := pieces.get((entry.stamps[0], entry.earlier))):
                entries += [  # a core that has polled its own write has proved only some units of it
                    entry._replace(stamps=unit.stamps, earlier=unit.spot)
                    for unit in units
                    if overlap(unit.spot, entry.later)
                ]
                continue
            entries.append(entry)
        return actor._replace(entries=entries) if pieces else actor

    def _words_written(self, entry: AccessEntry) -> list[int] | None:
        """The offsets of the awaited words in a write that is no update already."""
        mode: int
        _, _, _, _, spot = fields_of(entry)
        space, low, high, runs, mode, _, _, _ = fields_of(spot)
        if mode & (WRITE | STAGING | WORD_PUT) != WRITE:
            return None
        offsets: list[int] | None = self._offsets.get(space)
        if offsets is None or low > offsets[-1]:
            return None
        found = offsets[bisect_left(offsets, low) : bisect_left(offsets, high)]
        if found and runs is not None:
            mask = _mask(spot)
            return [offset for offset in found if mask[offset - low]]
        return found

    def _split(self, entry: AccessEntry, words: list[int], candidates: Sequence[Contents]) -> Iterator[Entry]:
        """Each unit with an awaited word becomes an access of its own, which a wait can prove complete."""
        spot, self.uses_contents = entry.spot, True
        units: dict[tuple[int, int], list[tuple[Word, Change]]] = {}
        known = {**(entry.own or {}), entry.issue[0]: entry.issue[1]}
        for offset in words:
            word, dtype = (spot.space, offset), np.dtype(self._dtypes[spot.space, offset])
            contents = next((one for one in reversed(candidates) if one.covers(word)), None)
            known = contents.known if contents else known
            unit = contents.unit if contents and contents.unit else 0
            low, high = (
                (offset - offset % unit, offset - offset % unit + unit) if unit else (offset, offset + dtype.itemsize)
            )
            changes = units.setdefault((max(low, spot.low), min(high, spot.high)), [])
            changes.append((word, _change(contents, offset, dtype)))
        rest = _mask(spot)
        for (low, high), changes in units.items():
            lane = self._lanes.setdefault((entry.stamps[0][0], spot.space, low), -1 - len(self._lanes))
            alone = lane, entry.stamps[0][1]
            is_flag = True in [self._may_satisfy(word, change) for word, change in changes]
            stamps, mode = (*entry.stamps, alone), spot.mode | FLAG * is_flag
            if piece := _clipped(spot, rest, low, high):
                yield entry._replace(stamps=stamps, spot=piece._replace(mode=mode))
            rest[low - spot.low : high - spot.low] = False
            yield from (
                UpdateEntry(entry.view, known | dict([alone]), stamps, word, change) for word, change in changes
            )
        if piece := _clipped(spot, rest, spot.low, spot.high):
            yield entry._replace(spot=piece)

    def _may_satisfy(self, word: Word, change: Change) -> bool:
        """If not, it may take a flag away before a waiter has seen it, and must be ordered with the waits."""
        for wait in () if self._goals else self._waits:
            for awaited, value in wait.words:
                self._goals.setdefault(awaited, set()).add((wait.comparison, value))
        goals = self._goals[word]
        return change.operation != "swap" or any(COMPARISONS[how](change.value, value) for how, value in goals)


def _by_stamp(writes: Sequence[Contents]) -> dict[object, list[Contents]]:
    found: dict[object, list[Contents]] = {}
    for contents in writes:
        found.setdefault(contents.stamp, []).append(contents)
    return found


def _settled(actors: Sequence[Actor], trusts_all: bool) -> Sequence[Actor]:
    """A loop that the source leaves in doubt is a poll if anyone has seen it spin. Otherwise its reads are plain."""
    doubtful = {at: found for at, actor in enumerate(actors) if (found := _doubtful(actor))}
    if not doubtful:
        return actors
    polls = {entry.loop for found in doubtful.values() for entry in found if entry.has_spun or trusts_all}
    return [_settle(actor, polls) if at in doubtful else actor for at, actor in enumerate(actors)]


def _doubtful(actor: Actor) -> list[DoubtfulPollEntry]:
    return [entry for entry in actor.entries if type(entry) is DoubtfulPollEntry]


def _settle(actor: Actor, polls: set[Any]) -> Actor:
    entries: list[Entry] = []
    times, kept_times = iter(actor.times), []
    for entry in actor.entries:
        if type(entry) is not DoubtfulPollEntry:
            entries.append(entry)
            kept_times += [next(times)] if type(entry) is WaitEntry else []
            continue
        ended = [next(times) for _ in entry.waits]
        if entry.loop in polls:
            entries += entry.waits
            kept_times += ended
        else:
            entries += [*entry.reads, *(LearnEntry(wait.view, {}) for wait in entry.waits)]
    return actor._replace(entries=entries, times=kept_times)


def _change(contents: Contents | None, offset: int, dtype: np.dtype[Any]) -> Change:
    at = offset - contents.low if contents else 0
    if contents is None or contents.new is None or at + dtype.itemsize > len(contents.new):
        return Change("unknown", None, None)
    new, old = (np.frombuffer(data, dtype, 1, at).item() if data else None for data in (contents.new, contents.old))
    return Change(contents.operation, new, old)


def _mask(spot: Spot) -> Any:
    mask = np.full(spot.high - spot.low, spot.runs is None)
    for start, stop in np.frombuffer(spot.runs or b"", np.int64).reshape(-1, 2).tolist():
        mask[start:stop] = True
    return mask


def _clipped(spot: Spot, mask: Any, low: int, high: int) -> Spot | None:
    """The bytes of the mask from `low` to `high`."""
    part = mask[low - spot.low : high - spot.low]
    if part.all():
        return spot._replace(low=low, high=high, runs=None)
    edges = np.flatnonzero(np.diff(part, prepend=False, append=False)).astype(np.int64)
    if not edges.size:
        return None
    runs = (edges - edges[0]).tobytes() if edges.size > 2 else None
    return spot._replace(low=low + int(edges[0]), high=low + int(edges[-1]), runs=runs)
