"""Under a seed, one thread of the whole job runs at a time: the one with the highest bid.

Each PE has two threads that take turns, its host's and its device's. They share a table in PE 0's control segment. A
thread that waits has no bid. It gets its bid back from a hint that its wait may be over, or when nobody else can run.
"""

import os
import threading
from random import Random

import numpy as np

from pyshmem.fabric.status import DeviceThread
from pyshmem.fabric.waits import Waits
from pyshmem.memory.allocations import Mapping
from pyshmem.memory.atomics import Atomic, Bell

HOST, DEVICE = 0, 1
NOBODY = -1
_LOCK, _HOLDER, _JOINED, _CHANGES, _FLOOR, _AWAY, _EXACTNESS, _HEAD_WORDS = range(8)
_EXACT, _INEXACT, _KNOWN_INEXACT = range(3)
_FIRST_FLOOR = 1 << 40  # priorities are drawn above it, and dropped ones count down from it
_SET, _CLEAR = Atomic("swap", 1), Atomic("swap", 0)
_LOOK_SECONDS = 0.05  # a thread that waits for its turn sees this soon that the job has failed


def table_bytes(n_pes: int) -> int:
    return 8 * (_HEAD_WORDS + 8 * n_pes)


class _Slot(threading.local):
    def __init__(self, host: int, first: int) -> None:
        is_device = isinstance(threading.current_thread(), DeviceThread)
        self.number = first + DEVICE if is_device else first + HOST if threading.get_ident() == host else NOBODY


class Turns:
    """One PE's part in the table. Other threads of the program take no turns, and run freely."""

    def __init__(self, mapping: Mapping, offset: int, me: int, n_pes: int, waits: Waits, random: Random) -> None:
        self.is_over = self.has_other_threads = False
        self.steps = 0
        self.threads: dict[int, int] = {}  # by slot: the ids of this PE's threads that are not waiting for a turn
        self._n_pes, self._first, self._waits, self._random = n_pes, 2 * me, waits, random
        self._slot = _Slot(threading.get_ident(), self._first)
        self._words = words = memoryview(mapping)[offset : offset + table_bytes(n_pes)].cast("q")
        self._lock = np.frombuffer(words, np.int64, 1, 8 * _LOCK)
        starts = range(_HEAD_WORDS, len(words), 2 * n_pes)
        # A waiter's bid is kept in `parked`. `looked` has the count of changes at its last look.
        self._bids, self._parked, self._looked = (words[start : start + 2 * n_pes] for start in starts[:3])
        self._bells = [Bell(mapping, offset + 8 * (starts[3] + slot)) for slot in range(2 * n_pes)]
        self._away: set[int] = set()

    def __enter__(self) -> None:
        while _SET(self._lock):
            os.sched_yield()

    def __exit__(self, *_: object) -> None:
        _CLEAR(self._lock)

    def draw(self) -> int:
        return self._random.randrange(_FIRST_FLOOR + 1, 1 << 62)

    def lowest(self) -> int:
        """A priority below all others of the job."""
        self._words[_FLOOR] += 1
        return _FIRST_FLOOR - self._words[_FLOOR]

    def join(self, priority: int) -> None:
        """Collective. The first turn is given when every PE has joined."""
        words, slot = self._words, self._first + HOST
        with self:
            if words[_JOINED] % self._n_pes == 0:
                words[_HOLDER], words[_FLOOR], words[_AWAY], words[_EXACTNESS] = NOBODY, 0, 0, _EXACT
            words[_JOINED] += 1
            self._bids[slot] = priority
            self._pass_on()
        self._await(slot)

    def end(self) -> None:
        """This PE takes no more turns."""
        with self:
            if not self.is_over:
                self.is_over = True
                for slot in (self._first + HOST, self._first + DEVICE):
                    self._come_back(slot)
                    self._withdraw(slot)
                    self._bells[slot].ring()

    def step(self, priority: int) -> None:
        """A switch point. It returns once no thread has a higher bid."""
        slot, words = self._slot.number, self._words
        if self.is_over:
            return
        if slot == NOBODY:
            self.has_other_threads = True
            return
        self.steps += 1
        if words[_HOLDER] != slot or self._bids[slot] != priority or max(self._bids) > priority:
            self._bid(slot, priority)
        if words[_AWAY]:
            words[_EXACTNESS] = words[_EXACTNESS] or _INEXACT

    def hint(self, pe: int) -> None:
        """The waits of a PE may be over."""
        self._revive(2 * pe, 2 * pe + 2)

    def hint_all(self) -> None:
        self._revive(0, 2 * self._n_pes)

    def wait_at(self, priority: int) -> None:
        """The calling thread's next wait has this priority."""
        if (slot := self._slot.number) == self._words[_HOLDER] != NOBODY:
            self._bids[slot] = priority

    # What `Waits` and the streams ask

    def sleep(self, is_first: bool, seconds: float) -> bool:
        """Give up the turn until there is a reason to look again. False if this thread takes no turns."""
        slot, words = self._slot.number, self._words
        with self:
            if self.is_over or slot == NOBODY:
                return False
            self._come_back(slot)
            priority = self._bids[slot] or self.lowest()
            words[_CHANGES] += is_first
            self._bids[slot], self._parked[slot], self._looked[slot] = 0, priority, words[_CHANGES]
            if words[_HOLDER] in (slot, NOBODY):
                self._pass_on()
        self._await(slot, seconds)
        return True

    def call_device(self) -> None:
        """A stream has got work."""
        slot = self._first + DEVICE
        with self:
            if not self.is_over:
                self._bids[slot] = self._bids[slot] or self._parked[slot] or self.draw()

    def device_works(self) -> None:
        slot = self._first + DEVICE
        if not self.is_over:
            self._bid(slot, 0)

    def device_rests(self) -> None:
        with self:
            if not self.is_over:
                self._come_back(self._first + DEVICE)
                self._withdraw(self._first + DEVICE)

    # A thread that does not come to a switch point

    @property
    def running(self) -> int:
        """This PE's slot that has the turn, or NOBODY."""
        holder = self._words[_HOLDER]
        return holder if holder - self._first in (HOST, DEVICE) else NOBODY

    @property
    def is_exact(self) -> bool:
        return self._words[_EXACTNESS] == _EXACT

    def go_on_without(self, slot: int) -> None:
        with self:
            if self._words[_HOLDER] == slot and slot in self.threads and not self.is_over:
                self._away.add(slot)
                self._words[_AWAY] += 1
                self._withdraw(slot)

    def is_first_to_say_inexact(self) -> bool:
        with self:
            is_first, self._words[_EXACTNESS] = self._words[_EXACTNESS] != _KNOWN_INEXACT, _KNOWN_INEXACT
        return is_first

    # Passing the turn on

    def _bid(self, slot: int, priority: int) -> None:
        """A priority of 0 keeps the bid that the thread has."""
        with self:
            if self.is_over:
                return
            self._come_back(slot)
            self._bids[slot] = priority or self._bids[slot] or self.lowest()
            self._words[_CHANGES] += priority > 0
            if self._words[_HOLDER] in (slot, NOBODY):
                self._pass_on()
        self._await(slot)

    def _await(self, slot: int, idle_seconds: float = _LOOK_SECONDS) -> None:
        """While nobody runs, something outside may end a wait, so each waiter takes the turn now and then to look."""
        bell, words = self._bells[slot], self._words
        while True:
            rings = bell.arm()
            if words[_HOLDER] == slot or self.is_over:
                break
            if self._waits.failure is not None:
                return self.end()
            bell.sleep(rings, idle_seconds if words[_HOLDER] == NOBODY or words[_AWAY] else _LOOK_SECONDS)
            if words[_HOLDER] == NOBODY and self._parked[slot]:
                with self:
                    if words[_HOLDER] == NOBODY and not self.is_over:
                        self._bids[slot], words[_HOLDER] = self._parked[slot], slot
        self._parked[slot], self.threads[slot] = 0, threading.get_ident()
        self.steps += 1

    def _revive(self, start: int, stop: int) -> None:
        if any(self._parked[start:stop]) and not self.is_over:
            with self:
                for slot in range(start, stop):
                    self._bids[slot] = self._bids[slot] or self._parked[slot]

    # These hold the lock

    def _come_back(self, slot: int) -> None:
        self.threads.pop(slot, None)
        if slot in self._away:
            self._away.remove(slot)
            self._words[_AWAY] -= 1

    def _withdraw(self, slot: int) -> None:
        self._bids[slot] = self._parked[slot] = 0
        self._words[_CHANGES] += 1
        if self._words[_HOLDER] in (slot, NOBODY):
            self._pass_on()

    def _pass_on(self) -> None:
        words, bids = self._words, self._bids
        if words[_JOINED] % self._n_pes:
            return
        if not any(bids):
            for slot, priority in enumerate(self._parked):
                bids[slot] = priority if self._looked[slot] != words[_CHANGES] else 0
        best = max(bids)
        holder = words[_HOLDER] = bids.tolist().index(best) if best else NOBODY
        if holder != NOBODY:
            self._bells[holder].ring()
