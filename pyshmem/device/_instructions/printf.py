"""`printf`. Output goes to `sys.stdout` at once, each call's in one piece."""

import re
import sys
from operator import index
from typing import Any

from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import running_core

__all__ = ["printf"]
__tracebackhide__ = True

_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(hh|h|ll|l|z|j|t)?(.|$)", re.DOTALL)


def printf(desc: str, *params: Any) -> None:
    """As in C, with `%d %i %u %x %o %c %f %e %g %s %p`. A backslash and an n, as pyasc hands them to C, end a line."""
    running_core()
    write_now(formatted(desc, *params))


def formatted(desc: str, *params: Any) -> str:
    if not isinstance(desc, str):
        raise WrongType(f"printf's format must be a string, not {desc!r}")
    wanted = sum(found[3] != "%" for found in _CONVERSION.finditer(desc))
    if wanted != len(params):
        raise InvalidArgument(f"printf's format {desc!r} takes {wanted} values, but is given {len(params)}")
    values = iter(params)
    text = desc.replace("\\n", "\n")
    return _CONVERSION.sub(lambda found: "%" if found[3] == "%" else _converted(found, next(values)), text)


def _converted(found: re.Match[str], value: Any) -> str:
    style, size, kind = found.groups()
    try:
        if kind == "p":
            return hex(int(value))
        if kind and kind in "uxXo":
            is_wide = size in ("l", "ll", "z", "j", "t") or index(value) < -(2**31)
            value = index(value) % 2 ** (64 if is_wide else 32) if value < 0 else index(value)
        elif kind and kind in "di":
            value = index(value)
        elif not kind or kind not in "cfFeEgGs":
            raise InvalidArgument(f"printf has no conversion {found[0]!r}", fix="write %% for a percent sign")
        return f"%{style}{kind}" % (value,)
    except (TypeError, OverflowError):
        raise WrongType(f"printf's {found[0]} cannot print {value!r}") from None


def write_now(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
