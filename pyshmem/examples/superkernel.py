"""Three kernels fused into one launch over the symmetric heap.

    mpirun -n 8 python -m pyshmem.examples.superkernel

Each PE adds two vectors into its block of a symmetric buffer, gathers every PE's block, and sums the blocks. The
program does that with three launches, and again with one SuperKernel, and compares the results and the modelled times.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem import host, trace
from pyshmem.device import asc, sk
from pyshmem.examples.allgather import allgather_kernel

LENGTH = 2048  # int32 elements in each PE's block
TILE = 128
ADD_BLOCKS, SUM_BLOCKS = 8, 4
INT32 = 4  # bytes


@asc.jit
class KernelAdd:
    """z = x + y for one core's share. The kernel and its sub-function both use it, so their logic is the same."""

    def init(self, pipe: asc.TPipe, x: Any, y: Any, z: Any, total_length: Any) -> None:
        self.share = total_length // ADD_BLOCKS
        first = self.share * asc.get_block_idx()
        self.x, self.y, self.z = (global_tensor(address + first) for address in (x, y, z))
        self.x_queue, self.y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
        self.z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
        for queue in (self.x_queue, self.y_queue, self.z_queue):
            pipe.init_buffer(queue, 2, TILE * INT32)

    def process(self) -> None:
        for start in range(0, self.share, TILE):
            x, y = fetch(self.x_queue, self.x[start:]), fetch(self.y_queue, self.y[start:])
            z = self.z_queue.alloc_tensor(asc.int32)
            asc.add(z, x, y, TILE)
            self.x_queue.free_tensor(x)
            self.y_queue.free_tensor(y)
            store(self.z[start:], self.z_queue, z)


# The kernel stays as it is, for launches outside a scope.
@asc.jit
def add_custom(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, total_length: int) -> None:
    op = KernelAdd()
    op.init(asc.TPipe(), x, y, z, total_length)
    op.process()


# Rule 3: the kernel's parameters, in order.
class AddCustomArgs(sk.Struct):
    x: sk.GM_ADDR
    y: sk.GM_ADDR
    z: sk.GM_ADDR
    total_length: np.uint32


# Rules 1 and 2: a sub-function of the kernel's type. It never asks for the number of blocks, so rule 4 needs nothing.
@sk.vector
def add_custom_sk(args: AddCustomArgs) -> None:
    pipe, op = asc.TPipe(), KernelAdd()
    op.init(pipe, args.x, args.y, args.z, args.total_length)  # rule 6: the same logic
    op.process()
    pipe.destroy_without_pipe_all()  # rule 5


# Rule 7. Mask 4 drops the flush of the scalar cache, which this kernel does not use.
sk.SK_BIND(add_custom, 4, add_custom_sk[0], add_custom_sk[1], add_custom_sk[2], add_custom_sk[3])

# sk.bind writes all of the above for any kernel, also for one from another module.
sk.bind(allgather_kernel)


@sk.bind(mask=4)
@asc.jit
def sum_blocks(blocks: asc.GlobalAddress, total: asc.GlobalAddress, n_blocks: int, length: int) -> None:
    source, target = global_tensor(blocks), global_tensor(total)
    pipe, incoming, outgoing = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(incoming, 2, TILE * INT32)
    pipe.init_buffer(outgoing, 2, TILE * INT32)
    for start in range(asc.get_block_idx() * TILE, length, asc.get_block_num() * TILE):
        sums = outgoing.alloc_tensor(asc.int32)
        asc.duplicate(sums, 0, TILE)
        for block in range(n_blocks):
            tile = fetch(incoming, source[block * length + start :])
            asc.add(sums, sums, tile, TILE)
            incoming.free_tensor(tile)
        store(target[start:], outgoing, sums)


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def fetch(queue: asc.TQue, source: asc.GlobalTensor) -> Any:
    tile = queue.alloc_tensor(asc.int32)
    asc.data_copy(tile, source, TILE)
    queue.enque(tile)
    return queue.deque(asc.int32)


def store(target: asc.GlobalTensor, queue: asc.TQue, tile: asc.LocalTensor) -> None:
    queue.enque(tile)
    tile = queue.deque(asc.int32)
    asc.data_copy(target, tile, TILE)
    queue.free_tensor(tile)


def inputs_of(pe: int) -> NDArray[np.int32]:
    return np.random.default_rng(pe).integers(-1000, 1000, (2, LENGTH), np.int32)


def main() -> int:
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    stream = host.aclrtCreateStream()
    x, y = inputs_of(me)
    context = np.frombuffer(bytes(host.aclshmem_get_context()), np.uint8)
    mask = (np.arange(n_pes) == me).astype(np.int32)

    def buffers() -> tuple[Any, Any, Any]:
        return shmem.zeros((n_pes, LENGTH), np.int32), shmem.zeros(n_pes, np.int32), np.zeros(LENGTH, np.int32)

    def launch_all(blocks: Any, signals: Any, total: Any) -> None:
        add_custom[ADD_BLOCKS, stream](x, y, blocks[me], LENGTH)
        allgather_kernel[1, stream](blocks.view(np.uint8), LENGTH * INT32, context, mask, signals)
        sum_blocks[SUM_BLOCKS, stream](blocks, total, n_pes, LENGTH)

    unfused_buffers, fused_buffers = buffers(), buffers()
    with trace.region() as unfused_time:  # it waits for the stream as it ends
        launch_all(*unfused_buffers)
    with trace.region() as fused_time, sk.scope("add_gather_sum", stream) as fused:
        launch_all(*fused_buffers)

    expected = sum(inputs_of(pe).sum(axis=0) for pe in range(n_pes))
    mistakes = np.array(
        [np.any(fused_buffers[-1] != expected), not all(map(np.array_equal, fused_buffers, unfused_buffers))], np.int32
    )
    shmem.allreduce(counts := np.zeros(2, np.int32), mistakes)
    unlike_numpy, unlike_unfused = counts
    if me == 0:
        print(fused)
        print(f"Modelled time, unfused: {unfused_time.microseconds:.2f} us")
        print(f"Modelled time, fused:   {fused_time.microseconds:.2f} us (estimates from a model)")
        print(f"PEs that match NumPy: {n_pes - unlike_numpy} of {n_pes}")
        print(f"PEs that match the unfused run: {n_pes - unlike_unfused} of {n_pes}")
        print("[FAILED] Result Wrong!" if unlike_numpy or unlike_unfused else "[SUCCESS] Result Correct!", flush=True)
    host.aclrtDestroyStream(stream)
    shmem.finalize()
    return int(bool(unlike_numpy or unlike_unfused))


if __name__ == "__main__":
    sys.exit(main())
