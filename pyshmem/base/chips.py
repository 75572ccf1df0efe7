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
_910 |= {"SCALING": 2 * KIB}
_950 = _910 | {"UB": 248 * KIB, "L0C": 256 * KIB, "BIAS": 4 * KIB}
_950 |= dict.fromkeys(["SCALING", "L0A_MX", "L0B_MX"], 4 * KIB)  # scales for the fixpipe, and for MX operands
_950 |= {"SSBUF": 3 * KIB}  # for scalars that the cores of a block share
_GENERATIONS = {"A2": (2201, _910), "A3": (2201, _910), "A5": (3510, _950)}
# By generation, cube cores and clock: each model, with its GiB of global memory. They are those of the runtime's
# platform files. 950PR_957x, 958x and 959x are not: each stands for the 950s with that many cores.
_MODELS: dict[tuple[str, int, int], dict[str, float]] = {
    ("A2", 24, 1850): {"910B1": 64},
    ("A2", 24, 1800): {"910B2": 64, "910B2C": 64},
    ("A2", 20, 1800): {"910B3": 64},
    ("A2", 20, 1500): {"910B4": 32, "910B4-1": 32},
    ("A3", 24, 1850): {"910_9391": 64, "910_9392": 64},
    ("A3", 24, 1800): {"910_9381": 64, "910_9382": 64},
    ("A3", 20, 1800): {"910_9372": 64},
    ("A3", 20, 1500): {"910_9362": 64, "910_9363": 32},
    ("A5", 36, 1800): {
        "950PR_959x": 96, "950PR_9599": 128, "950DT_9591": 144, "950DT_9592": 96, "950DT_9595": 96, "950DT_9596": 64,
        "950DT_95A1": 144, "950DT_95A2": 96,
    },
    ("A5", 32, 1650): {
        "950PR_958x": 96, "950PR_9589": 128, "950PR_958b": 112, "950DT_9581": 144, "950DT_9581x": 144, "950DT_9582": 96,
        "950DT_9582x": 96, "950DT_9583": 126, "950DT_9584": 84, "950DT_9585": 96, "950DT_9586": 64, "950DT_9587": 84,
        "950DT_9588": 56,
    },
    ("A5", 28, 1650): {
        "950PR_957x": 96, "950PR_9579": 128, "950PR_957b": 112, "950PR_957bx": 112, "950PR_957c": 84, "950PR_957d": 96,
        "950DT_9571": 144, "950DT_9572": 96, "950DT_9573": 126 + 100_000 / GIB, "950DT_9574": 84, "950DT_9575": 96,
        "950DT_9576": 64, "950DT_9577": 84, "950DT_9578": 56,
    },
    ("A5", 16, 1650): {"350_355e": 64},
    ("A5", 14, 1650): {"350_354f": 56},
    ("A5", 8, 1650): {"950DT_950x": 24, "950DT_950y": 16},
    ("A5", 4, 1650): {"950PR_950z": 24},
}  # fmt: skip
_OTHER_ARCHITECTURES = ("03", "310", "610", "910A", "910PR", "KIRIN")  # how their names start

CHIPS = {
    name: Chip(name, generation, _GENERATIONS[generation][0], cubes, _GENERATIONS[generation][1], int(gib * GIB), clock)
    for (generation, cubes, clock), models in _MODELS.items()
    for name, gib in models.items()
}
FAMILIES = {"910B": "910B1", "A2": "910B1", "910C": "910_9391", "910_93": "910_9391", "A3": "910_9391"}
FAMILIES |= dict.fromkeys(["950", "950PR", "A5"], "950PR_958x") | {"950DT": "950DT_9582"}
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
    cause = "that chip's architecture is not modelled, so " if wanted.startswith(_OTHER_ARCHITECTURES) else ""
    raise ValueError(
        f"{cause}it must be a family ({', '.join(FAMILIES)}) or a model, such as 910B3; `pyshmem info` lists the models"
    )
