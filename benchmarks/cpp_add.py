"""The queue-based vector add in C++, against its twin in Python, and the time to compile and to load it."""

import os
import sys
import tempfile

import numpy as np
from harness import HERE, Scoreboard, output_of
from vector_add import CORES, SMALL_TILE, TILES_PER_CORE, Workload, best

from pyshmem import cpp

SOURCE = HERE / "cpp_add.cpp"
# In a new process that has used pyshmem already, as a test has. It includes the import of the C++ front end.
LOAD = """
import sys, time, pyshmem
from pyshmem.device import asc
asc.jit(lambda: None)[1]()
began = time.perf_counter()
pyshmem.cpp.load(sys.argv[1])
print(time.perf_counter() - began)
"""


def seconds_to_load() -> float:
    return float(output_of([sys.executable, "-c", LOAD, str(SOURCE)]))


def main() -> None:
    board, first, again = Scoreboard(), [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
            first.append(seconds_to_load())
            again.append(seconds_to_load())
    board.at_most("seconds to compile and load, with an empty cache", min(first), 2)
    board.at_most("seconds to load from the cache", min(again), 0.2)

    python = Workload(np.float32, TILES_PER_CORE, SMALL_TILE)
    for flags in ([], ["-O2"]):
        with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
            add, z = cpp.load(SOURCE, flags=flags).add[CORES], np.zeros_like(python.z)
        arguments = python.x, python.y, z, TILES_PER_CORE, SMALL_TILE
        ours, twins = best(lambda: add(*arguments), python.kernel, rounds=30)  # noqa: B023
        assert np.array_equal(z, python.z)
        detail = f"{ours / python.tiles * 1e6:.2f} / {twins / python.tiles * 1e6:.2f} us a tile"
        board.at_most(
            f"C++'s time over Python's, 128-float tiles, {' '.join(flags) or 'no flags'}", ours / twins, 1, detail
        )
    board.finish()


if __name__ == "__main__":
    main()
