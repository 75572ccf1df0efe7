"""Overloads: one name has several parameter lists, told apart by the number, names and types of the arguments."""

from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from pyshmem.device.asc._tensors import Tensor
from pyshmem.errors import WrongType

Arguments = dict[str, Any]

_SPELLINGS_OF_REPEATS = ("repeat_times", "repeat_time", "repeat")  # pyasc uses all three
_KINDS: dict[str, Callable[[Any], bool]] = {"tensor": lambda value: isinstance(value, Tensor), "struct": is_dataclass}
_DEFAULTS = {"True": True, "False": False, "None": None}


class Forms:
    """Parameter lists such as "dst:tensor count is_set_mask=True". The first that fits a call is taken.

    `:tensor` and `:struct` mark a parameter whose type tells two lists apart.
    """

    def __init__(self, *lists: str) -> None:
        self._forms = [_Form(text) for text in lists]

    def bind(self, call: str, given: tuple[Any, ...], named: Arguments) -> Arguments:
        """The arguments by name. The number of repeats is `repeat_times`, however it was spelled."""
        renamed = {"repeat_times" if name in _SPELLINGS_OF_REPEATS else name: value for name, value in named.items()}
        for form in self._forms if len(renamed) == len(named) else ():
            arguments = form.fit(given, renamed)
            if arguments is not None:
                return arguments
        shown = [type(value).__name__ for value in given] + [f"{name}=" for name in named]
        raise WrongType(
            f"no form of {call} ends in ({', '.join(shown)})",
            fix="end the call with " + " or ".join(map(str, self._forms)),
        )


class _Form:
    def __init__(self, text: str) -> None:
        self._names: list[str] = []
        self._defaults: Arguments = {}
        self._tests: dict[str, Callable[[Any], bool]] = {}
        for parameter in text.split():
            declared, _, default = parameter.partition("=")
            name, _, kind = declared.partition(":")
            self._names.append(name)
            if default:
                self._defaults[name] = _DEFAULTS[default]
            if kind:
                self._tests[name] = _KINDS[kind]
        self._all = set(self._names)

    def fit(self, given: tuple[Any, ...], named: Arguments) -> Arguments | None:
        arguments = dict(zip(self._names, given, strict=False), **named)
        if len(arguments) != len(given) + len(named):
            return None
        arguments = self._defaults | arguments
        if arguments.keys() != self._all:
            return None
        return arguments if all(test(arguments[name]) for name, test in self._tests.items()) else None

    def __str__(self) -> str:
        shown = [f"{name}={self._defaults[name]}" if name in self._defaults else name for name in self._names]
        return f"({', '.join(shown)})"
