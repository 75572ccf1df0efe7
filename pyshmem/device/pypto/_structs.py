"""Records of run-time scalars, which behave as C's structs do."""

from __future__ import annotations

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import S
from pyshmem.device._values.structs import warn_if_narrowed
from pyshmem.device.pypto._instructions import issue
from pyshmem.device.pypto._scalars import NUMBERS, THREADS, TYPED, converted, runtime
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.errors import NotModelled, OutOfBounds, WrongType
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["struct", "struct_array", "make_tuple", "ssbuf_store", "ssbuf_load"]
__tracebackhide__ = True

_WORD = 4  # SSBUF is copied in whole words of this many bytes


def _stored(value: Any, old: Any = None, role: str = "an element of a struct's array") -> Any:
    """What a field holds after an assignment: a number of the type that it had, or its own copy of a list."""
    if isinstance(value, list | tuple):
        return _Array(map(_stored, value))
    if not (isinstance(old, TYPED) and isinstance(value, NUMBERS)):
        return runtime(value)
    if type(value) is not np.ndarray:
        warn_if_narrowed(value, old.dtype, role)
    elif value.itemsize > old.itemsize and (threads := THREADS.get()):
        lanes = threads.active(value)
        for extreme in lanes.min(), lanes.max():
            warn_if_narrowed(extreme, old.dtype, role)
    return converted(value, old.dtype)


class _Array(list[Any]):
    """A field with several numbers, all of the first one's type."""

    def __init__(self, items: Iterable[Any]) -> None:
        values = list(items)
        super().__init__(_stored(value, values[0]) for value in values)

    def _checked(self, index: Any) -> Any:
        if isinstance(index, int | np.integer) and not 0 <= index < len(self):
            raise OutOfBounds(f"index {index} is out of range for a struct's array of {len(self)} elements")
        return index

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(self._checked(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _stored(value, self[index]))


class Struct(SimpleNamespace):
    """It shares nothing with what it was made from, and each field keeps its type."""

    def __init__(self, /, **fields: Any) -> None:
        super().__init__(**{name: _stored(value) for name, value in fields.items()})

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, field_value(self, name, value))

    def __copy__(self) -> Struct:
        return Struct(**{name: each.__copy__() if type(each) is Struct else each for name, each in vars(self).items()})


def field_value(record: Any, name: str, value: Any) -> Any:
    """What `record.name = value` stores."""
    return _stored(value, vars(record).get(name), f"a struct's field {name}") if type(record) is Struct else value


def struct(name: str = "", /, **fields: Any) -> Any:
    """A record of run-time scalars, and of lists of them. Each field keeps the type of its first value."""
    return Struct(**fields)


def struct_array(size: int, name: str = "", /, **fields: Any) -> list[Any]:
    return [Struct(**fields) for _ in range(whole_number(size, "struct_array's size", 1, 1 << 16))]


def make_tuple(**fields: Any) -> Any:
    """Any values under names."""
    return SimpleNamespace(**fields)


def _as_record(call: str, record: Any) -> NDArray[Any]:
    """A struct as C lays it out."""
    fields = {name: np.array(value) for name, value in vars(record).items()} if type(record) is Struct else {}
    if not fields or any(value.dtype == object for value in fields.values()):
        raise WrongType(f"{call} needs a pl.struct of numbers, not {record!r}")
    layout = np.dtype([(name, value.dtype, value.shape) for name, value in fields.items()], align=True)
    return np.array([tuple(fields.values())], layout)


def _in_ssbuf(call: str, offset: Any, nbytes: int) -> Region:
    core = kernel_core(call)
    if "SSBUF" not in core.launch.chip.memories or not core.launch.is_mix:
        raise NotModelled(f"{call} is modelled only between the cube core and the vector cores of a 950")
    start = whole_number(offset, f"{call}'s offset")
    buffer = core.physical.memory("SSBUF").claim(start, nbytes // _WORD * _WORD, "a struct")
    require_aligned(call, pointer := Pointer(buffer, 0, uint8))
    return core.in_neighbour(pointer).region(buffer.nbytes)


def ssbuf_store(struct_var: Any, offset: int) -> None:
    """Copy a struct to a byte offset of the small buffer that the cores of a block share."""
    data = _as_record("ssbuf_store", struct_var).view(np.uint8)
    region = _in_ssbuf("ssbuf_store", offset, data.size)
    issue(kernel_core("ssbuf_store"), "ssbuf_store", S, lambda view: np.copyto(view, data[: view.size]), (), (region,))


def ssbuf_load(struct_var: Any, offset: int) -> None:
    """Fill a struct from a byte offset of that buffer. A cross-core flag must order this after the store."""
    record = _as_record("ssbuf_load", struct_var)
    region = _in_ssbuf("ssbuf_load", offset, record.nbytes)
    data = issue(kernel_core("ssbuf_load"), "ssbuf_load", S, np.ndarray.copy, (region,), ())
    record.view(np.uint8)[: data.size] = data
    for name in vars(struct_var):
        value = record[name][0]
        setattr(struct_var, name, list(value) if value.ndim else value)
