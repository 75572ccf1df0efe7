"""A vector core's part: moving matrices between PEs."""

from collections.abc import Sequence

from pyshmem import device
from pyshmem.device import asc
from pyshmem.ops._round import Round, part

from ..tiles import TILE_BYTES, fetch, global_tensor, relay_queue
from .cube import Tile

_BLOCK = 32  # bytes; each row in UB starts at a multiple


class Mover:
    def __init__(self, pipe: asc.TPipe, turn: Round, dtype: asc.DataType) -> None:
        self._turn, self._dtype, self._meetings = turn, dtype, 0
        self._queue = relay_queue(pipe)

    def meet(self) -> None:
        """`Round.meet`, at a new step each time."""
        self._meetings += 1
        self._turn.meet(self._meetings)

    def spread(self, target: asc.GlobalAddress, source: asc.GlobalAddress, count: int, pes: Sequence[int]) -> None:
        """Copy local elements to `target` on each of `pes`, reading them once."""
        at_once = TILE_BYTES // self._dtype.sizeof()
        for first in range(0, count, at_once):
            length = min(at_once, count - first)
            piece = fetch(self._queue, global_tensor(source + first), length)
            for pe in pes:
                device.aclshmem_putmem_nbi(target + first, piece, length * self._dtype.sizeof(), self._turn.pes[pe])
            self._queue.free_tensor(piece)

    def place(self, matrix: asc.GlobalAddress, n: int, tile: Tile, packed: asc.GlobalAddress) -> None:
        """Copy a tile whose rows lie end to end to its place in a matrix of `n` columns."""
        if not tile.size:
            return
        row_bytes, gap_bytes = tile.columns * self._dtype.sizeof(), (n - tile.columns) * self._dtype.sizeof()
        at_once = TILE_BYTES // (row_bytes + -row_bytes % _BLOCK)
        for row in range(0, tile.rows, at_once):
            rows, corner = min(at_once, tile.rows - row), matrix + (tile.top + row) * n + tile.left
            piece = fetch(self._queue, global_tensor(packed + row * tile.columns), tile.columns, rows)
            asc.data_copy_pad(global_tensor(corner), piece, asc.DataCopyExtParams(rows, row_bytes, 0, gap_bytes))
            self._queue.free_tensor(piece)


def my_half(tile: Tile, packed: asc.GlobalAddress) -> tuple[Tile, asc.GlobalAddress]:
    """The rows of a block's tile that this vector core looks after, and where they start."""
    first, rows = part(tile.rows, 2, asc.get_sub_block_idx())
    return tile._replace(top=tile.top + first, rows=rows), packed + first * tile.columns
