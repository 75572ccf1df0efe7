from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from pyshmem.memory.allocations import Mapping
from pyshmem.memory.pointers import Region

class Atomic:
    operation: str
    value: Any
    expected: Any
    def __init__(self, operation: str, value: Any = 0, expected: Any = 0) -> None: ...
    def check(self, word: Region) -> None: ...
    def __call__(self, word: NDArray[Any]) -> Any: ...

class Accumulate:
    operation: str
    def __init__(self, operation: str) -> None: ...
    def __call__(self, source: NDArray[Any], target: NDArray[Any]) -> None: ...

class Watch:
    words: Region
    pending: list[int]
    matched: list[int]
    seen: Any
    values: list[Any]
    comparison: int
    needs_all: bool
    def __init__(
        self, words: Region, comparison: int, values: list[Any], excluded: list[Any] | None, needs_all: bool
    ) -> None: ...
    def ready(self) -> bool: ...

class Bell:
    def __init__(self, mapping: Mapping, offset: int = 0) -> None: ...
    def arm(self) -> int: ...
    def sleep(self, seen: int, seconds: float) -> None: ...
    def ring(self) -> None: ...

def poll_briefly(ready: Callable[[], bool], crowded: bool) -> bool: ...
