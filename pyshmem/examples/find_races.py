"""The checker finds a missing barrier in an allgather, and passes the program once it is there.

    python -m pyshmem.examples.find_races
    mpirun -n 4 python -m pyshmem.examples.find_races

Each PE clears its signals and launches the kernel of the allgather example. Nothing makes a fast PE's signal wait for
a slow PE's clearing, which would wipe it out. Most runs get the right answer, and are reported all the same.
"""

import sys

import numpy as np

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import DataRace
from pyshmem.examples.allgather import NUM, allgather_kernel

SIZE = 16  # int32 elements that each PE contributes


def allgather(with_barrier: bool) -> None:
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    context = host.aclshmem_get_context()
    blocks = shmem.empty((n_pes, SIZE), np.int32)
    signals = shmem.empty(n_pes, np.int32)
    mask = (np.arange(n_pes) == me).astype(np.int32)

    blocks[me] = me + NUM
    signals[:] = 0
    if with_barrier:
        host.aclshmem_barrier_all()  # the mend: no PE signals before every PE has cleared
    allgather_kernel[1](blocks.view(np.uint8), blocks[me].nbytes, context, mask, signals)

    np.testing.assert_array_equal(blocks[:, 0], np.arange(n_pes) + NUM)


def findings(with_barrier: bool) -> str:
    """What the checker says of one run, in a world of its own."""
    shmem.init(check=1)  # as PYSHMEM_CHECK=1 does for a whole program
    try:
        allgather(with_barrier)
        shmem.check()
    except DataRace as race:
        return str(race)
    finally:
        shmem.finalize()
    return ""


def both_runs() -> tuple[str, str]:
    shmem.finalize()
    return findings(with_barrier=False), findings(with_barrier=True)


def main() -> int:
    me, is_alone = shmem.my_pe(), shmem.n_pes() == 1
    before, after = shmem.launch(both_runs, n_pes=2)[0] if is_alone else both_runs()
    if me == 0:
        print(f"Without the barrier:\n\n{before or 'nothing found'}\n\nWith the barrier: {after or 'nothing found'}")
    return 0 if before and not after else 1


if __name__ == "__main__":
    sys.exit(main())
