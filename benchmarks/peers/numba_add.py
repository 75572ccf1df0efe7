"""Prints the microseconds that Numba's CUDA simulator takes for each thread of an add: numba_add.py BLOCKS THREADS."""

import os
import sys
import time

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

import numpy as np
from numba import cuda


@cuda.jit
def add_delta(values, delta):
    values[cuda.grid(1)] += delta


blocks, threads = map(int, sys.argv[1:])
values, times = np.zeros(blocks * threads, np.float32), []
for _ in range(3):
    began = time.perf_counter()
    add_delta[blocks, threads](values, 2.5)
    times.append(time.perf_counter() - began)
assert (values == 2.5 * len(times)).all()
print(min(times) / values.size * 1e6)
