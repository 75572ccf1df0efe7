"""Status blocks, with which production kernels say that data has arrived.

A block is 32 bytes of `turn.status`, and has one writer and one reader. The writer sends ones after its data. The
reader copies its blocks to UB and sums their first words, until the sum is their number. Then it clears them for the
call after the next, which uses the same half of the workspace.
"""

from pyshmem import device
from pyshmem.device import asc
from pyshmem.ops import Round

from .tiles import global_tensor, scratch

STATUS_BYTES = 32
_WORDS = STATUS_BYTES // 4
_BLOCKS_PER_POLL = 64


class StatusWriter:
    def __init__(self, pipe: asc.TPipe, turn: Round) -> None:
        self.pes, self.blocks = turn.pes, global_tensor(turn.status.view(asc.float32))
        self.ones = filled(pipe, 1.0, turn.cores * _WORDS)

    def fence(self) -> None:
        """The blocks that are sent from now on land after the data that has been sent so far."""
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)

    def send(self, pe: int, first: int, count: int = 1) -> None:
        """At most one block for each core."""
        device.aclshmem_putmem_nbi(self.blocks[first * _WORDS :], self.ones, count * STATUS_BYTES, self.pes[pe])


class StatusReader:
    def __init__(self, pipe: asc.TPipe, turn: Round) -> None:
        turn.compare_calls()
        self.blocks = global_tensor(turn.status.view(asc.float32))
        self.queue = asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(self.queue, 1, _BLOCKS_PER_POLL * STATUS_BYTES)
        self.zeros = filled(pipe, 0.0, _BLOCKS_PER_POLL * _WORDS)
        self.total, self.work = scratch(pipe, asc.float32, _WORDS), scratch(pipe, asc.float32, _BLOCKS_PER_POLL)

    def take(self, first: int, count: int, step: int = 1) -> None:
        """Wait for `count` blocks that are `step` apart, and clear them."""
        for done in range(0, count, _BLOCKS_PER_POLL):
            blocks, batch = self.blocks[(first + done * step) * _WORDS :], min(_BLOCKS_PER_POLL, count - done)
            while self.count_arrived(blocks, batch, step) != batch:
                pass
            asc.data_copy(blocks, self.zeros, asc.DataCopyParams(batch, 1, 0, step - 1))

    def count_arrived(self, blocks: asc.GlobalTensor, count: int, step: int) -> float:
        seen = self.queue.alloc_tensor(asc.float32)
        asc.data_copy(seen, blocks, asc.DataCopyParams(count, 1, step - 1, 0))
        self.queue.enque(seen)
        seen = self.queue.deque(asc.float32)
        asc.reduce_sum(self.total, seen, self.work, 1, count, 1)
        self.queue.free_tensor(seen)
        arrived: float = self.total.get_value(0)
        return arrived


def filled(pipe: asc.TPipe, value: float, count: int) -> asc.LocalTensor:
    """A constant that MTE3 may read."""
    tensor, event_id = scratch(pipe, asc.float32, count), pipe.fetch_event_id(asc.HardEvent.V_MTE3)
    asc.duplicate(tensor, value, count)
    asc.set_flag(asc.HardEvent.V_MTE3, event_id)
    asc.wait_flag(asc.HardEvent.V_MTE3, event_id)
    return tensor
