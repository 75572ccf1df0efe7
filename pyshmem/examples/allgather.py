"""Allgather with ACLSHMEM, from initialisation to teardown.

    mpirun -n 8 python -m pyshmem.examples.allgather

Every PE owns one block of a symmetric buffer. Its kernel puts that block on every peer, each time with a signal, and
then waits for the peers' signals. Afterwards every PE holds every block.
"""

import argparse
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import AIC_CMP_TYPE, AIC_SIGNAL_OP, asc

NUM = 10  # PE n contributes the value n + NUM
INT32 = 4  # bytes
LEAST_BUFFER_BYTES = 8 << 20
STAGING_BYTES = 192
LONGEST_LINE = 256  # values


@asc.jit
def allgather_kernel(
    gva: asc.GlobalAddress,
    message_length: int,
    context: asc.GlobalAddress,
    mask: asc.GlobalAddress,
    signals: asc.GlobalAddress,
) -> None:
    # Every core of a launch runs this function. One vector core is enough here.
    if asc.ascend_is_aic() or asc.get_block_idx() > 0:
        return

    # The context tells the core who it is. Transfers pass through a piece of UB, at least 64 bytes long.
    device.aclshmem_context_init(context)
    pipe = asc.TPipe()
    staging = asc.TBuf(asc.TPosition.VECOUT)
    pipe.init_buffer(staging, STAGING_BYTES)
    device.aclshmem_aicore_init(staging.get(asc.uint8).get_phy_addr(), STAGING_BYTES, 5)

    me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
    # `gva` points to bytes, so `+` counts bytes; after the cast it would count elements.
    block = (gva + message_length * me).view(asc.int32)
    words = signals.view(asc.uint32)

    # A symmetric address names the same place on every PE, so the block is both source and destination.
    # The signal lands after the data: whoever sees word `me` set can read block `me`.
    for peer in range(n_pes):
        if peer != me:
            device.aclshmem_int32_put_signal(
                block, block, message_length // INT32, words + me, 1, AIC_SIGNAL_OP.SIGNAL_SET, peer
            )

    # Nobody sets this PE's own word, so the mask leaves it out.
    device.aclshmem_uint32_wait_until_all(words, n_pes, mask.view(asc.int32), AIC_CMP_TYPE.EQ, 1)


def run(rank: int, n_ranks: int, size: int, rank_table: str | None) -> bool:
    """The host program. Returns whether every PE received the right data."""
    # 1. Start the runtime, then ACLSHMEM.
    host.aclInit(None)
    host.aclrtSetDevice(rank)
    stream = host.aclrtCreateStream()
    host.aclshmem_init_attr(1, host.aclshmem_init_attr_t(rank_size=n_ranks, rank=rank, rank_table_path=rank_table))

    # 2. Put the context where the kernel can read it.
    host_context = host.aclshmem_get_context()
    context_bytes = host.sizeof(host_context)
    context = host.aclrtMalloc(context_bytes, host.ACL_MEM_MALLOC_HUGE_FIRST)
    host.aclrtMemcpy(context, context_bytes, host_context, context_bytes, host.ACL_MEMCPY_HOST_TO_DEVICE)

    # 3. Allocate symmetric memory: data in the first half, then a quarter each for the mask and the signals.
    message_length = size * INT32
    buffer_bytes = max(LEAST_BUFFER_BYTES, 4 * round_up(n_ranks * message_length // 2, 64))
    gva = host.aclshmem_malloc(buffer_bytes)
    if gva is None:  # the reason is on stderr already
        return False
    mask, signals = gva + buffer_bytes // 4 * 2, gva + buffer_bytes // 4 * 3

    # 4. Fill in this PE's block and its mask, and clear its signals.
    upload(gva + rank * message_length, np.full(size, rank + NUM, np.int32))
    upload(mask, (np.arange(n_ranks) == rank).astype(np.int32))
    upload(signals, np.zeros(n_ranks, np.int32))

    # 5. Launch. Without the barrier, a slow PE could clear a signal that a fast one has already sent, and hang.
    #    A launch on a stream only queues the kernel, so wait for the stream before reading the result.
    host.aclshmem_barrier_all()
    allgather_kernel[1, stream](gva, message_length, context, mask, signals)
    host.aclrtSynchronizeStream(stream)

    # 6. Check every element.
    data = download(gva, n_ranks * size)
    lines = [
        f"Rank-{rank} mask: {listed(download(mask, n_ranks))}",
        f"Rank-{rank} signals: {listed(download(signals, n_ranks))}",
        *(mistakes := find_mistakes(rank, data.reshape(n_ranks, size))),
        f"Rank-{rank} data: {listed(data)}",
    ]
    correct = report(lines, not mistakes)

    # 7. Tear down, in the opposite order.
    host.aclshmem_free(gva)
    host.aclrtFree(context)
    host.aclshmem_finalize()
    host.aclrtDestroyStream(stream)
    host.aclrtResetDevice(rank)
    host.aclFinalize()
    return correct


def upload(target: asc.GlobalAddress, values: NDArray[np.int32]) -> None:
    host.aclrtMemcpy(target, values.nbytes, values, values.nbytes, host.ACL_MEMCPY_HOST_TO_DEVICE)


def download(source: asc.GlobalAddress, count: int) -> NDArray[Any]:
    buffer = host.aclrtMallocHost(count * INT32)
    host.aclrtMemcpy(buffer, count * INT32, source, count * INT32, host.ACL_MEMCPY_DEVICE_TO_HOST)
    values = buffer.view(np.int32).numpy(count).copy()
    host.aclrtFreeHost(buffer)
    return values


def find_mistakes(rank: int, blocks: NDArray[np.int32]) -> list[str]:
    """A line for the first wrong element of each block."""
    return [
        f"Data of rank {rank} from {sender}: {block[wrong[0]]} != {sender + NUM} at element {wrong[0]}"
        for sender, block in enumerate(blocks)
        if (wrong := np.flatnonzero(block != sender + NUM)).size
    ]


def report(lines: list[str], correct: bool) -> bool:
    """Print every PE's lines from PE 0: mpirun does not keep the order of different ranks' output."""
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    room = 16 * LONGEST_LINE * 3 + 100 * n_pes
    pages = shmem.zeros((n_pes, room), np.uint8)
    failures = shmem.zeros(1, np.int32)
    page = np.frombuffer("\n".join(lines).encode(), np.uint8)
    host.aclshmem_put_signal(pages[me], page, page.size, failures, 0, AIC_SIGNAL_OP.SIGNAL_ADD, 0)
    for pe in range(0 if correct else n_pes):
        host.aclshmem_put_signal(pages, page, 0, failures, 1, AIC_SIGNAL_OP.SIGNAL_ADD, pe)
    shmem.barrier_all()
    all_correct = not failures[0]
    if me == 0:
        print(*(text.tobytes().rstrip(b"\0").decode() for text in pages), sep="\n")
        print("[SUCCESS] Result Correct!" if all_correct else "[FAILED] Result Wrong!", flush=True)
    shmem.free(failures)
    shmem.free(pages)
    return all_correct


def listed(values: NDArray[Any]) -> str:
    """`[1, 2, ]`, with the middle of a long list left out."""
    shown = values.tolist() if values.size <= LONGEST_LINE else [*values[:16], "...", *values[-16:]]
    return "[" + "".join(f"{value}, " for value in shown) + "]"


def round_up(number: int, step: int) -> int:
    return number + -number % step


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**29:  # the length in bytes must fit an int32
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**29 - 1}")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m pyshmem.examples.allgather", description="Allgather with ACLSHMEM."
    )
    parser.add_argument("--size", type=positive, default=16, help="int32 elements that each PE contributes (16)")
    parser.add_argument("--rank-table", metavar="FILE", help="an HCCL rank table to check the job against")
    rank, n_ranks = shmem.my_pe(), shmem.n_pes()
    with redirect_stdout(sys.stdout if rank == 0 else None), redirect_stderr(sys.stderr if rank == 0 else None):
        try:
            options = parser.parse_args()
        finally:
            shmem.barrier_all()  # a PE that exits ends the job, so let PE 0 say why first
    return 0 if run(rank, n_ranks, options.size, options.rank_table) else 1


if __name__ == "__main__":
    sys.exit(main())
