"""What the fork launcher imports once for all PEs. The program's own modules are left to each PE."""

import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from itertools import chain

from pyshmem.base.settings import read_settings

_PACKAGES = ["pyshmem", "pyshmem.host", "pyshmem.device", "pyshmem.device.asc"]
_MODULES = ["argparse", "runpy", "threadpoolctl", "pyshmem.machine.npu", "pyshmem.process.membership"]
_OF_SETTINGS = {
    "check": ["pyshmem.checker.checker", "pyshmem.process.array_hooks"],
    "seed": ["pyshmem.schedule.seeded"],
    "trace": ["pyshmem.timeline.tracer"],
}
_IMPORT = re.compile(rb"^\s*(?:import|from)\s+(torch|ml_dtypes|pyshmem\.(?:ops|device\.\w+))\b", re.MULTILINE)


def preload(program: list[str]) -> None:
    settings = read_settings()
    in_use = [names for key, names in _OF_SETTINGS.items() if getattr(settings, key) not in (None, "0")]
    for name in chain(_MODULES, *in_use):
        import_module(name)
    for name in _PACKAGES + [name.decode() for name in _IMPORT.findall(_source(program))]:
        with suppress(ImportError):  # each PE meets it again, at the program's line
            getattr(import_module(name), "__all__", None)  # a lazy package loads its modules to answer


def reseed() -> None:
    """Generators that were seeded at import would give every PE the same numbers."""
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.seed()


def _source(program: list[str]) -> bytes:
    """Found without running anything, or empty."""
    kind, name = program[:2]
    if kind == "-c":
        return os.fsencode(name.replace(";", "\n"))
    if kind == "-m":
        *packages, module = name.split(".")
        spec = PathFinder.find_spec(module, [os.path.join(folder, *packages) for folder in (".", *sys.path)])
        name = spec.origin or "" if spec else ""
    if not os.path.isfile(name):
        return b""
    with open(name, "rb") as file:
        return file.read()
