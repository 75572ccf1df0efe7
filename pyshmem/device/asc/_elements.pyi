from collections.abc import Callable
from typing import Any

from pyshmem.machine._tensors import Tensor
from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import Pointer

def define_elements(
    scalar_pipe: int, action_of_store: Callable[[Any, DataType], Any], let_others_run: Callable[[Pointer, Any], None]
) -> None: ...

class GlobalElements(Tensor):
    def get_value(self, offset: int) -> Any: ...
    def set_value(self, offset: int, value: Any) -> None: ...

class LocalElements(Tensor):
    def get_value(self, index: int) -> Any: ...
    def set_value(self, index: int, value: Any) -> None: ...
