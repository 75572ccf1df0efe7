"""What differs when the user's line is C++: how its file is read, and how calls are spelled."""

import linecache
import re
from collections.abc import Callable
from contextlib import suppress

_CPP = r"\.(?:cpp|cc|cxx|c\+\+|C|asc|cce|h|hh|hpp|hxx|inc|inl|tpp)"
_CPP_FILE, _CPP_LINE = re.compile(_CPP + "$"), re.compile(_CPP + r":\d")
to_cpp: Callable[[str], str] | None = None  # the C++ front end sets it, once it is in use


def is_cpp(file: str) -> bool:
    return _CPP_FILE.search(file) is not None


def source_line(file: str, line: int) -> str:
    remember_source(file)
    return linecache.getline(file, line)


def remember_source(file: str) -> None:
    """`linecache` gives up on a file that is not UTF-8, but a C++ compiler takes comments in any encoding."""
    if file not in linecache.cache and is_cpp(file):
        with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as source:
            linecache.cache[file] = 0, None, source.readlines(), file


def spelled_for(place: object, text: str) -> str:
    """The text with C++'s names for Ascend C's calls, if `place` names a line of C++."""
    return to_cpp(text) if to_cpp is not None and _CPP_LINE.search(str(place)) else text
