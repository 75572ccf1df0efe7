"""Moving tiles between global memory and a core's own memories."""

import copy
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import add, mul, sub
from typing import Any

import numpy as np

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.base.pipes import FIX, MTE2, MTE3
from pyshmem.device.pypto._fixpipe import column_scales, conversion, require_no_conversion, unit_flag
from pyshmem.device.pypto._hazards import ignored, overrun, refused, suspect
from pyshmem.device.pypto._instructions import Matrix, run, transfer
from pyshmem.device.pypto._memory import Tensor
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import (
    DN,
    DT_FP8E8M0,
    DT_UINT8,
    ND,
    NN,
    NZ,
    ZN,
    AtomicType,
    MemorySpace,
    ReluPreMode,
    STPhase,
    TilePad,
    require_member,
)
from pyshmem.errors import InvalidArgument, NotModelled, OutOfBounds, WrongType
from pyshmem.location.frames import user_site
from pyshmem.machine.core import running_core
from pyshmem.machine.layouts import Axis, Layout, c0, nz
from pyshmem.memory.dtypes import DataType

__all__ = ["load", "load_tile", "store", "store_tile"]
__tracebackhide__ = True

Vec, Mat, Acc = MemorySpace.Vec, MemorySpace.Mat, MemorySpace.Acc


def _window(call: str, tensor: Any, tile: Tile, offsets: Any, order: Any, in_tiles: bool) -> Matrix:
    """The part of a tensor that lies under a tile's valid part."""
    if not isinstance(tensor, Tensor):
        raise WrongType(f"{call} needs a tensor, not {tensor!r}", fix="view a pointer with pl.make_tensor")
    sizes, strides = tensor.sizes, tensor.strides
    given = offsets if isinstance(offsets, list | tuple) else [offsets]
    starts = [whole_number(offset, f"an offset of {call}", -(2**63)) for offset in given]
    if len(starts) != len(sizes):
        raise InvalidArgument(f"{call} needs an offset for each axis of {tensor!r}, but is given {len(starts)}")
    if tile.dtype is DT_FP8E8M0 and len(sizes) > 2 and sizes[-1] == 2:
        return _paired_window(
            call, tensor, tile, _in_elements(call, tile, starts, order) if in_tiles else starts, order
        )
    if len(sizes) == 1:  # it lies along the tile's long side
        is_column = tile.shape[1] == 1
        sizes, strides, starts, order = [1, *sizes], [0, *strides], [0, *starts], [1, 0] if is_column else [0, 1]
    rank = len(sizes)
    axes = (
        [whole_number(axis, f"an axis in {call}'s order", 0, rank - 1) for axis in order]
        if order
        else [rank - 2, rank - 1]
    )
    if len(axes) != 2 or axes[0] == axes[1]:
        raise InvalidArgument(f"{call}'s order must name two different axes, but it is {order}")
    if len(tensor.sizes) > 1:
        _require_one_order(tensor, axes)
    (down, across), counts = axes, [1] * rank
    counts[down], counts[across] = rows, columns = tile.valid_shape
    if in_tiles:
        height, width = tile.type.shape  # a view keeps its parent's type
        if len(tensor.sizes) > 1 and down > across and height != width and (starts[down] or starts[across]):
            instead = "multiplies the offsets by the tile's sizes in ascending order of the axes"
            ignored(f"the order of {call}'s axes", f"{instead}; use pl.load for a tile that is not square")
        if len(tensor.sizes) == 1 and starts[1] and width not in (1, height):
            ignored(f"the tile's width in the offset of {call}", "multiplies the offset of one axis by its height")
        _scale_offsets(call, tile, starts, axes)
    if tensor.pitches:  # the tensor's shape no longer says where a row ends or the next one starts
        counts = [1] * rank
    elif counts[outer := min(axes)] > sizes[outer] and tensor.layout is not NZ:
        _spread_whole_planes(outer, starts, counts, sizes, strides)
    if rows and columns and (min(starts) < 0 or max(map(sub, map(add, starts, counts), sizes)) > 0):
        spans = [f"{at}:{at + count}" for at, count in zip(starts, counts, strict=True)][-len(tensor.sizes) :]
        error = OutOfBounds(
            f"{call} touches [{', '.join(spans)}], which is out of range for {tensor!r}",
            fix="check the offsets, and shrink a last tile with pl.set_validshape",
        )
        if min(starts) < 0:
            raise error
        overrun(error)
    if tensor.layout is not NZ:
        steps = tensor.pitches or (strides[down], strides[across])
        if tile.space is MemorySpace.Vec and (down < across or len(tensor.sizes) == 1):
            _require_dense_bursts(call, tile, steps)
        layout = _strided(rows, columns, *steps)
        return Matrix(tensor.pointer + sum(map(mul, starts, strides)), layout)
    if sorted(axes) != [rank - 2, rank - 1]:
        raise InvalidArgument(f"{call} can only use the last two axes of {tensor!r}, as it is NZ")
    first = sum(at * stride for at, stride in zip(starts[:-2], strides, strict=False))
    layout = nz(sizes[-2], sizes[-1], c0(tensor.dtype)).window(*starts[-2:], *counts[-2:])
    if rows and columns and layout.offset(0, 0) != starts[-2] * sizes[-1] + starts[-1]:
        ignored(f"the layout NZ in the offset of {call}", "adds the offset as if the tensor were row-major")
    return Matrix(tensor.pointer + first, layout if axes[0] < axes[1] else layout.transposed())


def _require_dense_bursts(call: str, tile: Tile, steps: Sequence[int]) -> None:
    """Hardware moves each row of an ND tile, or each column of a DN tile, as one run of bytes."""
    axis = 0 if tile.type.shape[1] == 1 else {ND: 1, DN: 0}.get(tile.type.layout)  # one column is always DN
    if axis is not None and steps[axis] != 1 and tile.valid_shape[axis] > 1:
        if not axis and min(tile.type.shape) > 1:
            refused(f"{call} of a DN tile with an ascending order")
            return
        line = "row" if axis else "column"
        ignored(f"the step of {steps[axis]} within a {line} in {call}", f"takes each {line} to be contiguous")


def _require_one_order(tensor: Tensor, axes: list[int]) -> None:
    """Each kind of core is compiled apart. Of an order, its code keeps the two strides and whether it descends."""
    first = tensor.first_axes.setdefault(running_core().kind, axes)
    if first == axes:
        return
    ours, theirs = ((tensor.strides[down], tensor.strides[across], down > across) for down, across in (axes, first))
    if ours != theirs:
        instead = (
            f"keeps only one order for each tensor, and {first} is used too; make a separate "
            "tensor for each order with pl.make_tensor"
        )
        ignored(f"the order {axes} of {tensor!r}", instead)


def _spread_whole_planes(axis: int, starts: list[int], counts: list[int], sizes: list[int], strides: list[int]) -> None:
    """Rows that fill an axis several times over go on along the axis before it, as if the two were merged."""
    while axis and not starts[axis] and counts[axis] > sizes[axis] > 0 and not counts[axis] % sizes[axis]:
        if strides[axis - 1] != strides[axis] * sizes[axis]:
            return
        counts[axis - 1], counts[axis] = counts[axis] // sizes[axis], sizes[axis]
        axis -= 1


@lru_cache(maxsize=1024)
def _strided(rows: int, columns: int, row_stride: int, column_stride: int) -> Layout:
    return Layout(Axis(rows, 1, row_stride, row_stride), Axis(columns, 1, column_stride, column_stride))


def _in_elements(call: str, tile: Tile, starts: list[int], order: Any) -> list[int]:
    """The offsets of MX scales, which are given in tiles."""
    if not order or len(order) != 2 or not 0 <= order[0] < order[1] < len(starts) - 1:
        raise NotModelled(f"{call} of MX scales is modelled only with an ascending order", fix="use pl.load")
    _scale_offsets(call, tile, starts, order)
    return starts


def _scale_offsets(call: str, tile: Tile, starts: list[int], axes: Sequence[int]) -> None:
    """Turn offsets that count tiles into offsets that count elements."""
    for axis, size, whole_size in zip(axes, tile.shape, tile.type.shape, strict=True):
        if starts[axis] and size != whole_size:
            instead = f"counts in the whole tile's shape, {list(tile.type.shape)}; use pl.{call.removesuffix('_tile')}"
            ignored(f"the shape of a view in the offsets of {call}", instead)
        starts[axis] *= size


def _paired_window(call: str, tensor: Tensor, tile: Tile, starts: list[int], order: Any) -> Matrix:
    """MX scales come in pairs along K, on a last axis of their own: [M, K / 64, 2], or [K / 64, N, 2]."""
    along_k = 0 if tile.type.layout in (NN, ZN) else 1
    pairs = copy.copy(tile)
    pairs.valid_shape = [ceil_div(size, 2) if axis == along_k else size for axis, size in enumerate(tile.valid_shape)]
    firsts = Tensor(tensor.pointer, tensor.sizes[:-1], tensor.name)
    firsts.strides = tensor.strides[:-1]
    pairs.pointer = tile.pointer.view(DT_UINT8)  # each pair now counts as one plain element
    window = _window(call, firsts, pairs, starts[:-1], order, False)
    axes = list(window.layout)
    axes[along_k] = Axis(tile.valid_shape[along_k], 2, tensor.strides[-1], axes[along_k].jump)
    return Matrix(window.pointer, Layout(*axes))


def _as(dtype: DataType, call: str, matrix: Matrix, tile: Tile, tensor: Tensor) -> Matrix:
    """A copy moves bits, so the types need only have the same size."""
    if tile.dtype is tensor.dtype:
        return matrix
    if tile.dtype.itemsize != tensor.dtype.itemsize:
        message = f"{call} needs one dtype, or two of the same size, but is given {tensor!r} and {tile!r}"
        raise WrongType(message, fix="use pl.cast")
    if dtype.itemsize > 1 and (tile.dtype.is_float() or tensor.dtype.is_float()):
        suspect("reinterpreted", f"{call} copies bits between {tensor!r} and {tile!r}, and converts no value")
    return matrix._replace(pointer=matrix.pointer.view(dtype))


def _require_order_from_elsewhere(call: str, tensor: Tensor, order: Sequence[int]) -> None:
    """A store with a Scaling tile takes its order from the tensor's other loads and stores, which may come later."""
    site = user_site()

    def check() -> None:
        if not tensor.is_order_known:
            ignored(f"{call}'s order", "drops it when the scale is a tile", site)

    if len(tensor.sizes) > 2 and [tensor.strides[axis] for axis in sorted(order)] != tensor.strides[-2:]:
        kernel_core(call).at_end.append(check)


def _load_padded(call: str, source: Matrix, tile: Tile) -> None:
    """A tile with a pad has each row filled with it up to the next 32 bytes."""
    rows, columns = tile.valid_shape
    extra = min(round_up(columns, c0(tile.dtype)), tile.shape[1]) - columns
    padding = np.full((rows, extra), tile.type.pad_value())
    run(call, MTE2, lambda values: np.hstack([values, padding]), [source], tile.matrix((rows, columns + extra)))


def _loader(call: str, in_tiles: bool) -> Callable[..., None]:
    def load(dst_tile: Tile, src_tensor: Tensor, offsets: Any, *, order: Sequence[int] | None = None) -> None:
        """Fill a Vec or Mat tile from a tensor. `order` names the tensor's axes; descending, it transposes."""
        tile = tile_in(dst_tile, f"{call}'s destination", Vec, Mat)
        source = _as(tile.dtype, call, _window(call, src_tensor, tile, offsets, order, in_tiles), tile, src_tensor)
        src_tensor.is_order_known = True
        if tile.type.pad is not TilePad.null and tile.space is Vec and tile.type.layout is ND:
            _load_padded(call, source, tile)
        else:
            transfer(call, MTE2, source, tile.matrix())

    return published(load, call)


def _storer(call: str, in_tiles: bool) -> Callable[..., None]:
    def store(
        dst_tensor: Tensor,
        src_tile: Tile,
        offsets: Any,
        *,
        relu_pre_mode: ReluPreMode | None = None,
        scale: Any = None,
        order: Sequence[int] | None = None,
        atomic: AtomicType = AtomicType.AtomicNone,
        phase: STPhase | None = None,
    ) -> None:
        """Write a Vec or Acc tile to a tensor, or add it there atomically."""
        tile = tile_in(src_tile, f"{call}'s source", Vec, Acc)
        require_member(AtomicType, atomic, f"{call}'s atomic")
        if order and order[0] > order[-1]:
            refused(f"{call} with a descending order")
        target = _window(call, dst_tensor, tile, offsets, order, in_tiles)
        if not isinstance(scale, Tile):
            dst_tensor.is_order_known = True
        elif order:
            _require_order_from_elsewhere(call, dst_tensor, order)
        operation = "add" if atomic is AtomicType.AtomicAdd else None
        if tile.space is Vec:
            require_no_conversion(call, tile, relu_pre_mode, scale)
            source = _as(dst_tensor.dtype, call, tile.matrix(), tile, dst_tensor)
            if operation:
                run(call, MTE3, np.asarray, [source], target, atomic=operation)
            else:
                transfer(call, MTE3, source, target)
            return
        convert, scales = conversion(call, dst_tensor, tile, relu_pre_mode, scale), column_scales(call, scale, target)
        if scales and (relu_pre_mode or phase):
            refused(f"{call} with a Scaling tile and {'relu_pre_mode' if relu_pre_mode else 'phase'}")
        if scales and operation:
            ignored(f"{call}'s atomic", "drops it when the scale is a tile")
        flag = unit_flag(call, STPhase, phase)
        run(call, FIX, convert, [tile.matrix(), *scales], target, atomic=operation, unit_flag=flag)

    return published(store, call)


load, store = _loader("load", False), _storer("store", False)
load_tile, store_tile = _loader("load_tile", True), _storer("store_tile", True)  # their offsets count whole tiles
