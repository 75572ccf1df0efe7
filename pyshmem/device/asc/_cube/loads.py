"""Moving fractals towards the cube: from global memory or L1, into L1, L0A or L0B."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT8_MAX, UINT15_MAX, UINT16_MAX, UINT32_MAX, c_int
from pyshmem.base.pipes import MTE1, MTE2, PipeID
from pyshmem.device._instructions.cube_operands import fields, operand, require_one_type, wrong_params
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import LocalTensor, Tensor
from pyshmem.device.asc._cube.unfolding import LoadData3DParamsV2, unfold
from pyshmem.device.asc._cube.unmodelled import LOAD_3D_PARAMS, not_modelled
from pyshmem.errors import InvalidArgument, KernelError, NotModelled, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.layouts import FRACTAL_BYTES, LINE_BYTES, LINES, c0, nz
from pyshmem.memory.pointers import Pointer, Region, copy

__all__ = [
    "LoadData2DParams",
    "LoadData2DParamsV2",
    "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2",
    "InitConstValueParams",
    "load_data",
    "load_data_with_transpose",
    "init_const_value",
]
__tracebackhide__ = True


@dataclass(slots=True)
class LoadData2DParams:
    """Repeat i moves fractal `start_index + i * src_stride` to fractal `i * (1 + dst_gap)`."""

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    sid: int = 0
    dst_gap: int = 0
    if_transpose: bool = False
    addr_mode: int = 0


@dataclass(slots=True)
class LoadData2DParamsV2:
    """A rectangle of an NZ matrix, `m_step` fractals high and `k_step` wide. Strides count fractals between strips."""

    m_start_position: int = 0
    k_start_position: int = 0
    m_step: int = 0
    k_step: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    if_transpose: bool = False
    sid: int = 0


@dataclass(slots=True)
class LoadData2dTransposeParams:
    """`start_index` and `src_stride` count squares, of one 16-bit fractal or two others. The gaps count fractals."""

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    addr_mode: int = 0


@dataclass(slots=True)
class LoadData2dTransposeParamsV2:
    """All fields count fractals, and the two fractals of a source square may lie `src_frac_gap` apart."""

    start_index: int = 0
    repeat_times: int = 0
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    src_frac_gap: int = 0
    addr_mode: int = 0


@dataclass(slots=True)
class InitConstValueParams:
    """`repeat_times` runs of `block_num` blocks, `dst_gap` blocks apart. A block is 32 bytes in L1 and 512 in L0."""

    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


def load_data(
    dst: LocalTensor, src: Tensor, params: LoadData2DParams | LoadData2DParamsV2 | LoadData3DParamsV2
) -> None:
    """Move whole fractals from L1 to L0A or L0B, or from global memory to any of the three."""
    if isinstance(params, LoadData3DParamsV2):
        return unfold("load_data", dst, src, params)
    if isinstance(params, LOAD_3D_PARAMS):
        raise not_modelled(f"load_data with {type(params).__name__}", "3-D load")
    core = running_core()
    source, origin = operand("load_data", "src", src, "L1", GM)
    reach = ("L0A", "L0B") if origin != GM else ("L1",) if core.launch.chip.generation == "A5" else ("L1", "L0A", "L0B")
    target, _ = operand("load_data", "dst", dst, *reach)
    _require_loadable("load_data", target, source)
    if not isinstance(params, (LoadData2DParams, LoadData2DParamsV2)):
        raise wrong_params("load_data", params, LoadData2DParams, LoadData2DParamsV2)
    if params.if_transpose and origin == GM:
        raise InvalidArgument("load_data cannot transpose on the way from global memory", fix="load into L1 first")
    load = _load_fractals if isinstance(params, LoadData2DParams) else _load_rectangle
    load(core, MTE2 if origin == GM else MTE1, target, source, params)


def _load_fractals(core: Core, pipe: PipeID, target: Pointer, source: Pointer, params: Any) -> None:
    start, shape, src_strides, dst_strides = _fractal_plan(
        source.dtype.itemsize, params.start_index, params.repeat_times, params.src_stride, params.dst_gap
    )
    _require_ascending(params)
    if params.if_transpose and source.dtype.itemsize != 2:
        raise WrongType(
            f"load_data transposes only 16-bit fractals, which are square, not {source.dtype} ones",
            fix="use load_data_with_transpose",
        )
    if shape[0]:
        reads, writes = (source + start).strided(shape, src_strides), target.strided(shape, dst_strides)
        core.issue("load_data", pipe, _transpose_each if params.if_transpose else copy, (reads,), (writes,))


@lru_cache(maxsize=1024, typed=True)  # a matrix product repeats a few loads thousands of times
def _fractal_plan(itemsize: int, *given: int) -> tuple[int, tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    """The first element of the source, the shape that moves, and the strides of both sides."""
    params = LoadData2DParams(given[0], given[1], given[2], dst_gap=given[3])
    start, repeats, stride, gap = fields(
        params, start_index=UINT16_MAX, repeat_times=UINT8_MAX, src_stride=UINT16_MAX, dst_gap=UINT16_MAX
    )
    shape, inside = (repeats, LINES, LINE_BYTES // itemsize), (LINE_BYTES, itemsize)
    first = start * FRACTAL_BYTES // itemsize
    return first, shape, (stride * FRACTAL_BYTES, *inside), ((1 + gap) * FRACTAL_BYTES, *inside)


def _load_rectangle(core: Core, pipe: PipeID, target: Pointer, source: Pointer, params: Any) -> None:
    _require_950(core, params, LoadData2DParams)
    top, left, high, wide, dst_stride = fields(
        params,
        m_start_position=UINT32_MAX,
        k_start_position=UINT32_MAX,
        m_step=UINT8_MAX,
        k_step=UINT8_MAX,
        dst_stride=UINT16_MAX,
    )
    src_stride = c_int(params.src_stride, "LoadData2DParamsV2.src_stride")
    line = c0(source.dtype)
    rows, columns = high * LINES, wide * line
    if params.if_transpose and (rows % line or columns % LINES):
        step = "m_step" if rows % line else "k_step"
        raise InvalidArgument(f"LoadData2DParamsV2.{step} must be even to transpose {source.dtype} fractals")
    if not rows or not columns:
        return
    read = nz(rows, columns, line, src_stride * LINES * line).window(top * LINES, left * line, rows, columns)
    pitch = dst_stride * LINES * line
    written = nz(columns, rows, line, pitch).transposed() if params.if_transpose else nz(rows, columns, line, pitch)

    def move(matrix: NDArray[Any], fractals: NDArray[Any]) -> None:
        fractals[...] = matrix.reshape(fractals.shape)

    core.issue("load_data", pipe, move, read.regions(source), written.regions(target))


def load_data_with_transpose(
    dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Move squares from L1 to L0A or L0B, and transpose each: 32 x 32 elements of 8 bits, or 16 x 16 wider ones."""
    call, core = "load_data_with_transpose", running_core()
    source, _ = operand(call, "src", src, "L1")
    target, _ = operand(call, "dst", dst, "L0A", "L0B")
    _require_loadable(call, target, source)
    if not isinstance(params, LoadData2dTransposeParams | LoadData2dTransposeParamsV2):
        raise wrong_params(call, params, LoadData2dTransposeParams, LoadData2dTransposeParamsV2)
    start, repeats, stride, gap, fractal_gap = fields(
        params,
        start_index=UINT16_MAX,
        repeat_times=UINT8_MAX,
        src_stride=UINT16_MAX,
        dst_gap=UINT16_MAX,
        dst_frac_gap=UINT16_MAX,
    )
    _require_ascending(params)
    if source.dtype.name == "int4":
        raise NotModelled(f"{call} is not modelled for int4", fix="transpose the matrix on the host")
    shape = (repeats, 1 if source.dtype.itemsize == 2 else 2)
    if isinstance(params, LoadData2dTransposeParamsV2):
        _require_950(core, params, LoadData2dTransposeParams)
        reads = _fractals(source, start, shape, (stride, 1 + fields(params, src_frac_gap=UINT16_MAX)[0]))
    else:
        reads = _fractals(source, start * shape[1], shape, (stride * shape[1], 1))
    places = np.add.outer(np.arange(repeats) * (1 + gap), np.arange(shape[1]) * (1 + fractal_gap))
    if len(set(places.flat)) < places.size:
        raise InvalidArgument(
            f"{call} would write two fractals to one place, with dst_gap={gap} and dst_frac_gap={fractal_gap}",
            fix=f"a {source.dtype} square is two fractals: use dst_gap=1, or dst_frac_gap=repeat_times - 1",
        )
    if repeats:
        writes = _fractals(target, 0, shape, (1 + gap, 1 + fractal_gap))
        core.issue(call, MTE1, _transpose_squares, (reads,), (writes,))


def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill blocks of L1, L0A or L0B with one value."""
    call, params = "init_const_value", init_const_value_params
    target, memory = operand(call, "dst", dst, "L1", "L0A", "L0B")
    if not isinstance(params, InitConstValueParams):
        raise wrong_params(call, params, InitConstValueParams)
    itemsize = target.dtype.itemsize
    if itemsize not in (2, 4):
        raise WrongType(f"{call} fills 16-bit and 32-bit tensors, not {target.dtype}", fix="use reinterpret_cast")
    repeats, blocks, gap = fields(params, repeat_times=UINT15_MAX, block_num=UINT15_MAX, dst_gap=UINT15_MAX)
    value = np.asarray(params.init_value)
    if value.ndim or not np.can_cast(value.dtype, np.float64):
        raise WrongType(f"InitConstValueParams.init_value must be a number, not {params.init_value!r}")
    block, pipe = (LINE_BYTES, MTE2) if memory == "L1" else (FRACTAL_BYTES, MTE1)
    if repeats and blocks:
        writes = target.strided((repeats, blocks * block // itemsize), ((blocks + gap) * block, itemsize))
        running_core().issue(call, pipe, lambda view: copy(value.astype(view.dtype), view), (), (writes,))


def _fractals(pointer: Pointer, first: int, counts: tuple[int, ...], strides: tuple[int, ...]) -> Region:
    """Fractals from number `first` on, with each one's lines and elements as the last two axes."""
    line = c0(pointer.dtype)
    steps = (*[stride * FRACTAL_BYTES for stride in strides], LINE_BYTES, pointer.dtype.itemsize)
    return (pointer + first * LINES * line).strided((*counts, LINES, line), steps)


def _transpose_each(source: NDArray[Any], target: NDArray[Any]) -> None:
    target[...] = source.swapaxes(-1, -2)


def _transpose_squares(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Two 8-bit fractals make a square one above the other, and two 32-bit fractals side by side."""
    if source.itemsize == 4:
        source, target = source.swapaxes(1, 2), target.swapaxes(1, 2)
    side = 32 if source.itemsize == 1 else 16
    target[...] = source.reshape(-1, side, side).swapaxes(1, 2).reshape(target.shape)


def _require_loadable(call: str, target: Pointer, source: Pointer) -> None:
    if target.dtype is not source.dtype or source.dtype.itemsize > 4:
        require_one_type(call, target, source)
        raise WrongType(f"{call} moves elements of 8, 16 or 32 bits, not {source.dtype}")


def _require_ascending(params: Any) -> None:
    if params.addr_mode:
        raise NotModelled(f"{type(params).__name__}.addr_mode is reserved, and only 0 is modelled")


def _require_950(core: Core, params: object, older: type) -> None:
    if core.launch.chip.generation != "A5":
        raise KernelError(
            f"the {core.launch.chip.name} has no load that takes {type(params).__name__}",
            fix=f"use {older.__name__}, or simulate a 950 with PYSHMEM_CHIP=950",
        )
