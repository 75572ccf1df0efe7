"""Import hooks. They lead the vendor's package names to ours, and find code that is not on Python's path."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from pyshmem.process.patching import Undo, all_of, patch


def add_finder(finder: Any, first: bool) -> Undo:
    sys.meta_path.insert(0 if first else len(sys.meta_path), finder)
    return lambda: sys.meta_path.remove(finder)


def once_imported(module: str, adapt: Callable[[], Undo]) -> Undo:
    """Adapt a module now, or when the program has imported it."""
    if module in sys.modules:
        return adapt()
    undos: list[Undo] = []

    class Finder:
        @staticmethod
        def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
            return _spec_followed_by(Finder, name, path, lambda: undos.append(adapt())) if name == module else None

    undos.append(add_finder(Finder, first=True))
    return lambda: all_of(*undos)()


class AliasFinder:
    """`aliases` leads from names to ours, and its first match counts. `adapt_torch` follows torch's import."""

    def __init__(self, aliases: dict[str, str], adapt_torch: Callable[[], object]) -> None:
        self._aliases, self._adapt_torch = aliases, adapt_torch

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name == "torch":
            return _spec_followed_by(self, name, path, self._adapt_torch)
        alias = next((alias for alias in self._aliases if f"{name}.".startswith(f"{alias}.")), None)
        if alias is None:
            return None
        ours = self._aliases[alias] + name.removeprefix(alias)
        # Importing it here could hang: a finder holds the global import lock, which other threads may wait for.
        if name != alias and ours not in sys.modules and PathFinder.find_spec(ours, path) is None:
            return None
        return ModuleSpec(name, _AliasLoader(ours))  # type: ignore[arg-type]


def _spec_followed_by(
    finder: Any, name: str, path: Sequence[str] | None, then: Callable[[], object]
) -> ModuleSpec | None:
    """It asks the finders after this one, as another of ours may await the same module."""
    later = sys.meta_path[sys.meta_path.index(finder) + 1 :]
    spec = next(filter(None, (other.find_spec(name, path) for other in later if hasattr(other, "find_spec"))), None)
    if spec is None or (loader := spec.loader) is None:
        return spec

    def exec_module(module: ModuleType) -> None:
        undo()
        loader.exec_module(module)
        then()

    undo = patch(loader, exec_module=exec_module)
    return spec


class _AliasLoader:
    """Gives the very same module a second name, so that there is only one of each class."""

    def __init__(self, ours: str) -> None:
        self._ours = ours

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        if placeholder.__name__ == "torch_npu":
            import_module("torch")  # as the vendor's does, so that a missing torch is an ImportError
        sys.modules[placeholder.__name__] = import_module(self._ours)
