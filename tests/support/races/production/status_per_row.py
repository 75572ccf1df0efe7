"""A MoE combine with a status block for each row, after the protocol of MoeDistributeCombineV2 in ops-transformer.

A block of ones follows each row. For each token in turn, its core sums the blocks of all its rows in place, until the
sum is near enough to their size. It clears them, and adds up the rows. Calls use two halves of the window in turn. Each
token has an expert on every PE, which keeps the PEs within one call of each other, as a dispatch in between would.
"""

import numpy as np
from support.races.pairs import drain, flag
from support.races.production.windows import BLOCK, CALLS, CORES, numbered, on, take_half, tiles
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc

TOKENS, HIDDEN = 4, 16


class Combine:
    def __init__(self, window, status, half):
        self.me, self.top_k = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        self.window = window + half * TOKENS * self.top_k * HIDDEN
        self.status = status + half * TOKENS * self.top_k * BLOCK
        self.row, self.ones, self.state, self.work, self.term, self.total = tiles(*[asc.float32] * 6)

    def send_rows(self, rows):
        asc.duplicate(self.ones, 1.0, BLOCK)
        flag("V_MTE3")
        for row in range(asc.get_block_idx(), self.top_k * TOKENS, CORES):
            pe, place = row // TOKENS, row % TOKENS * self.top_k + self.me
            asc.data_copy(self.row, rows[row * HIDDEN :], HIDDEN)
            flag("MTE2_MTE3")
            asc.data_copy(on(pe, self.window + place * HIDDEN), self.row, HIDDEN)
            flag("MTE3_MTE2")
            drain("MTE3")
            asc.data_copy(on(pe, self.status + place * BLOCK), self.ones, BLOCK)

    def wait_for_rows(self, token):
        count, blocks = self.top_k * BLOCK, gm(self.status + token * self.top_k * BLOCK)
        arrived, least, most = 0.0, count - 0.5, count + 0.5
        while arrived < least or arrived > most:
            flag("S_MTE2")
            asc.data_copy(self.state, blocks, count)
            flag("MTE2_V")
            asc.reduce_sum(self.state, self.state, self.work, count)
            flag("V_S")
            arrived = self.state.get_value(0)

    def clear_status(self, token):
        flag("S_V")
        asc.duplicate(self.state, 0.0, self.top_k * BLOCK)
        flag("V_MTE3")
        asc.data_copy(gm(self.status + token * self.top_k * BLOCK), self.state, self.top_k * BLOCK)

    def add_up(self, y, token):
        asc.duplicate(self.total, 0.0, HIDDEN)
        for place in range(token * self.top_k, (token + 1) * self.top_k):
            asc.data_copy(self.term, gm(self.window + place * HIDDEN), HIDDEN)
            flag("MTE2_V")
            drain("V")
            asc.add(self.total, self.total, self.term, HIDDEN)
            flag("V_MTE2")
        flag("V_MTE3")
        asc.data_copy(y[token * HIDDEN :], self.total, HIDDEN)
        flag("MTE3_S")


@asc.jit(auto_sync=False)
def combine(y, rows, window, status, halves):
    op = Combine(window, status, take_half(halves))
    op.send_rows(gm(rows))
    first = asc.get_block_idx() * TOKENS // CORES
    for token in range(first, first + TOKENS // CORES):
        op.wait_for_rows(token)
        op.clear_status(token)
        op.add_up(gm(y), token)


def main():
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    window, status = (shmem.zeros((2, TOKENS, n_pes, width), np.float32) for width in (HIDDEN, BLOCK))
    halves, y = np.zeros(CORES * BLOCK, np.int32), np.zeros((CALLS, TOKENS, HIDDEN), np.float32)
    for call in range(CALLS):
        combine[CORES](y[call], numbered(call, me, n_pes * TOKENS, HIDDEN), window, status, halves)
    shmem.barrier_all()
    for call in range(CALLS):
        total = sum(numbered(call, pe, n_pes * TOKENS, HIDDEN) for pe in range(n_pes))
        np.testing.assert_array_equal(y[call], total[me * TOKENS : (me + 1) * TOKENS])
