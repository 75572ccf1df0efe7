from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.location.sites import Site

class DataType:
    dtype: np.dtype[Any]
    name: str
    itemsize: int
    is_integer: bool
    def __init__(self, spelling: object) -> None: ...
    @staticmethod
    def of(spelling: object) -> DataType: ...
    def sizeof(self) -> int: ...
    @property
    def bitwidth(self) -> int: ...
    def is_signed(self) -> bool: ...
    def is_unsigned(self) -> bool: ...
    def is_int(self) -> bool: ...
    def is_float(self) -> bool: ...
    def is_numeric(self) -> bool: ...
    def is_void(self) -> bool: ...

class Mapping:
    nbytes: int
    address: int
    def __init__(self, descriptor: int, nbytes: int) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def clear(self, start: int, nbytes: int) -> None: ...

class Window:
    number: int
    me: int
    n_pes: int
    nbytes: int
    closed: bool
    array_type: type
    remote: Any
    def __init__(
        self, number: int, me: int, mappings: list[Mapping | None], controls: list[Mapping | None], array_type: type
    ) -> None: ...
    def mapping(self, pe: int) -> Mapping | None: ...
    def close(self) -> None: ...

class Allocation:
    nbytes: int
    offset: int
    space: str
    name: str
    site: Site | None
    freed: str | None
    owner: Any
    writable: bool
    window: Window | None
    pe: int
    address: int
    is_peers: bool
    def __init__(
        self,
        owner: NDArray[Any],
        space: str,
        name: str,
        site: Site | None = None,
        start: int = 0,
        nbytes: int | None = None,
    ) -> None: ...
    @staticmethod
    def symmetric(
        window: Window, offset: int, nbytes: int, space: str, name: str, site: Site | None = None
    ) -> Allocation: ...
    def on(self, pe: int) -> Allocation: ...
    def release(self, reason: str) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

def fill_bytes(array: NDArray[Any], start: int, stop: int, byte: int) -> None: ...
def data_type(spelling: Any) -> DataType: ...
