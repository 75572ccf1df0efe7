"""One launch of the allgather example's kernel, at 8 PEs and 4 KiB each, against Pallas's TPU interpreter."""

import sys
import time

from harness import Scoreboard, mpis, peer_microseconds

RANKS, BLOCK_BYTES, LAUNCHES, REPEATS = 8, 4096, 200, 5


def best_launch() -> float:
    """Microseconds, on the ranks. A timed round also clears the signals and has a barrier, as the example does."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import host
    from pyshmem.examples.allgather import allgather_kernel

    me, n_pes = shmem.my_pe(), shmem.n_pes()
    gva, mask, words = (host.aclshmem_malloc(n_pes * nbytes) for nbytes in (BLOCK_BYTES, 4, 4))
    blocks, signals = gva.view(np.int32).numpy().reshape(n_pes, -1), words.numpy()
    mask.view(np.int32).numpy()[:] = np.arange(n_pes) == me
    nbytes = host.sizeof(host.aclshmem_host_aicore_context_t)
    context = host.aclrtMalloc(nbytes)
    host.aclrtMemcpy(context, nbytes, host.aclshmem_get_context(), nbytes, host.ACL_MEMCPY_HOST_TO_DEVICE)
    best = float("inf")
    for repeat in range(REPEATS):
        blocks[me] = me + repeat
        shmem.barrier_all()
        began = time.perf_counter()
        for _ in range(LAUNCHES):
            signals.fill(0)
            shmem.barrier_all()
            allgather_kernel[1](gva, BLOCK_BYTES, context, mask, words)
        shmem.barrier_all()
        best = min(best, (time.perf_counter() - began) / LAUNCHES)
        assert (blocks == np.arange(n_pes)[:, None] + repeat).all()
        shmem.barrier_all()
    return best * 1e6


def time_launches() -> None:
    import pyshmem as shmem

    microseconds = best_launch()
    if shmem.my_pe() == 0:
        print(microseconds)


def main() -> None:
    ours, pallas = mpis()[0].result(RANKS, __file__, "--ranks"), peer_microseconds("pallas_allgather.py")
    board = Scoreboard()
    board.at_least("Pallas interpreter / one allgather launch", pallas / ours, 500, f"{pallas:.0f} us, {ours:.0f} us")
    board.finish()


if __name__ == "__main__":
    time_launches() if "--ranks" in sys.argv else main()
