"""Where the elements of a matrix lie in memory.

A fractal is 16 lines of 32 bytes, so of `c0(dtype)` elements; in L0C a line has 16 elements. The first letter of a
layout's name is the order of its fractals and the second the order inside one: Z by rows, N by columns.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import round_up
from pyshmem.memory.allocations import DataType
from pyshmem.memory.fractals import assign
from pyshmem.memory.pointers import Pointer, Region

LINES, LINE_BYTES, FRACTAL_BYTES = 16, 32, 512


def c0(dtype: DataType) -> int:
    """The elements in one line of a fractal."""
    return LINE_BYTES // dtype.itemsize


def as_lines(array: NDArray[Any]) -> NDArray[Any]:
    """A view whose items are the array's last axis. NumPy copies those several times faster than short rows."""
    return array.view(f"V{array.shape[-1] * array.itemsize}")


class Axis(NamedTuple):
    """`size` indices from `start`. They come in runs of `run`, `step` elements apart, and a run starts every `jump`."""

    size: int
    run: int
    step: int
    jump: int
    start: int = 0

    def offset(self, index: int) -> int:
        runs, within = divmod(self.start + index, self.run)
        return runs * self.jump + within * self.step

    def spans(self) -> list[tuple[int, int, int]]:
        """The axis as (first index, runs, length of each): a ragged head, whole runs and a ragged tail."""
        if self.jump == self.run * self.step:
            return [(0, 1, self.size)] if self.size else []
        head = min(-self.start % self.run, self.size)
        runs, tail = divmod(self.size - head, self.run)
        spans = [(0, 1, head), (head, runs, self.run), (self.size - tail, 1, tail)]
        return [span for span in spans if span[1] and span[2]]


class _Piece(NamedTuple):
    """A rectangle of a matrix that one strided view can hold."""

    place: tuple[slice, slice]
    offset: int
    shape: tuple[int, int, int, int]
    strides: tuple[int, int, int, int]


class Layout(NamedTuple):
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.size, self.columns.size

    def offset(self, row: int, column: int) -> int:
        """The distance of an element from the matrix's address, in elements."""
        return self.rows.offset(row) + self.columns.offset(column)

    def transposed(self) -> Layout:
        """The same memory, read as the transpose."""
        return Layout(self.columns, self.rows)

    def window(self, row: int, column: int, rows: int, columns: int) -> Layout:
        """A rectangle of the matrix, at the same address."""
        down, across = self
        if row == column == 0 and rows == down.size and columns == across.size:
            return self
        return Layout(
            Axis(rows, down.run, down.step, down.jump, down.start + row),
            Axis(columns, across.run, across.step, across.jump, across.start + column),
        )

    def padded(self) -> Layout:
        """The matrix with the rest of its last fractals."""
        return Layout(*(axis._replace(size=round_up(axis.size, axis.run)) for axis in self))

    def regions(self, pointer: Pointer) -> tuple[Region, ...]:
        """Exactly the matrix's elements. `gather` and `split` convert between their views and a 2-D array."""
        pieces = _pieces(self, pointer.dtype.itemsize)
        if len(pieces) == 1:  # the usual case, at half the cost
            _, offset, shape, strides = pieces[0]
            return ((pointer + offset).strided(shape, strides),)
        return tuple([(pointer + piece.offset).strided(piece.shape, piece.strides) for piece in pieces])

    def pieces(self) -> list[tuple[int, int, int, int]]:
        """The shape of each of `regions`."""
        return [piece.shape for piece in _pieces(self, 1)]

    def gather(self, views: Sequence[NDArray[Any]], dtype: np.dtype[Any]) -> NDArray[Any]:
        """The matrix that the views of `regions` hold. It may share their memory."""
        if len(views) == 1 and views[0].shape[0] == views[0].shape[2] == 1:
            return views[0][0, :, 0]
        matrix = np.empty(self.shape, dtype)
        for part, view in zip(self.split(matrix), views, strict=True):
            assign(part, view)
        return matrix

    def split(self, matrix: NDArray[Any]) -> list[NDArray[Any]]:
        """Views of a 2-D array, one for each of `regions` and of the same shape."""
        return [matrix[piece.place].reshape(piece.shape) for piece in _pieces(self, 1)]


@lru_cache(maxsize=1024)
def _pieces(layout: Layout, itemsize: int) -> list[_Piece]:
    down, across = layout
    strides = (down.jump * itemsize, down.step * itemsize, across.jump * itemsize, across.step * itemsize)
    return [
        _Piece(
            (slice(row, row + high * height), slice(column, column + wide * width)),
            layout.offset(row, column),
            (high, height, wide, width),
            strides,
        )
        for row, high, height in down.spans()
        for column, wide, width in across.spans()
    ]


def nd(rows: int, columns: int, pitch: int | None = None) -> Layout:
    """Row-major, with a row every `pitch` elements."""
    pitch = columns if pitch is None else pitch
    return Layout(Axis(rows, 1, pitch, pitch), Axis(columns, 1, 1, 1))


def nz(rows: int, columns: int, line: int, pitch: int | None = None) -> Layout:
    """Strips of `line` columns, a strip every `pitch` elements. L1 and L0C hold this, and L0A on the 950."""
    pitch = round_up(rows, LINES) * line if pitch is None else pitch
    return Layout(Axis(rows, LINES, line, LINES * line), Axis(columns, line, 1, pitch))


def zz(rows: int, columns: int, line: int) -> Layout:
    """Row-major fractals in row-major order. L0A holds this on the 910."""
    return Layout(Axis(rows, LINES, line, LINES * round_up(columns, line)), Axis(columns, line, 1, LINES * line))


def zn(rows: int, columns: int, line: int) -> Layout:
    """Column-major fractals in row-major order: the transpose's NZ. L0B holds this."""
    return nz(columns, rows, line).transposed()
