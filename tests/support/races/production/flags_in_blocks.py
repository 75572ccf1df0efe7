"""A dispatch whose tokens carry their own flags, after the full-mesh form of MoeDistributeDispatchV2. It needs an A3.

Each 512 bytes of a token hold 480 of data and then a flag, and no fence follows them. The receiver goes round its
sources. It fetches only the flags of a source's next tokens, compares them on the vector unit, and counts the leading
ones. If all are there it copies the data out, and after a source's last token it clears that source's flags.
"""

import numpy as np
from support.races.pairs import drain, flag
from support.races.production.windows import BLOCK, CALLS, numbered, on, take_half, tiles
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc

UNIT, DATA = 128, 120  # words
TOKENS, UNITS, AT_ONCE = 3, 2, 2  # tokens to each PE; units in a token; tokens that the receiver has room for
HIDDEN = UNITS * DATA
NO_PADDING = asc.DataCopyPadParams()


class Dispatch:
    def __init__(self, window, half):
        self.me, self.n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        self.window = window + half * self.n_pes * TOKENS * UNITS * UNIT
        *floats, self.bits, self.done = tiles(*[asc.float32] * 5, asc.uint8, asc.int32)
        self.packed, self.flags, self.gathered, self.data, self.zeros = floats

    def inbox(self, source, token=0):
        return self.window + (source * TOKENS + token) * UNITS * UNIT

    def send(self, x):
        asc.duplicate(self.packed, 1.0, UNITS * UNIT)
        flag("V_MTE2")
        for row in range(self.n_pes * TOKENS):
            asc.data_copy(self.packed, x[row * HIDDEN :], asc.DataCopyParams(UNITS, DATA // BLOCK, 0, 1))
            flag("MTE2_MTE3")
            asc.data_copy(on(row // TOKENS, self.inbox(self.me, row % TOKENS)), self.packed, UNITS * UNIT)
            flag("MTE3_MTE2")

    def count_arrived(self, source, first, tokens):
        units = tokens * UNITS
        each_flag = asc.DataCopyExtParams(units, 4, 4 * UNIT - 4, 0)
        asc.data_copy_pad(self.flags, gm(self.inbox(source, first) + DATA), each_flag, NO_PADDING)
        flag("MTE2_V")
        asc.gather_mask(self.gathered, self.flags, 1, True, 1, asc.GatherMaskParams(1, units, 1, 0))
        drain("V")
        asc.compare_scalar(self.bits, self.gathered, 1.0, asc.CMPMODE.EQ, 64)
        flag("V_S")
        missing = asc.scalar_get_sff_value(self.bits.reinterpret_cast(asc.uint64).get_value(0), 0)
        return (units if missing == -1 else min(missing, units)) // UNITS

    def copy_out(self, rows, source, first, tokens):
        without_flags = asc.DataCopyParams(tokens * UNITS, DATA // BLOCK, 1, 0)
        asc.data_copy(self.data, gm(self.inbox(source, first)), without_flags)
        flag("MTE2_MTE3")
        asc.data_copy(rows[(source * TOKENS + first) * HIDDEN :], self.data, tokens * HIDDEN)

    def clear_flags(self, source):
        asc.duplicate(self.zeros, 0.0, TOKENS * UNITS * BLOCK)
        flag("V_MTE3")
        each_flag = asc.DataCopyExtParams(TOKENS * UNITS, 4, 0, 4 * UNIT - 4)
        asc.data_copy_pad(gm(self.inbox(source) + DATA), self.zeros, each_flag)

    def receive(self, rows):
        for source in range(self.n_pes):
            self.done.set_value(source, 0)
        source = finished = 0
        while True:
            first = self.done.get_value(source)
            if first == TOKENS:
                source = (source + 1) % self.n_pes
                continue
            tokens = min(TOKENS - first, AT_ONCE)
            arrived = self.count_arrived(source, first, tokens)
            if arrived == tokens:
                self.copy_out(rows, source, first, tokens)
                self.done.set_value(source, first + tokens)
                if first + tokens == TOKENS:
                    self.clear_flags(source)
                    finished += 1
                drain()
            else:
                source = (source + 1) % self.n_pes
            if finished == self.n_pes:
                break


@asc.jit(auto_sync=False)
def dispatch(rows, x, window, halves):
    op = Dispatch(window, take_half(halves))
    op.send(gm(x))
    op.receive(gm(rows))


def main():
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    window, halves = shmem.zeros((2, n_pes, TOKENS, UNITS, UNIT), np.float32, align=512), np.zeros(BLOCK, np.int32)
    rows = np.zeros((CALLS, n_pes, TOKENS, HIDDEN), np.float32)
    for call in range(CALLS):
        dispatch[1](rows[call], numbered(call, me, n_pes * TOKENS, HIDDEN), window, halves)
    shmem.barrier_all()
    for call, pe in np.ndindex(CALLS, n_pes):
        sent = numbered(call, pe, n_pes * TOKENS, HIDDEN)
        np.testing.assert_array_equal(rows[call, pe], sent[me * TOKENS : (me + 1) * TOKENS])
