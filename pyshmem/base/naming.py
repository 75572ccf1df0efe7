"""Functions that a table or a factory makes, named as if each had been written out."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def published(function: _Function, name: str, doc: str | None = None) -> _Function:
    """The same function, as `help` and error messages should show it. Without `doc`, it keeps its own."""
    function.__name__ = function.__qualname__ = name
    if doc is not None:
        function.__doc__ = doc
    return function
