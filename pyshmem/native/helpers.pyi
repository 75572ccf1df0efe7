from collections.abc import Callable
from contextvars import ContextVar
from enum import IntEnum
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pyshmem.base.sites import Site

_Enum = TypeVar("_Enum", bound=IntEnum)

RUNNING_AGENT: ContextVar[object]

def whole_number(value: Any, what: str, low: int = 0, high: int = ..., code: int | None = None) -> int: ...
def member(kind: type[_Enum], value: Any, what: str) -> _Enum: ...
def define_sites(file_and_line: type[Site], judge: Callable[[str], bool]) -> None: ...
def user_site(frame: FrameType | None = None) -> Site | None: ...
