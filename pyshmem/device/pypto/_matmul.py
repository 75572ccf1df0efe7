"""Multiplying tiles on the cube unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.pipes import M
from pyshmem.device.pypto._fixpipe import unit_flag
from pyshmem.device.pypto._hazards import ignored, refused
from pyshmem.device.pypto._instructions import run
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import DT_FP8E8M0, AccPhase, MemorySpace
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine import cube

__all__ = ["matmul", "matmul_acc", "matmul_mx", "matmul_mx_acc"]
__tracebackhide__ = True

_, _, Left, Right, Acc, Bias, _, ScaleLeft, ScaleRight = MemorySpace
_MX_GROUP = 32  # elements along K that share a scale
_SCALE_ADDRESS_SHIFT = 4  # the cube unit finds an operand's scales at its address, shifted by this


def _scaled_product(a: NDArray[Any], b: NDArray[Any], a_scales: NDArray[Any], b_scales: NDArray[Any]) -> NDArray[Any]:
    """The two scales of a group are combined first. One alone may take an element beyond float32."""
    total = np.zeros((a.shape[0], b.shape[1]))
    for group, scales in enumerate(zip(a_scales.astype(float).T, b_scales.astype(float), strict=True)):
        terms = slice(group * _MX_GROUP, (group + 1) * _MX_GROUP)
        total += cube.product(a[:, terms], b[terms]) * np.outer(*scales)
    return total.astype(np.float32)


def _multiply(
    call: str,
    result: Tile,
    lhs: Tile,
    rhs: Tile,
    start: Tile | None,
    phase: AccPhase | None,
    scales: Sequence[Tile] = (),
) -> None:
    target = tile_in(result, f"{call}'s destination", Acc)
    left, right = tile_in(lhs, f"{call}'s left operand", Left), tile_in(rhs, f"{call}'s right operand", Right)
    sums = cube.sum_type(call, kernel_core(call).launch.chip, left.dtype, right.dtype)
    for tile in filter(None, (target, start)):
        if tile.dtype is not sums:
            raise WrongType(f"{call} sums {left.dtype} products as {sums}, but is given {tile!r}")
    (m, k), n = left.valid_shape, right.valid_shape[1]
    if (left.shape[1] != right.shape[0] and k != right.valid_shape[0]) or m > target.shape[0] or n > target.shape[1]:
        raise InvalidArgument(f"{call} cannot multiply {left!r} by {right!r} into {target!r}: the shapes do not agree")
    sources = [left.matrix(), right.matrix((k, n))]
    if scales:
        groups = ceil_div(k, _MX_GROUP)
        for scale, space, shape in zip(scales, (ScaleLeft, ScaleRight), ((m, groups), (groups, n)), strict=True):
            if tile_in(scale, f"a scale of {call}", space).dtype is not DT_FP8E8M0 or "float8" not in left.dtype.name:
                raise WrongType(f"{call} takes 8-bit floats and DT_FP8E8M0 scales, not {left!r} and {scale!r}")
            sources.append(scale.matrix(shape))
        for scale, operand in zip(scales, (left, right), strict=True):
            if scale.start != (wanted := operand.start >> _SCALE_ADDRESS_SHIFT):
                refused(
                    f"{call} with {scale!r}, whose address is not {wanted:#x}, a sixteenth of its operand's,",
                    "; for a tile that next() picks it may not notice, and hardware reads the scales at that address",
                )
    if start is not None:
        if start.space is Acc and start.start != target.start:
            ignored(f"{call}'s acc_tile", "always adds to what dst_tile holds")
        sources.append(start.matrix((1 if start.space is Bias else m, n)))

    def compute(a: NDArray[Any], b: NDArray[Any], *others: NDArray[Any]) -> NDArray[Any]:
        product = _scaled_product(a, b, others[0], others[1]) if scales else cube.product(a, b)
        return product if start is None else np.add(product, others[-1], out=product)

    run(call, M, compute, sources, target.matrix((m, n)), unit_flag=unit_flag(call, AccPhase, phase), size=m * n * k)


def matmul(
    dst_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, bias_tile: Tile | None = None, *, phase: AccPhase | None = None
) -> None:
    """`dst = lhs @ rhs`, plus a row of biases."""
    bias = bias_tile and tile_in(bias_tile, "matmul's bias", Bias)
    _multiply("matmul", dst_tile, lhs_tile, rhs_tile, bias, phase)


def matmul_acc(
    dst_tile: Tile, acc_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, *, phase: AccPhase | None = None
) -> None:
    """`dst = acc + lhs @ rhs`."""
    _multiply("matmul_acc", dst_tile, lhs_tile, rhs_tile, tile_in(acc_tile, "matmul_acc's accumulator", Acc), phase)


def matmul_mx(
    dst_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, scale_a: Tile, scale_b: Tile, *, phase: AccPhase | None = None
) -> None:
    """`matmul` of 8-bit floats, where each 32 elements along K have a power of two for a scale."""
    _multiply("matmul_mx", dst_tile, lhs_tile, rhs_tile, None, phase, (scale_a, scale_b))


def matmul_mx_acc(
    dst_tile: Tile,
    acc_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    *,
    phase: AccPhase | None = None,
) -> None:
    """`matmul_mx`, added to `acc_tile`."""
    start = tile_in(acc_tile, "matmul_mx_acc's accumulator", Acc)
    _multiply("matmul_mx_acc", dst_tile, lhs_tile, rhs_tile, start, phase, (scale_a, scale_b))
