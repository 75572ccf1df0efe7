"""Block schedulers, which deal the tiles of a problem to the blocks of a launch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.device.blaze._shapes import BlockCoord, BlockShape, ProblemShape, checked
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import Core

__all__ = ["BlockScheduler", "BlockSchedulerMatmulBasic", "BlockSchedulerSplitK", "BlockSchedulerStreamK"]
__tracebackhide__ = True

Tile = tuple[BlockCoord, BlockShape]
_BAND = 4  # rows of tiles


class BlockScheduler:
    """A subclass numbers its tiles with `get_tile_num` and `get_tile`, and may deal them its own way in `deal`.

    The block's index and the number of blocks are the running core's. On the host they may be given, to see a plan.
    """

    Params: ClassVar[Any]

    def __init__(
        self, problem_shape: Any, params: Any, block_idx: int | None = None, block_num: int | None = None
    ) -> None:
        core = RUNNING_AGENT.get()
        mine, count = (core.block, core.launch.blocks) if isinstance(core, Core) else (0, 1)
        self.problem_shape, self.params = checked(ProblemShape, problem_shape, "the problem shape", 1), params
        self.block_num = whole_number(count if block_num is None else block_num, "block_num", 1, UINT32_MAX)
        self.block_idx = whole_number(mine if block_idx is None else block_idx, "block_idx", 0, self.block_num - 1)
        self._pending: Iterator[Tile] | None = None
        self._shapes: dict[BlockCoord, BlockShape] = {}

    def get_tile_num(self) -> int:
        raise WrongType(f"{type(self).__name__} must define get_tile_num()")

    def get_tile(self, index: int) -> tuple[Any, Any]:
        """A tile's coordinate and shape. One with a size of 0 is passed over."""
        raise WrongType(f"{type(self).__name__} must define get_tile(index)")

    def deal(self) -> Iterable[int]:
        """The numbers of this block's tiles, in order."""
        return range(self.block_idx, self.get_tile_num(), self.block_num)

    def __iter__(self) -> Iterator[Tile]:
        """This block's tiles, each as (coordinate, shape)."""
        return (tile for tile in map(self._checked_tile, self.deal()) if all(tile[1]))

    def get_tile_idx(self) -> BlockCoord | None:
        """The coordinate of this block's next tile, or None after the last."""
        self._pending = self._pending or iter(self)
        for coord, shape in self._pending:
            self._shapes[coord] = shape
            return coord
        return None

    def get_block_coord(self, index: int) -> BlockCoord:
        return self._checked_tile(whole_number(index, "a tile's number", 0, self.get_tile_num() - 1))[0]

    def get_block_shape(self, tile: Any) -> BlockShape:
        """The shape of a tile, given its number or a coordinate from `get_tile_idx`."""
        if not isinstance(tile, tuple):
            return self._checked_tile(whole_number(tile, "a tile's number", 0, self.get_tile_num() - 1))[1]
        if tile not in self._shapes:
            raise InvalidArgument(f"get_block_shape is given {tile}, which get_tile_idx has not returned")
        return self._shapes[tile]

    def _checked_tile(self, index: int) -> Tile:
        coord, shape = self.get_tile(index)
        return checked(BlockCoord, coord, "a tile's coordinate"), checked(BlockShape, shape, "a tile's shape")

    def _size(self, name: str, default: int = 0) -> int:
        """A positive field of the Params. One that is 0 or absent takes the default."""
        value = getattr(self.params, name, 0) or default
        return whole_number(value, f"{name} in the Params of {type(self).__name__}", 1, UINT32_MAX)


class _Cuts:
    """One dimension in tiles of `base`, except that the last `sharing` have `main` each and the final one the rest."""

    def __init__(self, name: str, length: int, base: int, sharing: int, main: int) -> None:
        self.count, self._length, self._base, self._main = ceil_div(length, base), length, base, main
        self._regular = self.count - sharing
        remains = length - self._regular * base
        if self._regular < 0 or main > base or not 0 < remains - (sharing - 1) * main <= base:
            raise InvalidArgument(
                f"{name}_base_tail_split_cnt={sharing} and {name}_tail_main={main} do not cut {name}={length} into "
                f"{self.count} tiles of 1 to {base}",
                fix=f"the last tiles share what remains of {name}: {name}_tail_main each, and the final one the rest",
            )

    def span(self, index: int) -> tuple[int, int]:
        if index < self._regular:
            return index * self._base, self._base
        first = self._regular * self._base + (index - self._regular) * self._main
        return first, self._length - first if index == self.count - 1 else self._main


class _Serpentine(BlockScheduler):
    """Tiles in bands of four rows. In a band m varies fastest, and odd bands run backwards along n."""

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._rows, self._columns = self._cuts("m", self.problem_shape.m), self._cuts("n", self.problem_shape.n)
        self._whole_tiles = self._rows.count * self._columns.count * self.problem_shape.batch
        self._leftover = self._whole_tiles % self.block_num  # those of an incomplete last round

    def _cuts(self, name: str, length: int) -> _Cuts:
        base = self._size(f"base_{name}")
        if self._size(f"{name}_l1", base) != base:
            raise NotModelled(f"an {name}_l1 other than base_{name} is not modelled", fix=f"leave {name}_l1 out")
        sharing = self._size(f"{name}_base_tail_split_cnt", 1)
        return _Cuts(name, length, base, sharing, self._size(f"{name}_tail_main", base) if sharing > 1 else base)

    def _whole_tile(self, index: int) -> Tile:
        rows, columns = self._rows.count, self._columns.count
        batch, index = divmod(index, rows * columns)
        height = min(_BAND, rows)
        band = min(index // (height * columns), rows // height - 1)
        top = band * height
        column, row = divmod(index - top * columns, rows - top if band == rows // height - 1 else height)
        m_first, m = self._rows.span(top + row)
        n_first, n = self._columns.span(columns - 1 - column if band % 2 else column)
        return BlockCoord(m_first, n_first, 0, batch), BlockShape(m, n, self.problem_shape.k)

    def _chunk(self, tile: int, number: int, length: int) -> Tile:
        coord, shape = self._whole_tile(tile)
        return coord._replace(k=number * length), shape._replace(k=min(length, shape.k - number * length))

    def _require_one_round(self, pieces: int, fix: str) -> None:
        if self._leftover * pieces > self.block_num:
            raise InvalidArgument(
                f"the last round has {self._leftover} tiles x {pieces} pieces = {self._leftover * pieces}, "
                f"but the launch has {self.block_num} blocks",
                fix=fix,
            )


class BlockSchedulerMatmulBasic(_Serpentine):
    """Serpentine order. Each tile of an incomplete last round is cut into `m_tail_cnt` x `n_tail_cnt` pieces."""

    @dataclass(kw_only=True)
    class Params:
        m_l1: int = 0
        n_l1: int = 0
        k_l1: int = 0
        base_m: int = 0
        base_n: int = 0
        base_k: int = 0
        m_tail_cnt: int = 1
        n_tail_cnt: int = 1
        m_base_tail_split_cnt: int = 1
        n_base_tail_split_cnt: int = 1
        m_tail_main: int = 0
        n_tail_main: int = 0
        is_hf32: bool = False
        l2_cache_mode: int = 0  # a hint, which changes no result

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._down, self._across = self._size("m_tail_cnt", 1), self._size("n_tail_cnt", 1)
        self._require_one_round(self._down * self._across, "lower m_tail_cnt or n_tail_cnt")

    def get_tile_num(self) -> int:
        return self._whole_tiles + self._leftover * (self._down * self._across - 1)

    def get_tile(self, index: int) -> Tile:
        full = self._whole_tiles - self._leftover
        if index < full:
            return self._whole_tile(index)
        tile, piece = divmod(index - full, self._down * self._across)
        coord, shape = self._whole_tile(full + tile)
        height, width = ceil_div(shape.m, self._down), ceil_div(shape.n, self._across)
        top, left = piece % self._down * height, piece // self._down * width
        m, n = min(height, shape.m - top), min(width, shape.n - left)
        if m <= 0 or n <= 0:
            return coord, BlockShape(0, 0, 0)
        return coord._replace(m=coord.m + top, n=coord.n + left), BlockShape(m, n, shape.k)


class BlockSchedulerSplitK(_Serpentine):
    """Each tile in chunks of `single_core_k`, which stay on one block. Kernels add all but the first to C."""

    @dataclass(kw_only=True)
    class Params:
        base_m: int = 0
        base_n: int = 0
        base_k: int = 0
        single_core_k: int = 0
        k_l1: int = 0
        is_hf32: bool = False

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._length = self._size("single_core_k")
        self._chunks = ceil_div(self.problem_shape.k, self._length)

    def get_tile_num(self) -> int:
        return self._whole_tiles * self._chunks

    def get_tile(self, index: int) -> Tile:
        return self._chunk(*divmod(index, self._chunks), self._length)

    def deal(self) -> Iterable[int]:
        tiles = range(self.block_idx, self._whole_tiles, self.block_num)
        return (tile * self._chunks + chunk for tile in tiles for chunk in range(self._chunks))


class BlockSchedulerStreamK(_Serpentine):
    """Each tile of an incomplete last round is cut into `chunks` of `single_core_k`, one for each block.

    A block runs its chunk before its last whole tile, so that the vector cores can add the chunks meanwhile.
    """

    @dataclass(kw_only=True)
    class Params:
        used_core_num: int = 0
        base_m: int = 0
        base_n: int = 0
        base_k: int = 0
        single_core_k: int = 0
        k_l1: int = 0
        is_hf32: bool = False

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        if (used := self._size("used_core_num", self.block_num)) != self.block_num:
            raise InvalidArgument(f"used_core_num is {used}, but the launch has {self.block_num} blocks")
        self._length, self._full = self._size("single_core_k"), self._whole_tiles - self._leftover
        self.chunks = ceil_div(self.problem_shape.k, self._length)
        self._require_one_round(self.chunks, "raise single_core_k")

    def get_tile_num(self) -> int:
        return self._full + self._leftover * self.chunks

    def get_tile(self, index: int) -> Tile:
        if index < self._full:
            return self._whole_tile(index)
        tile, chunk = divmod(index - self._full, self.chunks)
        return self._chunk(self._full + tile, chunk, self._length)

    def get_chunk(self) -> int | None:
        """The number of this block's chunk, if it has one."""
        index = self._full + self.block_idx
        return index if index < self.get_tile_num() else None

    def deal(self) -> Iterable[int]:
        order = list(range(self.block_idx, self._full, self.block_num))
        if (chunk := self.get_chunk()) is not None:
            order.insert(-1, chunk)
        return order
