"""Checks on the plain arguments of public calls."""

from pyshmem.native.helpers import whole_number

__all__ = ["UINT32_MAX", "UINT64_MAX", "whole_number"]

UINT32_MAX, UINT64_MAX = 2**32 - 1, 2**64 - 1
