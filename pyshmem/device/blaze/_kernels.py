"""Kernels: one core's loop over its tiles."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar

from pyshmem.base.arguments import whole_number
from pyshmem.base.chips import DEFAULT_950
from pyshmem.base.pipes import CUBE, KernelType
from pyshmem.device._jit.kernels import blocks_and_stream
from pyshmem.device.blaze._block_mmad import BlockMmad
from pyshmem.device.blaze._shapes import BlockCoord, BlockShape, ProblemShape, checked
from pyshmem.device.blaze._templates import Template, name_of
from pyshmem.device.blaze._tensors import FrameLayout, NDExtLayoutPtn, Tensor, frame_bytes, make_tensor, typed
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import running_core
from pyshmem.machine.unawaited import names_null_stream
from pyshmem.memory.dtypes import DataType, uint64
from pyshmem.session import this_npu

__all__ = ["Kernel", "MatmulKernel"]
__tracebackhide__ = True

BASE_K_BYTES = 128  # what L0 holds of each row, when tiles are 256 wide


class Kernel(Template):
    """`Kernel[ProblemShape, BlockMmad, BlockScheduler]`. A subclass defines `__call__(params)`, which every core runs.

    `kernel[blocks](params)` launches an instance as a mix kernel. In an `asc.jit` kernel, call `kernel(params)`.
    """

    PARAMETERS: ClassVar[tuple[str, ...]] = ("ProblemShape", "BlockMmad", "BlockScheduler")
    ProblemShape: ClassVar[Any]
    BlockMmad: ClassVar[Any]
    BlockScheduler: ClassVar[Any]

    @dataclass
    class Params:
        problem_shape: Any = None
        mmad_params: Any = None
        l1_params: Any = None
        sch_params: Any = None

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        for name, value in values.items():
            if not isinstance(value, type):
                raise WrongType(f"{name} in {cls._usage()} must be a class, not {value!r}")
        block_mmad = values.get("BlockMmad", BlockMmad)
        if not issubclass(block_mmad, BlockMmad) or not hasattr(block_mmad, "DispatchPolicy"):
            raise WrongType(f"{cls._usage()} is given {name_of(block_mmad)}", fix=f"give it a {BlockMmad._usage()}")
        return cls

    def __init__(self, *misplaced: Any) -> None:
        self._require_arguments(*misplaced)

    def __call__(self, params: Any) -> None:
        raise WrongType(f"{type(self).__name__} must define __call__(params)")

    def __getitem__(self, shape: Any) -> Callable[[Any], None]:
        """`[blocks]` or `[blocks, stream]`. The Params are copied at the launch, and the kernel for each core."""
        blocks, stream = blocks_and_stream(shape)

        def launch(params: Any) -> None:
            kernel, kept = copy(self), _snapshot(params)
            this_npu().launch(
                *(self._name(), lambda: copy(kernel)(kept), KernelType.MIX_AIC_1_2, blocks, stream, DEFAULT_950),
                arguments=(kept,),
                kernel=self,
            )
            if stream is None:
                this_npu().after_default_launch(self._name(), _values_in(kept), names_null_stream(shape))

        return launch

    def make_block_mmad(self, params: Any) -> Any:
        """The BlockMmad, after `init` with the sizes in the Params."""
        problem, block_mmad = self._problem(params), self.BlockMmad()
        base_k = self._size(params, "base_k", "k_l0") or BASE_K_BYTES // block_mmad.AType.itemsize
        l1_params = copy(getattr(params, "l1_params", None)) or block_mmad.L1Params()
        l1_params.k_l1 = self._size(params, "k_l1")
        l1_params.l1_buf_num = self._size(params, "l1_buf_num", "l1_stages")
        ping_pong = whole_number(self._size(params, "db_l0c", "l0c_stages"), "the number of L0C stages", 0, 2) > 1
        extras = {
            "has_scales": getattr(params.mmad_params, "scale_gm_addr", None) is not None,
            "is_hf32": getattr(params.sch_params, "is_hf32", False),
        }
        asked = {name: value for name, value in extras.items() if value}  # another BlockMmad need not know the others
        block_mmad.init(problem, (*self._base(params), base_k), l1_params, ping_pong, **asked)
        return block_mmad

    def _name(self) -> str:
        return type(self).__name__.partition("[")[0]

    def _is_cube(self) -> bool:
        if RUNNING_AGENT.get() is None:
            raise InvalidState("a kernel runs on cores, so the host cannot call it", fix="write kernel[blocks](params)")
        core = running_core()
        if not core.launch.cubes_per_block:
            raise KernelError(
                f"{self._name()} needs cube cores, but this is a {core.launch.kernel_type.name} kernel",
                fix="give asc.jit kernel_type=KernelType.MIX_AIC_1_2",
            )
        return core.kind == CUBE

    def _problem(self, params: Any) -> Any:
        if not all(getattr(params, name, None) for name in ("problem_shape", "mmad_params", "sch_params")):
            raise WrongType(f"a kernel takes its Params, with problem_shape, mmad_params and sch_params: {params!r}")
        return checked(ProblemShape, params.problem_shape, "the problem shape", 1)

    def _base(self, params: Any) -> tuple[int, int]:
        base = self._size(params, "base_m", "m_l0"), self._size(params, "base_n", "n_l0")
        if not all(base):
            raise InvalidArgument("the Params give no base_m and base_n", fix="put them in sch_params")
        if (self._size(params, "m_l1") or base[0], self._size(params, "n_l1") or base[1]) != base:
            raise NotModelled("an m_l1 or n_l1 other than base_m or base_n is not modelled", fix="leave them out")
        return base

    def _size(self, params: Any, *names: str) -> int:
        """A size that Blaze keeps in several of the Params. Those that give it must agree; 0 if none does."""
        given = {
            f"{part}.{name}": whole_number(value, f"{part}.{name}")
            for part in ("mmad_params", "l1_params", "sch_params", "qbmm_params")
            for name in names
            if (value := getattr(getattr(params, part, None), name, 0))
        }
        if len(set(given.values())) > 1:
            raise InvalidArgument(f"the Params disagree: {', '.join(f'{name} is {it}' for name, it in given.items())}")
        return next(iter(given.values()), 0)

    def _tiles(self, params: Any) -> Iterator[tuple[BlockCoord, BlockShape]]:
        scheduler = self.BlockScheduler(self._problem(params), params.sch_params)
        while (coord := scheduler.get_tile_idx()) is not None:
            shape = scheduler.get_block_shape(coord)
            yield checked(BlockCoord, coord, "a tile's coordinate"), checked(BlockShape, shape, "a tile's shape")


class Operands:
    """A problem's matrices in GM, and a tile's slices of them."""

    def __init__(self, block_mmad: Any, problem: ProblemShape, params: Any) -> None:
        if getattr(params, "group_list_gm_addr", None) is not None:
            raise NotModelled("grouped matmuls are not modelled", fix="launch each group, or use a batch")
        self._mmad, self._problem, self._params = block_mmad, problem, params

    def multiply(self, coord: BlockCoord, shape: BlockShape, c: Tensor, add: bool = False) -> None:
        """Run the BlockMmad on a tile. The bias goes with the first chunk of K."""
        block_mmad, params, (m, n, k, _) = self._mmad, self._params, self._problem
        a = self._matrix("a", block_mmad.AType, FrameLayout(block_mmad.LayoutA, m, k), coord.batch)
        b = self._matrix("b", block_mmad.BType, FrameLayout(block_mmad.LayoutB, k, n), coord.batch)
        a, b = a.slice((coord.m, coord.k), (shape.m, shape.k)), b.slice((coord.k, coord.n), (shape.k, shape.n))
        extras: dict[str, Any] = {
            "bias": None if coord.k else self._row("bias", block_mmad.BiasType, coord, shape),
            "scale": self._row("scale", uint64, coord, shape),
            "add": add or None,
        }
        if getattr(params, "scale", None) is not None:
            if extras["scale"] is not None:
                raise InvalidArgument("mmad_params has both a scale and a scale_gm_addr", fix="give one of them")
            extras["scale"] = float(params.scale)
        block_mmad(a, b, c, shape, **{name: value for name, value in extras.items() if value is not None})

    def c(self, coord: BlockCoord, shape: BlockShape) -> Tensor:
        frame = FrameLayout(self._mmad.LayoutC, self._problem.m, self._problem.n)
        return self._matrix("c", self._mmad.CType, frame, coord.batch).slice(coord[:2], shape[:2])

    def _row(self, name: str, dtype: DataType | None, coord: BlockCoord, shape: BlockShape) -> Tensor | None:
        if getattr(self._params, f"{name}_gm_addr", None) is None:
            return None
        row = self._matrix(name, dtype, FrameLayout(NDExtLayoutPtn, 1, self._problem.n), 0)
        return row.slice((0, coord.n), (1, shape.n))

    def _matrix(self, name: str, dtype: DataType | None, frame: FrameLayout, batch: int) -> Tensor:
        role = f"{name}_gm_addr"
        pointer = as_pointer(getattr(self._params, role), role)
        pointer = typed(pointer, dtype or pointer.dtype, role)
        return make_tensor(pointer + batch * frame_bytes(frame, pointer.dtype) // pointer.dtype.itemsize, frame)


class MatmulKernel(Kernel):
    """Each cube core multiplies its tiles into GM. A tile that starts past K's first term is added to C."""

    def __call__(self, params: Any) -> None:
        if self._is_cube():
            with self.make_block_mmad(params) as block_mmad:
                operands = Operands(block_mmad, self._problem(params), params.mmad_params)
                for coord, shape in self._tiles(params):
                    operands.multiply(coord, shape, operands.c(coord, shape), add=coord.k > 0)


def _snapshot(params: Any) -> Any:
    """A copy of nested dataclasses, which shares the memory that they point to."""
    if not is_dataclass(params) or isinstance(params, type):
        return params
    twin = copy(params)
    for field in fields(params):
        object.__setattr__(twin, field.name, _snapshot(getattr(params, field.name)))
    return twin


def _values_in(params: Any) -> list[Any]:
    if not is_dataclass(params) or isinstance(params, type):
        return [params]
    return [value for field in fields(params) for value in _values_in(getattr(params, field.name))]
