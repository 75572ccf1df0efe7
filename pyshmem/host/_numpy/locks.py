"""Locks across PEs.

Waiters queue (an MCS lock), so the lock goes to PEs in the order that they asked, and each waits on a word in its
own memory, which works across hosts too. Words name a PE by its number plus one, leaving 0 for none.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.constants import ACLSHMEM_CMP_EQ, ACLSHMEM_CMP_NE
from pyshmem.errors import InvalidState, WrongType
from pyshmem.events.kinds import Acquire, Complete, Release, Waited
from pyshmem.events.routes import Engine, Route
from pyshmem.events.terms import Reach
from pyshmem.fabric.pointers import on_pe
from pyshmem.fabric.word_waits import WordWait
from pyshmem.host._numpy.arrays import free, zeros
from pyshmem.host._numpy.operands import Operand
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.dtypes import int64
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_pe

__all__ = ["Lock", "new_lock", "del_lock", "set_lock", "test_lock", "clear_lock"]

_WORDS = 4
_TAIL, _SUCCESSOR, _GRANTED, _STATE = range(_WORDS)  # only the home PE's tail is used
_IDLE, _QUEUED, _HELD = range(3)  # a PE has one place in the queue, so its threads take turns
_HOME = 0
_ROUTE = Route(Engine.HOST, fetches=True, is_checked=False)


def new_lock() -> NDArray[np.int64]:
    """Collective. A lock that no PE holds."""
    return zeros(_WORDS, np.int64)


def del_lock(lock: Any) -> None:
    """Collective. Free what `new_lock` made."""
    free(lock)


def set_lock(lock: Any) -> None:
    """Take the lock, after every PE that asked for it earlier."""
    queue = _LockQueue("set_lock", lock)
    while not queue.enter():
        queue.wait(_STATE, ACLSHMEM_CMP_EQ, "which this PE holds or awaits already")
    predecessor = queue.update(_TAIL, _HOME, "swap", queue.me + 1) - 1
    if predecessor >= 0:
        queue.update(_SUCCESSOR, predecessor, "swap", queue.me + 1)
        queue.wait(_GRANTED, ACLSHMEM_CMP_NE, f"which PE {predecessor} holds or is to get first")
        queue.update(_GRANTED, queue.me, "swap", 0)
    queue.hold()


def test_lock(lock: Any) -> bool:
    """Take the lock if it is free, and return False. True means that it was set already."""
    queue = _LockQueue("test_lock", lock)
    if queue.enter():
        if queue.update(_TAIL, _HOME, "compare_swap", queue.me + 1, 0) == 0:
            queue.hold()
            return False
        queue.leave()
    this_pe().waits.polled_in_vain()
    return True


test_lock.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from a file that imports it


def clear_lock(lock: Any) -> None:
    """Complete the default context's transfers, then release the lock."""
    queue = _LockQueue("clear_lock", lock)
    if queue.update(_STATE, queue.me, "compare_swap", _QUEUED, _HELD) != _HELD:
        raise InvalidState(f"clear_lock releases a lock that this PE does not hold: {queue.words.allocation}")
    this_pe().door.tell(Complete(Engine.HOST))
    this_pe().door.tell(Release(queue.key, Reach.LOCK))
    if queue.update(_TAIL, _HOME, "compare_swap", 0, queue.me + 1) != queue.me + 1:
        queue.wait(_SUCCESSOR, ACLSHMEM_CMP_NE, "whose next holder has not finished joining the queue")
        queue.update(_GRANTED, queue.update(_SUCCESSOR, queue.me, "swap", 0) - 1, "swap", 1)
    queue.leave()


class Lock:
    """A lock for `with` blocks. Making and destroying one is collective."""

    def __init__(self) -> None:
        self._lock = new_lock()
        self._is_destroyed = False

    def destroy(self) -> None:
        """Free it. Further calls do nothing."""
        if not self._is_destroyed:
            del_lock(self._lock)
            self._is_destroyed = True

    def acquire(self, blocking: bool = True) -> bool:
        """Take the lock, and say whether that worked. Without `blocking`, it fails if the lock is set."""
        if not blocking:
            return not test_lock(self._lock)
        set_lock(self._lock)
        return True

    def release(self) -> None:
        """Complete the default context's transfers, then release the lock."""
        clear_lock(self._lock)

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()


class _LockQueue:
    """A lock's words, as one call uses them."""

    def __init__(self, call: str, lock: Any) -> None:
        operand = Operand(lock, call, "lock", True)
        if operand.pointer.dtype is not int64 or operand.count != _WORDS:
            raise WrongType(f"{operand.role} must come from new_lock(), but it is {operand.pointer.allocation}")
        self.call, self.me = call, this_pe().number
        self.words = on_pe(operand.pointer, self.me, operand.role)
        self.key = self.words.allocation.offset + self.words.offset  # the same on every PE

    def update(self, word: int, pe: int, operation: str, value: int, expected: int = 0) -> int:
        region = (self.words + word).on(pe).region(1)
        held: int = this_pe().door.access(self.call, Atomic(operation, value, expected), (), (region,), _ROUTE)
        return held

    def wait(self, word: int, comparison_with_zero: int, reason: str) -> None:
        wait = _LockWait(self.call, self.words + word, comparison_with_zero, reason)
        this_pe().waits.block(wait)
        this_pe().door.tell(Waited(self.call, wait.watch, is_checked=False))

    def enter(self) -> bool:
        return self.update(_STATE, self.me, "compare_swap", _QUEUED, _IDLE) == _IDLE

    def hold(self) -> None:
        self.update(_STATE, self.me, "swap", _HELD)
        this_pe().door.tell(Acquire(self.call, self.key, Reach.LOCK))

    def leave(self) -> None:
        self.update(_STATE, self.me, "swap", _IDLE)


class _LockWait(WordWait):
    def __init__(self, call: str, word: Pointer, comparison_with_zero: int, reason: str) -> None:
        super().__init__(call, word, 1, comparison_with_zero, [0])
        self._lock, self._reason = word.allocation, reason

    def detail(self) -> str:
        return f"for the lock in {self._lock}, {self._reason}"
