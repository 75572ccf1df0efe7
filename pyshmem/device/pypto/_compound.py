"""Calls that stand for other calls: sequences of them, and the names of single forms."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pyshmem.base.naming import published
from pyshmem.base.pipes import V
from pyshmem.device.pypto import _arithmetic
from pyshmem.device.pypto._arithmetic import add, cast, mul, relu, sub
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import RoundMode, data_type
from pyshmem.device.pypto.system import mutex_lock, mutex_unlock
from pyshmem.errors import WrongType

__tracebackhide__ = True

# PyPTO issues these one after another, so each step rounds, and `lhs` is overwritten.
_OUT, _LHS, _RHS = range(3)
_FUSED: dict[str, tuple[str, list[tuple[Any, ...]]]] = {
    "add_relu": ("relu(lhs + rhs)", [(add, _LHS, _LHS, _RHS), (relu, _OUT, _LHS)]),
    "sub_relu": ("relu(lhs - rhs)", [(sub, _LHS, _LHS, _RHS), (relu, _OUT, _LHS)]),
    "mul_add_dst": ("lhs * rhs + out", [(mul, _LHS, _LHS, _RHS), (add, _OUT, _LHS, _OUT)]),
    "fused_mul_add": ("lhs * out + rhs", [(mul, _LHS, _LHS, _OUT), (add, _OUT, _LHS, _RHS)]),
    "fused_mul_add_relu": (
        "relu(lhs * out + rhs)",
        [(mul, _LHS, _LHS, _OUT), (add, _LHS, _LHS, _RHS), (relu, _OUT, _LHS)],
    ),
}
_THEN_CAST: dict[str, tuple[str, list[tuple[Any, ...]]]] = {
    "add_relu_cast": ("relu(lhs + rhs)", [(add, _LHS, _LHS, _RHS), (relu, _LHS, _LHS)]),
    "sub_relu_cast": ("relu(lhs - rhs)", [(sub, _LHS, _LHS, _RHS), (relu, _LHS, _LHS)]),
    "mul_cast": ("lhs * rhs", [(mul, _LHS, _LHS, _RHS)]),
}


def _run(call: str, steps: list[tuple[Any, ...]], *operands: Any) -> None:
    for at, (step, *roles) in enumerate(steps):
        if at:
            kernel_core(call).pipe_barrier(V)
        step(*(operands[role] for role in roles))


def _fused(call: str) -> Callable[..., None]:
    formula, steps = _FUSED[call]

    def operate(out: Tile, lhs: Tile, rhs: Any) -> None:
        _run(call, steps, out, lhs, rhs)

    return published(operate, call, f"`out = {formula}`. `lhs` is overwritten.")


def _then_cast(call: str) -> Callable[..., None]:
    formula, steps = _THEN_CAST[call]

    def operate(out: Tile, lhs: Tile, rhs: Tile, *, target_type: Any, mode: RoundMode = RoundMode.CAST_ROUND) -> None:
        if data_type(target_type) is not tile_in(out, f"{call}'s destination").dtype:
            raise WrongType(f"{call}'s target_type is {target_type}, but its destination is {out!r}")
        _run(call, [*steps, (partial(cast, mode=mode), _OUT, _LHS)], out, lhs, rhs)

    return published(operate, call, f"`out = cast({formula})`. `lhs` is overwritten.")


def _form(call: str, general: str, **options: int) -> Callable[..., None]:
    def operate(out: Tile, src: Tile, other: Any) -> None:
        getattr(_arithmetic, general)(out, src, other, **options)

    return published(operate, call, f"`{general}`" + "".join(f" with `{key}={options[key]}`" for key in options) + ".")


add_relu, sub_relu, mul_add_dst, fused_mul_add, fused_mul_add_relu = map(_fused, _FUSED)
add_relu_cast, sub_relu_cast, mul_cast = map(_then_cast, _THEN_CAST)

# PyPTO's compiler also takes the names of its own instructions.
_WITH_SCALAR = {"adds": "add", "subs": "sub", "muls": "mul", "divs": "div", "maxs": "maximum", "mins": "minimum"}
_WITH_SCALAR |= {"ands": "and_", "shls": "shl", "shrs": "shr"}
_ALONG = {"max": "maximum", "min": "minimum"} | {name: name for name in _arithmetic.__all__ if "expand_" in name}
_ALONG |= {name: name for name in ("sum", "argmax", "argmin")}
_FORMS = {name: _form(name, general) for name, general in _WITH_SCALAR.items()} | {
    f"{axis}_{name}": _form(f"{axis}_{name}", general, dim=dim)
    for dim, axis in enumerate(("row", "col"))
    for name, general in _ALONG.items()
}
globals().update(_FORMS)
mutex = SimpleNamespace(mutex_lock=mutex_lock, mutex_unlock=mutex_unlock)

if not TYPE_CHECKING:  # type checkers cannot read a computed list, and take every public name without one
    __all__ = [*_FUSED, *_THEN_CAST, *_FORMS, "mutex"]
