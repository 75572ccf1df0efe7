"""Prints what users of the installed pyshmem can type, one thing a line.

tests/released compares this with what the last release printed. It uses only public names, so any version can run it.
"""

import argparse
import inspect
import pkgutil
import re
import runpy
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

MODULES = [
    "pyshmem",
    "pyshmem.errors",
    "pyshmem.host",
    "pyshmem.ops",
    "pyshmem.trace",
    "pyshmem.bench",
    "pyshmem.compat",
    "pyshmem.compat.pypto",
    "pyshmem.compat.shmem",
    "pyshmem.compat.shmem.core",
    "pyshmem.compat.shmem.core.direct",
    "pyshmem.compat.shmem.core.utils",
    "pyshmem.compat.torch_npu",
    "pyshmem.compat.torch_npu.npu",
    "pyshmem.compat.pypto_pro.runtime.tilingkey",
    "pyshmem.device",
    "pyshmem.device.asc",
    "pyshmem.device.asc.adv",
    "pyshmem.device.asc.lib.host",
    "pyshmem.device.asc.lib.runtime",
    "pyshmem.device.asc.runtime.config",
    "pyshmem.device.blaze",
    "pyshmem.device.sk",
    "pyshmem.device.simt",
    "pyshmem.device.pypto",
    "pyshmem.device.pypto.system",
    "pyshmem.device.pypto.simt",
]
COMMANDS = ["pyshmem", "pyshmem run", "pyshmem bench", "pyshmem trace", "pyshmem info", "pyshmem.bench"]


def names() -> Iterator[str]:
    for path in MODULES:
        module = import_module(path)
        for name in sorted(module.__all__):
            thing = getattr(module, name)
            yield " ".join([f"name {path}:{name}", *_parameters(thing)])
            for member in _own_members(thing) if inspect.isclass(thing) else ():
                yield " ".join([f"name {path}:{name}.{member}", *_parameters(getattr(thing, member, None))])


def flags() -> Iterator[str]:
    examples = pkgutil.iter_modules(import_module("pyshmem.examples").__path__, "pyshmem.examples.")
    for command in [*COMMANDS, *(example.name for example in examples)]:
        yield f"flag {command}"
        for action in _arguments(command):
            if action.dest == "help":
                continue
            for spelling in action.option_strings or [(action.metavar or action.dest).upper()]:
                yield f"flag {command} {spelling} nargs={action.nargs} default={_plain(action.default)}"


def settings() -> Iterator[str]:
    """The keyword, the variable and the default, as `pyshmem run --help` gives them."""
    for action in _arguments("pyshmem run"):
        if found := re.search(r"\(([A-Z_]+)(?:; default (\S+))?\)$", action.help or ""):
            yield f"setting {action.option_strings[0][2:].replace('-', '_')} {found[1]} default={found[2]}"


def pytest_extensions() -> Iterator[str]:
    for option in sorted(set(re.findall(r"--pyshmem-[\w=-]+", _pytest("--help")))):
        yield f"pytest {option}"
    markers = [
        set(re.findall(r"^(@pytest\.mark\..*?): ", _pytest("--markers", *options), re.MULTILINE))
        for options in (["--pyshmem-compat"], ["-p", "no:pyshmem"])
    ]
    for marker in sorted(markers[0] - markers[1]):
        yield f"pytest {marker}"


def _own_members(cls: type) -> list[str]:
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pyshmem")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def _parameters(thing: Any) -> list[str]:
    """As in a `def`, less `self`, which the text signature of a compiled method need not show. `?` is unknown."""
    if inspect.isclass(thing) and (issubclass(thing, Enum) or not thing.__module__.startswith("pyshmem")):
        return []  # their parameters change with the version of Python or NumPy
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return ["?"] if callable(thing) else []
    words = []
    for one in parameters:
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            words.append("*args" if one.kind is one.VAR_POSITIONAL else "**kwargs")
        elif one.name != "self":
            if one.kind is one.KEYWORD_ONLY and not {"*", "*args"} & set(words):
                words.append("*")
            name = "_" if one.kind is one.POSITIONAL_ONLY else one.name
            words.append(name if one.default is one.empty else f"{name}={_plain(one.default)}")
    return words


def _plain(default: object) -> str:
    return repr(default).replace(" ", "") if type(default) in (int, float, bool, str, type(None)) else "..."


class _Parsing(BaseException):
    """Stops a command when it has built its parser."""


def _arguments(command: str) -> list[argparse.Action]:
    """Those of a command that has a parser. One that has none is not run."""
    module, *subcommand = command.split()
    if module not in COMMANDS and "argparse" not in Path(find_spec(module).origin).read_text():
        return []

    def stop(parser: argparse.ArgumentParser, *_: object) -> None:
        raise _Parsing(parser)

    with mock.patch("sys.argv", command.split()), mock.patch("argparse.ArgumentParser.parse_args", stop):
        try:
            runpy.run_module(module, run_name="__main__")
        except _Parsing as parsing:
            (parser,) = parsing.args
    for name in subcommand:
        parser = next(action for action in parser._actions if action.nargs == argparse.PARSER).choices[name]
    return parser._actions


def _pytest(*arguments: str) -> str:
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.check_output([sys.executable, "-m", "pytest", *arguments], cwd=empty, text=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)  # one example imports another
    print(*names(), *flags(), *settings(), *pytest_extensions(), sep="\n")
