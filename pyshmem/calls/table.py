"""Families of calls: a row of a table gives a function for each type, which is made when it is first used."""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from pyshmem.base.naming import published
from pyshmem.calls.caller import Caller
from pyshmem.calls.operands import FamilyCall
from pyshmem.memory.dtypes import C_TYPES

Function = Callable[..., Any]

# What stands for {} in a family's name, and the element type that it means.
DEVICE_TYPES = C_TYPES
HOST_TYPES = {name: dtype for name, dtype in C_TYPES.items() if name not in ("half", "bfloat16")}
WAIT_TYPES = {name: dtype for name, dtype in HOST_TYPES.items() if name != "double"}
SIZES = {"8": "uint8", "16": "uint16", "32": "uint32", "64": "uint64", "128": "complex128"}
BYTES = {"": "uint8"}
UNTYPED = {"": None}  # the pointers give the type


class Family(NamedTuple):
    pattern: str
    types: Mapping[str, str | None]
    make: Callable[..., Function]  # from a Call and the options
    options: tuple[object, ...] = ()


def family_exports(
    module: str, caller: Callable[[], Caller], families: Iterable[Family]
) -> tuple[list[str], Callable[[str], Function]]:
    """`__all__` and `__getattr__` for a module that offers these families."""
    rows = {family.pattern.replace("{}", key): (family, key) for family in families for key in family.types}

    def find(name: str) -> Function:
        if name not in rows:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        family, key = rows[name]
        is_void = family.types is SIZES or family.types is BYTES
        function = family.make(FamilyCall(name, caller, family.types[key], is_void), *family.options)
        function.__module__ = module
        made: Function = vars(sys.modules[module]).setdefault(name, published(function, name))
        return made

    return list(rows), find
