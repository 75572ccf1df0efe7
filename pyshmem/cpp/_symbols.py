"""From an address in compiled code to the user's lines. binutils' addr2line reads the debugging information."""

import ctypes
import os
import re
import shutil
import signal
import threading
from functools import cache, lru_cache
from typing import BinaryIO, NamedTuple

from pyshmem.cpp._abi import INCLUDE, RUNTIME, ModuleRecord
from pyshmem.errors import SetupError
from pyshmem.location.sites import Site

_NOT_USERS = re.compile(
    rf"{re.escape(str(INCLUDE))}|{re.escape(str(RUNTIME))}|/usr/(include|lib)/|.*(/c\+\+/\d|<|\?\?)"
)
_PLACE = re.compile(r"(.*):(\d+)( \(discriminator \d+\))?")
_LOCK = threading.Lock()


class UserFrame(NamedTuple):
    """One frame of the user's, which the compiler may have inlined."""

    function: str
    site: Site
    callee: str  # nothing if the frame itself loads or stores
    library: str


class _Mapped(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("base", ctypes.c_size_t), ("unused", ctypes.c_size_t * 2))


def library_at(address: int) -> tuple[str, int] | None:
    """The file and the base address of the library whose code or static data this is."""
    found = _Mapped()
    is_mapped = ctypes.pythonapi.dladdr(ctypes.c_size_t(address), ctypes.byref(found))
    return (os.fsdecode(found.file), found.base) if is_mapped else None


@lru_cache(4096)
def calls_in(returns: tuple[int, ...]) -> tuple[UserFrame, ...]:
    """The user's frames behind these return addresses, the innermost first."""
    frames = [frame for address in returns for frame in _frames_at(address)]
    callees = ["", *[function for function, _, _ in frames]]
    return tuple(
        UserFrame(function, site, callee, library)
        for (function, site, library), callee in zip(frames, callees, strict=False)
        if site
    )


@cache
def _frames_at(return_address: int) -> tuple[tuple[str, Site | None, str], ...]:
    """Each has its function, its line if that is the user's, and its library."""
    library = library_at(return_address)
    with _LOCK:
        reader = library and _reader(library[0])
        if not (library and reader):
            return ()
        questions, answers = reader
        os.write(questions, b"%#x\n0\n" % (return_address - 1 - library[1]))  # the answer for 0 marks the end
        lines, _ = [], answers.readline()
        while (line := answers.readline()) and not line.startswith(b"0x"):
            lines.append(os.fsdecode(line.rstrip(b"\n")))
        answers.readline(), answers.readline()
    return tuple((_short(lines[at]), _site(lines[at + 1]), library[0]) for at in range(0, len(lines) - 1, 2))


def _site(place: str) -> Site | None:
    found = _PLACE.fullmatch(place)
    is_users = found and int(found[2]) and not _NOT_USERS.match(found[1])
    return Site(os.path.normpath(found[1]), int(found[2])) if found and is_users else None


def _short(function: str) -> str:
    """A function's own name, without its scope, its template arguments and its parameters."""
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}| const$| \[[^]]*\]", "", function)) != function:
        function = shorter
    return re.split(r"::| ", function)[-1]


@cache
def keep_open(file: str) -> int:
    """The cache may be cleared, or the program built again, before a line is needed."""
    return os.open(file, os.O_RDONLY)


@cache
def _reader(file: str) -> tuple[int, BinaryIO] | None:
    """None for a library that `pyshmem c++` has not built. A reader ends when this process does."""
    try:
        ModuleRecord.of(ctypes.CDLL(file, os.RTLD_NOLOAD))
    except (OSError, AttributeError):
        return None
    program = shutil.which("addr2line")
    if program is None:
        raise SetupError("there is no addr2line, which finds the lines of C++ code", fix="install binutils", where="")
    kept = f"/proc/{os.getpid()}/fd/{keep_open(file)}"
    command = [program, "--addresses", "--functions", "--inlines", "--demangle", f"--exe={kept}"]
    (its_input, questions), (answers, its_output) = os.pipe(), os.pipe()
    files = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1)]
    files += [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]  # type: ignore[list-item]
    os.posix_spawn(program, command, os.environ, file_actions=files, setsigmask=[signal.SIGINT])
    os.close(its_input)
    os.close(its_output)
    return questions, open(answers, "rb", closefd=False)


os.register_at_fork(after_in_child=_reader.cache_clear)
