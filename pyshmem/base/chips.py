"""The chips that can be simulated."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

KIB, GIB = 1 << 10, 1 << 30


class Chip(NamedTuple):
    name: str
    generation: str  # "A2", "A3" or "A5"
    arch: int
    cube_cores: int
    memories: Mapping[str, int]  # bytes of each local memory of a core
    global_memory: int
    clock_mhz: int

    @property
    def vector_cores(self) -> int:
        return 2 * self.cube_cores

    @property
    def landing_unit(self) -> int:
        """An MTE write lands in aligned pieces of this many bytes, each whole. Production kernels rely on it."""
        return 512 if self.generation == "A3" else 32

    @property
    def soc_name(self) -> str:
        """As the vendor's runtime spells it."""
        return f"Ascend{self.name}"


_910 = {"UB": 192 * KIB, "L1": 512 * KIB, "L0A": 64 * KIB, "L0B": 64 * KIB, "L0C": 128 * KIB, "BIAS": KIB}
_950 = _910 | {"UB": 248 * KIB, "L0C": 256 * KIB, "BIAS": 4 * KIB}
_950 |= dict.fromkeys(["SCALING", "L0A_MX", "L0B_MX"], 4 * KIB)  # scales for the fixpipe, and for MX operands
_GENERATIONS = {
    "A2": (2201, _910, 64 * GIB, 1850),
    "A3": (2201, _910, 64 * GIB, 1850),
    "A5": (3510, _950, 96 * GIB, 1650),
}
_MODELS = [
    ("A2", 24, "910B1 910B2 910B2C"),
    ("A2", 20, "910B3 910B4 910B4-1"),
    ("A3", 24, "910_9381 910_9382 910_9391 910_9392"),
    ("A3", 20, "910_9362 910_9372"),
    ("A5", 28, "950PR_957x"),
    ("A5", 32, "950PR_958x"),
    ("A5", 36, "950PR_959x"),
]

CHIPS = {
    name: Chip(name, generation, _GENERATIONS[generation][0], cube_cores, *_GENERATIONS[generation][1:])
    for generation, cube_cores, names in _MODELS
    for name in names.split()
}
FAMILIES = {"910B": "910B1", "A2": "910B1", "910C": "910_9391", "910_93": "910_9391", "A3": "910_9391"}
FAMILIES |= dict.fromkeys(["950", "950PR", "950DT", "A5"], "950PR_958x")
DEFAULT_CHIP = CHIPS[FAMILIES["910B"]]
DEFAULT_950 = CHIPS[FAMILIES["950"]]  # for the front ends that are written for that generation


@cache
def find_chip(name: str) -> Chip:
    """The chip for a model or a family, with or without `Ascend` in front."""
    wanted = name.strip().upper().removeprefix("ASCEND").strip()
    wanted = FAMILIES.get(wanted, wanted).upper()
    for chip in CHIPS.values():
        if chip.name.upper() == wanted:
            return chip
    raise ValueError(f"it must be a family ({', '.join(FAMILIES)}) or a model ({', '.join(CHIPS)})")
