"""Barrier, collectives and puts against the faster MPI, through `pyshmem bench --compare mpi`.

Each ratio comes from one job that times both libraries in turn. Of the MPIs, the one with the lower ratio counts.
Give a factor between sizes, such as 8, for a quicker look.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from harness import Scoreboard, mpis, seconds

MIB = 1 << 20
MEAN_TARGETS = {2: 5, 8: 4.5}  # by the number of PEs


def against_mpi(n: int, collective: str, *flags: object) -> list[tuple[float, float]]:
    """For each size: MPI's time over ours, and our microseconds."""
    sweeps = []
    for mpi in mpis():
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "result.json")
            mpi.run(n, "-m", "pyshmem.bench", collective, "--compare", "mpi", "--json", result, *flags)
            rows = json.loads(result.read_text())["results"]
        sweeps.append([(row["mpi"]["time_us"] / row["time_us"], row["time_us"]) for row in rows])
    return [min(size) for size in zip(*sweeps, strict=True)]


def sweep(board: Scoreboard, n: int, collective: str, factor: int) -> None:
    """A size is what one PE contributes, or in alltoall what it sends to each PE."""
    blocks = 1 if collective == "allreduce" else n
    found = against_mpi(n, collective, "-b", 8 * blocks, "-e", 16 * MIB * blocks, "-f", factor)
    ratios = {8 * factor**step: ratio for step, (ratio, _) in enumerate(found)}
    mean = geometric_mean(ratio for size, ratio in ratios.items() if size <= MIB)
    worst = min(ratios, key=ratios.__getitem__)
    each = " ".join(f"{ratio:.1f}" for ratio in ratios.values())
    board.at_least(f"{collective}, {n} PEs: geometric mean, 8 B to 1 MiB", mean, MEAN_TARGETS[n], each)
    board.at_least(f"{collective}, {n} PEs: worst size up to 16 MiB", ratios[worst], 1, f"at {worst} B")


def time_long_put() -> None:
    """Runs on two ranks."""
    import numpy as np

    import pyshmem as shmem

    window, source, plain = shmem.ones(16 * MIB, np.uint8), np.ones(16 * MIB, np.uint8), np.ones(16 * MIB, np.uint8)

    def put() -> None:
        shmem.put(window, source, 1)
        shmem.quiet()

    if shmem.my_pe() == 0:
        print(median(seconds(put, 10) / seconds(lambda: np.copyto(plain, source), 10) for _ in range(21)))


def main(factor: int) -> None:
    board = Scoreboard()
    for n in MEAN_TARGETS:
        ((ratio, ours),) = against_mpi(n, "barrier")
        board.at_least(f"barrier, {n} PEs", ratio, 2, f"{ours:.2f} us")
    ((ratio, ours),) = against_mpi(2, "put", "-b", 8, "-e", 8)
    board.at_least("8-byte put with quiet, against Win.Put with Flush", ratio, 3, f"{ours:.2f} us")
    board.at_most("time of a 16 MiB put / np.copyto", mpis()[0].result(2, __file__, "--ranks"), 1.1)
    for n in MEAN_TARGETS:
        for collective in ("allgather", "allreduce", "alltoall"):
            sweep(board, n, collective, factor)
    board.finish()


if __name__ == "__main__":
    time_long_put() if "--ranks" in sys.argv else main(int(sys.argv[1]) if sys.argv[1:] else 2)
