"""A MoE dispatch that sums status blocks, after the protocol of MoeDistributeDispatchV2 in CANN's ops-transformer.

The cores write tokens into their experts' windows, and meet. Then they send each expert a block with a flag of 1.0 and
a count. A receiving core copies its share of the blocks to UB and sums the flags, until all are there. It clears them,
and learns from the other cores where its rows start. Calls use two halves of the window in turn, and never meet.
"""

import numpy as np
from support.races.pairs import drain, flag
from support.races.production.windows import BLOCK, CALLS, CORES, numbered, on, take_half, tiles
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc

EXPERTS, TOKENS, HIDDEN = 2, 4, 16  # on each PE
PATIENCE = 50_000_000 * 600  # cycles


class Dispatch:
    def __init__(self, window, status, half):
        self.me, self.n_pes, self.core = device.aclshmem_my_pe(), device.aclshmem_n_pes(), asc.get_block_idx()
        self.inboxes = EXPERTS * self.n_pes  # [expert][source]
        self.window = window + half * self.inboxes * TOKENS * HIDDEN
        self.status = status + half * self.inboxes * BLOCK
        self.share = self.inboxes // CORES
        self.first = self.core * self.share
        self.row, self.told, self.heard, self.total, self.work = tiles(*[asc.float32] * 5)

    def inbox_for(self, expert):
        return expert % EXPERTS * self.n_pes + self.me

    def send_tokens(self, x, experts):
        for token in range(self.core, TOKENS, CORES):
            expert = experts[token]
            place = self.inbox_for(expert) * TOKENS + experts[:token].count(expert)
            asc.data_copy(self.row, x[token * HIDDEN :], HIDDEN)
            flag("MTE2_MTE3")
            asc.data_copy(on(expert // EXPERTS, self.window + place * HIDDEN), self.row, HIDDEN)
            flag("MTE3_MTE2")

    def send_status(self, experts):
        asc.duplicate(self.told, 1.0, self.share * BLOCK)
        flag("V_S")
        for at in range(self.share):
            self.told.reinterpret_cast(asc.int32).set_value(at * BLOCK + 1, experts.count(self.first + at))
        drain()
        asc.sync_all()
        for at in range(self.share):
            expert = self.first + at
            block = on(expert // EXPERTS, self.status + self.inbox_for(expert) * BLOCK)
            asc.data_copy(block, self.told[at * BLOCK :], BLOCK)

    def fetch_status(self):
        asc.data_copy(self.heard, gm(self.status + self.first * BLOCK), self.share * BLOCK)

    def wait_for_status(self):
        arrived, began = -1.0, asc.get_system_cycle()
        while arrived != 1.0 * self.share:
            self.fetch_status()
            flag("MTE2_V")
            asc.reduce_sum(self.total, self.heard, self.work, 1, self.share, 1)
            flag("V_S")
            arrived = self.total.get_value(0)
            if asc.get_system_cycle() - began > PATIENCE:
                raise TimeoutError

    def clear_status(self):
        """The counts go back as they came."""
        asc.duplicate(self.heard, 0.0, [sum(1 << at * BLOCK for at in range(self.share)), 0], 1, 1, 8)
        flag("V_MTE3")
        asc.data_copy(gm(self.status + self.first * BLOCK), self.heard, self.share * BLOCK)

    def first_row(self, sums, counts):
        mine = self.total.reinterpret_cast(asc.int32)[BLOCK:]
        everyones = mine[BLOCK:]
        asc.duplicate(mine, sum(counts), BLOCK)
        flag("V_MTE3")
        asc.data_copy(sums[self.core * BLOCK :], mine, BLOCK)
        asc.sync_all()
        asc.data_copy(everyones, sums, CORES * BLOCK)
        flag("MTE2_S")
        return sum(everyones.get_value(core * BLOCK) for core in range(self.core))

    def copy_out(self, rows, sums):
        counts = [self.heard.reinterpret_cast(asc.int32).get_value(at * BLOCK + 1) for at in range(self.share)]
        row = self.first_row(sums, counts)
        for inbox, count in enumerate(counts, self.first):
            for place in range(inbox * TOKENS, inbox * TOKENS + count):
                asc.data_copy(self.row, gm(self.window + place * HIDDEN), HIDDEN)
                flag("MTE2_MTE3")
                asc.data_copy(rows[row * HIDDEN :], self.row, HIDDEN)
                flag("MTE3_MTE2")
                row += 1


@asc.jit(auto_sync=False, kernel_type=asc.KernelType.MIX_AIV_1_0)
def dispatch(rows, x, expert_ids, window, status, halves, sums):
    op = Dispatch(window, status, take_half(halves))
    experts = [gm(expert_ids).get_value(token) for token in range(TOKENS)]
    op.send_tokens(gm(x), experts)
    op.send_status(experts)
    op.wait_for_status()
    op.clear_status()
    op.copy_out(gm(rows), gm(sums))


def main():
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    window = shmem.zeros((2, EXPERTS, n_pes, TOKENS, HIDDEN), np.float32)
    status = shmem.zeros((2, EXPERTS, n_pes, BLOCK), np.float32)
    halves, sums = np.zeros((2, CORES * BLOCK), np.int32)
    routing = np.random.default_rng(1).integers(EXPERTS * n_pes, size=(CALLS, n_pes, TOKENS), dtype=np.int32)
    rows = np.zeros((CALLS, CORES * n_pes * TOKENS, HIDDEN), np.float32)  # room for any wrong first row
    for call in range(CALLS):
        dispatch[CORES](rows[call], numbered(call, me, TOKENS, HIDDEN), routing[call, me], window, status, halves, sums)
    shmem.barrier_all()
    for call, ids in enumerate(routing):
        everyones = np.stack([numbered(call, pe, TOKENS, HIDDEN) for pe in range(n_pes)])
        expected = np.concatenate([everyones[ids == me * EXPERTS + local] for local in range(EXPERTS)])
        np.testing.assert_array_equal(rows[call, : len(expected)], expected)
