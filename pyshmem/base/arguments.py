"""Checks on the plain arguments of public calls."""

from typing import Any

from pyshmem.errors import WrongType
from pyshmem.native.helpers import whole_number

__all__ = ["UINT32_MAX", "UINT64_MAX", "true_or_false", "whole_number"]

UINT32_MAX, UINT64_MAX = 2**32 - 1, 2**64 - 1


def true_or_false(value: Any, what: str) -> bool:
    """A switch, which may be 0 or 1 too. Text such as "no" would quietly count as true."""
    if getattr(value, "ndim", 0) or value not in (False, True):
        raise WrongType(f"{what} must be True or False, not {value!r}")
    return bool(value)
