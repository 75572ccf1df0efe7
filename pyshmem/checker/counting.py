# Compiled: the replay passes here for every wait on a counter.
"""Updates and conditions, and what is shared by every choice of additions that would have met a condition."""

import operator
from bisect import bisect_left
from collections.abc import Callable
from functools import partial, reduce
from math import inf, nextafter
from typing import Any, Final, final

from pyshmem.base.arguments import Whole
from pyshmem.base.comparisons import COMPARISONS
from pyshmem.checker.journal import Stamp, UpdateEntry
from pyshmem.checker.packing import fields_of
from pyshmem.checker.views import Marks, View, least_enough

EQ: Final = 0
NE: Final = 1
GT: Final = 2
GE: Final = 3
LT: Final = 4
LE: Final = 5
FEW: Final = 16
MANY: Final = 64  # additions that a wait can do without, before it is judged by whole senders
STEPS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "or": operator.or_,
    "and": operator.and_,
    "xor": operator.xor,
    "min": min,
    "max": max,
}
_ALL_BITS = (1 << 64) - 1
_TOTAL = operator.attrgetter("total")


@final
class Update:
    """An update of an awaited word, as the replay has placed it."""

    position: int  # among those of its word, from 1
    sender: Whole  # the lane of its program order
    sender_number: int  # among those of its word
    view: View
    own: dict[int, int]
    stamps: tuple[Stamp, ...]
    operation: str
    is_step: bool  # it works on the old value
    way: str  # in which a step moves its word
    value: Any
    old: Any
    streak: int  # how many of its sender's additions in a row, up to this one, go the same way
    total: Any  # what they add up to, with no sign
    clock: View  # what it follows, and itself
    marks: Marks  # its stamps

    def __init__(self, sender: Whole, view: View, entry: UpdateEntry) -> None:
        _, self.own, self.stamps, _, change = fields_of(entry)
        self.operation, self.value, self.old = fields_of(change)
        self.sender, self.view, self.is_step = sender, view, self.operation in STEPS
        self.clock, self.marks = view.raised(self.own), view.marks(self.stamps)

    def count_on(self, last: "Update | None") -> None:
        """`last` is its sender's update before it."""
        self.way = direction(self.operation, self.value) if self.is_step else ""
        if self.operation == "add" and self.value:
            self.streak, self.total = 1, abs(self.value)
            if last is not None and last.streak and (last.value > 0) == (self.value > 0):
                self.streak, self.total = last.streak + 1, last.total + self.total

    def follows(self, marks: Marks) -> bool:
        return self.clock.reaches(marks)

    def is_behind(self, view: View) -> bool:
        """Its last stamp does not tell apart the additions of one sender, each of which has its own payload."""
        at: int = view.first_reached(self.marks)
        if self.is_step and 0 < at == len(self.stamps) - 1:
            return view.has(self.own)
        return at >= 0


@final
class Goal:
    """A condition on one word."""

    comparison: int
    value: Any
    _compare: Any

    def __init__(self, comparison: int, value: Any) -> None:
        self.comparison, self.value, self._compare = comparison, value, COMPARISONS[comparison]

    def holds(self, value: Any) -> bool:
        return value is not None and bool(self._compare(value, self.value))


@final
class Backlog:
    """The additions of one sender that a wait may or may not have seen. They all go one way."""

    count: int
    amount: Any
    last: Update
    _updates: list[Update]
    _first: int
    _before: Any  # the total of the streak before them

    def __init__(self, updates: list[Update], first: int, end: int) -> None:
        start: Update = updates[first]
        self._updates, self._first, self.count, self.last = updates, first, end - first, updates[end - 1]
        self._before = start.total - abs(start.value)
        self.amount = self.last.total - self._before

    def proved_by(self, amount: Any) -> View:
        """What is known once so much of it has landed. A later addition may have stood in for an earlier one."""
        last: int = self._first + self.count - 1
        at: int = bisect_left(self._updates, self._before + amount, self._first, last, key=_TOTAL)
        enough: Update = self._updates[at]
        later: Update = self._updates[min(at + 1, last)]
        return enough.clock.met(later.clock).met(self.last.clock)


def direction(operation: str, value: Any) -> str:
    """Which way a step moves its word. Empty if it leaves the word alone."""
    return operation if operation != "add" else "up" if value > 0 else "down" if value else ""


def trend_of(directions: set[str]) -> str:
    """The one direction in which a word moves. Empty if there is none."""
    moves = directions - {""}
    return moves.pop() if len(moves) == 1 and moves <= {"up", "down", "or", "and"} else ""


def counted(start: Any, steps: list[Update], goal: Goal) -> View | None:
    """What a wait follows if these steps are to take its word from `start` to the goal. None if they cannot."""
    step: Update
    moving: list[Update] = []
    directions: set[str] = set()
    way: str = ""
    for step in steps:
        if step.way:
            moving.append(step)
            if step.way != way:
                directions.add(way := step.way)
    if directions == {"up", "down"} and goal.comparison not in (EQ, NE):
        return _both_ways(start, moving, goal)
    trend = trend_of(directions)
    return _one_way(start, moving, goal, trend) if trend else None


def can_reach(start: Any, backlogs: list[Backlog], goal: Goal) -> bool:
    backlog: Backlog = backlogs[0]
    is_up: bool = backlog.last.value > 0
    total = sum([backlog.amount for backlog in backlogs])
    return _is_far_enough("up" if is_up else "down", start, goal, start + total if is_up else start - total)


def counted_by_sender(start: Any, backlogs: list[Backlog], goal: Goal, is_ambiguous: bool) -> View | None:
    """As `counted`, in a time that does not grow with the backlogs. None if it is better to count them one by one.

    That is quick if the wait needs nearly all, as the next wait then starts behind them. Otherwise each sender has
    given what the others lack, and one has given at least the average. This misses only what a wait would learn of one
    sender through the additions of several others. With `is_ambiguous`, more additions are known to be coming.
    """
    backlog: Backlog
    needed = abs(goal.value - start)
    total, count = sum([backlog.amount for backlog in backlogs]), sum([backlog.count for backlog in backlogs])
    spare = sum([min(backlog.amount, needed) for backlog in backlogs]) - needed
    if goal.comparison == NE or len(backlogs) < 2 or (needed if is_ambiguous else spare) * count <= MANY * total:
        return None
    average = needed / len(backlogs)
    known: View | None = None
    for backlog in backlogs:
        if backlog.amount >= average:
            known = backlog.proved_by(average) if known is None else known.met(backlog.proved_by(average))
    for backlog in backlogs:
        if known is not None and (lack := needed - (total - backlog.amount)) > 0:
            known = known.joined(backlog.proved_by(lack))
    return known


def _one_way(start: Any, steps: list[Update], goal: Goal, trend: str) -> View | None:
    step: Update = steps[0]
    operation, values = step.operation, [step.value for step in steps]
    if not _is_far_enough(trend, start, goal, reduce(STEPS[operation], values, start)):
        return None
    if trend in ("or", "and"):
        bits = [(value if trend == "or" else ~value) & _ALL_BITS for value in values]
        return least_enough(clocks_of(steps), bits, 0, partial(_are_enough_bits, trend, start, goal))
    amounts, distance = list(map(abs, values)), 0 if goal.comparison == NE else abs(goal.value - start)
    needed = nextafter(distance, inf) if goal.comparison in (NE, GT, LT) else distance
    if sum(amounts) - min(amounts) < needed:
        return all_of(steps)
    return least_enough(clocks_of(steps), amounts, needed, None)


def _both_ways(start: Any, steps: list[Update], goal: Goal) -> View | None:
    """An addition that leads away from the goal may land late, unless those that the wait needs follow it."""
    trend = "up" if goal.comparison in (GT, GE) else "down"
    helpful, adverse = [step for step in steps if step.way == trend], [step for step in steps if step.way != trend]
    while True:
        clock: View | None = _one_way(start, helpful, goal, trend)
        if clock is None:
            return None
        landed = [step.value for step in adverse if step.is_behind(clock)]
        if not landed:
            return clock
        start, adverse = start + sum(landed), [step for step in adverse if not step.is_behind(clock)]


def _is_far_enough(trend: str, start: Any, goal: Goal, value: Any) -> bool:
    """Whether a word that moves one way can have met the goal on its way to a value."""
    wanted = goal.value
    if goal.comparison == NE:
        return bool(value != start)
    if goal.comparison != EQ:
        return goal.holds(value)
    if trend in ("up", "down"):
        return bool(start < wanted <= value if trend == "up" else value <= wanted < start)
    return bool((value & wanted if trend == "or" else value | wanted) == wanted)


def _are_enough_bits(trend: str, start: Any, goal: Goal, bits: Any) -> bool:
    if bits >> 63 and min(start, goal.value) < 0:  # the word is signed
        bits -= 1 << 64
    return _is_far_enough(trend, start, goal, start | bits if trend == "or" else start & ~bits)


def clocks_of(updates: list[Update]) -> list[View]:
    """An operation has several stamps. To be compared lane by lane, a clock needs all those of what it follows."""
    clocks: list[View] = []
    at: int
    before: int
    for at in range(len(updates)):
        update: Update = updates[at]
        clock: View = update.clock
        for before in range(max(at - FEW, 0), at):
            earlier: Update = updates[before]
            if earlier.is_behind(clock):
                clock = clock.joined(clocks[before])
        clocks.append(clock)
    return clocks


def all_of(updates: list[Update]) -> View:
    update: Update = updates[0]
    clock: View = update.view
    for update in updates:
        clock = clock.joined(update.clock)
    return clock
