"""Driving the system's C++ compiler: preprocess, rewrite what is not C++, compile, and link."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from pyshmem.base.chips import DEFAULT_CHIP, find_chip
from pyshmem.base.settings import Settings, read_settings
from pyshmem.cpp._abi import INCLUDE, RUNTIME
from pyshmem.cpp._diagnostics import explained
from pyshmem.cpp._symbols import library_at
from pyshmem.errors import CompileError, InvalidArgument, SetupError

__tracebackhide__ = True
SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C", ".asc", ".cce")
_WITH_A_VALUE = re.compile(
    r"-([oIDULlxuzTBe]|M[FTQ]|i(nclude|macros|system|quote|dirafter|sysroot)|X(linker|assembler|preprocessor)|mllvm)"
    r"|--(param|sysroot|npu-arch)"
)
_OF_THE_PREPROCESSOR = ("-I", "-D", "-U", "-M", "-i", "-Wp,", "-Xpreprocessor", "-nostdinc", "-H", "-P", "-d")
_OF_THE_LINKER = ("-L", "-l", "-Wl,", "-Xlinker", "-u", "-z", "-T", "-rdynamic", "-static-lib", "-fuse-ld")
# The vendor's own flags and libraries, and those that would make the result anything but a shared object.
_WITHOUT_EFFECT = re.compile(
    r"--cce-.*|--asc-.*|-mllvm|-f(no-)?(pie|PIE|pic|PIC|omit-frame-pointer|lto.*)|-(no-)?pie|-s|-g0"
    r"|-l(ascendcl|acl_rt|runtime|shmem|aclshmem|tiling_api|platform|register|c_sec|nnopbase|ascend_dump|ascendc.*)"
)
_LANGUAGE = ("-fPIC", "-pthread", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off", "-Wno-narrowing")
# Every call and access must keep its own frame and its own line, and 0 is an address in UB.
_FRAMES = ("-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-fno-delete-null-pointer-checks", "-gdwarf-4")
_HOOKS = ("-fsanitize=thread", "-fsanitize-coverage=trace-pc")
_NO_LINE_MARKER_WARNING = ("-Wno-gnu-line-marker", "-Wno-unknown-warning-option")  # it is new in clang 15
_WRAPPED = ("memcpy", "memmove", "memset", "exit", "__assert_fail")
_AT_BASE = 7  # asks getauxval for the address of the dynamic loader


class Compiler(NamedTuple):
    path: str
    is_clang: bool

    @property
    def identity(self) -> str:
        status = os.stat(self.path)
        return f"{self.path} {status.st_size} {status.st_mtime_ns}"

    @property
    def code_flags(self) -> tuple[str, ...]:
        if self.is_clang:
            return ("-fstandalone-debug", "-Wno-unused-command-line-argument", *_NO_LINE_MARKER_WARNING)
        return ("-fno-gnu-unique", "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf", "-fpermissive")

    @property
    def hook_flags(self) -> tuple[str, ...]:
        if self.is_clang:
            switches = ("-tsan-instrument-func-entry-exit=0", "-tsan-instrument-read-before-write")
            return (*_HOOKS, *[word for switch in switches for word in ("-mllvm", switch)])
        return (*_HOOKS, "--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan")

    def run(self, arguments: Sequence[str], given: bytes = b"") -> bytes:
        """Returns its output. Warnings go to standard error."""
        done = subprocess.run([self.path, *arguments], input=given, capture_output=True)
        said = done.stderr.decode(errors="replace")
        if done.returncode:
            message, fix = explained(said or f"{self.path} has ended with status {done.returncode}")
            error = CompileError("", fix=fix, where="")
            error.args = (message,)  # the compiler's words, which must not be respelled
            raise error
        sys.stderr.write(said)
        return done.stdout


def _find_compiler(chosen: str | None) -> Compiler:
    """Not `CXX`, which may name `pyshmem-c++` itself."""
    path = shutil.which(chosen) if chosen else shutil.which("g++") or shutil.which("clang++")
    if path is None:
        raise SetupError(
            f"there is no C++ compiler {chosen!r}, which PYSHMEM_CXX names" if chosen else "there is no C++ compiler",
            fix="install g++ 11 or later: `apt install g++`, `dnf install gcc-c++` or `conda install gxx`",
            where="",
        )
    return Compiler(path, "clang" in os.path.basename(os.path.realpath(path)))


class CompilerOptions:
    """A command line of g++, taken apart."""

    def __init__(self, arguments: Sequence[str], settings: Settings | None = None) -> None:
        settings = settings or read_settings()
        self.compiler = _find_compiler(settings.cxx)
        self.output, self.stage, self.is_shared = "", "", False  # the stage is -c, -S, -E or -fsyntax-only
        self.arch, self.auto_sync = (find_chip(settings.chip) if settings.chip else DEFAULT_CHIP).arch, True
        self.only_kind = ""  # "vec" or "cube", if the flags say so
        self.sources: list[str] = []
        self.common: list[str] = ["-g" if settings.gdb is not None else "-g1"]
        self.preprocessor: list[str] = []
        self.linker: list[str] = []  # with the sources in their places
        self._is_source = False
        words = iter(arguments)
        for word in words:
            value = [next(words, None)] if _WITH_A_VALUE.fullmatch(word) else []
            if value == [None]:
                raise InvalidArgument(f"{word} needs a value after it", where="")
            self._take(word, [str(each) for each in value])

    def _take(self, word: str, value: list[str]) -> None:
        joined = word + "".join(value)
        if word in ("-c", "-S", "-E", "-fsyntax-only"):
            self.stage = word
        elif word in ("-M", "-MM"):
            self.stage = "-E"
            self.preprocessor.append(word)
        elif word == "-shared":
            self.is_shared = True
        elif word == "-static" or (word.startswith("-fsanitize=") and re.search("address|thread|leak", word)):
            raise InvalidArgument(f"{word} cannot be used, as the program runs inside Python", where="")
        elif word.startswith("-o"):
            self.output = joined[2:]
        elif word.startswith("-x"):
            self._is_source = joined != "-xnone"
        elif word.startswith(("--npu-arch", "--cce-aicore-arch")):
            self._take_arch(joined)
        elif word.startswith("--cce-auto-sync"):
            self.auto_sync = not word.endswith(("=off", "=false"))
        elif _WITHOUT_EFFECT.fullmatch(word) or _WITHOUT_EFFECT.fullmatch(joined):
            pass
        elif word.startswith(_OF_THE_LINKER):
            self.linker += [word, *value]
        elif word.startswith(_OF_THE_PREPROCESSOR):
            self.preprocessor += [word, *value]
        elif word.startswith("-") and word != "-":
            self.common += ["-std=gnu++17" if re.fullmatch(r"-std=\w+\+\+(98|03|0x|11|14)", word) else word, *value]
        else:
            if word != "-" and not os.path.exists(word):
                raise InvalidArgument(f"there is no file {word!r}", where="")
            self.sources += [word] * (self._is_source or word.endswith(SOURCE_SUFFIXES))
            self.linker.append(word)

    def _take_arch(self, flag: str) -> None:
        found = re.search(r"dav-(2201|3510|c220|c310)(?:-(vec|cube))?$", flag)
        if found is None:
            message = f"{flag} names a chip that is not modelled"
            raise InvalidArgument(message, fix="use dav-2201 (910B and 910C) or dav-3510 (950)", where="")
        self.arch, self.only_kind = 2201 if found[1] in ("2201", "c220") else 3510, found[2] or ""


def preprocess(options: CompilerOptions, source: str, extra: Sequence[str] = ()) -> bytes:
    """A file that asks the preprocessor for the kind of core will do if it leaves the cube cores idle."""
    run = partial(_preprocess, options, source, sys.stdin.buffer.read() if source == "-" else b"", extra)
    try:
        return run(options.only_kind)
    except CompileError as error:
        if not re.search("poisoned .*__DAV_", str(error)):
            raise
        from pyshmem.cpp._kernel_types import is_for_vector_cores

        if is_for_vector_cores(text := run("vec"), run("cube")):
            return text
        error.fix = "one compilation serves both kinds of core, so write `if ASCEND_IS_AIV` or `if ASCEND_IS_AIC`"
        raise


def _preprocess(options: CompilerOptions, source: str, given: bytes, extra: Sequence[str], kind: str) -> bytes:
    cxx, core = options.compiler, 220 if options.arch == 2201 else 310
    ours = [f"-I{INCLUDE}", "-include", "pyshmem/language.h", f"-D__NPU_ARCH__={options.arch}"]
    ours += [f"-D__CCE_AICORE__={core}", *([] if cxx.is_clang else ["-ftrack-macro-expansion=0"])]
    ours += ["-DPYSHMEM_ONE_KIND", f"-D__DAV_{kind.upper()}__", f"-D__DAV_C{core}_{kind.upper()}__"] * bool(kind)
    flags = ["-std=gnu++17", *_LANGUAGE, *ours, *options.common, *options.preprocessor, "-U_FORTIFY_SOURCE", *extra]
    return cxx.run(["-E", *flags, "-x", "c++", source], given)


def compile_unit(options: CompilerOptions, preprocessed: bytes, output: str, instance: str = "") -> None:
    """`instance` spells a kernel to instantiate, and to list under that name."""
    from pyshmem.cpp._rewrite import Target, rewrite

    cxx, target = options.compiler, Target(options.arch, options.auto_sync, options.only_kind)
    text, has_device_code = rewrite(preprocessed.decode("latin-1"), target, instance)
    flags = ["-std=gnu++17", *_LANGUAGE, *cxx.code_flags, *_FRAMES, *options.common]
    flags += cxx.hook_flags if has_device_code else ()
    stage = options.stage or "-c"
    cxx.run([stage, *flags, "-pipe", "-x", "c++-cpp-output", "-", "-o", output], text.encode("latin-1"))


def runtime_flags(is_program: bool) -> list[str]:
    """How to compile the runtime."""
    flags = ["-c", "-std=gnu++17", "-O2", "-fno-exceptions", "-fPIC", *_FRAMES[:3], f"-I{INCLUDE}", str(RUNTIME)]
    if is_program:
        flags += [f"-DPYSHMEM_PYTHON={_c_string(sys.executable)}", f"-DPYSHMEM_LOADER={_c_string(_loader())}"]
    return flags


def link(options: CompilerOptions, objects: dict[str, str], runtime: str, output: str) -> None:
    """`objects` gives the object file of each source."""
    ours = ["-shared", "-pthread", "-Wl,-Bsymbolic", *[f"-Wl,--wrap={name}" for name in _WRAPPED]]
    start = [] if options.is_shared else ["-Wl,--no-undefined", "-Wl,-e,_start", "-l:Scrt1.o"]
    inputs = [objects.get(word, word) for word in options.linker]
    options.compiler.run([*ours, *options.common, *start, runtime, *inputs, "-ldl", "-o", output])


@cache
def _loader() -> str:
    """The dynamic loader, which the system has mapped into this process too."""
    c = ctypes.CDLL(None)
    c.getauxval.restype = ctypes.c_size_t
    found = library_at(c.getauxval(_AT_BASE))
    return found[0] if found else ""


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'
