"""GemmUniversal, and its kernel for each schedule."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pyshmem.base.alignment import ceil_div
from pyshmem.base.pipes import MTE2
from pyshmem.device._instructions.core_sync import cross_core_wait_flag, sync_all
from pyshmem.device.blaze._buffers import SUM_BYTES
from pyshmem.device.blaze._epilogues import BlockEpilogueEmpty, BlockEpilogueStreamK
from pyshmem.device.blaze._fixpipe import require_result_type
from pyshmem.device.blaze._kernels import Kernel, MatmulKernel, Operands
from pyshmem.device.blaze._mix_kernels import MODE, READY, MatmulKernelFused, require_mix, set_for_both
from pyshmem.device.blaze._policies import (
    KernelMmadMultiBlockAFullLoad,
    KernelMmadMultiBlockBasic,
    KernelMmadMultiBlockBFullLoad,
    KernelMmadWithScaleFixpipeQuant,
    KernelMmadWithScaleMix,
    KernelMultiBlockStreamK,
    has_relu,
)
from pyshmem.device.blaze._schedulers import BlockSchedulerStreamK
from pyshmem.device.blaze._templates import name_of
from pyshmem.device.blaze._tensors import FrameLayout, NDExtLayoutPtn, Tensor, make_tensor
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import sum_type
from pyshmem.memory.dtypes import uint8

__all__ = ["GemmUniversal", "STREAM_K_SLOT_BYTES"]
__tracebackhide__ = True

_SLOT_SIDE = 256
STREAM_K_SLOT_BYTES = _SLOT_SIDE * _SLOT_SIDE * SUM_BYTES  # of workspace, for each block
_SPECIALISATIONS: dict[type, type] = {}  # by schedule type


class GemmUniversal(Kernel):
    """`GemmUniversal[ProblemShape, BlockMmad, BlockEpilogue, BlockScheduler]` is the kernel for the policy's tag.

    `class Mine(GemmUniversal, schedule=MyTag)` is chosen for policies whose ScheduleType is exactly `MyTag`.
    """

    PARAMETERS = ("ProblemShape", "BlockMmad", "BlockEpilogue", "BlockScheduler")
    BlockEpilogue: ClassVar[Any]

    @dataclass
    class Params:
        problem_shape: Any = None
        mmad_params: Any = None
        epilogue_params: Any = None
        sch_params: Any = None
        l1_params: Any = None

    def __init_subclass__(cls, schedule: type | tuple[type, ...] = (), **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for tag in schedule if isinstance(schedule, tuple) else (schedule,):
            if not isinstance(tag, type):
                raise WrongType(f"a schedule type is a class, not {tag!r}")
            _SPECIALISATIONS[tag] = cls

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        super()._specialise(values)
        if cls is not GemmUniversal:
            return cls
        policy = values["BlockMmad"].DispatchPolicy
        tag = policy.ScheduleType
        if tag not in _SPECIALISATIONS:
            raise WrongType(
                f"no GemmUniversal is specialised for {tag.__name__}, the ScheduleType of {policy.__name__}; "
                f"there are ones for {', '.join(map(name_of, _SPECIALISATIONS))}",
                fix=f"define `class MyKernel(blaze.GemmUniversal, schedule={tag.__name__})`",
            )
        chosen: Any = _SPECIALISATIONS[tag]
        return chosen._specialise(values)  # type: ignore[no-any-return]


_CUBE_ONLY = (
    KernelMmadMultiBlockBasic,
    KernelMmadMultiBlockAFullLoad,
    KernelMmadMultiBlockBFullLoad,
    KernelMmadWithScaleFixpipeQuant,
)


class GemmBasic(GemmUniversal, schedule=_CUBE_ONLY):
    __call__ = MatmulKernel.__call__

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        super()._specialise(values)
        if values["BlockEpilogue"] is not BlockEpilogueEmpty:
            raise WrongType(
                f"the vector cores of this schedule do nothing, so {name_of(values['BlockEpilogue'])} would never run",
                fix="give it BlockEpilogueEmpty, or use MatmulKernelFused",
            )
        return cls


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
        require_mix(self)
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
            set_for_both(READY)
        for index in scheduler.deal():
            coord, shape = scheduler.get_tile(index)
            if index == chunk:
                operands.multiply(coord, shape, self._slot(params, scheduler.block_idx).slice((0, 0), shape[:2]))
                set_for_both(READY)
            else:
                operands.multiply(coord, shape, operands.c(coord, shape))

    def _add_up(self, params: Any, scheduler: BlockSchedulerStreamK, operands: Operands) -> None:
        cross_core_wait_flag(READY, MODE, MTE2)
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
