"""What a wait follows: whatever is shared by every choice of updates that would have let it pass."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from pyshmem.checker.journal import Change, Clock, Stamp, Stamps
from pyshmem.checker.vector_clocks import covers, joined, knows, met, raise_to

SET, RESET = "swap", "unknown"  # a reset is a plain write whose value is not known. It may satisfy any wait
_COMPARISONS = (operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le)
_EQ, _NE, _GT, _GE, _LT, _LE = range(6)
_Step = Callable[[Any, Any], Any]
_STEPS: dict[str, _Step] = {
    "add": operator.add,
    "or": operator.or_,
    "and": operator.and_,
    "xor": operator.xor,
    "min": min,
    "max": max,
}
_BEHIND: dict[str, _Step] = {"up": min, "down": max, "or": operator.and_, "and": operator.or_}  # by trend
_RIVALS = 4  # how many more of a sender's updates are looked at, once it has sent enough
_FEW = 16
_NOTHING: Clock = {}


class Update(NamedTuple):
    position: int  # in the replay
    view: Clock
    own: Clock
    stamps: Stamps
    operation: str
    value: Any
    old: Any

    @property
    def clock(self) -> Clock:
        return joined(self.view, self.own)

    def follows(self, other: Update) -> bool:
        return knows(self.view, self.own, other.stamps)


class Goal(NamedTuple):
    """A condition on one word."""

    comparison: int
    value: Any

    def holds(self, value: Any) -> bool:
        return value is not None and bool(_COMPARISONS[self.comparison](value, self.value))


class Standing(NamedTuple):
    """A word's history as one waiter knows it: the updates that it follows are folded into `values`."""

    unknown: dict[int, int]  # for each sender, the first update that is not
    setters: tuple[Update | None, ...]  # the latest; several if they are not ordered. None is the start of the journal
    values: tuple[Any, ...]  # what each leads to, or None if that is not known
    since: int = 0  # the position of a milestone that the waiter follows: nothing before it counts


class History:
    """The updates of one word, by sender, as far as the replay has come.

    A milestone is a SET or a reset that is ordered with every other update. A wait looks only between the milestones on
    either side of it, so a flag that serves launch after launch, each with new senders, stays cheap.
    """

    def __init__(self, dtype: str, everything: list[Change], start: Any = None) -> None:
        """`everything` has all the updates that are to come. `start` is what the word held before, if that is known."""
        self._kind, self._bits = dtype[0], 8 * int(dtype[1:])
        self.sent: dict[int, list[Update]] = {}
        self.is_in_doubt = False  # a wait was settled before all its candidates had been seen
        self._log: list[tuple[Update, int]] = []  # with their senders
        self._milestones: list[Update] = []
        self._standings: dict[int, Standing] = {}
        self._last_waits: dict[int, Stamp] = {}
        self._first_looks: dict[int, tuple[Stamp, Any]] = {}  # waits that have passed before any update
        self._earlier_waits: dict[int, dict[int, Stamp]] = {}  # by the position of a milestone that follows them
        self._olds = {self.wrapped(change.old) for change in everything}
        steps = [(name, self.wrapped(value, name == "add")) for name, value, _ in everything if name in _STEPS]
        self.goes_both_ways = _trends(steps) == {"up", "down"}
        self._start = self._least_advanced(_trend(steps)) if start is None else start
        self._last_count: tuple[object, Clock | None] = None, None

    def wrapped(self, value: Any, is_step: bool = False) -> Any:
        """The same bits as a number of the waiter's type. A step is always signed."""
        if value is None or self._kind == "f":
            return value
        half = 1 << self._bits - 1 if self._kind == "i" or is_step else 0
        return (int(value) + half) % (1 << self._bits) - half

    def add(self, sender: int, update: Update) -> None:
        value = self.wrapped(update.value, update.operation == "add")
        self.sent.setdefault(sender, []).append(update if value == update.value else update._replace(value=value))
        while self._milestones and not update.follows(self._milestones[-1]):
            self._last_waits = self._earlier_waits.pop(self._milestones.pop().position, {}) | self._last_waits
        if not self.is_in_doubt:
            self.is_in_doubt = not all(knows(update.view, update.own, (wait,)) for wait in self._last_waits.values())
        if update.operation in (SET, RESET) and self._follows_all(update):
            self._milestones.append(update)
            if update.operation == SET:
                self._earlier_waits[update.position], self._last_waits = self._last_waits, {}
        self._log.append((update, sender))

    def waited(self, waiter: int, stamp: Stamp, seen: Any) -> None:
        self._last_waits[waiter] = stamp
        if not self._log and seen is not None:
            self._first_looks.setdefault(waiter, (stamp, seen))

    def standing(self, waiter: int, view: Clock, own: Clock) -> Standing:
        passed = bisect_left(self._milestones, True, key=lambda update: not _is_behind(update, view, own))
        since, standing = self._milestones[passed - 1].position if passed else 0, self._standings.get(waiter)
        if standing is None or standing.since < since:
            standing = Standing({}, (None,), (self._start,), since)
        unknown, setters, values, since = standing
        unknown, learnt = dict(unknown), []
        for sender in self._senders(since):
            updates, at = self.sent[sender], self._first_unknown(standing, sender)
            while at < len(updates) and _is_behind(updates[at], view, own):
                learnt.append(updates[at])
                at += 1
            unknown[sender] = at
        for update in sorted(learnt):
            if _is_overwritten(update, setters):
                continue
            if update.operation in _STEPS:
                values = tuple([self._stepped(value, update) for value in values])
            else:
                kept = [at for at, setter in enumerate(setters) if setter is not None and not update.follows(setter)]
                setters = (*[setters[at] for at in kept[-_FEW:]], update)
                values = (
                    *[values[at] for at in kept[-_FEW:]],
                    update.value if update.operation == SET else self._start,
                )
        standing = self._standings[waiter] = Standing(unknown, setters, values, since)
        return standing

    def needed(self, standing: Standing, goal: Goal, stamp: Stamp, is_complete: bool = False) -> Clock | None:
        """What the wait follows, or None if the updates so far do not show how it could pass."""
        value = standing.values[-1]
        if any(map(goal.holds, standing.values)) or (value is None and all(map(goal.holds, self._olds))):
            return _NOTHING
        senders = list(self._candidates(standing, goal, stamp))
        if value is None and senders and all(goal.holds(self.wrapped(updates[0].old)) for updates in senders):
            if is_complete:
                return _NOTHING  # whichever came first found the condition true already
            self.is_in_doubt = True
        candidates = sorted(update for updates in senders for update in updates)
        sets = [
            update
            for update in candidates
            if update.operation == RESET or (update.operation == SET and goal.holds(update.value))
        ]
        choices = _clocks(sets)
        steps = [update for update in candidates if update.operation in _STEPS]
        if steps and value is not None and (counted := self._counted(value, steps, goal)) is not None:
            choices.append(counted)
        return reduce(met, choices) if choices else None

    def granted(self, standing: Standing, goal: Goal, stamp: Stamp) -> Clock:
        """For a wait that has passed in a way that `needed` cannot follow: all that may have helped it."""
        candidates = [update for updates in self._candidates(standing, goal, stamp) for update in updates]
        return _all_of(candidates) if any(update.operation != SET for update in candidates) else _NOTHING

    def first_value(self, lanes: list[int], comparison: int) -> Any:
        """What a word that goes both ways held at first, as a wait or the additions before all others found it.

        `lanes` has each sender's program order. In doubt it is the value that is furthest from satisfying the waits.
        """
        firsts = [
            (step, ((lanes[sender], step.own[lanes[sender]]),))
            for sender, updates in self.sent.items()
            for step in islice((update for update in updates if update.operation == "add"), 1)
        ]
        earliest = [
            step
            for step, _ in firsts
            if not any(other.position < step.position and knows(step.view, None, issue) for other, issue in firsts)
        ]
        for wait, seen in self._first_looks.values():
            if all(knows(step.view, step.own, (wait,)) for step in earliest):
                return self.wrapped(seen)
        if not earliest or any(step.old is None for step in earliest):
            return None
        trend = _trend([("add", step.value) for step in earliest]) or ("down" if comparison in (_LT, _LE) else "up")
        return reduce(_BEHIND[trend], [self.wrapped(step.old) for step in earliest])

    def left_over(self, standing: Standing, goal: Goal, stamp: Stamp, access: Stamps) -> Any:
        """The old value that has met a wait, if otherwise it could have needed an update that follows the access."""
        for updates in self._candidates(standing, goal, stamp):
            for update in updates:
                if knows(update.view, update.own, access) and (update.operation != SET or goal.holds(update.value)):
                    found = self.wrapped(updates[0].old) if standing.values[-1] is None else standing.values[-1]
                    return found if goal.holds(found) else None
        return None

    def _candidates(self, standing: Standing, goal: Goal, stamp: Stamp) -> Iterable[list[Update]]:
        """Each sender's updates that are neither overwritten before the wait nor ordered after it."""
        later = bisect_left(self._milestones, True, key=lambda update: knows(update.view, update.own, (stamp,)))
        for sender in self._senders(standing.since, *self._milestones[later : later + 1]):
            updates, found, value, rivals = self.sent[sender], [], standing.values[-1], 0
            for at in range(self._first_unknown(standing, sender), len(updates)):
                update = updates[at]
                if rivals > _RIVALS or knows(update.view, update.own, (stamp,)):
                    break
                if not _is_overwritten(update, standing.setters):
                    found.append(update)
                    value = self._stepped(value, update) if update.operation in _STEPS else update.value
                    rivals += rivals > 0 or goal.holds(value)
            if found:
                yield found

    def _follows_all(self, update: Update) -> bool:
        first = self._logged_before(self._milestones[-1].position) if self._milestones else 0
        return all(update.follows(self._log[at][0]) for at in reversed(range(first, len(self._log))))

    def _senders(self, since: int, until: Update | None = None) -> Iterable[int]:
        """Those with an update between the two, and perhaps others."""
        first = self._logged_before(since)
        end = len(self._log) if until is None else self._logged_before(until.position)
        return self.sent if len(self.sent) <= end - first else {sender for _, sender in self._log[first:end]}

    def _logged_before(self, position: int) -> int:
        return bisect_left(self._log, ((position,),))

    def _first_unknown(self, standing: Standing, sender: int) -> int:
        at = standing.unknown.get(sender)
        return bisect_left(self.sent[sender], (standing.since,)) if at is None else at

    def _stepped(self, value: Any, update: Update) -> Any:
        return None if value is None else self.wrapped(_STEPS[update.operation](value, update.value))

    def _least_advanced(self, trend: str | None) -> Any:
        """Stands for the value that a plain write has left. If it is wrong, a wait needs more updates, not fewer."""
        if trend is None or None in self._olds:
            return None
        return reduce(_BEHIND[trend], self._olds)

    def _counted(self, value: Any, steps: list[Update], goal: Goal) -> Clock | None:
        question = value, goal, [update.position for update in steps]  # many cores may wait for the same
        if question != self._last_count[0]:
            self._last_count = question, _count(value, steps, goal)
        return self._last_count[1]


def _is_behind(update: Update, view: Clock, own: Clock) -> bool:
    """An update's last stamp does not tell apart the additions of one sender, each of which has its own payload."""
    if update.operation in _STEPS and len(update.stamps) > 1:
        return knows(view, own, update.stamps[:-1]) or covers(view, update.own)
    return knows(view, own, update.stamps)


def _is_overwritten(update: Update, setters: tuple[Update | None, ...]) -> bool:
    return any(
        setter is not None and setter.position > update.position and setter.follows(update) for setter in setters
    )


def _trends(steps: list[tuple[str, Any]]) -> set[str]:
    return {name if name != "add" else "up" if value > 0 else "down" for name, value in steps if name != "add" or value}


def _trend(steps: list[tuple[str, Any]]) -> str | None:
    """The one direction in which these operations move a word, if there is one."""
    trends = _trends(steps)
    return trends.pop() if len(trends) == 1 and trends <= {"up", "down", "or", "and"} else None


def _far_enough(trend: str, start: Any, goal: Goal) -> Callable[[Any], bool]:
    """Whether a word that moves one way can have met the goal on its way to a value."""
    wanted = goal.value
    if goal.comparison == _NE:
        return lambda value: bool(value != start)
    if goal.comparison != _EQ:
        return goal.holds
    tests: dict[str, Callable[[Any], bool]] = {
        "up": lambda value: start < wanted <= value,
        "down": lambda value: value <= wanted < start,
        "or": lambda value: value & wanted == wanted,
        "and": lambda value: value | wanted == wanted,
    }
    return tests[trend]


def _count(start: Any, steps: list[Update], goal: Goal) -> Clock | None:
    """On each lane, the least count such that the updates which know no more than it are enough."""
    steps = [update for update in steps if update.operation != "add" or update.value]
    trend = _trend([(update.operation, update.value) for update in steps])
    if trend is None:
        is_ordering = goal.comparison not in (_EQ, _NE) and all(update.operation == "add" for update in steps)
        return _count_both_ways(start, steps, goal) if steps and is_ordering else None
    step, is_enough = _STEPS[steps[0].operation], _far_enough(trend, start, goal)
    values = [update.value for update in steps]
    total = reduce(step, values, start)
    if not is_enough(total):
        return None
    if steps[0].operation == "add" and not is_enough(total - min(values, key=abs)):
        return _all_of(steps)
    clocks, shared = _clocks(steps), {}
    for lane in set().union(*clocks):
        value = start
        for count, amount in sorted(zip([clock.get(lane, 0) for clock in clocks], values, strict=True)):
            value = step(value, amount)
            if is_enough(value):
                if count:
                    shared[lane] = count
                break
    return shared


def _count_both_ways(start: Any, steps: list[Update], goal: Goal) -> Clock | None:
    """An addition that leads away from the goal may land late, unless those that the wait needs follow it."""
    is_up = goal.comparison in (_GT, _GE)
    helpful = [update for update in steps if (update.value > 0) == is_up]
    adverse = [update for update in steps if (update.value > 0) != is_up]
    while (clock := _count(start, helpful, goal)) is not None:
        landed = [update for update in adverse if _is_behind(update, clock, _NOTHING)]
        if not landed:
            break
        start += sum(update.value for update in landed)
        adverse = [update for update in adverse if not _is_behind(update, clock, _NOTHING)]
    return clock


def _clocks(updates: list[Update]) -> list[Clock]:
    """An operation has several stamps. To be compared lane by lane, a clock needs all those of what it follows."""
    clocks: list[Clock] = []
    for at, update in enumerate(updates):
        clock = update.clock
        for earlier in range(max(at - _FEW, 0), at):
            if _is_behind(updates[earlier], clock, _NOTHING):
                clock = joined(clock, clocks[earlier])
        clocks.append(clock)
    return clocks


def _all_of(updates: list[Update]) -> Clock:
    clock: Clock = {}
    for part in {id(part): part for update in updates for part in (update.view, update.own)}.values():
        raise_to(clock, part)
    return clock
