"""Kernels in which a block's cube core and its two vector cores work together."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.pipes import ALL, FIX, MTE3, V
from pyshmem.device._instructions.core_sync import cross_core_set_flag, cross_core_wait_flag
from pyshmem.device.blaze._copies import require_950
from pyshmem.device.blaze._epilogues import SUMS_IN_BLOCK, sums_in_ub
from pyshmem.device.blaze._kernels import Kernel, Operands
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import sum_type

__all__ = ["MatmulKernelFused"]
__tracebackhide__ = True

MODE, _SECOND_CORE = 4, 16
READY, _DONE = 8, 5  # the first flag ids from the cube core, and back to it
_TILES_PER_ID, _IDS = 15, 3


class MatmulKernelFused(Kernel):
    """`MatmulKernelFused[ProblemShape, BlockMmad, BlockScheduler, Epilogue]`: vector cores finish each tile.

    The cube core writes a tile's raw sums to the bottom of their UBs, half of the rows to each, and waits for both to
    be done before it writes the next.
    """

    PARAMETERS: ClassVar[tuple[str, ...]] = (*Kernel.PARAMETERS, "BlockEpilogue")
    BlockEpilogue: ClassVar[Any]

    @dataclass
    class QbmmParams:
        base_m: int = 0
        base_n: int = 0
        base_k: int = 0
        db_l0c: int = 0

    @dataclass
    class Params(Kernel.Params):
        qbmm_params: Any = None
        epilogue_params: Any = None

    def __call__(self, params: Any) -> None:
        is_cube = self._is_cube()
        require_mix(self)
        if is_cube:
            with self.make_block_mmad(params) as block_mmad:
                self._produce(params, block_mmad)
        else:
            self._consume(params)

    def _produce(self, params: Any, block_mmad: Any) -> None:
        problem = self._problem(params)
        operands, turn = Operands(block_mmad, problem, params.mmad_params), None
        sums = sum_type("MatmulKernelFused", running_core().launch.chip, block_mmad.AType, block_mmad.BType)
        for count, (coord, shape) in enumerate(self._tiles(params), 1):
            if shape.k != problem.k:
                raise InvalidArgument("an epilogue needs whole sums, but the scheduler has cut a tile along K")
            if turn is not None:
                _wait_for_both(_DONE + turn)
            turn = count // _TILES_PER_ID % _IDS
            operands.multiply(coord, shape, sums_in_ub(ceil_div(shape.m, 2), round_up(shape.n, SUMS_IN_BLOCK), sums))
            set_for_both(READY + turn)
        if turn is not None:
            _wait_for_both(_DONE + turn)

    def _consume(self, params: Any) -> None:
        problem, epilogue = self._problem(params), self.BlockEpilogue()
        epilogue.init(params.epilogue_params, *self._base(params), problem)
        for count, (coord, shape) in enumerate(self._tiles(params), 1):
            turn = count // _TILES_PER_ID % _IDS
            cross_core_wait_flag(READY + turn, MODE, V)
            epilogue(shape, (coord.batch * problem.m + coord.m) * problem.n + coord.n, _DONE + turn)
            running_core().pipe_barrier(ALL)
            cross_core_set_flag(_DONE + turn, MODE, MTE3)


def require_mix(kernel: Kernel) -> None:
    core, name = running_core(), kernel._name()
    require_950(core, name)
    if core.launch.vectors_per_block != 2:
        raise KernelError(
            f"{name} needs two vector cores in each block, but this is a {core.launch.kernel_type.name} kernel",
            fix="give asc.jit kernel_type=KernelType.MIX_AIC_1_2",
        )


def set_for_both(flag: int) -> None:
    cross_core_set_flag(flag, MODE, FIX)
    cross_core_set_flag(flag + _SECOND_CORE, MODE, FIX)


def _wait_for_both(flag: int) -> None:
    cross_core_wait_flag(flag, MODE, FIX)
    cross_core_wait_flag(flag + _SECOND_CORE, MODE, FIX)
