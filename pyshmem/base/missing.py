"""The vendor's names that have no model. They exist, so that programs import, and refuse when they are used."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from pyshmem.base.naming import published
from pyshmem.errors import NotModelled

__tracebackhide__ = True
_KERNEL_MODULES = ("pyshmem.device", "pyshmem.device.asc", "pyshmem.device.asc.adv")


class MissingName(NotModelled, AttributeError):
    """A name that is not modelled. `hasattr` still answers."""


def unknown_name(module: str, name: str) -> AttributeError:
    """For a module that stands for one of the vendor's, which may have more names in any new version."""
    message = f"module {module!r} has no attribute {name!r}"
    if name.startswith("_"):
        return AttributeError(message)
    fix = likely_meant(sys.modules[module], name) or "see docs/api.md for what there is"
    return MissingName(f"{message}. If the vendor has this name, it is not modelled", fix=fix)


def likely_meant(owner: object, name: str) -> str:
    """Advice for a name that `owner` lacks, or nothing."""
    from difflib import get_close_matches

    for home in _KERNEL_MODULES if isinstance(owner, ModuleType) else ():
        if home in sys.modules and name in dir(sys.modules[home]):
            return f"{name} is in {home}"
    spellings = {_plain(known): known for known in dir(owner) if not known.startswith("_")}
    closest = [_plain(name)] if _plain(name) in spellings else get_close_matches(_plain(name), spellings)
    return f"try {' or '.join(spellings[plain] for plain in closest)}" if closest else ""


def _plain(name: str) -> str:
    """The same for C++'s DataCopy and Python's data_copy."""
    return name.replace("_", "").lower()


def no_other_names(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of such a module."""

    def refuse(name: str) -> NoReturn:
        raise unknown_name(module, name)

    return refuse


def refusal(name: str, fix: str = "") -> Callable[..., NoReturn]:
    """A call that raises NotModelled. `name` is spelled as programs write it, as in `pl.gemv`."""

    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        """Not modelled."""
        raise NotModelled(f"{name} is not modelled", fix=fix)

    return published(refuse, name.rpartition(".")[2])


class Refusals:
    """Not modelled: a namespace or an enum, any member of which raises NotModelled when it is called."""

    def __init__(self, name: str, fix: str = "") -> None:
        self._name, self._fix = name, fix

    def __getattr__(self, member: str) -> Any:
        if member.startswith("_"):
            raise AttributeError(member)
        return vars(self).setdefault(member, refusal(f"{self._name}.{member}", self._fix))
