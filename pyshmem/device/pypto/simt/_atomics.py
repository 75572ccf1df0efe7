"""Atomic updates of one element for each thread. Threads that name the same element take turns in their order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.naming import published
from pyshmem.base.pipes import V
from pyshmem.device.pypto._instructions import issue
from pyshmem.device.pypto._memory import Elements, Ptr, touched
from pyshmem.device.pypto._scalars import converted
from pyshmem.device.pypto._threads import Threads, running_threads
from pyshmem.errors import WrongType
from pyshmem.events.routes import Engine, Route
from pyshmem.events.terms import Reach
from pyshmem.machine.cube import AtomicAction
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer

__all__ = [
    "atomic_add", "atomic_sub", "atomic_exch", "atomic_max", "atomic_min", "atomic_and", "atomic_or", "atomic_xor",
    "atomic_inc", "atomic_dec", "atomic_cas",
]  # fmt: skip
__tracebackhide__ = True

Array = NDArray[Any]
_REMOTE = Route(Engine.MTE)  # so that a wait on the word can follow the update
_UNSIGNED = ("uint32", "uint64")
_INTEGERS = ("int32", "int64", *_UNSIGNED)
_WORDS = (*_INTEGERS, "float32")
_ALL = (*_WORDS, "float16", "bfloat16")


class _Operation(NamedTuple):
    call: str
    formula: Any  # the new value, from the old and the operands
    dtypes: tuple[str, ...]
    native: str  # what the processor's own atomic, and an observer, calls it
    operands: int = 1


def _in_turn(operation: _Operation, cells: Array, which: Array, operands: list[Array]) -> Array:
    """Apply each thread's update to its cell, and return what each found there."""
    order, counts = np.argsort(which, kind="stable"), np.bincount(which)
    starts, olds = np.cumsum(counts) - counts, np.empty(len(which), cells.dtype)
    if isinstance(operation.formula, np.ufunc) and len(cells) < counts.max():
        for cell, lanes in enumerate(np.split(order, starts[1:])):
            values = np.concatenate([cells[cell : cell + 1], operands[0][lanes]])
            running = operation.formula.accumulate(values, dtype=cells.dtype)
            olds[lanes], cells[cell] = running[:-1], running[-1]
        return olds
    for turn in range(counts.max()):
        busy = np.flatnonzero(counts > turn)
        lanes = order[starts[busy] + turn]
        olds[lanes] = cells[busy]
        cells[busy] = operation.formula(cells[busy], *(operand[lanes] for operand in operands))
    return olds


def _one_word(threads: Threads, operation: _Operation, word: Pointer, operands: list[Any]) -> Any:
    """One thread's update, by the processor's atomics."""

    def apply(action: Atomic) -> Any:
        return word.dtype.dtype.type(
            issue(threads.core, operation.call, V, action, (), (word.region(1),), route=_REMOTE)
        )

    if operation.call in ("atomic_inc", "atomic_dec"):
        old, found = None, apply(Atomic("fetch"))
        while found != old:
            old = found
            found = apply(Atomic("compare_swap", operation.formula(old, *operands).item(), old.item()))
        return old
    if operation.call == "atomic_sub":
        operands = [np.negative(operands[0])]
    return apply(Atomic(operation.native, *(operand.item() for operand in reversed(operands))))


def _update(
    threads: Threads, operation: _Operation, pointer: Pointer, offsets: Array, ids: Array, operands: list[Array]
) -> Array:
    call, block, buffer = operation.call, threads.block, pointer.allocation
    touched(threads, call, "atomic", pointer, offsets, ids)
    if buffer.window is not None:  # other PEs may be updating it at this moment
        words = zip(offsets.tolist(), *operands, strict=True)
        olds = np.array([_one_word(threads, operation, pointer + offset, values) for offset, *values in words])
    else:
        distinct, which = np.unique(offsets, return_inverse=True)
        results = []
        action = AtomicAction(
            operation.native, lambda cells: results.append(_in_turn(operation, cells, which, operands))
        )
        issue(threads.core, call, V, action, (), (pointer.indexed(distinct),))
        olds = results[0]
    if block.log is not None and buffer.space != "UB":
        for offset in np.unique(offsets).tolist():
            word = "SIMT word", buffer.pe, int(pointer + offset)
            threads.core.acquire(call, word, V, Reach.WORD)
            if block.has_fenced:
                threads.core.release(word, V, Reach.WORD)
    block.changes += operation.formula(olds, *operands).tobytes() != olds.tobytes()
    return olds


def _atomic(name: str, formula: Any, dtypes: tuple[str, ...], native: str, operands: int = 1) -> Callable[..., Any]:
    operation = _Operation(call := f"atomic_{name}", formula, dtypes, native, operands)

    def atomic(target: Any, *arguments: Any, **named: Any) -> Any:
        """Update `t[i, j]`, also written `t, [i, j]`, and return its old value. For 16-bit floats, return nothing."""
        threads = running_threads(call)
        given = [*arguments, *(named.pop(key) for key in ("index", "compare", "value", "limit") if key in named)]
        if isinstance(target, Elements) and len(given) == operands + 1:
            target = target.address(given.pop(0))
        if type(target) is not Ptr or len(given) != operands or named:
            rest = "compare, value" if operands == 2 else "value"
            raise WrongType(
                f"{call} needs an element", fix=f"write {call}(t[i, j], {rest}) or {call}(t, [i, j], {rest})"
            )
        dtype = target.dtype
        if dtype.name not in dtypes or (dtype.itemsize == 8 and target.pointer.allocation.space == "UB"):
            message = f"{call} cannot update the {dtype} elements of {target.pointer.allocation}"
            raise WrongType(message, fix=f"use a dtype among {', '.join(dtypes)}; 64 bits only in global memory")
        values = [threads.active(converted(value, dtype.dtype)) for value in given]
        olds, ids = np.empty(threads.count, dtype.dtype), threads.active(threads.ids)
        for pointer, which, offsets in target.parts(threads, call):
            olds[which] = _update(threads, operation, pointer, offsets, ids[which], [each[which] for each in values])
        return None if dtype.itemsize == 2 else threads.spread(olds)

    return published(atomic, call)


atomic_add, atomic_sub = _atomic("add", np.add, _ALL, "add"), _atomic("sub", np.subtract, _WORDS, "add")
atomic_max, atomic_min = _atomic("max", np.fmax, _ALL, "max"), _atomic("min", np.fmin, _ALL, "min")
atomic_and = _atomic("and", np.bitwise_and, _INTEGERS, "and")
atomic_or = _atomic("or", np.bitwise_or, _INTEGERS, "or")
atomic_xor = _atomic("xor", np.bitwise_xor, _INTEGERS, "xor")
atomic_exch = _atomic("exch", lambda old, value: value, _WORDS, "swap")
atomic_inc = _atomic("inc", lambda old, limit: np.where(old >= limit, 0, old + 1), _UNSIGNED, "add")
atomic_dec = _atomic("dec", lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1), _UNSIGNED, "add")
atomic_cas = _atomic("cas", lambda old, seen, value: np.where(old == seen, value, old), _WORDS, "compare_swap", 2)
