"""Finding the function or the class that `--kernel` names in the user's own module."""

import inspect
import os
import runpy
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from pyshmem.errors import InvalidArgument
from pyshmem.location.sites import is_users_file


def imported(spelling: str, kinds: str, is_of_kind: Callable[[object], bool]) -> Any:
    """If the module lacks the name, the error lists its own `kinds`."""
    place, _, name = spelling.rpartition(":")
    if not place or not name.isidentifier():
        raise InvalidArgument(f"--kernel {spelling} is neither module:function nor file.py:function")
    is_file = place.endswith(".py")
    folder = os.path.abspath(os.path.dirname(place) if is_file else "")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        names = runpy.run_path(place) if is_file else vars(import_module(place))
    except (Exception, SystemExit) as error:
        raise InvalidArgument(f"--kernel cannot import {place}: {_cause(error)}") from None
    found = names.get(name) if is_file else getattr(sys.modules[place], name, None)
    if found is None:
        own = [key for key, value in names.items() if is_of_kind(value) and value.__module__ == names["__name__"]]
        raise InvalidArgument(f"{place} has no {name!r}; its {kinds} are: {', '.join(own) or 'none'}")
    return found


def keywords(
    function: Callable[..., object], name: str, places: int, is_needed: dict[str, bool], fix: str
) -> list[str]:
    """Those on offer that it takes after `places` arguments. One is needed if an option would otherwise be ignored."""
    try:
        signature = inspect.signature(function)
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
        taken = [key for key, needed in is_needed.items() if needed or takes_any or key in signature.parameters]
        signature.bind(*[None] * places, **dict.fromkeys(taken))
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"--kernel cannot call {name}: {error}", fix=fix) from None
    return taken


def _cause(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users_file(frame.filename) and frame.name == "<module>"]
    where = f", at {os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}: {error}{where}"
