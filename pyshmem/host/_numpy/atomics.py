"""Atomic operations on one element of a symmetric array."""

from enum import StrEnum
from typing import Any, Protocol

import numpy as np

from pyshmem.base.naming import published
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.pointers import as_pointer
from pyshmem.host._numpy.operands import Operand, require_same_dtype
from pyshmem.host._numpy.teams import Ctx
from pyshmem.host._numpy.transfers import remote, route_of
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import copy
from pyshmem.session import this_pe

__all__ = [
    "atomic_set",
    "atomic_inc",
    "atomic_add",
    "atomic_and",
    "atomic_or",
    "atomic_xor",
    "atomic_op",
    "atomic_fetch",
    "atomic_swap",
    "atomic_compare_swap",
    "atomic_fetch_inc",
    "atomic_fetch_add",
    "atomic_fetch_and",
    "atomic_fetch_or",
    "atomic_fetch_xor",
    "atomic_fetch_op",
    "atomic_fetch_nbi",
    "atomic_swap_nbi",
    "atomic_compare_swap_nbi",
    "atomic_fetch_inc_nbi",
    "atomic_fetch_add_nbi",
    "atomic_fetch_and_nbi",
    "atomic_fetch_or_nbi",
    "atomic_fetch_xor_nbi",
    "atomic_fetch_op_nbi",
    "AMO",
    "AMO_SET",
    "AMO_INC",
    "AMO_ADD",
    "AMO_AND",
    "AMO_OR",
    "AMO_XOR",
]


class AMO(StrEnum):
    """The operations of `atomic_op`. Their names, as strings, do as well."""

    SET = "set"
    INC = "inc"
    ADD = "add"
    AND = "and"
    OR = "or"
    XOR = "xor"


AMO_SET, AMO_INC, AMO_ADD, AMO_AND, AMO_OR, AMO_XOR = AMO

_FETCH, _INCREMENT = Atomic("fetch"), Atomic("add", 1)


class _Updating(Protocol):
    def __call__(self, target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> None: ...


class _Fetch(Protocol):
    def __call__(self, target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> Any: ...


class _FetchLater(Protocol):
    def __call__(self, fetch: Any, target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> None: ...


def _family(operation: str, plain: str, fetching: str, verb: str) -> tuple[_Updating, _Fetch, _FetchLater]:
    later = f"{fetching}_nbi"

    def update(target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> None:
        _apply(plain, Atomic(operation, value), target, pe, ctx)

    def fetch_now(target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> Any:
        return _apply(fetching, Atomic(operation, value), target, pe, ctx)

    def fetch_later(fetch: Any, target: Any, value: Any, pe: int, ctx: Ctx | None = None) -> None:
        _apply_into(later, fetch, Atomic(operation, value), target, pe, ctx)

    for function, name, ending in (
        (update, plain, ""),
        (fetch_now, fetching, ", and return what it held"),
        (fetch_later, later, ". After a quiet, `fetch` has what it held"),
    ):
        published(function, name, f"Atomically {verb} `target` on PE `pe`{ending}.")
    return update, fetch_now, fetch_later


atomic_set, atomic_swap, atomic_swap_nbi = _family("swap", "atomic_set", "atomic_swap", "store `value` in")
atomic_add, atomic_fetch_add, atomic_fetch_add_nbi = _family("add", "atomic_add", "atomic_fetch_add", "add `value` to")
atomic_and, atomic_fetch_and, atomic_fetch_and_nbi = _family("and", "atomic_and", "atomic_fetch_and", "AND `value` to")
atomic_or, atomic_fetch_or, atomic_fetch_or_nbi = _family("or", "atomic_or", "atomic_fetch_or", "OR `value` to")
atomic_xor, atomic_fetch_xor, atomic_fetch_xor_nbi = _family("xor", "atomic_xor", "atomic_fetch_xor", "XOR `value` to")


def atomic_inc(target: Any, pe: int, ctx: Ctx | None = None) -> None:
    """Atomically add 1 to `target` on PE `pe`."""
    _apply("atomic_inc", _INCREMENT, target, pe, ctx)


def atomic_fetch_inc(target: Any, pe: int, ctx: Ctx | None = None) -> Any:
    """Atomically add 1 to `target` on PE `pe`, and return what it held."""
    return _apply("atomic_fetch_inc", _INCREMENT, target, pe, ctx)


def atomic_fetch_inc_nbi(fetch: Any, target: Any, pe: int, ctx: Ctx | None = None) -> None:
    """Atomically add 1 to `target` on PE `pe`. After a quiet, `fetch` has what it held."""
    _apply_into("atomic_fetch_inc_nbi", fetch, _INCREMENT, target, pe, ctx)


def atomic_fetch(source: Any, pe: int, ctx: Ctx | None = None) -> Any:
    """Atomically read `source` on PE `pe`."""
    return _apply("atomic_fetch", _FETCH, source, pe, ctx)


def atomic_fetch_nbi(fetch: Any, source: Any, pe: int, ctx: Ctx | None = None) -> None:
    """Atomically read `source` on PE `pe`. After a quiet, `fetch` has the value."""
    _apply_into("atomic_fetch_nbi", fetch, _FETCH, source, pe, ctx)


def atomic_compare_swap(target: Any, cond: Any, value: Any, pe: int, ctx: Ctx | None = None) -> Any:
    """Atomically store `value` in `target` on PE `pe` if that equals `cond`, and return what it held."""
    return _apply("atomic_compare_swap", Atomic("compare_swap", value, cond), target, pe, ctx)


def atomic_compare_swap_nbi(fetch: Any, target: Any, cond: Any, value: Any, pe: int, ctx: Ctx | None = None) -> None:
    """As `atomic_compare_swap`. After a quiet, `fetch` has what the target held."""
    _apply_into("atomic_compare_swap_nbi", fetch, Atomic("compare_swap", value, cond), target, pe, ctx)


def atomic_op(target: Any, value: Any, op: str, pe: int, ctx: Ctx | None = None) -> None:
    """The atomic that `op` names. AMO_INC does not use `value`."""
    _apply("atomic_op", _named("atomic_op", op, value), target, pe, ctx)


def atomic_fetch_op(target: Any, value: Any, op: str, pe: int, ctx: Ctx | None = None) -> Any:
    """As `atomic_op`, and return what the target held."""
    return _apply("atomic_fetch_op", _named("atomic_fetch_op", op, value), target, pe, ctx)


def atomic_fetch_op_nbi(fetch: Any, target: Any, value: Any, op: str, pe: int, ctx: Ctx | None = None) -> None:
    """As `atomic_op`. After a quiet, `fetch` has what the target held."""
    _apply_into("atomic_fetch_op_nbi", fetch, _named("atomic_fetch_op_nbi", op, value), target, pe, ctx)


def _named(call: str, op: Any, value: Any) -> Atomic:
    name = op.lower() if isinstance(op, str) else ""
    if name not in list(AMO):
        raise InvalidArgument(f"{call}'s op must be one of {', '.join(repr(amo.value) for amo in AMO)}, not {op!r}")
    return _INCREMENT if name == AMO_INC else Atomic("swap" if name == AMO_SET else name, value)


def _apply(call: str, action: Atomic, target: Any, pe: Any, ctx: Ctx | None) -> Any:
    writing, route = action is not _FETCH, route_of(call, ctx, "fetch" in call or "swap" in call)
    operand = Operand(target, call, "target" if writing else "source", writing)
    operand.word()
    word = remote(operand, pe, route).region(1)
    action.check(word)
    return this_pe().door.access(call, action, () if writing else (word,), (word,) if writing else (), route)


def _apply_into(call: str, fetch: Any, action: Atomic, target: Any, pe: Any, ctx: Ctx | None) -> None:
    into = Operand(fetch, call, "fetch", True)
    require_same_dtype(into, Operand(target, call, "source" if action is _FETCH else "target"))
    written = into.word().region(1)
    held = np.array([_apply(call, action, target, pe, ctx)], written.dtype.dtype)
    this_pe().door.access(
        call, copy, (as_pointer(held, f"{call}'s result").region(1),), (written,), route_of(call, ctx, True)
    )
