"""The cost model's constants, each with its source. None has been calibrated on hardware."""

from functools import cache, lru_cache
from typing import NamedTuple

from pyshmem.base.chips import CHIPS, Chip

_TILING = "cost model of catccos's dynamic tiling"
_PLATFORM = "PyPTO's platform files"
_PAPER = "arXiv 2506.12708, second-hand"
_GUESS = "assumed"


class Constant(NamedTuple):
    A2: float
    A3: float
    A5: float
    unit: str
    source: str


# Where a source has no figure for a generation, it has that of the one before.
CONSTANTS = {
    "launch": Constant(6470, 6470, 6470, "ns", _TILING),
    "core barrier": Constant(1030, 1030, 180, "ns", _TILING),
    "cross-core flag": Constant(123, 123, 88, "ns", f"{_GUESS} equal to a write"),
    "team barrier": Constant(6700, 6700, 1300, "ns", _TILING),
    "local read": Constant(235, 235, 235, "ns", f"{_TILING}: a cache miss"),
    "scalar read": Constant(110, 110, 110, "ns", f"{_TILING}: a cache hit"),
    "write": Constant(123, 123, 88, "ns", _TILING),
    "remote read": Constant(500, 500, 663, "ns", _TILING),
    "between servers": Constant(1900, 1900, 1900, "ns", _PAPER),
    "instruction": Constant(16, 16, 16, "cycles", _GUESS),
    "vector": Constant(256, 256, 256, "B/cycle", "Ascend C's manual"),
    "cube": Constant(4096, 4096, 4096, "16-bit MAC/cycle", "Ascend C's manual"),
    "GM to cube core": Constant(32, 32, 31, "B/cycle", _PLATFORM),
    "GM to vector core": Constant(32, 32, 15.5, "B/cycle", _PLATFORM),
    "core to GM": Constant(64, 64, 40, "B/cycle", _PLATFORM),
    "L1 to L0A": Constant(512, 512, 256, "B/cycle", _PLATFORM),
    "within a core": Constant(256, 256, 256, "B/cycle", f"{_PLATFORM}: L1 to L0B"),
    "staged": Constant(40, 40, 40, "GB/s", "ACLSHMEM's profiling guide"),
    "link": Constant(20, 196, 37.7, "GB/s", f"{_TILING}; A3: {_PAPER}"),
    "network": Constant(25, 25, 25, "GB/s", "RoCE at 200 Gb/s, from product sheets, second-hand"),
    "host copy": Constant(25, 25, 25, "GB/s", _GUESS),
}


class Costs:
    """One chip's constants in picoseconds: for each byte or MAC if it is a rate."""

    def __init__(self, chip: Chip) -> None:
        cycle = 1e6 / chip.clock_mhz
        self.chip = chip
        self.cycle = round(cycle)
        self.of, self.staged = lru_cache(4096)(self._of), lru_cache(4096)(self._staged)
        self.ps: dict[str, float] = {}
        for name, constant in CONSTANTS.items():
            value, unit = getattr(constant, chip.generation), constant.unit
            is_rate = "/" in unit
            self.ps[name] = (cycle if "cycle" in unit else 1000) * (1 / value if is_rate else value)

    def _of(self, latency: str, rate: str = "", amount: float = 0) -> int:
        """Whole picoseconds, so that sums do not depend on their order."""
        return round(self.ps[latency] + (amount * self.ps[rate] if rate else 0))

    def _staged(self, nbytes: int, pieces: int, reading: str) -> int:
        return pieces * (self.of(reading) + self.of("write")) + round(nbytes * self.ps["staged"])


@cache
def costs_of(chip_name: str) -> Costs:
    return Costs(CHIPS[chip_name])
