"""What must be known before a kernel runs: whether it, or anything that it can call, names certain calls."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pyshmem.native.scalars import DeviceFunction, is_users

Features = frozenset[str]
_TELLING = frozenset(["register_matmul", "LocalTensorAuto"])


def features_of(*roots: Any) -> Features:
    """The telling names that are reached from these functions, classes or objects."""
    found: set[str] = set()
    seen: dict[int, Any] = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, DeviceFunction):
            pending.append(value.fn)
        elif isinstance(value, MethodType | staticmethod | classmethod):
            pending.append(value.__func__)
        elif isinstance(value, partial):
            pending.append(value.func)
        elif not isinstance(value, FunctionType | type):
            if is_users(type(value).__module__):
                pending.append(type(value))
        elif not is_users(value.__module__) and not any(value is root for root in roots):
            found |= _TELLING & {value.__name__}  # imported under another name
        elif isinstance(value, type):
            pending += [*vars(value).values(), *value.__bases__]
        else:
            names = set(_names_in(value.__code__))
            found |= _TELLING & names
            pending += _values_named(value, names)
    return frozenset(found)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _values_named(function: FunctionType, names: set[str]) -> list[Any]:
    """The function's closure and defaults, and what its names stand for in its module and in modules that it uses."""
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += function.__defaults__ or ()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            values.append(cell.cell_contents)
    modules = set()
    for value in values:  # it grows
        if isinstance(value, ModuleType) and value not in modules and is_users(value.__name__):
            modules.add(value)
            values += [vars(value)[name] for name in names if name in vars(value)]
    return values
