"""What all lane-by-lane instructions share, so that each is declared by its types and its formula."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from operator import attrgetter
from typing import Any, Protocol

import numpy as np

from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX
from pyshmem.base.naming import published
from pyshmem.device._lane_loops import HALF_OPERATIONS, HalfArithmetic
from pyshmem.device._values.rounding import Array, wide
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.device.asc._vector.lanes import REPEAT, USUAL, MaskEffect, lanes_of
from pyshmem.device.asc._vector.layouts import Formula, Operand, Strides, strides_of
from pyshmem.device.asc._vector.mask_effects import WITH_SCALAR
from pyshmem.device.asc._vector.operands import CountForm, HoldingScalar, Types, in_ub, meet, run, scalar_of
from pyshmem.device.asc._vector.overlap import accumulating, feeds_back
from pyshmem.device.asc._vector.params import BinaryRepeatParams, UnaryRepeatParams, params_of
from pyshmem.memory.access import Action
from pyshmem.memory.dtypes import DataType, float16, float32
from pyshmem.memory.halves import narrow
from pyshmem.memory.pointers import Pointer, Region

MASK_FORM = "mask repeat_times repeat_params is_set_mask=True"
USUAL_FORMS = Forms("count", MASK_FORM, "count is_set_mask:flag")
_FIELDS = {kind: attrgetter(*kind.__match_args__) for kind in (UnaryRepeatParams, BinaryRepeatParams)}


class Unary(Protocol):
    def __call__(self, dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None: ...


class Binary(Protocol):
    def __call__(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *form: Any, **named: Any) -> None: ...


class WithScalar(Protocol):
    def __call__(self, dst: LocalTensor, src: LocalTensor, scalar: Any, *form: Any, **named: Any) -> None: ...


def repeat_strides(call: str, form: Arguments, roles: Sequence[str]) -> Sequence[Strides | None]:
    """The strides of the operands in `roles`, each of which is dst, src, src0 or src1. A count form has none."""
    if "repeat_params" not in form:
        return [None] * len(roles)
    kind = UnaryRepeatParams if "src" in roles else BinaryRepeatParams
    params = params_of(call, form["repeat_params"], kind)
    return _checked_strides(call, kind, tuple(roles), *_FIELDS[kind](params))


@lru_cache(maxsize=256, typed=True)
def _checked_strides(call: str, kind: type, roles: tuple[str, ...], *fields: Any) -> list[Strides]:
    params, most = kind(*fields), UINT16_MAX if kind is UnaryRepeatParams else UINT8_MAX
    return [strides_of(call, params, f"{role}_blk_stride", f"{role}_rep_stride", most, UINT8_MAX) for role in roles]


def operands_of(call: str, form: Arguments, effect: MaskEffect = USUAL, /, **pointers: Pointer) -> list[Operand]:
    """Lay the lanes of a call over its operands, named by role. The widest type sets the lanes of a repeat."""
    strides = repeat_strides(call, form, list(pointers))
    lanes = lanes_of(call, form, REPEAT // max(pointer.dtype.itemsize for pointer in pointers.values()), effect)
    return [Operand.of(pointer, lanes, steps) for pointer, steps in zip(pointers.values(), strides, strict=True)]


def apply(
    call: str,
    formula: Formula,
    dst: Operand,
    *sources: Operand,
    extra: Sequence[Region] = (),
    accumulates: bool = False,
    scalars: Sequence[Any] = (),
) -> None:
    """Store `formula(*sources, *extra)` in the lanes of `dst`, if their overlaps are allowed."""
    if not dst.layout.total:
        return
    target, reads = dst.region(writing=True), [source.region() for source in sources]
    for place, (source, region) in enumerate(zip(sources, reads, strict=True)):
        if meet(target, region) and feeds_back(call, dst, source, accumulates and place == 1):
            formula = accumulating(formula, dst, source)
    run(call, formula, [*reads, *extra], target, scalars)


class Instruction:
    """`formula` takes the sources, then any scalar, then the old `dst` if `reads_dst`. Halves come as float32.

    `on_floats(scalar)` gives a quicker action with the same result, for when all is dense float32.
    """

    def __init__(
        self,
        name: str,
        types: Types,
        formula: Formula,
        roles: tuple[str, ...] = ("src",),
        *,
        has_scalar: bool = False,
        reads_dst: bool = False,
        accumulates: bool = False,
        on_floats: Callable[[Any], Action] | None = None,
        effect: MaskEffect = USUAL,
    ) -> None:
        self.name, self._types, self._formula, self._on_floats = name, types, formula, on_floats
        self._reads_dst, self._accumulates, self._effect = reads_dst, accumulates, effect
        action_for = cache(self._action_from_scalar if has_scalar else self._action)
        self.counted = CountForm(name, roles, action_for, has_scalar, reads_dst)

    def in_any_form(self, form: Arguments, dst: Any, *scalar: Any, **sources: Any) -> None:
        name, formula = self.name, self._formula
        pointers = {role: in_ub(name, role, tensor) for role, tensor in {"dst": dst, **sources}.items()}
        dtypes = [pointer.dtype for pointer in pointers.values()]
        self._types.check(name, *dtypes)
        scalars = [wide(scalar_of(name, value, dtypes[1])) for value in scalar]
        target, *operands = operands_of(name, form, self._effect, **pointers)
        count = len(operands)

        def compute(*values: Array) -> Array:
            widened = [wide(array) for array in values]
            return formula(*widened[:count], *scalars, *widened[count:])

        operands += [target] * self._reads_dst
        apply(name, compute, target, *operands, accumulates=self._accumulates, scalars=scalars)

    def _action_from_scalar(self, dtypes: tuple[DataType, ...], chip: str) -> Callable[[Any], Action]:
        if self._on_floats and all(dtype is float32 for dtype in dtypes):
            return self._on_floats
        return partial(HoldingScalar, self._action(dtypes, chip))

    def _action(self, dtypes: tuple[DataType, ...], _chip: str) -> Action:
        """The least work for a count form."""
        formula = self._formula
        self._types.check(self.name, *dtypes)
        if isinstance(formula, np.ufunc) and dtypes[0].name != "bfloat16":
            if dtypes[0] is float16 and formula.__name__ in HALF_OPERATIONS:
                return HalfArithmetic(formula.__name__)
            if formula in (np.maximum, np.minimum):  # these take `out` only by name
                return lambda left, right, out: formula(left, right, out=out)
            if dtypes[0] is not float16:
                return formula
        return lambda *views: narrow(formula(*map(wide, views[:-1])), views[-1])


def _declared(call: Any, name: str, doc: str) -> Any:
    forms = "The call ends in (count) or in (mask, repeat_times, repeat_params, is_set_mask=True)."
    return published(call, name, f"{doc}\n\n{forms}")


def unary(name: str, types: Types, formula: Formula, doc: str) -> Unary:
    instruction = Instruction(name, types, formula)

    def call(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
        if not instruction.counted.takes(form, named, dst, src):
            instruction.in_any_form(USUAL_FORMS.bind(name, form, named), dst, src=src)

    declared: Unary = _declared(call, name, doc)
    return declared


def binary(name: str, types: Types, formula: Formula, doc: str, **traits: Any) -> Binary:
    instruction = Instruction(name, types, formula, ("src0", "src1"), **traits)

    def call(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *form: Any, **named: Any) -> None:
        if not instruction.counted.takes(form, named, dst, src0, src1):
            instruction.in_any_form(USUAL_FORMS.bind(name, form, named), dst, src0=src0, src1=src1)

    declared: Binary = _declared(call, name, doc)
    return declared


def with_scalar(
    name: str, types: Types, formula: Formula, doc: str, effect: MaskEffect = WITH_SCALAR, **traits: Any
) -> WithScalar:
    instruction = Instruction(name, types, formula, has_scalar=True, effect=effect, **traits)

    def call(dst: LocalTensor, src: LocalTensor, scalar: Any, *form: Any, **named: Any) -> None:
        if not instruction.counted.takes(form, named, dst, src, scalar):
            instruction.in_any_form(USUAL_FORMS.bind(name, form, named), dst, scalar, src=src)

    declared: WithScalar = _declared(call, name, doc)
    return declared
