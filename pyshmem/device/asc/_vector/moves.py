"""Instructions that fill, spread and gather elements without computing."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT8_MAX, UINT12_MAX, UINT16_MAX, UINT32_MAX, whole_number
from pyshmem.base.pipes import V
from pyshmem.device._values.rounding import Array, wide
from pyshmem.device._values.tensors import BLOCK, LocalTensor, filling
from pyshmem.device.asc._vector.elementwise import apply
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.device.asc._vector.lanes import REPEAT, USUAL, Lanes, MaskEffect, MaskRegister, generation, lanes_of
from pyshmem.device.asc._vector.layouts import Operand, layout, strides_of
from pyshmem.device.asc._vector.mask_effects import GATHER, INTERPOLATION, after_whole_blocks
from pyshmem.device.asc._vector.operands import (
    MOVABLE,
    CountForm,
    Types,
    fetch,
    in_ub,
    require_apart,
    run,
    scalar_of,
    typed,
)
from pyshmem.device.asc._vector.params import BrcbRepeatParams, CopyRepeatParams, GatherRepeatParams, params_of
from pyshmem.errors import Misaligned
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import running_core
from pyshmem.memory.access import Action
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.halves import narrow
from pyshmem.memory.pointers import Pointer

__all__ = ["duplicate", "copy", "brcb", "gather", "gatherb", "scatter", "bilinear_interpolation"]

_DUPLICATE_FORMS = Forms("count", "mask repeat_times dst_block_stride dst_repeat_stride is_set_mask=True")
_COPY_FORMS = Forms("mask repeat_times repeat_params is_set_mask=True", "count")
_BLOCKWISE_FORMS = Forms("repeat_times repeat_params")
_GATHER_FORMS = Forms("count", "mask repeat_times dst_rep_stride")
_SCATTER_FORMS = Forms("count", "mask repeat_times src_rep_stride")
_INTERPOLATED = Types("float16")


def _unchanged(values: Array) -> Array:
    return values


def _pair(call: str, dst: Any, src: Any) -> tuple[Pointer, Pointer, int]:
    """The two operands, and the lanes of their repeat."""
    target, source = in_ub(call, "dst", dst), in_ub(call, "src", src)
    MOVABLE.check(call, target.dtype, source.dtype)
    return target, source, REPEAT // target.dtype.itemsize


@cache
def _filling_of(dtypes: tuple[DataType, ...], _chip: str) -> Callable[[Any], Action]:
    MOVABLE.check("duplicate", *dtypes)
    return filling


_COUNTED_DUPLICATE = CountForm("duplicate", (), _filling_of, has_scalar=True)


def duplicate(dst: LocalTensor, scalar: Any, *form: Any, **named: Any) -> None:
    """dst = scalar. The call ends in (count) or (mask, repeat_times, dst_block_stride, dst_repeat_stride)."""
    if _COUNTED_DUPLICATE.takes(form, named, dst, scalar):
        return
    target = in_ub("duplicate", "dst", dst)
    MOVABLE.check("duplicate", target.dtype)
    value = scalar_of("duplicate", scalar, target.dtype)
    arguments, strides = _DUPLICATE_FORMS.bind("duplicate", form, named), None
    if "mask" in arguments:
        strides = strides_of("duplicate", arguments, "dst_block_stride", "dst_repeat_stride", UINT16_MAX, UINT8_MAX)
    lanes = lanes_of("duplicate", arguments, REPEAT // target.dtype.itemsize)
    if lanes.total:
        running_core().issue("duplicate", V, filling(value), (), (Operand.of(target, lanes, strides).region(),))


def copy(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
    """dst = src. The call ends in (mask, repeat_time, repeat_params); in counter mode a repeat has `mask` lanes."""
    arguments = _COPY_FORMS.bind("copy", form, named)
    target, source, width = _pair("copy", dst, src)
    lanes, dst_strides, src_strides = lanes_of("copy", arguments, width), None, None
    if "mask" in arguments:
        params = params_of("copy", arguments["repeat_params"], CopyRepeatParams)
        dst_strides = strides_of("copy", params, "dst_stride", "dst_repeat_size", UINT16_MAX, UINT12_MAX)
        src_strides = strides_of("copy", params, "src_stride", "src_repeat_size", UINT16_MAX, UINT12_MAX)
        if running_core().state(MaskRegister).counting:
            lanes = Lanes.full(lanes.total, int(arguments["repeat_times"]))
    apply("copy", _unchanged, Operand.of(target, lanes, dst_strides), Operand.of(source, lanes, src_strides))


def _blocks(call: str, target: Pointer, form: Arguments, kind: type[Any]) -> Operand:
    """A destination of whole blocks, eight to a repeat."""
    repeats = whole_number(form["repeat_times"], f"{call}'s repeat_times", 0, UINT8_MAX)
    params = params_of(call, form["repeat_params"], kind)
    strides = strides_of(call, params, "dst_blk_stride", "dst_rep_stride", UINT16_MAX, UINT16_MAX)
    after_whole_blocks()
    return Operand.of(target, Lanes.full(REPEAT // target.dtype.itemsize, repeats), strides)


def brcb(dst: LocalTensor, src0: LocalTensor, *form: Any, **named: Any) -> None:
    """Fill one block with each element, eight to a repeat. The call ends in (repeat_times, repeat_params)."""
    target, source, width = _pair("brcb", dst, src0)
    blocks = _blocks("brcb", target, _BLOCKWISE_FORMS.bind("brcb", form, named), BrcbRepeatParams)
    written, read = blocks.region(writing=True), source.region(8 * blocks.layout.lanes.repeats)
    require_apart("brcb", written, read)
    run("brcb", lambda values: values.repeat(width // 8), [read], written)


def _element_offsets(call: str, role: str, tensor: Any, lanes: Lanes, base: Any, unit: int) -> Array:
    """A tensor of byte offsets, one for each lane, in units of `unit` bytes."""
    (offsets,) = fetch(call, Operand.of(typed(call, role, tensor, "uint32"), lanes).region())
    units, rest = np.divmod(offsets.astype(np.intp) + whole_number(base, f"{call}'s base", 0, UINT32_MAX), unit)
    if rest.any():
        place = np.flatnonzero(rest)[0]
        raise Misaligned(
            f"{call}'s offsets count bytes and must be multiples of {unit}, but entry {place} of {role} "
            f"gives {units[place] * unit + rest[place]}",
            fix=f"multiply indices by {unit}",
        )
    return units


def _contiguous(call: str, pointer: Pointer, form: Arguments, stride: str, effect: MaskEffect = USUAL) -> Operand:
    lanes = lanes_of(call, form, REPEAT // pointer.dtype.itemsize, effect)
    return Operand.of(pointer, lanes, (1, whole_number(form.get(stride, 8), f"{call}'s {stride}", 0, UINT16_MAX)))


def gather(
    dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int, *form: Any, **named: Any
) -> None:
    """dst[i] = the element `src_base + src_offset[i]` bytes into src.

    The call ends in (count) or (mask, repeat_times, dst_rep_stride).
    """
    target, source, _ = _pair("gather", dst, src)
    written = _contiguous("gather", target, _GATHER_FORMS.bind("gather", form, named), "dst_rep_stride", GATHER)
    indices = _element_offsets(
        "gather", "src_offset", src_offset, written.layout.lanes, src_base, source.dtype.itemsize
    )
    run("gather", _unchanged, [source.indexed(indices)], written.region(writing=True))


def scatter(
    dst: LocalTensor, src: LocalTensor, dst_offset: LocalTensor, dst_base: int, *form: Any, **named: Any
) -> None:
    """Store src[i] `dst_base + dst_offset[i]` bytes into dst.

    The call ends in (count) or (mask, repeat_times, src_rep_stride).
    """
    target, source, _ = _pair("scatter", dst, src)
    if generation() != "A5":
        warn_hardware(running_core().pe, "chip-lacks-it", f"an {generation()} has no scatter: use gather")
    read = _contiguous("scatter", source, _SCATTER_FORMS.bind("scatter", form, named), "src_rep_stride")
    indices = _element_offsets("scatter", "dst_offset", dst_offset, read.layout.lanes, dst_base, target.dtype.itemsize)
    run("scatter", _unchanged, [read.region()], target.indexed(indices))


def _block_indices(call: str, role: str, offsets: Any, repeats: int, per_block: int) -> Array:
    """The indices of whole blocks, eight to a row, from a tensor of their byte offsets."""
    blocks = _element_offsets(call, role, offsets, Lanes.full(8, repeats), 0, BLOCK)
    indices: Array = blocks[:, None] * per_block + np.arange(per_block)
    return indices.reshape(repeats, 8 * per_block)


def gatherb(dst: LocalTensor, src0: LocalTensor, offset: LocalTensor, *form: Any, **named: Any) -> None:
    """Block i of dst = the block `offset[i]` bytes into src0. The call ends in (repeat_times, repeat_params)."""
    target, source, width = _pair("gatherb", dst, src0)
    blocks = _blocks("gatherb", target, _BLOCKWISE_FORMS.bind("gatherb", form, named), GatherRepeatParams)
    indices = _block_indices("gatherb", "offset", offset, blocks.layout.lanes.repeats, width // 8)
    run("gatherb", _unchanged, [source.indexed(indices)], blocks.region(writing=True))


def bilinear_interpolation(
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: int | list[int],
    h_repeat: int,
    repeat_mode: bool,
    dst_blk_stride: int,
    v_r_offset: int,
    v_repeat: int,
    shared_tmp_buffer: LocalTensor,
) -> None:
    """Each of `v_repeat` results, `v_r_offset` elements apart, is the weighted sum of `h_repeat` gathered repeats.

    src1 has a weight for each repeat or, with `repeat_mode`, for each block.
    """
    call = "bilinear_interpolation"
    target, source, weights = in_ub(call, "dst", dst), in_ub(call, "src0", src0), in_ub(call, "src1", src1)
    _INTERPOLATED.check(call, target.dtype, source.dtype, weights.dtype)
    in_ub(call, "shared_tmp_buffer", shared_tmp_buffer)
    lanes = lanes_of(call, {"mask": mask, "repeat_times": v_repeat}, 128, INTERPOLATION)
    terms = whole_number(h_repeat, f"{call}'s h_repeat", 1, UINT8_MAX)
    block_step = 16 * whole_number(dst_blk_stride, f"{call}'s dst_blk_stride", 0, UINT16_MAX)
    written = layout(lanes, 16, block_step, whole_number(v_r_offset, f"{call}'s v_r_offset", 128, UINT16_MAX))
    row, lane = np.nonzero(lanes.active)
    repeat = row * terms + np.arange(terms)[:, None]  # one line for each term, one column for each result
    indices = _block_indices(call, "src0_offset", src0_offset, lanes.repeats * terms, 16)[repeat, lane]

    def weighted_sum(values: Array, factors: Array) -> Array:
        total, *rest = narrow(wide(values) * wide(factors), np.empty_like(values)).reshape(terms, -1)
        for product in rest:
            narrow(wide(total) + wide(product), total)
        return total  # type: ignore[no-any-return]

    reads = source.indexed(indices), weights.indexed(repeat * 8 + lane // 16 if repeat_mode else repeat)
    run(call, weighted_sum, reads, written.region(target, writing=True))
