"""The families of waits and tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.constants import ACLSHMEM_CMP_NE, SIZE_MAX
from pyshmem.calls.caller import Caller
from pyshmem.calls.operands import FamilyCall
from pyshmem.calls.table import DEVICE_TYPES, UNTYPED, WAIT_TYPES, Family, Function
from pyshmem.errors import InvalidArgument
from pyshmem.events.kinds import Waited
from pyshmem.events.terms import Reveals
from pyshmem.fabric.pointers import as_pointer, typed_pointer, word_pointer
from pyshmem.fabric.signals import mask_region
from pyshmem.fabric.word_waits import WordWait
from pyshmem.memory.dtypes import int32, int64, uint64
from pyshmem.memory.pointers import Pointer

WAIT, TEST = "wait", "test"


def wait_families() -> Iterator[Family]:
    yield Family("aclshmem_signal_wait_until", UNTYPED, _signal_wait_until)
    yield Family("aclshmem_{}_wait", WAIT_TYPES, _wait)
    yield Family("aclshmem_{}_wait_until", WAIT_TYPES, _wait_until)
    yield Family("aclshmem_{}_test", WAIT_TYPES, _test)
    yield Family("aclshmem_wait_until_all", UNTYPED, _all, (WAIT, False))
    yield Family("aclshmem_{}_wait_until_all", DEVICE_TYPES, _all, (WAIT, False))  # the older dialect names any type
    for verb, kind in (("wait_until", WAIT), ("test", TEST)):
        yield Family(f"aclshmem_{{}}_{verb}_all_vector", WAIT_TYPES, _all, (kind, True))
        for suffix, is_vector in (("", False), ("_vector", True)):
            yield Family(f"aclshmem_{{}}_{verb}_any{suffix}", WAIT_TYPES, _any, (kind, is_vector))
            yield Family(f"aclshmem_{{}}_{verb}_some{suffix}", WAIT_TYPES, _some, (kind, is_vector))


def signal_wait(call: str, sig_addr: Any, cmp: Any, value: Any) -> WordWait:
    return WordWait(call, word_pointer(sig_addr, int32, f"{call}'s signal word"), 1, cmp, [value])


def _signal_wait_until(call: FamilyCall) -> Function:
    def signal_wait_until(sig_addr: Any, cmp: int, value: int) -> int:
        """Wait until `word cmp value` holds for an int32 or uint32 signal word, and return the word."""
        caller, wait = call.caller(), signal_wait(call.name, sig_addr, cmp, value)
        _look(caller, wait, WAIT)
        return int(_report(caller, wait, WAIT, Reveals.VALUE, wait.watch.seen))

    return signal_wait_until


def _wait_until(call: FamilyCall) -> Function:
    def wait_until(ivar: Any, cmp: int, value: Any) -> None:
        """Wait until `word cmp value` holds."""
        caller, wait = call.caller(), WordWait(call.name, _first_word(call, ivar), 1, cmp, [value])
        _look(caller, wait, WAIT)
        _report(caller, wait, WAIT)

    return wait_until


def _wait(call: FamilyCall) -> Function:
    wait_until = _wait_until(call)

    def wait(ivar: Any, value: Any) -> None:
        """Wait until the word differs from `value`."""
        wait_until(ivar, ACLSHMEM_CMP_NE, value)

    return wait


def _test(call: FamilyCall) -> Function:
    def test(ivar: Any, cmp: int, value: Any) -> int:
        """1 if `word cmp value` holds, else 0."""
        caller, wait = call.caller(), WordWait(call.name, _first_word(call, ivar), 1, cmp, [value])
        return int(_report(caller, wait, TEST, Reveals.MATCHES, int(_look(caller, wait, TEST))))

    return test


def _all(call: FamilyCall, kind: str, is_vector: bool) -> Function:
    def every(ivars: Any, nelems: int, status: Any, cmp: int, value: Any) -> Any:
        """For every word whose `status` entry is 0. A test gives 1 or 0. A _vector form takes a value for each."""
        caller = call.caller()
        wait = _set_wait(call, caller, ivars, nelems, status, cmp, value, is_vector, True)
        passed = _look(caller, wait, kind)
        return (
            _report(caller, wait, kind, Reveals.MATCHES, int(passed)) if kind == TEST else _report(caller, wait, kind)
        )

    return every


def _any(call: FamilyCall, kind: str, is_vector: bool) -> Function:
    def first(ivars: Any, nelems: int, status: Any, cmp: int, value: Any) -> int:
        """The first match among the words whose `status` entry is 0, or SIZE_MAX. A _vector form takes many values."""
        caller = call.caller()
        wait = _set_wait(call, caller, ivars, nelems, status, cmp, value, is_vector, False)
        _look(caller, wait, kind)
        return int(_report(caller, wait, kind, Reveals.INDEX, min(wait.watch.matched, default=SIZE_MAX)))

    return first


def _some(call: FamilyCall, kind: str, is_vector: bool) -> Function:
    role = f"{call.name}'s indices"

    def some(ivars: Any, nelems: int, indices: Any, status: Any, cmp: int, value: Any) -> int:
        """Write the matching words' indices, as 64-bit integers, and return how many there are."""
        caller = call.caller()
        wait = _set_wait(call, caller, ivars, nelems, status, cmp, value, is_vector, False)
        if nelems:
            slots = as_pointer(indices, role)
            slots = slots if slots.dtype is int64 else typed_pointer(slots, uint64, role)
            slots.region(len(wait.watch.pending)).check(call.name, True)
        _look(caller, wait, kind)
        found = sorted(wait.watch.matched)
        _report(caller, wait, kind, Reveals.MATCHES, len(found))
        if found:
            caller.touch(call.name, lambda view: view.put(range(len(found)), found), (), (slots.region(len(found)),))
        return len(found)

    return some


def _first_word(call: FamilyCall, ivars: Any) -> Pointer:
    if call.dtype is None:
        return as_pointer(ivars, call.words)
    return word_pointer(ivars, call.dtype, call.words).view(call.dtype)


def _set_wait(
    call: FamilyCall,
    caller: Caller,
    ivars: Any,
    nelems: Any,
    status: Any,
    cmp: Any,
    value: Any,
    is_vector: bool,
    needs_all: bool,
) -> WordWait:
    count = whole_number(nelems, call.count)
    if not count:
        return WordWait(call.name, as_pointer(np.empty(0, np.int32), call.words), 0, cmp, [], None, needs_all)
    first = _first_word(call, ivars)
    mask = mask_region(call.name, status, count, call.mask)
    excluded: Any = caller.touch(call.name, np.ndarray.tolist, (mask,), ()) if mask else None
    values = _values(call, caller, value, count) if is_vector else [value]
    return WordWait(call.name, first, count, cmp, values, excluded, needs_all)


def _values(call: FamilyCall, caller: Caller, values: Any, count: int) -> Any:
    if isinstance(values, list | tuple):
        if len(values) < count:
            raise InvalidArgument(f"{call.name} needs a value for each of its {count} words, but has {len(values)}")
        return list(values[:count])
    assert call.dtype is not None
    region = word_pointer(values, call.dtype, f"{call.name}'s values").region(count)
    return caller.touch(call.name, np.ndarray.tolist, (region,), ())


def _look(caller: Caller, wait: WordWait, kind: str) -> bool:
    caller.before_looking(wait.watch.words)
    if kind == WAIT:
        caller.wait(wait)
    elif not wait.ready():
        caller.poll(wait)
        return False
    return True


def _report(caller: Caller, wait: WordWait, kind: str, reveals: Reveals = Reveals.NOTHING, result: Any = None) -> Any:
    if caller.pe.door.is_watched:
        caller.pe.door.tell(Waited(wait.call, wait.watch, kind == TEST, reveals, result))
    return result
