"""Instructions whose destination has another type than their sources."""

from functools import cache, partial
from typing import Any

import numpy as np

from pyshmem.base.arguments import member, whole_number
from pyshmem.base.naming import published
from pyshmem.base.pipes import S
from pyshmem.device._lane_loops import Narrowing, Widening
from pyshmem.device._values.enums import RoundMode
from pyshmem.device._values.rounding import TO_WHOLE, Array, convert, unpack_int4, wide
from pyshmem.device._values.tensors import BLOCK, LocalTensor
from pyshmem.device.asc._vector.elementwise import (
    USUAL_FORMS,
    Binary,
    apply,
    operands_of,
    repeat_strides,
)
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.device.asc._vector.lanes import REPEAT, USUAL, Lanes, MaskEffect, generation, lanes_of
from pyshmem.device.asc._vector.layouts import Formula, Operand, Strides, layout
from pyshmem.device.asc._vector.mask_effects import DEQUANTISED_SUM
from pyshmem.device.asc._vector.operands import CountForm, Types, in_ub, scalar_of
from pyshmem.device.asc._vector.params import VdeqInfo, params_of
from pyshmem.device.asc._vector.scratch import using_top_of_ub
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.machine.core import running_core
from pyshmem.memory.access import Action
from pyshmem.memory.dtypes import DataType, float16, float32, int8, int32, uint8, uint64
from pyshmem.memory.halves import narrow, widen
from pyshmem.memory.pointers import Pointer

__all__ = ["cast", "cast_deq", "set_deq_scale", "add_deq_relu", "add_relu_cast", "sub_relu_cast", "mul_cast"]

_NONE, _ODD = [RoundMode.CAST_NONE], [RoundMode.CAST_ODD]
_ROUNDED = [mode for mode in RoundMode if mode not in _NONE + _ODD]
_CASTS = {
    "int4>float16 int8>float16 uint8>float16 float16>float32 bfloat16>float32 int16>float32": _NONE,
    "int32>int16 int32>int64 int64>int32": _NONE,
    "float32>float32 float32>bfloat16 float32>int16 float32>int32 float32>int64": _ROUNDED,
    "float16>int16 float16>int32 bfloat16>int32 int64>float32": _ROUNDED,
    "float16>int4 float16>int8 float16>uint8 int16>float16 int32>float32": _NONE + _ROUNDED,
    "float32>float16 int32>float16": list(RoundMode),
}
_CASTS_OF_A5 = {
    "int4>int16 int4>bfloat16 int8>int16 int8>int32 uint8>uint16 uint8>uint32 uint16>uint8 uint16>uint32": _NONE,
    "int16>int4 int16>uint8 int16>int32 int16>uint32 int32>uint8 int32>uint16": _NONE,
    "uint32>uint8 uint32>int16 uint32>uint16 float8_e5m2>float32 float8_e4m3fn>float32": _NONE,
    "float16>bfloat16 bfloat16>float16": _ROUNDED,
    "float32>float8_e5m2 float32>float8_e4m3fn": [RoundMode.CAST_RINT],
}
_MODES = {pair: modes for pairs, modes in _CASTS.items() for pair in pairs.split()}
_MODES_OF_A5 = _MODES | {pair: modes for pairs, modes in _CASTS_OF_A5.items() for pair in pairs.split()}


def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, *form: Any, **named: Any) -> None:
    """dst = src in dst's type, rounded by `round_mode`. float32 to float32 rounds to a whole number.

    The call ends in (count) or in (mask, repeat_times, repeat_params, is_set_mask=True).
    """
    mode = round_mode if type(round_mode) is RoundMode else member(RoundMode, round_mode, "cast's round_mode")
    if _COUNTED_CASTS[mode].takes(form, named, dst, src):
        return
    target, source = in_ub("cast", "dst", dst), in_ub("cast", "src", src)
    converted = _conversion(source.dtype, target.dtype, mode, generation())
    arguments = USUAL_FORMS.bind("cast", form, named)
    dst_strides, src_strides = repeat_strides("cast", arguments, ("dst", "src"))
    lanes = lanes_of("cast", arguments, REPEAT // max(target.dtype.itemsize, source.dtype.itemsize))
    apply("cast", converted, _packed(target, lanes, dst_strides), _packed(source, lanes, src_strides))


@cache
def _dense_action(mode: RoundMode, dtypes: tuple[DataType, ...], chip: str) -> Action | None:
    target, source = dtypes
    converted = _conversion(source, target, mode, chip)
    if "int4" in (source.name, target.name):
        return None
    if source is float32 and target.name in ("float16", "bfloat16") and TO_WHOLE[mode] is np.rint:
        return Narrowing()
    return Widening() if converted is widen else lambda values, out: narrow(converted(values), out)


_COUNTED_CASTS = {mode: CountForm("cast", ("src",), partial(_dense_action, mode)) for mode in RoundMode}


@cache
def _conversion(source: DataType, target: DataType, mode: RoundMode, chip: str) -> Formula:
    _check_cast(source.name, target.name, mode, chip)
    if source is target:
        return lambda values: TO_WHOLE[mode](values.astype(np.float64))
    if source is int32 and target is float16:
        return lambda values: _dequantised("cast", values)
    if source.name == "int4":
        return lambda values: convert(unpack_int4(values), target, mode)
    if source.name in ("float16", "bfloat16") and target is float32:
        return widen
    return lambda values: convert(values, target, mode)


def _check_cast(source: str, target: str, mode: RoundMode, chip: str) -> None:
    table = _MODES_OF_A5 if chip == "A5" else _MODES
    modes = table.get(f"{source}>{target}")
    if modes is None:
        reached = [pair.split(">")[1] for pair in table if pair.startswith(f"{source}>")]
        raise WrongType(
            f"cast on {chip} cannot turn {source} into {target}",
            fix=f"cast in two steps, through another type: {source} casts to {', '.join(reached)}" if reached else "",
        )
    if mode not in modes:
        raise InvalidArgument(
            f"cast from {source} to {target} has no round mode {mode.name}",
            fix=f"use {' or '.join(mode.name for mode in modes)}",
        )


def _packed(pointer: Pointer, lanes: Lanes, strides: Strides | None) -> Operand:
    if pointer.dtype.name != "int4":
        return Operand.of(pointer, lanes, strides)
    pairs = lanes.grouped(2)
    if 2 * pairs.total != lanes.total:
        raise InvalidArgument("cast works on int4 a byte at a time, so its count or mask must take lanes in pairs")
    return Operand.of(pointer.view(uint8), pairs, strides)


class _DeqRegister:
    """What `set_deq_scale` set last: one of the three is not None."""

    scale: float | None = None
    word: Array | None = None
    table: Pointer | None = None


_OFFSET_AT, _OFFSET_BITS, _SIGN_AT = 37, 9, 46  # in a word whose low 32 bits are a float32 scale
_DEQ_FORMS = Forms("vdeq:tensor vdeq_info", "scale", "scale offset sign_mode")


def set_deq_scale(*form: Any, **named: Any) -> None:
    """Set `(scale)` for int32 sources; `(scale, offset, sign_mode)` or `(vdeq, vdeq_info)` for int16 ones."""
    arguments = _DEQ_FORMS.bind("set_deq_scale", form, named)
    core = running_core()
    register = core.state(_DeqRegister)
    register.scale = register.word = register.table = None
    if "vdeq" in arguments:
        info = params_of("set_deq_scale", arguments["vdeq_info"], VdeqInfo)
        if {len(info.scale), len(info.offset), len(info.sign_mode)} != {16}:
            raise InvalidArgument("a VdeqInfo has 16 scales, 16 offsets and 16 sign modes")
        words = np.array(list(map(_deq_word, info.scale, info.offset, info.sign_mode)), np.uint64)
        register.table = in_ub("set_deq_scale", "vdeq", arguments["vdeq"]).view(uint64)
        core.issue("set_deq_scale", S, lambda table: np.copyto(table, words), (), (register.table.region(16),))
    elif "offset" in arguments:
        register.word = np.array([_deq_word(**arguments)], np.uint64)
    else:
        register.scale = float(scalar_of("set_deq_scale", arguments["scale"], float16))


def _deq_word(scale: Any, offset: Any, sign_mode: Any) -> int:
    offset = whole_number(offset, "set_deq_scale's offset", -256, 255) % (1 << _OFFSET_BITS)
    scale = int(scalar_of("set_deq_scale", scale, float32).view(np.uint32))
    return int(scale | offset << _OFFSET_AT | bool(sign_mode) << _SIGN_AT)


def _unset(call: str, parameters: str) -> InvalidState:
    return InvalidState(f"{call} has no scale of the kind it needs", fix=f"call set_deq_scale({parameters}) first")


def _dequantised(call: str, values: Array) -> Array:
    scale = running_core().state(_DeqRegister).scale
    if scale is None:
        raise _unset(f"{call} from int32 to float16", "scale")
    return convert(values * scale, float16)


_DEQ_TYPES = Types("int16>int8 int16>uint8 int32>float16")
_DEQ_TRAITS = "is_vec_deq=True half_block=True"
_CAST_DEQ_FORMS = Forms(
    f"mask repeat_times repeat_params:struct is_set_mask=True {_DEQ_TRAITS}", f"count {_DEQ_TRAITS}"
)


def cast_deq(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
    """dst = src * scale + offset. Each 16 results of 8 bits fill half a block: the later half if `half_block`."""
    arguments = _CAST_DEQ_FORMS.bind("cast_deq", form, named)
    target, source = in_ub("cast_deq", "dst", dst), in_ub("cast_deq", "src", src)
    _DEQ_TYPES.check("cast_deq", target.dtype, source.dtype)
    whole_blocks, values = operands_of("cast_deq", arguments, dst=target, src=source)
    if source.dtype is int32:
        apply("cast_deq", lambda x: _dequantised("cast_deq", x), whole_blocks, values)
        return
    register, lanes = running_core().state(_DeqRegister), values.layout.lanes
    if arguments["is_vec_deq"] and register.table is None:
        raise _unset("cast_deq with is_vec_deq=True", "vdeq, vdeq_info")
    if not arguments["is_vec_deq"] and register.word is None:
        raise _unset("cast_deq with is_vec_deq=False", "scale, offset, sign_mode")

    def quantised(x: Array, words: Any = register.word) -> Array:
        words = words[np.nonzero(lanes.active)[1] % words.size]
        offsets = (words >> _OFFSET_AT).astype(np.int16) << 16 - _OFFSET_BITS >> 16 - _OFFSET_BITS
        results = x * words.astype(np.uint32).view(np.float32) + offsets
        return np.where(words >> _SIGN_AT & 1, convert(results, int8), convert(results, uint8))

    block, repeat = repeat_strides("cast_deq", arguments, ("dst", "src"))[0] or (1, 8)
    half = BLOCK // 2
    halves = Operand(target + half * bool(arguments["half_block"]), layout(lanes, half, block * BLOCK, repeat * BLOCK))
    apply("cast_deq", quantised, halves, values, extra=[register.table.region(16)] if register.table else [])


def _binary_operands(
    call: str, types: Types, form: Arguments, effect: MaskEffect, dst: Any, src0: Any, src1: Any
) -> list[Operand]:
    pointers = {role: in_ub(call, role, tensor) for role, tensor in {"dst": dst, "src0": src0, "src1": src1}.items()}
    types.check(call, *[pointer.dtype for pointer in pointers.values()])
    return operands_of(call, form, effect, **pointers)


_DEQUANTISED = Types("int32>float16")


def add_deq_relu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *form: Any, **named: Any) -> None:
    """dst = relu((src0 + src1) * scale), with the scale of set_deq_scale

    The call ends in (count) or in (mask, repeat_times, repeat_params, is_set_mask=True).
    """
    call = "add_deq_relu"
    arguments = USUAL_FORMS.bind(call, form, named)
    target, *sources = _binary_operands(call, _DEQUANTISED, arguments, DEQUANTISED_SUM, dst, src0, src1)
    lanes = target.layout.lanes
    sums = lanes.total and (lanes.repeats - 1) * lanes.width + lanes.last_bits.bit_length()  # they use the scratch
    zeros = 0 if "count" in arguments else 128 * min(lanes.repeats, 32)  # bytes, for the relu, whatever the mask is
    with using_top_of_ub(call, max(sums * int32.itemsize, zeros), target):
        apply(call, lambda a, b: np.maximum(_dequantised(call, a + b), 0), target, *sources)


def _then_cast(name: str, types: Types, formula: Formula, doc: str) -> Binary:
    def call(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *form: Any, **named: Any) -> None:
        operands = _binary_operands(name, types, USUAL_FORMS.bind(name, form, named), USUAL, dst, src0, src1)
        apply(name, lambda a, b: convert(formula(wide(a).astype(np.float32), wide(b)), dst.dtype), *operands)

    return published(call, name, f"{doc}, rounded to nearest even in dst's type")


_NARROWED = Types("float32>float16 float16>int8 int16>int8")
add_relu_cast = _then_cast("add_relu_cast", _NARROWED, lambda a, b: np.maximum(a + b, 0), "dst = relu(src0 + src1)")
sub_relu_cast = _then_cast("sub_relu_cast", _NARROWED, lambda a, b: np.maximum(a - b, 0), "dst = relu(src0 - src1)")
mul_cast = _then_cast("mul_cast", Types("float16>int8 float16>uint8"), np.multiply, "dst = src0 * src1")
