"""PyPTO's typed arithmetic.

A Python number is a compile-time constant, and folds as in Python. A NumPy scalar is a run-time value, and a NumPy
vector is one such value for each thread of a group that runs in lockstep. NumPy's float64 is also a Python float, so
PyPTO takes it for a constant. A `Chosen` number is a run-time value that plain Python can still use as its own.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np

from pyshmem.device.pypto._hazards import ignored
from pyshmem.errors import InvalidArgument, KernelError, WrongType
from pyshmem.location.whereabouts import RUNNING_AGENT

__tracebackhide__ = True

THREADS: ContextVar[Any] = ContextVar("threads", default=None)  # those in lockstep, while a SIMT function runs
TYPED = (np.ndarray, np.generic)
NUMBERS = (int, float, *TYPED)
_INT32, _INT64, _FP32 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float32)
_SMALL = 5e-4  # six decimals give any larger constant to within a thousandth


class Unset:
    """What a SIMT function's variable holds until it is assigned."""

    def __repr__(self) -> str:
        return "a variable that has no value yet"


UNSET = Unset()


class _LikeNumpy:
    """A Python number that also has the methods of the NumPy scalar that it stands for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(unprinted(self), name)


class Constant(_LikeNumpy):
    """A Python number that has been given a type. It takes that type when it meets a run-time value."""

    dtype: np.dtype[Any]

    def __neg__(self: Any) -> Any:
        return with_type(-self.real, self.dtype)

    def __abs__(self: Any) -> Any:
        return with_type(abs(self.real), self.dtype)

    def __invert__(self: Any) -> Any:
        return with_type((~unprinted(self)).item(), self.dtype)


class _Integer(Constant, int):
    pass


class _Float(Constant, float):
    pass


class Chosen(_LikeNumpy):
    """One of several constants, which a run-time condition or index has picked. It keeps its exact value."""

    def __neg__(self: Any) -> Any:
        return as_chosen(-self.real)

    def __abs__(self: Any) -> Any:
        return as_chosen(abs(self.real))

    def __invert__(self: Any) -> Any:
        return as_chosen(~self.real)


class _ChosenInteger(Chosen, int):
    pass


class _ChosenFloat(Chosen, float):
    dtype = _FP32


class _ChosenBool(Chosen, int):
    dtype = np.dtype(np.bool_)

    def __repr__(self) -> str:
        return repr(bool(self))


_CHOSEN = {int: _ChosenInteger, float: _ChosenFloat, bool: _ChosenBool}
_MARKED = frozenset({_Integer, _Float, np.float64, *_CHOSEN.values()})
_NOT_NUMPY = frozenset({_Integer, _Float, *_CHOSEN, *_CHOSEN.values()})
_RUNTIME = (*TYPED, Chosen)


def with_type(value: Any, dtype: np.dtype[Any]) -> Any:
    """As `converted`, but a constant stays one."""
    if is_runtime(value):
        return converted(value, dtype)
    result = converted(unprinted(value), dtype)
    constant = _Float(value) if is_float(dtype) else _Integer(result)
    constant.dtype = dtype
    return constant


def is_runtime(value: Any) -> bool:
    return isinstance(value, _RUNTIME) and type(value) is not np.float64


def is_too_wide(value: Any) -> bool:
    """Only Python can compute with such a number, so it never becomes a run-time value."""
    return type(value) is int and not -(2**63) <= value < 2**64


def is_tiny(value: Any) -> bool:
    """Whether six decimals may be too few for a constant."""
    return bool(-_SMALL < value < _SMALL and value)


def as_chosen(value: Any) -> Any:
    kind = _CHOSEN.get(type(value))
    if kind is None:
        return runtime(value) if isinstance(value, Constant) else value
    return value if is_too_wide(value) else kind(value)


def chosen(condition: Any, value: Any) -> Any:
    """What a run-time condition has chosen is no constant."""
    return as_chosen(value) if is_runtime(condition) else value


def as_bool(value: Any) -> Any:
    """No class can derive from bool, so `is True` and `isinstance` need the real one."""
    return bool(value) if type(value) is _ChosenBool else value


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


@lru_cache(maxsize=1024)
def _wide_integer(value: int) -> Any:
    if not -(2**63) <= value < 2**64:
        raise InvalidArgument(f"the constant {value} does not fit 64 bits")
    return np.int64(value) if value < 2**63 else np.uint64(value)


def runtime(value: Any) -> Any:
    """A constant as a run-time value: an int is 64 bits wide, and a float 32. Anything else stays as it is."""
    kind = type(value)
    if kind not in _NOT_NUMPY:
        return value
    if kind is int or kind is _ChosenInteger:
        return _wide_integer(value.real)
    if is_tiny(value):
        _require_printable(value.real)
    if kind is float:
        return np.float32(value)
    return np.bool_(value) if kind is bool else value.dtype.type(value.real)


def _require_printable(value: float) -> None:
    if abs(round(value, 6) - value) > abs(value) / 1000 and RUNNING_AGENT.get() is not None:
        instead = f"keeps only six decimals, which gives {value:f}; pass the number as an argument of the kernel"
        ignored(f"the constant {value:g}", instead)


def unprinted(value: Any) -> Any:
    """As `typed`, for a constant that does not reach the generated code at this point."""
    if type(value) in (float, _Float, _ChosenFloat):
        return getattr(value, "dtype", _FP32).type(value.real)
    return typed(value)


def typed(value: Any) -> Any:
    if type(value) in _NOT_NUMPY:
        return runtime(value)
    if isinstance(value, TYPED):
        return value
    if not isinstance(value, int | float):
        raise WrongType(f"a number is needed here, not {value!r}")
    return runtime(int(value))


def converted(value: Any, dtype: np.dtype[Any]) -> Any:
    """As C converts: integers wrap, and a float loses its fraction."""
    value = typed(value)
    if value.dtype == dtype:
        return value
    if dtype.kind == "u" and dtype.itemsize < 8 and is_float(value.dtype):
        value = value.astype(np.int64)
    return value.astype(dtype)


@cache
def common_type(left: np.dtype[Any], right: np.dtype[Any]) -> np.dtype[Any]:
    """The wider type, or the left on a tie. An integer with a float gives float32."""
    if is_float(left) != is_float(right):
        return _FP32
    return right if right.itemsize > left.itemsize or left.kind == "b" else left


def promoted(*values: Any) -> list[Any]:
    operands = [typed(value) for value in values]
    dtype = reduce(common_type, [operand.dtype for operand in operands])
    return [operand if operand.dtype == dtype else operand.astype(dtype) for operand in operands]


def culprit(wrong: Any) -> tuple[str, Callable[[Any], Any]] | None:
    """If an active thread, or the core, meets a condition: who, and a function that picks its part of a value."""
    threads = THREADS.get()
    if threads is None:
        return ("the kernel", lambda value: value) if wrong else None
    lanes = np.flatnonzero(threads.mask & wrong)
    if not lanes.size:
        return None
    lane = lanes[0]
    return threads.block.name_of(threads.ids[lane]), lambda value: value[lane] if np.ndim(value) else value


def _true_divide(left: Any, right: Any) -> Any:
    return left / right if is_float(left.dtype) else left.astype(_FP32) / right.astype(_FP32)


def _remainder(left: Any, right: Any) -> Any:
    if not is_float(left.dtype) and not right.all() and (found := culprit(right == 0)):
        raise KernelError(f"{found[0]} divides an integer by zero")
    return np.fmod(left, right)


def _quotient(left: Any, right: Any) -> Any:
    if not is_float(left.dtype):
        return (left - _remainder(left, right)) // right
    exact = left / right
    whole = np.trunc(exact)
    if RUNNING_AGENT.get() is not None and culprit(abs(whole) < abs(exact)):
        ignored("the rounding of `//` on floats", "makes it a plain division, which keeps the fraction")
    return whole


def _folded_with_type(folded: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    result = folded(left, right)
    if isinstance(result, bool | np.bool_):
        return bool(result)
    if not (isinstance(left, Constant) or isinstance(right, Constant)):
        return result
    dtype = common_type(unprinted(left).dtype, unprinted(right).dtype)
    if isinstance(result, float):
        return with_type(result, dtype if is_float(dtype) else _FP32)
    return with_type(result % 2**64 if is_too_wide(result) else result, _INT32 if dtype.kind == "b" else dtype)


def _python_may_compute(folded: Callable[[Any, Any], Any], left: Any, right: Any) -> bool:
    """For a chosen number and another Python number: whether C agrees, short of an overflow, or has no answer."""
    if isinstance(left, Constant) or isinstance(right, Constant):
        return False
    if folded is operator.pow or is_too_wide(left) or is_too_wide(right):
        return True
    if isinstance(left, float) or isinstance(right, float) or folded is operator.truediv:
        return False
    return folded not in (operator.floordiv, operator.mod) or (left >= 0 and right > 0)


def _binary(folded: Callable[[Any, Any], Any], at_run_time: Any = None, takes: str = "numbers") -> Callable[..., Any]:
    compute = at_run_time or folded

    def operate(left: Any, right: Any) -> Any:
        if type(left) in _MARKED or type(right) in _MARKED:
            if isinstance(left, int | float) and isinstance(right, int | float):
                if not (isinstance(left, Chosen) or isinstance(right, Chosen)):
                    with suppress(ArithmeticError):  # PyPTO leaves that to run time
                        return _folded_with_type(folded, left, right)
                elif _python_may_compute(folded, left, right):
                    return as_chosen(folded(as_bool(left), as_bool(right)))
                else:
                    result = operate(runtime(left), runtime(right))
                    return _ChosenBool(result) if type(result) is np.bool_ else result
        elif not (isinstance(left, TYPED) or isinstance(right, TYPED)):
            return folded(left, right)
        if not (isinstance(left, NUMBERS) and isinstance(right, NUMBERS)):
            return folded(left, right)  # a pointer, or a list
        left, right = typed(left), typed(right)
        dtype = common_type(left.dtype, right.dtype)
        if dtype.kind == "b" and takes == "numbers":
            dtype = _INT32
        elif takes == "bits" and is_float(dtype):
            raise WrongType(f"a bit operation needs integers, not {left.dtype} and {right.dtype}")
        return compute(
            left if left.dtype is dtype else left.astype(dtype), right if right.dtype is dtype else right.astype(dtype)
        )

    return operate


# By the names of their AST nodes.
OPERATORS = {
    "Add": _binary(operator.add),
    "Sub": _binary(operator.sub),
    "Mult": _binary(operator.mul),
    "Div": _binary(operator.truediv, _true_divide),
    "FloorDiv": _binary(operator.floordiv, _quotient),
    "Mod": _binary(operator.mod, _remainder),
    "Pow": _binary(operator.pow),
    "LShift": _binary(operator.lshift, takes="bits"),
    "RShift": _binary(operator.rshift, takes="bits"),
    "BitAnd": _binary(operator.and_, takes="bits"),
    "BitOr": _binary(operator.or_, takes="bits"),
    "BitXor": _binary(operator.xor, takes="bits"),
    "Eq": _binary(operator.eq),
    "NotEq": _binary(operator.ne),
    "Lt": _binary(operator.lt),
    "LtE": _binary(operator.le),
    "Gt": _binary(operator.gt),
    "GtE": _binary(operator.ge),
}
_smaller, _larger = _binary(min, np.fmin), _binary(max, np.fmax)


def smallest(*values: Any) -> Any:
    """The least of some scalars. A NaN counts only if all are."""
    return reduce(_smaller, values[0] if len(values) == 1 else values)


def largest(*values: Any) -> Any:
    """The greatest of some scalars. A NaN counts only if all are."""
    return reduce(_larger, values[0] if len(values) == 1 else values)


def truth(value: Any) -> Any:
    """A bool, or a vector of them if threads may disagree."""
    if type(value) is np.ndarray:
        return value if value.dtype.kind == "b" else value != 0
    if value is UNSET:
        typed(value)
    return bool(value)


def logical(value: Any) -> Any:
    """The result of `and` or `or`. On numbers it is true or false, as in C, and not one of the operands."""
    if type(value) in (np.ndarray, np.bool_):
        return value != 0
    return chosen(value, bool(value)) if isinstance(value, NUMBERS) else value


def negation(value: Any) -> Any:
    holds = truth(value)
    if type(holds) is not bool:
        return ~holds
    return chosen(value, not holds)
