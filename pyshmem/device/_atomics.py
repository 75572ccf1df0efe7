"""The families of atomics."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyshmem.base.pipes import MTE3, S
from pyshmem.calls.operands import FamilyCall, element_pointer
from pyshmem.calls.reach import bitwise_engine, check_engine
from pyshmem.calls.table import UNTYPED, Family, Function
from pyshmem.device._caller import CoreCaller, core_caller
from pyshmem.errors import WrongType
from pyshmem.events.routes import Engine
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import on_pe
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.dtypes import C_TYPES, DataType

Update = Callable[..., Any]  # (pointer, pe, value=0, expected=0)


def _types(names: str) -> dict[str, str]:
    return {name: C_TYPES[name] for name in names.split()}


_INTEGERS = _types("int32 uint32 int64 uint64")
_SWAPPED = _INTEGERS | _types("float")
_ADDED_ON_EVERY_CHIP = _types("int8 int16 int32 half bfloat16 float")
_ADDED_THROUGH_UB = frozenset(_ADDED_ON_EVERY_CHIP.values())
# What a 950 has for the calls that name their engine, where that is not just the integers.
_TYPES_BY_ENGINE = {
    Engine.MTE: {"add": _ADDED_ON_EVERY_CHIP | _INTEGERS}
    | dict.fromkeys(["fetch", "inc", "fetch_inc", "fetch_add"], _SWAPPED)
    | dict.fromkeys(["set", "swap", "compare_swap"], _types("uint32 uint64")),
    Engine.ROCE: {},
    Engine.UDMA: dict.fromkeys(["add", "inc"], _SWAPPED),
}
_BITWISE = ("and", "or", "xor")


def atomic_families() -> Iterator[Family]:
    # The name, its parameters, its types, what it does, and whether it returns the old value.
    table = [
        ("add", _with_value, _ADDED_ON_EVERY_CHIP | _INTEGERS, "add", False),
        ("fetch_add", _with_value, _INTEGERS, "add", True),
        ("inc", _increment, _INTEGERS, "add", False),
        ("fetch_inc", _increment, _INTEGERS, "add", True),
        ("set", _with_value, _SWAPPED, "swap", False),
        ("swap", _with_value, _SWAPPED, "swap", True),
        ("compare_swap", _compare_swap, _INTEGERS, "compare_swap", True),
        ("fetch", _fetch, _INTEGERS, "fetch", True),
        *((operation, _with_value, _INTEGERS, operation, False) for operation in _BITWISE),
        *((f"fetch_{operation}", _with_value, _INTEGERS, operation, True) for operation in _BITWISE),
    ]
    for row in table:
        name, _, types, operation, _ = row
        yield Family(f"aclshmem_{{}}_atomic_{name}", types, _atomic, (Engine.MTE, True, *row))
        for engine in (Engine.ROCE, Engine.UDMA) if operation in _BITWISE else (Engine.MTE, Engine.ROCE, Engine.UDMA):
            yield Family(f"aclshmemx_{engine.lower()}_atomic_{name}", UNTYPED, _atomic, (engine, False, *row))


def _atomic(
    call: FamilyCall,
    engine: Engine,
    is_generic: bool,  # its name has no engine
    name: str,
    parameters: Callable[[Update], Function],
    types: dict[str, str],
    operation: str,
    fetches: bool,
) -> Function:
    pipe = MTE3 if engine is Engine.MTE and not fetches else S
    on_a_950 = types if is_generic else _TYPES_BY_ENGINE[engine].get(name, _INTEGERS)
    types = types | on_a_950

    def update(pointer: Any, pe: Any, value: Any = 0, expected: Any = 0) -> Any:
        caller = core_caller()
        word = on_pe(element_pointer(call, pointer, call.destination), pe, call.destination).region(1)
        if word.dtype.name not in types.values():
            raise WrongType(
                f"{call.name} takes {', '.join(types.values())}, but its pointer is to {word.dtype}",
                fix="cast it with .view(dtype)",
            )
        action = Atomic(operation, value, expected)
        word.check(call.name, True)
        action.check(word)
        real_engine = bitwise_engine(caller.pe) if is_generic and operation in _BITWISE else engine
        peer = word.allocation.pe
        if lack := _lack(caller, engine, name, word.dtype, on_a_950):
            warn_hardware(caller.pe, "chip-lacks-it", f"{call.name} works here, but not on hardware: {lack}")
        elif real_engine is not Engine.MTE or not word.allocation.address:
            check_engine(caller.pe, caller.core.launch.chip, call.name, real_engine, peer)
            if real_engine is Engine.ROCE:
                caller.other_engines().post(call.name, real_engine)
        is_through_ub = pipe is MTE3 and name == "add" and word.dtype.name in _ADDED_THROUGH_UB
        if is_through_ub:
            caller.add_through_ub(call.name, word)
        staged = word.nbytes if is_through_ub or engine is not Engine.MTE else 0
        old = caller.core.issue(call.name, pipe, action, (), (word,), 0, caller.route(engine, fetches, fetches, staged))
        # These read the word back through the engine's queue, and so end in its quiet.
        if real_engine is not Engine.MTE and (fetches or (real_engine is Engine.UDMA and operation != "add")):
            caller.complete(real_engine, peer)
        if not fetches:
            return None
        caller.has_read(call.name, word, old)
        if is_generic and real_engine is Engine.MTE:  # these end in a barrier of all pipes
            caller.core.drain(call.name)
        return old

    return parameters(update)


def _lack(caller: CoreCaller, engine: Engine, name: str, dtype: DataType, on_a_950: dict[str, str]) -> str:
    """Why this chip cannot do the operation."""
    chip = caller.core.launch.chip
    if chip.generation != "A5":
        if engine is Engine.UDMA:
            return f"the {chip.name} has no UDMA (PYSHMEM_CHIP=950 has)"
        if engine is Engine.ROCE:
            return f"the {chip.name} has no atomics over RoCE (PYSHMEM_CHIP=950 has)"
        if name != "add" or dtype.name not in _ADDED_ON_EVERY_CHIP.values():
            added = ", ".join(_ADDED_ON_EVERY_CHIP)
            return f"the only atomic of the {chip.name} is add, for {added} (PYSHMEM_CHIP=950 has all)"
    elif dtype.name not in on_a_950.values():
        return f"{engine} has this atomic only for {', '.join(on_a_950)}"
    return ""


def _with_value(update: Update) -> Function:
    def atomic(dst: Any, value: Any, pe: int) -> Any:
        """Update a word on PE `pe`. Swap and fetch forms return the old value; the others complete at a quiet."""
        return update(dst, pe, value)

    return atomic


def _increment(update: Update) -> Function:
    def atomic(dst: Any, pe: int) -> Any:
        """Add 1 to a word on PE `pe`. fetch_inc returns the old value; inc completes at a quiet."""
        return update(dst, pe, 1)

    return atomic


def _fetch(update: Update) -> Function:
    def atomic(src: Any, pe: int) -> Any:
        """Read a word on PE `pe` atomically."""
        return update(src, pe)

    return atomic


def _compare_swap(update: Update) -> Function:
    def atomic(dst: Any, cond: Any, value: Any, pe: int) -> Any:
        """Store `value` in a word on PE `pe` if it holds `cond`, and return the old value."""
        return update(dst, pe, value, cond)

    return atomic
