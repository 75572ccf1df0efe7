"""Stopping at the instruction that makes a NaN or an infinity, or that saturates."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.pipes import FIX, M, V
from pyshmem.errors import ValueTrap
from pyshmem.events.kinds import Access
from pyshmem.location.excuses import is_excused
from pyshmem.location.frames import user_site
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.pointers import copy
from pyshmem.values.operands import Array, element_text, is_float, is_scalar_load, is_usable, operands_of
from pyshmem.values.rerun import Rerun, made_finite

__tracebackhide__ = True
_COMPUTING = (V, M, FIX)
_ORDINARY = (0.5, 2.0)  # every function takes one of these
_MAKES = {"nan": "makes a NaN from ordinary numbers", "inf": "makes an infinity from finite numbers"}
_CASTS = "casts a NaN to an integer"


class _Hit(NamedTuple):
    kind: str
    deed: str
    lanes: Array  # a truth for each element of the result


class _LoadedNan:
    """Whether a core's scalar unit has loaded a NaN. If not, it has itself made any that it holds."""

    is_so = False


class Trap:
    """It runs each instruction on copies first, so one that it stops has not yet overwritten its operands."""

    def __init__(self, kinds: str) -> None:
        self._kinds = kinds.split(",")

    def before(self, event: Access) -> Callable[[bool], None] | None:
        action = event.action
        if action is copy:
            return None
        if not event.writes:
            return (lambda _: _note_load(event)) if is_scalar_load(event) else None
        if event.pipe in _COMPUTING or isinstance(action, Accumulate) or hasattr(action, "as_one"):
            operands = operands_of(event)
            regions = operands + event.writes
            if operands and any(region.dtype.is_float() for region in regions) and all(map(is_usable, regions)):
                with np.errstate(all="ignore"):
                    self._judge(event, Rerun(event))
        return None

    def judge_scalar(self, expression: str, operands: tuple[float, ...], result: float) -> None:
        """A kernel's own arithmetic has given a float that is not finite, or an int for a NaN."""
        if isinstance(result, int):
            kind, deed = "nan", _CASTS
        elif result != result and not np.isnan(operands).any():
            kind, deed = "nan", _MAKES["nan"]
        elif np.isfinite(operands).all():
            kind, deed = "inf", _MAKES["inf"]
        else:
            return
        if self._stops_at(kind):
            raise _trapped(kind, f"scalar arithmetic {deed}: {expression} gives {result}")

    def _stops_at(self, kind: str) -> bool:
        return kind in self._kinds and not ((site := user_site()) and is_excused(kind, site))

    def _judge(self, event: Access, rerun: Rerun) -> None:
        results = rerun.run(rerun.operands) or []
        for at, result in enumerate(results):
            if is_float(result) and np.abs(result).max(initial=0) < _limits(result.dtype)[1]:  # the usual case
                continue
            for hit in self._hits(event, rerun, results, at):
                if hit.lanes.any() and self._stops_at(hit.kind):
                    raise _trapped(hit.kind, _described(event, rerun, at, result, hit))

    def _hits(self, event: Access, rerun: Rerun, results: list[Array], at: int) -> Iterator[_Hit]:
        result = results[at]
        if not is_float(result):
            if "nan" in self._kinds and (source := _cast_from(rerun, results, at)) is not None:
                yield _Hit("nan", _CASTS, _per_element(np.isnan(source), result) if is_float(source) else result[:0])
        elif not np.isfinite(result).all():
            if "nan" in self._kinds:
                has_made_scalar = any(x != x for x in rerun.scalars) and not event.agent.state(_LoadedNan).is_so
                yield _Hit("nan", _MAKES["nan"], _made(rerun, at, result, np.isnan, has_made_scalar))
            if "inf" in self._kinds:
                yield _Hit("inf", _MAKES["inf"], _made(rerun, at, result, np.isinf, False))
        if "overflow" in self._kinds:
            yield _Hit("overflow", f"saturates {result.dtype}", _saturated(rerun, results, at))


def _note_load(event: Access) -> None:
    if isinstance(event.result, float) and event.result != event.result:
        event.agent.state(_LoadedNan).is_so = True


def _made(rerun: Rerun, at: int, result: Array, is_special: Any, blames_scalar: bool) -> Array:
    """The special results that come neither from a special operand, nor from a constant such as a padding value."""
    made: Array = is_special(result)
    if not made.any():
        return made
    if is_special is np.isinf:
        tamed = list(map(made_finite, rerun.operands))
    else:  # inf - inf is made here
        tamed = [np.where(x != x, x.dtype.type(1), x) for x in rerun.operands]
    made &= is_special((rerun.run(tamed) or {at: result})[at])
    if blames_scalar or not made.any():
        return made
    constant, has_floats = made, any(map(is_float, tamed))  # beside floats, integers are masks and indices
    for number in _ORDINARY:
        ordinary = [np.full_like(x, number) if is_float(x) or not has_floats else x for x in tamed]
        constant = constant & is_special((rerun.run(ordinary) or {at: result})[at])
    return made & ~constant


def _cast_from(rerun: Rerun, results: list[Array], at: int) -> Array | None:
    """The operand that a result is a conversion of, lane by lane. Two int4 lanes share a byte."""
    result, operands = results[at], rerun.operands
    sizes = result.size, result.size * (2 if result.dtype == np.uint8 else 1)
    candidates = [x for x in (operands if len(results) == 1 else operands[at : at + 1]) if x.size in sizes]
    if not candidates or candidates[0].dtype == result.dtype:
        return None
    source = candidates[0].reshape(-1)
    for other in candidates[1:]:
        if is_float(other) and other.size == source.size:
            source = np.where(np.isnan(other.reshape(-1)), np.nan, source)
    return source


def _per_element(lanes: Array, result: Array) -> Array:
    return np.asarray(lanes.reshape(result.size, -1).any(axis=1)) if result.size else lanes


def _saturated(rerun: Rerun, results: list[Array], at: int) -> Array:
    """The results that are at their type's limit, though they should lie beyond it."""
    result, source = results[at], _cast_from(rerun, results, at)
    if not is_float(result) and (source is None or result.dtype.kind not in "iu"):  # integer arithmetic wraps
        return result[:0]
    if source is not None and source.size != result.size:
        return _per_element((source >= 8) | (source <= -9), result)
    low, high, step = _limits(result.dtype)
    values = result.astype(np.float64)
    at_limit: Array = (values == low) | (values == high)
    if not at_limit.any():
        return at_limit

    def with_first_times(factor: float) -> Array:
        first, *others = rerun.operands
        scaled = (first.astype(np.float64) * factor).astype(first.dtype)
        return (rerun.run([scaled, *others]) or results)[at].astype(np.float64)

    # An instruction may scale or sum before it saturates. Half of its operand shows where it would have got to.
    half, none = with_first_times(0.5), with_first_times(0)
    beyond = (2 * half - none > high + 2 * step) | (2 * half - none < low - 2 * step)
    if source is not None and len(rerun.operands) == 1:
        exact = source.astype(np.float64)
        is_unscaled = np.abs(half - np.clip(exact / 2, low, high)) <= 2 * step
        beyond |= is_unscaled & ((exact >= high + step) | (exact <= low - step))
    return at_limit & beyond  # type: ignore[no-any-return]


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[float, float, float]:
    """A type's least and largest number, and how far beyond them a number must be for no rounding to bring it back."""
    if dtype.kind in "iu":
        return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max), 1
    finfo: Any = np.finfo
    if dtype.name not in ("float16", "float32", "float64"):
        from ml_dtypes import finfo
    limits = finfo(dtype)
    return float(limits.min), float(limits.max), float(limits.max) * float(limits.eps) / 4


def _described(event: Access, rerun: Rerun, at: int, result: Array, hit: _Hit) -> str:
    lane, count, regions = int(hit.lanes.argmax()), int(hit.lanes.sum()), operands_of(event)
    others = f" and {count - 1} more" if count > 1 else ""
    lines = [f"{event.call} {hit.deed}, in lane {lane}{others} of {result.size}"]
    if site := user_site():
        lines.append(f"    {site.text}")
    for operand, position, is_one_of_several in rerun.sources(at, lane, result[lane]):
        value, among = rerun.operands[operand].flat[position], ", among others" * is_one_of_several
        lines.append(f"  operand {value!s}, from {element_text(regions[operand], position)}{among}")
    lines += [f"  scalar {scalar!s}" for scalar in rerun.scalars]
    lines.append(f"  result {result[lane]!s}, for {element_text(event.writes[at], lane)}")
    return "\n".join(lines)


def _trapped(kind: str, message: str) -> ValueTrap:
    fix = f"if that is meant, or happens only in padding, end the line with the comment `pyshmem: ignore[{kind}]`"
    return ValueTrap(message, fix=fix)
