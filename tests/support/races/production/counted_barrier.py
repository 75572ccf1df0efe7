"""An allgather in stages, with a barrier made of scalar stores and dcci, after `HcclComm::CrossRankSync` in CATCCOS.

The cores share the PEs. Each stores the barrier's number on its PEs, and polls for theirs. Flags are never cleared, and
a quick PE may be in the next barrier already, so the wait accepts the next number too. Then the cores meet.
"""

import numpy as np
from support.races.pairs import dcci, flag
from support.races.production.windows import CORES, numbered, on, tiles
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc

LINE, PIECE, STEPS = 16, 16, 2  # words in a cache line; words that a core sends in a step; steps in a call


def wait_for_number(word, number):
    while True:
        dcci(word)
        if word.get_value(0) == number:
            return word.get_value(0)
        if word.get_value(0) == number + 1:
            return word.get_value(0)


def meet_all_pes(arrivals, numbers):
    me, core = device.aclshmem_my_pe(), asc.get_block_idx()
    last, pes = gm(numbers + core * LINE), range(core, device.aclshmem_n_pes(), CORES)
    number = last.get_value(0) + 1
    for pe in pes:
        theirs = on(pe, arrivals + me * LINE)
        theirs.set_value(0, number)
        dcci(theirs)
    for pe in pes:
        wait_for_number(gm(arrivals + pe * LINE), number)
    asc.sync_all()
    last.set_value(0, number)


@asc.jit(auto_sync=False, kernel_type=asc.KernelType.MIX_AIV_1_0)
def allgather(target, source, stage, arrivals, numbers):
    core, (tile,) = asc.get_block_idx(), tiles(asc.float32)
    for step in range(STEPS):
        piece = step * CORES + core
        asc.data_copy(tile, gm(source + piece * PIECE), PIECE)
        flag("MTE2_MTE3")
        asc.data_copy(gm(stage + core * PIECE), tile, PIECE)
        asc.sync_all()
        meet_all_pes(arrivals, numbers)
        for pe in range(device.aclshmem_n_pes()):
            asc.data_copy(tile, on(pe, stage + core * PIECE), PIECE)
            flag("MTE2_MTE3")
            asc.data_copy(gm(target + (pe * STEPS * CORES + piece) * PIECE), tile, PIECE)
            flag("MTE3_MTE2")
        asc.sync_all()
        meet_all_pes(arrivals, numbers)


def main():
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    stage, arrivals = shmem.zeros(CORES * PIECE, np.float32), shmem.zeros(n_pes * LINE, np.int32)
    numbers, targets = shmem.zeros(CORES * LINE, np.int32), np.zeros((2, n_pes, STEPS * CORES, PIECE), np.float32)
    for call, target in enumerate(targets):
        allgather[CORES](target, numbered(call, me, STEPS * CORES, PIECE), stage, arrivals, numbers)
    shmem.barrier_all()
    for call, pe in np.ndindex(2, n_pes):
        np.testing.assert_array_equal(targets[call, pe], numbered(call, pe, STEPS * CORES, PIECE))
