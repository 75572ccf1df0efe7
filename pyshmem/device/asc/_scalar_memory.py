"""The scalar unit's accesses to global memory that pass by its cache."""

from typing import Any

import numpy as np

from pyshmem.base.pipes import S
from pyshmem.device._instructions.cube_operands import require_950
from pyshmem.device._values.scalars import number
from pyshmem.device._values.tensors import as_element
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.events.routes import Engine, Route
from pyshmem.fabric.pointers import as_pointer
from pyshmem.fabric.waits import Until
from pyshmem.machine.core import Core, running_core
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, copy, is_local

__all__ = [
    "read_gm_by_pass_dcache",
    "write_gm_by_pass_dcache",
    "atomic_add",
    "atomic_min",
    "atomic_max",
    "atomic_exch",
    "atomic_cas",
]
__tracebackhide__ = True

# Each touches exactly its own word, so neighbours in one cache line are safe.
_LOAD, _STORE = Route(Engine.MTE, fetches=True, is_scalar=True), Route(Engine.MTE, is_scalar=True, packs_signals=True)
_UPDATE = Route(Engine.MTE, fetches=True)
_INTEGERS = tuple(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u"))
_NUMBERS, _WORDS = (*_INTEGERS[4:], "float32"), ("uint32", "uint64")


class _Seen(dict[int, Any]):
    """What a core has last found at each address."""


def read_gm_by_pass_dcache(address: Any) -> Any:
    """The integer at an address of global memory, as it is now."""
    call, core = "read_gm_by_pass_dcache", running_core()
    word = _word(call, address, _INTEGERS)
    element = np.zeros(1, word.dtype.dtype)
    core.issue(call, S, copy, (word,), (as_pointer(element, "the result").region(1),), 0, _LOAD)
    return _result(core, call, word, element.item())


def write_gm_by_pass_dcache(address: Any, value: Any) -> None:
    """Store an integer in global memory at once."""
    call = "write_gm_by_pass_dcache"
    word = _word(call, address, _INTEGERS)
    element = np.array([as_element(value, word.dtype, f"{call}'s value")])
    running_core().issue(call, S, copy, (as_pointer(element, "the value").region(1),), (word,), 0, _STORE)


def atomic_add(address: Any, value: Any) -> Any:
    """Add to a word of global memory, and return what it held. Only the 950 has these atomics."""
    return _update("atomic_add", "add", address, _NUMBERS, value)


def atomic_min(address: Any, value: Any) -> Any:
    return _update("atomic_min", "min", address, _NUMBERS, value)


def atomic_max(address: Any, value: Any) -> Any:
    return _update("atomic_max", "max", address, _NUMBERS, value)


def atomic_exch(address: Any, value: Any) -> Any:
    return _update("atomic_exch", "swap", address, _WORDS, value)


def atomic_cas(address: Any, expected: Any, value: Any) -> Any:
    """Store `value` if the word holds `expected`, and return what it held."""
    return _update("atomic_cas", "compare_swap", address, _WORDS, value, expected)


def _update(call: str, operation: str, address: Any, dtypes: tuple[str, ...], *values: Any) -> Any:
    core, word = running_core(), _word(call, address, dtypes)
    require_950(core, call)
    action = Atomic(operation, *[as_element(value, word.dtype, f"{call}'s value").item() for value in values])
    word.check(call, True)
    action.check(word)
    return _result(core, call, word, core.issue(call, S, action, (), (word,), 0, _UPDATE))


def _word(call: str, address: Any, dtypes: tuple[str, ...]) -> Region:
    word = as_pointer(address, f"{call}'s address").region(1)
    if is_local(word.allocation):
        raise InvalidArgument(f"{call} needs an address in global memory, not {word.allocation}")
    if word.dtype.name not in dtypes:
        raise WrongType(f"{call} takes {', '.join(dtypes)}, but its address is that of {word.dtype}")
    return word


def _result(core: Core, call: str, word: Region, value: Any) -> Any:
    """A core that finds a word as it was may be spinning on it, so the others get a turn."""
    seen, address = core.state(_Seen), word.allocation.address + word.low
    if seen.get(address) == value:
        core.poll(Until(f"waits in {call}", bool, lambda: f"byte {word.offset} of {word.allocation} holds {value}"))
    seen[address] = value
    return number(value, word.dtype)
