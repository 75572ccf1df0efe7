"""Seeds: what they cost, whether they replay while the machine is busy, and how soon they find a rare order."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from harness import Scoreboard, mpis, seconds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

SEEDS, RUNS, PLAIN_RUNS, MOST_SEEDS = 20, 20, 20, 200


def replays() -> dict[str, tuple[bool, int]]:
    """For each program: whether every seed gave one result, and how many results the seeds gave."""
    from mpi4py import MPI
    from support.orders import ORDERED, outcome

    found = {}
    for name, program in ORDERED.items():
        results = [
            {repr(MPI.COMM_WORLD.allgather(outcome(program, seed))) for _ in range(RUNS)} for seed in range(SEEDS)
        ]
        found[name] = all(len(each) == 1 for each in results), len(set().union(*results))
    return found


def searches() -> dict[str, tuple[bool, int | None]]:
    """For each bug: whether it shows with no seed, and the first seed that finds it."""
    from support.orders import RARE_BUGS, first_seed_that_fails

    return {
        name: (
            first_seed_that_fails(bug, [None] * PLAIN_RUNS) is not None,
            first_seed_that_fails(bug, range(1, MOST_SEEDS + 1)),
        )
        for name, bug in RARE_BUGS.items()
    }


def main() -> None:
    mpi, board = mpis()[0], Scoreboard()

    def allgather(*flags: str) -> float:
        command = [mpi.python, "-m", "pyshmem", "run", "-n", "8", *flags, "-m", "pyshmem.examples.allgather"]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    plain, seeded = map(min, zip(*[(allgather(), allgather("--seed", str(seed))) for seed in range(3)], strict=True))
    board.at_most("the 8-PE allgather, seeded over plain", seeded / plain, 3, f"{seeded:.2f} / {plain:.2f} s")

    bugs = mpi.result(3, __file__, "searches")
    missed = {name: seed or sys.maxsize for name, (is_plain, seed) in bugs.items() if not is_plain}
    board.at_least(f"bugs that {PLAIN_RUNS} runs with no seed miss", len(missed), 10, f"of {len(bugs)}")
    board.at_most("  most seeds to find one", max(missed.values()), MOST_SEEDS, f"{sorted(missed.values())}")
    print(f"# The median is {statistics.median(missed.values()):g} seeds.")

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            programs = mpi.result(3, __file__, "replays")
        finally:
            load.kill()
    exact = [name for name, (is_exact, results) in programs.items() if is_exact and results > 1]
    counts = sorted(results for _, results in programs.values())
    board.at_least(f"programs with one result a seed, in {RUNS} runs under load", len(exact), 10, f"results: {counts}")
    board.finish()


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        import pyshmem

        pyshmem.init(chip="950")
        figures = {"replays": replays, "searches": searches}[sys.argv[1]]()
        if pyshmem.my_pe() == 0:
            print(json.dumps(figures))
