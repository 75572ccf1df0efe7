"""Vector instructions."""

import numpy as np

from pyshmem.device.asc._tensors import LocalTensor
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.machine.pipes import V

__all__ = ["add"]


def add(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int) -> None:
    for tensor in (dst, src0, src1):
        require_aligned("add", tensor.pointer)
    reads = src0.pointer.region(count), src1.pointer.region(count)
    running_core().issue("add", V, np.add, reads, (dst.pointer.region(count),))
