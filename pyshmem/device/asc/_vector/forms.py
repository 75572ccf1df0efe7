"""Overloads: one name has several parameter lists, told apart by the number, names and types of the arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any

from pyshmem.device._values.tensors import Tensor
from pyshmem.errors import WrongType

Arguments = dict[str, Any]

_SPELLINGS_OF_REPEATS = ("repeat_times", "repeat_time", "repeat")  # pyasc uses all three
_KINDS: dict[str, Callable[[Any], bool]] = {
    "tensor": lambda value: isinstance(value, Tensor),
    "struct": is_dataclass,
    "flag": lambda value: isinstance(value, bool),
}
_DEFAULTS = {"True": True, "False": False, "None": None}


class Forms:
    """Parameter lists such as "dst:tensor count is_set_mask=True". The first that fits a call is taken.

    `:tensor`, `:struct` and `:flag` mark a parameter whose type tells two lists apart.
    """

    def __init__(self, *lists: str) -> None:
        self._forms = [_Form(text) for text in lists]
        self._candidates = lru_cache(maxsize=64)(self._fitting)

    def bind(self, call: str, given: tuple[Any, ...], named: Arguments) -> Arguments:
        """The arguments by name. The number of repeats is `repeat_times`, however it was spelled."""
        for form, names in self._candidates(len(given), *named):
            arguments = form.defaults.copy()
            arguments.update(zip(names, (*given, *named.values()), strict=True))
            if not form.tests or all(test(arguments[name]) for name, test in form.tests.items()):
                return arguments
        shown = [type(value).__name__ for value in given] + [f"{name}=" for name in named]
        raise WrongType(
            f"no overload of {call} has the last arguments ({', '.join(shown)})",
            fix="end the call with " + " or ".join(map(str, self._forms)),
        )

    def _fitting(self, positional: int, *keywords: str) -> list[tuple[_Form, list[str]]]:
        """The forms that such a call can take, each with the names of the call's arguments."""
        renamed = ["repeat_times" if name in _SPELLINGS_OF_REPEATS else name for name in keywords]
        named = [(form, form.names[:positional] + renamed) for form in self._forms]
        return [
            (form, names)
            for form, names in named
            if len(set(names)) == positional + len(keywords) and {*names, *form.defaults} == set(form.names)
        ]


class _Form:
    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        self.defaults: Arguments = {}
        self.tests: dict[str, Callable[[Any], bool]] = {}
        for parameter in text.split():
            declared, _, default = parameter.partition("=")
            name, _, kind = declared.partition(":")
            self.names.append(name)
            if default:
                self.defaults[name] = _DEFAULTS[default]
            if kind:
                self.tests[name] = _KINDS[kind]

    def __str__(self) -> str:
        shown = [f"{name}={self.defaults[name]}" if name in self.defaults else name for name in self.names]
        return f"({', '.join(shown)})"
