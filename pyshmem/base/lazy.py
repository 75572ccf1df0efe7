"""Lazy packages. Every rank pays for every import, so a name's module is loaded only when the name is used."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import PathFinder


def lazy_exports(
    package: str, modules: Sequence[str], is_vendors: bool = False
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for a package that offers the `__all__` of each module.

    Modules are searched in order, so the most used come first. Names may be relative to the package.
    If the package stands for one of the vendor's, a name that it lacks is `NotModelled`.
    """
    namespace = vars(sys.modules[package])

    def exported() -> list[str]:
        return [name for module in modules for name in import_module(module, package).__all__]

    def find(name: str) -> object:
        if name == "__all__":
            return exported()
        if not name.startswith("_"):
            if PathFinder.find_spec(f"{package}.{name}", namespace["__path__"]):
                return import_module(f"{package}.{name}")
            for module in (import_module(module, package) for module in modules):
                if name in module.__all__:
                    namespace[name] = getattr(module, name)
                    return namespace[name]
        __tracebackhide__ = True
        if is_vendors:
            from pyshmem.base.missing import unknown_name

            raise unknown_name(package, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}", name=name, obj=sys.modules[package])

    def listed() -> list[str]:
        """What the package imports for its own use is left out."""
        own = [name for name in namespace if name.startswith("__") or f"{package}.{name}" in sys.modules]
        return sorted({*own, *exported()})

    return find, listed
