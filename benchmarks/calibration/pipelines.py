"""The two pipelines that all the calibration's kernels are made of: one for a vector core, and one for a cube core.

They issue copies and instructions of the sizes that a published kernel has, in its order and with its buffers. As no
data moves, they do not lay out their operands for a right result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyshmem.device import asc
from pyshmem.device.asc import HardEvent, TPosition, set_flag, wait_flag

FRACTAL = 512  # bytes


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def in_gm(address: Any) -> Any:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


class Rows(NamedTuple):
    """A rectangle of a matrix in global memory, in elements."""

    first: Any
    count: int  # type: ignore[assignment]
    length: int
    pitch: int

    def load(self, tile: Any) -> None:
        asc.data_copy_pad(tile, self.first, self._params(True), asc.DataCopyPadExtParams(tile.dtype))

    def store(self, tile: Any) -> None:
        asc.data_copy_pad(self.first, tile, self._params(False))

    def load_l1(self, tile: Any) -> None:
        padded = ceil_div(self.count, 16) * 16
        asc.data_copy(tile, self.first, asc.Nd2NzParams(1, self.count, self.length, 0, self.pitch, padded, 1, 0))

    def _params(self, loads: bool) -> Any:
        size = self.first.dtype.sizeof()
        gap = (self.pitch - self.length) * size
        return asc.DataCopyExtParams(self.count, self.length * size, gap * loads, gap * (not loads))


class Buffers:
    """Some buffers that one pipe fills and another uses, in turn."""

    def __init__(self, tiles: list[Any], filler: str, user: str, first_id: int = 0) -> None:
        self._tiles, self._first_id, self._turn = tiles, first_id, -1
        self._filled, self._used = HardEvent[f"{filler}_{user}"], HardEvent[f"{user}_{filler}"]
        for at in range(len(tiles)):
            set_flag(self._used, first_id + at)

    def take(self) -> Any:
        self._turn = (self._turn + 1) % len(self._tiles)
        wait_flag(self._used, self._first_id + self._turn)
        return self._tiles[self._turn]

    def hand_over(self) -> None:
        set_flag(self._filled, self._first_id + self._turn)
        wait_flag(self._filled, self._first_id + self._turn)

    def give_back(self) -> None:
        set_flag(self._used, self._first_id + self._turn)

    def close(self) -> None:
        for at in range(len(self._tiles)):
            wait_flag(self._used, self._first_id + at)


class VectorPipeline:
    """Loads tiles, computes on them, and stores the result."""

    def __init__(self, dtypes: tuple[Any, Any], length: int, buffers: int, inputs: int = 1) -> None:
        nbytes = length * max(dtype.sizeof() for dtype in dtypes)

        def tile(dtype: Any, at: int) -> Any:
            return asc.LocalTensor(dtype, TPosition.VECCALC, at * nbytes, nbytes // dtype.sizeof())

        loaded = [[tile(dtypes[0], at * inputs + each) for each in range(inputs)] for at in range(buffers)]
        self._inputs = Buffers(loaded, "MTE2", "V")
        self._outputs = Buffers([tile(dtypes[1], buffers * inputs + at) for at in range(buffers)], "V", "MTE3")

    def step(self, sources: list[Rows], compute: Callable[..., object], target: Rows) -> None:
        tiles = self._inputs.take()
        for rows, tile in zip(sources, tiles, strict=True):
            rows.load(tile)
        self._inputs.hand_over()
        result = self._outputs.take()
        compute(result, *tiles, sources[0].count * sources[0].length)
        self._inputs.give_back()
        self._outputs.hand_over()
        target.store(result)
        self._outputs.give_back()

    def close(self) -> None:
        self._inputs.close()
        self._outputs.close()


def passes(count: int) -> Callable[[Any, Any, int], None]:
    """That many vector instructions over a tile. The model gives them all one rate."""

    def compute(result: Any, tile: Any, length: int) -> None:
        for _ in range(count):
            asc.adds(result.reinterpret_cast(tile.dtype), tile, 1, length)

    return compute


class Blocks(NamedTuple):
    """How a cube core cuts up a product."""

    m: int
    n: int
    k: int
    a_steps: int  # blocks along K in one load to L1
    b_steps: int
    buffers: int = 2  # in L1, for each matrix
    is_b_transposed: bool = True
    scale_steps: int = 0  # for MX operands: blocks in one load of scales
    packed: int = 1  # elements in a byte. 4-bit operands are given as pairs, and K counts those


class CubePipeline:
    """Multiplies tiles of A[rows, pitch] and B[columns, pitch], over the first `k` terms.

    When `k` is a part of the pitch, it stores that part of its tiles, so all traffic shrinks by the same factor.
    """

    def __init__(self, blocks: Blocks, dtype: Any, k: int, pitch: int, columns: int) -> None:
        self._blocks, self._k, self._pitch, self._columns, self._size = blocks, k, pitch, columns, dtype.sizeof()
        self._owed = 0

        def tiles(position: Any, start: int, length: int, count: int) -> list[Any]:
            return [asc.LocalTensor(dtype, position, start + at * length * self._size, length) for at in range(count)]

        a, b = blocks.m * blocks.k, blocks.n * blocks.k
        self._a = Buffers(tiles(TPosition.A1, 0, a * blocks.a_steps, blocks.buffers), "MTE2", "MTE1")
        self._b = Buffers(tiles(TPosition.B1, 256 << 10, b * blocks.b_steps, blocks.buffers), "MTE2", "MTE1", 2)
        self._scales = Buffers(
            tiles(TPosition.A1, 128 << 10, 64 << 10, 2 * bool(blocks.scale_steps)), "MTE2", "MTE1", 4
        )
        pairs = zip(tiles(TPosition.A2, 0, a, 2), tiles(TPosition.B2, 0, b, 2), strict=True)
        self._operands = Buffers(list(pairs), "MTE1", "M")
        sums = asc.LocalTensor(asc.int32 if self._size == 1 else asc.float32, TPosition.CO1, 0, blocks.m * blocks.n)
        self._sums = Buffers([sums], "M", "FIX")

    def multiply(self, a: Any, b: Any, column: int, m: int, n: int) -> None:
        """`a` starts at the tile's first row."""
        blocks, sums = self._blocks, self._sums.take()
        steps = ceil_div(self._k, blocks.k)
        for step in range(steps):
            first = step * blocks.k
            left, k = self._k - first, min(blocks.k, self._k - first)
            if step % blocks.a_steps == 0:
                Rows(a[first:], m, min(blocks.a_steps * blocks.k, left), self._pitch).load_l1(a1 := self._a.take())
                self._a.hand_over()
            if step % blocks.b_steps == 0:
                self._b_rows(b, column, n, first, min(blocks.b_steps * blocks.k, left)).load_l1(b1 := self._b.take())
                self._b.hand_over()
            if blocks.scale_steps and step % blocks.scale_steps == 0:
                self._load_scales(a, b, column, first)
            a2, b2 = self._operands.take()
            for target, source, rows in ((a2, a1, m), (b2, b1, n)):
                fractals = ceil_div(rows, 16) * ceil_div(k * self._size * 16, FRACTAL)
                asc.load_data(target, source, asc.LoadData2DParams(0, fractals, 1))
            for buffers, length in (
                (self._a, blocks.a_steps),
                (self._b, blocks.b_steps),
                (self._scales, blocks.scale_steps),
            ):
                if length and ((step + 1) % length == 0 or step + 1 == steps):
                    buffers.give_back()
            self._operands.hand_over()
            asc.mmad(sums, a2, b2, asc.MmadParams(m, n, k, cmatrix_init_val=not step))
            self._operands.give_back()
        self._tile = sums

    def store(self, target: Rows) -> bool:
        """Returns whether this tile is one of those that are stored."""
        self._owed += self._k
        is_due = self._owed >= self._pitch
        self._sums.hand_over()
        if is_due:
            self._owed -= self._pitch
            params = asc.FixpipeParamsV220(target.length, target.count, ceil_div(target.count, 16) * 16, target.pitch)
            if target.first.dtype.sizeof() == 2:
                params.quant_pre = asc.QuantModes.DEQF16 if self._size == 1 else asc.QuantModes.F322F16
            asc.fixpipe(target.first, self._tile, params)
        self._sums.give_back()
        return is_due

    def close(self) -> None:
        for buffers in (self._a, self._b, self._scales, self._operands, self._sums):
            buffers.close()

    def _b_rows(self, b: Any, column: int, n: int, first: int, k: int) -> Rows:
        if self._blocks.is_b_transposed:
            return Rows(b[column * self._pitch + first :], n, k, self._pitch)
        packed = self._blocks.packed
        return Rows(b[first * self._columns + column // packed :], k * packed, n // packed, self._columns // packed)

    def _load_scales(self, a: Any, b: Any, column: int, first: int) -> None:
        """A byte for 32 elements. The matrices' own first bytes stand in for them."""
        blocks, tile = self._blocks, self._scales.take()
        group = 32 // blocks.packed
        length, pitch = min(blocks.scale_steps * blocks.k, self._k - first) // group, self._pitch // group
        Rows(a[first // group :], blocks.m, length, pitch).load_l1(tile)
        if blocks.is_b_transposed:
            Rows(b[column * pitch + first // group :], blocks.n, length, pitch).load_l1(tile[32 << 10 :])
        else:
            Rows(b[2 * column :], length // 2, 2 * blocks.n, 2 * self._columns).load_l1(tile[32 << 10 :])
        self._scales.hand_over()
