from collections.abc import Callable
from typing import TypeVar

from pyshmem.fabric.collectives import CollectiveGroup

_Function = TypeVar("_Function", bound=Callable[..., None])

def shortcut(general: _Function) -> _Function: ...
def prompt_signal(signal: object, cmp: object, value: object) -> int | None: ...
def collected_on(
    group: CollectiveGroup, collective: str, target: object, source: object, op: object, root: object
) -> bool: ...
