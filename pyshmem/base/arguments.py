"""Checks on the plain arguments of public calls."""

from typing import Any

from pyshmem.errors import WrongType
from pyshmem.native.helpers import whole_number

__all__ = [
    "UINT8_MAX",
    "UINT12_MAX",
    "UINT16_MAX",
    "UINT32_MAX",
    "UINT64_MAX",
    "INT32_MAX",
    "c_int",
    "true_or_false",
    "whole_number",
]

UINT8_MAX, UINT12_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX = (2**bits - 1 for bits in (8, 12, 16, 32, 64))
INT32_MAX = 2**31 - 1


def c_int(value: Any, what: str) -> int:
    return whole_number(value, what, -INT32_MAX - 1, INT32_MAX)


def true_or_false(value: Any, what: str) -> bool:
    """A switch, which may be 0 or 1 too. Text such as "no" would quietly count as true."""
    if getattr(value, "ndim", 0) or value not in (False, True):
        raise WrongType(f"{what} must be True or False, not {value!r}")
    return bool(value)
