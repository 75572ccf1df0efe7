"""Finding the compiled modules when the sources that Python has imported hold no build.

That happens after `pip install .`, if Python is started in the checkout.
"""

import filecmp
import sys
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

from pyshmem.errors import SetupError

_PACKAGE = Path(__file__).absolute().parents[1]


class InstalledBuild:
    """An import finder. It takes each compiled module from an installation that has the same sources."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != "pyshmem" or Path(*parts) not in _modules():
            return None
        return spec_from_file_location(name, _installation() / Path(*parts).with_suffix(EXTENSION_SUFFIXES[0]))


@cache
def compiled_sources() -> list[Path]:
    """The files that a build depends on, within the package."""
    paths = [path for pattern in ("*.pyx", "*.pxd", "*.h") for path in _PACKAGE.rglob(pattern)]
    paths += [path for path in _PACKAGE.rglob("*.py") if path.read_bytes().startswith(b"# Compiled")]
    return [path.relative_to(_PACKAGE) for path in paths]


@cache
def _modules() -> set[Path]:
    return {path.with_suffix("") for path in compiled_sources() if path.suffix in (".py", ".pyx")}


@cache
def _installation() -> Path:
    problem, sources = "is not built for this Python", compiled_sources()
    for folder in (Path(entry, "pyshmem") for entry in sys.path):
        if all((folder / module).with_suffix(EXTENSION_SUFFIXES[0]).exists() for module in _modules()):
            if len(filecmp.cmpfiles(_PACKAGE, folder, sources, shallow=False)[0]) == len(sources):
                return folder
            problem = "was installed from other sources than these"
    raise SetupError(
        f"pyshmem's compiled code {problem} ({_PACKAGE})",
        fix=f"run `make setup` or `{sys.executable} -m pip install -e .` in {_PACKAGE.parent}; "
        "either needs a C compiler",
        where="",
    )
