"""Kernels, and launching them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from types import FunctionType, MethodType
from typing import Any, TypeVar, overload

from pyshmem.base.arguments import whole_number
from pyshmem.base.chips import DEFAULT_950, DEFAULT_CHIP, Chip
from pyshmem.base.pipes import KernelType
from pyshmem.device._call_graph import Features, features_of
from pyshmem.device._scalars import DeviceFunction
from pyshmem.device._source import source_lines
from pyshmem.device.asc._host_arrays import launch_on_flat_copies, needs_flat_copies
from pyshmem.device.asc._kernel_calls import Launcher, define_kernel_calls
from pyshmem.device.asc._options import OPTIONS, checked_options
from pyshmem.device.asc._parameters import Parameters
from pyshmem.device.asc._rewrite import as_device_code
from pyshmem.errors import InvalidState, WrongType
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.launch import MAX_BLOCKS
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_npu

__all__ = ["jit", "GlobalAddress"]
__tracebackhide__ = True

define_kernel_calls(this_npu)

GlobalAddress = Pointer
_Class = TypeVar("_Class", bound=type)
_Plan = tuple[KernelType, Chip, bool, bool, bool]  # type, implied chip, auto_sync, insert_sync, matmul_cube_only


class Kernel(DeviceFunction):
    """`kernel[blocks](...)` launches it. Inside another kernel, `kernel(...)` calls it as a device function."""

    def __init__(self, function: FunctionType, options: dict[str, Any], lines: list[str]) -> None:
        self.fn = self.__wrapped__ = function
        self.options, self._lines = options, lines
        self.__name__, self.__qualname__ = function.__name__, function.__qualname__
        self.__module__, self.__doc__ = function.__module__, function.__doc__

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        fusion = {name: value for name, value in vars(self).items() if name.startswith("sk_")}
        return Kernel, (self.fn, self.options, self._lines), fusion  # another process may have no such file

    def __setstate__(self, fusion: dict[str, Any]) -> None:
        vars(self).update(fusion)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return HostMethod(self, instance) if RUNNING_AGENT.get() is None else MethodType(self, instance)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        """`[blocks]`, `[blocks, stream]`, or `[blocks, None, stream]` as between C's angle brackets."""
        if type(shape) is int and 0 < shape <= MAX_BLOCKS:
            return Launcher(self, shape, None, ())
        return Launcher(self, *blocks_and_stream(shape), ())

    @cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self.fn)

    @cached_property
    def _features(self) -> Features:
        return features_of(self.fn)

    @cached_property
    def _usual_plan(self) -> _Plan:
        return self._plan({}, [])

    def prepare(self) -> None:
        parameters = self._parameters
        self.constants = parameters.constant_keys
        self.device_code = as_device_code(self.fn, self._lines, parameters.constants)

    def call_on_host(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The host may share a formula with its kernels. Anything else is a launch that lacks its brackets."""
        values = (*args, *keywords.values())
        takes_memory = any(isinstance(value, Pointer) or getattr(value, "ndim", 0) for value in values)
        if not takes_memory and (result := self.fn(*args, **keywords)) is not None:
            return result
        name = self.__name__
        raise InvalidState(f"{name} is a kernel, so the host cannot call it", fix=f"launch it: {name}[blocks](...)")

    # What a Launcher asks

    def _launched_on_copies(
        self, launcher: Launcher, stream: Stream | None, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> bool:
        if needs_copies := needs_flat_copies(args, keywords):
            launch_on_flat_copies(launcher, stream, args, keywords)
        return needs_copies

    def _take_options(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Remove the keywords that are options of this launch, and not arguments."""
        overrides = [key for key in keywords if key in OPTIONS and key not in self._parameters.names]
        return checked_options({key: keywords.pop(key) for key in overrides})

    def _plan(self, overrides: dict[str, Any], code_holders: list[Any]) -> _Plan:
        """What the options leave open follows from the kernel's calls."""
        options, features = self.options | overrides, self._features | features_of(*code_holders)
        kernel_type, insert_sync = options.get("kernel_type"), options.get("insert_sync")
        cube_only = bool(options.get("matmul_cube_only"))
        if kernel_type is None:
            with_matmul = KernelType.AIC_ONLY if cube_only else KernelType.MIX_AIC_1_2
            kernel_type = with_matmul if features & {"register_matmul", "blaze"} else KernelType.AIV_ONLY
        if insert_sync is None:
            insert_sync = "LocalTensorAuto" in features
        chip = DEFAULT_950 if "blaze" in features else DEFAULT_CHIP
        return kernel_type, chip, options.get("auto_sync") is not False, insert_sync, cube_only


class HostMethod:
    """A marked method, as the host sees it on an object. All cores of a launch share that object."""

    def __init__(self, kernel: Kernel, instance: object) -> None:
        self._kernel, self._instance = kernel, instance

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._kernel.fn(self._instance, *args, **keywords)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return Launcher(self._kernel, *blocks_and_stream(shape), (self._instance,))


def blocks_and_stream(shape: Any) -> tuple[int, Stream | None]:
    blocks, *rest = shape if isinstance(shape, tuple) and shape else (shape,)
    if len(rest) > 2 or (len(rest) == 2 and rest[0] is not None):
        raise WrongType("a launch is written kernel[blocks], kernel[blocks, stream] or kernel[blocks, None, stream]")
    stream = checked_stream(getattr(rest[-1], "npu_stream", rest[-1]), "a launch") if rest else None
    return whole_number(blocks, "a launch's number of blocks", 1, MAX_BLOCKS), stream


def _mark(target: Any, options: dict[str, Any]) -> Any:
    if isinstance(target, Kernel):
        return _mark(target.fn, target.options | options)
    if isinstance(target, staticmethod | classmethod):
        return type(target)(_mark(target.__func__, options))
    if isinstance(target, type):
        for name, member in tuple(vars(target).items()):
            if isinstance(member, FunctionType):
                setattr(target, name, _mark(member, options))
        return target
    if not isinstance(target, FunctionType):
        raise WrongType(f"asc.jit marks a function or a class, not {target!r}", fix="give options by keyword")
    return Kernel(target, options, source_lines(target))


@overload
def jit(fn: _Class, **options: Any) -> _Class: ...
@overload
def jit(fn: Callable[..., Any], **options: Any) -> Kernel: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def jit(fn: Any = None, **options: Any) -> Any:
    """Mark a kernel, a device function or a class's methods, as `@jit` or `@jit(kernel_type=...)`."""
    options = checked_options(options)
    return partial(_mark, options=options) if fn is None else _mark(fn, options)
