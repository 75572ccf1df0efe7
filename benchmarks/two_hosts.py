"""A 1 MiB allgather across two hosts, against MPI's own. The hosts are network namespaces, so this needs root."""

import json
import statistics
import sys
from pathlib import Path

from harness import HERE, Scoreboard, mpis, output_of, seconds

BLOCK_BYTES = 1 << 20
ROUNDS = 15


def measure() -> None:
    """On the ranks. The two libraries take turns, and a round's time is that of its slowest rank."""
    import numpy as np
    from mpi4py import MPI

    import pyshmem as shmem

    comm, me, n = MPI.COMM_WORLD, shmem.my_pe(), shmem.n_pes()
    source, target = shmem.full(BLOCK_BYTES, me + 1, np.uint8), shmem.zeros(n * BLOCK_BYTES, np.uint8)
    assert shmem.ptr(source, (me + n // 2) % n) is None, "the PEs are on one host"
    plain_source, plain_target = np.array(source), np.array(target)
    calls = {
        "pyshmem": lambda: shmem.allgather(target, source),
        "mpi": lambda: comm.Allgather(plain_source, plain_target),
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            seconds(call, 3)
            times[name].append(comm.allreduce(seconds(call, 100 // n**2), MPI.MAX))
    assert np.array_equal(target, plain_target)
    if me == 0:
        print(json.dumps({name: 1e6 * statistics.median(rounds) for name, rounds in times.items()}))


def main() -> None:
    sys.path.append(str(HERE.parent / "tests"))
    from support.namespaces import Unavailable, two_hosts

    scores = Scoreboard()
    try:
        with two_hosts() as hosts:
            for per_host in (1, 2):
                results = {}
                for mpi in mpis():
                    command = hosts.command(mpi.command(1)[0], per_host, mpi.python, Path(__file__).resolve(), "ranks")
                    results[mpi.name] = json.loads(output_of(command).splitlines()[-1])
                best = min(result["mpi"] for result in results.values())
                for name, result in results.items():
                    scores.at_most(
                        f"1 MiB allgather, 2 hosts of {per_host}, over {name}: time / faster MPI's",
                        result["pyshmem"] / best,
                        1.3,
                        f"{result['pyshmem']:.0f} us; {name} itself {result['mpi']:.0f} us",
                    )
    except Unavailable as reason:
        print(f"# Skipped, as two hosts cannot be made: {reason}")
    scores.finish()


if __name__ == "__main__":
    measure() if sys.argv[1:] == ["ranks"] else main()
