"""The cost model's constants, each with its source. docs/timeline.md says how well they predict."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from pyshmem.base.chips import CHIPS, Chip

_TILING = "catccos's cost model"
_PLATFORM = "PyPTO's platform files"
_MANUAL = "Ascend C's manual"
_ADD, _COPY, _MATMUL = "fitted: add sample", "fitted: copy sample", "fitted: matmul sample"
_GUESS = "assumed"


class Constant(NamedTuple):
    A2: float
    A3: float
    A5: float
    unit: str
    meaning: str
    source: str


# Where a source has no figure for a generation, it has that of the one before.
CONSTANTS = {
    "launch": Constant(6470, 6470, 6470, "ns", "from a launch to its first instruction", _TILING),
    "core barrier": Constant(1030, 1030, 180, "ns", "a barrier of one chip's cores", _TILING),
    "cross-core flag": Constant(123, 123, 88, "ns", "from its set to the end of its wait", f"{_GUESS}: a write"),
    "team barrier": Constant(6700, 6700, 1300, "ns", "a barrier of PEs", _TILING),
    "local read": Constant(235, 235, 235, "ns", "latency of a read that misses L2", _TILING),
    "cached read": Constant(110, 110, 110, "ns", "latency of a read that hits L2, or of a scalar read", _TILING),
    "write": Constant(123, 123, 88, "ns", "latency of a write", _TILING),
    "remote read": Constant(500, 500, 663, "ns", "latency of a read from another PE", _TILING),
    "between servers": Constant(1900, 1900, 1900, "ns", "what the network adds", "arXiv 2506.12708, second-hand"),
    "scalar access": Constant(11.3, 11.3, 10, "cycles", "a scalar load or store in UB, with its arithmetic", _ADD),
    "instruction": Constant(22, 22, 35, "cycles", "starting a vector instruction or a move in a core", _ADD),
    "cube instruction": Constant(10, 10, 9, "cycles", "starting a matrix product", _MATMUL),
    "copy": Constant(20.6, 20.6, 39, "cycles", "the shortest copy to or from global memory", _COPY),
    "missed line": Constant(4.5, 4.5, 7.2, "ns", "a core's request for a line not in L2", f"{_TILING}; 950 {_ADD}"),
    "cached line": Constant(2.3, 2.3, 1.9, "ns", "any other request, for a whole line", f"{_COPY}; 950: {_TILING}"),
    "sector": Constant(512, 512, 128, "B", "the least that such a request pays for", f"a line; 950: {_MANUAL}"),
    "vector": Constant(
        128, 128, 256, "B/cycle", "vector instructions; before the 950, with bank conflicts", f"{_ADD}; 950: {_MANUAL}"
    ),
    "cube": Constant(4096, 4096, 4096, "16-bit MAC/cycle", "matrix products", _MANUAL),
    "GM to cube core": Constant(86, 86, 86, "B/cycle", "one cube core's loads", _MATMUL),
    "GM to vector core": Constant(64, 64, 64, "B/cycle", "one vector core's loads", _COPY),
    "cube core to GM": Constant(64, 64, 100, "B/cycle", "one cube core's stores", f"{_GUESS}; 950: {_PLATFORM}"),
    "vector core to GM": Constant(64, 64, 40, "B/cycle", "one vector core's stores", _PLATFORM),
    "L1 to L0A": Constant(256, 256, 256, "B/cycle", "loads of the left operand", _MATMUL),
    "within a core": Constant(128, 128, 256, "B/cycle", "other moves between local memories", _MATMUL),
    "staged": Constant(40, 40, 40, "GB/s", "one core's put or get through UB", "ACLSHMEM's profiling guide"),
    "global memory": Constant(1540, 1540, 1650, "GB/s", "all cores' misses together", _COPY),
    "jump": Constant(1.5, 1.5, 2.2, "ns", "extra time for a miss that is not next to the core's last miss", _ADD),
    "L2": Constant(5200, 5200, 5200, "GB/s", "all cores' copies together", "stated in the copy sample"),
    "L2 size": Constant(192, 192, 128, "MiB", "what L2 holds, in lines of 512 bytes", "stated in the copy sample"),
    "unaligned row": Constant(
        512, 512, 64, "B", "extra bytes for a row that misses L2 and is not 32-byte aligned", _COPY
    ),
    "link": Constant(20, 125, 37.7, "GB/s", "to each peer; on an A3, to all together", f"{_TILING}; A3 fitted: 8 PEs"),
    "network": Constant(25, 25, 25, "GB/s", "one PE to all other servers", "RoCE at 200 Gb/s, second-hand"),
    "host copy": Constant(25, 25, 25, "GB/s", "a copy by the host", _GUESS),
}
SWITCHED = ("A3",)  # a die has one link to a switch and one from it. The others have a link for each pair
NOTHING = 0  # the number of no cost


def number_of(name: str) -> int:
    """How a step names a constant. A tape holds no times, so it can be played with any chip's."""
    return list(CONSTANTS).index(name) + 1


class Costs:
    """One chip's constants: times in picoseconds, rates in picoseconds for each byte or MAC, and sizes in bytes."""

    def __init__(self, chip: Chip, constants: Mapping[str, Constant] = CONSTANTS) -> None:
        cycle = 1e6 / chip.clock_mhz
        scales = {"ns": 1000, "GB/s": 1000, "B": 1, "MiB": 1 << 20}
        self.chip, self.is_switched = chip, chip.generation in SWITCHED
        self.values: dict[str, float] = {}
        for name in CONSTANTS:
            value, unit = getattr(constants[name], chip.generation), constants[name].unit
            self.values[name] = (cycle if "cycle" in unit else scales[unit]) * (1 / value if "/" in unit else value)


@cache
def costs_of(chip_name: str) -> Costs:
    return Costs(CHIPS[chip_name])
