"""`asc.jit`, and the annotations of a kernel's parameters."""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, TypeVar, overload

from pyshmem.device._jit.kernels import JitKernel
from pyshmem.device._jit.options import checked_options
from pyshmem.device._jit.parameters import ConstExpr
from pyshmem.device._jit.source import source_lines
from pyshmem.errors import WrongType
from pyshmem.memory.pointers import Pointer

__all__ = ["jit", "GlobalAddress", "ConstExpr"]
__tracebackhide__ = True

GlobalAddress = Pointer
_Class = TypeVar("_Class", bound=type)


def _mark(target: Any, options: dict[str, Any]) -> Any:
    if isinstance(target, JitKernel):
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
    return JitKernel(target, options, source_lines(target))


@overload
def jit(fn: _Class, **options: Any) -> _Class: ...
@overload
def jit(fn: Callable[..., Any], **options: Any) -> JitKernel: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JitKernel]: ...
def jit(fn: Any = None, **options: Any) -> Any:
    """Mark a kernel, a device function or a class's methods, as `@jit` or `@jit(kernel_type=...)`."""
    options = checked_options(options)
    return partial(_mark, options=options) if fn is None else _mark(fn, options)
