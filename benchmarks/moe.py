"""MoE dispatch and combine at a decode step's size, against mpi4py's Alltoallv; and the whole moe_layer example.

MPI moves the bytes that cross PEs in ours: a token goes once to each PE that has any of its experts, and a row comes
back for each choice. Its buffers are packed beforehand, so it sorts nothing by expert and sums nothing.
"""

import io
import json
import resource
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from harness import Scoreboard, mpis

RANKS, REPEATS = 8, 5
SIZES = SimpleNamespace(tokens=128, hidden=7168, top_k=8, experts=256, width=128)  # the example's experts narrow to 128
EXPERTS_PER_PE = SIZES.experts // RANKS


def best_seconds(work: Callable[[], object], spoil: Callable[[], object], verify: Callable[[], object]) -> float:
    """From a barrier until the slowest rank is done. The first run touches the pages, and does not count."""
    from mpi4py import MPI

    times = []
    for _ in range(1 + REPEATS):
        spoil()
        MPI.COMM_WORLD.Barrier()
        began = time.monotonic()
        work()
        ended = time.monotonic()
        times.append(MPI.COMM_WORLD.allreduce(ended, MPI.MAX) - MPI.COMM_WORLD.allreduce(began, MPI.MIN))
    verify()
    return min(times[1:])


def memory_mib() -> list[float]:
    """The largest peak of a rank, which counts the pages of peers' heaps that it touched, and the job's use now."""
    from mpi4py import MPI

    share = int(Path("/proc/self/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [MPI.COMM_WORLD.allreduce(peak, MPI.MAX) / 1024, MPI.COMM_WORLD.allreduce(share) / 1024]


def with_mpi() -> Any:
    import numpy as np
    from mpi4py import MPI

    from pyshmem.examples.moe_layer import inputs_of

    comm, (x, expert_ids, _) = MPI.COMM_WORLD, inputs_of(MPI.COMM_WORLD.rank, SIZES)
    choices = np.stack([(expert_ids // EXPERTS_PER_PE == pe).sum(axis=1) for pe in range(RANKS)])  # [pe, token]
    tokens = x.view(np.uint16)[np.nonzero(choices)[1]]
    repeats = comm.alltoall([row[row > 0] for row in choices])
    there = np.count_nonzero(choices, axis=1) * SIZES.hidden, [len(each) * SIZES.hidden for each in repeats]
    back = [each.sum() * SIZES.hidden for each in repeats], choices.sum(axis=1) * SIZES.hidden
    arrived = np.empty((sum(map(len, repeats)), SIZES.hidden), np.uint16)
    comm.Alltoallv([tokens, there[0]], [arrived, there[1]])
    rows, returned = (
        arrived.repeat(np.concatenate(repeats), axis=0),
        np.empty((expert_ids.size, SIZES.hidden), np.uint16),
    )

    def work() -> None:
        comm.Alltoallv([tokens, there[0]], [arrived, there[1]])
        comm.Alltoallv([rows, back[0]], [returned, back[1]])

    def verify() -> None:
        assert np.array_equal(returned, tokens.repeat(choices[choices > 0], axis=0))

    return best_seconds(work, lambda: returned.fill(0), verify)


def with_pyshmem() -> Any:
    import numpy as np

    import pyshmem as shmem
    from pyshmem import ops
    from pyshmem.examples.moe_layer import inputs_of

    x, expert_ids, weights = inputs_of(shmem.my_pe(), SIZES)
    routes, workspace = ops.MoeRoutes(EXPERTS_PER_PE, SIZES.top_k, SIZES.tokens), ops.Workspace()
    rows, y = np.empty((routes.most_rows, SIZES.hidden), np.float16), np.empty_like(x)
    memory = []

    def work() -> None:
        ops.moe_dispatch(rows, x, expert_ids, routes, workspace=workspace)
        ops.moe_combine(y, rows, weights, routes, workspace=workspace)

    def spoil() -> None:
        rows[: routes.offsets[-1]] = y[:] = 0

    def verify() -> None:
        memory.extend(memory_mib())
        assert np.allclose(y, x, rtol=1e-3)  # the experts change nothing, and a token's weights add up to 1
        sources, tokens, slots = routes.origins[: routes.offsets[-1]].T
        experts = shmem.my_pe() * EXPERTS_PER_PE + np.arange(EXPERTS_PER_PE).repeat(np.diff(routes.offsets))
        for pe in range(RANKS):
            its_x, its_ids, _ = inputs_of(pe, SIZES)
            (found,) = np.nonzero(sources == pe)
            assert np.array_equal(rows[found].view(np.uint16), its_x[tokens[found]].view(np.uint16))
            assert np.array_equal(experts[found], its_ids[tokens[found], slots[found]])

    return [best_seconds(work, spoil, verify), *memory]


def whole_example() -> Any:
    from pyshmem.examples import moe_layer

    with redirect_stdout(io.StringIO()):
        assert moe_layer.main([f"--{name.replace('_', '-')}={size}" for name, size in vars(SIZES).items()]) == 0
    return memory_mib()[0]


def main() -> None:
    board, first = Scoreboard(), mpis()[0]
    theirs = {mpi.name: mpi.result(RANKS, __file__, "with_mpi") for mpi in mpis()}
    ours, peak, in_all = first.result(RANKS, __file__, "with_pyshmem")
    times = ", ".join(f"{name} {1e3 * seconds:.0f} ms" for name, seconds in {"ours": ours, **theirs}.items())
    board.at_most("dispatch + combine / Alltoallv there and back", ours / min(theirs.values()), 8, times)
    print(f"# Dispatch and combine: {in_all:.0f} MiB for all {RANKS} ranks; the largest peaks at {peak:.0f} MiB.")
    began = time.perf_counter()
    peak = first.result(RANKS, __file__, "whole_example")
    print(
        f"# moe_layer with experts of {SIZES.hidden} x {SIZES.width}: {time.perf_counter() - began:.1f} s from mpirun "
        f"to exit, with its inputs and NumPy's check; the largest rank peaks at {peak:.0f} MiB."
    )
    board.finish()


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        from mpi4py import MPI

        result = {part.__name__: part for part in (with_mpi, with_pyshmem, whole_example)}[sys.argv[1]]()
        if MPI.COMM_WORLD.rank == 0:
            print(json.dumps(result))
