"""Calls on Vec tiles in which the data says where an element goes: gathers, scatters and histograms."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import true_or_false, whole_number
from pyshmem.base.pipes import V
from pyshmem.device.pypto._arithmetic import require_dtype
from pyshmem.device.pypto._hazards import suspect
from pyshmem.device.pypto._instructions import Matrix, fetch, run
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import DT_INT16, DT_INT32, DT_UINT8, DT_UINT16, DT_UINT32, MemorySpace
from pyshmem.errors import InvalidArgument, Misaligned, NotModelled, OutOfBounds
from pyshmem.machine.layouts import LINE_BYTES, c0, nd

__all__ = ["gather", "gatherb", "gathermask", "scatter", "histogram"]
__tracebackhide__ = True

Array = NDArray[Any]
_INDICES = (DT_INT16, DT_UINT16, DT_INT32, DT_UINT32)
_COMPARISONS = {0: np.equal, 4: np.greater}  # by cmp_mode
_PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}  # first column, and step
_BINS = 256
_LANES = 64  # places are numbered in whole registers of this many, through all the rows


def _flat(tile: Tile) -> Matrix:
    """All the elements of a tile, as they lie in its memory."""
    return Matrix(tile.as_pointer(), nd(1, tile.shape[0] * tile.shape[1]), tile.mutexes)


def _alike(call: str, out: Any, src: Any) -> None:
    require_dtype(call, out, tile_in(src, f"{call}'s source", MemorySpace.Vec).dtype)


def _inside(call: str, indices: Array, tile: Tile) -> Array:
    places = indices.view(f"u{indices.itemsize}").astype(np.int64)
    if (outside := places >= tile.shape[0] * tile.shape[1]).any():
        raise OutOfBounds(f"{call} is given index {indices[outside][0]}, which is out of range for {tile!r}")
    return places


def gather(out: Tile, src: Tile, idx: Tile, *more: Tile, cmp_mode: int = 0, offset: int = 0, tmp: Any = None) -> None:
    """`out[i, j]` is element `idx[i, j]` of `src`, counted through all its rows. A scratch tile may follow.

    `gather(out, src, values, counts, tmp, cmp_mode=...)` lists for each row the places, counted from `offset`, of
    the elements that equal that row's value (mode 0) or exceed it (mode 4). `counts` gets each list's bytes.
    """
    if len(more) + (tmp is not None) > 2:
        raise InvalidArgument(f"gather takes three, four or five tiles, not {3 + len(more)}")
    if len(more) + (tmp is not None) == 2:
        _gather_by_comparison(out, src, idx, more[0], cmp_mode, whole_number(offset, "gather's offset"))
        return
    if cmp_mode or offset:
        raise InvalidArgument("gather takes cmp_mode and offset only in its form with five tiles")
    _alike("gather", out, src)
    sources = [_flat(src), require_dtype("gather", idx, *_INDICES).matrix(out.valid_shape)]
    run("gather", V, lambda values, indices: values[0][_inside("gather", indices, src)], sources, out.matrix())


def _gather_by_comparison(out: Tile, src: Tile, values: Tile, counts: Tile, mode: int, first: int) -> None:
    if mode not in _COMPARISONS:
        raise InvalidArgument(f"gather's cmp_mode is 0 for equal or 4 for greater, not {mode!r}")
    for tile in (out, counts):
        require_dtype("gather", tile, DT_INT32, DT_UINT32)
    rows, columns = tile_in(src, "gather's source", MemorySpace.Vec).valid_shape
    sources = [src.matrix(), _flat(tile_in(values, "gather's values", MemorySpace.Vec)).window(0, 0, 1, rows)]
    if values.dtype is not src.dtype and (src.dtype.is_float() or values.dtype.is_float()):
        raise NotModelled(f"gather's comparison of {src!r} with {values!r} is not modelled", fix="give both one dtype")
    if (operands := fetch("gather", V, sources)) is None:
        return
    scores, wanted = operands
    if not src.dtype.is_float():  # the instruction takes both as unsigned
        scores, wanted = (each.view(f"u{each.itemsize}") for each in operands)
    hits = _COMPARISONS[mode](scores, wanted.T)
    for row in range(rows):
        places = first + row * round_up(columns, _LANES) + np.flatnonzero(hits[row])
        run("gather", V, partial(np.atleast_2d, places), [], out.matrix((1, places.size), (row, 0)))
    run("gather", V, lambda: 4 * hits.sum(1)[None], [], _flat(counts).window(0, 0, 1, rows))


def gatherb(out: Tile, src: Tile, offsets: Tile) -> None:
    """Fill `out` with blocks of 32 bytes, each from its byte offset in `src`."""
    _alike("gatherb", out, src)
    (rows, columns), line = out.valid_shape, c0(out.dtype)
    starts = require_dtype("gatherb", offsets, DT_UINT32, DT_INT32).matrix((rows, ceil_div(columns, line)))

    def compute(values: Array, places: Array) -> Any:
        if (places % LINE_BYTES).any():
            raise Misaligned(f"gatherb's offsets must be multiples of 32, not {places[places % LINE_BYTES != 0][0]}")
        indices = (places.astype(np.int64) // out.dtype.itemsize)[..., None] + np.arange(line)
        return values[0][_inside("gatherb", indices.reshape(rows, -1)[:, :columns].copy(), src)]

    run("gatherb", V, compute, [_flat(src), starts], out.matrix())


def gathermask(out: Tile, src: Tile, *, pattern_mode: int) -> None:
    """Pack some columns: with modes 1 and 2 one of each two, with 3 to 6 one of each four, and with 7 all."""
    _alike("gathermask", out, src)
    first, step = _PATTERNS[whole_number(pattern_mode, "gathermask's pattern_mode", 1, 7)]
    count = src.valid_shape[0] * len(range(first, src.valid_shape[1], step))
    if count > (target := _flat(out)).layout.shape[1]:
        raise OutOfBounds(f"gathermask picks {count} elements of {src!r}, which do not fit {out!r}")
    target = target.window(0, 0, 1, count)
    run("gathermask", V, lambda values: values[:, first::step].reshape(1, -1), [src.matrix()], target)


def scatter(out: Tile, src: Tile, idx: Tile) -> None:
    """Clear all of `out`, and put `src[i, j]` at its element `idx[i, j]`, counted through all its rows."""
    _alike("scatter", out, src)
    require_dtype("scatter", idx, *(_INDICES[2:] if out.dtype.itemsize > 2 else _INDICES[:2]))
    target = _flat(out)

    def compute(values: Array, indices: Array) -> Array:
        places, result = _inside("scatter", indices, out), np.zeros(target.layout.shape, values.dtype)
        result[0, places] = values
        if (result[0, places].view(f"u{values.itemsize}") != values.view(f"u{values.itemsize}")).any():
            suspect("scatter", "scatter sends different values to one element, and hardware may keep any of them")
        return result

    run("scatter", V, compute, [src.matrix(idx.valid_shape), idx.matrix()], target)


def histogram(dst: Tile, src: Tile, idx: Tile, *, is_msb: bool) -> None:
    """`dst[i, b]` counts the elements of row `i` whose highest byte is at most `b`.

    Without `is_msb` it goes by the lowest byte, and counts only the elements whose other bytes match `idx`. That has
    a byte for each row of uint16, and for uint32 a row for each byte, the highest first.
    """
    call, is_highest = "histogram", true_or_false(is_msb, "histogram's is_msb")
    rows, size = require_dtype(call, src, DT_UINT16, DT_UINT32).valid_shape[0], src.dtype.itemsize
    require_dtype(call, idx, DT_UINT8)
    filters = [] if is_highest else [idx.matrix((rows if size == 2 else 3, 1))]

    def compute(values: Array, upper: Any = None) -> Array:
        if upper is None:
            bins = values >> 8 * (size - 1)
        else:
            wanted = upper if size == 2 else int.from_bytes(upper.tobytes())
            bins = np.where(values >> 8 == wanted, values & 0xFF, _BINS)
        return np.array([np.bincount(row, minlength=_BINS + 1)[:_BINS] for row in bins]).cumsum(axis=1)

    run(call, V, compute, [src.matrix(), *filters], require_dtype(call, dst, DT_UINT32).matrix((rows, _BINS)))
