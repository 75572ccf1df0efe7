"""Puts that announce themselves by updating a signal word."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base import constants
from pyshmem.base.arguments import whole_number
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.host._numpy.arrays import free, zeros
from pyshmem.host._numpy.operands import Operand, overlap
from pyshmem.host._numpy.shortcuts import prompt_signal, shortcut
from pyshmem.host._numpy.teams import Ctx
from pyshmem.host._numpy.transfers import remote, route_of, transfer_regions
from pyshmem.host._numpy.waits import CMP, value_seen, watch_word
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import copy
from pyshmem.session import this_pe

__all__ = [
    "new_signal",
    "del_signal",
    "signal_fetch",
    "signal_wait_until",
    "put_signal",
    "put_signal_nbi",
    "SIGNAL",
    "SIGNAL_SET",
    "SIGNAL_ADD",
]


class SIGNAL(IntEnum):
    """How a put updates its signal."""

    SET = constants.ACLSHMEM_SIGNAL_SET
    ADD = constants.ACLSHMEM_SIGNAL_ADD


SIGNAL_SET, SIGNAL_ADD = SIGNAL


def new_signal() -> NDArray[np.uint64]:
    """Collective. A signal that holds 0. One element of any symmetric integer array does as well."""
    return zeros(1, np.uint64)


def del_signal(signal: Any) -> None:
    """Collective. Free what `new_signal` made."""
    free(signal)


def signal_fetch(signal: Any) -> int:
    """Atomically read this PE's signal."""
    call, me = "signal_fetch", this_pe()
    word = _signal(signal, call).pointer.region(1)
    value: int = me.door.access(call, Atomic("fetch"), (word,), (), route_of(call, None, fetches=True))
    return value


def signal_wait_until(signal: Any, cmp: CMP | str, value: int) -> int:
    """Wait until this PE's signal compares with `value` as asked, and return what it held then."""
    call, seen = "signal_wait_until", prompt_signal(signal, cmp, value)
    if seen is None:
        return watch_word(call, _signal(signal, call), cmp, value, value_seen)
    this_pe().waits.progress += 1
    return seen


@shortcut
def put_signal(
    target: Any,
    source: Any,
    pe: int,
    signal: Any,
    value: int,
    sigop: SIGNAL,
    size: int | None = None,
    ctx: Ctx | None = None,
) -> None:
    """A `put`, and once its data has arrived, an atomic update of `signal` on the same PE."""
    _put_signal("put_signal", target, source, pe, signal, value, sigop, size, ctx)


@shortcut
def put_signal_nbi(
    target: Any,
    source: Any,
    pe: int,
    signal: Any,
    value: int,
    sigop: SIGNAL,
    size: int | None = None,
    ctx: Ctx | None = None,
) -> None:
    """As `put_signal`, but `source` must stay as it is until a quiet."""
    _put_signal("put_signal_nbi", target, source, pe, signal, value, sigop, size, ctx)


def _signal(signal: Any, call: str, writing: bool = False) -> Operand:
    flag = Operand(signal, call, "signal", writing)
    if flag.word().dtype.dtype.kind not in "iu":
        raise WrongType(f"{flag.role} must be an integer, not {flag.pointer.dtype}", fix="make it with new_signal()")
    return flag


def _put_signal(
    call: str, target: Any, source: Any, pe: Any, signal: Any, value: Any, sigop: Any, size: Any, ctx: Ctx | None
) -> None:
    me, route = this_pe(), route_of(call, ctx, is_signalled=True)
    read, written = transfer_regions(call, target, source, pe, size, route)
    flag = _signal(signal, call, True)
    word = remote(flag, pe, route).region(1)
    update = Atomic("add" if whole_number(sigop, f"{call}'s sigop", 0, 1) == SIGNAL_ADD else "swap", value)
    update.check(word)
    if overlap(written, word):
        raise InvalidArgument(f"{flag.role} lies inside its target, {written}", fix="give the signal its own word")
    me.door.access(call, copy, (read,), (written,), route)
    me.door.access(call, update, (), (word,), route)
