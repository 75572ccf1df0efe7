"""The small built-ins of the kernel language."""

import builtins
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, NoReturn, SupportsIndex

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.device._values.scalars import Range, is_runtime, number, scalar_type
from pyshmem.errors import InvalidArgument, KernelError, NotModelled, OutOfBounds, WrongType
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import Core, running_core
from pyshmem.memory.dtypes import DataType, int16, int32

__all__ = [
    "range",
    "static_range",
    "ceildiv",
    "static_assert",
    "inline",
    "array",
    "property",
    "DEFAULT_C0_SIZE",
    "ONE_BLK_SIZE",
    "TOTAL_L1_SIZE",
    "TOTAL_L0C_SIZE",
]
__tracebackhide__ = True

range = Range

_STACK_BYTES = 32 << 10
_RESERVED_L1_BYTES = 128


class Unrolled(dict[object, int]):
    """The turn that each static_range loop under way has reached."""


class static_range:
    """A loop that pyasc unrolls: its variable stays a Python int, and each turn has LocalTensorAutos of its own."""

    def __init__(self, *bounds: SupportsIndex) -> None:
        self._numbers = builtins.range(*bounds)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[int]:
        return _unroll(self._numbers)

    def __reversed__(self) -> Iterator[int]:
        return _unroll(reversed(self._numbers))


def _unroll(numbers: Iterable[int]) -> Iterator[int]:
    core, loop = RUNNING_AGENT.get(), object()
    turns = core.state(Unrolled) if isinstance(core, Core) else Unrolled()
    try:
        for turn in numbers:
            turns[loop] = turn
            yield turn
    finally:
        turns.pop(loop, None)


def ceildiv(x: Any, y: Any) -> Any:
    """The quotient, rounded up. It is a runtime scalar if either operand is."""
    quotient = -(-x // y)
    typed = x if is_runtime(x) else y
    return number(quotient, typed.dtype) if is_runtime(typed) else quotient


def static_assert(test: object, message: str | None = None) -> None:
    """Raise AssertionError unless `test` holds."""
    if not test:
        raise AssertionError(message or "static_assert failed")


def inline(code: str, args: Any = None, before_function: bool = False) -> NoReturn:
    """Not modelled: it injects C++."""
    raise NotModelled("asc.inline injects C++, which pyshmem cannot run", fix="write those lines with asc's calls")


class Array:
    """Scalars on the core's stack."""

    def __init__(self, dtype: DataType, values: list[Any]) -> None:
        self.dtype, self.length = dtype, len(values)
        self._convert = scalar_type(dtype)
        self._values = [None if value is None else self._convert(value) for value in values]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, builtins.range(self.length))

    def __getitem__(self, index: int) -> Any:
        value = self._values[self._checked(index)]
        if value is None:
            raise KernelError(f"element {index} of an asc.array is read before it is written", fix="give a fill_value")
        return value

    def __setitem__(self, index: int, value: Any) -> None:
        self._values[self._checked(index)] = self._convert(value)

    def __repr__(self) -> str:
        return f"array({self.dtype}, {self._values})"

    def _checked(self, index: int) -> int:
        index = whole_number(index, "an asc.array's index", -(2**63))
        if not 0 <= index < self.length:
            raise OutOfBounds(f"index {index} is outside an asc.array of {self.length} elements")
        return index


def array(dtype: Any, length_or_values: Any, fill_value: float | None = None) -> Array:
    """`array(dtype, [values])`, or `array(dtype, length, fill_value=None)`."""
    dtype = DataType.of(dtype)
    has_values = not isinstance(length_or_values, int | float | np.generic)
    if has_values and fill_value is not None:
        raise InvalidArgument("asc.array takes values or a fill_value, not both")
    length = len(length_or_values) if has_values else length_or_values
    length = whole_number(length, f"the length of an asc.array of {dtype}", 1, _STACK_BYTES // dtype.itemsize)
    return Array(dtype, list(length_or_values) if has_values else [fill_value] * length)


class Property(NamedTuple):
    """A constant of the chip. `asc.property` gives its value."""

    name: str
    dtype: DataType


DEFAULT_C0_SIZE, ONE_BLK_SIZE = Property("DEFAULT_C0_SIZE", int32), Property("ONE_BLK_SIZE", int16)
TOTAL_L1_SIZE, TOTAL_L0C_SIZE = Property("TOTAL_L1_SIZE", int32), Property("TOTAL_L0C_SIZE", int32)


def property(prop: Property) -> Any:
    if not isinstance(prop, Property):
        raise WrongType(f"asc.property takes a constant such as asc.TOTAL_L1_SIZE, not {prop!r}")
    memories = running_core().launch.chip.memories
    sizes = {TOTAL_L1_SIZE: memories["L1"] - _RESERVED_L1_BYTES, TOTAL_L0C_SIZE: memories["L0C"]}
    return number(sizes.get(prop, 32), prop.dtype)
