"""Running programs that were written for the vendor's packages. Nothing is patched until `enable()` is called."""

import sys

from pyshmem.compat._imports import CompatFinder

__all__ = ["enable", "is_enabled"]


def enable() -> None:
    """Make `asc`, `pypto_pro`, `shmem` and `torch_npu` importable, and map torch's npu to the CPU, for good."""
    if not is_enabled():
        sys.meta_path.insert(0, CompatFinder())
        if "torch" in sys.modules:
            CompatFinder.adapt_torch()


def is_enabled() -> bool:
    return any(isinstance(finder, CompatFinder) for finder in sys.meta_path)
