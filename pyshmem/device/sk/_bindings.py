"""Binding a kernel to its sub-functions, and the rules that the two must keep."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, overload

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import CORES_PER_BLOCK, KernelType
from pyshmem.base.text import counted
from pyshmem.device._jit.kernels import HostMethod, JitKernel
from pyshmem.device.sk._functions import MOST_SPLITS, SPLIT_NAMES, SubFunction
from pyshmem.device.sk._structs import (
    SLOT,
    field_type,
    is_python_number,
    misfit,
    resolved,
    type_name,
)
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.fusion.members import BINDING, SCHEDMODE, Binding, Mask, Split
from pyshmem.machine.fusion.plan import type_words
from pyshmem.machine.launch import Launch
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

_Kernel = TypeVar("_Kernel")
_ALL_BITS = sum(Mask)
_SAME_ORDER = "give the struct one field for each parameter of the kernel, with its type, in the same order"


class _ByHand(Binding):
    is_by_hand = True

    def __init__(self, kernel: JitKernel, mask: Mask, functions: Sequence[SubFunction]) -> None:
        super().__init__(mask)
        self._kernel, self._functions = kernel, functions

    def splits(self, launch: Launch, keywords: tuple[str, ...]) -> Sequence[Split]:
        kernel, positional = self._kernel, len(launch.arguments) - len(keywords)
        named = dict(zip(keywords, launch.arguments[positional:], strict=True))
        given = inspect.signature(kernel.fn).bind(*launch.arguments[:positional], **named)
        given.apply_defaults()
        task_sync = self.mask & (Mask.EARLY_START_WAIT | Mask.EARLY_START_SET)
        splits = []
        for at, function in enumerate(self._functions):
            _require_same_type(kernel, function, launch.kernel_type)
            arguments = _fitting_arguments(kernel, function, given.arguments)
            constants = {name: given.arguments.get(name, at) for name in function.constants}
            splits.append(partial(function.run, arguments, int(task_sync), constants))
        return splits


def SK_BIND(kernel: JitKernel, mask: int, *splits: SubFunction) -> None:
    """Bind a kernel to 1 to 4 copies of its sub-function. A core runs copy `core id % count`.

    The last binding of a kernel is the one that counts.
    """
    if not isinstance(kernel, JitKernel):
        raise WrongType(
            f"SuperKernel rule 7: SK_BIND binds an @asc.jit kernel, not {kernel!r}",
            fix="write SK_BIND(kernel, mask, sub_function); other kinds of kernel take sk.bind(kernel)",
        )
    bits = _checked_mask(mask)
    if not 1 <= len(splits) <= MOST_SPLITS:
        raise InvalidArgument(
            f"SuperKernel rule 7: SK_BIND takes 1 to {MOST_SPLITS} sub-functions, but is given {len(splits)}",
            fix=f"write SK_BIND({kernel.__name__}, mask, f[0], f[1], f[2], f[3]), or give fewer",
        )
    for at, function in enumerate(splits):
        if not isinstance(function, SubFunction):
            raise WrongType(
                f"SuperKernel rule 1: {getattr(function, '__name__', function)} is not marked as `__sk__`",
                fix="mark it with @sk.vector, @sk.cube, @sk.mix(c, v) or @sk.sub_function",
            )
        if function.split not in (None, at):
            raise InvalidArgument(
                f"SuperKernel rule 7: splits are numbered from 0, but {function} is in the place of split {at}",
                fix=f"give {function.__name__}[{at}] there",
            )
        if kernel.options.get("kernel_type") is not None or not kernel.parameters().constants:
            _require_same_type(kernel, function, kernel.usual_plan()[0])  # a constant may bring a Matmul with it
        _require_same_parameters(kernel, function)
    setattr(kernel, BINDING, _ByHand(kernel, bits, splits))


@overload
def bind(kernel: _Kernel, mask: int = 0) -> _Kernel: ...
@overload
def bind(*, mask: int = 0) -> Callable[[_Kernel], _Kernel]: ...
def bind(kernel: Any = None, mask: int = 0) -> Any:
    """Make any kernel fusible, and return it. Its own parameters are the struct, and its own body the sub-function.

    There `get_block_num()` counts the kernel's own blocks, and a TPipe ends without draining the pipes.
    """
    bits = _checked_mask(mask)
    if kernel is None:
        return partial(bind, mask=bits)
    return _with_attribute(kernel, "sk.bind", BINDING, Binding(bits))


def schedmode(mode: int) -> Callable[[_Kernel], _Kernel]:
    """`__schedmode__(1)`, for a kernel that calls `sync_all`: it fuses only where it has all the cores of its kind."""
    mode = whole_number(mode, "sk.schedmode's mode", 0, 1)
    return lambda kernel: _with_attribute(kernel, "sk.schedmode", SCHEDMODE, mode)


def _with_attribute(kernel: _Kernel, call: str, name: str, value: object) -> _Kernel:
    if isinstance(kernel, SubFunction) or not hasattr(kernel, "__getitem__") or not hasattr(kernel, "__dict__"):
        raise WrongType(
            f"{call} takes a kernel, which is launched as kernel[blocks](...), not {kernel!r}",
            fix=f"as a decorator, {call} goes above @asc.jit",
        )
    setattr(kernel.kernel if isinstance(kernel, HostMethod) else kernel, name, value)
    return kernel


def _checked_mask(mask: Any) -> Mask:
    try:
        return Mask(whole_number(mask, "the mask", 0, _ALL_BITS))
    except InvalidArgument as error:
        bits = ", ".join(f"{bit:d} ({str(bit.name).lower()})" for bit in Mask)
        raise type(error)(f"SuperKernel rule 7: {error.args[0]}", fix=f"give 0, or a sum of {bits}") from None


def _require_same_type(kernel: JitKernel, function: SubFunction, kernel_type: KernelType) -> None:
    own = function.kernel_type
    if own is not None and own is not kernel_type:
        cubes, vectors = CORES_PER_BLOCK[kernel_type]
        marks = {KernelType.AIV_ONLY: "vector", KernelType.AIC_ONLY: "cube"}
        is_hard_sync = kernel_type.name.endswith("HARD_SYNC")
        mark = f"sub_function(kernel_type={kernel_type})" if is_hard_sync else f"mix({cubes}, {vectors})"
        raise InvalidArgument(
            f"SuperKernel rule 2: the kernel type of {kernel.__name__} is {type_words(kernel_type)} "
            f"({kernel_type.name}), but that of its sub-function {function.__name__} is {type_words(own)} ({own.name})",
            fix=f"mark the sub-function with @sk.{marks.get(kernel_type, mark)}",
        )


def _require_same_parameters(kernel: JitKernel, function: SubFunction) -> None:
    names, notes = _parameters_in(kernel, function), inspect.get_annotations(kernel.fn)
    for (member, field), name in zip(function.fields.items(), names, strict=True):
        if member != name and member in names:
            raise _rule_3(function, member, f"is out of order: {kernel.__name__} has `{name}` in that place")
        if field.layout.itemsize < SLOT and field.alignment < SLOT:
            fix = f"declare it as `{member}: sk.alignas(4, {type_name(field)})`"
            raise _rule_3(function, member, f"is under {SLOT} bytes, so it needs alignas(4)", fix)
        note = resolved(notes.get(name), kernel.fn.__globals__)
        if _contradicts(note, field_type(field)):
            raise _rule_3(function, member, f"stands for `{name}: {_note_name(note)}` of {kernel.__name__}")
    for name in function.constants:
        if name not in SPLIT_NAMES and name not in kernel.parameters().constants:
            raise WrongType(
                f"SuperKernel rule 1: {kernel.__name__} has no constant `{name}` to give to {function.__name__}",
                fix="name it as the kernel's ConstExpr parameter is named, or `split_num` for the number of the split",
            )


def _contradicts(note: Any, kind: Any) -> bool:
    """Whether a parameter's annotation rules the field out. `int` and `float` leave the width open."""
    if is_python_number(note):
        return not isinstance(kind, DataType) or kind.is_float() != (note is float)
    return field_type(note) not in (None, kind)


def _note_name(note: Any) -> str:
    return str(note.__name__) if is_python_number(note) else type_name(note)


def _parameters_in(kernel: JitKernel, function: SubFunction) -> Sequence[str]:
    """The parameters that the fields stand for. Constants are template arguments, so a struct may leave them out."""
    everything = kernel.parameters().names
    at_run_time = [name for name in everything if name not in kernel.parameters().constants]
    for names in (at_run_time, everything):
        if len(names) == len(function.fields):
            return names
    raise InvalidArgument(
        f"SuperKernel rule 3: struct {function.struct.__name__} has {counted(len(function.fields), 'field')} "
        f"({', '.join(function.fields)}), but {kernel.__name__} takes {len(at_run_time)} "
        f"({', '.join(at_run_time)})",
        fix=_SAME_ORDER,
    )


def _fitting_arguments(kernel: JitKernel, function: SubFunction, given: dict[str, Any]) -> list[Any]:
    names = _parameters_in(kernel, function)
    for (member, field), name in zip(function.fields.items(), names, strict=True):
        if misfit(field, value := given[name]):
            found = "a pointer" if isinstance(value, Pointer) else f"the {getattr(value, 'dtype', 'value')} {value}"
            raise _rule_3(function, member, f"cannot hold `{name}` of {kernel.__name__}, which is {found}")
    return [given[name] for name in names]


def _rule_3(function: SubFunction, member: str, flaw: str, fix: str = _SAME_ORDER) -> InvalidArgument:
    declaration = f"{member}: {type_name(function.fields[member])}"
    return InvalidArgument(f"SuperKernel rule 3: field `{declaration}` of {function.struct.__name__} {flaw}", fix=fix)
