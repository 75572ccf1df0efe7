"""Ascend C's high-level calls, spelled as in pyasc."""

from pyshmem.base.lazy import lazy_exports

__getattr__, __dir__ = lazy_exports(__name__, [])
