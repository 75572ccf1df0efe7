"""Loading C++ into this process."""

import ctypes
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from pyshmem.base.files import Path
from pyshmem.cpp import _abi, _bridge
from pyshmem.cpp._cache import built
from pyshmem.cpp._compiler import CompilerOptions
from pyshmem.cpp._gdb import attach_if_asked
from pyshmem.cpp._kernels import CppKernel, kernel_at
from pyshmem.cpp._symbols import keep_open
from pyshmem.errors import InvalidArgument, SetupError, WrongType

__all__ = ["load"]
__tracebackhide__ = True


@cache
def open_module(path: str) -> _abi.ModuleRecord:
    """It stays loaded until the process ends."""
    ctypes.CDLL(_bridge.__file__, os.RTLD_GLOBAL | os.RTLD_NOLOAD)  # so that the module finds the bridge
    try:
        module = _abi.ModuleRecord.of(ctypes.CDLL(path))
        keep_open(path)
    except OSError as error:
        raise SetupError(f"cannot load the C++ code: {error}", where="") from None
    if module.version != _abi.VERSION:
        raise SetupError(f"another version of pyshmem built {path}", fix="build it again with `pyshmem c++`", where="")
    attach_if_asked()
    return module


class Kernels:
    """The `__global__` functions of some C++ files, as attributes. `kernels["add<half>"]` instantiates a template."""

    def __init__(self, sources: tuple[str, ...], flags: tuple[str, ...], instance: str = "") -> None:
        self._sources, self._flags, self._instances = sources, flags, dict[str, CppKernel]()
        self._found: dict[str, list[CppKernel]] = {}
        options = CompilerOptions(["-shared", *flags, *sources])
        address = open_module(built(options, instance)).kernels
        while address:
            kernel = kernel_at(address)
            kernel.source = _kernel_of, (sources, flags, kernel.__name__)
            self._found.setdefault(kernel.__name__, []).append(kernel)
            address = _abi.KernelEntry.from_address(address).next

    def __repr__(self) -> str:
        return f"<C++ kernels of {', '.join(self._sources)}: {', '.join(dir(self)) or 'none'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Kernels, self._sources, self._flags), ()

    def __dir__(self) -> list[str]:
        return sorted(self._found)

    def __getattr__(self, name: str) -> CppKernel:
        found = vars(self).get("_found", {}).get(name, [])
        if len(found) == 1:
            return found[0]  # type: ignore[no-any-return]
        if name.startswith("__"):
            raise AttributeError(name)
        problem = f"{len(found)} kernels are named {name}" if found else f"there is no kernel {name}"
        raise AttributeError(
            f"{problem} in {', '.join(self._sources)}; the kernels are: {', '.join(dir(self)) or 'none'}\n"
            f'Fix: name an instance of a template, or a kernel in a namespace, in full: kernels["{name}<float>"]'
        )

    def __getitem__(self, spelling: str) -> CppKernel:
        if not isinstance(spelling, str) or not re.fullmatch(r"[\w:]+(<[^\n;{}\"\\]*>)?", spelling):
            raise InvalidArgument(f'a kernel is named as in C++, such as "add<float, 256>", not {spelling!r}')
        if len(self._found.get(spelling, [])) == 1:
            return self._found[spelling][0]
        if spelling not in self._instances:
            self._instances[spelling] = getattr(Kernels(self._sources, self._flags, spelling), spelling)
        return self._instances[spelling]


def _kernel_of(sources: tuple[str, ...], flags: tuple[str, ...], name: str) -> CppKernel:
    return Kernels(sources, flags)[name]


def load(
    *sources: Path,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[Path] = (),
    flags: Sequence[str] = (),
) -> Kernels:
    """Compile C++ files, unless the cache has them, and return their kernels.

    `defines` are macros, `include_dirs` are searched for headers, and `flags` are any others of `pyshmem c++`.
    """
    for name, given in (("include_dirs", include_dirs), ("flags", flags)):
        if isinstance(given, str | os.PathLike):
            raise WrongType(f"load's {name} must be a list, not {given!r}", fix=f"write {name}=[{given!r}]")
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        raise WrongType(f"load takes the paths of one or more C++ files, not {sources!r}")
    if not isinstance(defines, Mapping | None):
        raise WrongType(f"load's defines must be a dict, not {defines!r}", fix='write defines={"TILE": 256}')
    macros = [
        f"-D{name}" if value is None else f"-D{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in (defines or {}).items()
    ]
    folders = [f"-I{os.path.abspath(folder)}" for folder in include_dirs]
    return Kernels(tuple(map(os.path.abspath, sources)), (*macros, *folders, *flags))
