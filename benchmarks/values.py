"""What the trap and the history cost: the 8-PE allgather launch against a plain one. The vector add has no target."""

import json
import sys
from collections.abc import Callable

from harness import Scoreboard, mpis

RANKS, ROUNDS = 8, 2
SETTINGS: dict[str, dict[str, object]] = {
    "plain": {},
    "trap": {"trap": "nan,inf,overflow"},
    "history": {"history": True},
}
TARGETS = {"trap": 1.5, "history": 5}


def in_turns(measure: Callable[[], float]) -> dict[str, float]:
    """The best microseconds under each setting. Each has a world of its own."""
    import pyshmem as shmem

    best = dict.fromkeys(SETTINGS, float("inf"))
    for _ in range(ROUNDS):
        for name, settings in SETTINGS.items():
            shmem.init(**settings)
            best[name] = min(best[name], measure())
            shmem.finalize()
    return best


def run_ranks(workload: str) -> None:
    import numpy as np
    from allgather_launch import best_launch
    from mpi4py import MPI
    from vector_add import SMALL_TILE, TILES_PER_CORE, Workload, best

    def add() -> float:
        work = Workload(np.float32, TILES_PER_CORE, SMALL_TILE)
        return best(work.kernel, rounds=5)[0] / work.tiles * 1e6

    figures = in_turns(add if workload == "add" else best_launch)
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(figures))


def main() -> None:
    board, gather, add = Scoreboard(), mpis()[0].result(RANKS, __file__, "gather"), mpis()[0].result(1, __file__, "add")
    for name, target in TARGETS.items():
        detail = f"{gather[name]:.0f} / {gather['plain']:.0f} us"
        board.at_most(f"{name} over plain, an allgather launch", gather[name] / gather["plain"], target, detail)
        print(
            f"  a tile of the vector add: {add[name] / add['plain']:.1f} times, {add[name]:.1f} / {add['plain']:.1f} us"
        )
    board.finish()


if __name__ == "__main__":
    run_ranks(*sys.argv[1:]) if sys.argv[1:] else main()
