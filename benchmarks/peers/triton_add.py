"""The vector add of ../vector_add.py in Triton's interpreter. Prints the microseconds that one tile takes.

python triton_add.py CORES TILES_PER_CORE TILE
"""

import os
import sys
import time

os.environ["TRITON_INTERPRET"] = "1"

import torch
import triton
import triton.language as tl


@triton.jit
def add_kernel(x, y, z, tiles: tl.constexpr, tile: tl.constexpr):
    for step in range(tiles):
        lanes = (tl.program_id(0) * tiles + step) * tile + tl.arange(0, tile)
        tl.store(z + lanes, tl.load(x + lanes) + tl.load(y + lanes))


def main() -> None:
    cores, tiles, tile = map(int, sys.argv[1:])
    x, y, z = (torch.rand(cores * tiles * tile) for _ in range(3))
    times = []
    for _ in range(3):
        began = time.perf_counter()
        add_kernel[(cores,)](x, y, z, tiles, tile)
        times.append(time.perf_counter() - began)
    assert torch.equal(z, x + y)
    print(min(times) / (cores * tiles) * 1e6)


if __name__ == "__main__":
    main()
