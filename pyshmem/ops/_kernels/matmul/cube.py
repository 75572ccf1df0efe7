"""The cube core's part: where the tiles of a product lie, and multiplying one."""

from typing import NamedTuple

from pyshmem.device import asc

from ..tiles import global_tensor


class Tile(NamedTuple):
    top: int
    left: int
    rows: int
    columns: int

    @property
    def size(self) -> int:
        return self.rows * self.columns


class Grid:
    """The tiles of an `m` x `n` product, numbered row by row. Those at the edges are smaller."""

    def __init__(self, m: int, n: int, tiling: asc.adv.TCubeTiling) -> None:
        self.m, self.n = int(m), int(n)
        self.full = Tile(0, 0, min(int(tiling.single_core_m), self.m), min(int(tiling.single_core_n), self.n))
        self.down, self.across = tiles_in(self.m, tiling.single_core_m), tiles_in(self.n, tiling.single_core_n)

    def tile(self, number: int, height: int | None = None) -> Tile:
        """It is empty if it lies past the last row, or past the first `height` rows."""
        top, left = number // self.across * self.full.rows, number % self.across * self.full.columns
        rows = max(min(self.full.rows, (self.m if height is None else height) - top), 0)
        return Tile(top, left, rows, min(self.full.columns, self.n - left))

    def dealt(self) -> list[int]:
        """The numbers of this block's tiles. Its three cores get the same, and so do their namesakes on every PE."""
        blocks, block = int(asc.get_block_num()), int(asc.get_block_idx() // asc.get_task_ratio())
        return list(range(block, max(self.down * self.across, blocks), blocks))


class Multiplier:
    """Multiplies rows of a left operand by columns of `b`, which has `n` of them. All matrices are row-major."""

    def __init__(self, b: asc.GlobalAddress, n: int, tiling: asc.adv.TCubeTiling) -> None:
        self._b, self._n, self._k = b, n, int(tiling.single_core_k)
        matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype)
        any_pitch = asc.adv.get_normal_config(intrinsics_limit=True)
        self._matmul = asc.adv.Matmul(matrix, matrix, matrix, matmul_config=any_pitch)
        asc.adv.register_matmul(asc.TPipe(), None, self._matmul, tiling)

    def multiply(self, c: asc.GlobalAddress, pitch: int, a: asc.GlobalAddress, tile: Tile) -> None:
        """Write that tile of `a @ b` at `c`, with its rows `pitch` elements apart."""
        if tile.size:
            self._matmul.set_org_shape(tile.rows, self._n, self._k, self._k, pitch)
            self._matmul.set_tail(tile.rows, tile.columns)
            self._matmul.set_tensor_a(global_tensor(a + tile.top * self._k))
            self._matmul.set_tensor_b(global_tensor(self._b + tile.left))
            self._matmul.iterate_all(global_tensor(c))
            self._matmul.end()


def tiles_in(length: int, side: int) -> int:
    """An empty matrix still has one tile, so that its cores go through their handshakes."""
    return max(-(-int(length) // int(side)), 1)
