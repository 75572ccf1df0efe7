"""Conversion between element types, in each rounding mode. A finite value that does not fit saturates."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device._values.enums import RoundMode
from pyshmem.memory.dtypes import DataType, float32
from pyshmem.memory.halves import widen

Array = NDArray[Any]


def wide(values: Any) -> Any:
    """What to compute with: 16-bit floats become float32, and the rest stay as they are."""
    if values.itemsize != 2 or values.dtype.kind in "iu":
        return values
    return widen(values) if isinstance(values, np.ndarray) else np.float32(values)


def _half_away(x: Array) -> Any:
    return np.trunc(x + np.copysign(0.5, x))


def _to_odd(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where((whole != x) & (whole % 2 == 0), whole + np.sign(x), whole)


TO_WHOLE: dict[RoundMode, Callable[[Array], Array]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_ROUND: _half_away,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: _to_odd,
}


def convert(values: Array, dtype: DataType, mode: RoundMode = RoundMode.CAST_RINT) -> Array:
    """Values that `narrow` stores in `dtype` with the right result. int4 comes packed, two to a byte."""
    values = wide(values)
    if dtype.name == "int4":
        nibbles = _to_integers(values, -8, 7, mode).astype(np.uint8) & 15
        return nibbles[::2] | nibbles[1::2] << 4
    if dtype.dtype.kind in "iu":
        limits = np.iinfo(dtype.dtype)
        return _to_integers(values, limits.min, limits.max, mode)
    return _to_floats(values, dtype, mode)


def unpack_int4(packed: Array) -> Array:
    signed = packed.view(np.int8)
    return np.stack([signed << 4 >> 4, signed >> 4], axis=-1).ravel()


def saturate(values: Array, largest: float) -> Array:
    """Clip to plus or minus `largest`, but keep infinities and NaNs."""
    if np.abs(values).max() <= largest:
        return values
    return np.where(np.isinf(values), values, values.clip(-largest, largest))


def _to_integers(values: Array, low: int, high: int, mode: RoundMode) -> Array:
    if values.dtype.kind in "iu":
        return values.astype(np.int64).clip(low, high)
    whole = TO_WHOLE[mode](values.astype(np.float64))
    whole[np.isnan(whole)] = 0
    integers = whole.clip(low, high).astype(np.int64)
    integers[whole >= high] = high  # float64 cannot hold the largest int64
    return integers


@cache
def _format(dtype: DataType) -> tuple[int, int, float]:
    """A float type's bits of precision, least exponent as frexp counts it, and largest value."""
    finfo: Any = np.finfo
    if dtype.name not in ("float16", "float32"):
        from ml_dtypes import finfo
    limits = finfo(dtype.dtype)
    return limits.nmant + 1, limits.minexp + 1, float(limits.max)


def _to_floats(values: Array, dtype: DataType, mode: RoundMode) -> Array:
    precision, least_exponent, largest = _format(dtype)
    if values.itemsize == 1 or (values.dtype == np.float32 and TO_WHOLE[mode] is np.rint):
        values = values.astype(np.float32, copy=False)  # storing them rounds to nearest even
        return values if dtype is float32 else saturate(values, largest)
    exact = values.astype(np.longdouble if values.dtype == np.int64 else np.float64)
    last_place = np.maximum(np.frexp(exact)[1], least_exponent) - precision
    rounded = np.ldexp(TO_WHOLE[mode](np.ldexp(exact, -last_place)), last_place)
    return saturate(rounded, largest).astype(np.float32)
