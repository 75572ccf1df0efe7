"""reduce_scatter, and two allreduces, of `count` elements.

Each PE publishes its source in its own staging memory, from where the others read it straight into UB. They combine the
PEs in rank order, so all get the same bits, whatever the algorithm. Atomic adds would save the vector work, but their
order varies.
"""

from pyshmem.device import aclshmem_getmem, aclshmem_getmem_nbi, aclshmem_putmem, asc, sk
from pyshmem.ops import Call, Round

# By name, so that the collectives that only move data need not import the vector instructions.
INSTRUCTIONS = {"sum": "add", "prod": "mul", "min": "min", "max": "max"}
GRAIN = 128  # elements
TILE = 8192  # elements
BUFFERS = 2
TRANSFER_BYTES = 16 << 10  # at the start of UB, for ACLSHMEM's transfers between global buffers
BLOCK = 32  # bytes


@sk.bind
@asc.jit
def reduce_scatter_pull(
    target: asc.GlobalAddress,
    source: asc.GlobalAddress,
    count: int,
    stride: int,
    op: asc.ConstExpr[str],
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    """Each PE reduces its own block. Those of `source` are `stride` apart. It stages `n_pes * count` elements."""
    with Round(work, call) as turn:
        reducer, size = Reducer(turn, source.dtype, op), source.dtype.sizeof()
        first, length = turn.share(count, GRAIN)
        slots = turn.staging.view(source.dtype) + first
        for pe in [*turn.others(), turn.me]:
            aclshmem_putmem(slots + pe * count, source + pe * stride + first, length * size, turn.pes[turn.me])
            if pe != turn.me:
                turn.signal(pe)
        for pe in turn.others():
            turn.wait(pe)
        reducer.reduce(target + first, slots + turn.me * count, length)


@sk.bind
@asc.jit
def allreduce_one_shot(
    target: asc.GlobalAddress,
    source: asc.GlobalAddress,
    count: int,
    op: asc.ConstExpr[str],
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    """Each PE reduces everything, after one exchange of signals. It stages `count` elements."""
    with Round(work, call) as turn:
        reducer = Reducer(turn, source.dtype, op)
        first, length = turn.share(count, GRAIN)
        slot = turn.staging.view(source.dtype) + first
        aclshmem_putmem(slot, source + first, length * source.dtype.sizeof(), turn.pes[turn.me])
        turn.meet()
        reducer.reduce(target + first, slot, length)


@sk.bind
@asc.jit
def allreduce_two_shot(
    target: asc.GlobalAddress,
    source: asc.GlobalAddress,
    count: int,
    op: asc.ConstExpr[str],
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    """Each PE reduces one piece where it lies, then fetches the others' pieces. It stages `count` elements."""
    with Round(work, call) as turn:
        reducer = Reducer(turn, source.dtype, op)
        first, length = turn.share(count, GRAIN)
        slot = turn.staging.view(source.dtype) + first
        aclshmem_putmem(slot, source + first, length * source.dtype.sizeof(), turn.pes[turn.me])
        turn.meet()

        piece = asc.ceildiv(length, turn.n_pes * GRAIN) * GRAIN
        starts = [min(pe * piece, length) for pe in range(turn.n_pes + 1)]
        mine = slot + starts[turn.me]
        reducer.reduce(mine, mine, starts[turn.me + 1] - starts[turn.me])
        for pe in turn.others():
            turn.signal(pe, step=1)

        for pe in [turn.me, *turn.others(turn.core)]:
            if pe != turn.me:
                turn.wait(pe, step=1)
            nbytes = (starts[pe + 1] - starts[pe]) * source.dtype.sizeof()
            aclshmem_getmem(target + first + starts[pe], slot + starts[pe], nbytes, turn.pes[pe])


@asc.jit
class Reducer:
    """A core's UB and queues for reducing. 16-bit floats are combined in float32, and rounded once."""

    def __init__(self, turn: Round, dtype: asc.DataType, op: asc.ConstExpr[str] | str) -> None:
        self.pes, self.dtype, self.combine = turn.pes, dtype, getattr(asc, INSTRUCTIONS[str(op)])
        self.widens = dtype in (asc.float16, asc.bfloat16)
        self.inbox, self.outbox = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe = asc.TPipe()
        pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), TRANSFER_BYTES)
        pipe.init_buffer(self.inbox, BUFFERS, TILE * dtype.sizeof())
        pipe.init_buffer(self.outbox, BUFFERS, TILE * dtype.sizeof())
        if self.widens:
            floats = asc.TBuf(asc.TPosition.VECCALC)
            pipe.init_buffer(floats, 2 * TILE * asc.float32.sizeof())
            self.wide_total = floats.get(asc.float32)
            self.wide_term = self.wide_total[TILE:]

    def reduce(self, target: asc.GlobalAddress, terms: asc.GlobalAddress, count: int) -> None:
        """Combine `count` elements at the symmetric address `terms` of every PE into `target`, which may be `terms`."""
        result = asc.GlobalTensor()
        result.set_global_buffer(target)
        for start in range(0, count, TILE):
            length = min(TILE, count - start)
            nbytes = length * self.dtype.sizeof()
            out = self.outbox.alloc_tensor(self.dtype)
            total = self.wide_total if self.widens else out
            for pe in self.pes:
                term = self.inbox.alloc_tensor(self.dtype)
                aclshmem_getmem_nbi(term, terms + start, nbytes, pe)
                self.inbox.enque(term)
                self.accumulate(total, length, pe == self.pes[0])
            if self.widens:
                asc.cast(out, total, asc.RoundMode.CAST_RINT, length)
            self.outbox.enque(out)
            out = self.outbox.deque(self.dtype)
            asc.data_copy_pad(result[start:], out, asc.DataCopyExtParams(1, nbytes))
            self.outbox.free_tensor(out)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    def accumulate(self, total: asc.LocalTensor, length: int, is_first: bool) -> None:
        term = self.inbox.deque(self.dtype)
        if self.widens:
            asc.cast(total if is_first else self.wide_term, term, asc.RoundMode.CAST_NONE, length)
        elif is_first:
            per_block = BLOCK // self.dtype.sizeof()
            asc.data_copy(total, term, asc.ceildiv(length, per_block) * per_block)
        if not is_first:
            self.combine(total, total, self.wide_term if self.widens else term, length)
        self.inbox.free_tensor(term)
