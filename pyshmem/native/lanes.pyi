from typing import Any

from numpy.typing import NDArray

from pyshmem.native.address import Pointer, Region
from pyshmem.native.memory import DataType

HALF_OPERATIONS: tuple[str, ...]

def aligned_in_ub(tensor: object) -> Pointer | None: ...
def plain_regions(
    form: tuple[Any, ...], named: dict[str, Any], dst: object, *sources: object
) -> tuple[tuple[DataType, ...], tuple[Region, ...], tuple[Region]] | None: ...
def float_axpy(source: NDArray[Any], scalar: float, sums: NDArray[Any], out: NDArray[Any]) -> None: ...

class HalfArithmetic:
    def __init__(self, name: str) -> None: ...
    def __call__(self, left: NDArray[Any], right: Any, out: NDArray[Any]) -> None: ...
