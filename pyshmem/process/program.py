"""Running a program in this process as `python` would, once pyshmem has prepared the process."""

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from pyshmem.process.ending import process_ending

ARGUMENTS = "(SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"


def run_program(arguments: list[str]) -> bool:
    """Returns False if the arguments name no program. It replaces `__main__`, `sys.argv` and `sys.path[0]` for good."""
    __tracebackhide__ = True
    process_ending()
    match arguments:
        case ["-m", module, *rest]:
            _prepare(["-m", *rest], os.getcwd())
            _run_module(module, sets_argv=True)
        case ["-c", code, *rest]:
            exec(compile(code, "<string>", "exec"), _prepare(["-c", *rest], ""))
        case ["--", script, *rest] | [script, *rest] if os.path.exists(script):
            _run_script(script, rest)
        case _:
            return False
    return True


def _run_script(script: str, rest: list[str]) -> None:
    __tracebackhide__ = True
    path = os.path.abspath(script)
    if os.path.isdir(path) or path.endswith((".zip", ".pyz")):
        _prepare([script, *rest], path)
        return _run_module("__main__", sets_argv=False)
    names = _prepare([script, *rest], os.path.dirname(os.path.realpath(path)))
    loader = SourceFileLoader("__main__", path)
    names.update(__file__=path, __loader__=loader, __cached__=None)
    exec(compile(loader.get_data(path), path, "exec"), names)


def _run_module(name: str, sets_argv: bool) -> None:
    __tracebackhide__ = True
    import runpy

    runpy._run_module_as_main(name, sets_argv)  # type: ignore[attr-defined]


def _prepare(argv: list[str], first_path: str) -> dict[str, object]:
    sys.argv = argv
    if not sys.flags.safe_path:
        sys.path[0] = first_path
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    return vars(main)
