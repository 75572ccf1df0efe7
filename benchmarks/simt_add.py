"""The time for each thread of a SIMT add, against Numba's CUDA simulator. Launches are included."""

import numpy as np
from harness import Scoreboard, peer_microseconds, seconds

from pyshmem.device import pypto as pl

BLOCKS, THREADS, ROUNDS = 16, 256, 30


@pl.jit(mode="simt", max_threads=THREADS)
def in_global_memory(data: pl.Tensor[[BLOCKS, THREADS], pl.DT_FP32], delta: pl.DT_FP32):
    data[pl.simt.block_idx().x, pl.simt.thread_idx().x] += delta


@pl.vector_function(mode="simt", max_threads=THREADS)
def add_to_tile(tile, delta: pl.DT_FP32):
    tile[0, pl.simt.thread_idx().x] += delta


@pl.jit()
def through_a_tile(data: pl.Tensor[[BLOCKS, THREADS], pl.DT_FP32], delta: pl.DT_FP32):
    tile = pl.make_tile(pl.TileType([1, THREADS], pl.DT_FP32), addr=0)
    with pl.section_vector():
        pl.load(tile, data, [pl.get_block_idx(), 0])
        pl.system.sync_src(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)
        pl.system.sync_dst(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)
        add_to_tile[THREADS](tile, delta)
        pl.system.sync_src(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
        pl.system.sync_dst(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
        pl.store(data, tile, [pl.get_block_idx(), 0])


def microseconds_per_thread(launch) -> float:
    data = np.zeros((BLOCKS, THREADS), np.float32)
    best = min(seconds(lambda: launch(data, 2.5)) for _ in range(ROUNDS))
    assert (data == 2.5 * ROUNDS).all()
    return best / data.size * 1e6


def main() -> None:
    board, numba = Scoreboard(), peer_microseconds("numba_add.py", str(BLOCKS), str(THREADS))
    launches = {"in global memory": in_global_memory[BLOCKS, THREADS], "through a tile": through_a_tile[BLOCKS]}
    for how, launch in launches.items():
        ours = microseconds_per_thread(launch)
        board.at_least(
            f"Numba's time over ours, SIMT add {how}", numba / ours, 100, f"{numba:.0f} / {ours:.2f} us a thread"
        )
    board.finish()


if __name__ == "__main__":
    main()
