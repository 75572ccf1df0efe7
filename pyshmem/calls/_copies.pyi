from typing import Any

from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import Region

class PlainCopies:
    def __init__(self, loading_pipe: int, storing_pipe: int, atomic_mode: type) -> None: ...
    def counted(self, dst: object, src: object, count: object) -> bool: ...
    def padded(self, dst: object, src: object, params: Any, longest: int, pad_params: Any) -> bool: ...

class OneHop:
    def __init__(self, loading_pipe: int, storing_pipe: int, route: object) -> None: ...
    def transfer(
        self,
        call: str,
        dtype: DataType | None,
        is_void: bool,
        dst: object,
        src: object,
        count: object,
        number: object,
        putting: bool,
    ) -> bool: ...

def plain_sides(
    dtype: DataType | None, is_void: bool, dst: object, src: object, count: object, number: object, putting: bool
) -> tuple[Region, Region] | None: ...
