"""Checks on the plain arguments of public calls."""

from operator import index
from typing import Any

from pyshmem.errors import InvalidArgument, WrongType

UINT32_MAX, UINT64_MAX = 2**32 - 1, 2**64 - 1


def whole_number(value: Any, what: str, low: int = 0, high: int = UINT64_MAX, code: int | None = None) -> int:
    """`value` as an int, if it is an integer from `low` to `high`. `what` names it in the error."""
    try:
        number = index(value)
    except TypeError:
        raise WrongType(f"{what} must be an integer, not {value!r}", code=code) from None
    if not low <= number <= high:
        rule = "must not be negative" if number < low == 0 and high >= UINT32_MAX else f"must be from {low} to {high}"
        raise InvalidArgument(f"{what} {rule}, but it is {number}", code=code)
    return number
