"""Allgather on the NumPy API. Run it with `mpirun -n 4 python allgather.py`, or with no mpirun as one PE."""

import numpy as np

import pyshmem as shmem

COUNT = 4  # elements that each PE contributes

me, n_pes = shmem.my_pe(), shmem.n_pes()

# Every PE makes this call, and gets its own copy of the array. Row `pe` is for PE `pe`'s data.
blocks = shmem.zeros((n_pes, COUNT), np.int32)

mine = np.full(COUNT, me + 10, np.int32)
for pe in range(n_pes):
    shmem.put(blocks[me], mine, pe)  # into row `me` of that PE's copy

# Without this, a PE could read its copy before a slower peer has written to it.
shmem.barrier_all()

assert (blocks == np.arange(n_pes)[:, None] + 10).all()
if me == 0:
    print(blocks)
    print("[SUCCESS] Result Correct!")
