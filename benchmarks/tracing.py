"""What PYSHMEM_TRACE costs: the vector add and the allgather launch, traced against plain.

The model and the file come once, when the job ends, so each workload is shown without and with them.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import Scoreboard, mpis

RANKS, ROUNDS = 8, 3


def in_turns(measure: Callable[[], float], path: str) -> dict[str, list[float]]:
    """For a plain world and a traced one: the best microseconds, and the seconds of the run and of its finalize."""
    import pyshmem as shmem

    figures: dict[str, list[list[float]]] = {"plain": [], "traced": []}
    for _ in range(ROUNDS):
        for name, trace in (("plain", None), ("traced", path)):
            shmem.init(trace=trace)
            began = time.perf_counter()
            best = measure()
            ran = time.perf_counter()
            shmem.finalize()
            figures[name].append([best, ran - began, time.perf_counter() - ran])
    return {name: [min(column) for column in zip(*rows, strict=True)] for name, rows in figures.items()}


def run_ranks(workload: str, path: str) -> None:
    import numpy as np
    from allgather_launch import best_launch
    from mpi4py import MPI
    from vector_add import SMALL_TILE, TILES_PER_CORE, Workload, best

    def add() -> float:
        work = Workload(np.float32, TILES_PER_CORE, SMALL_TILE)
        return best(work.kernel, rounds=30)[0] / work.tiles * 1e6

    figures = in_turns(add if workload == "add" else best_launch, path)
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(figures))


def main() -> None:
    board = Scoreboard()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        for workload, ranks, what in (("add", 1, "a tile of the vector add"), ("gather", RANKS, "an allgather launch")):
            (plain, *whole_plain), (traced, *whole_traced) = mpis()[0].result(ranks, __file__, workload, path).values()
            board.at_most(f"traced over plain, {what}", traced / plain, 2.5, f"{traced:.1f} / {plain:.1f} us")
            with_file, without = sum(whole_traced), sum(whole_plain)
            detail = f"{with_file:.2f} / {without:.2f} s, {path.stat().st_size / 2**20:.0f} MiB"
            board.at_most("  the same, with the model and the file", with_file / without, 2.5, detail)
    board.finish()


if __name__ == "__main__":
    run_ranks(*sys.argv[1:]) if sys.argv[1:] else main()
