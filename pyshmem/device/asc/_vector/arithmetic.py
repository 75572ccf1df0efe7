"""Lane-by-lane arithmetic. Floats overflow to infinity, a NaN wins in max and min, and integers wrap."""

from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.device._lane_loops import FloatAxpy
from pyshmem.device._values.rounding import Array
from pyshmem.device.asc._vector.elementwise import binary, unary, with_scalar
from pyshmem.device.asc._vector.lanes import USUAL
from pyshmem.device.asc._vector.operands import FLOATS, INTEGERS, Types

__all__ = [
    "add",
    "sub",
    "mul",
    "div",
    "max",
    "min",
    "bitwise_and",
    "bitwise_or",
    "add_relu",
    "sub_relu",
    "mul_add_dst",
    "fused_mul_add",
    "fused_mul_add_relu",
    "axpy",
    "adds",
    "muls",
    "maxs",
    "mins",
    "leaky_relu",
    "shift_left",
    "shift_right",
    "exp",
    "ln",
    "abs",
    "reciprocal",
    "sqrt",
    "rsqrt",
    "relu",
    "bitwise_not",
]

_NUMBERS = Types("float16 float32 int16 int32", a5=f"bfloat16 {INTEGERS}")
_BITS = Types("int16 uint16", a5=INTEGERS)
_SHIFTED = Types("int16 uint16 int32 uint32", a5=INTEGERS)
_RECTIFIED = Types("float16 float32 int16")
_PRODUCTS = Types("float16 float32 float16>float32")


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)


def _distance(call: str, x: Array, scalar: Any) -> int:
    return whole_number(scalar, f"{call}'s scalar", 0, 8 * x.itemsize)


add = binary("add", _NUMBERS, np.add, "dst = src0 + src1", accumulates=True)
sub = binary("sub", _NUMBERS, np.subtract, "dst = src0 - src1", accumulates=True)
mul = binary("mul", _NUMBERS, np.multiply, "dst = src0 * src1", accumulates=True)
div = binary("div", FLOATS, np.divide, "dst = src0 / src1")
max = binary("max", _NUMBERS, np.maximum, "dst = the larger of src0 and src1", accumulates=True)
min = binary("min", _NUMBERS, np.minimum, "dst = the smaller of src0 and src1", accumulates=True)
bitwise_and = binary("bitwise_and", _BITS, np.bitwise_and, "dst = src0 & src1")
bitwise_or = binary("bitwise_or", _BITS, np.bitwise_or, "dst = src0 | src1")
add_relu = binary("add_relu", _RECTIFIED, lambda a, b: _relu(a + b), "dst = relu(src0 + src1)")
sub_relu = binary("sub_relu", _RECTIFIED, lambda a, b: _relu(a - b), "dst = relu(src0 - src1)")

mul_add_dst = binary("mul_add_dst", _PRODUCTS, lambda a, b, dst: a * b + dst, "dst += src0 * src1", reads_dst=True)
fused_mul_add = binary(
    "fused_mul_add", FLOATS, lambda a, b, dst: dst * a + b, "dst = dst * src0 + src1", reads_dst=True
)
fused_mul_add_relu = binary(
    "fused_mul_add_relu", FLOATS, lambda a, b, dst: _relu(dst * a + b), "dst = relu(dst * src0 + src1)", reads_dst=True
)
axpy = with_scalar(
    "axpy", _PRODUCTS, lambda x, a, dst: x * a + dst, "dst += src * scalar", USUAL, reads_dst=True, on_floats=FloatAxpy
)

adds = with_scalar("adds", _NUMBERS, np.add, "dst = src + scalar")
muls = with_scalar("muls", _NUMBERS, np.multiply, "dst = src * scalar")
maxs = with_scalar("maxs", _NUMBERS, np.maximum, "dst = the larger of src and scalar")
mins = with_scalar("mins", _NUMBERS, np.minimum, "dst = the smaller of src and scalar")
leaky_relu = with_scalar(
    "leaky_relu", FLOATS, lambda x, slope: np.where(x < 0, x * slope, x), "dst = src, times scalar where it is negative"
)
shift_left = with_scalar("shift_left", _SHIFTED, lambda x, n: x << _distance("shift_left", x, n), "dst = src << scalar")
shift_right = with_scalar(
    "shift_right", _SHIFTED, lambda x, n: x >> _distance("shift_right", x, n), "dst = src >> scalar, keeping any sign"
)

exp = unary("exp", FLOATS, np.exp, "dst = e ** src")
ln = unary("ln", FLOATS, np.log, "dst = the natural logarithm of src")
abs = unary("abs", Types("float16 float32", a5="int8 int16 int32 int64"), np.absolute, "dst = |src|")
reciprocal = unary("reciprocal", FLOATS, np.reciprocal, "dst = 1 / src")
sqrt = unary("sqrt", FLOATS, np.sqrt, "dst = the square root of src")
rsqrt = unary("rsqrt", FLOATS, lambda x: 1 / np.sqrt(x), "dst = 1 / sqrt(src)")
relu = unary("relu", Types("float16 float32 int32", a5="int64"), _relu, "dst = the larger of src and 0")
bitwise_not = unary("bitwise_not", _BITS, np.invert, "dst = ~src")
