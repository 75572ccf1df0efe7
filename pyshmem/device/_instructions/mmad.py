"""mmad, and the modes that govern it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import UINT12_MAX
from pyshmem.base.pipes import M
from pyshmem.device._instructions.cube_operands import fields, operand, unit_flag_of, wrong_params
from pyshmem.device._values.rounding import unpack_int4
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.errors import NotModelled, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cube import Hf32, product, sum_type
from pyshmem.machine.layouts import LINES, Layout, c0, nd, nz, zn, zz
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.dtypes import int32
from pyshmem.memory.fractals import add, assign
from pyshmem.memory.pointers import Pointer

__all__ = ["MmadParams", "mmad", "set_hf32_mode", "set_hf32_trans_mode", "set_mm_layout_transform"]
__tracebackhide__ = True


@dataclass(slots=True)
class MmadParams:
    """The result starts from zero if `cmatrix_init_val`, from the bias table if `cmatrix_source`, else from itself.

    `is_bias=True` is the older spelling of `cmatrix_init_val=False`.
    """

    m: int = 0
    n: int = 0
    k: int = 0
    is_bias: bool = False
    fm_offset: int = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False
    unit_flag: int = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    k_direction_align: bool = False  # float32 rows in L0A are padded to 16 columns, not 8
    disable_gemv: bool = False  # a single row of A is a fractal too, on the 950


class _Modes:
    hf32 = ties_away = False


def set_hf32_mode(hf32_mode: bool) -> None:
    """Round float32 operands to HF32 before they are multiplied."""
    running_core().state(_Modes).hf32 = bool(hf32_mode)


def set_hf32_trans_mode(trans_mode: bool) -> None:
    """Break the ties of HF32 rounding away from zero, rather than to even."""
    running_core().state(_Modes).ties_away = bool(trans_mode)


def set_mm_layout_transform(mm_layout_mode: bool) -> None:
    """Choose whether the cube works along N or M first. No result depends on that."""
    running_core()


def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    bias: LocalTensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """`mmad(dst, fm, filter[, bias], params)`: multiply `fm` in L0A by `filter` in L0B, into L0C.

    The cube works on whole fractals, so the result's padding is written too, from the operands' padding.
    """
    if params is None and isinstance(bias, MmadParams):
        bias, params = None, bias
    if not isinstance(params, MmadParams):
        raise wrong_params("mmad", params, MmadParams)
    core = running_core()
    if core.skips("mmad", M):
        return
    chip = core.launch.chip
    target, _ = operand("mmad", "dst", dst, "L0C")
    left, _ = operand("mmad", "fm", fm, "L0A")
    right, _ = operand("mmad", "filter", filter, "L0B")
    is_packed = left.dtype is right.dtype and left.dtype.name == "int4" and chip.generation != "A5"
    sums = int32 if is_packed else sum_type("mmad", chip, left.dtype, right.dtype)
    if target.dtype is not sums:
        raise WrongType(f"mmad sums {left.dtype} products in {sums}, but its dst is {target.dtype}")
    m, n, k = fields(params, m=UINT12_MAX, n=UINT12_MAX, k=UINT12_MAX)
    unit_flag = unit_flag_of(params)
    if params.fm_offset or params.en_ssparse or params.en_winograd_a or params.en_winograd_b:
        raise NotModelled("MmadParams' reserved fields (fm_offset, en_ssparse, en_winograd_*) are not modelled")
    start, accumulates = _starting_value(core, target, bias, params, n)
    if m and n and k:
        is_a5, length = chip.generation == "A5", ceil_div(k, 2) if is_packed else k
        layouts = _layouts(
            m, n, length, c0(left.dtype), is_a5, bool(params.k_direction_align), is_a5 and bool(params.disable_gemv)
        )
        issue_mmad(core, (left, right, target), layouts, (m, n, k), start, accumulates, unit_flag)


def issue_mmad(
    core: Core,
    operands: tuple[Pointer, Pointer, Pointer],
    layouts: tuple[Layout, Layout, Layout],
    sizes: tuple[int, int, int],
    start: Pointer | None,
    accumulates: bool,
    unit_flag: int,
) -> None:
    """The instruction itself, on checked operands. `layouts` holds whole fractals of A, of B's transpose and of C."""
    (left, right, target), (a, b, c), (m, n, k) = operands, layouts, sizes
    modes = core.state(_Modes)
    hf32 = Hf32.of(core.launch.chip, modes.ties_away) if modes.hf32 and left.dtype.itemsize == 4 else None

    def multiply(a_view: NDArray[Any], b_view: NDArray[Any], *others: NDArray[Any]) -> None:
        result = product(_rows(a_view, a)[:, :k], _rows(b_view, b).T[:k], hf32)
        if start is not None:
            result[:, :n] += others[0]
        (add if accumulates else assign)(others[-1], result.reshape(others[-1].shape))

    writes = c.regions(target)
    reads = a.regions(left) + b.regions(right) + (writes if accumulates else ())
    if start is not None:
        reads += (start.region(n),)
    with unit_flag_turn(core, M, unit_flag, writes):
        core.issue("mmad", M, multiply, reads, writes, m * n * k)


def _rows(fractals: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """The matrix, with 16-bit floats widened and int4 unpacked on the way."""
    if fractals.itemsize == 1 and fractals.dtype.name == "int4":
        return unpack_int4(np.ascontiguousarray(fractals)).reshape(layout.shape[0], -1)
    matrix = np.empty(fractals.shape, np.float32 if fractals.itemsize == 2 else fractals.dtype)
    assign(matrix, fractals)
    return matrix.reshape(layout.shape)


def _starting_value(core: Core, target: Pointer, bias: Any, params: MmadParams, n: int) -> tuple[Pointer | None, bool]:
    """The row of biases to start from, if any, and whether to start from the old result."""
    if bias is not None:
        row, _ = operand("mmad", "bias", bias, "BIAS")
        if row.dtype is not target.dtype:
            raise WrongType(f"mmad's bias must be {target.dtype}, like its dst, but it is {row.dtype}")
        return row, False
    if params.cmatrix_init_val in (True, None) and not params.is_bias:
        return None, False
    if params.cmatrix_source:
        table = core.physical.memory("BIAS").claim(0, n * target.dtype.itemsize, "the bias table")
        return Pointer(table, 0, target.dtype), False
    return None, True


@lru_cache(maxsize=256)
def _layouts(
    m: int, n: int, k: int, line: int, a_is_nz: bool, aligns_k: bool, is_matrix: bool
) -> tuple[Layout, Layout, Layout]:
    """A, the transpose of B, and C. A single row of A is a plain vector."""
    b, c = zn(k, n, line).transposed().padded(), nz(m, n, LINES)
    if m == 1 and not is_matrix:
        return nd(1, k), b, c.window(0, 0, 1, round_up(n, LINES))
    return (
        (nz if a_is_nz else zz)(m, round_up(k, LINES) if aligns_k else k, line).window(0, 0, m, k).padded(),
        b,
        c.padded(),
    )
