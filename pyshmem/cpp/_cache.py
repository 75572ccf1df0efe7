"""The user's own cache of built C++. Its key is the preprocessed source, so it sees every header and every macro."""

import fcntl
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pyshmem.cpp import _compiler
from pyshmem.cpp._abi import INCLUDE, RUNTIME
from pyshmem.cpp._compiler import CompilerOptions, compile_unit, link, preprocess
from pyshmem.errors import CompileError, InvalidArgument, SetupError

__tracebackhide__ = True
_FORMAT = "cpp-1"
_KEPT_SECONDS = 14 * 24 * 3600  # since an entry was last used


def built(options: CompilerOptions, instance: str = "") -> str:
    """The path of the library or the program that these options make."""
    if not options.sources:
        suffixes = ", ".join(_compiler.SOURCE_SUFFIXES)
        raise InvalidArgument(f"{' '.join(options.linker)} is not a C++ source file ({suffixes})", where="")
    units = {source: preprocess(options, source) for source in options.sources}
    runtime = runtime_object(options)
    name = instance.partition("<")[0].rpartition(":")[2].encode()
    home = next((source for source, text in units.items() if name in text), options.sources[0])

    def make(output: str) -> None:
        objects = {source: f"{output}.{at}.o" for at, source in enumerate(units)}
        for source, text in units.items():
            compile_unit(options, text, objects[source], instance if source == home else "")
        if options.is_shared:
            options.linker.append("-Wl,--no-undefined")
        link(options, objects, runtime, output)

    others = [word for word in options.linker if word not in units and os.path.isfile(word)]
    tools = sorted(Path(__file__).parent.glob("_*.py"))
    flags = [runtime, instance, options.auto_sync, options.only_kind, *options.common, *options.linker]
    return _entry([repr(flags).encode(), *units.values(), *map(Path.read_bytes, [*map(Path, others), *tools])], make)


def runtime_object(options: CompilerOptions) -> str:
    flags = _compiler.runtime_flags(not options.is_shared)
    key = [
        repr([options.compiler.identity, flags]).encode(),
        RUNTIME.read_bytes(),
        (INCLUDE / "pyshmem/abi.h").read_bytes(),
    ]
    return _entry(key, lambda output: options.compiler.run([*flags, "-o", output]))


def _entry(key: Iterable[bytes], make: Callable[[str], object]) -> str:
    """Of several processes that want the same entry, one makes it. The others wait, and share its error too."""
    digest = hashlib.sha256()
    for part in key:
        digest.update(b"%d " % len(part) + part)
    folder = _folder()
    entry = folder / digest.hexdigest()[:32]
    result, failure, asked = entry / "built", entry / "failure", time.time()
    try:
        entry.mkdir(exist_ok=True)
        os.utime(entry)
        if result.exists():
            return str(result)
        with open(entry / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if failure.exists() and failure.stat().st_mtime > asked:
                raise pickle.loads(failure.read_bytes())
            if not result.exists():
                _make(make, result, failure)
                _prune(folder)
    except OSError as error:
        raise _unusable(folder, str(error)) from None
    return str(result)


def _make(make: Callable[[str], object], result: Path, failure: Path) -> None:
    with tempfile.TemporaryDirectory(dir=result.parent) as scratch:
        try:
            make(f"{scratch}/built")
        except CompileError as error:
            Path(scratch, "failure").write_bytes(pickle.dumps(error))
            Path(scratch, "failure").replace(failure)
            raise
        finally:
            sys.stderr.flush()
        os.replace(f"{scratch}/built", result)


def _folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "pyshmem", _FORMAT).absolute()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError as error:
        raise _unusable(folder, str(error)) from None
    if status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise _unusable(folder, "another user can write there, and so could choose the code that you run")
    return folder


def _unusable(folder: Path, cause: str) -> SetupError:
    message = f"the cache of compiled C++, {folder}, cannot be used: {cause}"
    return SetupError(message, fix="set XDG_CACHE_HOME to a folder of your own", where="")


def _prune(folder: Path) -> None:
    for entry in folder.iterdir():
        with suppress(OSError):  # another process may be pruning too
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(entry)
