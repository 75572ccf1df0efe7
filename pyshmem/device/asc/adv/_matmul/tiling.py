"""Choosing a tiling: a part for each core, and the tiles within a part.

Kernels often leave out `set_tail`, or launch `used_core_num // 2` blocks of two vector cores. So equal parts come
before busy cores, and an even number of cores before an odd one.
"""

from itertools import product
from math import prod
from typing import NamedTuple

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.chips import Chip
from pyshmem.device.asc.adv._matmul.config import MatmulConfig
from pyshmem.device.asc.adv._matmul.plan import tile_bytes
from pyshmem.device.asc.adv._matmul.types import MatmulApiStaticTiling, MatmulType
from pyshmem.errors import InvalidArgument
from pyshmem.machine.layouts import LINES
from pyshmem.memory.dtypes import DataType
from pyshmem.session import this_npu

__all__ = ["get_matmul_api_tiling"]

Sizes = tuple[int, int, int]  # m, n, k


class Wish(NamedTuple):
    """What the program asks of one size. 0 leaves the choice open."""

    fixed: int = 0
    least: int = 0
    most: int = 0
    multiple: int = 0

    def allows(self, size: int) -> bool:
        return self.least <= size <= (self.most or size)


def choose_parts(shape: Sizes, cores: int, wishes: list[Wish]) -> Sizes | None:
    """The part of one core, if the wishes can be met with so many cores."""

    def sizes(total: int, wish: Wish) -> list[int]:
        if wish.fixed:
            return [min(wish.fixed, total)]
        cuts = {round_up(ceil_div(total, parts), wish.multiple or LINES) for parts in range(1, cores + 1)}
        return sorted(size for size in {min(cut, total) for cut in cuts} if wish.allows(size))

    def used(part: tuple[int, ...]) -> int:
        return prod(map(ceil_div, shape, part))

    def cost(part: tuple[int, ...]) -> tuple[int, ...]:
        is_ragged = any(total % size for total, size in zip(shape, part, strict=True))
        return used(part) == 1, is_ragged, used(part) % 2, prod(part), -part[2], part[0] + part[1]

    fitting = [part for part in product(*map(sizes, shape, wishes)) if used(part) <= cores]
    return min(fitting, key=cost, default=None)  # type: ignore[return-value]


def choose_tiles(part: Sizes, itemsize: int, wishes: list[Wish], room: dict[str, int], c_bytes: int) -> Sizes | None:
    """The largest tile that fits `room`, among those that divide the part best.

    `c_bytes` is the size of an element of C if tiles go to UB, and otherwise 0.
    """

    def sizes(total: int, wish: Wish, unit: int, usual: int) -> list[int]:
        if wish.fixed:
            return [min(wish.fixed, round_up(total, unit))]
        most = min(round_up(total, unit), wish.most or max(usual, round_up(wish.least, unit)))
        return [size for size in range(unit, most + 1, unit) if size >= min(wish.least, total)]

    def fits(tile: Sizes) -> bool:
        needs = tile_bytes(tile, itemsize)
        needs |= {"L1": needs["L0A"] + needs["L0B"], "BIAS": tile[1] * 4}
        chosen_here = not (wishes[0].fixed and wishes[1].fixed)
        needs["UB"] = tile[0] * tile[1] * c_bytes * (2 if chosen_here else 1)  # kernels like to double-buffer C
        return all(nbytes <= room.get(memory, nbytes) for memory, nbytes in needs.items())

    def cost(tile: Sizes) -> tuple[int, ...]:
        ragged = sum(total % LINES == 0 and total % size > 0 for total, size in zip(part[:2], tile, strict=False))
        return ragged, -tile[0] * tile[1], -tile[2]

    units, usual = (LINES, LINES, max(LINES, 32 // itemsize)), (128, 128 if c_bytes else 256, 128 // itemsize)
    tiles = [(m, n, k) for m, n, k in product(*map(sizes, part, wishes, units, usual))]
    return next(filter(fits, sorted(tiles, key=cost)), None)


def buffering(tile: Sizes, itemsize: int, chip: Chip) -> dict[str, int]:
    """The tiling's fields that say how many tiles each memory holds at once."""
    needs = tile_bytes(tile, itemsize)
    doubled = {f"db_{name.lower()}": min(chip.memories[name] // nbytes, 2) for name, nbytes in needs.items()}
    return doubled | dict.fromkeys(["depth_a1", "depth_b1", "step_m", "step_n", "step_k_a", "step_k_b"], 1)


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType,
    b_type: MatmulType,
    c_type: MatmulType,
    bias_type: MatmulType | None = None,
    l1_size: int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling that follows from the sizes that a configuration fixes."""
    chip, dtype = this_npu().chip(), DataType.of(a_type.dtype)
    tile = int(mm_cfg.basic_m), int(mm_cfg.basic_n), int(mm_cfg.basic_k)
    part = {f"single_core_{axis}": getattr(mm_cfg, f"single_core_{axis}") or -1 for axis in "mnk"}
    if min(tile) < 1:
        return MatmulApiStaticTiling(**part)
    needs = tile_bytes(tile, dtype.itemsize)
    if needs["L0A"] + needs["L0B"] > (l1_size or chip.memories["L1"]):
        raise InvalidArgument(f"tiles with basic_m, basic_n and basic_k of {tile} do not fit in L1")
    return MatmulApiStaticTiling(
        **part,
        **dict(zip(("base_m", "base_n", "base_k"), tile, strict=True)),
        **buffering(tile, dtype.itemsize, chip),
        is_bias=bool(bias_type and mm_cfg.enable_set_bias),
    )
