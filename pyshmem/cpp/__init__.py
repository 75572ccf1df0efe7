"""Kernels in C++: `load` compiles a source file, and gives its kernels."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.cpp._library import *
else:
    __getattr__, __dir__ = lazy_exports(__name__, ["._library"])
