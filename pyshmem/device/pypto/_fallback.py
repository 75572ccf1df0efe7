"""Calls that PyPTO leaves to Python, in which its compiler refuses nothing.

If the compiler cannot translate a call whose value is needed, and the arguments are constants, Python evaluates it.
"""

import sys
from enum import Enum
from traceback import walk_stack
from types import SimpleNamespace
from typing import Any

from pyshmem.device.pypto._hazards import refused
from pyshmem.device.pypto._scalars import is_runtime, is_too_wide
from pyshmem.memory.dtypes import DataType

__tracebackhide__ = True

CALL = "__call_record__"  # the variable in which a rewritten function that returns a value keeps its `Call`
_PLAIN = int | float | str | DataType | Enum | None


class Call:
    has_asserted = False

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, _PLAIN) and not is_too_wide(value)


def _is_constant(value: Any) -> bool:
    """Whether it holds no run-time value, and none of the kernel's own objects, such as a tile."""
    if type(value) is SimpleNamespace:
        value = vars(value)
    if isinstance(value, list | tuple | dict):
        return all(map(_is_constant, value.values() if isinstance(value, dict) else value))
    return not is_runtime(value) and (isinstance(value, _PLAIN) or not type(value).__module__.startswith("pyshmem."))


def _constant_calls() -> list[Call]:
    """The running calls that Python could evaluate, innermost first."""
    frames = (frame for frame, _ in walk_stack(sys._getframe()) if CALL in frame.f_code.co_varnames)
    return [call for frame in frames if _is_constant((call := frame.f_locals[CALL]).arguments)]


def is_left_to_python() -> bool:
    return any(call.has_asserted or not _is_plain(call.arguments) for call in _constant_calls())


def refuse_if_compiled(what: str) -> None:
    if not is_left_to_python():
        refused(what)


def refuse_assert() -> None:
    if calls := _constant_calls():
        calls[0].has_asserted = True
    else:
        refused("assert")
