"""The vendor's names that have no model. They exist, so that programs import, and refuse when they are used."""

from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem.base.naming import published
from pyshmem.errors import NotModelled

__tracebackhide__ = True


class MissingName(NotModelled, AttributeError):
    """A name that is not modelled. `hasattr` still answers."""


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
