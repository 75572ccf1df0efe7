"""Lines of the user's code, as reports name them."""

import os
import re
import threading
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from pyshmem.location.languages import is_cpp, source_line

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
# Compiled code names its files from the checkout. A host that waits for a stream sleeps in `threading`.
_OURS = (_PACKAGE, "pyshmem/", threading.__file__)
_WRITTEN_AS_USERS_WOULD = tuple(_PACKAGE + folder for folder in ("examples/", "ops/_kernels/"))
_GO_BETWEENS = frozenset(["numpy", "copy", "pickle", "pprint"])
# The frames of pyshmem's that stand for running C++ code, each with an object whose `site()` is that code's line.
NATIVE_STACKS: dict[FrameType, Any] = {}
_CPP_TARGET = re.compile(r"(?:InitBuf\w*\(|aclrtMalloc\w*\([^&,]*&\(?)\s*([\w.>-]+)|^[^(=]*?(\w+)\s*=[^=]")


class Site(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        try:
            here = os.getcwd() + os.sep
        except OSError:
            here = ""
        return f"{self.file.removeprefix(here)}:{self.line}"

    @property
    def text(self) -> str:
        return source_line(self.file, self.line).strip()

    @property
    def variable(self) -> str:
        """The one name that the line assigns to, if there is one."""
        if is_cpp(self.file):
            names = _cpp_targets(self.text)
            return names[0] if len(names) == 1 else ""
        found = re.match(r"([\w.]+)\s*(:[^=]+)?=[^=;][^;]*$", self.text)
        return found[1] if found else ""

    @property
    def label(self) -> str:
        """What to put after the kind of a buffer that this line makes: " `rows`", " `rows` or `arrived`" or nothing."""
        find = _cpp_targets if is_cpp(self.file) else _assigned_by_calls
        names = [self.variable] if self.variable else find(self.text)
        return " or".join(f" `{name}`" for name in names)


def _cpp_targets(text: str) -> list[str]:
    """The name that each statement of the line gives a buffer to. Among several, only those with a call count."""
    statements = [each for each in text.partition("//")[0].split(";") if each.strip()]
    matches = [_CPP_TARGET.search(each) for each in statements if "(" in each or len(statements) == 1]
    return [found[found.lastindex or 0] for found in matches if found]


def _assigned_by_calls(text: str) -> list[str]:
    """The names that get a call's result in `a, b = f(), g()`, `a, b = (f() for ...)` or `a = f(); b = g()`."""
    import ast  # only reports need it

    try:
        statements = ast.parse(text).body
    except (SyntaxError, SystemError):  # part of a longer statement; before Python 3.11.8, a finaliser that parses too
        return []
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs += zip(targets, values, strict=True)
            case ast.Assign([ast.Tuple(targets)], ast.GeneratorExp(value) | ast.ListComp(value)):
                pairs += [(target, value) for target in targets]
            case ast.Assign([ast.Name() | ast.Attribute() as target], value):
                pairs.append((target, value))
    return [ast.unparse(target) for target, value in pairs if isinstance(value, ast.Call)]


@cache
def is_users_file(file: str) -> bool:
    return not file.startswith(_OURS) or file.startswith(_WRITTEN_AS_USERS_WOULD)


def innermost_site(frame: FrameType | None) -> Site | None:
    """As `frames.user_site`, which is quicker. Errors use this one, as they must work when nothing is compiled."""
    while frame is not None and not is_users_file(frame.f_code.co_filename):
        if frame in NATIVE_STACKS:
            return NATIVE_STACKS[frame].site()  # type: ignore[no-any-return]
        frame = frame.f_back
    return frame and Site(frame.f_code.co_filename, frame.f_lineno)


def calling_site(frame: FrameType | None) -> Site | None:
    """The user's line that made a call, itself or through NumPy. None if pyshmem made it."""
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    if frame is None or not is_users_file(frame.f_code.co_filename):
        return None
    return tuple.__new__(Site, (frame.f_code.co_filename, frame.f_lineno))
