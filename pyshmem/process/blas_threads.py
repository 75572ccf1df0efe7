"""Fewer threads for NumPy's BLAS. Left alone, every PE's matmul would start a thread for every CPU."""

import os
from functools import cache
from typing import Any

from pyshmem.process.patching import Undo


@cache
def blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def share_cpus(n_pes: int) -> Undo:
    """Keep to one PE's share of this host."""
    share = max(1, min(len(os.sched_getaffinity(0)), (os.cpu_count() or 1) // n_pes))
    before = [(library, library.num_threads) for library in blas_libraries()]
    for library, threads in before:
        library.set_num_threads(min(threads, share))
    return lambda: [library.set_num_threads(threads) for library, threads in before]
