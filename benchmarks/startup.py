"""The allgather command against bare MPI start-up, and a rank's memory with the default heap."""

import statistics
from functools import partial

from harness import Scoreboard, compile_package, mpis, seconds

RANKS, REPEATS = 8, 7
EXAMPLE = ("-m", "pyshmem.examples.allgather")
BARE = ("-c", "import numpy; from mpi4py import MPI")
PEAK_MEMORY = """
import resource
from pyshmem.examples import allgather
assert allgather.main() == 0
from mpi4py import MPI
peak = MPI.COMM_WORLD.reduce(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, MPI.MAX)
if peak:
    print(peak * 1024 / 1e6)
"""


def main() -> None:
    compile_package()
    board = Scoreboard()
    for mpi in mpis():
        pairs = [[seconds(partial(mpi.run, RANKS, *command)) for command in (EXAMPLE, BARE)] for _ in range(REPEATS)]
        ours, bare = map(statistics.median, zip(*pairs, strict=True))
        times = f"{ours:.2f} s, {bare:.2f} s"
        board.at_most(f"{mpi.name}: allgather command / bare start-up", ours / bare, 1.15, times)
        board.at_most(f"{mpi.name}: peak resident MB of a rank", mpi.result(RANKS, "-c", PEAK_MEMORY), 80)
    board.finish()


if __name__ == "__main__":
    main()
