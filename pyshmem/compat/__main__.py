"""`python -m pyshmem.compat (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]`: Python, with compat enabled first."""

import os
import runpy
import sys
from types import ModuleType

from pyshmem.compat import enable


def main(arguments: list[str]) -> None:
    enable()
    match arguments:
        case ["-m", module, *rest]:
            sys.argv = ["-m", *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-c", code, *rest]:
            sys.argv = ["-c", *rest]
            program = sys.modules["__main__"] = ModuleType("__main__")
            exec(compile(code, "<string>", "exec"), vars(program))
        case ["--", script, *rest] | [script, *rest] if os.path.exists(script):
            sys.argv = [script, *rest]
            if not sys.flags.safe_path:
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            runpy.run_path(script, run_name="__main__")
        case _:
            sys.exit("usage: python -m pyshmem.compat (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]; SCRIPT must exist")


if __name__ == "__main__":
    main(sys.argv[1:])
