"""The 3-D load, which unfolds a feature map in L1 into the matrix of a convolution, in L0A or L0B."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import UINT8_MAX, UINT15_MAX, UINT16_MAX, whole_number
from pyshmem.base.pipes import MTE1
from pyshmem.device._instructions.cube_operands import fields, operand, require_950, require_one_type, wrong_params
from pyshmem.device._values.tensors import LocalTensor, Tensor, as_element
from pyshmem.errors import InvalidArgument, InvalidState, NotModelled, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cube import store
from pyshmem.machine.layouts import LINES, c0, nz, zz

__all__ = [
    "LoadData3DParamsV2",
    "LoadDataRepeatParamWithStride",
    "load_data_with_stride",
    "set_load_data_repeat_with_stride",
]
__tracebackhide__ = True

FIELDS: dict[str, Any] = {"pad_list": (0, 0, 0, 0)}
FIELDS |= dict.fromkeys(["l1_h", "l1_w", "channel_size", "k_extension", "m_extension", "k_start_pt", "m_start_pt"], 0)
FIELDS |= {f"{name}_{axis}": 1 for name in ("stride", "filter", "dilation_filter") for axis in "wh"}
FIELDS |= {"en_transpose": False, "en_small_k": False, "pad_value": 0}
FIELDS |= dict.fromkeys(["filter_size_w", "filter_size_h", "f_matrix_ctrl"], False)


class LoadData3DParamsV2:
    """The map is `l1_h` x `l1_w` in NC1HWC0, and `pad_list` is left, right, top and bottom.

    The matrix has a row for each place of the filter, and a column for each element under it. The load takes
    `m_extension` rows from `m_start_pt`, and `k_extension` columns from `k_start_pt`.
    """

    def __init__(self, *args: Any, **fields: Any) -> None:
        vars(self).update(FIELDS, **dict(zip(FIELDS, args, strict=False)), **fields)


@dataclass(slots=True)
class LoadDataRepeatParamWithStride:
    """`dst_stride` counts fractals between the strips of the result. Only one repeat is modelled."""

    repeat_stride: int = 0
    repeat_time: int = 1
    repeat_mode: int = 0
    dst_stride: int = 0


class _Repeats:
    dst_stride: int | None = None


def set_load_data_repeat_with_stride(params: LoadDataRepeatParamWithStride) -> None:
    call, core = "set_load_data_repeat_with_stride", running_core()
    require_950(core, call)
    if not isinstance(params, LoadDataRepeatParamWithStride):
        raise wrong_params(call, params, LoadDataRepeatParamWithStride)
    repeats, core.state(_Repeats).dst_stride = fields(params, repeat_time=UINT8_MAX, dst_stride=UINT16_MAX)
    if repeats != 1:
        raise NotModelled(f"{call} with a repeat_time of {repeats} is not modelled", fix="load each part by itself")


def load_data_with_stride(dst: LocalTensor, src: LocalTensor, params: LoadData3DParamsV2) -> None:
    """The 950's 3-D load. `set_load_data_repeat_with_stride` comes first."""
    require_950(running_core(), "load_data_with_stride")
    if not isinstance(params, LoadData3DParamsV2):
        raise wrong_params("load_data_with_stride", params, LoadData3DParamsV2)
    unfold("load_data_with_stride", dst, src, params)


def unfold(call: str, dst: Tensor, src: Tensor, params: Any) -> None:
    """L0B always gets the transpose, and L0A with `en_transpose`."""
    core = running_core()
    (source, _), (target, memory) = operand(call, "src", src, "L1"), operand(call, "dst", dst, "L0A", "L0B")
    require_one_type(call, target, source)
    line, is_transposed = c0(source.dtype), memory == "L0B" or bool(params.en_transpose)
    _require_modelled(call, core, params, source.dtype, is_transposed)
    indices = _matrix(params, line)
    if not indices.size:
        return
    rows, columns = round_up(indices.shape[0], LINES), round_up(indices.shape[1], line)
    if is_transposed:
        indices, rows, columns = indices.T, round_up(columns, LINES), round_up(rows, line)
    if core.launch.chip.generation != "A5":
        layout = (zz if memory == "L0A" else nz)(rows, columns, line)
    elif (stride := core.state(_Repeats).dst_stride) is None:
        raise InvalidState(f"{call} needs a dst_stride on the 950", fix="call set_load_data_repeat_with_stride first")
    else:
        layout = nz(rows, columns, line, stride * LINES * line)
    is_inside, padding = indices >= 0, as_element(params.pad_value, source.dtype, "LoadData3DParamsV2.pad_value")

    def move(values: NDArray[Any], *fractals: NDArray[Any]) -> None:
        matrix = np.full((rows, columns), padding)
        matrix[: indices.shape[0], : indices.shape[1]][is_inside] = values
        store(layout, matrix, fractals)

    core.issue(call, MTE1, move, (source.indexed(indices[is_inside]),), layout.regions(target))


def _require_modelled(call: str, core: Core, params: Any, dtype: Any, is_transposed: bool) -> None:
    if unknown := vars(params).keys() - FIELDS.keys():
        raise InvalidArgument(f"LoadData3DParamsV2 has no field {min(unknown)}")
    if dtype.name == "int4" or params.en_small_k or params.f_matrix_ctrl or params.channel_size % c0(dtype):
        raise NotModelled(f"{call} is not modelled for int4, en_small_k, f_matrix_ctrl, or part of a 32-byte channel")
    if dtype.itemsize > 4 or (dtype.itemsize == 1 and is_transposed and core.launch.chip.generation != "A5"):
        raise WrongType(f"{call} cannot move {dtype} that way on the {core.launch.chip.name}")


def _matrix(params: Any, line: int) -> NDArray[np.intp]:
    """For each element of the part that moves, its index in the map, or -1 for padding."""
    height, width, top, channels, left, high, wide = fields(
        params,
        l1_h=UINT15_MAX,
        l1_w=UINT15_MAX,
        m_start_pt=UINT15_MAX,
        **dict.fromkeys(["channel_size", "k_start_pt", "m_extension", "k_extension"], UINT16_MAX),
    )
    pads = [whole_number(pad, "an entry of LoadData3DParamsV2.pad_list", 0, UINT8_MAX) for pad in params.pad_list]
    if len(pads) != 4 or high * wide > 1 << 17:
        raise InvalidArgument(
            "a 3-D load needs four entries in pad_list, and must not move more data than L0A or L0B holds"
        )
    (places_h, taps_h, step_h, gap_h), (places_w, taps_w, step_w, gap_w) = (
        _axis(params, "h", height + pads[2] + pads[3]),
        _axis(params, "w", width + pads[0] + pads[1]),
    )
    if not (height and width and channels and taps_h and taps_w and places_h and places_w):
        return np.empty((0, 0), np.intp)
    place_h, place_w = np.divmod(np.arange(top, top + high)[:, None], places_w)
    tap, lane = np.divmod(np.arange(left, left + wide), line)
    (group, tap_h), tap_w = np.divmod(tap // taps_w, taps_h), tap % taps_w
    y, x = place_h * step_h + tap_h * gap_h - pads[2], place_w * step_w + tap_w * gap_w - pads[0]
    is_inside = (y >= 0) & (y < height) & (x >= 0) & (x < width) & (place_h < places_h) & (group < channels // line)
    return np.where(is_inside, ((group * height + y) * width + x) * line + lane, -1)


def _axis(params: Any, axis: str, padded: int) -> tuple[int, int, int, int]:
    """The places of the filter along an axis, its own extent, its step and its dilation."""
    step, taps, gap = fields(
        params, **{f"stride_{axis}": 63, f"filter_{axis}": UINT8_MAX, f"dilation_filter_{axis}": UINT8_MAX}
    )
    taps += 256 * bool(getattr(params, f"filter_size_{axis}"))
    return max((padded - gap * (taps - 1) - 1) // max(step, 1) + 1, 0), taps, step, gap
