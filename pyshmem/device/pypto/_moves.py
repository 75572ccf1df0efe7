"""Moving tiles between the memories of a core, or of a block."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import FIX, MTE1, MTE3, PipeID, V
from pyshmem.device.pypto._fixpipe import Convert, column_scales, conversion, require_no_conversion, unit_flag
from pyshmem.device.pypto._hazards import ignored, refused, suspect
from pyshmem.device.pypto._instructions import Matrix, run
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import (
    DN,
    ND,
    NN,
    NZ,
    ZN,
    ZZ,
    AccToVecMode,
    MemorySpace,
    ReluPreMode,
    STPhase,
    require_member,
)
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import Core
from pyshmem.machine.layouts import c0

__all__ = ["move", "insert"]
__tracebackhide__ = True

Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight = MemorySpace
_PIPES = {(Vec, Vec): V, (Vec, Mat): MTE3, (Acc, Vec): FIX, (Acc, Mat): FIX} | {
    (Mat, to): MTE1 for to in (Left, Right, Bias, Scaling, ScaleLeft, ScaleRight)
}
_TRANSPOSES = {ND: DN, DN: ND, NZ: ZN, ZN: NZ, ZZ: NN, NN: ZZ}  # the same bytes, read as the transpose
_SPLITS = {AccToVecMode.DualModeSplitM: (0, 2), AccToVecMode.DualModeSplitN: (1, 32)}  # an axis, and its multiple


def _conversion(call: str, target: Tile, source: Tile, relu: ReluPreMode | None = None, scale: Any = None) -> Convert:
    """What happens to elements on their way. Only the way out of Acc, and that into Bias, changes them."""
    if source.space is Acc:
        return conversion(call, target, source, relu, scale)
    require_no_conversion(call, source, relu, scale)
    is_widened = target.space is Bias and source.dtype.is_float() and target.dtype.is_float()
    if target.dtype is not source.dtype and not is_widened:
        raise WrongType(f"{call} needs one dtype, but is given {source!r} and {target!r}", fix="use pl.cast")
    return np.asarray


def _is_transposed(target: Tile, source: Tile) -> bool:
    return target.type.layout is _TRANSPOSES[source.type.layout]


def _as_written(call: str, target: Tile, source: Tile, may_transpose: bool) -> Tile:
    """The target as a copy sees it. From Vec to Mat, bytes go as they lie, so they keep the source's layout."""
    layout = source.type.layout
    if source.space is not Vec or target.space is not Mat or target.type.layout is layout:
        return target
    if may_transpose and _is_transposed(target, source):
        return target.read_as(target.shape[::-1], layout)
    if target.shape[0] > 1 and (target.shape[1] > c0(target.dtype) or {layout, target.type.layout} != {ND, NZ}):
        suspect(
            "layouts",
            f"{call} copies the {layout.name} bytes of {source!r} without rearranging them, but {target!r} is read as "
            f"{target.type.layout.name}; first move them to a Vec tile of that layout",
        )
    return target.read_as(target.shape, layout)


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
    # PyPTO gives a move into Scaling to FIX, but its manual also orders it as one of MTE1. So either way counts.
    if target.space is Scaling:
        _follow(core, FIX, MTE1)
    for at, (read, written, sub_block) in enumerate(parts, 1):
        if (source.space is Vec) != (target.space is Vec):  # a mutex orders only the pipes of one core
            written = Matrix(core.in_neighbour(written.pointer, sub_block), written.layout)
        run(call, pipe, convert, read, written, unit_flag=flag if at == len(parts) else min(flag, 2))
    if target.space is Scaling:
        _follow(core, MTE1, FIX)


def _follow(core: Core, earlier: PipeID, later: PipeID) -> None:
    core.release(("scaling", earlier), earlier)
    core.acquire("move", ("scaling", earlier), later)


def _is_insertion(target: Tile, source: Tile, has_offset: bool) -> bool:
    """Whether a plain `move` means `insert`."""
    is_transposed = _is_transposed(target, source)
    room = target.shape[::-1] if is_transposed else target.shape
    if room == source.shape:
        return is_transposed and source.space is Vec and target.space is Mat
    return has_offset and room[0] >= source.shape[0] and room[1] >= source.shape[1]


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
    """Fill a tile from another, from `offset` on. Into a larger tile, it is `insert`.

    From Acc, the mode chooses the vector core or splits between both.
    """
    target, source = tile_in(dst_tile, "move's destination"), tile_in(src_tile, "move's source")
    convert, mode = _conversion("move", target, source, relu_pre_mode, scale), acc_to_vec_mode or AccToVecMode(0)
    require_member(AccToVecMode, mode, "move's acc_to_vec_mode")
    at = [whole_number(each, "an offset of move") for each in offset or (0, 0)]
    is_plain = all(option is None for option in (acc_to_vec_mode, relu_pre_mode, scale, phase))
    if phase is not None:
        refused("move with a phase")
    if is_plain and source.space is not Mat and _is_insertion(target, source, bool(offset)):
        _insert("move", target, source, at)
    elif source.space is Acc:
        if target.space is Mat:
            refused("a move from Acc to Mat that is not an insert")
        parts = _parts_of_sums(target, source, at, bool(offset), mode, scale)
        _between("move", target, source, convert, parts, unit_flag("move", STPhase, phase))
    else:
        shape = target.valid_shape
        if source.space is target.space and not offset and target.type.layout is source.type.layout:
            shape = [*map(min, shape, source.valid_shape)]
        written = _as_written("move", target, source, may_transpose=False).matrix(shape)
        _between("move", target, source, convert, [([source.matrix(shape, at)], written, 0)])


def _parts_of_sums(
    target: Tile, source: Tile, at: list[int], has_offset: bool, mode: AccToVecMode, scale: Any
) -> list[tuple[list[Matrix], Matrix, int]]:
    moved = target.valid_shape if has_offset and mode not in _SPLITS else source.valid_shape  # as PTO's TEXTRACT does
    left = [max(min(size, whole - first), 0) for size, whole, first in zip(moved, source.shape, at, strict=True)]
    left = left if has_offset else moved
    needs_offset = any(at) or left != source.valid_shape  # without one, the source's whole valid shape is moved
    pieces = [(at, left, int(mode is AccToVecMode.SingleModeVec1))]
    if mode in _SPLITS:
        axis, multiple = _SPLITS[mode]
        front, back, middle = left.copy(), left.copy(), at.copy()
        front[axis] = min(round_up(left[axis], multiple) // 2, left[axis])
        back[axis] -= front[axis]
        middle[axis] += front[axis]
        pieces = [(at, front, 0), (middle, back, 1)]
        source.valid_shape = source.valid_shape.copy()  # PyPTO rounds the tile's own valid shape, and leaves it so
        source.valid_shape[axis] = min(round_up(source.valid_shape[axis], multiple), source.shape[axis])
        if isinstance(scale, Tile) or (scale is not None and not has_offset):  # an offset makes it drop a number
            refused(f"move with a scale and {mode.name}")
    if scale is not None and (needs_offset if isinstance(scale, Tile) else has_offset):
        ignored("move's offset together with its scale", "drops one of the two")
    parts = []
    for start, sizes, sub_block in pieces:
        shape = [*map(min, sizes, target.shape)] if has_offset else sizes
        sums = source.matrix(shape, start)
        parts.append(([sums, *column_scales("move", scale, sums, start[1] - at[1])], target.matrix(shape), sub_block))
    return parts


def insert(dst_tile: Tile, src_tile: Tile, offset: Sequence[Any]) -> None:
    """Copy a tile into a larger one, at `[row, column]`. A Mat tile of the transposed layout gets the transpose."""
    _insert("insert", tile_in(dst_tile, "insert's destination"), tile_in(src_tile, "insert's source"), offset)


def _insert(call: str, target: Tile, source: Tile, offset: Sequence[Any]) -> None:
    written = _as_written(call, target, source, may_transpose=True).matrix(source.valid_shape, offset)
    _between(call, target, source, _conversion(call, target, source), [([source.matrix()], written, 0)])
