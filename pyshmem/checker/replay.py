# Compiled: it passes over every entry of every PE, while the other PEs wait.
"""Ordering the PEs' journals. The result depends on what they hold, and not on who happened to be first.

Each actor runs until it needs a release or an update that has not been replayed. A wait passes as soon as the updates
so far allow it. One that comes later, and is not ordered after the wait, may show that the wait proved less than it
seemed to. The replay then starts again with that wait capped, until nothing changes.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Final, final

from pyshmem.base.arguments import Whole
from pyshmem.checker.counting import EQ, Goal, Update
from pyshmem.checker.flag_counts import FlagCounts
from pyshmem.checker.flag_writes import FlagWrites
from pyshmem.checker.journal import (
    AccessEntry,
    AcquireEntry,
    Actor,
    Change,
    CountEntry,
    DoubtfulPollEntry,
    JoinEntry,
    LearnEntry,
    ReleaseEntry,
    Stamp,
    SuspectEntry,
    Turn,
    TurnEntry,
    UpdateEntry,
    WaitEntry,
    Word,
)
from pyshmem.checker.messages import without_unsent
from pyshmem.checker.overtaking import Overtaking
from pyshmem.checker.packing import fields_of
from pyshmem.checker.sweep import Moment, Sweep, moment_of
from pyshmem.checker.views import Marks, View, first_view
from pyshmem.checker.waits import SET, History, Standing

MOST_PASSES: Final = 16  # stopping early leaves too much ordered, never too little


def replay(actors: Sequence[Actor], until: float = inf, is_partial: bool = False) -> Sweep:
    """Order the entries and look for conflicts.

    Waits that ended after `until` may lack their updates. With `is_partial`, so may all, and none passes.
    """
    if not is_partial and until == inf:
        actors = without_unsent(actors)
    flag_writes = FlagWrites(actors, is_partial)
    actors = flag_writes.actors
    outline: Outline = Outline(actors)
    attempt: Pass
    for number in range(MOST_PASSES):
        attempt = Pass(actors, outline, is_partial)
        attempt.run(until)
        if not ((number == 0 and attempt.find_first_values()) or attempt.tighten()):
            break
    sweep: Sweep = Sweep(actors, outline.dtypes, is_partial, attempt.cause_of)
    sweep.uses_contents = flag_writes.uses_contents
    sweep.take(attempt.accesses)
    sweep.findings += [*attempt.overtaking.findings.values(), *attempt.flag_counts.findings()]
    return sweep


@final
class Outline:
    """What all passes share: the words that are waited for, the order of turns, and what earlier passes have shown."""

    dtypes: dict[Word, str]
    comparisons: dict[Word, int]  # of one wait for each word
    updates: dict[Word, list[Change]]
    implied_by: dict[Stamp, tuple[Stamp, ...]]  # for the stamp of an update on a lane of its own
    tickets: dict[object, list[int]]  # of the turns that have ended
    starts: dict[Word, Any]  # of the words that go both ways
    caps: dict[tuple[int, int], View]  # by the place of a wait
    nothing: View

    def __init__(self, actors: Sequence[Actor]) -> None:
        self.dtypes, self.comparisons, self.updates, self.tickets = {}, {}, {}, {}
        self.implied_by, self.starts, self.caps, self.nothing = {}, {}, {}, first_view()
        entry: Any
        for actor in actors:
            for entry in actor.entries:
                kind = type(entry)
                if kind is UpdateEntry:
                    self._note_update(entry)
                elif kind is WaitEntry:
                    _, _, _, _, comparison, dtype, words, _, _ = fields_of(entry)
                    for word, _ in words:
                        self.dtypes[word], self.comparisons[word] = dtype, comparison
                elif kind is ReleaseEntry and type(entry.key) is Turn:
                    self.tickets.setdefault(entry.key.name, []).append(entry.key.ticket)
        for tickets in self.tickets.values():
            tickets.sort()

    def _note_update(self, entry: UpdateEntry) -> None:
        own: dict[int, int]
        stamps: tuple[Stamp, ...]
        _, own, stamps, word, change = fields_of(entry)
        changes: list[Change] | None = self.updates.get(word)
        if changes is None:
            changes = self.updates[word] = []
        changes.append(change)
        if stamps[-1][0] in own:
            self.implied_by[stamps[-1]] = stamps[:1]


@final
class Runner:
    """An actor, and how far a pass has got with it."""

    number: int
    lane: Whole
    actor: Actor
    views: list[View]
    next: int
    waits_done: int


@final
@dataclass
class Look:
    """A wait's part in one word."""

    history: History
    standing: Standing
    goal: Goal


@final
@dataclass
class Passed:
    """A wait, with all that is needed to judge it again."""

    place: tuple[int, int]
    entry: WaitEntry
    marks: Marks
    looks: list[Look]
    before: View
    after: View


@final
class Pass:
    accesses: list[Moment]  # in an order that agrees with the clocks
    overtaking: Overtaking
    flag_counts: Any
    _outline: Outline
    _is_partial: bool
    _histories: dict[Word, History]
    _released: dict[object, tuple[int, View]]  # by key: how many releases, and what they know
    _sleepers: dict[object, dict[Runner, None]]  # by key or word
    _waiting: dict[Runner, None]  # those that stand at a wait
    _ready: deque[Runner]
    _passed: list[Passed]

    def __init__(self, actors: Sequence[Actor], outline: Outline, is_partial: bool) -> None:
        self.accesses, self.overtaking, self.flag_counts = [], Overtaking(), FlagCounts()
        self._outline, self._is_partial, self._ready, self._passed = outline, is_partial, deque(), []
        self._histories, self._released, self._sleepers, self._waiting = {}, {}, {}, {}
        for word, dtype in outline.dtypes.items():
            changes = outline.updates.get(word, [])
            self._histories[word] = History(dtype, changes, outline.starts.get(word), outline.nothing)
        for number, actor in enumerate(actors):
            runner: Runner = Runner()
            runner.number, runner.lane, runner.actor, runner.views = number, actor.lane, actor, []
            self._ready.append(runner)

    def run(self, until: float) -> None:
        while True:
            while self._ready:
                self._advance(self._ready.popleft(), False)
            if self._is_partial or not self._waiting:
                return
            # What the first of them found was there from the start, or is the work of updates that cannot be counted.
            first = min(self._waiting, key=_end_of_wait)
            if _end_of_wait(first)[0] >= until:
                return
            self._advance(first, True)

    def tighten(self) -> bool:
        """Judge the waits again, now that every update is known. Returns whether any proves less."""
        has_changed: bool = False
        wait: Passed
        for wait in self._passed:
            if wait.after is not wait.before and True in [look.history.is_in_doubt for look in wait.looks]:
                needed: View | None = self._needed(wait.entry, wait.marks, wait.looks, False, True, False)
                cap: View = wait.after if needed is None else wait.after.met(wait.before.joined(needed))
                if cap is not wait.after and self._proves_less(cap, wait.after):
                    self._outline.caps[wait.place], has_changed = cap, True
        return has_changed

    def find_first_values(self) -> bool:
        """Only the order of its additions tells where a word that goes both ways began. Returns whether any did."""
        outline: Outline = self._outline
        history: History
        for word, history in self._histories.items():
            if history.goes_both_ways and (start := history.first_value(outline.comparisons[word])) is not None:
                outline.starts[word] = start
        return bool(outline.starts)

    def cause_of(self, first: Moment, second: Moment) -> str:
        """If an old or unset flag has let the second access pass a wait that should have put it after the first."""
        wait: Passed
        look: Look
        idle_wait: str = ""
        looked_at: set[History] = set()
        for wait in reversed(self._passed):
            stamp, origin = wait.entry.stamp, wait.entry.origin
            for look in wait.looks if second.is_after(wait.place[0], stamp) else ():
                old = look.history.left_over(look.standing, look.goal, wait.marks, first.stamps, False)
                if old:  # 0 is nobody's flag
                    return (
                        f"the flag is stale: {origin.call} at {origin.site} is met by the value {old}, which an "
                        "earlier round has left, and so does not wait for this round's write. Wait for a new value in "
                        "each round, or clear the flag and then have a barrier"
                    )
                if look.history not in looked_at:  # an earlier look may be a turn that did not end its loop
                    looked_at.add(look.history)
                    idle_wait = idle_wait or _idle_wait(wait, look, first)
        return str(self.flag_counts.cause_of(first, second)) or idle_wait

    def _proves_less(self, view: View, other: View) -> bool:
        """An update's own lane says nothing more, once the view has that of its pipe or context."""
        for stamp in other.beyond(view):  # noqa: SIM110 (a generator would be slow)
            if not view.knows(None, self._outline.implied_by.get(stamp, ())):
                return True
        return False

    def _advance(self, runner: Runner, is_forced: bool) -> None:
        views: list[View] = runner.views
        entries: list[Any] = runner.actor.entries
        learnt: View | None
        if not views:
            start = runner.actor.start
            learnt = self._outline.nothing if start is None else self._acquired(runner, start, 1)
            if learnt is None:
                return
            views.append(learnt)
        while runner.next < len(entries):
            entry = entries[runner.next]
            kind = type(entry)
            at: int = fields_of(entry)[0]  # every kind starts with its view
            view: View = views[at]
            if kind is AccessEntry or kind is SuspectEntry:
                self.accesses.append(moment_of(runner.number, entry, view))
            elif kind is UpdateEntry:
                self._update(runner, entry, view, entries[runner.next - 1])
            elif kind is ReleaseEntry:
                self._release(view.raised(entry.own), entry.key)
            elif kind is CountEntry:
                self.flag_counts.take(runner.number, entry, view)
            elif kind is not DoubtfulPollEntry:  # those have been settled
                learnt = (
                    self._wait(runner, entry, view, is_forced)
                    if kind is WaitEntry
                    else self._learnt(runner, entry, view)
                )
                if learnt is None:
                    return
                views.append(learnt)
                is_forced = False
            runner.next += 1

    def _learnt(
        self, runner: Runner, entry: LearnEntry | JoinEntry | AcquireEntry | TurnEntry, view: View
    ) -> View | None:
        """The view after the entry, or None if the actor cannot go on yet."""
        other: View | None = None
        if isinstance(entry, LearnEntry):
            return view.raised(entry.own)
        if isinstance(entry, JoinEntry):
            other = runner.views[entry.other_view]
        elif isinstance(entry, AcquireEntry):
            other = self._acquired(runner, entry.key, entry.releases)
        elif not self._is_partial:
            tickets = self._outline.tickets.get(entry.turn.name, [])
            before = bisect_left(tickets, entry.turn.ticket)
            other = self._acquired(runner, Turn(entry.turn.name, tickets[before - 1]), 1) if before else view
        return None if other is None else view.joined(other)

    def _acquired(self, runner: Runner, key: object, count: int) -> View | None:
        released = self._released.get(key)
        if released is not None and released[0] >= count:
            return released[1]
        self._sleepers.setdefault(key, {})[runner] = None
        return None

    def _release(self, view: View, key: object) -> None:
        released = self._released.get(key)
        self._released[key] = (1, view) if released is None else (released[0] + 1, view.joined(released[1]))
        self._wake(key)

    def _wake(self, key: object) -> None:
        if self._sleepers and (sleepers := self._sleepers.pop(key, None)) is not None:
            self._ready.extend(sleepers)

    def _update(self, runner: Runner, entry: UpdateEntry, view: View, entry_before: object) -> None:
        word = entry.word
        history: History | None = self._histories.get(word)
        if history is not None:
            update: Update = Update(runner.lane, view, entry)
            history.add(update)
            self._wake(word)
            if update.operation == SET and type(entry_before) is AccessEntry:
                self.overtaking.sets(history, update, entry_before.spot)

    def _wait(self, runner: Runner, entry: WaitEntry, view: View, is_forced: bool) -> View | None:
        if self._is_partial:
            return None
        _, own, stamp, _, comparison, _, words, _, seen = fields_of(entry)
        known: View = view.raised(own)
        marks: Marks = view.marks((stamp,))
        looks: list[Look] = []
        look: Look
        for word, value in words:
            history: History = self._histories[word]
            goal: Goal = Goal(comparison, history.wrapped(value))
            looks.append(Look(history, history.standing(runner.lane, known), goal))
        place = runner.number, runner.next
        cap: View | None = self._outline.caps.get(place)
        needed: View | None = self._needed(entry, marks, looks, is_forced, False, cap is not None)
        if needed is None:
            self._waiting[runner] = None
            for word, _ in words:
                self._sleepers.setdefault(word, {})[runner] = None
            return None
        self._waiting.pop(runner, None)
        runner.waits_done += 1
        for look in looks:
            look.history.waited(runner.lane, marks, seen)
            self.overtaking.looks_at(look.history, runner.lane)
        after: View = view.joined(needed if cap is None else needed.met(cap))
        self._passed.append(Passed(place, entry, marks, looks, view, after))
        return after

    def _needed(
        self, entry: WaitEntry, marks: Marks, looks: list[Look], is_forced: bool, is_complete: bool, is_capped: bool
    ) -> View | None:
        needs_all: bool = entry.needs_all
        needed: View | None = None
        look: Look
        for look in looks:
            clock: View | None = look.history.needed(look.standing, look.goal, marks, is_complete, is_capped)
            if clock is None and is_forced:
                clock = look.history.granted(look.standing, look.goal, marks)
            if clock is not None:
                needed = (
                    clock if needed is None else needed.joined(clock) if needs_all or is_forced else needed.met(clock)
                )
            elif needs_all:
                return None
        return needed


def _idle_wait(wait: Passed, look: Look, first: Moment) -> str:
    """Names a wait that was met before the flag was written. That may be meant, as in a first round."""
    # A poll whose condition is not known waits for exactly what it saw, though later values may end it too.
    old = look.history.left_over(look.standing, look.goal, wait.marks, first.stamps, look.goal.comparison == EQ)
    if old is None or look.standing.values[-1] not in (old, None):  # the waiter's own additions have moved it
        return ""
    origin = wait.entry.origin
    return (
        f"the wait or poll with {origin.call} at {origin.site} is already met by {old}, which the flag holds before "
        "the other side writes it. If it should wait for that write, check its comparison and its value. Otherwise "
        "order the two with a barrier, or with a signal and a wait that only this signal can end"
    )


def _end_of_wait(runner: Runner) -> tuple[float, int]:
    return runner.actor.times[runner.waits_done], runner.number
