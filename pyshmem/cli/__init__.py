"""The `pyshmem` command. It imports no NumPy, MPI or native code, so that it works when those are broken."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pyshmem import __version__
from pyshmem.errors import Error, InvalidArgument, SettingsError

# Each has a module `_NAME` here, with `add_arguments(parser)` and `main(options) -> status`.
COMMANDS = {
    "run": "start a script or a module on several PEs",
    "c++": "compile and link C++ kernels and programs, with the flags of g++",
    "bench": "time a collective or a transfer over a range of sizes",
    "trace": "sum up, draw or compare the timelines that `run --trace` writes",
    "info": "show the MPI, the settings, the chips, and anything wrong with the set-up",
}


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="pyshmem", description="Multi-NPU Ascend programs on any Linux machine.")
    parser.add_argument("--version", action="version", version=f"pyshmem {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        command.allow_abbrev = False
        if name in arguments[:1] and name != "c++":
            import_module(f"._{name}", __name__).add_arguments(command)
    ours = arguments[:1] if "c++" in arguments[:1] else arguments  # argparse cannot read a compiler's flags
    options = parser.parse_args(ours, argparse.Namespace(arguments=arguments[1:]))
    try:
        status = int(import_module(f"._{options.command.replace('+', 'p')}", __name__).main(options))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as under `| head`; the interpreter's own last flush would complain again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Error as error:
        error.where = ""
        print(f"pyshmem {options.command}: {error}", file=sys.stderr)
        return 2 if isinstance(error, InvalidArgument | SettingsError) else 1
    except OSError as error:  # as when the output goes to a full disk
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print(f"pyshmem {options.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _prepare_streams() -> None:
    """A stream that is closed becomes /dev/null, for the ranks too. What the locale cannot show is escaped."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            nothing = open(os.devnull, mode)  # noqa: SIM115 - it takes the lowest free descriptor, which is the stream's
            os.set_inheritable(nothing.fileno(), True)
            setattr(sys, name, nothing)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def compile_cpp() -> int:
    """`pyshmem-c++`, for make and CMake, which want a compiler's name to be one word."""
    return main(["c++", *sys.argv[1:]])
