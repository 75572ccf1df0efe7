"""Which update ends each wait, going by modelled time and not by what the run happened to see."""

import operator
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.native.memory import DataType
from pyshmem.trace._steps import Place, Update, WordsWait

_COMPARISONS = (operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le)
_COMBINATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
}
_LARGEST_WORD = 8


class Landing(NamedTuple):
    time: int
    update: Update
    origin: tuple[int, int, int]  # the track, lane and start of the transfer


class Word:
    """A word that something waits for. Its value is None while it is unknown, which satisfies any wait."""

    def __init__(self, address: int, dtype: str) -> None:
        self._address, self._dtype = address, DataType.of(dtype).dtype
        self.nbytes = self._dtype.itemsize
        self.coming: Counter[Any] = Counter()  # the updates yet to land, by the value that they set
        self.landings: list[Landing] = []  # since it was last cleared
        self.waiters: list[Any] = []
        self._values: list[Any] = []  # after each landing
        self._used = 0  # landings up to the last that has ended a wait
        self._passed: dict[tuple[int, Any], tuple[object, set[object]]] = {}  # the launch and agents, by condition

    def land(self, landing: Landing) -> None:
        self.coming[self.value_set_by(landing.update)] -= 1
        self._append(landing)

    def value_set_by(self, update: Update) -> Any:
        if update.operation == "swap":
            return self._typed(update.value)
        at = self._address - update.place[2]
        if update.operation == "store" and update.value is not None and 0 <= at <= len(update.value) - self.nbytes:
            return np.frombuffer(update.value, self._dtype, 1, at).item()
        return None

    def begin_wait(self, comparison: int, value: Any, launch: object, agent: object) -> None:
        """A plain store may clear a word unseen. Waiting again for what has come before shows that one has."""
        condition = comparison, value
        its_launch, agents = self._passed.get(condition, (launch, set()))
        if agent in agents or its_launch is not launch:
            later, agents = self.landings[self._used :], set()
            self.landings, self._values, self._used = [], [], 0
            self._passed.clear()
            for landing in later:
                self._append(landing)
        agents.add(agent)
        self._passed[condition] = launch, agents

    def satisfying(self, comparison: int, value: Any) -> int | None:
        """The position of the landing that satisfies a wait, if one has come."""
        holds, wanted, values = _COMPARISONS[comparison], self._typed(value), self._values
        for at in range(max(self._used - 1, 0), len(values)):
            if values[at] is None or holds(values[at], wanted):
                return at
        return None

    def may_yet_satisfy(self, comparison: int, value: Any) -> bool:
        if comparison == ACLSHMEM_CMP_EQ:
            return bool(self.coming[None] or self.coming[self._typed(value)])
        return any(self.coming.values())

    def use(self, position: int) -> None:
        self._used = max(self._used, position + 1)

    def _append(self, landing: Landing) -> None:
        update, held = landing.update, self._values[-1] if self._values else 0
        if update.operation in _COMBINATIONS and held is not None:
            held = self._typed(_COMBINATIONS[update.operation](held, self._typed(update.value)))
        elif update.operation == "compare_swap":
            held = self._typed(update.value)
        else:
            held = self.value_set_by(update)
        self.landings.append(landing)
        self._values.append(held)

    def _typed(self, value: Any) -> Any:
        if self._dtype.kind not in "iu":
            return float(self._dtype.type(value))
        half = (self._dtype.kind == "i") << 8 * self.nbytes - 1
        return (int(value) + half) % (1 << 8 * self.nbytes) - half


class Words:
    def __init__(self, waits: Iterable[WordsWait], updates: Iterable[Update]) -> None:
        self._words: dict[Place, Word] = {}
        for wait in sorted(waits, key=lambda wait: wait.is_read):  # a true wait knows the word's type
            for place, _ in wait.words:
                if place not in self._words:
                    self._words[place] = Word(place[2], wait.dtype)
        self._found: dict[tuple[Place, int], list[Word]] = {}
        self._addresses: dict[tuple[int, int], list[int]] = defaultdict(list)
        for pe, window, address in sorted(self._words):
            self._addresses[pe, window].append(address)
        for update in updates:
            for word in self.under(update):
                word.coming[word.value_set_by(update)] += 1

    def __getitem__(self, place: Place) -> Word:
        return self._words[place]

    def under(self, update: Update) -> list[Word]:
        key = update.place, update.nbytes
        if key not in self._found:
            self._found[key] = self._find(*update.place, update.nbytes)
        return self._found[key]

    def _find(self, pe: int, window: int, start: int, nbytes: int) -> list[Word]:
        addresses = self._addresses.get((pe, window), ())
        near = addresses[bisect_left(addresses, start - _LARGEST_WORD + 1) : bisect_left(addresses, start + nbytes)]
        return [word for address in near if address + (word := self._words[pe, window, address]).nbytes > start]
