"""pyasc's option groups, as values. `asc.jit(**vars(options))` applies one."""

from dataclasses import make_dataclass
from typing import Any

from pyshmem.device._jit.options import CODEGEN_OPTIONS, COMPILE_OPTIONS

__all__ = ["CodegenOptions", "CompileOptions", "LaunchOptions"]


def _group(name: str, defaults: dict[str, Any]) -> Any:
    group = make_dataclass(name, [(option, Any, default) for option, default in defaults.items()])
    group.__module__ = __name__
    return group


CodegenOptions = _group("CodegenOptions", CODEGEN_OPTIONS)
CompileOptions = _group("CompileOptions", COMPILE_OPTIONS)
LaunchOptions = _group("LaunchOptions", {"core_num": 0, "stream": None})
