"""Sub-functions: what a core of a SuperKernel calls in place of a kernel."""

from __future__ import annotations

import inspect
import sys
from copy import copy
from functools import partial
from types import FunctionType
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import KernelType
from pyshmem.device._instructions.early_start import SkInitState
from pyshmem.device._jit.kernels import JitKernel
from pyshmem.device._jit.options import checked_options
from pyshmem.device._values.scalars import number
from pyshmem.device.asc import jit
from pyshmem.device.sk._structs import field_type, fields_of, filled, resolved
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, WrongType
from pyshmem.location.sites import is_users_file
from pyshmem.machine.core import running_core
from pyshmem.machine.fusion.plan import Shape
from pyshmem.memory.dtypes import uint16

__tracebackhide__ = True

MOST_SPLITS = 4
SPLIT_NAMES = ("split_num", "splitNum", "split")
_MIXES = {
    (1, 0): KernelType.MIX_AIC_1_0,
    (0, 1): KernelType.MIX_AIV_1_0,
    (1, 1): KernelType.MIX_AIC_1_1,
    (1, 2): KernelType.MIX_AIC_1_2,
}


class SkSystemArgs:
    """A sub-function's optional second argument. The numbers count the cores of this one's kind that run it."""

    def __init__(self, task_sync: int) -> None:
        core = running_core()
        self.skBlockIdx = number(core.index, uint16)
        self.skNumBlocks = number(Shape.of(core.launch).cores(core.kind), uint16)
        self.skTaskSyncCfg = number(task_sync, uint16)

    def SkGetBlockIdx(self) -> Any:
        return self.skBlockIdx

    def SkGetNumBlocks(self) -> Any:
        """On the vector cores of a mix 1:2 kernel, it is twice the number of blocks."""
        return self.skNumBlocks

    def SkGetTaskSyncCfg(self) -> Any:
        """The early start bits of the mask."""
        return self.skTaskSyncCfg

    def SkInit(self) -> None:
        """Hardware needs it before an early start."""
        running_core().state(SkInitState).is_done = True

    sk_get_block_idx, sk_get_num_blocks = SkGetBlockIdx, SkGetNumBlocks
    sk_get_task_sync_cfg, sk_init = SkGetTaskSyncCfg, SkInit
    sk_block_idx, sk_num_blocks = property(SkGetBlockIdx), property(SkGetNumBlocks)


class SubFunction:
    """A function marked as `__sk__`. `function[n]` is its copy for split n."""

    def __init__(self, code: JitKernel, kernel_type: KernelType | None, struct: type | None) -> None:
        self.code, self.kernel_type, self.__name__ = code, kernel_type, code.__name__
        self.split: int | None = None
        parameters = code.parameters()
        self.constants = [name for name in parameters.names if name in parameters.constants or name in SPLIT_NAMES]
        self._given = [name for name in parameters.names if name not in self.constants]
        if len(self._given) not in (1, 2):
            raise WrongType(
                f"SuperKernel rule 1: sub-function {self.__name__} takes ({', '.join(parameters.names)})",
                fix="take the argument struct and, if it is needed, an sk.SkSystemArgs: (args: MyArgs, sys_args)",
            )
        names = _names_around(code.fn)
        first, *others = (resolved(inspect.get_annotations(code.fn).get(name), names) for name in self._given)
        if others and others[0] is not None and field_type(others[0]) is not None:
            raise WrongType(
                f"SuperKernel rule 1: sub-function {self.__name__} takes `{self._given[1]}` beside its struct, where "
                "only an sk.SkSystemArgs can go",
                fix="pass all the kernel's parameters in one sk.Struct: (args: MyArgs, sys_args: sk.SkSystemArgs)",
            )
        struct = struct or first
        if not isinstance(struct, type) or struct.__module__ == "builtins" or struct.__module__.endswith(".address"):
            raise WrongType(
                f"SuperKernel rule 3: sub-function {self.__name__} does not say which struct `{self._given[0]}` is",
                fix=f"subclass sk.Struct with the kernel's parameters, and write `{self._given[0]}: ThatStruct`",
            )
        self.struct, self.fields = struct, fields_of(struct)

    def __repr__(self) -> str:
        return self.__name__ + ("" if self.split is None else f"[{self.split}]")

    def __getitem__(self, split: int) -> SubFunction:
        twin = copy(self)
        try:
            twin.split = whole_number(split, f"SuperKernel rule 7: the split of {self.__name__}", 0, MOST_SPLITS - 1)
        except InvalidArgument as error:
            error.fix = f"bind at most {MOST_SPLITS} copies, numbered from 0"
            raise
        return twin

    def __call__(self, *args: Any, **keywords: Any) -> None:
        raise InvalidState(
            f"{self.__name__} is a sub-function, which only a SuperKernel calls",
            fix="bind it to its kernel with sk.SK_BIND, and launch that kernel inside sk.scope",
        )

    def run(self, arguments: list[Any], task_sync: int, constants: dict[str, Any]) -> None:
        args = filled(self.struct, self.fields, arguments)
        given = dict(zip(self._given, (args, SkSystemArgs(task_sync)), strict=False))
        if self.code.device_code()(**given, **constants) is not None:
            raise KernelError(f"sub-function {self.__name__} returns a value", fix="write results to global memory")


def sub_function(fn: Any = None, *, kernel_type: KernelType | None = None, args: type | None = None) -> Any:
    """Mark `def f(args: MyArgs, sys_args)` as `__sk__`. Without a `kernel_type`, it takes its kernel's.

    `args` names the struct where no annotation does. A parameter `split_num` gets the number of the split, and any
    other `asc.ConstExpr` parameter gets the kernel's argument of the same name.
    """
    if isinstance(fn, KernelType):
        fn, kernel_type = None, fn
    kernel_type = checked_options({"kernel_type": kernel_type})["kernel_type"]
    if fn is None or isinstance(fn, type):
        return partial(sub_function, kernel_type=kernel_type, args=fn or args)
    if isinstance(fn, SubFunction):
        return SubFunction(fn.code, kernel_type or fn.kernel_type, args or fn.struct)
    if not isinstance(fn, FunctionType | JitKernel):
        raise WrongType(
            f"SuperKernel rule 1: a sub-function must be a function, not {fn!r}",
            fix="put the mark above `def f(args: MyArgs)`; only sk.mix(c, v) takes numbers",
        )
    code = jit(fn)
    return SubFunction(code, kernel_type or code.options.get("kernel_type"), args)


def vector(fn: Any = None, *, args: type | None = None) -> Any:
    """`__sk__ __vector__`."""
    return sub_function(fn, kernel_type=KernelType.AIV_ONLY, args=args)


def cube(fn: Any = None, *, args: type | None = None) -> Any:
    """`__sk__ __cube__`."""
    return sub_function(fn, kernel_type=KernelType.AIC_ONLY, args=args)


def mix(c: int, v: int, *, args: type | None = None) -> Any:
    """`__sk__ __mix__(c, v)`."""
    if (c, v) not in _MIXES:
        raise InvalidArgument(
            f"SuperKernel rule 2: sk.mix takes one of {', '.join(map(str, _MIXES))}, not {(c, v)}",
            fix="give the cube cores and the vector cores in each of the kernel's blocks",
        )
    return sub_function(kernel_type=_MIXES[c, v], args=args)


def _names_around(function: FunctionType) -> dict[str, Any]:
    """What a postponed annotation can name: the function's globals, and the variables where it is being marked."""
    frame = sys._getframe()
    while frame.f_back is not None and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    return function.__globals__ | dict(frame.f_locals)
