"""The compiled core. Importing this package finds a build of it, or says how to get one."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES

from pyshmem.errors import SetupError

_HERE = os.path.dirname(os.path.abspath(__file__))
_SOURCES = [
    os.path.join(folder.removeprefix(_HERE).lstrip(os.sep), name)
    for folder, _, names in os.walk(_HERE)
    for name in names
    if name.endswith((".pyx", ".pxd", ".h"))
]


def folders_of(subpackage: str) -> list[str]:
    """Its `__path__`, which must lead to the same build as this package's."""
    return [os.path.join(folder, subpackage) for folder in __path__]


def _is_built(folder: str) -> bool:
    modules = [name.removesuffix(".pyx") for name in _SOURCES if name.endswith(".pyx")]
    return all(os.path.exists(os.path.join(folder, module + EXTENSION_SUFFIXES[0])) for module in modules)


def _installed_build() -> str:
    """After `pip install .`, Python started in the checkout imports the sources, which hold no build."""
    import filecmp

    problem = "is not built for this Python"
    for entry in sys.path:
        folder = os.path.join(entry, "pyshmem", "native")
        if _is_built(folder):
            if len(filecmp.cmpfiles(_HERE, folder, _SOURCES, shallow=False)[0]) == len(_SOURCES):
                return folder
            problem = "was installed from other sources than these"
    checkout = os.path.dirname(os.path.dirname(_HERE))
    raise SetupError(
        f"pyshmem's native module {problem} ({_HERE})",
        fix=f"run `make setup` or `{sys.executable} -m pip install -e .` in {checkout}; either needs a C compiler",
        where="",
    )


if not _is_built(_HERE):
    __path__.append(_installed_build())
