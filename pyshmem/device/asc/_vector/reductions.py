"""Sums and extremes of pairs, blocks, repeats and whole tensors. Sums are taken as a binary tree."""

from collections.abc import Callable
from functools import reduce
from typing import Any, Protocol

import numpy as np

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX, member, whole_number
from pyshmem.base.naming import published
from pyshmem.device._values.enums import ReduceOrder
from pyshmem.device._values.rounding import Array, saturate, wide
from pyshmem.device._values.scalars import number
from pyshmem.device._values.tensors import BLOCK, LocalTensor
from pyshmem.device.asc._vector.elementwise import Unary
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.device.asc._vector.lanes import (
    REPEAT,
    Lanes,
    MaskEffect,
    MaskRegister,
    generation,
    lanes_of,
    warn_on_vector_core,
)
from pyshmem.device.asc._vector.layouts import Operand, layout, strides_of
from pyshmem.device.asc._vector.mask_effects import EXTREME, PARTIAL_REDUCTION, SUM
from pyshmem.device.asc._vector.operands import FLOATS, Types, in_ub, run
from pyshmem.device.asc._vector.scratch import use_scratch
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import running_core
from pyshmem.memory.halves import narrow
from pyshmem.memory.pointers import Pointer, Region

__all__ = [
    "reduce_sum",
    "get_reduce_repeat_sum_spr",
    "reduce_max",
    "reduce_min",
    "whole_reduce_sum",
    "whole_reduce_max",
    "whole_reduce_min",
    "block_reduce_sum",
    "block_reduce_max",
    "block_reduce_min",
    "pair_reduce_sum",
    "repeat_reduce_sum",
]

_LARGEST_HALF = 65504
_STRIDES = "dst_rep_stride src_blk_stride src_rep_stride"
_SUMMED, _ORDERED = (Types("float16 float32", a5=f"int32 uint32 {more}") for more in ("", "int16 uint16"))
# The count forms of the reductions of a whole tensor also take 64 bits.
_ALL_SUMMED = Types("float16 float32", a5="int32 uint32 int64 uint64")
_ALL_ORDERED = Types("float16 float32", a5="int16 uint16 int32 uint32 int64 uint64")


def _add(left: Array, right: Array) -> Array:
    if left.dtype != np.float16:
        return left + right
    return narrow(saturate(wide(left) + wide(right), _LARGEST_HALF), np.empty(left.shape, np.float16))


def _tree_sum(rows: Array) -> Array:
    while rows.shape[1] > 1:
        if rows.shape[1] % 2:
            rows = np.pad(rows, ((0, 0), (0, 1)))
        rows = _add(rows[:, ::2], rows[:, 1::2])
    return rows[:, 0]


class _Reduction(Protocol):
    def of_groups(self, values: Array, lanes: Lanes, size: int) -> Array:
        """The result for each `size` neighbouring lanes."""


class _Sum:
    def of_groups(self, values: Array, lanes: Lanes, size: int) -> Array:
        return _tree_sum(lanes.spread(values, 0).reshape(-1, size))


class _Extreme:
    def __init__(self, first_best: Callable[..., Any], worst: float) -> None:
        self.first_best, self._worst = first_best, worst

    def _filler(self, values: Array) -> Any:
        if values.dtype.kind == "f":
            return self._worst
        return np.iinfo(values.dtype).max if self._worst > 0 else np.iinfo(values.dtype).min

    def places(self, values: Array, lanes: Lanes, size: int) -> Array:
        """Each group's first best lane. A NaN is best."""
        rows = lanes.spread(wide(values), self._filler(values)).reshape(-1, size)
        places = self.first_best(rows, axis=1)
        first_active = lanes.active.reshape(-1, size).argmax(axis=1)  # a masked lane wins only a tie of infinities
        return np.maximum(places, first_active)  # type: ignore[no-any-return]

    def of_groups(self, values: Array, lanes: Lanes, size: int) -> Array:
        rows = lanes.spread(values, self._filler(values)).reshape(-1, size)
        return rows[np.arange(len(rows)), self.places(values, lanes, size)]


_SUM, _MAX, _MIN = _Sum(), _Extreme(np.argmax, -np.inf), _Extreme(np.argmin, np.inf)


def _operands(call: str, dst: Any, src: Any, aligned_elements: int, types: Types) -> tuple[Pointer, Pointer]:
    source = in_ub(call, "src", src)
    target = in_ub(call, "dst", dst, min(aligned_elements * source.dtype.itemsize, BLOCK))
    types.check(call, target.dtype, source.dtype)
    return target, source


def _repeats(call: str, form: Arguments, source: Pointer) -> tuple[Lanes, Region, int]:
    """The lanes, the source's region and dst_rep_stride."""
    strides = strides_of(call, form, "src_blk_stride", "src_rep_stride", UINT16_MAX, UINT16_MAX)
    stride = whole_number(form["dst_rep_stride"], f"{call}'s dst_rep_stride", 0, UINT16_MAX)
    lanes = lanes_of(call, form, REPEAT // source.dtype.itemsize, PARTIAL_REDUCTION)
    return lanes, Operand.of(source, lanes, strides).region(), stride


def _by_groups(name: str, reduction: _Reduction, group_size: Callable[[int], int], parameters: str, doc: str) -> Unary:
    """`group_size` says how many of a repeat's lanes give one result."""
    forms = Forms(f"{parameters} is_set_mask=True")

    def call(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
        arguments = forms.bind(name, form, named)
        width = REPEAT // in_ub(name, "src", src).dtype.itemsize
        size = group_size(width)
        target, source = _operands(name, dst, src, width // size, _SUMMED if size == width else FLOATS)
        lanes, region, stride = _repeats(name, arguments, source)
        results = lanes.grouped(size)
        written = layout(results, results.width, results.width, stride * results.width).region(target, writing=True)
        run(name, lambda values: reduction.of_groups(values, lanes, size)[results.active.ravel()], [region], written)

    return published(call, name, f"{doc}\n\nThe call ends in ({', '.join(parameters.split())}).")


def _by_blocks(name: str, reduction: _Reduction, doc: str) -> Unary:
    return _by_groups(name, reduction, lambda width: width // 8, f"repeat_times mask {_STRIDES}", doc)


block_reduce_sum = _by_blocks("block_reduce_sum", _SUM, "The sum of each block.")
block_reduce_max = _by_blocks("block_reduce_max", _MAX, "The largest value of each block.")
block_reduce_min = _by_blocks("block_reduce_min", _MIN, "The smallest value of each block.")
pair_reduce_sum = _by_groups(
    "pair_reduce_sum", _SUM, lambda width: 2, f"repeat_times mask {_STRIDES}", "The sum of each two neighbours."
)
whole_reduce_sum = _by_groups(
    "whole_reduce_sum", _SUM, lambda width: width, f"mask repeat_times {_STRIDES}", "The sum of each repeat."
)
repeat_reduce_sum = _by_groups(
    "repeat_reduce_sum",
    _SUM,
    lambda width: width,
    "repeat_times mask dst_blk_stride src_blk_stride dst_rep_stride src_rep_stride",
    "The sum of each repeat. dst_blk_stride has no effect, as on the hardware.",
)


def _as_bits(indices: Array, like: Array) -> Array:
    return indices.astype(f"u{like.itemsize}").view(like.dtype)


_WHOLE_FORMS = Forms(f"mask repeat_times {_STRIDES} order=None is_set_mask=True")


def _whole_extreme(name: str, extreme: _Extreme, doc: str) -> Unary:
    def call(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
        arguments = _WHOLE_FORMS.bind(name, form, named)
        order = member(ReduceOrder, arguments["order"] or 0, f"{name}'s order")
        target, source = _operands(name, dst, src, 1 if order is ReduceOrder.ORDER_ONLY_VALUE else 2, _ORDERED)
        lanes, region, stride = _repeats(name, arguments, source)
        size = {ReduceOrder.ORDER_ONLY_VALUE: 1, ReduceOrder.ORDER_ONLY_INDEX: 4 // source.dtype.itemsize}.get(order, 2)

        def results(values: Array) -> Array:
            best, places = extreme.of_groups(values, lanes, lanes.width), extreme.places(values, lanes, lanes.width)
            if order is ReduceOrder.ORDER_ONLY_VALUE:
                return best
            if order is ReduceOrder.ORDER_ONLY_INDEX:
                return places.astype(np.uint32).view(values.dtype)
            pair = [best, _as_bits(places, values)]
            return np.stack(pair if order is ReduceOrder.ORDER_VALUE_INDEX else pair[::-1], axis=1)

        if lanes.total:
            written = layout(Lanes.full(size, lanes.repeats), size, size, stride * size)
            run(name, results, [region], written.region(target, writing=True))

    ending = f"The call ends in (mask, repeat_times, {', '.join(_STRIDES.split())}, order=ORDER_VALUE_INDEX)."
    return published(call, name, f"{doc}\n\n{ending}")


whole_reduce_max = _whole_extreme("whole_reduce_max", _MAX, "Each repeat's largest value, and its lane as raw bits.")
whole_reduce_min = _whole_extreme("whole_reduce_min", _MIN, "Each repeat's smallest value, and its lane as raw bits.")

_SUM_FORMS = Forms("count", "mask repeat_times src_rep_stride", "count is_set_mask:flag")
_EXTREME_FORMS = Forms("count cal_index=False", "mask repeat_times src_rep_stride cal_index=False")


def _everything(call: str, form: Arguments, source: Pointer, scratch: Any, effect: MaskEffect) -> Operand:
    in_ub(call, "shared_tmp_buffer", scratch)
    was_counting = running_core().state(MaskRegister).counting
    lanes = lanes_of(call, form, REPEAT // source.dtype.itemsize, effect, UINT16_MAX)
    if was_counting and lanes.total and generation() != "A5" and not _works_in_counter_mode(form, lanes, effect):
        message = f"on {generation()}, this {call} reduces the wrong elements, because the core is in counter mode"
        warn_on_vector_core("counter-mode", message)
    stride = whole_number(form.get("src_rep_stride", 8), f"{call}'s src_rep_stride", 0, UINT16_MAX)
    return Operand.of(source, lanes, (1, stride))


def _works_in_counter_mode(form: Arguments, lanes: Lanes, effect: MaskEffect) -> bool:
    """A 910's library turns a number into bits, and takes repeat_times results. Only a sum's later steps set a mode."""
    if "count" in form:
        return effect is SUM or lanes.total == 1  # the bits of one lane are also the count 1
    is_count_kept = isinstance(form["mask"], list | tuple) or lanes.total == 1
    most_repeats = UINT8_MAX if effect is SUM else 1  # a second instruction would take the whole count again
    return is_count_kept and lanes.repeats == int(form["repeat_times"]) <= most_repeats


def _rounds(repeats: int, itemsize: int) -> list[int]:
    """The bytes that each round writes: a value and an index for each repeat of the round before."""
    written = [2 * repeats * itemsize]
    while written[-1] > 2 * itemsize:
        written.append(2 * ceil_div(written[-1], REPEAT) * itemsize)
    return written


class _SumRegister:
    value: Array | None = None


def get_reduce_repeat_sum_spr(dtype: Any) -> Any:
    """The result of the last `reduce_sum` that was given a count."""
    value = running_core().state(_SumRegister).value
    if value is None:
        raise InvalidState("get_reduce_repeat_sum_spr has no sum to give", fix="call reduce_sum with a count first")
    return number(float(value[0]), dtype)


def reduce_sum(dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, *form: Any, **named: Any) -> None:
    """dst[0] = the sum. The call ends in (count) or (mask, repeat_time, src_rep_stride)."""
    arguments = _SUM_FORMS.bind("reduce_sum", form, named)
    target, source = _operands("reduce_sum", dst, src, 1, _ALL_SUMMED if "count" in arguments else _SUMMED)
    if source.dtype.name in ("int32", "uint32"):
        message = f"reduce_sum of {source.dtype} works here, but does not compile for a 950: use whole_reduce_sum"
        warn_hardware(running_core().pe, "chip-lacks-it", message)
    if not arguments.get("is_set_mask", True) and arguments["count"] == 0:
        arguments["is_set_mask"] = True  # the library returns before it looks at this switch
        if running_core().state(MaskRegister).value:
            message = "reduce_sum with a count of 0 sums nothing, even with is_set_mask=False"
            warn_on_vector_core("ignored-mask-register", message)
    operand = _everything("reduce_sum", arguments, source, shared_tmp_buffer, SUM)
    lanes, register = operand.layout.lanes, running_core().state(_SumRegister)

    def total(values: Array) -> Array:
        sums = _SUM.of_groups(values, lanes, lanes.width)
        if "count" not in arguments:
            return _tree_sum(sums[None])
        quick = np.add.accumulate(sums, dtype=sums.dtype)[-1:]
        result = register.value = quick if np.isfinite(quick[0]) else reduce(_add, sums[:, None])
        return result

    run("reduce_sum", total, [operand.region()], target.region(min(lanes.total, 1)))
    if lanes.total and _sums_by_rounds(arguments, lanes, source.dtype.itemsize):
        nbytes = lanes.repeats * source.dtype.itemsize  # each repeat's sum
        use_scratch("reduce_sum", shared_tmp_buffer.pointer, nbytes, result=target)


def _sums_by_rounds(form: Arguments, lanes: Lanes, itemsize: int) -> bool:
    """Given a count, a 910 has an accumulator, and a 950 adds up to four repeats as vectors."""
    if generation() != "A5":
        return "count" not in form  # even one repeat's sum passes through the buffer
    has_count = "count" in form or running_core().state(MaskRegister).counting
    return itemsize < 8 and lanes.repeats > (4 if has_count else 1)


def _reduce_extreme(call: str, extreme: _Extreme, form: Arguments, dst: Any, src: Any, scratch: Any) -> None:
    size = 2 if form["cal_index"] else 1
    target, source = _operands(call, dst, src, size, _ALL_ORDERED if "count" in form else _ORDERED)
    operand = _everything(call, form, source, scratch, EXTREME)

    def best(values: Array) -> Array:
        place = extreme.first_best(wide(values), keepdims=True)
        if size == 1:
            return values[place]  # type: ignore[no-any-return]
        index = operand.layout.indices[place]
        if index[0] >> 8 * values.itemsize:
            raise InvalidArgument(f"{call} finds index {index[0]}, which does not fit the 16 bits of a {source.dtype}")
        return np.concatenate([values[place], _as_bits(index, values)])

    run(call, best, [operand.region()], target.region(size if operand.layout.total else 0))
    lanes = operand.layout.lanes
    repeats = max(lanes.total // lanes.width, 1) if "count" in form else lanes.repeats  # a tail is reduced apart
    if lanes.total and (lanes.repeats > 1 or size == 1) and generation() != "A5":
        rounds = _rounds(repeats, source.dtype.itemsize)  # with no index to trace back, each overwrites the first
        use_scratch(call, scratch.pointer, *(rounds if size == 2 else rounds[:1]), result=target)


def reduce_max(dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, *form: Any, **named: Any) -> None:
    """dst[0] = the largest value and, with `cal_index`, dst[1] = the raw bits of its first index in src.

    The call ends in (count, cal_index=False) or (mask, repeat_time, src_rep_stride, cal_index=False).
    """
    _reduce_extreme("reduce_max", _MAX, _EXTREME_FORMS.bind("reduce_max", form, named), dst, src, shared_tmp_buffer)


def reduce_min(dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, *form: Any, **named: Any) -> None:
    """As `reduce_max`, for the smallest value."""
    _reduce_extreme("reduce_min", _MIN, _EXTREME_FORMS.bind("reduce_min", form, named), dst, src, shared_tmp_buffer)
