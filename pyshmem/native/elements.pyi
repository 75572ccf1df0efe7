from collections.abc import Callable
from typing import Any

from pyshmem.native.address import Pointer
from pyshmem.native.memory import DataType

class ElementAccess:
    def __init__(
        self, pipe: int, storing: Callable[[Any, DataType], Any], poll: Callable[[Pointer, Any], None]
    ) -> None: ...
    def load(self, start: Pointer, index: int) -> Any: ...
    def store(self, start: Pointer, index: int, value: Any) -> None: ...
