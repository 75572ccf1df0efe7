"""Epilogues: what vector cores do with the cube core's sums."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.device import asc
from pyshmem.device.blaze._buffers import SUM_BYTES
from pyshmem.device.blaze._copies import CopyGM2UB, CopyUB2GM, copy
from pyshmem.device.blaze._shapes import BlockShape, ProblemShape
from pyshmem.device.blaze._templates import Template
from pyshmem.device.blaze._tensors import (
    FrameLayout,
    Location,
    MemPtr,
    NDExtLayoutPtn,
    Tensor,
    local_tensor,
    make_mem_ptr,
    make_tensor,
)
from pyshmem.errors import WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.layouts import LINE_BYTES, c0
from pyshmem.memory.dtypes import DataType, float32

__all__ = ["BlockEpilogue", "BlockEpilogueEmpty", "BlockEpilogueStreamK", "BlockEpilogueDequant"]
__tracebackhide__ = True

SUMS_IN_BLOCK = LINE_BYTES // SUM_BYTES
_ROWS_AT_ONCE = 32


class BlockEpilogue:
    """A base for the epilogue of a MatmulKernelFused, which needs only `init` and `__call__`.

    The tile's sums lie at the bottom of UB, and `free_offset` is the first byte above them.
    """

    Params: ClassVar[Any]

    def init(self, params: Any, base_m: int, base_n: int, problem_shape: ProblemShape) -> None:
        self.params, self.base_m, self.base_n, self.problem_shape = params, base_m, base_n, problem_shape
        self.free_offset = ceil_div(base_m, 2) * round_up(base_n, SUMS_IN_BLOCK) * SUM_BYTES

    def __call__(self, block_shape: BlockShape, dst_offset: int, flag_id: int) -> None:
        """Finish this core's rows of the tile that starts at element `dst_offset` of C. The kernel sets `flag_id`."""
        raise WrongType(f"{type(self).__name__} must define __call__(block_shape, dst_offset, flag_id)")

    def my_rows(self, block_shape: BlockShape) -> range:
        """This vector core's rows of a tile. There may be none."""
        half = ceil_div(block_shape.m, 2)
        return range(half, block_shape.m) if running_core().sub_block else range(half)

    def accumulator(self, block_shape: BlockShape, dtype: Any = float32) -> Tensor:
        """Those rows, in UB. Each is padded to whole 32-byte blocks."""
        return sums_in_ub(len(self.my_rows(block_shape)), block_shape.n, DataType.of(dtype))

    def my_part(self, address: Any, block_shape: BlockShape, dst_offset: int) -> Tensor:
        """Those rows, in a row-major matrix of C's shape in GM."""
        (m, n, _, batch), rows = self.problem_shape, self.my_rows(block_shape)
        whole = make_tensor(make_mem_ptr(Location.GM, address), FrameLayout(NDExtLayoutPtn, batch * m, n))
        return whole.slice((dst_offset // n + rows.start, dst_offset % n), (len(rows), block_shape.n))

    def allocate(self, rows: int, cols: int, dtype: Any) -> Tensor:
        """A row-major tensor at `free_offset`, which moves past it. Each row is padded to whole 32-byte blocks."""
        element = DataType.of(dtype)
        tensor = _rows_in_ub(self.free_offset, int(rows), int(cols), element, f"buffer of {type(self).__name__}")
        self.free_offset += tensor.pointer.allocation.nbytes
        return tensor


class BlockEpilogueEmpty:
    """For kernels whose vector cores have nothing to do."""

    @dataclass
    class Params:
        pass


class BlockEpilogueStreamK(BlockEpilogueEmpty):
    """Adds up the parts of a tile that several cube cores have left in the workspace."""

    def __call__(self, c: Tensor, parts: list[Tensor]) -> None:
        (rows, columns), sums = c.shape, parts[0].dtype
        width = round_up(columns, c0(c.dtype))  # so that one instruction covers every row, in either type
        size = _ROWS_AT_ONCE * width * SUM_BYTES
        for first in range(0, rows, _ROWS_AT_ONCE):
            shape = min(_ROWS_AT_ONCE, rows - first), columns
            count = shape[0] * width
            total, term, result = (
                _rows_in_ub(at * size, shape[0], width, dtype, "stream-K buffer").slice((0, 0), shape)
                for at, dtype in enumerate((sums, sums, c.dtype))
            )
            asc.duplicate(total.data(), 0, count)
            asc.duplicate(term.data(), 0, count)
            for part in parts:
                _order("V_MTE2")
                copy(CopyGM2UB, term, part.slice((first, 0), shape))
                _order("MTE2_V")
                asc.add(total.data(), total.data(), term.data(), count)
            _write(c.slice((first, 0), shape), total, result, count)


class BlockEpilogueDequant(BlockEpilogue, Template):
    """`BlockEpilogueDequant[SumType, CType]` scales the sums by a float32 for each column and one for each row."""

    PARAMETERS = ("SumType", "CType")
    SumType: ClassVar[Any]
    CType: ClassVar[Any]

    @dataclass
    class Params:
        c_gm_addr: Any = None
        scale_gm_addr: Any = None
        per_token_scale_gm_addr: Any = None

    def init(self, params: Params, base_m: int, base_n: int, problem_shape: ProblemShape) -> None:
        self._require_arguments()
        super().init(params, base_m, base_n, problem_shape)
        self._c = make_mem_ptr(Location.GM, params.c_gm_addr, self.CType)
        self._sources = [
            make_tensor(make_mem_ptr(Location.GM, address, float32), FrameLayout(NDExtLayoutPtn, 1, length))
            for address, length in (
                (params.scale_gm_addr, problem_shape.n),
                (params.per_token_scale_gm_addr, problem_shape.batch * problem_shape.m),
            )
        ]
        self._scales = [self.allocate(1, length, float32) for length in (base_n, ceil_div(base_m, 2))]
        self._row, self._result = self.allocate(1, base_n, float32), self.allocate(1, base_n, self.CType)

    def __call__(self, block_shape: BlockShape, dst_offset: int, flag_id: int) -> None:
        rows, n = self.my_rows(block_shape), block_shape.n
        if not rows:
            return
        top, left = divmod(dst_offset, self.problem_shape.n)
        for local, source, first, length in zip(
            self._scales, self._sources, (left, top + rows.start), (n, len(rows)), strict=True
        ):
            copy(CopyGM2UB, local.slice((0, 0), (1, length)), source.slice((0, first), (1, length)))
        _order("MTE2_V")
        _order("MTE2_S")
        sums, c = self.accumulator(block_shape, self.SumType), self.my_part(self._c, block_shape, dst_offset)
        (by_column, by_row), row = (scales.data() for scales in self._scales), self._row.data()
        for at in range(len(rows)):
            line = sums.slice((at, 0), (1, n)).data()
            if line.dtype is not float32:
                asc.cast(row, line, asc.RoundMode.CAST_RINT, n)
            asc.mul(row, line if line.dtype is float32 else row, by_column, n)
            asc.muls(row, row, by_row.get_value(at), n)
            _write(c.slice((at, 0), (1, n)), self._row.slice((0, 0), (1, n)), self._result.slice((0, 0), (1, n)), n)


def sums_in_ub(rows: int, columns: int, dtype: DataType) -> Tensor:
    return _rows_in_ub(0, rows, columns, dtype, "the tile's sums")


def _rows_in_ub(offset: int, rows: int, columns: int, dtype: DataType, name: str) -> Tensor:
    frame = FrameLayout(NDExtLayoutPtn, rows, round_up(columns, c0(dtype)))
    return local_tensor(MemPtr("UB", offset, dtype, name), frame).slice((0, 0), (rows, columns))


def _write(c: Tensor, values: Tensor, spare: Tensor, count: int) -> None:
    """Store values in C, by way of `spare` if it has another type."""
    if c.dtype is not values.dtype:
        asc.cast(spare.data(), values.data(), asc.RoundMode.CAST_RINT, count)
        values = spare
    _order("V_MTE3")
    copy(CopyUB2GM, c, values)
    _order("MTE3_V")


def _order(event: str) -> None:
    asc.set_flag(asc.HardEvent[event])
    asc.wait_flag(asc.HardEvent[event])
