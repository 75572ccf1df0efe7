"""Sorting Vec tiles. A sorted list is made of records of 8 bytes: a value, and from byte 4 a uint32 index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import true_or_false, whole_number
from pyshmem.base.pipes import V
from pyshmem.device._instructions.sorting import RECORD_BYTES, SORTED_TOGETHER, descending, merge_order, until_empty
from pyshmem.device.pypto._arithmetic import require_dtype
from pyshmem.device.pypto._instructions import fetch, run
from pyshmem.device.pypto._tiles import Tile
from pyshmem.device.pypto._types import DT_FP16, DT_FP32, DT_UINT32
from pyshmem.errors import InvalidArgument

__all__ = ["sort32", "mrgsort", "mrgsort2"]
__tracebackhide__ = True

Array = NDArray[Any]
_MOST_LISTS = 4


def _record_size(call: str, first: Tile, *others: Tile) -> int:
    """The elements in a record."""
    dtype = require_dtype(call, first, DT_FP16, DT_FP32).dtype
    for tile in others:
        require_dtype(call, tile, dtype)
    return RECORD_BYTES // dtype.itemsize


def sort32(dst: Tile, src: Tile, idx: Tile, tmp: Tile | None = None) -> None:
    """Sort each 32 elements of each row, the greatest first, into records. One row of indices may serve all."""
    size, (rows, columns) = _record_size("sort32", dst, src, *filter(None, [tmp])), src.valid_shape
    if columns % SORTED_TOGETHER and tmp is None:
        raise InvalidArgument(
            f"sort32 needs tmp, as a row of {columns} elements is not a multiple of {SORTED_TOGETHER}"
        )
    labels = require_dtype("sort32", idx, DT_UINT32).matrix((1 if idx.valid_shape[0] == 1 else rows, columns))

    def compute(values: Array, indices: Array) -> Array:
        records = np.stack(np.broadcast_arrays(values.view(f"u{values.itemsize}"), indices), axis=2)
        for first in range(0, columns, SORTED_TOGETHER):
            group = slice(first, first + SORTED_TOGETHER)
            part = records[:, group]
            part[...] = part.reshape(-1, 2)[descending(values[:, group], part.shape[1])].reshape(part.shape)
        return records.reshape(rows, -1).view(values.dtype)

    spoiled = tmp.matrix() if tmp and columns % SORTED_TOGETHER else None
    run("sort32", V, compute, [src.matrix(), labels], dst.matrix((rows, columns * size)), scratch=spoiled)


def _merged(lists: Sequence[Array], size: int) -> Any:
    return np.concatenate(lists).reshape(-1, size)[merge_order([each[::size] for each in lists])]


def mrgsort(dst: Tile, src: Tile, *, block_len: int) -> None:
    """Merge each four sorted lists of `block_len` elements into one."""
    size, length = _record_size("mrgsort", dst, src), whole_number(block_len, "mrgsort's block_len", 1)
    columns = src.valid_shape[1]
    if length % size or columns % (_MOST_LISTS * length):
        raise InvalidArgument(
            f"mrgsort merges four lists of whole records at a time, but has {columns} elements, a block_len of "
            f"{length}, and {size} elements in a record"
        )

    def compute(values: Array) -> Array:
        return np.array([_merged(list(lists), size) for lists in values.reshape(-1, _MOST_LISTS, length)]).reshape(
            1, -1
        )

    run("mrgsort", V, compute, [src.matrix((1, columns))], dst.matrix((1, columns)))


def mrgsort2(src0: Tile, src1: Tile, dst: Tile, tmp: Tile, *args: Tile, exhausted: bool = False) -> None:
    """Merge two to four sorted lists, and keep what fits `dst`. With `exhausted`, stop when one list is empty."""
    call, tiles = "mrgsort2", (src0, src1, *args)
    size, stops_early = _record_size(call, dst, tmp, *tiles), true_or_false(exhausted, "mrgsort2's exhausted")
    if len(tiles) > _MOST_LISTS:
        raise InvalidArgument(f"mrgsort2 merges at most {_MOST_LISTS} lists, not {len(tiles)}")
    lengths = [tile.valid_shape[1] // size for tile in tiles]
    sources = [tile.matrix((1, length * size)) for tile, length in zip(tiles, lengths, strict=True)]
    if stops_early and (lists := fetch(call, V, sources)) is not None:
        lengths = until_empty(merge_order([each.ravel()[::size] for each in lists]), lengths)
    count = min(sum(lengths) * size, dst.valid_shape[1])

    def compute(*lists: Array) -> Any:
        return _merged([each.ravel() for each in lists], size).reshape(1, -1)[:, :count]

    run(call, V, compute, sources, dst.matrix((1, count)), scratch=tmp.matrix())
