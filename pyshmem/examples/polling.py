"""A ring of PEs that hand blocks on with no signal calls and no barrier, as low-latency kernels do.

    mpirun -n 4 python -m pyshmem.examples.polling

In each round, a PE copies its block into its right neighbour's inbox, and then copies a status block there. It polls
its own status block, adds 1 to what has come, and tells its left neighbour that the inbox is free again.
"""

import sys

import numpy as np

import pyshmem
from pyshmem import device
from pyshmem.device import asc

LENGTH, ROUNDS = 64, 5
BLOCK = 8  # int32 words. 32 bytes land as one


def on_pe(address: asc.GlobalAddress, pe: int) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(device.aclshmem_ptr(address, pe))
    return tensor


def order(event: asc.HardEvent) -> None:
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


def poll(status: asc.GlobalTensor, seen: asc.LocalTensor, least: int) -> None:
    while True:
        asc.data_copy(seen, status, BLOCK)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if seen.get_value(0) >= least:
            return


@asc.jit
def ring(data: asc.GlobalAddress, inbox: asc.GlobalAddress, full: asc.GlobalAddress, free: asc.GlobalAddress) -> None:
    me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
    left, right = (me + n_pes - 1) % n_pes, (me + 1) % n_pes
    block, status, seen = (asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 1024 * at, LENGTH) for at in range(3))
    asc.data_copy(block, on_pe(data, me), LENGTH)
    for step in range(1, ROUNDS + 1):
        asc.duplicate(status, step, BLOCK)
        poll(on_pe(free, me), seen, step - 1)
        asc.data_copy(on_pe(inbox, right), block, LENGTH)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)  # the status must not overtake the data
        asc.data_copy(on_pe(full, right), status, BLOCK)

        poll(on_pe(full, me), seen, step)
        asc.data_copy(block, on_pe(inbox, me), LENGTH)
        order(asc.HardEvent.MTE2_V)
        asc.adds(block, block, 1, LENGTH)
        order(asc.HardEvent.V_MTE3)
        asc.data_copy(on_pe(free, left), status, BLOCK)
        order(asc.HardEvent.MTE3_V)
    asc.data_copy(on_pe(data, me), block, LENGTH)


def main() -> int:
    me, n_pes = pyshmem.my_pe(), pyshmem.n_pes()
    data, inbox = pyshmem.full(LENGTH, 100 * me, np.int32), pyshmem.zeros(LENGTH, np.int32)
    full, free = pyshmem.zeros(BLOCK, np.int32), pyshmem.zeros(BLOCK, np.int32)
    ring[1](data, inbox, full, free)
    is_right = bool((data == 100 * ((me - ROUNDS) % n_pes) + ROUNDS).all())
    if me == 0 or not is_right:
        print(f"PE {me}: the block that went {ROUNDS} steps round the ring is {'right' if is_right else 'WRONG'}")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
