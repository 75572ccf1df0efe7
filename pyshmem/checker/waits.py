# Compiled: the replay passes here for every update and wait.
"""What a wait follows: whatever is shared by every choice of updates that would have let it pass."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Final, final

from pyshmem.base.arguments import Whole
from pyshmem.checker.counting import (
    FEW,
    LE,
    LT,
    MANY,
    STEPS,
    Backlog,
    Goal,
    Update,
    all_of,
    can_reach,
    clocks_of,
    counted,
    counted_by_sender,
    direction,
    trend_of,
)
from pyshmem.checker.journal import Change, Stamp
from pyshmem.checker.packing import fields_of
from pyshmem.checker.views import Marks, View

SET, RESET = "swap", "unknown"  # a reset is a plain write whose value is not known. It may satisfy any wait
RIVALS: Final = 4  # how many more of a sender's updates are looked at, once it has sent enough
_BEHIND: dict[str, Callable[[Any, Any], Any]] = {"up": min, "down": max, "or": operator.and_, "and": operator.or_}


@final
@dataclass
class Standing:
    """A word's history as one waiter knows it: the updates that it follows are folded into `values`."""

    waiter: Whole
    unknown: list[int]  # by a sender's number, its first update that is not. Missing or -1 if nobody has looked
    setters: list[Update | None]  # the latest; several if they are not ordered. None is the start of the journal
    values: list[Any]  # what each leads to, or None if that is not known
    left: Any  # the last of them, without the additions of the waiter's present round
    since: int  # the position of a milestone that the waiter follows: nothing before it counts


@final
class History:
    """The updates of one word, by sender, as far as the replay has come.

    Senders and waiters go by their lanes, which the cores of one launch pass on to those of the next. A milestone is a
    SET or a reset that is ordered with every other update. A wait looks only between the milestones on its two sides.
    """

    is_in_doubt: bool  # a wait was settled before all its candidates had been seen
    goes_both_ways: bool
    _is_float: bool
    _lowest: Any  # of the waiter's type
    _half: Any  # of the type's range
    _sender_numbers: dict[int, int]
    _sent: list[list[Update]]  # by those
    _log: list[Update]
    _milestones: list[Update]
    _standings: dict[int, Standing]
    _last_waits: dict[int, Marks]
    _wait_counts: dict[int, int]  # by waiter
    _earlier_waits: dict[int, dict[int, Marks]]  # by the position of a milestone that follows them
    _first_looks: dict[int, tuple[Marks, Any]]  # the waits that have passed before any update, and what they saw
    _olds: set[Any]
    _start: Any
    _nothing: View
    _last_count: tuple[object, View | None]

    def __init__(self, dtype: str, everything: list[Change], start: Any, nothing: View) -> None:
        """`everything` has all the updates that are to come. `start` is what the word held before, if that is known."""
        self._is_float, self._half, self._nothing = dtype[0] == "f", 2 ** (8 * int(dtype[1:]) - 1), nothing
        self._lowest = -self._half if dtype[0] == "i" else 0
        self._sent, self._log, self._milestones, self._standings, self._last_count = [], [], [], {}, (None, None)
        self._last_waits, self._earlier_waits, self._first_looks, self._olds = {}, {}, {}, set()
        self._wait_counts, self._sender_numbers = {}, {}
        directions: set[str] = set()
        for change in everything:
            operation, value, old = fields_of(change)
            self._olds.add(self.wrapped(old))
            if operation in STEPS:
                directions.add(direction(operation, self._as_operand(operation, value)))
        self.goes_both_ways, self._start = directions - {""} == {"up", "down"}, start
        if start is None and (trend := trend_of(directions)) and None not in self._olds:
            # It stands for the value that a plain write has left. If it is wrong, a wait needs more updates, not fewer.
            self._start = reduce(_BEHIND[trend], self._olds)

    def wrapped(self, value: Any) -> Any:
        """The same bits as a number of the waiter's type."""
        return self._from(self._lowest, value)

    def add(self, update: Update) -> None:
        milestones: list[Update] = self._milestones
        update.position, update.value = len(self._log) + 1, self._as_operand(update.operation, update.value)
        update.sender_number = self._sender_numbers.setdefault(update.sender, len(self._sent))
        if update.sender_number == len(self._sent):
            self._sent.append([])
        sent: list[Update] = self._sent[update.sender_number]
        update.count_on(sent[-1] if sent else None)
        sent.append(update)
        while milestones and not update.follows(_last(milestones).marks):
            self._last_waits = self._earlier_waits.pop(milestones.pop().position, {}) | self._last_waits
        if not self.is_in_doubt:
            for wait in self._last_waits.values():
                self.is_in_doubt = self.is_in_doubt or not update.follows(wait)
        if not update.is_step and self._follows_all(update):
            milestones.append(update)
            if update.operation == SET and self._last_waits:
                self._earlier_waits[update.position], self._last_waits = self._last_waits, {}
        self._log.append(update)

    def waited(self, waiter: Whole, wait: Marks, seen: Any) -> None:
        self._last_waits[waiter], self._wait_counts[waiter] = wait, self._wait_counts.get(waiter, 0) + 1
        if not self._log and seen is not None:
            self._first_looks.setdefault(waiter, (wait, seen))

    def standing(self, waiter: Whole, view: View) -> Standing:
        since: int = self._last_milestone_behind(view)
        known: Standing | None = self._standings.get(waiter)
        if known is None or known.since < since:
            known = Standing(waiter, [], [None], [self._start], self._start, since)
        unknown: list[int] = known.unknown[:]
        while len(unknown) < len(self._sent):
            unknown.append(-1)
        learnt: list[Update] = []
        update: Update
        sender: int
        for sender in self._senders(known.since, len(self._log)):
            updates: list[Update] = self._sent[sender]
            at: int = self._first_unknown(known, sender)
            while at < len(updates):
                update = updates[at]
                if not update.is_behind(view):
                    break
                learnt.append(update)
                at += 1
            unknown[sender] = at
        setters: list[Update | None] = known.setters
        values: list[Any] = known.values
        left = values[-1]
        for update in self._in_order(learnt):
            if _is_overwritten(update, setters):
                continue
            if update.is_step:
                values = [self._stepped(value, update) for value in values]
                if update.sender != waiter and waiter in self._wait_counts:
                    left = self._stepped(left, update)
                continue
            left = update.value if update.operation == SET else self._start
            kept: list[int] = _not_followed(update, setters)
            setters, values = [setters[at] for at in kept], [values[at] for at in kept]
            setters.append(update)
            values.append(left)
        standing = self._standings[waiter] = Standing(waiter, unknown, setters, values, left, known.since)
        return standing

    def needed(self, standing: Standing, goal: Goal, wait: Marks, is_complete: bool, is_capped: bool) -> View | None:
        """What the wait follows, or None if the updates so far do not show how it could pass."""
        shared: View | None
        update: Update
        for value in standing.values:
            if goal.holds(value):
                return self._nothing
        if value is None and self._all_satisfy(self._olds, goal):
            return self._nothing
        if value is not None and (backlogs := self._long_backlogs(standing, wait)):
            if not can_reach(value, backlogs, goal):
                return None
            shared = counted_by_sender(value, backlogs, goal, is_capped) if self._lags(standing, backlogs) else None
            if shared is not None:
                return shared
        senders: list[list[Update]] = self._candidates(standing, goal, wait)
        if value is None and senders and self._all_satisfy([updates[0].old for updates in senders], goal):
            if is_complete:
                return self._nothing  # whichever came first found the condition true already
            self.is_in_doubt = True
        sets: list[Update] = []
        steps: list[Update] = []
        for update in self._in_order([update for updates in senders for update in updates]):
            if update.is_step:
                steps.append(update)
            elif update.operation == RESET or goal.holds(update.value):
                sets.append(update)
        shared = self._counted(value, steps, goal) if steps and value is not None else None
        clock: View
        for clock in clocks_of(sets):
            shared = clock if shared is None else shared.met(clock)
        return shared

    def granted(self, standing: Standing, goal: Goal, wait: Marks) -> View:
        """For a wait that has passed in a way that `needed` cannot follow: all that may have helped it."""
        candidates = [update for updates in self._candidates(standing, goal, wait) for update in updates]
        return all_of(candidates) if {update.operation for update in candidates} - {SET} else self._nothing

    def first_value(self, comparison: int) -> Any:
        """What a word that goes both ways held at first, as a wait or the additions before all others found it.

        In doubt it is the value that is furthest from satisfying the waits.
        """
        firsts: dict[int, Update] = {}
        earliest: list[Update] = []
        step: Update
        for step in self._log:
            if step.operation == "add" and step.sender not in firsts:
                if not step.clock.knows(None, tuple([(lane, other.own[lane]) for lane, other in firsts.items()])):
                    earliest.append(step)
                firsts[step.sender] = step
        for wait, seen in self._first_looks.values():
            if False not in [step.follows(wait) for step in earliest]:
                return self.wrapped(seen)
        olds = [self.wrapped(step.old) for step in earliest]
        trend = trend_of({direction("add", step.value) for step in earliest})
        behind = _BEHIND[trend or ("down" if comparison in (LT, LE) else "up")]
        return reduce(behind, olds) if olds and None not in olds else None

    def left_over(self, standing: Standing, goal: Goal, wait: Marks, access: tuple[Stamp, ...], any_set: bool) -> Any:
        """The old value that has met a wait, if otherwise it could have needed an update that follows the access.

        With `any_set`, that may be a SET which does not meet the goal.
        """
        update: Update
        for updates in self._candidates(standing, goal, wait):
            for update in updates:
                may_meet: bool = any_set or update.operation != SET or goal.holds(update.value)
                if may_meet and update.clock.knows(None, access):
                    found = self.wrapped(updates[0].old) if standing.values[-1] is None else standing.left
                    return found if goal.holds(found) else None
        return None

    def _candidates(self, standing: Standing, goal: Goal, wait: Marks) -> list[list[Update]]:
        """Each sender's updates that are neither overwritten before the wait nor ordered after it."""
        senders: list[list[Update]] = []
        at: int
        sender: int
        for sender in self._senders(standing.since, self._updates_before_milestone_after(wait)):
            updates: list[Update] = self._sent[sender]
            found: list[Update] = []
            rivals: int = 0
            counted_up_to: int = 0
            value = standing.values[-1]
            for at in range(self._first_unknown(standing, sender), len(updates)):
                update: Update = updates[at]
                if update.follows(wait):
                    break
                while len(found) > max(RIVALS, counted_up_to):  # among fewer, there cannot be too many
                    earlier: Update = found[counted_up_to]
                    value = self._stepped(value, earlier) if earlier.is_step else earlier.value
                    rivals += rivals > 0 or goal.holds(value)
                    counted_up_to += 1
                if rivals > RIVALS:
                    break
                if not _is_overwritten(update, standing.setters):
                    found.append(update)
            if found:
                senders.append(found)
        return senders

    def _long_backlogs(self, standing: Standing, wait: Marks) -> list[Backlog]:
        """The candidates, if some sender has many and all are additions that go one way. Otherwise nothing."""
        if len(self._log) - standing.since <= MANY:
            return []
        senders = self._senders(standing.since, self._updates_before_milestone_after(wait))
        updates: list[Update]
        update: Update
        first: int
        sender: int
        for sender in senders:
            updates, first = self._sent[sender], self._first_unknown(standing, sender)
            if first + FEW < len(updates):
                update = updates[first + FEW]
                if update.streak > FEW and not update.follows(wait):
                    break
        else:
            return []
        is_up: bool = update.value > 0
        backlogs: list[Backlog] = []
        for sender in senders:
            updates, first = self._sent[sender], self._first_unknown(standing, sender)
            end: int = _first_after(updates, first, wait)
            if first < end:
                update = updates[end - 1]
                if update.streak < end - first or (update.value > 0) != is_up:
                    return []
                if _is_overwritten(updates[first], standing.setters):
                    return []
                backlogs.append(Backlog(updates, first, end))
        return backlogs

    def _lags(self, standing: Standing, backlogs: list[Backlog]) -> bool:
        """Whether the waiter has many of its own rounds before it, so that it would count the same again and again."""
        backlog: Backlog
        count: int = 0
        for backlog in backlogs:
            count += backlog.count
        return count * self._wait_counts.get(standing.waiter, 0) > FEW * len(self._log)

    def _last_milestone_behind(self, view: View) -> int:
        """Its position, or 0."""
        low: int = 0
        high: int = len(self._milestones)
        position: int = 0
        while low < high:
            middle: int = (low + high) // 2
            milestone: Update = self._milestones[middle]
            if milestone.is_behind(view):
                low, position = middle + 1, milestone.position
            else:
                high = middle
        return position

    def _updates_before_milestone_after(self, wait: Marks) -> int:
        at: int = _first_after(self._milestones, 0, wait)
        if at == len(self._milestones):
            return len(self._log)
        milestone: Update = self._milestones[at]
        return milestone.position - 1

    def _follows_all(self, update: Update) -> bool:
        first: int = _last(self._milestones).position - 1 if self._milestones else 0
        at: int
        for at in range(len(self._log) - 1, first - 1, -1):
            earlier: Update = self._log[at]
            if not update.follows(earlier.marks):
                return False
        return True

    def _senders(self, since: int, end: int) -> list[int]:
        """The numbers of those with an update from the position `since` up to `end`, and perhaps of others."""
        first: int = max(since - 1, 0)
        if len(self._sent) <= end - first:
            return list(self._sender_numbers.values())
        return list({update.sender_number for update in self._log[first:end]})

    def _in_order(self, updates: list[Update]) -> list[Update]:
        if len(updates) < 2:
            return updates
        places: list[int] = []
        update: Update
        for update in updates:
            places.append(update.position - 1)
        places.sort()
        return [self._log[place] for place in places]

    def _first_unknown(self, standing: Standing, sender: int) -> int:
        known: int = standing.unknown[sender] if sender < len(standing.unknown) else -1
        if known >= 0:
            return known
        updates: list[Update] = self._sent[sender]
        low: int = 0
        high: int = len(updates)
        while low < high:
            middle: int = (low + high) // 2
            update: Update = updates[middle]
            if update.position < standing.since:
                low = middle + 1
            else:
                high = middle
        return low

    def _all_satisfy(self, values: Any, goal: Goal) -> bool:
        for value in values:  # noqa: SIM110 (a generator would be slow)
            if not goal.holds(self.wrapped(value)):
                return False
        return True

    def _from(self, lowest: Any, value: Any) -> Any:
        if value is None or self._is_float or (type(value) is int and lowest <= value < self._half):
            return value
        return (int(value) - lowest) % (2 * self._half) + lowest

    def _as_operand(self, operation: str, value: Any) -> Any:
        """What is added is always signed."""
        return self._from(-self._half if operation == "add" else self._lowest, value)

    def _stepped(self, value: Any, update: Update) -> Any:
        return None if value is None else self.wrapped(STEPS[update.operation](value, update.value))

    def _counted(self, value: Any, steps: list[Update], goal: Goal) -> View | None:
        question = value, goal.comparison, goal.value, steps  # many cores may wait for the same
        if question != self._last_count[0]:
            self._last_count = question, counted(value, steps, goal)
        return self._last_count[1]


def _last(updates: list[Update]) -> Update:
    return updates[-1]


def _not_followed(update: Update, setters: list[Update | None]) -> list[int]:
    """The places of the last few setters that it is not ordered after."""
    places: list[int] = []
    at: int
    for at in range(len(setters)):
        setter: Update | None = setters[at]
        if setter is not None and not update.follows(setter.marks):
            places.append(at)
    return places[-FEW:] if len(places) > FEW else places


def _first_after(updates: list[Update], low: int, wait: Marks) -> int:
    """Where those that follow the wait begin, from `low` on."""
    high: int = len(updates)
    while low < high:
        middle: int = (low + high) // 2
        update: Update = updates[middle]
        if update.follows(wait):
            high = middle
        else:
            low = middle + 1
    return low


def _is_overwritten(update: Update, setters: list[Update | None]) -> bool:
    setter: Update | None
    for setter in setters:
        if setter is not None and setter.position > update.position and setter.follows(update.marks):
            return True
    return False
