"""A vector core's part: moving matrices between PEs."""

from collections.abc import Sequence

from pyshmem import device
from pyshmem.device import asc
from pyshmem.ops._matmul.cube import Tile
from pyshmem.ops._round import Round, part
from pyshmem.ops._tiles import TILE_BYTES, global_tensor, relay_queue

_BLOCK = 32  # bytes; each row in UB starts at a multiple


class Mover:
    def __init__(self, pipe: asc.TPipe, turn: Round, dtype: asc.DataType) -> None:
        self._turn, self._dtype, self._meetings = turn, dtype, 0
        self._queue = relay_queue(pipe)

    def meet(self) -> None:
        """Complete this core's transfers, and wait until its namesake on every other PE has done the same."""
        self._meetings += 1
        device.aclshmem_quiet()
        for pe in self._turn.others():
            self._turn.signal(pe, self._meetings)
        for pe in self._turn.others():
            self._turn.wait(pe, self._meetings)

    def spread(self, target: asc.GlobalAddress, source: asc.GlobalAddress, count: int, pes: Sequence[int]) -> None:
        """Copy local elements to `target` on each of `pes`, reading them once."""
        at_once = TILE_BYTES // self._dtype.sizeof()
        for first in range(0, count, at_once):
            length = min(at_once, count - first)
            piece = self._loaded(source + first, 1, length)
            for pe in pes:
                device.aclshmemx_mte_put_nbi(target + first, piece, length, pe, 0)
            self._queue.free_tensor(piece)

    def place(self, matrix: asc.GlobalAddress, n: int, tile: Tile, packed: asc.GlobalAddress) -> None:
        """Copy a tile whose rows lie end to end to its place in a matrix of `n` columns."""
        if not tile.size:
            return
        row_bytes, gap_bytes = tile.columns * self._dtype.sizeof(), (n - tile.columns) * self._dtype.sizeof()
        at_once = TILE_BYTES // (row_bytes + -row_bytes % _BLOCK)
        for row in range(0, tile.rows, at_once):
            rows, corner = min(at_once, tile.rows - row), matrix + (tile.top + row) * n + tile.left
            piece = self._loaded(packed + row * tile.columns, rows, tile.columns)
            asc.data_copy_pad(global_tensor(corner), piece, asc.DataCopyExtParams(rows, row_bytes, 0, gap_bytes))
            self._queue.free_tensor(piece)

    def _loaded(self, source: asc.GlobalAddress, rows: int, columns: int) -> asc.LocalTensor:
        piece = self._queue.alloc_tensor(self._dtype)
        asc.data_copy_pad(piece, global_tensor(source), asc.DataCopyExtParams(rows, columns * self._dtype.sizeof()))
        self._queue.enque(piece)
        loaded: asc.LocalTensor = self._queue.deque(self._dtype)
        return loaded


def my_half(tile: Tile, packed: asc.GlobalAddress) -> tuple[Tile, asc.GlobalAddress]:
    """The rows of a block's tile that this vector core looks after, and where they start."""
    first, rows = part(tile.rows, 2, asc.get_sub_block_idx())
    return tile._replace(top=tile.top + first, rows=rows), packed + first * tile.columns
