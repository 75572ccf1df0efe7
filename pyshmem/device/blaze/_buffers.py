"""Where a BlockMmad keeps its tiles, and whether they fit the chip."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from pyshmem.base.alignment import round_up
from pyshmem.base.chips import Chip
from pyshmem.base.text import format_size
from pyshmem.errors import KernelError, OutOfMemory
from pyshmem.machine.layouts import LINES, c0
from pyshmem.memory.dtypes import DataType

__tracebackhide__ = True

SUM_BYTES, WORD_BYTES = 4, 8


class Need(NamedTuple):
    """`copies` buffers of `rows` x `columns` elements, as padded."""

    name: str
    copies: int
    rows: int
    columns: int
    itemsize: int

    @property
    def each(self) -> int:
        return self.rows * self.columns * self.itemsize

    def __str__(self) -> str:
        return f"{self.name} {self.copies} x ({self.rows} x {self.columns} x {self.itemsize} bytes)"


class Buffers(NamedTuple):
    """`resident` is "A", "B" or "": the operand of which L1 holds all `k` terms. `bias_bytes` is 0 with no bias."""

    dtype: DataType
    base_m: int
    base_n: int
    base_k: int
    k_l1: int
    k: int
    resident: str = ""
    l1_stages: int = 2
    l0c_stages: int = 1
    bias_bytes: int = 0
    has_scales: bool = False

    def needs(self) -> dict[str, list[Need]]:
        size, line = self.dtype.itemsize, c0(self.dtype)
        side = max(LINES, line)  # L1 may hold an operand either way round
        m, n, k = round_up(self.base_m, LINES), round_up(self.base_n, LINES), round_up(self.base_k, line)
        l1 = []
        for name, length in (("A", m), ("B", n)):
            copies, terms = (1, self.k) if name == self.resident else (self.l1_stages, self.k_l1)
            l1.append(Need(name, copies, round_up(length, side), round_up(terms, side), size))
        l1 += [Need("bias", self.l1_stages, 1, n, self.bias_bytes)] * bool(self.bias_bytes)
        l1 += [Need("scales", 1, 1, n, WORD_BYTES)] * self.has_scales
        return {
            "L1": l1,
            "L0A": [Need("A", 2, m, k, size)],
            "L0B": [Need("B", 2, k, n, size)],
            "L0C": [Need("C", self.l0c_stages, m, n, SUM_BYTES)],
            "BIAS": [Need("bias", 2, 1, n, SUM_BYTES)] * bool(self.bias_bytes),
        }

    def overflows(self, chip: Chip) -> Iterator[str]:
        """A sentence for each memory that is too small."""
        for memory, needs in self.needs().items():
            total, capacity = sum(need.copies * need.each for need in needs), chip.memories[memory]
            if total > capacity:
                yield (
                    f"{memory} needs {' + '.join(map(str, needs))} = {format_size(total)}, "
                    f"but the {chip.name} has {format_size(capacity)}"
                )

    def excess(self, chip: Chip) -> int:
        """The bytes that do not fit, over all memories."""
        totals = {memory: sum(need.copies * need.each for need in needs) for memory, needs in self.needs().items()}
        return sum(max(total - chip.memories[memory], 0) for memory, total in totals.items())

    def fits(self, chip: Chip) -> bool:
        return not self.excess(chip)

    def require_fit(self, chip: Chip) -> None:
        if sums := list(self.overflows(chip)):
            tiles = f"base_m={self.base_m}, base_n={self.base_n}, base_k={self.base_k} and k_l1={self.k_l1}"
            raise OutOfMemory(
                "\n  ".join([f"{self.dtype} tiles of {tiles} do not fit:", *sums]),
                fix="use smaller tiles or fewer stages" + (", or a policy without full load" if self.resident else ""),
                code=KernelError.code,
            )

    def offsets(self) -> dict[tuple[str, str, int], int]:
        """Each buffer's first byte, by memory, name and stage. What has one copy comes first, then stage by stage."""
        found: dict[tuple[str, str, int], int] = {}
        for memory, needs in self.needs().items():
            order = [(need, 0) for need in needs if need.copies == 1]
            stages = range(max((need.copies for need in needs), default=0))
            order += [(need, stage) for stage in stages for need in needs if need.copies > 1]
            starts = accumulate((need.each for need, _ in order), initial=0)
            found |= {(memory, need.name, stage): start for (need, stage), start in zip(order, starts, strict=False)}
        return found
