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
    return limit_blas(max(1, min(len(os.sched_getaffinity(0)), (os.cpu_count() or 1) // n_pes)))


def limit_blas(most: int) -> Undo:
    before = [(library, threads) for library in blas_libraries() if (threads := library.num_threads) > most]
    for library, _ in before:
        library.set_num_threads(most)
    return lambda: [library.set_num_threads(threads) for library, threads in before]
