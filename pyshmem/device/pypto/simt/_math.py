"""Each thread's arithmetic. Real functions are computed in float64, and rounded once to their operands' type."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pyshmem.base.naming import published
from pyshmem.device._values.rounding import TO_WHOLE
from pyshmem.device.pypto._arithmetic import rounded
from pyshmem.device.pypto._scalars import converted, is_float, largest, promoted, smallest, typed
from pyshmem.device.pypto._threads import running_threads
from pyshmem.device.pypto._types import RoundMode, data_type, require_member
from pyshmem.errors import WrongType

__tracebackhide__ = True

Formula = Callable[..., Any]


def _each(function: Callable[[float], float], at_poles: float = math.nan) -> Formula:
    def guarded(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.inf
        except ValueError:
            return at_poles

    return np.vectorize(guarded, otypes=[np.float64])


def _normal_quantile(p: float) -> float:
    from statistics import NormalDist

    return math.copysign(math.inf, p - 0.5) if p in (0, 1) else NormalDist().inv_cdf(p)


def _norm(*parts: Any) -> Any:
    return np.sqrt(sum(part * part for part in parts))


def _fma(x: Any, y: Any, z: Any) -> Any:
    return x * y + z


def _inverse_norm(*parts: Any) -> Any:
    return 1 / _norm(*parts)


_erfc, _quantile = _each(math.erfc), _each(_normal_quantile)
_AS_IN_NUMPY = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh rint floor ceil trunc"
# By the number of operands.
_REAL: dict[int, dict[str, Formula]] = {
    1: {
        **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
        **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
        "round": TO_WHOLE[RoundMode.CAST_ROUND],
        "nearbyint": np.rint,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "rcbrt": lambda x: 1 / np.cbrt(x),
        "rcp": np.reciprocal,
        "exp10": lambda x: 10**x,
        "logb": lambda x: np.floor(np.log2(np.abs(x))),
        "sinpi": lambda x: np.where(x % 1 == 0, 0 * x, np.sin(np.pi * (x % 2))),
        "cospi": lambda x: np.where(x % 1 == 0.5, 0, np.cos(np.pi * (x % 2))),
        "tanpi": lambda x: np.tan(np.pi * (x % 1)),
        "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
        "erf": _each(math.erf),
        "erfc": _erfc,
        "erfinv": lambda x: _quantile((x + 1) / 2) / math.sqrt(2),
        "erfcinv": lambda x: -_quantile(x / 2) / math.sqrt(2),
        "normcdf": lambda x: _erfc(-x / math.sqrt(2)) / 2,
        "normcdfinv": _quantile,
        "tgamma": _each(math.gamma),
        "lgamma": _each(math.lgamma, math.inf),
    },
    2: {
        **{name: getattr(np, name) for name in ("fmod", "hypot", "copysign", "fmin", "fmax")},
        "pow": np.power,
        "atan2": np.arctan2,
        "rhypot": lambda x, y: 1 / np.hypot(x, y),
        "fdim": lambda x, y: np.maximum(x - y, 0),
        "fdivide": np.divide,
        "remainder": lambda x, y: np.where(np.isinf(y) & np.isfinite(x), x, x - y * np.rint(x / y)),
        "ldexp": lambda x, n: x * 2**n,
        "scalbn": lambda x, n: x * 2**n,
    },
    3: {"fma": _fma, "norm3d": _norm, "rnorm3d": _inverse_norm},
    4: {"norm4d": _norm, "rnorm4d": _inverse_norm},
}


def _real(formula: Formula) -> Formula:
    def compute(*operands: Any) -> Any:
        dtype = operands[0].dtype if is_float(operands[0].dtype) else np.dtype(np.float32)
        return np.asarray(formula(*(operand.astype(np.float64) for operand in operands))).astype(dtype)

    return compute


def _bits(value: Any) -> Any:
    """The bits of each integer, the highest first."""
    if value.dtype.kind not in "iu":
        raise WrongType(f"counting bits needs an integer, not a {value.dtype}", fix="use pl.simt.bitcast")
    return value[..., None] >> np.arange(8 * value.itemsize - 1, -1, -1).astype(value.dtype) & 1


def _reversed_bits(value: Any) -> Any:
    return (_bits(value) << np.arange(8 * value.itemsize).astype(value.dtype)).sum(axis=-1, dtype=value.dtype)


def _leading_zeros(value: Any) -> Any:
    return (_bits(value).cumsum(axis=-1) == 0).sum(axis=-1, dtype=np.int32)


def _high_half(left: Any, right: Any) -> Any:
    if left.dtype.kind not in "iu":
        raise WrongType(f"mul_hi needs integers, not {left.dtype}")
    return np.asarray(np.multiply(left.astype(object), right.astype(object), dtype=object) >> 8 * left.itemsize).astype(
        left.dtype
    )


_EXACT: dict[int, dict[str, Formula]] = {
    1: {
        **{name: getattr(np, name) for name in ("abs", "isnan", "isinf", "isfinite", "signbit")},
        "popcount": lambda x: _bits(x).sum(axis=-1, dtype=np.int32),
        "clz": _leading_zeros,
        "ffs": lambda x: np.where(x == 0, 0, _leading_zeros(_reversed_bits(x)) + 1),
        "brev": _reversed_bits,
    },
    2: {"min": smallest, "max": largest, "mul_hi": _high_half, "nextafter": np.nextafter},
}


def _function(name: str, arity: int, formula: Formula) -> Formula:
    def function(*operands: Any) -> Any:
        running_threads(f"pl.simt.{name}")
        if len(operands) != arity:
            raise WrongType(f"pl.simt.{name} takes {arity} operands, but is given {len(operands)}")
        return np.asarray(formula(*promoted(*operands)))[()]

    return published(function, name)


_FUNCTIONS = {
    name: _function(name, arity, _real(formula) if table is _REAL else formula)
    for table in (_REAL, _EXACT)
    for arity, formulas in table.items()
    for name, formula in formulas.items()
}
__all__ = ["cast", "bitcast"]
__all__ += _FUNCTIONS


def __getattr__(name: str) -> Formula:
    if name not in _FUNCTIONS:
        raise AttributeError(name)
    return _FUNCTIONS[name]


def cast(value: Any, dtype: Any, mode: RoundMode = RoundMode.CAST_NONE) -> Any:
    """By default, a float becomes an integer by truncation and a narrower float by rounding to even."""
    running_threads("pl.simt.cast")
    require_member(RoundMode, mode, "pl.simt.cast's mode")
    value, target = typed(value), data_type(dtype)
    is_usual = mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT)
    if not (is_float(value.dtype) or target.is_float()) or (target.is_float() and is_usual):
        return converted(value, target.dtype)
    rounding = RoundMode.CAST_TRUNC if mode is RoundMode.CAST_NONE else mode
    return rounded(value.ravel(), target, rounding).reshape(value.shape)[()]


def bitcast(value: Any, dtype: Any) -> Any:
    """The same bits, as another type of the same width."""
    running_threads("pl.simt.bitcast")
    value, target = typed(value), data_type(dtype)
    if value.itemsize != target.itemsize:
        raise WrongType(f"pl.simt.bitcast needs types of one width, not {value.dtype} and {target}")
    return np.asarray(value).view(target.dtype)[()]
