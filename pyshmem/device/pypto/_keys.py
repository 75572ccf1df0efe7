"""The names that a launch chooses, and a kernel uses without declaring: tiling-key fields and datatype variables."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.device.pypto._types import data_type
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.pointers import as_pointer

__all__ = ["TilingKeyField"]
__tracebackhide__ = True


class TilingKeyField:
    """An attribute of a `tiling_key=` class: a constant that each launch picks from `values`."""

    def __init__(self, bits: int, values: Sequence[Any] | None = None) -> None:
        self.bits = whole_number(bits, "a tiling-key field's bits", 1, 63)
        self.values = range(1 << self.bits) if values is None else tuple(values)
        if values is not None and not 0 < len(values) <= 1 << self.bits:
            raise InvalidArgument(f"a tiling-key field of {bits} bits cannot have {len(values)} candidates")


def chosen_key(
    kernel: str, schema: type | None, datatype: Mapping[str, str], chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """The tiling key's fields, from the dicts in a launch's brackets."""
    fields = (
        {name: field for name, field in vars(schema or object).items() if isinstance(field, TilingKeyField)}
        if schema
        else {}
    )
    for name in chosen.keys() - {*fields, *datatype, *datatype.values()}:
        raise InvalidArgument(f"{kernel} has no tiling-key field or datatype parameter {name!r}")
    names = {name: chosen.get(name) for name in fields}
    for name, value in names.items():
        if value is None or value not in fields[name].values:
            fix = f"launch it as {kernel}[stream, blocks, {{{name!r}: value}}](...)"
            raise InvalidArgument(f"{kernel}'s {name} must be one of {fields[name].values}, but it is {value}", fix=fix)
    if schema and hasattr(schema, "is_valid") and not object.__new__(schema).is_valid(tuple(names.values())):
        raise InvalidArgument(f"{schema.__name__}.is_valid refuses the tiling key {names}")
    return names


def chosen_dtypes(
    kernel: str, datatype: Mapping[str, str], chosen: Mapping[str, Any], arguments: dict[str, Any]
) -> dict[str, Any]:
    """`datatype` maps parameters to variables. A variable that the launch leaves out is its argument's dtype."""
    names: dict[str, Any] = {}
    for parameter, variable in datatype.items():
        if parameter not in arguments:
            raise InvalidArgument(f"{kernel}'s datatype names {parameter!r}, which is not one of its parameters")
        spelling = chosen.get(parameter) or chosen.get(variable)
        dtype = data_type(spelling or as_pointer(arguments[parameter], f"{kernel}'s {parameter}").dtype)
        if names.setdefault(variable, dtype) is not dtype:
            raise InvalidArgument(f"{kernel}'s {variable} cannot be both {names[variable]} and {dtype}")
    return names
