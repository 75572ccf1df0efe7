"""The sizes that a Matmul works with, and the order of its tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.base.chips import Chip
from pyshmem.base.text import format_size
from pyshmem.device._values.enums import IterateOrder
from pyshmem.device.asc.adv._matmul.config import MatmulConfig
from pyshmem.device.asc.adv._matmul.operands import Heads
from pyshmem.device.asc.adv._matmul.types import MatmulApiStaticTiling, TCubeTiling, transposes_of
from pyshmem.errors import InvalidArgument, KernelError, OutOfMemory, WrongType
from pyshmem.machine.layouts import LINES

__tracebackhide__ = True


class Tile(NamedTuple):
    row: int
    column: int
    rows: int
    columns: int


@dataclass(slots=True)
class Plan:
    """`m`, `n` and `k` are this core's part; `org_*` are the whole matrices, which give the pitches."""

    m: int
    n: int
    k: int
    org_m: int
    org_n: int
    org_ka: int
    org_kb: int
    org_kc: int
    base: tuple[int, int, int]
    steps: tuple[int, int]
    down_first: bool
    has_bias: bool
    batches: tuple[int, int]
    heads: dict[str, Heads]
    transposes: dict[str, bool]  # what the host's tiling was told, where that is known

    def tiles(self) -> Iterator[Tile]:
        """The base tiles: along one axis, in bands that are a step wide in the other."""
        (m, n), (high, wide, _) = (self.m, self.n), self.base
        if not (high and wide):
            raise InvalidArgument("this Matmul's tiling has no base_m or base_n, so it has no tiles")
        rows, columns = range(0, m, high), range(0, n, wide)
        along, across, step = (rows, columns, self.steps[1]) if self.down_first else (columns, rows, self.steps[0])
        for band in range(0, len(across), step):
            for first in along:
                for second in across[band : band + step]:
                    row, column = (first, second) if self.down_first else (second, first)
                    yield Tile(row, column, min(high, m - row), min(wide, n - column))


def plan_for(tiling: object, config: MatmulConfig, chip: Chip, itemsize: int) -> Plan:
    """Read a tiling. The sizes that the configuration fixes win over the tiling's."""
    if not isinstance(tiling, TCubeTiling | MatmulApiStaticTiling):
        raise WrongType(f"a Matmul's tiling must be a TCubeTiling, not {type(tiling).__name__}")

    def size(name: str, fixed: int = 0) -> int:
        return max(whole_number(fixed or getattr(tiling, name), f"the tiling's {name}", -1, INT32_MAX), 0)

    def heads(operand: str, rows: str, columns: str) -> Heads:
        b, s, n, g, d = (size(f"{operand}_layout_info_{axis}") for axis in ("b", rows, "n", "g", columns))
        return Heads(b, s, n * g, d)

    m, n, k = (size(f"single_core_{axis}", getattr(config, f"single_core_{axis}")) for axis in "mnk")
    if not (m and n and k):
        raise InvalidArgument(
            f"the tiling gives each core an empty part: single_core_m, _n and _k are {m}, {n} and {k}",
            fix="fill it with get_tiling from asc.lib.host, and check that the call returns 0",
        )
    base = size("base_m", config.basic_m), size("base_n", config.basic_n), size("base_k", config.basic_k)
    _require_room(base, chip, itemsize)
    order = size("iterate_order") if config.iterate_order == IterateOrder.UNDEF else config.iterate_order
    layouts = {"a": heads("a", "s", "d"), "b": heads("b", "s", "d"), "c": heads("c", "s1", "s2")}
    org_ka, batch = size("k_a") or k, size("batch_num")
    batch_a, batch_b = (min(batch, layouts[x].batches * layouts[x].heads) or batch for x in "ab")
    return Plan(
        *(m, n, k),
        *(size("m") or m, size("n") or n, org_ka, size("k_b") or org_ka, 0),
        base=base,
        steps=(size("step_m", config.step_m) or 1, size("step_n", config.step_n) or 1),
        down_first=order == IterateOrder.ORDER_M,
        has_bias=tiling.is_bias != 0,
        batches=(batch_a, batch_b),
        heads=layouts,
        transposes=transposes_of(tiling),
    )


def tile_bytes(base: tuple[int, int, int], itemsize: int) -> dict[str, int]:
    """What one base tile takes of each memory."""
    m, n, k = round_up(base[0], LINES), round_up(base[1], LINES), round_up(base[2] * itemsize, 32)
    return {"L0A": m * k, "L0B": k * n, "L0C": m * n * 4}


def _require_room(base: tuple[int, int, int], chip: Chip, itemsize: int) -> None:
    for memory, nbytes in tile_bytes(base, itemsize).items():
        if nbytes > chip.memories[memory]:
            raise OutOfMemory(
                f"a tile with base_m, base_n and base_k of {base} takes {format_size(nbytes)} of {memory}, "
                f"which holds {format_size(chip.memories[memory])}",
                fix="use smaller base sizes",
                code=KernelError.code,
            )
