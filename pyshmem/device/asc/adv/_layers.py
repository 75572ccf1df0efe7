"""Softmax, RMS normalisation and quantisation, with their tilings."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import V
from pyshmem.device._values.rounding import Array, convert, wide
from pyshmem.device._values.structs import Field, Struct
from pyshmem.device._values.tensors import BLOCK, LocalTensor
from pyshmem.device.asc._vector.elementwise import apply, operands_of
from pyshmem.device.asc._vector.lanes import MaskRegister
from pyshmem.device.asc._vector.operands import FLOATS, Types, in_ub, run, scalar_of
from pyshmem.device.asc._vector.params import params_of
from pyshmem.device.asc.adv._math import ALWAYS, ON_A_910, check_scratch, count_or_size, working_in
from pyshmem.errors import InvalidArgument, Misaligned, NotModelled
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import float32, int8, int32
from pyshmem.memory.halves import narrow
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["softmax", "SoftmaxTiling", "rmsnorm", "RmsNormTiling", "quant", "QuantConfig"]

_STATISTICS = Types("float16 float32 float16>float32")
_QUANTISED = Types("float16>int8 float32>int8")


class SoftmaxTiling(Struct):
    """`src_m` and `src_k` give the shape of a source that has no shape info. The rest only tunes the hardware."""

    src_m = Field(int32, 0)
    src_k = Field(int32, 0)
    src_size = Field(int32, 0)
    out_max_m = Field(int32, 0)
    out_max_k = Field(int32, 0)
    out_max_size = Field(int32, 0)
    split_m = Field(int32, 0)
    split_k = Field(int32, 0)
    split_size = Field(int32, 0)
    reduce_m = Field(int32, 0)
    reduce_k = Field(int32, 0)
    reduce_size = Field(int32, 0)
    range_m = Field(int32, 0)
    tail_m = Field(int32, 0)
    tail_split_size = Field(int32, 0)
    tail_reduce_size = Field(int32, 0)


class RmsNormTiling(Struct):
    """The source is `b_length` x `s_length` rows of `h_length`, of which `original_h_length` count."""

    b_length = Field(int32, 0)
    s_length = Field(int32, 0)
    h_length = Field(int32, 0)
    original_h_length = Field(int32, 0)
    reciprocal_of_h_length = Field(float32, 0.0)
    main_bsh_length = Field(int32, 0)
    main_bs_length = Field(int32, 0)
    main_bs_length_align = Field(int32, 0)
    loop_round = Field(int32, 0)
    input_tail_pos = Field(int32, 0)
    tail_bsh_length = Field(int32, 0)
    tail_bs_length = Field(int32, 0)


@dataclass(slots=True)
class QuantConfig:
    """A `calc_count` other than 0 takes the place of quant's count."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


def _shape_of(tensor: LocalTensor) -> tuple[int, int, int] | None:
    """Rows, their length with padding, and without."""
    info = tensor.shape_info
    if info is None or not info.dims:
        return None
    return prod(info.dims[:-1]), info.dims[-1], (info.original_dims or info.dims)[-1]


def _rows(call: str, pointer: Pointer, shape: tuple[Any, Any, Any]) -> Region:
    rows, pitch = (whole_number(size, f"a dimension of {call}'s source", 0, UINT32_MAX) for size in shape[:2])
    if not rows or not pitch:
        raise InvalidArgument(
            f"{call} does not know its source's shape", fix="fill in the tiling, or call set_shape_info"
        )
    length, itemsize = whole_number(shape[2], f"the original length of {call}'s rows", 1, pitch), pointer.dtype.itemsize
    if pitch * itemsize % BLOCK:
        raise Misaligned(
            f"{call}'s rows must fill whole {BLOCK}-byte blocks, but they have {pitch} {pointer.dtype} elements",
            fix="pad the rows, and give their true length as the original shape",
        )
    return pointer.strided((rows, length), (pitch * itemsize, itemsize))


def softmax(
    dst: LocalTensor,
    sum: LocalTensor | None,
    max: LocalTensor | None,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """Softmax along the last axis. Each row's maximum, and its sum of exponentials, fill a block of `max` and `sum`."""
    call = "adv.softmax"
    if data_format_nz:
        raise NotModelled(f"{call} in the NZ layout is not modelled", fix="keep the source in ND")
    target, source = in_ub(call, "dst", dst), in_ub(call, "src", src)
    FLOATS.check(call, target.dtype, source.dtype)
    check_scratch(call, temp_buffer)
    sizes: Any = params_of(call, tiling, SoftmaxTiling)
    shape = _shape_of(src) or (sizes.src_m, sizes.src_k, sizes.src_k)
    read, writes = _rows(call, source, shape), [_rows(call, target, shape)]
    wanted = {role: tensor for role, tensor in {"sum": sum, "max": max}.items() if tensor is not None}
    for role, tensor in wanted.items():
        pointer = in_ub(call, role, tensor)
        _STATISTICS.check(call, pointer.dtype, source.dtype)
        writes.append(pointer.strided((shape[0], BLOCK // pointer.dtype.itemsize), (BLOCK, pointer.dtype.itemsize)))

    def action(values: Array, out: Array, *statistics: Array) -> None:
        values = wide(values)
        largest = values.max(axis=1, keepdims=True)
        powers = np.exp(values - largest)
        results = {"max": largest, "sum": powers.sum(axis=1, keepdims=True)}
        narrow(powers / results["sum"], out)
        for role, blocks in zip(wanted, statistics, strict=True):
            narrow(results[role], blocks)

    with working_in(call, temp_buffer, ON_A_910, src):
        running_core().issue(call, V, action, (read,), tuple(writes))
    running_core().state(MaskRegister).follow_count_form()


def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: float,
    tiling: RmsNormTiling,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
) -> None:
    """dst = src / sqrt(mean(src ** 2) + epsilon) * gamma, along the last axis."""
    call = "adv.rmsnorm"
    target, source, weights = in_ub(call, "dst", dst), in_ub(call, "src", src), in_ub(call, "gamma", gamma)
    FLOATS.check(call, target.dtype, source.dtype, weights.dtype)
    check_scratch(call, temp_buffer)
    sizes: Any = params_of(call, tiling, RmsNormTiling)
    tiled = sizes.b_length * sizes.s_length, sizes.h_length, sizes.original_h_length or sizes.h_length
    shape = tiled if sizes.h_length else _shape_of(src) or tiled
    read = _rows(call, source, shape)
    share = np.float32(sizes.reciprocal_of_h_length or 1 / read.shape[1])
    floor = wide(scalar_of(call, epsilon, source.dtype))

    def normalised(values: Array, factors: Array) -> Array:
        rows = wide(values).reshape(read.shape)
        return rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True) * share + floor) * wide(factors)  # type: ignore[no-any-return]

    with working_in(call, temp_buffer, ALWAYS, src):
        run(call, normalised, [read, weights.region(read.shape[1])], _rows(call, target, shape))
    running_core().state(MaskRegister).follow_count_form()


def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: float,
    offset: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """dst = src * scale + offset, computed in src's type, and rounded to the nearest int8 with ties to even."""
    call = "adv.quant"
    target, source = in_ub(call, "dst", dst), in_ub(call, "src", src)
    _QUANTISED.check(call, target.dtype, source.dtype)
    check_scratch(call, temp_buffer)
    if config is not None:
        count = params_of(call, config, QuantConfig).calc_count or count
    factor, shift = (wide(scalar_of(call, value, source.dtype)) for value in (scale, offset))

    def quantised(values: Array) -> Array:
        scaled = narrow(wide(values) * factor, np.empty_like(values))
        return convert(narrow(wide(scaled) + shift, scaled), int8)

    apply(call, quantised, *operands_of(call, {"count": count_or_size(call, count, src)}, dst=target, src=source))
