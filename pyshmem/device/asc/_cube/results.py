"""The fixpipe: moving results out of L0C, with relu, quantisation and a change of layout on the way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT12_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX, member, whole_number
from pyshmem.base.pipes import FIX
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import fields, operand, require_950, unit_flag_of, wrong_params
from pyshmem.device._values.enums import CO2Layout, QuantModes
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import LocalTensor, Tensor, local_tensor
from pyshmem.errors import InvalidArgument, InvalidState, NotModelled, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import AtomicAction, converted, result_line, store
from pyshmem.machine.layouts import LINES, Layout, c0, nd, nz
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.dtypes import float32, uint64
from pyshmem.memory.pointers import Pointer, Region

__all__ = [
    "set_fix_pipe_config",
    "set_fixpipe_nz2nd_flag",
    "FixpipeConfig",
    "FixpipeParamsV220",
    "FixpipeParamsArch3510",
    "DataCopyCO12DstParams",
    "fixpipe",
    "set_fix_pipe_pre_quant_flag",
]
__tracebackhide__ = True

_MOST_ND_ROWS = 8192
_BYTES = ("int8", "uint8")


class _Quant(NamedTuple):
    source: str
    targets: tuple[str, ...]
    factors: str = ""  # "scalar" or "vector"


_QUANTS = {
    QuantModes.F322F16: _Quant("float32", ("float16",)),
    QuantModes.F322BF16: _Quant("float32", ("bfloat16",)),
    QuantModes.DEQF16: _Quant("int32", ("float16",), "scalar"),
    QuantModes.VDEQF16: _Quant("int32", ("float16",), "vector"),
    QuantModes.QF322B8_PRE: _Quant("float32", _BYTES, "scalar"),
    QuantModes.VQF322B8_PRE: _Quant("float32", _BYTES, "vector"),
    QuantModes.REQ8: _Quant("int32", _BYTES, "scalar"),
    QuantModes.VREQ8: _Quant("int32", _BYTES, "vector"),
}


@dataclass(frozen=True, slots=True)
class FixpipeConfig:
    """The layout of fixpipe's output."""

    layout: CO2Layout = CO2Layout.ROW_MAJOR

    @classmethod
    def cfg_nz(cls) -> Self:
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> Self:
        return cls(CO2Layout.ROW_MAJOR)


@dataclass(slots=True)
class FixpipeParamsV220:
    """`src_stride` counts rows between L0C's strips, and `src_nd_stride` fractals between its matrices.

    `dst_stride` counts elements between rows, or for NZ 32-byte blocks between strips.
    """

    n_size: int
    m_size: int
    src_stride: int
    dst_stride: int
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    is_channel_split: bool = False


@dataclass(slots=True)
class FixpipeParamsArch3510:
    """The 950's form. `dst_stride` always counts elements, and `src_nd_stride` counts rows.

    Into UB, the result goes to vector core `sub_block_id`. A `dual_dst_ctl` of 1 or 2 instead gives each vector core
    half of the rows, or half of the columns.
    """

    n_size: int
    m_size: int
    src_stride: int
    dst_stride: int
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    is_channel_split: bool = False
    dual_dst_ctl: int = 0
    sub_block_id: int = 0


@dataclass(slots=True)
class DataCopyCO12DstParams:
    """Makes `data_copy` a fixpipe. The output is NZ unless `nz2nd_en`; see `set_fix_pipe_pre_quant_flag`."""

    n_size: int
    m_size: int
    dst_stride: int
    src_stride: int
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    unit_flag: int = 0

    def run_copy(self, dst: Tensor, src: Tensor) -> None:
        n, m, dst_stride, src_stride, relu = fields(
            self, n_size=UINT12_MAX, m_size=UINT16_MAX, dst_stride=UINT32_MAX, src_stride=UINT16_MAX, relu_pre=1
        )
        mode = member(QuantModes, self.quant_pre, "DataCopyCO12DstParams.quant_pre")
        kind, registers = _QUANTS[mode].factors if mode else "", running_core().state(_Registers)
        if kind and (registers.scalar if kind == "scalar" else registers.vector) is None:
            setter = "set_fix_pipe_pre_quant_flag" if kind == "scalar" else "set_fix_pipe_config"
            raise InvalidState(f"data_copy with {mode.name} has no factor", fix=f"call {setter}")
        matrices = registers.matrices if self.nz2nd_en else (1, 0, 0)
        params = FixpipeParamsV220(n, m, src_stride, dst_stride, mode, registers.scalar or 0, *matrices, bool(relu))
        params.is_channel_split, params.unit_flag = self.channel_split, self.unit_flag
        layout = CO2Layout.ROW_MAJOR if self.nz2nd_en else CO2Layout.NZ
        _carry_out("data_copy", dst, src, registers.vector if kind == "vector" else None, params, layout)


class _Registers:
    scalar: int | None = None
    vector: LocalTensor | None = None
    matrices = (1, 0, 0)


def set_fix_pipe_config(factors: LocalTensor, is_unit_flag: bool = False) -> None:
    """Name the quantisation words, one for each column, of later copies with DataCopyCO12DstParams."""
    running_core().state(_Registers).vector = local_tensor(factors, "set_fix_pipe_config's factors")


def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """Set those fields of FixpipeParamsV220 for later copies with DataCopyCO12DstParams."""
    running_core().state(_Registers).matrices = nd_num, src_nd_stride, dst_nd_stride


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    """Set the quantisation word of later copies with DataCopyCO12DstParams."""
    running_core().state(_Registers).scalar = whole_number(config, "set_fix_pipe_pre_quant_flag's config")


def fixpipe(dst: Tensor, src: LocalTensor, *args: Any, **keywords: Any) -> None:
    """`fixpipe(dst, src[, cbuf_workspace], params, config=FixpipeConfig.cfg_row_major())`.

    `cbuf_workspace` holds a uint64 quantisation word for each column, in L1.
    """
    names = ("cbuf_workspace", "params", "config")[0 if args and isinstance(args[0], Tensor) else 1 :]
    given = dict(zip(names, args, strict=False)) | keywords
    if len(given) < len(args) + len(keywords) or given.keys() - {"cbuf_workspace", "params", "config"}:
        raise WrongType("fixpipe is called as fixpipe(dst, src[, cbuf_workspace], params[, config])")
    params, config = given.get("params"), given.get("config", FixpipeConfig.cfg_row_major)
    config = config() if callable(config) else config
    if not isinstance(params, FixpipeParamsV220 | FixpipeParamsArch3510):
        raise wrong_params("fixpipe", params, FixpipeParamsV220, FixpipeParamsArch3510)
    if not isinstance(config, FixpipeConfig):
        raise wrong_params("fixpipe's config", config, FixpipeConfig)
    layout = member(CO2Layout, config.layout, "FixpipeConfig's layout")
    if isinstance(params, FixpipeParamsArch3510):
        require_950(running_core(), "fixpipe with FixpipeParamsArch3510")
    elif layout is CO2Layout.COLUMN_MAJOR:
        raise InvalidArgument("fixpipe with FixpipeParamsV220 writes NZ or ROW_MAJOR, not COLUMN_MAJOR")
    _carry_out("fixpipe", dst, src, given.get("cbuf_workspace"), params, layout)


def _carry_out(call: str, dst: Tensor, src: Tensor, words: Any, params: Any, layout: CO2Layout) -> None:
    core, row_major, is_950s = running_core(), layout is not CO2Layout.NZ, isinstance(params, FixpipeParamsArch3510)
    if core.skips(call, FIX):
        return
    source, _ = operand(call, "src", src, "L0C")
    target, memory = operand(call, "dst", dst, GM, "L1", *(("UB",) if core.launch.chip.generation == "A5" else ()))
    if memory == "UB" and not is_950s:
        raise NotModelled(f"{call} into UB is not modelled in this form", fix="use FixpipeParamsArch3510")
    n, m, count, src_stride, dst_stride, src_step, dst_step = fields(
        params,
        n_size=UINT12_MAX,
        m_size=_MOST_ND_ROWS if row_major else UINT16_MAX,
        nd_num=UINT16_MAX,
        src_stride=UINT16_MAX,
        dst_stride=UINT32_MAX,
        src_nd_stride=UINT16_MAX if is_950s else 512,
        dst_nd_stride=UINT32_MAX if is_950s else UINT16_MAX,
    )
    count = count if row_major else 1  # hardware ignores it for NZ
    unit_flag, relu = unit_flag_of(params), bool(params.relu_en)
    scalar, vector = _factors(call, target, source, params, words, n)
    if not (n and m and count):
        core.pe.warn("empty fixpipe", f"{call} moves nothing, as n_size, m_size or nd_num is 0")
        return
    parts = _parts(call, params, memory, nz(m, n, LINES, src_stride * LINES))
    if len(parts) > 1 and (vector or scalar is not None):
        raise InvalidArgument(f"{call} cannot quantise with a dual_dst_ctl")
    pitch = dst_stride * (1 if row_major or is_950s else c0(target.dtype))
    written = _output_layout(call, target, *parts[0][1].shape, pitch, layout, bool(params.is_channel_split))
    atomic = core.state(AtomicMode).store_operation(call, target.dtype) if memory == GM else None

    def move(*views: NDArray[Any]) -> None:
        sums = read.gather(views[len(vector) : len(vector) + len(reads)], source.dtype.dtype)
        result = converted(np.maximum(sums, 0) if relu else sums, target.dtype, views[0] if vector else scalar)
        store(written, result, views[len(vector) + len(reads) :], atomic)

    src_step *= LINES if is_950s else LINES * LINES
    matrices = [
        (part, part.regions(source + i * src_step), written.regions(start + i * dst_step))
        for sub_block, part in parts
        for start in [core.in_neighbour(target, sub_block) if memory == "UB" else target]
        for i in range(count)
    ]
    for region in matrices[-1][1] + matrices[-1][2] if len(matrices) > 1 else ():
        if not region.in_bounds:  # before the first matrix moves
            region.check(call, region.allocation is not source.allocation)
    for read, reads, writes in matrices:  # noqa: B007 - `move` uses it
        with unit_flag_turn(core, FIX, unit_flag, reads):
            core.issue(call, FIX, AtomicAction(atomic, move) if atomic else move, vector + reads, writes)


def _parts(call: str, params: Any, memory: str, whole: Layout) -> list[tuple[int, Layout]]:
    """Each vector core that gets some of the result, with its part."""
    if not isinstance(params, FixpipeParamsArch3510):
        return [(0, whole)]
    (split, sub_block), (m, n) = fields(params, dual_dst_ctl=2, sub_block_id=1), whole.shape
    if not split:
        return [(sub_block, whole)]
    if memory != "UB" or (m % 2 if split == 1 else n % (2 * LINES)):
        raise InvalidArgument(
            f"{call}'s dual_dst_ctl needs a dst in UB. It also needs an even m_size to split the rows, or an "
            "n_size that is a multiple of 32 to split the columns"
        )
    if split == 1:
        return [(at, whole.window(at * m // 2, 0, m // 2, n)) for at in range(2)]
    return [(at, whole.window(0, at * n // 2, m, n // 2)) for at in range(2)]


def _factors(
    call: str, target: Pointer, source: Pointer, params: FixpipeParamsV220, words: Any, columns: int
) -> tuple[NDArray[np.uint64] | None, tuple[Region, ...]]:
    """The one quantisation word, or the region that holds a word for each column."""
    mode, given = member(QuantModes, params.quant_pre, f"{call}'s quant_pre"), source.dtype.name
    if given not in ("float32", "int32"):
        raise WrongType(f"{call}'s src must be float32 or int32, but it is {given}")
    quant = _QUANTS.get(mode, _Quant(given, (given,)))
    if quant.source != given or target.dtype.name not in quant.targets:
        modes = [key.name for key, it in _QUANTS.items() if it.source == given and target.dtype.name in it.targets]
        modes += ["NoQuant"] * (target.dtype is source.dtype)
        raise WrongType(
            f"{call} with quant_pre={mode.name} cannot turn {given} into {target.dtype}",
            fix=f"use QuantModes.{' or '.join(modes)}"
            if modes
            else "no quant_pre mode does this conversion, so change the dtype of dst",
        )
    if (quant.factors == "vector") != (words is not None):
        rule = "needs a" if words is None else "takes no"
        raise InvalidArgument(f"{call} with quant_pre={mode.name} {rule} cbuf_workspace of quantisation words")
    if words is not None:
        vector, _ = operand(call, "cbuf_workspace", words, "L1" if call == "fixpipe" else "SCALING")
        if vector.dtype is not uint64:
            raise WrongType(f"{call}'s cbuf_workspace must be uint64, but it is {vector.dtype}")
        return None, (vector.region(columns),)
    return np.array(fields(params, deq_scalar=UINT64_MAX), np.uint64) if quant.factors else None, ()


def _output_layout(call: str, target: Pointer, m: int, n: int, stride: int, layout: CO2Layout, split: bool) -> Layout:
    """`stride` counts elements."""
    if split and (layout is not CO2Layout.NZ or target.dtype is not float32):
        raise InvalidArgument(f"{call} splits channels only for float32 output in NZ")
    if not stride:
        raise InvalidArgument(f"{call}'s dst_stride must not be 0")
    if layout is not CO2Layout.NZ:
        return nd(m, n, stride) if layout is CO2Layout.ROW_MAJOR else nd(n, m, stride).transposed()
    line = result_line(target.dtype, split)
    if n % min(line, LINES):
        raise InvalidArgument(f"{call}'s n_size must be a multiple of {min(line, LINES)} for NZ, but it is {n}")
    return nz(m, n, line, stride)
