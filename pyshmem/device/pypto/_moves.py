"""Moving tiles between global memory and a core's own memories, and multiplying them."""

import copy
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import add, mul, sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, M, V
from pyshmem.device.pypto._instructions import Matrix, run, transfer
from pyshmem.device.pypto._memory import Tensor
from pyshmem.device.pypto._scalars import is_float, typed
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import (
    DT_FP8E8M0,
    DT_UINT8,
    NN,
    NZ,
    ZN,
    AccPhase,
    AccToVecMode,
    AtomicType,
    MemorySpace,
    ReluPreMode,
    STPhase,
    require_member,
)
from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.machine import cube
from pyshmem.machine.layouts import Axis, Layout, c0, nz

__all__ = [
    "load",
    "load_tile",
    "store",
    "store_tile",
    "move",
    "insert",
    "matmul",
    "matmul_acc",
    "matmul_mx",
    "matmul_mx_acc",
]
__tracebackhide__ = True

Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight = MemorySpace
Convert = Callable[..., NDArray[Any]]
_MX_GROUP = 32  # elements along K that share a scale
_PIPES = {(Vec, Vec): V, (Vec, Mat): MTE3, (Acc, Vec): FIX, (Acc, Mat): FIX} | {
    (Mat, to): MTE1 for to in (Left, Right, Bias, Scaling, ScaleLeft, ScaleRight)
}
_FROM_ACC = {"float32": ("float32", "float16", "bfloat16"), "int32": ("int32",)}
_SCALED = ("int8", "uint8", "float16", "bfloat16")


def _window(call: str, tensor: Any, tile: Tile, offsets: Any, order: Any, in_tiles: bool) -> Matrix:
    """The part of a tensor that lies under a tile's valid part."""
    if not isinstance(tensor, Tensor):
        raise WrongType(f"{call} needs a tensor, not {tensor!r}", fix="view a pointer with pl.make_tensor")
    sizes, strides = tensor.sizes, tensor.strides
    given = offsets if isinstance(offsets, list | tuple) else [offsets]
    starts = [whole_number(offset, f"an offset of {call}", -(2**63)) for offset in given]
    if len(starts) != len(sizes):
        raise InvalidArgument(f"{call} needs an offset for each axis of {tensor!r}, but is given {len(starts)}")
    if tile.dtype is DT_FP8E8M0 and len(sizes) > 2 and sizes[-1] == 2 and not in_tiles:
        return _paired_window(call, tensor, tile, starts, order)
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
    (down, across), counts = axes, [1] * rank
    counts[down], counts[across] = rows, columns = tile.valid_shape
    if in_tiles:
        starts[down] *= tile.shape[0]
        starts[across] *= tile.shape[1]
    if rows and columns and (min(starts) < 0 or max(map(sub, map(add, starts, counts), sizes)) > 0):
        spans = [f"{at}:{at + count}" for at, count in zip(starts, counts, strict=True)][-len(tensor.sizes) :]
        raise OutOfBounds(
            f"{call} touches [{', '.join(spans)}], which is out of range for {tensor!r}",
            fix="check the offsets, and shrink a last tile with pl.set_validshape",
        )
    if tensor.layout is not NZ:
        layout = _strided(rows, columns, strides[down], strides[across])
        return Matrix(tensor.pointer + sum(map(mul, starts, strides)), layout)
    if sorted(axes) != [rank - 2, rank - 1]:
        raise InvalidArgument(f"{call} can only use the last two axes of {tensor!r}, as it is NZ")
    first = sum(at * stride for at, stride in zip(starts[:-2], strides, strict=False))
    layout = nz(sizes[-2], sizes[-1], c0(tensor.dtype)).window(*starts[-2:], *counts[-2:])
    return Matrix(tensor.pointer + first, layout if axes[0] < axes[1] else layout.transposed())


@lru_cache(maxsize=1024)
def _strided(rows: int, columns: int, row_stride: int, column_stride: int) -> Layout:
    return Layout(Axis(rows, 1, row_stride, row_stride), Axis(columns, 1, column_stride, column_stride))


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


def _column_scales(call: str, scale: Any, source: Matrix, column: int = 0) -> list[Matrix]:
    """A Scaling tile is one more operand, with a 64-bit word for each column."""
    if not isinstance(scale, Tile):
        return []
    if tile_in(scale, f"{call}'s scale", Scaling).dtype.itemsize != 8:
        raise WrongType(f"{call}'s scale must hold 64-bit words, but it is {scale!r}")
    return [scale.matrix((1, source.layout.shape[1]), (0, column))]


def _conversion(call: str, target: Any, source: Any, relu: ReluPreMode | None = None, scale: Any = None) -> Convert:
    """What happens to elements on their way. Only the way out of Acc, and that into Bias, changes them."""
    space, wanted = getattr(source, "space", None), target.dtype
    if space is not Acc:
        if scale is not None or relu is ReluPreMode.NormalRelu:
            raise InvalidArgument(f"{call} takes scale and relu_pre_mode only from an Acc tile, not from {source!r}")
        is_widened = getattr(target, "space", None) is Bias and source.dtype.is_float() and wanted.is_float()
        if wanted is not source.dtype and not is_widened:
            raise WrongType(f"{call} needs one dtype, but is given {source!r} and {target!r}", fix="use pl.cast")
        return np.asarray
    if wanted.name not in (_FROM_ACC.get(source.dtype.name, ()) if scale is None else _SCALED):
        raise WrongType(
            f"{call} cannot turn {source.dtype} into {wanted} {'without' if scale is None else 'with'} a scale"
        )
    require_member(ReluPreMode, relu or ReluPreMode.NoRelu, f"{call}'s relu_pre_mode")
    factors = None
    if scale is not None and not isinstance(scale, Tile):  # a run-time integer holds a float32's bits
        is_bits = isinstance(scale, np.integer) and not is_float(typed(scale).dtype)
        bits = np.array([scale]).astype(np.uint32) if is_bits else np.array([typed(scale)], np.float32).view(np.uint32)
        factors = bits.astype(np.uint64)
    is_relu = relu is ReluPreMode.NormalRelu

    def convert(sums: NDArray[Any], words: NDArray[Any] | None = None) -> NDArray[Any]:
        scales = factors if words is None else words.astype(np.uint64)
        return cube.converted(np.maximum(sums, 0) if is_relu else sums, wanted, scales)

    return convert


def _unit_flag(call: str, kind: Any, phase: Any) -> int:
    require_member(kind, phase or kind.Unspecified, f"{call}'s phase")
    return int(phase.value) if phase else 0


def _loader(call: str, in_tiles: bool) -> Callable[..., None]:
    def load(dst_tile: Tile, src_tensor: Tensor, offsets: Any, *, order: Sequence[int] | None = None) -> None:
        """Fill a Vec or Mat tile from a tensor. `order` names the tensor's axes; descending, it transposes."""
        tile = tile_in(dst_tile, f"{call}'s destination", Vec, Mat)
        source = _window(call, src_tensor, tile, offsets, order, in_tiles)
        _conversion(call, tile, src_tensor)  # refuses two dtypes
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
        target = _window(call, dst_tensor, tile, offsets, order, in_tiles)
        convert = _conversion(call, dst_tensor, tile, relu_pre_mode, scale)
        if tile.space is Vec and atomic is AtomicType.AtomicNone:
            transfer(call, MTE3, tile.matrix(), target)
            return
        pipe, flag = (FIX, _unit_flag(call, STPhase, phase)) if tile.space is Acc else (MTE3, 0)
        operation = "add" if atomic is AtomicType.AtomicAdd else None
        sources = [tile.matrix(), *_column_scales(call, scale, target)]
        run(call, pipe, convert, sources, target, atomic=operation, unit_flag=flag)

    return published(store, call)


load, store = _loader("load", False), _storer("store", False)
load_tile, store_tile = _loader("load_tile", True), _storer("store_tile", True)  # their offsets count whole tiles


def _between(
    call: str,
    target: Tile,
    source: Tile,
    convert: Convert,
    parts: list[tuple[list[Matrix], Matrix, int]],
    flag: int = 0,
) -> None:
    """Each part is its sources, a target, and the vector core that holds the target if the cube core writes to one."""
    core, pipe = kernel_core(call), _PIPES.get((source.space, target.space))
    if pipe is None:
        raise InvalidArgument(
            f"{call} has no path from {source.space.name} to {target.space.name}",
            fix="the paths are " + ", ".join(f"{start.name} to {end.name}" for start, end in _PIPES),
        )
    if core.skips(call, pipe, (source.pointer.region(0),)):
        return
    for at, (read, written, sub_block) in enumerate(parts, 1):
        if (source.space is Vec) != (target.space is Vec):  # a mutex orders only the pipes of one core
            written = Matrix(core.in_neighbour(written.pointer, sub_block), written.layout)
        run(call, pipe, convert, read, written, unit_flag=flag if at == len(parts) else min(flag, 2))


def move(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[Any] | None = None,
    *,
    acc_to_vec_mode: AccToVecMode | None = None,
    relu_pre_mode: ReluPreMode | None = None,
    scale: Any = None,
    phase: STPhase | None = None,
) -> None:
    """Fill a tile from another, from `offset` on. From Acc, the mode chooses the vector core or splits between both."""
    target, source = tile_in(dst_tile, "move's destination"), tile_in(src_tile, "move's source")
    convert, mode = _conversion("move", target, source, relu_pre_mode, scale), acc_to_vec_mode or AccToVecMode(0)
    require_member(AccToVecMode, mode, "move's acc_to_vec_mode")
    at = [whole_number(each, "an offset of move") for each in offset or (0, 0)]
    if source.space is not Acc:
        _between("move", target, source, convert, [([source.matrix(target.valid_shape, at)], target.matrix(), 0)])
        return
    left = [max(valid - first, 0) for valid, first in zip(source.valid_shape, at, strict=True)]
    pieces = [(at, left, int(mode is AccToVecMode.SingleModeVec1))]
    if mode in (AccToVecMode.DualModeSplitM, AccToVecMode.DualModeSplitN):
        axis = int(mode is AccToVecMode.DualModeSplitN)
        front, back, middle = left.copy(), left.copy(), at.copy()
        front[axis] = ceil_div(left[axis], 2)
        back[axis] -= front[axis]
        middle[axis] += front[axis]
        pieces = [(at, front, 0), (middle, back, 1)]
    parts = []
    for start, sizes, sub_block in pieces:
        shape = [*map(min, sizes, target.shape)] if offset else sizes
        sums = source.matrix(shape, start)
        parts.append(([sums, *_column_scales("move", scale, sums, start[1] - at[1])], target.matrix(shape), sub_block))
    _between("move", target, source, convert, parts, _unit_flag("move", STPhase, phase))


def insert(dst_tile: Tile, src_tile: Tile, offset: Sequence[Any]) -> None:
    """Copy a tile into a larger one, at `[row, column]`."""
    target, source = tile_in(dst_tile, "insert's destination"), tile_in(src_tile, "insert's source")
    parts = [([source.matrix()], target.matrix(source.valid_shape, offset), 0)]
    _between("insert", target, source, _conversion("insert", target, source), parts)


def _multiply(
    call: str,
    result: Tile,
    lhs: Tile,
    rhs: Tile,
    start: Tile | None,
    phase: AccPhase | None,
    scales: Sequence[Tile] = (),
) -> None:
    target = tile_in(result, f"{call}'s destination", Acc)
    left, right = tile_in(lhs, f"{call}'s left operand", Left), tile_in(rhs, f"{call}'s right operand", Right)
    sums = cube.sum_type(call, kernel_core(call).launch.chip, left.dtype, right.dtype)
    for tile in filter(None, (target, start)):
        if tile.dtype is not sums:
            raise WrongType(f"{call} sums {left.dtype} products as {sums}, but is given {tile!r}")
    (m, k), n = left.valid_shape, right.valid_shape[1]
    if (left.shape[1] != right.shape[0] and k != right.valid_shape[0]) or m > target.shape[0] or n > target.shape[1]:
        raise InvalidArgument(f"{call} cannot multiply {left!r} by {right!r} into {target!r}: the shapes do not agree")
    sources = [left.matrix(), right.matrix((k, n))]
    if scales:
        groups = ceil_div(k, _MX_GROUP)
        for scale, space, shape in zip(scales, (ScaleLeft, ScaleRight), ((m, groups), (groups, n)), strict=True):
            if tile_in(scale, f"a scale of {call}", space).dtype is not DT_FP8E8M0 or "float8" not in left.dtype.name:
                raise WrongType(f"{call} takes 8-bit floats and DT_FP8E8M0 scales, not {left!r} and {scale!r}")
            sources.append(scale.matrix(shape))
    if start is not None:
        sources.append(start.matrix((1 if start.space is Bias else m, n)))

    def compute(a: NDArray[Any], b: NDArray[Any], *others: NDArray[Any]) -> NDArray[Any]:
        if scales:
            a = cube.widened(a) * cube.widened(others[0]).repeat(_MX_GROUP, axis=1)[:, :k]
            b = cube.widened(b) * cube.widened(others[1]).repeat(_MX_GROUP, axis=0)[:k]
        return sum(others[len(scales) :], cube.product(a, b))

    run(call, M, compute, sources, target.matrix((m, n)), unit_flag=_unit_flag(call, AccPhase, phase), size=m * n * k)


def matmul(
    dst_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, bias_tile: Tile | None = None, *, phase: AccPhase | None = None
) -> None:
    """`dst = lhs @ rhs`, plus a row of biases."""
    bias = bias_tile and tile_in(bias_tile, "matmul's bias", Bias)
    _multiply("matmul", dst_tile, lhs_tile, rhs_tile, bias, phase)


def matmul_acc(
    dst_tile: Tile, acc_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, *, phase: AccPhase | None = None
) -> None:
    """`dst = acc + lhs @ rhs`."""
    _multiply("matmul_acc", dst_tile, lhs_tile, rhs_tile, tile_in(acc_tile, "matmul_acc's accumulator", Acc), phase)


def matmul_mx(
    dst_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, scale_a: Tile, scale_b: Tile, *, phase: AccPhase | None = None
) -> None:
    """`matmul` of 8-bit floats, where each 32 elements along K have a power of two for a scale."""
    _multiply("matmul_mx", dst_tile, lhs_tile, rhs_tile, None, phase, (scale_a, scale_b))


def matmul_mx_acc(
    dst_tile: Tile,
    acc_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    *,
    phase: AccPhase | None = None,
) -> None:
    """`matmul_mx`, added to `acc_tile`."""
    start = tile_in(acc_tile, "matmul_mx_acc's accumulator", Acc)
    _multiply("matmul_mx_acc", dst_tile, lhs_tile, rhs_tile, start, phase, (scale_a, scale_b))
