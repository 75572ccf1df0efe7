"""Kernels, and launching them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, overload

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.events import RUNNING_AGENT
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, WrongType
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.machine.launch import MAX_BLOCKS
from pyshmem.machine.npu import this_npu
from pyshmem.machine.pipes import KernelType
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.native.address import Pointer

__all__ = ["jit", "GlobalAddress"]
__tracebackhide__ = True

GlobalAddress = Pointer
_OPTIONS = ("kernel_type",)


class Kernel:
    """`kernel[blocks](...)` launches it. Inside another kernel, `kernel(...)` calls it as a device function."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        for name in options.keys() - _OPTIONS:
            raise InvalidArgument(f"asc.jit has no option {name!r}; the options are {', '.join(_OPTIONS)}")
        self._function = function
        self._kernel_type = KernelType(options.get("kernel_type", KernelType.AIV_ONLY))
        self._parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
        update_wrapper(self, function)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if RUNNING_AGENT.get() is None:
            name = self._function.__name__
            raise InvalidState(f"{name} is a kernel, so the host cannot call it", fix=f"launch it: {name}[blocks](...)")
        return self._function(*args, **keywords)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        """`[blocks]`, `[blocks, stream]`, or `[blocks, None, stream]` as between C's angle brackets."""
        blocks, *rest = shape if isinstance(shape, tuple) else (shape,)
        if len(rest) > 2 or (len(rest) == 2 and rest[0] is not None):
            raise WrongType(
                "a launch is written kernel[blocks], kernel[blocks, stream] or kernel[blocks, None, stream]"
            )
        stream = checked_stream(rest[-1], "a launch") if rest else None
        return partial(self._launch, whole_number(blocks, "a launch's number of blocks", 1, MAX_BLOCKS), stream)

    def _launch(self, blocks: int, stream: Stream | None, /, *args: Any, **keywords: Any) -> None:
        function = self._function
        names = self._parameters + ("",) * (len(args) - len(self._parameters))
        values = [_argument(value, name) for value, name in zip(args, names, strict=False)]
        named = {name: _argument(value, name) for name, value in keywords.items()}

        def body() -> None:
            if function(*values, **named) is not None:
                raise KernelError(f"kernel {function.__name__} returns a value", fix="write results to global memory")

        this_npu().launch(function.__name__, body, self._kernel_type, blocks, stream)


def _argument(value: Any, name: str) -> Any:
    if isinstance(value, np.ndarray) or is_torch_tensor(value):
        return as_pointer(value, f"argument `{name}`")
    return value


@overload
def jit(function: Callable[..., Any], /) -> Kernel: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a kernel or a device function, as `@jit` or `@jit(kernel_type=...)`."""
    return partial(Kernel, options=options) if function is None else Kernel(function, options)
