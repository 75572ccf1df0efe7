"""The fixpipe: moving results out of L0C, with relu, quantisation and a change of layout on the way."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT12_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX, member, whole_number
from pyshmem.base.pipes import FIX
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import fields, operand, unit_flag_of, wrong_params
from pyshmem.device._values.enums import CO2Layout, QuantModes
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import LocalTensor, Tensor
from pyshmem.errors import InvalidArgument, InvalidState, NotModelled, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import AtomicAction, converted, result_line, store
from pyshmem.machine.layouts import LINES, Layout, c0, nd, nz
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.dtypes import float32, uint64
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["FixpipeConfig", "FixpipeParamsV220", "DataCopyCO12DstParams", "fixpipe", "set_fix_pipe_pre_quant_flag"]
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

    def run_copy(self, dst: Tensor, src: Tensor) -> None:
        n, m, dst_stride, src_stride, relu = fields(
            self, n_size=UINT12_MAX, m_size=UINT16_MAX, dst_stride=UINT32_MAX, src_stride=UINT16_MAX, relu_pre=1
        )
        mode = member(QuantModes, self.quant_pre, "DataCopyCO12DstParams.quant_pre")
        kind, scalar = _QUANTS[mode].factors if mode else "", running_core().state(_PreQuant).scalar
        if kind == "vector":
            raise NotModelled(
                f"data_copy with {mode.name} is not modelled, as pyasc has no call that gives it the factors",
                fix="use fixpipe(dst, src, factors, params)",
            )
        if kind and scalar is None:
            raise InvalidState(f"data_copy with {mode.name} has no factor", fix="call set_fix_pipe_pre_quant_flag")
        params = FixpipeParamsV220(n, m, src_stride, dst_stride, mode, scalar or 0, relu_en=bool(relu))
        params.is_channel_split = self.channel_split
        _carry_out("data_copy", dst, src, None, params, bool(self.nz2nd_en))


class _PreQuant:
    scalar: int | None = None


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    """Set the quantisation word of later copies with DataCopyCO12DstParams."""
    running_core().state(_PreQuant).scalar = whole_number(config, "set_fix_pipe_pre_quant_flag's config")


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
    if not isinstance(params, FixpipeParamsV220):
        raise wrong_params("fixpipe", params, FixpipeParamsV220)
    if not isinstance(config, FixpipeConfig):
        raise wrong_params("fixpipe's config", config, FixpipeConfig)
    layout = member(CO2Layout, config.layout, "FixpipeConfig's layout")
    if layout is CO2Layout.COLUMN_MAJOR:
        raise InvalidArgument("fixpipe with FixpipeParamsV220 writes NZ or ROW_MAJOR, not COLUMN_MAJOR")
    _carry_out("fixpipe", dst, src, given.get("cbuf_workspace"), params, layout is CO2Layout.ROW_MAJOR)


def _carry_out(call: str, dst: Tensor, src: Tensor, words: Any, params: FixpipeParamsV220, row_major: bool) -> None:
    core = running_core()
    if core.skips(call, FIX):
        return
    source, _ = operand(call, "src", src, "L0C")
    target, memory = operand(call, "dst", dst, GM, "L1", *(("UB",) if core.launch.chip.generation == "A5" else ()))
    if memory == "UB":
        raise NotModelled(f"{call} into UB is not modelled", fix="pass the result through global memory")
    n, m, count, src_stride, dst_stride, src_step, dst_step = fields(
        params,
        n_size=UINT12_MAX,
        m_size=_MOST_ND_ROWS if row_major else UINT16_MAX,
        nd_num=UINT16_MAX if row_major else 1,
        src_stride=UINT16_MAX,
        dst_stride=UINT32_MAX,
        src_nd_stride=512,
        dst_nd_stride=UINT16_MAX,
    )
    unit_flag, relu = unit_flag_of(params), bool(params.relu_en)
    scalar, vector = _factors(call, target, source, params, words, n)
    if not (n and m and count):
        core.pe.warn("empty fixpipe", f"{call} moves nothing, as n_size, m_size or nd_num is 0")
        return
    read = nz(m, n, LINES, src_stride * LINES)
    written = _output_layout(call, target, m, n, dst_stride, row_major, bool(params.is_channel_split))
    atomic = core.state(AtomicMode).store_operation(call, target.dtype) if memory == GM else None

    def move(*views: NDArray[Any]) -> None:
        sums = read.gather(views[len(vector) : len(vector) + len(reads)], source.dtype.dtype)
        result = converted(np.maximum(sums, 0) if relu else sums, target.dtype, views[0] if vector else scalar)
        store(written, result, views[len(vector) + len(reads) :], atomic)

    matrices = [
        (read.regions(source + i * src_step * LINES * LINES), written.regions(target + i * dst_step))
        for i in range(count)
    ]
    for region in matrices[-1][0] + matrices[-1][1] if count > 1 else ():
        if not region.in_bounds:  # before the first matrix moves
            region.check(call, region.allocation is target.allocation)
    for reads, writes in matrices:
        with unit_flag_turn(core, FIX, unit_flag, reads):
            core.issue(call, FIX, AtomicAction(atomic, move) if atomic else move, vector + reads, writes)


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
            fix=f"use QuantModes.{' or '.join(modes)}" if modes else "no mode can: change the dtype of dst",
        )
    if (quant.factors == "vector") != (words is not None):
        rule = "needs a" if words is None else "takes no"
        raise InvalidArgument(f"{call} with quant_pre={mode.name} {rule} cbuf_workspace of quantisation words")
    if words is not None:
        vector, _ = operand(call, "cbuf_workspace", words, "L1")
        if vector.dtype is not uint64:
            raise WrongType(f"{call}'s cbuf_workspace must be uint64, but it is {vector.dtype}")
        return None, (vector.region(columns),)
    return np.array(fields(params, deq_scalar=UINT64_MAX), np.uint64) if quant.factors else None, ()


def _output_layout(call: str, target: Pointer, m: int, n: int, stride: int, row_major: bool, split: bool) -> Layout:
    if split and (row_major or target.dtype is not float32):
        raise InvalidArgument(f"{call} splits channels only for float32 output in NZ")
    if not stride:
        raise InvalidArgument(f"{call}'s dst_stride must not be 0")
    if row_major:
        return nd(m, n, stride)
    line = result_line(target.dtype, split)
    if n % min(line, LINES):
        raise InvalidArgument(f"{call}'s n_size must be a multiple of {min(line, LINES)} for NZ, but it is {n}")
    return nz(m, n, line, stride * c0(target.dtype))
