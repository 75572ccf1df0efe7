"""One launch of the allgather example's kernel, at 8 PEs and 4 KiB each, against Pallas's TPU interpreter."""

import sys
import time

from harness import Scoreboard, mpis, peer_microseconds

RANKS, BLOCK_BYTES, LAUNCHES, REPEATS = 8, 4096, 200, 5


def time_launches() -> None:
    """Runs on the ranks. Each timed round clears the signals and has a barrier, as the example's launch does."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import host
    from pyshmem.examples.allgather import allgather_kernel

    me, n_pes = shmem.my_pe(), shmem.n_pes()
    blocks, signals = shmem.zeros((n_pes, BLOCK_BYTES // 4), np.int32), shmem.zeros(n_pes, np.uint32)
    mask = (np.arange(n_pes) == me).astype(np.int32)
    context = np.frombuffer(host.aclshmem_get_context(), np.uint8)
    as_bytes = blocks.view(np.uint8)
    best = float("inf")
    for repeat in range(REPEATS):
        blocks[me] = me + repeat
        shmem.barrier_all()
        began = time.perf_counter()
        for _ in range(LAUNCHES):
            signals.fill(0)
            shmem.barrier_all()
            allgather_kernel[1](as_bytes, BLOCK_BYTES, context, mask, signals)
        shmem.barrier_all()
        best = min(best, (time.perf_counter() - began) / LAUNCHES)
        assert (blocks == np.arange(n_pes)[:, None] + repeat).all()
        shmem.barrier_all()
    if me == 0:
        print(best * 1e6)


def main() -> None:
    ours, pallas = mpis()[0].result(RANKS, __file__, "--ranks"), peer_microseconds("pallas_allgather.py")
    board = Scoreboard()
    board.at_least("Pallas interpreter / one allgather launch", pallas / ours, 500, f"{pallas:.0f} us, {ours:.0f} us")
    board.finish()


if __name__ == "__main__":
    time_launches() if "--ranks" in sys.argv else main()
