"""The arithmetic of the cube unit, and of the fixpipe that carries its results away."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.chips import Chip
from pyshmem.errors import WrongType
from pyshmem.machine.layouts import LINES, Layout, c0
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.dtypes import DataType, float16, float32, int32
from pyshmem.memory.fractals import assign
from pyshmem.memory.halves import narrow, widen
from pyshmem.process.blas_threads import limit_blas

_SUMS = {"float16": float32, "bfloat16": float32, "float32": float32, "int8": int32}
_FLOAT8 = ("float8_e4m3fn", "float8_e5m2")  # the 950 multiplies these too, in any pairing
_EXACT_INT8_TERMS = 1024  # so many int8 products sum to at most 2**24, which float32 holds exactly
_MOST_FOR_ONE_THREAD = 1 << 27  # multiplications, which take a few milliseconds
_HALF_MAX = 65504


def sum_type(call: str, chip: Chip, left: DataType, right: DataType) -> DataType:
    """The type in which the cube sums products of these operands."""
    if left is right and left.name in _SUMS:
        return _SUMS[left.name]
    extra = _FLOAT8 if chip.generation == "A5" else ()
    if left.name in extra and right.name in extra:
        return float32
    raise WrongType(
        f"{call} cannot multiply {left} by {right} on the {chip.name}",
        fix=f"give both operands one of these types: {', '.join([*_SUMS, *extra])}",
    )


class Hf32(NamedTuple):
    """The mode in which float32 operands lose their low bits before they are multiplied."""

    ties_away: bool
    fraction_bits: int

    @classmethod
    def of(cls, chip: Chip, ties_away: bool) -> "Hf32":
        return cls(ties_away, 10 if chip.generation == "A5" else 11)

    def round(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        dropped = 23 - self.fraction_bits
        bits, half = values.view(np.uint32), 1 << dropped - 1
        carry = half if self.ties_away else half - 1 + (bits >> dropped & 1)
        return np.where(np.isnan(values), values, ((bits + carry) >> dropped << dropped).view(np.float32))


def widened(values: NDArray[Any]) -> NDArray[np.float32]:
    if values.itemsize != 2:
        return values.astype(np.float32, copy=False)
    return widen(values.T).T if values.strides[0] < values.strides[-1] else widen(values)  # in memory's order


def product(left: NDArray[Any], right: NDArray[Any], hf32: Hf32 | None = None) -> NDArray[Any]:
    """A new array with the matrix product, in the operands' sum type."""
    a, b = widened(left), widened(right)
    if left.dtype == np.int8:
        total = np.zeros((a.shape[0], b.shape[1]), np.int32)
        for first in range(0, a.shape[1], _EXACT_INT8_TERMS):
            terms = slice(first, first + _EXACT_INT8_TERMS)
            total += _blas_product(a[:, terms], b[terms]).astype(np.int32)
        return total
    if hf32 is not None and left.dtype == np.float32:
        a, b = hf32.round(a), hf32.round(b)
    return _blas_product(a, b)


def _blas_product(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """A tile is multiplied on one thread: on a busy machine, waking BLAS's others costs a time slice for each."""
    restore = limit_blas(1) if a.size * b.shape[1] <= _MOST_FOR_ONE_THREAD else bool
    try:
        return a @ b  # type: ignore[no-any-return]
    finally:
        restore()


def converted(sums: NDArray[Any], dtype: DataType, factors: NDArray[np.uint64] | None = None) -> NDArray[Any]:
    """Sums as they leave L0C, with one quantisation word for all columns or one for each.

    A word holds a float32 scale, of which 19 bits count, and from bit 37 a signed 9-bit offset for 8-bit results.
    """
    if factors is None:
        return sums if dtype.itemsize == 4 else narrow(sums, np.empty(sums.shape, dtype.dtype))
    scaled = widened(sums) * (factors & 0xFFFFE000).astype(np.uint32).view(np.float32)
    if dtype.itemsize > 1:
        return narrow(
            scaled.clip(-_HALF_MAX, _HALF_MAX) if dtype is float16 else scaled, np.empty(sums.shape, dtype.dtype)
        )
    offsets = ((factors >> 37 & 0x1FF).astype(np.int16) ^ 0x100) - 0x100
    limits = np.iinfo(dtype.dtype)
    whole = np.nan_to_num(np.rint(scaled)).clip(-256, 255) + offsets
    return whole.clip(limits.min, limits.max).astype(dtype.dtype)  # type: ignore[no-any-return]


def result_line(dtype: DataType, channel_split: bool = False) -> int:
    """The width of the strips of a result in NZ. Bytes merge two of L0C's strips, and a split halves one."""
    return c0(dtype) if dtype.itemsize == 1 or channel_split else LINES


def store(layout: Layout, matrix: NDArray[Any], views: Any, atomic: str | None = None) -> None:
    """Put a matrix into the views of `layout.regions`, or combine it with them by an atomic operation."""
    for part, view in zip(layout.split(matrix), views, strict=True):
        if atomic:
            Accumulate(atomic)(part, view)
        else:
            assign(view, part)


class AtomicAction(Accumulate):
    """Marks any action as one whose writes are atomic, as observers know atomics by the action's type."""

    def __init__(self, operation: str, action: Any) -> None:
        super().__init__(operation)
        self._action = action

    def __call__(self, *views: NDArray[Any]) -> None:
        self._action(*views)
