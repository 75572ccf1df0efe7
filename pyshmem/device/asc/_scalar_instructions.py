"""The scalar unit's casts, and its counts of bits."""

from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT64_MAX, member, whole_number
from pyshmem.device._values.enums import RoundMode
from pyshmem.device._values.rounding import TO_WHOLE
from pyshmem.device._values.scalars import number
from pyshmem.device._values.tensors import as_element
from pyshmem.errors import InvalidArgument
from pyshmem.memory.allocations import DataType
from pyshmem.memory.dtypes import float16, float32, int32, int64

__all__ = [
    "scalar_cast",
    "scalar_count_leading_zero",
    "scalar_get_count_of_value",
    "scalar_get_sff_value",
    "count_bits_cnt_same_as_sign_bit",
]
__tracebackhide__ = True

_TO_INTEGER = (RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_ROUND)


def scalar_cast(value_in: float, dtype: Any, round_mode: RoundMode) -> Any:
    """A float32 as an int32, by RINT, FLOOR, CEIL or ROUND, or as a float16, by ODD. Overflow saturates."""
    value = float(as_element(value_in, float32, "scalar_cast's value_in"))
    target, mode = DataType.of(dtype), member(RoundMode, round_mode, "scalar_cast's round_mode")
    if target is int32 and mode in _TO_INTEGER:
        return number(int(np.clip(np.nan_to_num(TO_WHOLE[mode](np.array(value))), -(2**31), 2**31 - 1)), int32)
    if target is not float16 or mode is not RoundMode.CAST_ODD:
        raise InvalidArgument(
            f"scalar_cast cannot give {target} by {mode.name}",
            fix="cast to int32 by CAST_RINT, CAST_FLOOR, CAST_CEIL or CAST_ROUND, or to float16 by CAST_ODD",
        )
    nearest = np.float16(value)
    if np.isfinite(value) and float(nearest) != value and not nearest.view(np.uint16) & 1:
        nearest = np.nextafter(nearest, np.float16(np.inf if value > float(nearest) else -np.inf))
    return number(float(nearest), float16)


def scalar_count_leading_zero(value_in: int) -> Any:
    return number(64 - _bits("scalar_count_leading_zero", value_in, 1).bit_length(), int64)


def scalar_get_count_of_value(value_in: int, count_value: int) -> Any:
    """How many of the 64 bits equal `count_value`."""
    return number(_bits("scalar_get_count_of_value", value_in, count_value).bit_count(), int64)


def scalar_get_sff_value(value_in: int, count_value: int) -> Any:
    """The position of the lowest bit that equals `count_value`, or -1."""
    bits = _bits("scalar_get_sff_value", value_in, count_value)
    return number((bits & -bits).bit_length() - 1, int64)


def count_bits_cnt_same_as_sign_bit(value_in: int) -> Any:
    """How many bits below the sign of an int64 repeat it; -1 if all do."""
    bits = _bits("count_bits_cnt_same_as_sign_bit", value_in, 1)
    differing = bits ^ UINT64_MAX if bits >> 63 else bits
    return number(63 - differing.bit_length() if differing else -1, int64)


def _bits(call: str, value: int, wanted: int) -> int:
    """A 1 wherever the value's 64 bits equal `wanted`."""
    bits = whole_number(value, f"{call}'s value_in", -(2**63)) & UINT64_MAX
    return bits if whole_number(wanted, f"{call}'s count_value", 0, 1) else bits ^ UINT64_MAX
