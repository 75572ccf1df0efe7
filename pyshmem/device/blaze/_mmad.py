"""The cube's multiplication, on tensors."""

from dataclasses import dataclass
from functools import lru_cache

from pyshmem.base.arguments import UINT12_MAX
from pyshmem.base.pipes import M
from pyshmem.device._instructions.cube_operands import fields, unit_flag_of, wrong_params
from pyshmem.device._instructions.mmad import issue_mmad
from pyshmem.device.blaze._tensors import NDExtLayoutPtn, NZLayoutPtn, Tensor, Window, ZNLayoutPtn, operand
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import sum_type
from pyshmem.machine.layouts import Layout

__all__ = ["mmad", "MmadParams", "NON_FINAL_ACCUMULATION", "FINAL_ACCUMULATION"]
__tracebackhide__ = True

NON_FINAL_ACCUMULATION, FINAL_ACCUMULATION = 2, 3


@dataclass(slots=True)
class MmadParams:
    """With `cmatrix_init_val` the sums start afresh. A unit flag orders mmad and the copy out of L0C."""

    m: int = 0
    n: int = 0
    k: int = 0
    unit_flag: int = 0
    cmatrix_init_val: bool = True


def mmad(c: Tensor, a: Tensor, b: Tensor, params: MmadParams, bias: Tensor | None = None) -> None:
    """Multiply `a` in L0A by `b` in L0B, into `c` in L0C. Sums may start from a (1, n) `bias` in the bias table."""
    core = running_core()
    if core.skips("mmad", M):
        return
    if not isinstance(params, MmadParams):
        raise wrong_params("blaze.mmad", params, MmadParams)
    left = operand("mmad", "a", a, "L0A", (NZLayoutPtn,)).pointer
    right = operand("mmad", "b", b, "L0B", (ZNLayoutPtn,)).pointer
    target = operand("mmad", "c", c, "L0C", (NZLayoutPtn,)).pointer
    sums = sum_type("mmad", core.launch.chip, left.dtype, right.dtype)
    if target.dtype is not sums:
        raise WrongType(f"mmad sums {left.dtype} products in {sums}, but its c is {target.dtype}")
    m, n, k = fields(params, m=UINT12_MAX, n=UINT12_MAX, k=UINT12_MAX)
    layouts, unit_flag, start = _layouts(a.window, b.window, c.window, m, n, k), unit_flag_of(params), None
    if bias is not None:
        start = operand("mmad", "bias", bias, "BIAS", (NDExtLayoutPtn,)).pointer
        if start.dtype is not sums or bias.shape != (1, n):
            raise WrongType(f"mmad's bias must be 1 x {n} {sums}, but it is {bias}")
    if m and n and k:
        accumulates = start is None and not params.cmatrix_init_val
        core.pipe_barrier(M)  # Blaze's programs need no barrier between products
        issue_mmad(core, (left, right, target), layouts, (m, n, k), start, accumulates, unit_flag)


@lru_cache(maxsize=256)
def _layouts(a: Window, b: Window, c: Window, m: int, n: int, k: int) -> tuple[Layout, Layout, Layout]:
    fractals = []
    for role, window, (rows, columns) in (("a", a, (m, k)), ("b", b, (k, n)), ("c", c, (m, n))):
        height, width = window.shape
        if rows > height or columns > width:
            raise InvalidArgument(f"mmad uses {rows} x {columns} elements of {role}, which is {height} x {width}")
        fractals.append(window.layout.window(0, 0, rows, columns).padded())
    return fractals[0], fractals[1].transposed(), fractals[2]
