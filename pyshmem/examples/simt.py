"""An add and a histogram, written for SIMT threads in PyPTO Pro.

    python -m pyshmem.examples.simt --length 100003 --bins 64

The add is a pure SIMT kernel: a grid of threads that work on global memory, an element each. In the histogram, each
vector core counts its share into a tile with atomics, and then adds that tile to the result with an atomic store.
"""

# PyPTO's annotations are values, not types.
# mypy: disable-error-code="type-arg, valid-type, untyped-decorator"

import argparse
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import pypto as pl
from pyshmem.examples.vector_add import positive

THREADS, MOST_BLOCKS, MOST_BINS = 256, 1024, 1024


@pl.jit(mode="simt", max_threads=THREADS)
def add_kernel(x: pl.Ptr[pl.DT_FP32], y: pl.Ptr[pl.DT_FP32], z: pl.Ptr[pl.DT_FP32], length: pl.DT_INT64) -> None:
    first = pl.simt.block_idx().x * THREADS + pl.simt.thread_idx().x
    for i in pl.range(first, length, pl.simt.grid_dim().x * THREADS):
        z[i] = x[i] + y[i]


@pl.vector_function(mode="simt", max_threads=THREADS)
def count_values(counts: Any, values: pl.Ptr[pl.DT_INT32], length: pl.DT_INT64) -> None:
    first = pl.simt.block_idx().x * THREADS + pl.simt.thread_idx().x
    for i in pl.range(first, length, pl.simt.grid_dim().x * THREADS):
        pl.simt.atomic_add(counts[0, values[i]], 1)


@pl.jit()
def histogram_kernel(
    values: pl.Ptr[pl.DT_INT32], result: pl.Tensor[[1, pl.DYNAMIC], pl.DT_INT32], length: pl.DT_INT64
) -> None:
    # A tile from a group has a mutex, which orders the pipes that use it.
    kind = pl.TileType(shape=[1, MOST_BINS], dtype=pl.DT_INT32, target_memory=pl.MemorySpace.Vec)
    counts = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.set_validshape(counts, [1, result.shape[1]])
        pl.expands(counts, 0)
        count_values[THREADS](counts, values, length)
        pl.store(result, counts, [0, 0], atomic=pl.AtomicType.AtomicAdd)


def add(x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    z = np.empty_like(x)
    add_kernel[min(-(-x.size // THREADS), MOST_BLOCKS), THREADS](x, y, z, x.size)
    return z


def histogram(values: NDArray[np.int32], bins: int, cores: int = 8) -> NDArray[np.int32]:
    result = np.zeros((1, bins), np.int32)
    histogram_kernel[cores](values, result, values.size)
    return result.ravel()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--length", type=positive, default=100_003, help="elements in each array")
    parser.add_argument("--bins", type=positive, default=64, help=f"at most {MOST_BINS}")
    parser.add_argument("--cores", type=positive, default=8, help="vector cores for the histogram")
    options = parser.parse_args()
    if options.bins > MOST_BINS:
        parser.error(f"there may be at most {MOST_BINS} bins")

    random = np.random.default_rng(0)
    x, y = random.random((2, options.length), np.float32)
    values = random.integers(options.bins, size=options.length, dtype=np.int32)
    expected = np.bincount(values, minlength=options.bins)
    differences = {
        f"add: {options.length} float32 elements": add(x, y) != x + y,
        f"histogram: {options.length} values in {options.bins} bins": histogram(values, options.bins, options.cores)
        != expected,
    }
    for what, differs in differences.items():
        print(
            f"{what}: {f'{differs.sum()} values differ from NumPy' if differs.any() else 'every value matches NumPy'}"
        )
    return int(any(differs.any() for differs in differences.values()))


if __name__ == "__main__":
    sys.exit(main())
