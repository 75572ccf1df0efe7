"""Import hooks: the vendor's package names lead to ours, and torch is adapted as soon as the program imports it."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

ALIASES = {"asc": "pyshmem.device.asc", "shmem": "pyshmem.compat.shmem", "torch_npu": "pyshmem.compat.torch_npu"}
ALIASES |= {"pypto": "pyshmem.compat.pypto", "pypto_pro": "pyshmem.compat.pypto_pro"}
_ELSEWHERE = {"pyshmem.compat.pypto_pro.language": "pyshmem.device.pypto"}


class CompatFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name == "torch":
            spec = PathFinder.find_spec(name, path)
            if spec is not None:
                spec.loader = _TorchLoader(spec.loader)  # type: ignore[assignment]
            return spec
        package, dot, rest = name.partition(".")
        if package not in ALIASES:
            return None
        ours = ALIASES[package] + dot + rest
        for place, actual in _ELSEWHERE.items():
            ours = ours.replace(place, actual)
        # Importing it here could hang: a finder holds the global import lock, which other threads may wait for.
        if rest and ours not in sys.modules and PathFinder.find_spec(ours, path) is None:
            return None
        return ModuleSpec(name, _AliasLoader(ours))  # type: ignore[arg-type]

    @staticmethod
    def adapt_torch() -> None:
        import_module("pyshmem.compat._torch").adapt()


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


class _TorchLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, torch: ModuleType) -> None:
        torch.__loader__ = torch.__spec__.loader = self._loader  # type: ignore[union-attr]
        self._loader.exec_module(torch)
        CompatFinder.adapt_torch()
