"""What must be known before a kernel runs: whether it, or anything that it can call, names certain calls."""

from abc import ABC
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pyshmem.device._values.scalars import is_users

Features = frozenset[str]
_TELLING = frozenset(["register_matmul", "LocalTensorAuto", "section_vector", "section_cube", "blaze"])
_BLAZE = "pyshmem.device.blaze"  # any use of that package counts as the name "blaze"


class Marked(ABC):
    """A front end's wrapper of a user's function."""

    fn: Any


def features_of(*roots: Any) -> Features:
    """The telling names that are reached from these functions, classes or objects."""
    return frozenset(name for _, names in reached_from(*roots) for name in _TELLING & names)


def reached_from(*roots: Any) -> Iterator[tuple[Any, set[str]]]:
    """Each function that these may call, with the names in its code. One of pyshmem's own has only its name."""
    seen: dict[int, Any] = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Marked):
            pending.append(value.fn)
        elif isinstance(value, MethodType | staticmethod | classmethod):
            pending.append(value.__func__)
        elif isinstance(value, partial):
            pending.append(value.func)
        elif _home(value).startswith(_BLAZE):
            yield value, {"blaze"}
        elif not isinstance(value, FunctionType | type):
            if is_users(type(value).__module__):
                pending.append(type(value))
        elif not is_users(value.__module__) and not any(value is root for root in roots):
            yield value, {value.__name__}  # it may be imported under another name
        elif isinstance(value, type):
            pending += [*vars(value).values(), *value.__bases__]
        else:
            names = set(_names_in(value.__code__))
            yield value, names
            pending += _values_named(value, names)


def _home(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return str((value if isinstance(value, FunctionType | type) else type(value)).__module__)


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
