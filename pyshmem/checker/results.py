"""A value that a wait or an atomic returns proves more, but only if the program looks at it."""

import dis
import linecache
import re
import sys
from enum import Enum, auto
from functools import lru_cache
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FrameType

from pyshmem.location.sites import NATIVE_STACKS, Site, is_users_file

_SKIPPED = frozenset(["NOP", "PRECALL", "CALL", "CALL_KW", "EXTENDED_ARG", "NOT_TAKEN"])
_RESUMED = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
# These call a function with no frame between, and take its result themselves.
_CALLS_BACK = re.compile(r"\b(map|starmap|filter|iter|reduce)\(|\bkey=")
_STARTS_WITH_A_CALL = re.compile(r"(\(void\)\s*)?(\w*::)*(acl|shmem|Atomic)\w*\s*[(<]")


class _Fate(Enum):
    DROPPED = auto()
    RETURNED = auto()
    USED = auto()


def is_result_used() -> bool:
    """Whether the user's code does anything with the value of the call that it is in, other than hand it back."""
    frame: FrameType | None = sys._getframe(1)
    is_returned = False
    while frame is not None:
        if frame in NATIVE_STACKS:
            return not _is_a_cpp_statement(NATIVE_STACKS[frame].site())
        if is_users_file(frame.f_code.co_filename):
            fate = _fate(frame.f_code, frame.f_code.co_filename, frame.f_lasti, is_returned)
            if fate is not _Fate.RETURNED:
                return fate is _Fate.USED
            is_returned = True
        frame = frame.f_back
    return True


@lru_cache(4096)
def _fate(code: CodeType, file: str, offset: int, is_from_helper: bool) -> _Fate:
    """Of the value that the instruction at `offset` is about to give. Equal code in two files has two texts."""
    instructions = list(dis.get_instructions(code))
    at = max(at for at, each in enumerate(instructions) if each.offset <= offset)
    if is_from_helper and not _is_plain_call(file, instructions[at]):
        return _Fate.USED
    taker = _taker(instructions, at)
    fate = _Fate.DROPPED if taker.opname == "POP_TOP" else _Fate.USED
    if taker.opname == "RETURN_VALUE":
        fate = _Fate.RETURNED
    elif taker.opname.startswith("STORE_FAST") or (taker.opname == "STORE_NAME" and taker.argval == "_"):
        name = _names(taker)[0]
        loads = [at for at, each in enumerate(instructions) if "LOAD" in each.opname and name in _names(each)]
        if all(_taker(instructions, load).opname == "RETURN_VALUE" for load in loads):
            fate = _Fate.RETURNED if loads else _Fate.DROPPED
    return _Fate.USED if fate is _Fate.RETURNED and code.co_flags & _RESUMED else fate


def _taker(instructions: list[dis.Instruction], at: int) -> dis.Instruction:
    """The instruction that takes the value of the one at this position."""
    at += 1
    while (each := instructions[at]).opname in _SKIPPED or each.opname == "JUMP_FORWARD":
        at = [other.offset for other in instructions].index(each.argval) if each.opname == "JUMP_FORWARD" else at + 1
    return each


def _names(instruction: dis.Instruction) -> tuple[object, ...]:
    """One instruction may load or store two variables."""
    if not ("FAST" in instruction.opname or "NAME" in instruction.opname):
        return ()
    return instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)


def _is_plain_call(file: str, instruction: dis.Instruction) -> bool:
    where = instruction.positions
    lines = range(where.lineno, where.end_lineno + 1) if where and where.lineno and where.end_lineno else ()
    return "CALL" in instruction.opname and not any(_CALLS_BACK.search(linecache.getline(file, at)) for at in lines)


def _is_a_cpp_statement(site: Site | None) -> bool:
    """Whether the line starts with a call, and does not go on with an expression from the line before."""
    if site is None or not _STARTS_WITH_A_CALL.match(site.text):
        return False
    before = Site(site.file, site.line - 1).text.partition("//")[0].rstrip()
    return not before or before.endswith((";", "{", "}", ")", "else", "*/"))
