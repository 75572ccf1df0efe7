"""Preparing the children that multiprocessing spawns, before they import the program again."""

from collections.abc import Callable
from multiprocessing import spawn
from typing import Any

from pyshmem.process.patching import Undo, patch


class _CallOnUnpickling:
    def __init__(self, function: Callable[[], object]) -> None:
        self._function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return self._function, ()


def call_in_spawned_children(function: Callable[[], object]) -> Undo:
    """The call is made as a child unpickles what it is first sent."""
    describe_parent = spawn.get_preparation_data
    return patch(
        spawn, get_preparation_data=lambda name: {**describe_parent(name), "pyshmem": _CallOnUnpickling(function)}
    )
