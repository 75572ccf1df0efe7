"""The fused matmuls' host wrappers: they check the arguments, choose the tiling, and launch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import asc
from pyshmem.device.asc.lib import host
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.ops._round import part
from pyshmem.ops._workspace import Workspace, borrowed, place_in

from ._arguments import checked_array, require_apart, whole_number
from ._kernels.matmul.fused import allgather_matmul_kernel, matmul_allreduce_kernel, matmul_reduce_scatter_kernel
from ._kernels.matmul.stages import STAGES

__all__ = ["matmul_allreduce", "matmul_reduce_scatter", "allgather_matmul"]

_DTYPES = {"float16": host.DataType.DT_FLOAT16, "bfloat16": host.DataType.DT_BF16, "float32": host.DataType.DT_FLOAT}
_TILE = (128, 256)  # its float32 sums fill the L0C of a 910
_FRACTAL, _LONGEST_SIDE = 16, 256


def matmul_allreduce(
    target: Any, a: Any, b: Any, *, tile: tuple[int, int] = _TILE, workspace: Workspace | None = None
) -> None:
    """Every PE's `target` gets the sum of all PEs' `a @ b`. They may differ in K."""
    product = _Product("matmul_allreduce", a, b, tile, workspace)
    product.check_target(target, product.m)
    with borrowed(workspace, product.name) as space:
        stage = product.blocks(space) * min(product.m, product.tile_m) * min(product.n, product.tile_n)
        product.launch(space, matmul_allreduce_kernel, (product.m, product.n), stage)


def matmul_reduce_scatter(
    target: Any, a: Any, b: Any, *, tile: tuple[int, int] = _TILE, workspace: Workspace | None = None
) -> None:
    """PE r's `target` gets `total[r * h : (r + 1) * h]`, where `total` sums all PEs' `a @ b`. They may differ in K.

    `h` is M / n_pes, rounded up, so the last PEs may get fewer rows or none.
    """
    product = _Product("matmul_reduce_scatter", a, b, tile, workspace)
    product.check_target(target, part(product.m, product.n_pes, product.me)[1])
    rows = min(part(product.m, product.n_pes, 0)[1], product.tile_m)
    with borrowed(workspace, product.name) as space:
        stage = product.blocks(space) * product.n_pes * rows * min(product.n, product.tile_n)
        product.launch(space, matmul_reduce_scatter_kernel, (product.m, product.n), stage)


def allgather_matmul(
    target: Any, a: Any, b: Any, *, tile: tuple[int, int] = _TILE, workspace: Workspace | None = None
) -> None:
    """`target` gets all PEs' `a`, stacked in their order, times this PE's `b`. They may differ in N."""
    product = _Product("allgather_matmul", a, b, tile, workspace)
    product.check_target(target, product.n_pes * product.m)
    with borrowed(workspace, product.name) as space:
        stage = product.n_pes * min(product.m, product.tile_m) * max(product.k, 1)
        product.launch(space, allgather_matmul_kernel, (product.m, product.k), stage)


class _Product:
    """The checked arguments of the call `name`."""

    def __init__(self, name: str, a: Any, b: Any, tile: Any, workspace: Workspace | None) -> None:
        self.name, (self.me, self.n_pes) = name, place_in(workspace, name)
        self.a = checked_array(a, f"{name}'s a", dtypes=_DTYPES, shape=(None, None))
        self.b = checked_array(b, f"{name}'s b", dtypes=[self.a.dtype], shape=(None, None))
        (self.m, self.k), self.n = self.a.shape, self.b.shape[1]
        if len(self.b) != self.k:
            raise InvalidArgument(
                f"{name} cannot multiply shapes {self.a.shape} and {self.b.shape}", fix="give (M, K) and (K, N)"
            )
        self.tile_m, self.tile_n = _checked_tile(tile, f"{name}'s tile")

    def check_target(self, target: Any, rows: int) -> None:
        role = f"{self.name}'s target"
        self.target = checked_array(target, role, dtypes=[self.a.dtype], shape=(rows, self.n), writing=True)
        require_apart(self.name, {"target": self.target}, {"a": self.a, "b": self.b})

    def blocks(self, workspace: Workspace) -> int:
        if workspace.cores < 2:
            raise InvalidArgument(
                f"{self.name} needs two vector cores for each cube core, but its workspace has 1",
                fix="make it with cores=2 or more",
            )
        return workspace.cores // 2

    def launch(self, workspace: Workspace, kernel: Any, shared: tuple[int, int], stage_elements: int) -> None:
        """`shared` is the shape of the matrix that the PEs exchange."""
        a, b = self._operands()
        workspace.launch(
            *(kernel, self.target, a, b, self.m, self.n, self._tiling(len(b))),
            call=f"{self.name} of {shared[0]} x {shared[1]} {a.dtype}, in tiles of {self.tile_m} x {self.tile_n}",
            staging=STAGES * stage_elements * a.itemsize,
            blocks=self.blocks(workspace),
        )

    def _operands(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The cube cannot sum no terms, so with K = 0 it gets a zero."""
        if self.k:
            return self.a, self.b
        return np.zeros((self.m, 1), self.a.dtype), np.zeros((1, self.n), self.a.dtype)

    def _tiling(self, k: int) -> asc.adv.TCubeTiling:
        """How one core multiplies one tile."""
        planner, tiling = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
        for set_type in (planner.set_a_type, planner.set_b_type, planner.set_c_type):
            set_type(host.TPosition.GM, host.CubeFormat.ND, _DTYPES[self.a.dtype.name])
        planner.set_shape(self.tile_m, self.tile_n, k)
        planner.get_tiling(tiling)
        return tiling


def _checked_tile(tile: Any, role: str) -> tuple[int, int]:
    if not isinstance(tile, tuple | list) or len(tile) != 2:
        raise WrongType(f"{role} must be a pair (rows, columns), not {tile!r}")
    rows, columns = (whole_number(side, f"a side of {role}", _FRACTAL, _LONGEST_SIDE) for side in tile)
    if rows % _FRACTAL or columns % _FRACTAL:
        raise InvalidArgument(f"the sides of {role} must be multiples of {_FRACTAL}, but it is {rows} x {columns}")
    return rows, columns
