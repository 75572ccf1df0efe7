"""The kernel that brings the experts' results back, and sums each token's by weight.

The cores share this PE's rows. Each row goes to place `token * top_k + slot` in the staging memory of the PE that it
came from. When all cores have met, they share this PE's tokens, and sum in float32.
"""

from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import InvalidArgument
from pyshmem.ops import Call, Round

from .moe_dispatch import ORIGIN, SLOT, SOURCE, TOKEN, MoeShape, meet_all_cores
from .tiles import TILE_BYTES, fetch, global_tensor, relay_queue, scratch, store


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
    shape: MoeShape,
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    with Round(work, call) as turn:
        n_rows = global_tensor(offsets).get_value(shape.experts_per_pe)
        if n_rows > capacity:  # hardware would trap
            raise InvalidArgument(
                f"moe_combine is given {capacity} rows, but moe_dispatch brought {n_rows} to PE {turn.me}"
            )
        op = Combine(asc.TPipe(), turn, shape, y.dtype)
        op.send_back(global_tensor(rows), global_tensor(origins), n_rows)
        meet_all_cores(turn)
        first, length = turn.share(tokens)
        y_gm, weights_gm = global_tensor(y), global_tensor(weights)
        for token in range(first, first + length):
            op.sum_token(y_gm, weights_gm, token)


class Combine:
    """One core's part."""

    def __init__(self, pipe: asc.TPipe, turn: Round, shape: MoeShape, dtype: asc.DataType) -> None:
        self.turn, self.shape, self.dtype, self.tile = turn, shape, dtype, TILE_BYTES // dtype.sizeof()
        self.returned = global_tensor(turn.staging.view(dtype))
        self.relay = relay_queue(pipe)
        self.incoming, self.outgoing = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.incoming, 2, TILE_BYTES)
        pipe.init_buffer(self.outgoing, 2, TILE_BYTES)
        self.widened, self.sums = scratch(pipe, asc.float32, self.tile), scratch(pipe, asc.float32, self.tile)

    def send_back(self, rows: asc.GlobalTensor, origins: asc.GlobalTensor, n_rows: int) -> None:
        hidden = self.shape.hidden
        first, length = self.turn.share(n_rows)
        for row in range(first, first + length):
            origin = origins[row * ORIGIN :]
            pe, token, slot = origin.get_value(SOURCE), origin.get_value(TOKEN), origin.get_value(SLOT)
            place = self.returned[(token * self.shape.top_k + slot) * hidden :]
            for start in range(0, hidden, self.tile):
                count = min(self.tile, hidden - start)
                tile = fetch(self.relay, rows[row * hidden + start :], count)
                device.aclshmem_putmem_nbi(place[start:], tile, count * self.dtype.sizeof(), pe)
                self.relay.free_tensor(tile)

    def sum_token(self, y: asc.GlobalTensor, weights: asc.GlobalTensor, token: int) -> None:
        hidden, top_k, is_narrow = self.shape.hidden, self.shape.top_k, self.dtype != asc.float32
        for start in range(0, hidden, self.tile):
            count, result = min(self.tile, hidden - start), self.outgoing.alloc_tensor(self.dtype)
            sums = self.sums if is_narrow else result
            asc.duplicate(sums, 0, count)
            for choice in range(token * top_k, (token + 1) * top_k):
                tile = fetch(self.incoming, self.returned[choice * hidden + start :], count)
                if is_narrow:
                    asc.cast(self.widened, tile, asc.RoundMode.CAST_NONE, count)
                asc.axpy(sums, self.widened if is_narrow else tile, weights.get_value(choice), count)
                self.incoming.free_tensor(tile)
            if is_narrow:
                asc.cast(result, sums, asc.RoundMode.CAST_RINT, count)
            self.outgoing.enque(result)
            result = self.outgoing.deque(self.dtype)
            store(y[token * hidden + start :], result, count)
            self.outgoing.free_tensor(result)
