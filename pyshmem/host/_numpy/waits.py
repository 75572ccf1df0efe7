"""Waiting for, and testing, words that other PEs update."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from pyshmem.base import constants
from pyshmem.base.comparisons import COMPARISON_SIGNS
from pyshmem.base.naming import published
from pyshmem.errors import InvalidArgument, NotSymmetric
from pyshmem.events.kinds import Waited
from pyshmem.events.terms import Reveals
from pyshmem.fabric.word_waits import WordWait
from pyshmem.host._numpy.operands import Operand
from pyshmem.session import joined_world, this_pe

__all__ = [
    "wait_until",
    "wait_until_all",
    "wait_until_any",
    "wait_until_some",
    "wait_until_all_vector",
    "wait_until_any_vector",
    "wait_until_some_vector",
    "test",
    "test_all",
    "test_any",
    "test_some",
    "test_all_vector",
    "test_any_vector",
    "test_some_vector",
    "CMP",
    "CMP_EQ",
    "CMP_NE",
    "CMP_GT",
    "CMP_GE",
    "CMP_LT",
    "CMP_LE",
]


class CMP(IntEnum):
    """The comparisons. Strings such as ">=" and "ge" do as well."""

    EQ = constants.ACLSHMEM_CMP_EQ
    NE = constants.ACLSHMEM_CMP_NE
    GT = constants.ACLSHMEM_CMP_GT
    GE = constants.ACLSHMEM_CMP_GE
    LT = constants.ACLSHMEM_CMP_LT
    LE = constants.ACLSHMEM_CMP_LE


CMP_EQ, CMP_NE, CMP_GT, CMP_GE, CMP_LT, CMP_LE = CMP

_SPELLINGS = {spelling: cmp for cmp in CMP for spelling in (cmp.name, COMPARISON_SIGNS[cmp])}
_Result = TypeVar("_Result", covariant=True)
Status = Sequence[int] | np.ndarray[Any, Any] | None


def wait_until(ivar: Any, cmp: CMP | str, value: Any) -> None:
    """Wait until the one element of `ivar` compares with `value` as asked."""
    watch_word("wait_until", Operand(ivar, "wait_until", "ivar"), cmp, value, _nothing)


def test(ivar: Any, cmp: CMP | str, value: Any) -> bool:
    """Whether the one element of `ivar` compares with `value` as asked."""
    return watch_word("test", Operand(ivar, "test", "ivar"), cmp, value, _all_matched)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from a file that imports it


def watch_word(call: str, word: Operand, cmp: Any, value: Any, result: Callable[[WordWait], _Result]) -> _Result:
    """Wait for one word, or look at it once if `call` is a test."""
    word.word()
    return _watch(call, word, cmp, [value], None, result)


def _watch(
    call: str, words: Operand, cmp: Any, values: list[Any], status: Status, result: Callable[[WordWait], _Result]
) -> _Result:
    me, allocation = this_pe(), words.pointer.allocation
    if allocation.window is None:
        raise NotSymmetric(
            f"{words.role} must be symmetric, or no other PE could update it, but it is {allocation}",
            fix="allocate it on every PE with pyshmem.zeros, and pass a slice rather than a copy",
        )
    excluded = None if status is None else _one_for_each(words, status, f"{call}'s status")
    needs_all, is_test = result not in (_next_in_turn, _matches), call.startswith("test")
    wait = WordWait(call, words.pointer, words.count, _comparison(call, cmp), values, excluded, needs_all)
    if not is_test:
        me.waits.block(wait)
    elif not wait.ready():
        me.waits.polled_in_vain()
    returned = result(wait)
    me.door.tell(Waited(call, wait.watch, is_test, _REVEALED[result], returned))
    return returned


def _comparison(call: str, cmp: Any) -> Any:
    if not isinstance(cmp, str):
        return cmp
    if cmp.upper() not in _SPELLINGS:
        raise InvalidArgument(f"{call}'s cmp must be a CMP value or one of {', '.join(COMPARISON_SIGNS)}, not {cmp!r}")
    return _SPELLINGS[cmp.upper()]


def _one_for_each(words: Operand, entries: Any, role: str) -> list[Any]:
    # Objects, because NumPy makes floats of a list that holds both small and 64-bit unsigned integers.
    found: list[Any] = np.asarray(entries, object).ravel("A").tolist()
    if len(found) < words.count:
        raise InvalidArgument(f"{role} needs an entry for each of {words.count} elements, but it has {len(found)}")
    return found[: words.count]


def _nothing(wait: WordWait) -> None:
    return None


def value_seen(wait: WordWait) -> int:
    return int(wait.watch.seen)


def _all_matched(wait: WordWait) -> bool:
    return not wait.watch.pending


def _matches(wait: WordWait) -> list[int]:
    return sorted(wait.watch.matched)


def _next_in_turn(wait: WordWait) -> int | None:
    """One matching index. Calls on the same words take the matches in turn, so that none starves."""
    matched, words = _matches(wait), wait.watch.words
    if not matched:
        return None
    turns = joined_world().extras.setdefault(_next_in_turn, {})
    assert isinstance(turns, dict)
    allocation, last = turns.get(place := words.allocation.address + words.offset, (None, -1))
    chosen = next((index for index in matched if index > last or allocation is not words.allocation), matched[0])
    turns[place] = words.allocation, chosen
    return chosen


_REVEALED: dict[object, Reveals] = {
    _nothing: Reveals.NOTHING,
    value_seen: Reveals.VALUE,
    _all_matched: Reveals.MATCHES,
    _matches: Reveals.MATCHES,
    _next_in_turn: Reveals.INDEX,
}


class _WithValue(Protocol, Generic[_Result]):
    def __call__(self, ivars: Any, cmp: CMP | str, value: Any, status: Status = None) -> _Result: ...


class _WithValues(Protocol, Generic[_Result]):
    def __call__(self, ivars: Any, cmp: CMP | str, values: Any, status: Status = None) -> _Result: ...


def _family(
    call: str, result: Callable[[WordWait], _Result], summary: str
) -> tuple[_WithValue[_Result], _WithValues[_Result]]:
    vector_call = f"{call}_vector"

    def with_value(ivars: Any, cmp: CMP | str, value: Any, status: Status = None) -> _Result:
        return _watch(call, Operand(ivars, call, "ivars"), cmp, [value], status, result)

    def with_values(ivars: Any, cmp: CMP | str, values: Any, status: Status = None) -> _Result:
        words = Operand(ivars, vector_call, "ivars")
        each = _one_for_each(words, values, f"{vector_call}'s values")
        return _watch(vector_call, words, cmp, each, status, result)

    for function, name, other in ((with_value, call, "`value`"), (with_values, vector_call, "its entry in `values`")):
        published(
            function, name, f"{summary}\n\nEach is compared with {other}. A non-zero entry of `status` leaves one out."
        )
        vars(function)["__test__"] = False
    return with_value, with_values


wait_until_all, wait_until_all_vector = _family(
    "wait_until_all", _nothing, "Wait until every element of `ivars` has compared as asked."
)
wait_until_any, wait_until_any_vector = _family(
    "wait_until_any", _next_in_turn, "Wait for an element to compare as asked. Its index, or None if all are left out."
)
wait_until_some, wait_until_some_vector = _family(
    "wait_until_some", _matches, "Wait for elements to compare as asked; their indices."
)
test_all, test_all_vector = _family("test_all", _all_matched, "Whether every element of `ivars` compares as asked.")
test_any, test_any_vector = _family(
    "test_any", _next_in_turn, "The index of an element of `ivars` that compares as asked, or None."
)
test_some, test_some_vector = _family("test_some", _matches, "The indices of the elements that compare as asked.")
