"""Kernels in which a block's cube core and its two vector cores work together."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.pipes import ALL, FIX, MTE2, MTE3, V
from pyshmem.device.asc._core_sync import cross_core_set_flag, cross_core_wait_flag, sync_all
from pyshmem.device.blaze._buffers import SUM_BYTES
from pyshmem.device.blaze._copies import require_950
from pyshmem.device.blaze._epilogues import SUMS_IN_BLOCK, BlockEpilogueEmpty, BlockEpilogueStreamK, sums_in_ub
from pyshmem.device.blaze._fixpipe import require_result_type
from pyshmem.device.blaze._kernels import GemmUniversal, Kernel, Operands
from pyshmem.device.blaze._policies import KernelMmadWithScaleMix, KernelMultiBlockStreamK, has_relu
from pyshmem.device.blaze._schedulers import BlockSchedulerStreamK
from pyshmem.device.blaze._tensors import FrameLayout, NDExtLayoutPtn, Tensor, make_tensor
from pyshmem.errors import InvalidArgument, KernelError, NotModelled, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import sum_type
from pyshmem.memory.dtypes import uint8

__all__ = ["MatmulKernelFused", "STREAM_K_SLOT_BYTES"]
__tracebackhide__ = True

_MODE, _SECOND_CORE = 4, 16
_READY, _DONE = 8, 5  # the first flag ids from the cube core, and back to it
_TILES_PER_ID, _IDS = 15, 3
_SLOT_SIDE = 256
STREAM_K_SLOT_BYTES = _SLOT_SIDE * _SLOT_SIDE * SUM_BYTES  # of workspace, for each block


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
        _require_mix(self)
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
            _set_for_both(_READY + turn)
        if turn is not None:
            _wait_for_both(_DONE + turn)

    def _consume(self, params: Any) -> None:
        problem, epilogue = self._problem(params), self.BlockEpilogue()
        epilogue.init(params.epilogue_params, *self._base(params), problem)
        for count, (coord, shape) in enumerate(self._tiles(params), 1):
            turn = count // _TILES_PER_ID % _IDS
            cross_core_wait_flag(_READY + turn, _MODE, V)
            epilogue(shape, (coord.batch * problem.m + coord.m) * problem.n + coord.n, _DONE + turn)
            running_core().pipe_barrier(ALL)
            cross_core_set_flag(_DONE + turn, _MODE, MTE3)


class GemmWithEpilogue(GemmUniversal, MatmulKernelFused, schedule=KernelMmadWithScaleMix):  # type: ignore[misc]
    """The fused kernel, with the template arguments and the Params of GemmUniversal."""


class GemmStreamK(GemmUniversal, schedule=KernelMultiBlockStreamK):
    """A chunk's sums go to its block's slot of the workspace. Then the vector cores of a tile's blocks add them."""

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        super()._specialise(values)
        if values["BlockEpilogue"] is BlockEpilogueEmpty:
            values["BlockEpilogue"] = BlockEpilogueStreamK
        for name, wanted in (("BlockScheduler", BlockSchedulerStreamK), ("BlockEpilogue", BlockEpilogueStreamK)):
            if not issubclass(values[name], wanted):
                raise WrongType(f"the stream-K kernel needs {wanted.__name__}, not {values[name].__name__}")
        block_mmad = values["BlockMmad"]
        if block_mmad.LayoutC is not NDExtLayoutPtn or has_relu(block_mmad.DispatchPolicy):
            raise NotModelled("stream-K is modelled only for a row-major C, and with no fused operation")
        return cls

    def __call__(self, params: Any) -> None:
        is_cube, core, problem = self._is_cube(), running_core(), self._problem(params)
        _require_mix(self)
        self._sums = sum_type("stream-K", core.launch.chip, self.BlockMmad.AType, self.BlockMmad.BType)
        require_result_type("stream-K", self._sums, self.BlockMmad.CType, False)
        if any(getattr(params.mmad_params, name, None) is not None for name in ("scale", "scale_gm_addr")):
            raise InvalidArgument("stream-K takes no scale", fix="use the policy MatmulWithScaleFixpipeQuant")
        if max(self._base(params)) > _SLOT_SIDE:
            raise InvalidArgument(f"stream-K's workspace holds tiles of at most {_SLOT_SIDE} x {_SLOT_SIDE}")
        scheduler = self.BlockScheduler(problem, params.sch_params)
        if is_cube:
            with self.make_block_mmad(params) as block_mmad:
                self._produce(params, scheduler, Operands(block_mmad, problem, params.mmad_params))
        else:
            self._add_up(params, scheduler, Operands(self.BlockMmad, problem, params.mmad_params))

    def _produce(self, params: Any, scheduler: BlockSchedulerStreamK, operands: Operands) -> None:
        chunk = scheduler.get_chunk()
        if chunk is None:
            _set_for_both(_READY)
        for index in scheduler.deal():
            coord, shape = scheduler.get_tile(index)
            if index == chunk:
                operands.multiply(coord, shape, self._slot(params, scheduler.block_idx).slice((0, 0), shape[:2]))
                _set_for_both(_READY)
            else:
                operands.multiply(coord, shape, operands.c(coord, shape))

    def _add_up(self, params: Any, scheduler: BlockSchedulerStreamK, operands: Operands) -> None:
        cross_core_wait_flag(_READY, _MODE, MTE2)
        sync_all()
        if (chunk := scheduler.get_chunk()) is None:
            return
        coord, shape = scheduler.get_tile(chunk)
        place, share = scheduler.block_idx % scheduler.chunks, ceil_div(shape.m, 2 * scheduler.chunks)
        top = (2 * place + running_core().sub_block) * share
        if top < shape.m:
            mine = (top, 0), (min(share, shape.m - top), shape.n)
            blocks = range(scheduler.block_idx - place, scheduler.block_idx - place + scheduler.chunks)
            parts = [self._slot(params, block).slice(*mine) for block in blocks]
            self.BlockEpilogue()(operands.c(coord, shape).slice(*mine), parts)

    def _slot(self, params: Any, block: int) -> Tensor:
        workspace = as_pointer(params.mmad_params.workspace_gm_addr, "workspace_gm_addr").view(uint8)
        slot = (workspace + block * STREAM_K_SLOT_BYTES).view(self._sums)
        return make_tensor(slot, FrameLayout(NDExtLayoutPtn, _SLOT_SIDE, _SLOT_SIDE))


def _require_mix(kernel: Kernel) -> None:
    core, name = running_core(), kernel._name()
    require_950(core, name)
    if core.launch.vectors_per_block != 2:
        raise KernelError(
            f"{name} needs two vector cores in each block, but this is a {core.launch.kernel_type.name} kernel",
            fix="give asc.jit kernel_type=KernelType.MIX_AIC_1_2",
        )


def _set_for_both(flag: int) -> None:
    cross_core_set_flag(flag, _MODE, FIX)
    cross_core_set_flag(flag + _SECOND_CORE, _MODE, FIX)


def _wait_for_both(flag: int) -> None:
    cross_core_wait_flag(flag, _MODE, FIX)
    cross_core_wait_flag(flag + _SECOND_CORE, _MODE, FIX)
