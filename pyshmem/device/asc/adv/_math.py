"""Elementary and special functions. Each is computed in float64 and rounded once, so none needs its temp_buffer."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._vector.elementwise import Instruction
from pyshmem.device.asc._vector.lanes import generation
from pyshmem.device.asc._vector.layouts import Formula
from pyshmem.device.asc._vector.operands import FLOATS, Types, in_ub
from pyshmem.device.asc._vector.scratch import use_scratch

__all__ = [
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "ceil",
    "floor",
    "round",
    "trunc",
    "frac",
    "sign",
    "log",
    "erf",
    "erfc",
    "lgamma",
    "digamma",
    "exp",
    "power",
    "xor",
    "axpy",
    "swiglu",
]


class Function(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class ScratchUse(NamedTuple):
    """For which sizes of a source's element a call writes its temp_buffer. A 950 mostly works in registers."""

    on_910: tuple[int, ...] = (2, 4)
    on_950: tuple[int, ...] = ()


ON_A_910, ALWAYS, _NEVER = ScratchUse(), ScratchUse(on_950=(2, 4)), ScratchUse(())
_FOR_HALVES = ScratchUse((2,))  # which are widened there


def check_scratch(call: str, temp_buffer: LocalTensor | None) -> None:
    if temp_buffer is not None:
        in_ub(call, "temp_buffer", temp_buffer)


@contextmanager
def working_in(call: str, temp_buffer: LocalTensor | None, use: ScratchUse, src: LocalTensor) -> Iterator[None]:
    """Hardware cuts the buffer into parts by its size, so only its first element is sure to be written.

    It may be written before a source is read, and after the result is stored.
    """
    itemsize = src.dtype.itemsize
    if temp_buffer is None or itemsize not in (use.on_950 if generation() == "A5" else use.on_910):
        yield
        return
    use_scratch(call, temp_buffer.pointer, itemsize)
    yield
    use_scratch(call, temp_buffer.pointer, itemsize)


def count_or_size(call: str, count: Any, src: LocalTensor) -> Any:
    in_ub(call, "src", src)
    return src.get_size() if count is None else count


def _run(
    instruction: Instruction, use: ScratchUse, count: Any, temp_buffer: Any, dst: Any, *scalar: Any, **sources: Any
) -> None:
    check_scratch(instruction.name, temp_buffer)
    src = next(iter(sources.values()))
    count = count_or_size(instruction.name, count, src)
    with working_in(instruction.name, temp_buffer, use if count else _NEVER, src):
        instruction.in_any_form({"count": count}, dst, *scalar, **sources)


def _precisely(formula: Formula) -> Formula:
    return lambda *values: formula(*[array.astype(np.float64) for array in values]).astype(np.float32)


def _function(name: str, formula: Formula, meaning: str = "", use: ScratchUse = ON_A_910) -> Function:
    instruction = Instruction(f"adv.{name}", FLOATS, _precisely(formula))

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _run(instruction, use, count, temp_buffer, dst, src=src)

    return published(call, name, f"dst = {meaning or name + '(src)'}, for `count` elements or all of src.")


def _one_by_one(function: Callable[[float], float]) -> Formula:
    return lambda x: np.fromiter(map(function, x.tolist()), np.float64, x.size)


def _lgamma(x: float) -> float:
    return math.inf if x <= 0 and x.is_integer() else math.lgamma(x)


def _digamma(x: Array) -> Array:
    # Reflect to the positive side, step up by ten, and there the asymptotic series is exact to float32.
    positive = np.where(x <= 0, 1 - x, x)
    far = positive + 10
    series = np.log(far) - 0.5 / far - np.polyval([-1 / 240, 1 / 252, -1 / 120, 1 / 12, 0], far**-2)
    result = series - sum(1 / (positive + step) for step in range(10))
    reflected = np.where(x % 1 == 0, np.nan, result - np.pi / np.tan(np.pi * (x % 1)))
    return np.select([x == 0, x < 0], [np.copysign(np.inf, -x), reflected], result)


sin, cos, tan = _function("sin", np.sin), _function("cos", np.cos), _function("tan", np.tan)
asin, acos, atan = _function("asin", np.arcsin), _function("acos", np.arccos), _function("atan", np.arctan)
sinh, cosh, tanh = _function("sinh", np.sinh), _function("cosh", np.cosh), _function("tanh", np.tanh)
asinh, acosh, atanh = _function("asinh", np.arcsinh), _function("acosh", np.arccosh), _function("atanh", np.arctanh)
ceil, floor = _function("ceil", np.ceil, use=_FOR_HALVES), _function("floor", np.floor, use=_FOR_HALVES)
trunc = _function("trunc", np.trunc, use=_FOR_HALVES)
round = _function("round", np.rint, "the nearest whole number, ties to even", _FOR_HALVES)
frac = _function("frac", lambda x: x - np.trunc(x), "src - trunc(src)", _FOR_HALVES)
sign = _function("sign", np.sign)
log = _function("log", np.log, "the natural logarithm of src", _NEVER)
erf, erfc = _function("erf", _one_by_one(math.erf)), _function("erfc", _one_by_one(math.erfc))
lgamma = _function("lgamma", _one_by_one(_lgamma), use=ALWAYS)
digamma = _function("digamma", _digamma, use=ScratchUse(on_950=(2,)))


def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: int,
    taylor_expand_level: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = e ** src. Above level 0, the fraction's share comes from a Taylor series of that degree."""
    degree = whole_number(taylor_expand_level, "adv.exp's taylor_expand_level", 0, 255)

    def expanded(x: Array) -> Array:
        fraction = np.nan_to_num(x % 1)
        series = np.polyval([1 / math.factorial(power) for power in range(degree, -1, -1)], fraction)
        return np.exp(np.floor(x)) * series

    instruction = Instruction("adv.exp", FLOATS, _precisely(expanded if degree else np.exp))
    _run(instruction, ALWAYS if degree else _NEVER, count, temp_buffer, dst, src=src)


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind == "f":
        return _precisely(np.power)(base, exponent)
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, base ** (np.abs(exponent) & 0x7FFFFFFF))


_POWER = Instruction("adv.power", Types("float16 float32 int32"), _power)
_XOR = Instruction("adv.xor", Types("int16 uint16"), np.bitwise_xor)
_AXPY = Instruction("adv.axpy", Types("float16 float32 float16>float32"), lambda x, a, y: x * a + y, reads_dst=True)


def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = src0 ** src1"""
    _run(_POWER, ON_A_910, count, temp_buffer, dst, src0=src0, src1=src1)


def xor(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = src0 ^ src1"""
    _run(_XOR, ON_A_910, count, temp_buffer, dst, src0=src0, src1=src1)


def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst += src * scalar"""
    _run(_AXPY, _FOR_HALVES, count, temp_buffer, dst, scalar, src=src)


def swiglu(
    dst_tensor: LocalTensor,
    src_tensor0: LocalTensor,
    src_tensor1: LocalTensor,
    scalar_value: float = 1.0,
    shared_tmp_buffer: LocalTensor | None = None,
    cal_count: int | None = None,
) -> None:
    """dst = src0 * src1 / (1 + e ** (-scalar_value * src1))."""
    gated = _precisely(lambda value, gate: value * gate / (1 + np.exp(-scalar_value * gate)))
    instruction = Instruction("adv.swiglu", FLOATS, gated)
    _run(instruction, _FOR_HALVES, cal_count, shared_tmp_buffer, dst_tensor, src0=src_tensor0, src1=src_tensor1)
