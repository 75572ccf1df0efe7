"""The vendor's names that have no model. They exist, so that programs import, and refuse when they are used."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem.base.naming import published
from pyshmem.errors import NotModelled

__tracebackhide__ = True


class MissingName(NotModelled, AttributeError):
    """A name that is not modelled. `hasattr` still answers."""


def unknown_name(module: str, name: str) -> AttributeError:
    """For a module that stands for one of the vendor's, which may have more names in any new version."""
    message = f"module {module!r} has no attribute {name!r}"
    if name.startswith("_"):
        return AttributeError(message)
    from difflib import get_close_matches

    close = get_close_matches(name, [known for known in dir(sys.modules[module]) if known[0] != "_"], 1, 0.8)
    fix = f"check the spelling; the closest name is {close[0]}" if close else "see docs/api.md for what there is"
    return MissingName(f"{message}. If the vendor has this name, it is not modelled", fix=fix)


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
