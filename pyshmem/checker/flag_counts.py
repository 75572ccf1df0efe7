"""Cross-core flags as counters: one that nothing keeps from overflowing, and a set that the next fused kernel takes."""

from collections import Counter, defaultdict
from typing import NamedTuple

from pyshmem.checker.findings import FLAG_OVERFLOW, LEFTOVER_FLAG, Finding, side_of
from pyshmem.checker.journal import CountEntry, Origin
from pyshmem.checker.sweep import Moment
from pyshmem.checker.views import View
from pyshmem.events.terms import FlagRound

_Round = tuple[object, int]  # the counter, and the round's number


class _Leftover(NamedTuple):
    setter: Origin
    wait: CountEntry
    waiter: int


class FlagCounts:
    """It takes the entries in an order that agrees with the clocks."""

    def __init__(self) -> None:
        self._overflows: dict[object, Finding] = {}
        self._leftovers: list[_Leftover] = []
        self._explained: set[object] = set()  # the counters that the report of a race names
        self._senders: dict[object, set[int]] = defaultdict(set)
        self._setters: dict[_Round, Origin] = {}
        self._waits: dict[_Round, list[CountEntry]] = defaultdict(list)  # that no set of the displacing round follows
        self._sets: Counter[_Round] = Counter()
        self._takers: Counter[_Round] = Counter()

    def take(self, actor: int, entry: CountEntry, view: View) -> None:
        if entry.is_set:
            self._set(actor, entry, view)
            return
        this = entry.round.counter, entry.round.number
        self._waits[this].append(entry)
        self._takers[this] += 1
        setter = self._setters[this]
        if setter.fused and entry.origin.fused and setter.fused.place < entry.origin.fused.place:
            self._leftovers.append(_Leftover(setter, entry, actor))

    def findings(self) -> list[Finding]:
        unexplained = [each for each in self._leftovers if each.wait.round.counter not in self._explained]
        leftovers = [
            _finding(LEFTOVER_FLAG, setter, wait.origin, wait.round, _leftover_fix(setter))
            for setter, wait, _ in unexplained
        ]
        return [*self._overflows.values(), *{finding.lines: finding for finding in leftovers}.values()]

    def cause_of(self, first: Moment, second: Moment) -> str:
        """If a leftover set has let the second access pass a wait that was meant for the first."""
        for setter, wait, waiter in self._leftovers:
            counter = wait.round.counter
            if first.actor in self._senders[counter] and second.is_after(waiter, wait.stamp):
                self._explained.add(counter)
                return (
                    f"the wait for {wait.round.name} at {wait.origin.site} takes a set that an earlier fused kernel "
                    f"has left, at {setter.site}, and so passes too soon: {_leftover_fix(setter)}"
                )
        return ""

    def _set(self, actor: int, entry: CountEntry, view: View) -> None:
        """A round raises the counts when its last sender comes, so it is enough that one sender follows a wait."""
        flag = entry.round
        this, displaced = (flag.counter, flag.number), (flag.counter, flag.number - flag.capacity)
        self._senders[flag.counter].add(actor)
        self._setters.setdefault(this, entry.origin)
        if flag.number < flag.capacity:
            return
        waits = self._waits[displaced]
        waits[:] = [wait for wait in waits if not view.knows(entry.own, (wait.stamp,))]
        self._sets[this] += 1
        if self._sets[this] == flag.senders and (waits or self._takers[displaced] < flag.receivers):
            # It is told as a hardware rule, which has its own fix.
            self._overflows.setdefault(entry.origin.site, _finding(FLAG_OVERFLOW, entry.origin, None, flag, ""))


def _leftover_fix(setter: Origin) -> str:
    assert setter.fused is not None
    return f"make kernel {setter.fused.kernel} wait for each of its sets, or give the two kernels different flag ids"


def _finding(kind: str, setter: Origin, waiter: Origin | None, flag: FlagRound, fix: str) -> Finding:
    return Finding(kind, side_of(setter, "sets it"), waiter and side_of(waiter, "takes it"), flag.name, 0, 0, fix)
