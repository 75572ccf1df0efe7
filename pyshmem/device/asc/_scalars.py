"""Runtime scalars and compile-time constants.

A call gives its result a C type with `number(value, dtype)`, or faster with `scalar_type(dtype)(value)`, as in
`runtime_int32(core.index)`. Arguments need no conversion: inside pyshmem, a runtime scalar is a plain number.
"""

from typing import Any, Generic, TypeVar

from pyshmem.device._scalars import connect, number, scalar_type
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.memory.dtypes import DataType, int32
from pyshmem.session import this_pe

__all__ = ["ConstExpr", "number"]

_Value = TypeVar("_Value")
runtime_int32 = scalar_type(int32)


class ConstExpr(Generic[_Value]):
    """As an annotation, it keeps an argument a plain Python value, of any type."""

    def __new__(cls, value: _Value) -> Any:
        return value  # nothing is compiled, so a constant needs no wrapper

    @staticmethod
    def unwrap(obj: _Value) -> _Value:
        return obj


def _warn_of_lost_fraction(value: float, dtype: DataType) -> None:
    this_pe().warn(
        "lost fraction",
        f"{value} is cut to a whole number, because the leftmost runtime operand sets the type, and it is {dtype}; "
        "to keep the fraction, write x.cast(asc.float32) first",
    )


connect(RUNNING_AGENT, _warn_of_lost_fraction)
