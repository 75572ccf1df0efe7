"""Before the replay: settling which loops were polls, and finding the plain writes that waits may have seen.

A write cannot know that it is a flag, as the wait may come later and on another PE. So the journal has it as any
other access, and keeps its bytes aside. Here each awaited word that it covers gets an update, as if by a signal.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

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
from pyshmem.checker.shadow_memory import FLAG, STAGING, WORD_PUT, WRITE


class FlagWrites:
    def __init__(self, actors: Sequence[Actor], trusts_doubtful_polls: bool) -> None:
        self.uses_contents = False  # so the same entries might get another verdict
        self._goals: dict[Word, dict[tuple[int, Any], None]] = defaultdict(dict)
        self._dtypes: dict[Word, str] = {}
        self._lanes: dict[object, int] = defaultdict(count(-1, -1).__next__)  # one for each unit that a lane writes
        actors = _settled(actors, trusts_doubtful_polls)
        for entry in (entry for actor in actors for entry in actor.entries if type(entry) is WaitEntry):
            for word, value in entry.words:
                self._goals[word][entry.comparison, value], self._dtypes[word] = None, entry.dtype
        self._offsets: dict[int, list[int]] = defaultdict(list)  # of the awaited words, by space
        for space, offset in sorted(self._dtypes):
            self._offsets[space].append(offset)
        self.actors = [self._with_updates(actor) for actor in actors] if self._dtypes else actors

    def _with_updates(self, actor: Actor) -> Actor:
        entries: list[Entry] = []
        kept: dict[object, list[Contents]] = defaultdict(list)
        pieces: dict[object, list[AccessEntry]] = {}  # of each write that has been split
        for contents in actor.contents:
            kept[contents.stamp].append(contents)
        for entry in actor.entries:
            if type(entry) is AccessEntry and entry.spot.mode & (WRITE | STAGING | WORD_PUT) == WRITE:
                candidates = kept.get(entry.stamps[0], ())
                if (not entry.spot.atomic or candidates) and (words := self._words_in(entry.spot)):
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
        return actor._replace(entries=entries)

    def _words_in(self, spot: Spot) -> list[int]:
        offsets = self._offsets.get(spot.space, ())
        found = offsets[bisect_left(offsets, spot.low) : bisect_left(offsets, spot.high)]
        if found and spot.runs is not None:
            mask = _mask(spot)
            return [offset for offset in found if mask[offset - spot.low]]
        return list(found)

    def _split(self, entry: AccessEntry, words: list[int], candidates: Sequence[Contents]) -> Iterator[Entry]:
        """Each unit with an awaited word becomes an access of its own, which a wait can prove complete."""
        spot, self.uses_contents = entry.spot, True
        units: dict[tuple[int, int], list[tuple[Word, Change]]] = defaultdict(list)
        known = {**(entry.own or {}), entry.issue[0]: entry.issue[1]}
        for offset in words:
            word, dtype = (spot.space, offset), np.dtype(self._dtypes[spot.space, offset])
            contents = next((one for one in reversed(candidates) if one.covers(word)), None)
            known = contents.known if contents else known
            unit = contents.unit if contents and contents.unit else 0
            low, high = (
                (offset - offset % unit, offset - offset % unit + unit) if unit else (offset, offset + dtype.itemsize)
            )
            units[max(low, spot.low), min(high, spot.high)].append((word, _change(contents, offset, dtype)))
        rest = _mask(spot)
        for (low, high), changes in units.items():
            alone = self._lanes[entry.stamps[0][0], spot.space, low], entry.stamps[0][1]
            stamps, mode = (*entry.stamps, alone), spot.mode | FLAG * any(self._may_satisfy(*each) for each in changes)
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
        goals = self._goals[word]
        return change.operation != "swap" or any(COMPARISONS[how](change.value, value) for how, value in goals)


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
