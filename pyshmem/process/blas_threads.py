"""Fewer threads for NumPy's BLAS. Left alone, every PE's matmul would start a thread for every CPU."""

import os
from functools import cache
from typing import Any


@cache
def blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def share_cpus(n_pes: int) -> None:
    """Keep to one PE's share of this host."""
    share = max(1, min(len(os.sched_getaffinity(0)), (os.cpu_count() or 1) // n_pes))
    for library in blas_libraries():
        library.set_num_threads(min(library.num_threads, share))
