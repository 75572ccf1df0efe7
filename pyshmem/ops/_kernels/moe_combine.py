"""The kernel that brings the experts' results back, and sums each token's by weight.

The cores share this PE's rows. Each row goes to place `token * top_k + slot` in the staging memory of the PE that it
came from. Then the cores share this PE's tokens, and sum in float32. Either all cores meet in between, or the kernel
`polls`: a status block follows each row, and a token waits only for its own.
"""

from typing import cast

from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import InvalidArgument
from pyshmem.ops import Call, Round

from .moe_dispatch import ORIGIN, SLOT, SOURCE, TOKEN, MoeShape, meet_all_cores
from .status import StatusReader, StatusWriter
from .tiles import TILE_BYTES, fetch, global_tensor, pieces, relay_queue, scratch, store

SENT_AT_ONCE, SUMMED_AT_ONCE = 4 * TILE_BYTES, 2 * TILE_BYTES  # bytes of neighbouring rows that one copy fetches
ROWS_PER_FENCE = 16  # each fence leaves the link idle for a round trip


@sk.bind
@asc.jit
def moe_combine_kernel(
    y: asc.GlobalAddress,
    rows: asc.GlobalAddress,
    origins: asc.GlobalAddress,
    offsets: asc.GlobalAddress,
    weights: asc.GlobalAddress,
    tokens: int,
    capacity: int,
    sizes: asc.ConstExpr[MoeShape],
    polls: asc.ConstExpr[bool],
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    shape = cast(MoeShape, sizes)
    with Round(work, call) as turn:
        n_rows = global_tensor(offsets).get_value(shape.experts_per_pe)
        if n_rows > capacity:  # hardware would trap
            raise InvalidArgument(
                f"moe_combine is given {capacity} rows, but moe_dispatch brought {n_rows} to PE {turn.pes[turn.me]}"
            )
        pipe = asc.TPipe()
        writer = StatusWriter(pipe, turn) if polls else None
        Sender(pipe, turn, shape, y.dtype).send(global_tensor(rows), global_tensor(origins), n_rows, writer)
        if polls:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # the sums use the same UB
        else:
            meet_all_cores(turn)
        pipe.reset()
        reader = StatusReader(pipe, turn) if polls else None
        Summer(pipe, turn, shape, y.dtype).sum_tokens(global_tensor(y), global_tensor(weights), tokens, reader)


class Returned:
    """The rows that come back to a PE."""

    def __init__(self, turn: Round, shape: MoeShape, dtype: asc.DataType) -> None:
        self.turn, self.dtype, self.size = turn, dtype, dtype.sizeof()
        self.top_k, self.hidden = shape.top_k, shape.hidden
        self.returned, self.pieces = global_tensor(turn.staging.view(dtype)), pieces(self.hidden, dtype)
        self.pitch = max((piece.pitch for piece in self.pieces), default=1)

    def rows_in(self, nbytes: int) -> int:
        """How many rows to fetch as one tile of this size. Rows that come in several pieces go one by one."""
        return nbytes // (self.pitch * self.size) if len(self.pieces) == 1 else 1


class Sender(Returned):
    def __init__(self, pipe: asc.TPipe, turn: Round, shape: MoeShape, dtype: asc.DataType) -> None:
        super().__init__(turn, shape, dtype)
        self.relay, self.at_once = relay_queue(pipe, SENT_AT_ONCE), self.rows_in(SENT_AT_ONCE)

    def send(self, rows: asc.GlobalTensor, origins: asc.GlobalTensor, n_rows: int, status: StatusWriter | None) -> None:
        first, length = self.turn.share(n_rows)
        for top in range(first, first + length, ROWS_PER_FENCE):
            homes = [self.home_of(origins, row) for row in range(top, min(top + ROWS_PER_FENCE, first + length))]
            for done in range(0, len(homes), self.at_once):
                self.send_rows(rows[(top + done) * self.hidden :], homes[done : done + self.at_once])
            if status:
                status.fence()
                for pe, choice in homes:
                    status.send(pe, choice)

    def send_rows(self, rows: asc.GlobalTensor, homes: list[tuple[int, int]]) -> None:
        for start, count, pitch, params in self.pieces:
            tile = fetch(self.relay, rows[start:], count, len(homes))
            for index, (pe, choice) in enumerate(homes):
                place = self.returned[choice * self.hidden + start :]
                device.aclshmem_putmem_nbi(place, tile[index * pitch :], params.block_len, self.turn.pes[pe])
            self.relay.free_tensor(tile)

    def home_of(self, origins: asc.GlobalTensor, row: int) -> tuple[int, int]:
        """The PE that a row goes back to, and its place there."""
        at = row * ORIGIN
        choice = origins.get_value(at + TOKEN) * self.top_k + origins.get_value(at + SLOT)
        return origins.get_value(at + SOURCE), int(choice)


class Summer(Returned):
    def __init__(self, pipe: asc.TPipe, turn: Round, shape: MoeShape, dtype: asc.DataType) -> None:
        super().__init__(turn, shape, dtype)
        self.is_narrow, self.at_once = dtype != asc.float32, min(self.rows_in(SUMMED_AT_ONCE), self.top_k)
        self.incoming, self.outgoing = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.incoming, 2, SUMMED_AT_ONCE)
        pipe.init_buffer(self.outgoing, 1, TILE_BYTES)
        if self.is_narrow:
            self.widened = scratch(pipe, asc.float32, SUMMED_AT_ONCE // self.size)
            self.sums = scratch(pipe, asc.float32, TILE_BYTES // self.size)

    def sum_tokens(
        self, y: asc.GlobalTensor, weights: asc.GlobalTensor, tokens: int, status: StatusReader | None
    ) -> None:
        first, length = self.turn.share(tokens)
        for token in range(first, first + length):
            if status:
                status.take(token * self.top_k, self.top_k)
            for start, count, pitch, _ in self.pieces:
                result = self.outgoing.alloc_tensor(self.dtype)
                self.add_up(self.sums if self.is_narrow else result, weights, token, start, count, pitch)
                if self.is_narrow:
                    asc.cast(result, self.sums, asc.RoundMode.CAST_RINT, count)
                self.outgoing.enque(result)
                result = self.outgoing.deque(self.dtype)
                store(y[token * self.hidden + start :], result, count)
                self.outgoing.free_tensor(result)

    def add_up(
        self, sums: asc.LocalTensor, weights: asc.GlobalTensor, token: int, start: int, count: int, pitch: int
    ) -> None:
        """One piece of a token's rows."""
        end = (token + 1) * self.top_k
        asc.duplicate(sums, 0, count)
        for first in range(token * self.top_k, end, self.at_once):
            batch = min(self.at_once, end - first)
            terms = tile = fetch(self.incoming, self.returned[first * self.hidden + start :], count, batch)
            if self.is_narrow:
                terms = self.widened
                asc.cast(terms, tile, asc.RoundMode.CAST_NONE, batch * pitch)
            for index in range(batch):
                asc.axpy(sums, terms[index * pitch :], weights.get_value(first + index), count)
            self.incoming.free_tensor(tile)
