from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.memory.pointers import Region

RUN: int
COPY: int
TRANSFER: int
SET: int
WAIT: int
FOLLOW: int
SMALL: int
S: int
V: int
M: int
MTE2: int
MTE3: int
ALL: int
FIRST_ENGINE_LANE: int
HOST_LANE: int
MATMUL_LANE: int
FLAG_SLOTS: int

class Quota:
    left: int
    def __init__(self, nbytes: int) -> None: ...

class Tape:
    shared: list[Any]
    def __init__(self, quota: Quota) -> None: ...
    def __len__(self) -> int: ...
    def add(
        self, op: int, lane: int, amount: int, label: int, size: int = 0, latency: int = 0, rate: int = 0
    ) -> int: ...
    def share(self, step: object, lane: int, label: int) -> int: ...
    def transfer(self, lanes: int, source: int, target: int, update: Any) -> None: ...
    def touch(self, region: Region, base: int, writes: bool) -> int: ...
    def cut(self, start: int, stop: int) -> None: ...

class Rows:
    def __init__(self, width: int) -> None: ...
    def add(self, *numbers: int) -> None: ...
    def array(self) -> NDArray[np.int64]: ...

def fill_in(templates: list[bytes], rows: NDArray[np.int64]) -> Iterator[bytes]: ...
