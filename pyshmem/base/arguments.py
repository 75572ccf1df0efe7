# Compiled: nearly every call checks an argument.
"""Checks on the plain arguments of public calls."""

from enum import IntEnum
from operator import index
from typing import Any, TypeVar

from pyshmem.errors import InvalidArgument, WrongType

__tracebackhide__ = True

_Enum = TypeVar("_Enum", bound=IntEnum)
Whole = int  # of any size, where `int` would be a C integer

UINT8_MAX, UINT12_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX = 0xFF, 0xFFF, 0xFFFF, 0xFFFF_FFFF, 0xFFFF_FFFF_FFFF_FFFF
UINT15_MAX = 0x7FFF
INT32_MAX = 0x7FFF_FFFF


def whole_number(value: Any, what: object, low: Whole = 0, high: Whole = UINT64_MAX, code: int | None = None) -> Whole:
    """`value` as an int, if it is an integer from `low` to `high`. `what` names it in the error."""
    try:
        number = int(value) if isinstance(value, int) else index(value)
    except TypeError:
        raise WrongType(f"{what} must be an integer, not {value!r}", code=code) from None
    if not low <= number <= high:
        rule = "must not be negative" if number < low == 0 and high >= UINT32_MAX else f"must be from {low} to {high}"
        raise InvalidArgument(f"{what} {rule}, but it is {number}", code=code)
    return number


def member(kind: type[_Enum], value: Any, what: object) -> _Enum:
    """`value` as a member of an enum of `asc`, if it is one, or the number of one. `what` names it in the error."""
    if type(value) is kind:
        return value
    if not isinstance(value, IntEnum) or type(value).__name__ == kind.__name__:
        try:
            return kind(value)
        except ValueError:
            pass
    raise InvalidArgument(f"{what} must be a member of asc.{kind.__name__}, not {value!r}")


def c_int(value: Any, what: str) -> int:
    return whole_number(value, what, -INT32_MAX - 1, INT32_MAX)


def true_or_false(value: Any, what: str) -> bool:
    """A switch, which may be 0 or 1 too. Text such as "no" would quietly count as true."""
    if getattr(value, "ndim", 0) or value not in (False, True):
        raise WrongType(f"{what} must be True or False, not {value!r}")
    return bool(value)
