from typing import Any

from numpy.typing import NDArray

from pyshmem.native.address import Region

HALF_OPERATIONS: tuple[str, ...]

def plain_regions(count: object, dst: object, *sources: object) -> tuple[tuple[Region, ...], tuple[Region]] | None: ...

class HalfArithmetic:
    def __init__(self, name: str) -> None: ...
    def __call__(self, left: NDArray[Any], right: Any, out: NDArray[Any]) -> None: ...
