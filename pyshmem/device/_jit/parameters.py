"""A kernel's parameters, and what each argument of a launch becomes. The value sets the type, not the annotation."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from typing import Any, Generic, TypeVar, get_args, get_origin

import numpy as np

from pyshmem.device._values.scalars import is_runtime, number
from pyshmem.errors import WrongType
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.memory.dtypes import float32, int8
from pyshmem.session import this_pe

__tracebackhide__ = True

_Value = TypeVar("_Value")
_WHOLE = (int, np.integer, np.bool_)
_CONSTANT_TYPES = {"int": _WHOLE, "bool": _WHOLE, "float": (*_WHOLE, float, np.floating), "str": (str,)}


class ConstExpr(Generic[_Value]):
    """As an annotation, it keeps an argument a plain Python value, of any type."""

    def __new__(cls, value: _Value) -> Any:
        return value  # nothing is compiled, so a constant needs no wrapper

    @staticmethod
    def unwrap(obj: _Value) -> _Value:
        return obj


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        function = self._function = inspect.unwrap(function)
        code = function.__code__
        self.positional = code.co_varnames[: code.co_argcount]
        self.names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        notes = {name: _constant_type(function.__annotations__.get(name)) for name in self.names}
        self.constants = {name: note for name, note in notes.items() if note is not None}
        positions = [at for at, name in enumerate(self.positional) if name in self.constants]
        self.constant_keys: frozenset[int | str] = frozenset([*self.constants, *positions])

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    def check_signature(self, args: list[Any], keywords: dict[str, Any]) -> None:
        try:
            self._signature.bind(*args, **keywords)
        except TypeError as error:
            kernel = f"{self._function.__name__}({', '.join(self.names)})"
            given = ", ".join([*(type(value).__name__ for value in args), *(f"{name}=" for name in keywords)])
            raise WrongType(f"the launch does not fit kernel {kernel}: {error}. It gives ({given})") from None

    def check_constant(self, value: Any, name: str) -> None:
        wanted = self.constants[name]
        if not isinstance(value, _CONSTANT_TYPES.get(wanted, object)):
            raise WrongType(f"argument `{name}` is a ConstExpr[{wanted}], but it is given {value!r}")


def runtime_argument(value: Any, name: str) -> Any:
    """What the kernel gets for an argument that is no constant, Python int or Struct."""
    if isinstance(value, np.ndarray) and value.ndim > 1 and value.flags.fnc:
        message = f"argument `{name}` is in Fortran order, so the kernel sees it column by column"
        this_pe().warn("Fortran order", f"{message}; np.ascontiguousarray gives it row by row")
    if isinstance(value, np.ndarray) or is_torch_tensor(value):
        return as_pointer(value, f"argument `{name}`")
    if isinstance(value, bool | np.bool_):
        return number(value, int8)
    if isinstance(value, np.generic) and isinstance(value.item(), int | float):
        return number(value, value.dtype)
    if type(value) is float:
        return number(value, float32)
    if value is None or is_runtime(value) or isinstance(value, Enum | int):
        return value
    if _is_ours(type(value)):  # a team, a dtype, another front end's parameters
        return value
    try:
        return as_pointer(value, f"argument `{name}`")
    except WrongType:
        raise WrongType(
            f"argument `{name}` is a {type(value).__name__}, but a kernel takes numbers, arrays, pointers and Structs",
            fix=f"pass one of those, or annotate the parameter: `{name}: asc.ConstExpr`",
        ) from None


def _constant_type(annotation: Any) -> str | None:
    """The name of the type in `ConstExpr[type]`, "" for a bare `ConstExpr`, and None for any other annotation."""
    if isinstance(annotation, str):
        origin, _, rest = annotation.strip("'\"").partition("[")
        return rest.removesuffix("]") if origin.rpartition(".")[2] == "ConstExpr" else None
    if get_origin(annotation) is ConstExpr:
        return getattr(get_args(annotation)[0], "__name__", "")
    return "" if annotation is ConstExpr else None


def _is_ours(kind: type) -> bool:
    return any(base.__module__.startswith("pyshmem.") for base in kind.__mro__)
