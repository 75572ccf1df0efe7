"""One allgather launch, at 8 PEs and 4 KiB each, against Pallas's TPU interpreter.

Two kernels are timed. The example's also reads a context and sets up a TPipe, as ACLSHMEM's older dialect must.
The other only puts and waits, as Pallas's does.
"""

import sys
import time
from typing import Any

from harness import Scoreboard, mpis, peer_microseconds

RANKS, BLOCK_BYTES, LAUNCHES, REPEATS = 8, 4096, 200, 5


def bare_kernel() -> Any:
    from pyshmem import device
    from pyshmem.device import ACLSHMEM_CMP_EQ, ACLSHMEM_SIGNAL_SET, asc

    @asc.jit
    def put_and_wait(gva: Any, nbytes: int, context: Any, mask: Any, signals: Any) -> None:
        me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        block, words = gva + nbytes * me, signals.view(asc.int32)
        for peer in range(n_pes):
            if peer != me:
                device.aclshmem_putmem_signal(block, block, nbytes, words + me, 1, ACLSHMEM_SIGNAL_SET, peer)
        device.aclshmem_int32_wait_until_all(words, n_pes, mask.view(asc.int32), ACLSHMEM_CMP_EQ, 1)

    return put_and_wait


def best_launch(kernel: Any = None) -> float:
    """Microseconds, on the ranks. A timed round also clears the signals and has a barrier, as the example does."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import host
    from pyshmem.examples.allgather import allgather_kernel

    kernel, me, n_pes = kernel or allgather_kernel, shmem.my_pe(), shmem.n_pes()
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
            kernel[1](gva, BLOCK_BYTES, context, mask, words)
        shmem.barrier_all()
        best = min(best, (time.perf_counter() - began) / LAUNCHES)
        assert (blocks == np.arange(n_pes)[:, None] + repeat).all()
        shmem.barrier_all()
    return best * 1e6


def time_launches() -> None:
    import pyshmem as shmem

    microseconds = [best_launch(), best_launch(bare_kernel())]
    if shmem.my_pe() == 0:
        print(microseconds)


def main() -> None:
    ours, pallas = mpis()[0].result(RANKS, __file__, "--ranks"), peer_microseconds("pallas_allgather.py")
    board = Scoreboard()
    for what, launch in zip(("the example's kernel", "puts and a wait alone"), ours, strict=True):
        board.at_least(f"Pallas / one launch, {what}", pallas / launch, 500, f"{pallas:.0f} us, {launch:.0f} us")
    board.finish()


if __name__ == "__main__":
    time_launches() if "--ranks" in sys.argv else main()
