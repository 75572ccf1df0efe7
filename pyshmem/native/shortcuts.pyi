from collections.abc import Callable
from typing import TypeVar

from pyshmem.native.group import Group

_Function = TypeVar("_Function", bound=Callable[..., None])

def enable(group: Group | None) -> None: ...
def shortcut(general: _Function) -> _Function: ...
def prompt_signal(signal: object, cmp: object, value: object) -> int | None: ...
