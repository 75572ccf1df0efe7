"""The queue-based vector add, against Triton's interpreter and against bare NumPy.

The kernel has the usual shape: three double-buffered queues, and a device function for each stage.
"""

import tracemalloc
from collections.abc import Callable

import numpy as np
from harness import Scoreboard, peer_microseconds, seconds

from pyshmem.device import asc

CORES, TILES_PER_CORE, SMALL_TILE = 8, 64, 128
LARGE_TILE_BYTES, LARGE_ARRAY_BYTES = 32 << 10, 32 << 20


@asc.jit
def add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int, tile: int) -> None:
    first = asc.get_block_idx() * tiles * tile
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    z_gm.set_global_buffer(z + first)
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 2)
    for queue in (x_queue, y_queue, z_queue):
        pipe.init_buffer(queue, 2, tile * x.dtype.sizeof())
    for step in range(tiles):
        copy_in(step, x_gm, y_gm, x_queue, y_queue, tile)
        compute(z_gm, x_queue, y_queue, z_queue, tile)
        copy_out(step, z_gm, z_queue, tile)


@asc.jit
def copy_in(step, x_gm, y_gm, x_queue, y_queue, tile):
    x_local, y_local = x_queue.alloc_tensor(x_gm.dtype), y_queue.alloc_tensor(y_gm.dtype)
    asc.data_copy(x_local, x_gm[step * tile :], tile)
    asc.data_copy(y_local, y_gm[step * tile :], tile)
    x_queue.enque(x_local)
    y_queue.enque(y_local)


@asc.jit
def compute(z_gm, x_queue, y_queue, z_queue, tile):
    x_local, y_local = x_queue.deque(z_gm.dtype), y_queue.deque(z_gm.dtype)
    z_local = z_queue.alloc_tensor(z_gm.dtype)
    asc.add(z_local, x_local, y_local, tile)
    z_queue.enque(z_local)
    x_queue.free_tensor(x_local)
    y_queue.free_tensor(y_local)


@asc.jit
def copy_out(step, z_gm, z_queue, tile):
    z_local = z_queue.deque(z_gm.dtype)
    asc.data_copy(z_gm[step * tile :], z_local, tile)
    z_queue.free_tensor(z_local)


class Workload:
    def __init__(self, dtype: type, tiles_per_core: int, tile: int) -> None:
        self.tiles, self.tile = CORES * tiles_per_core, tile
        self.x, self.y = np.random.default_rng(0).random((2, self.tiles * tile), np.float32).astype(dtype)
        self.z = np.zeros_like(self.x)
        self.kernel()
        assert np.array_equal(self.z, self.x + self.y)

    def kernel(self) -> None:
        add_kernel[CORES](self.x, self.y, self.z, self.tiles // CORES, self.tile)

    def numpy(self) -> None:
        """The same two copies in, add and copy out, with nothing else."""
        x, y, z, tile = self.x, self.y, self.z, self.tile
        x_local, y_local, z_local = np.empty((3, tile), x.dtype)
        for start in range(0, x.size, tile):
            x_local[:] = x[start : start + tile]
            y_local[:] = y[start : start + tile]
            np.add(x_local, y_local, z_local)
            z[start : start + tile] = z_local

    def peak_bytes(self) -> int:
        tracemalloc.start()
        self.kernel()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak


def best(*works: Callable[[], None], rounds: int) -> list[float]:
    """The least time of each, measured in turns."""
    return list(np.min([[seconds(work) for work in works] for _ in range(rounds)], axis=0))


def main() -> None:
    board = Scoreboard()
    small, longer, small_half = (
        Workload(dtype, scale * TILES_PER_CORE, SMALL_TILE)
        for dtype, scale in [(np.float32, 1), (np.float32, 10), (np.float16, 1)]
    )
    triton = peer_microseconds("triton_add.py", *map(str, (CORES, TILES_PER_CORE, SMALL_TILE)))
    once, tenfold, halves = best(small.kernel, longer.kernel, small_half.kernel, rounds=30)
    ours = once / small.tiles * 1e6
    board.at_least(
        "Triton's time over ours, 128-float tiles", triton / ours, 50, f"{triton:.0f} / {ours:.2f} us a tile"
    )
    board.at_most("time for ten times the tiles, over the time for one", tenfold / once, 11)
    few, many = small.peak_bytes(), longer.peak_bytes()
    board.at_most("peak memory for ten times the tiles, over that for one", many / few, 1.1, f"{many} / {few} bytes")
    board.at_most("float16's time over float32's, 128-element tiles", halves / once, 1)

    tiles_per_core = LARGE_ARRAY_BYTES // LARGE_TILE_BYTES // CORES
    large, large_half = (Workload(dtype, tiles_per_core, LARGE_TILE_BYTES // 4) for dtype in (np.float32, np.float16))
    ours, numpy, halves = best(large.kernel, large.numpy, large_half.kernel, rounds=7)
    detail = f"{ours * 1e3:.1f} / {numpy * 1e3:.1f} ms"
    board.at_most("our time over bare NumPy's, 32 KiB tiles of 32 MiB arrays", ours / numpy, 3, detail)
    board.at_most("float16's time over float32's, 8192-element tiles", halves / ours, 1)
    board.finish()


if __name__ == "__main__":
    main()
