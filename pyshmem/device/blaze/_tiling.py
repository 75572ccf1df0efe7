"""Choosing tile sizes, on the host."""

from dataclasses import dataclass
from typing import Any

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import UINT32_MAX, true_or_false, whole_number
from pyshmem.base.chips import DEFAULT_950, Chip
from pyshmem.device.blaze._buffers import Buffers
from pyshmem.device.blaze._kernels import BASE_K_BYTES
from pyshmem.device.blaze._policies import (
    KernelMultiBlockStreamK,
    MatmulMultiBlockBasic,
    checked_policy,
    resident_operand,
)
from pyshmem.device.blaze._shapes import ProblemShape, checked
from pyshmem.machine.cube import sum_type
from pyshmem.machine.layouts import LINES, c0
from pyshmem.memory.dtypes import DataType
from pyshmem.session import this_npu

__all__ = ["Tiling", "make_tiling"]
__tracebackhide__ = True

_LARGEST_SIDE = 256
_SMALLEST_PIECE = 64  # below this, a core spends its time loading
_MOST_STEPS = 4  # of base_k in a stage of L1


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """The sizes of a launch. `single_core_k` is a stream-K chunk's length, and the tail counts cut the last round."""

    used_core_num: int
    base_m: int
    base_n: int
    base_k: int
    k_l1: int
    db_l0c: int = 1
    m_tail_cnt: int = 1
    n_tail_cnt: int = 1
    single_core_k: int = 0


def implied_chip() -> Chip:
    return this_npu().chip(DEFAULT_950)


def make_tiling(
    problem_shape: Any,
    dtype: Any,
    policy: Any = MatmulMultiBlockBasic,
    *,
    bias_type: Any = None,
    has_scales: bool = False,
    cores: int | None = None,
    base_m: int | None = None,
    base_n: int | None = None,
    base_k: int | None = None,
    k_l1: int | None = None,
) -> Tiling:
    """The largest tiles that fit the chip, with the last round cut up to keep the `cores` busy.

    Sizes that are given are kept, and refused if they cannot fit.
    """
    chip, element, policy = implied_chip(), DataType.of(dtype), checked_policy(policy)
    m, n, k, batch = checked(ProblemShape, problem_shape, "the problem shape", 1)
    sum_type("Blaze", chip, element, element)
    cores = chip.cube_cores if cores is None else whole_number(cores, f"cores on a {chip.name}", 1, chip.cube_cores)
    asked = {"base_m": base_m, "base_n": base_n, "base_k": base_k, "k_l1": k_l1}
    given = {name: whole_number(size, name, 1, UINT32_MAX) for name, size in asked.items() if size is not None}
    step = max(LINES, c0(element))
    terms = given.get("base_k") or min(BASE_K_BYTES // element.itemsize, round_up(k, step))
    while "base_k" not in given and given.get("k_l1", terms) % terms and terms > step:
        terms -= step
    sizes = Buffers(
        element,
        given.get("base_m", min(_LARGEST_SIDE, round_up(m, LINES))),
        given.get("base_n", min(_LARGEST_SIDE, round_up(n, LINES))),
        terms,
        given.get("k_l1", terms),
        k,
        resident=resident_operand(policy),
        bias_bytes=0 if bias_type is None else DataType.of(bias_type).itemsize,
        has_scales=true_or_false(has_scales, "make_tiling's has_scales"),
    )
    sizes = _shrunk(sizes, chip, {"base_m": LINES, "base_n": LINES, "base_k": step}, given)
    for steps in range(min(_MOST_STEPS, ceil_div(k, sizes.base_k)), 1, -1) if k_l1 is None else ():
        if (deeper := sizes._replace(k_l1=steps * sizes.base_k)).fits(chip):
            sizes = deeper
            break

    tiles = ceil_div(m, sizes.base_m) * ceil_div(n, sizes.base_n) * batch
    spare = cores // (tiles % cores) if tiles % cores else 1  # cores for each tile of the last round
    down = across = chunks = 1
    length = 0
    if policy.ScheduleType is KernelMultiBlockStreamK:
        length = round_up(ceil_div(k, spare), sizes.base_k)
        chunks = ceil_div(k, length)
    else:
        down = max(min(spare, min(m, sizes.base_m) // _SMALLEST_PIECE), 1)
        across = max(min(spare // down, min(n, sizes.base_n) // _SMALLEST_PIECE), 1)
    return Tiling(
        used_core_num=min(cores, tiles * down * across * chunks),
        **{name: getattr(sizes, name) for name in asked},
        db_l0c=1 + sizes._replace(l0c_stages=2).fits(chip),
        m_tail_cnt=down,
        n_tail_cnt=across,
        single_core_k=length,
    )


def _shrunk(sizes: Buffers, chip: Chip, steps: dict[str, int], given: dict[str, int]) -> Buffers:
    """Halve the sizes that are free, one at a time, until everything fits."""
    while not sizes.fits(chip):
        smaller = []
        for name, step in steps.items():
            size = getattr(sizes, name)
            changes: dict[str, Any] = {name: round_up(size // 2, step)}
            if name == "base_k":
                changes["k_l1"] = given.get("k_l1", changes[name])
            if name not in given and size > step and not changes.get("k_l1", 0) % changes[name]:
                smaller.append(sizes._replace(**changes))
        helpful = [candidate for candidate in smaller if candidate.excess(chip) < sizes.excess(chip)]
        if not helpful:
            sizes.require_fit(chip)
        sizes = min(helpful, key=lambda candidate: candidate.excess(chip))
    return sizes
