"""Ordering the PEs' journals. The result depends on what they hold, and not on who happened to be first.

Each actor runs until it needs a release or an update that has not been replayed. A wait passes as soon as the updates
so far allow it. One that comes later, and is not ordered after the wait, may show that the wait proved less than it
seemed to. The replay then starts again with that wait capped, until nothing changes.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import reduce
from math import inf
from typing import Any, NamedTuple

from pyshmem.checker.flag_counts import FlagCounts
from pyshmem.checker.flag_writes import FlagWrites
from pyshmem.checker.journal import (
    AccessEntry,
    AcquireEntry,
    Actor,
    Change,
    Clock,
    CountEntry,
    DoubtfulPollEntry,
    JoinEntry,
    LearnEntry,
    Moment,
    ReleaseEntry,
    SuspectEntry,
    Turn,
    TurnEntry,
    UpdateEntry,
    WaitEntry,
    Word,
)
from pyshmem.checker.messages import without_unsent
from pyshmem.checker.overtaking import Overtaking
from pyshmem.checker.sweep import Sweep
from pyshmem.checker.vector_clocks import covers, joined, met, raise_to
from pyshmem.checker.waits import SET, Goal, History, Standing, Update

_MOST_PASSES = 16  # stopping early leaves too much ordered, never too little


def replay(actors: Sequence[Actor], until: float = inf, is_partial: bool = False) -> Sweep:
    """Order the entries and look for conflicts.

    Waits that ended after `until` may lack their updates. With `is_partial`, so may all, and none passes.
    """
    if not is_partial and until == inf:
        actors = without_unsent(actors)
    flag_writes = FlagWrites(actors, is_partial)
    actors = flag_writes.actors
    outline = _Outline(actors)
    caps: dict[tuple[int, int], Clock] = {}
    for number in range(_MOST_PASSES):
        attempt = _Pass(actors, outline, caps, until, is_partial)
        attempt.run()
        if not ((number == 0 and attempt.find_first_values()) or attempt.tighten()):
            break
    sweep = Sweep(actors, outline.dtypes, is_partial, attempt.cause_of)
    sweep.uses_contents = flag_writes.uses_contents
    for number, entry, view in attempt.accesses:
        sweep.take(number, entry, view)
    sweep.findings += [*attempt.overtaking.findings.values(), *attempt.flag_counts.findings()]
    return sweep


class _Outline:
    """What must be known before the replay starts: the words that are waited for, and the order of turns."""

    def __init__(self, actors: Sequence[Actor]) -> None:
        self.dtypes: dict[Word, str] = {}
        self.comparisons: dict[Word, int] = {}  # of one wait for each word
        self.starts: dict[Word, Any] = {}  # of the words that go both ways, once a pass has shown them
        self.updates: dict[Word, list[Change]] = defaultdict(list)
        self.tickets: dict[object, list[int]] = defaultdict(list)  # of the turns that have ended
        for actor in actors:
            for entry in actor.entries:
                if type(entry) is UpdateEntry:
                    self.updates[entry.word].append(entry.change)
                elif type(entry) is WaitEntry:
                    self.dtypes.update((word, entry.dtype) for word, _ in entry.words)
                    self.comparisons.update((word, entry.comparison) for word, _ in entry.words)
                elif type(entry) is ReleaseEntry and type(entry.key) is Turn:
                    self.tickets[entry.key.name].append(entry.key.ticket)
        for tickets in self.tickets.values():
            tickets.sort()


class _Passed(NamedTuple):
    """A wait, with all that is needed to judge it again."""

    place: tuple[int, int]
    entry: WaitEntry
    standings: list[Standing]
    before: Clock
    after: Clock


class _Pass:
    def __init__(
        self,
        actors: Sequence[Actor],
        outline: _Outline,
        caps: dict[tuple[int, int], Clock],
        until: float,
        is_partial: bool,
    ) -> None:
        self.accesses: list[
            tuple[int, AccessEntry | SuspectEntry, Clock]
        ] = []  # in an order that agrees with the clocks
        self.overtaking, self.flag_counts = Overtaking(), FlagCounts()
        self._actors, self._outline, self._caps = actors, outline, caps
        self._until, self._is_partial = until, is_partial
        self._histories = {
            word: History(dtype, outline.updates[word], outline.starts.get(word))
            for word, dtype in outline.dtypes.items()
        }
        self._views: list[list[Clock]] = [[] for _ in actors]
        self._next = [0] * len(actors)
        self._waits_done = [0] * len(actors)
        self._released: dict[object, list[Any]] = {}  # the count, the clock, and the last view that went into it
        self._sleepers: dict[object, dict[int, None]] = defaultdict(dict)  # by key or word
        self._waiting: dict[int, None] = {}  # the actors that stand at a wait
        self._ready = deque(range(len(actors)))
        self._passed: list[_Passed] = []
        self._position = 0

    def run(self) -> None:
        while True:
            while self._ready:
                self._advance(self._ready.popleft())
            # What the first of them found was there from the start, or is the work of updates that cannot be counted.
            ended, number = min(((self._time(number), number) for number in self._waiting), default=(inf, 0))
            if self._is_partial or ended >= self._until:
                return
            self._advance(number, is_forced=True)

    def tighten(self) -> bool:
        """Judge the waits again, now that every update is known. Returns whether any proves less."""
        has_changed = False
        for place, entry, standings, before, after in self._passed:
            if after is not before and any(self._histories[word].is_in_doubt for word, _ in entry.words):
                needed = self._needed(entry, standings, is_complete=True)
                if needed is not None and not covers(cap := joined(before, needed), after):
                    self._caps[place], has_changed = met(cap, after), True
        return has_changed

    def find_first_values(self) -> bool:
        """Only the order of its additions tells where a word that goes both ways began. Returns whether any did."""
        outline, lanes = self._outline, [actor.lane for actor in self._actors]
        for word, history in self._histories.items():
            if history.goes_both_ways and (start := history.first_value(lanes, outline.comparisons[word])) is not None:
                outline.starts[word] = start
        return bool(outline.starts)

    def cause_of(self, first: Moment, second: Moment) -> str:
        """If an old flag has let the second access pass a wait that should have put it after the first."""
        for (waiter, _), entry, standings, _, _ in reversed(self._passed):
            if not second.is_after(waiter, entry.stamp):
                continue
            for (word, value), standing in zip(entry.words, standings, strict=True):
                history = self._histories[word]
                goal = Goal(entry.comparison, history.wrapped(value))
                if old := history.left_over(standing, goal, entry.stamp, first.entry.stamps):  # 0 is nobody's flag
                    return (
                        f"the flag is stale: {entry.origin.call} at {entry.origin.site} is met by the value {old}, "
                        "which an earlier round has left, and so does not wait for this round's write. Wait for a new "
                        "value in each round, or clear the flag and then have a barrier"
                    )
        return self.flag_counts.cause_of(first, second)

    def _time(self, number: int) -> float:
        return self._actors[number].times[self._waits_done[number]]

    def _advance(self, number: int, is_forced: bool = False) -> None:
        actor, views = self._actors[number], self._views[number]
        if not views:
            start = {} if actor.start is None else self._acquired(number, actor.start, 1)
            if start is None:
                return
            views.append(start)
        entries = actor.entries
        for at in range(self._next[number], len(entries)):
            entry = entries[at]
            view = views[entry.view]
            if isinstance(entry, AccessEntry):
                self.accesses.append((number, entry, view))
            elif isinstance(entry, ReleaseEntry):
                self._release(view, entry.own, entry.key)
            elif isinstance(entry, UpdateEntry):
                self._update(number, entry.word, view, entry.own, entry.stamps, *entry.change)
                if entry.change.operation == SET and entry.word in self._histories:
                    write = entries[at - 1]
                    if type(write) is AccessEntry:
                        self.overtaking.sets(number, entry, view, write.spot)
            elif isinstance(entry, CountEntry):
                self.flag_counts.take(number, entry, view)
            elif isinstance(entry, SuspectEntry):
                self.accesses.append((number, entry, view))
            elif not isinstance(entry, DoubtfulPollEntry):  # those have been settled
                if isinstance(entry, WaitEntry):
                    learnt = self._wait(number, at, entry, view, is_forced)
                else:
                    learnt = self._learnt(number, entry)
                if learnt is None:
                    self._next[number] = at
                    return
                views.append(joined(view, learnt))
                is_forced = False
        self._next[number] = len(entries)

    def _learnt(self, number: int, entry: LearnEntry | JoinEntry | AcquireEntry | TurnEntry) -> Clock | None:
        if isinstance(entry, LearnEntry):
            return entry.own
        if isinstance(entry, JoinEntry):
            return self._views[number][entry.other_view]
        if isinstance(entry, AcquireEntry):
            return self._acquired(number, entry.key, entry.releases)
        if self._is_partial:
            return None
        tickets = self._outline.tickets[entry.turn.name]
        before = bisect_left(tickets, entry.turn.ticket)
        return self._acquired(number, Turn(entry.turn.name, tickets[before - 1]), 1) if before else {}

    def _acquired(self, number: int, key: object, count: int) -> Clock | None:
        released = self._released.get(key)
        if released is not None and released[0] >= count:
            return released[1]  # type: ignore[no-any-return]
        self._sleepers[key][number] = None
        return None

    def _release(self, view: Clock, own: Clock, key: object) -> None:
        released = self._released.setdefault(key, [0, {}, None])
        released[0] += 1
        if view is not released[2]:
            released[2] = view
            raise_to(released[1], view)
        raise_to(released[1], own)
        self._ready.extend(self._sleepers.pop(key, ()))

    def _update(self, number: int, word: Word, *update: Any) -> None:
        history = self._histories.get(word)
        if history is not None:
            self._position += 1
            history.add(number, Update(self._position, *update))
            self._ready.extend(self._sleepers.pop(word, ()))

    def _wait(self, number: int, at: int, entry: WaitEntry, view: Clock, is_forced: bool) -> Clock | None:
        own, stamp, words = entry.own, entry.stamp, entry.words
        if self._is_partial:
            return None
        standings = [self._histories[word].standing(number, view, own) for word, _ in words]
        needed = self._needed(entry, standings, is_forced=is_forced)
        if needed is None:
            self._waiting[number] = None
            for word, _ in words:
                self._sleepers[word][number] = None
            return None
        self._waiting.pop(number, None)
        self._waits_done[number] += 1
        for word, _ in words:
            self._histories[word].waited(number, stamp, entry.seen)
            self.overtaking.looks_at(number, word)
        cap = self._caps.get((number, at))
        after = joined(view, needed if cap is None else met(needed, cap))
        self._passed.append(_Passed((number, at), entry, standings, view, after))
        return after

    def _needed(
        self, entry: WaitEntry, standings: list[Standing], is_forced: bool = False, is_complete: bool = False
    ) -> Clock | None:
        stamp, needs_all, comparison, words = entry.stamp, entry.needs_all, entry.comparison, entry.words
        clocks = []
        for (word, value), standing in zip(words, standings, strict=True):
            history = self._histories[word]
            goal = Goal(comparison, history.wrapped(value))
            clock = history.needed(standing, goal, stamp, is_complete)
            if clock is None and is_forced:
                clock = history.granted(standing, goal, stamp)
            if clock is not None:
                clocks.append(clock)
            elif needs_all:
                return None
        if not clocks:
            return None
        return _union(clocks) if needs_all or is_forced else reduce(met, clocks)


def _union(clocks: Iterable[Clock]) -> Clock:
    union: Clock = {}
    for clock in clocks:
        raise_to(union, clock)
    return union
