"""SIMT threads in lockstep. Each value is a vector with a lane for each thread, and a mask says which lanes count.

The rewritten code calls these methods. A branch or a loop is a generator that sets the mask for each arm or turn, and
joins the lanes again at its end. An arm that no thread takes is not run.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device.pypto._block import Block
from pyshmem.device.pypto._hazards import ignored
from pyshmem.device.pypto._scalars import (
    NUMBERS,
    THREADS,
    UNSET,
    chosen,
    converted,
    culprit,
    is_float,
    promoted,
    truth,
    typed,
)
from pyshmem.errors import InvalidArgument, InvalidState, NotModelled
from pyshmem.location.frames import user_site
from pyshmem.machine.core import Core, running_core

__tracebackhide__ = True

Mask = NDArray[np.bool_]
_TURNS_PER_PAUSE = 64


class Range:
    """What `pl.range` gives. Its variable is a run-time int64, and its bounds may differ between threads."""

    def __init__(self, start: Any, stop: Any, step: Any) -> None:
        self.start, self.step = converted(start, np.dtype(np.int64)), converted(step, np.dtype(np.int64))
        self.stop = typed(stop) if is_float(typed(stop).dtype) else converted(stop, np.dtype(np.int64))
        self.is_uniform = np.ndarray not in (type(self.start), type(self.stop), type(self.step))
        if not self.step.all() and (found := culprit(self.step == 0)):
            raise InvalidArgument(f"{found[0]} gives pl.range a step of 0")
        lowest = (self.start, self.stop, self.step)
        self.has_negatives = min(lowest if self.is_uniform else [each.min() for each in lowest]) < 0

    def __iter__(self) -> Iterator[Any]:
        return self._checked_values() if self.has_negatives else self._values()

    def __contains__(self, value: Any) -> bool:
        is_member = bool(self.start <= value < self.stop) if self.step == 1 else value in self._values()
        if self.step < 0 and is_member != (self.start <= value < self.stop and (value - self.start) % self.step == 0):
            ignored("the negative step of pl.range after `in`", "tests `start <= x < stop`")
        return is_member

    def goes_on(self, index: Any) -> Any:
        """Whether the loop has a turn for `index`."""
        holds = np.where(self.step > 0, index < self.stop, index > self.stop)
        if self.has_negatives:
            limit = self.stop if is_float(self.stop.dtype) else self.stop.astype(np.uint64)
            if culprit(holds != (index.astype(np.uint64) < limit)):
                instead = "tests `i < stop` on unsigned numbers, so on hardware the loop has another number of turns"
                ignored("the negative start, stop or step of pl.range", instead)
        return holds

    def _checked_values(self) -> Iterator[Any]:
        index = self.start
        while self.goes_on(index):
            yield index
            index = index + self.step

    def _values(self) -> Iterator[Any]:
        stop = self.stop
        if is_float(stop.dtype):
            stop = math.ceil(stop) if self.step > 0 else math.floor(stop)
        return map(np.int64, builtins.range(self.start, stop, self.step))


class _Loop:
    def __init__(self, nobody: Mask) -> None:
        self.left = self.skipping = nobody
        self.state: object = None  # at the start of the last turn, if the loop may be a wait


class _Call:
    def __init__(self, alive: int) -> None:
        self.alive = alive  # the lanes that have not returned
        self.result: Any = UNSET


@lru_cache(maxsize=256)
def _lanes(first: int, size: int) -> tuple[NDArray[np.int64], Mask, Mask]:
    """The threads' indices, a mask of all and a mask of none, which blocks share."""
    arrays = np.arange(first, first + size), np.ones(size, bool), np.zeros(size, bool)
    for array in arrays:
        array.flags.writeable = False
    return arrays


class Threads:
    """A whole block, or one of its warps. `ids` are the linear indices of its threads."""

    def __init__(self, block: Block, first: int, size: int) -> None:
        self.block, self.core, self.size = block, block.core, size
        self.ids, self.mask, self._nobody = _lanes(first, size)
        self.count = size
        self._loops: list[_Loop] = []
        self._calls: list[_Call] = []
        self._turns = 0

    def barrier(self, call: str) -> None:
        if self.count < self.size:
            raise self.block.absence(call, self.ids[self.mask][0], self.ids[~self.mask][0], user_site())
        self.block.barrier(self.ids[0])

    def active(self, value: Any) -> NDArray[Any]:
        """A value's active lanes."""
        if type(value) is not np.ndarray:
            return np.full(self.count, value)
        return value if self.count == self.size else value[self.mask]

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """The reverse of `active`."""
        if self.count == self.size:
            return values
        lanes = np.zeros(self.size, values.dtype)
        lanes[self.mask] = values
        return lanes

    def assigned(self, new: Any, old: Any) -> Any:
        """What a variable holds once the active threads have assigned to it."""
        return new if self.count == self._calls[-1].alive else blended(self.mask, new, old)

    def store(self, container: Any, key: Any, value: Any) -> None:
        """Assign to an element of memory, or to a field or an item that each thread has for itself."""
        if isinstance(container, dict | list) and type(key) is np.ndarray:
            for each in np.unique(self.active(key)).tolist():
                old = container.get(each, UNSET) if isinstance(container, dict) else container[each]
                container[each] = blended(self.mask & (key == each), value, old)
            return
        if isinstance(container, dict | list) and self.count < self.size:
            value = blended(
                self.mask, value, container.get(key, UNSET) if isinstance(container, dict) else container[key]
            )
        container[key] = value

    def picked(self, table: Any, key: NDArray[Any]) -> Any:
        """An item of a list, a tuple or a dict, where each thread has its own index."""
        item: Any = UNSET
        for each in np.unique(self.active(key)).tolist():
            item = blended(key == each, table[each], item)
        return item

    def call(self) -> Iterator[None]:
        """One turn, for a function's body."""
        entered = self.mask, self.count
        self._calls.append(_Call(self.count))
        yield
        self.mask, self.count = entered

    def leave_function(self, value: Any = None) -> None:
        call = self._calls[-1]
        if value is not None:
            call.result = blended(self.mask, value, call.result)
        call.alive -= self.count
        self._activate(self._nobody)

    def result(self) -> Any:
        result = self._calls.pop().result
        return None if result is UNSET else result

    def arms(self, condition: Any) -> Iterator[bool]:
        holds = truth(condition)
        if type(holds) is bool:
            yield holds
            return
        entered, survivors = self.mask, self._nobody
        for arm, lanes in ((True, holds), (False, ~holds)):
            if self._activate(entered & lanes):
                yield arm
                survivors = survivors | self.mask
        self._activate(survivors)

    def choice(self, condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        """A conditional expression."""
        value: Any = UNSET
        for arm in self.arms(condition):
            value = blended(self.mask, if_true() if arm else if_false(), value)
        return chosen(condition, value)

    def both(self, left: Any, right: Callable[[], Any]) -> Any:
        return self.choice(left, right, lambda: _as_outcome(left))

    def either(self, left: Any, right: Callable[[], Any]) -> Any:
        return self.choice(left, lambda: _as_outcome(left), right)

    def turns(self) -> Iterator[None]:
        """The turns of a loop, until every thread has left it."""
        loop = _Loop(self._nobody)
        self._loops.append(loop)
        while self.count:
            yield
            if loop.skipping is not self._nobody:
                self._activate(self.mask | loop.skipping)
                loop.skipping = self._nobody
        self._loops.pop()
        self._activate(loop.left)

    def stay(self, condition: Any) -> int:
        """Take the threads for which a loop's condition fails out of it, and count the others."""
        holds = truth(condition)
        if holds is False:
            self.leave_loop()
        elif holds is not True:
            self._loops[-1].left = self._loops[-1].left | (self.mask & ~holds)
            self._activate(self.mask & holds)
        return self.count

    def items(self, iterable: Any) -> Iterator[Any]:
        """The turns of a `for` loop."""
        if type(iterable) is Range and not iterable.is_uniform:
            index = iterable.start
            for _ in self.turns():
                if self.stay(iterable.goes_on(index)):
                    yield index
                    index = index + iterable.step
            return
        remaining = iter(iterable)
        for _ in self.turns():
            item = next(remaining, UNSET)
            if self.stay(item is not UNSET):
                yield item

    def leave_loop(self) -> None:
        self._loops[-1].left = self._loops[-1].left | self.mask
        self._activate(self._nobody)

    def skip_turn(self) -> None:
        self._loops[-1].skipping = self._loops[-1].skipping | self.mask
        self._activate(self._nobody)

    def spin(self, *variables: Any) -> None:
        """A loop that may be waiting for other threads starts a turn. If the last changed nothing, they must run."""
        loop = self._loops[-1]
        values = [np.asarray(value).tobytes() if isinstance(value, NUMBERS) else value for value in variables]
        previous, loop.state = loop.state, (self.block.changes, self.mask.tobytes(), values)
        self._turns += 1
        if loop.state == previous or self._turns % _TURNS_PER_PAUSE == 0:
            self.block.pause(self.ids[self.mask][0], is_stuck=loop.state == previous)

    def _activate(self, mask: Mask) -> int:
        self.mask, self.count = mask, int(np.count_nonzero(mask))
        return self.count


def _as_outcome(value: Any) -> Any:
    return truth(value) if type(value) is np.ndarray else value


def blended(mask: Mask, new: Any, old: Any) -> Any:
    """`new` in the lanes of `mask`, and `old` in the others."""
    if old is UNSET or new is old:
        return new
    if isinstance(new, NUMBERS) and isinstance(old, NUMBERS):
        return np.where(mask, *promoted(new, old))
    if isinstance(new, tuple | list) and type(old) is type(new) and len(old) == len(new):
        parts = [blended(mask, *pair) for pair in zip(new, old, strict=True)]
        return getattr(new, "_make", type(new))(parts)
    merged = new.blended(mask, old) if hasattr(new, "blended") else None
    if merged is None:
        raise NotModelled(
            f"a variable would hold {new!r} in some threads and {old!r} in others",
            fix="only numbers, and pointers into one buffer, may differ between threads: use each in its own branch",
        )
    return merged


def running_threads(call: str) -> Threads:
    threads: Threads | None = THREADS.get()
    if threads is None:
        raise InvalidState(
            f"{call} is for SIMT threads, but no SIMT function is running",
            fix='call it from a @pl.vector_function(mode="simt", max_threads=N), launched as function[threads](...)',
        )
    return threads


def kernel_core(call: str) -> Core:
    """The running core, for a call that SIMT threads cannot make."""
    if THREADS.get() is not None:
        raise InvalidState(f"{call} cannot be called by SIMT threads", fix="call it in the kernel that launches them")
    return running_core()


def run_threads(block: Block, body: Callable[[], object], may_wait: bool) -> None:
    def lockstep(first: int, size: int) -> None:
        token = THREADS.set(Threads(block, first, size))
        try:
            body()
        finally:
            THREADS.reset(token)

    block.run(lockstep, may_wait)
