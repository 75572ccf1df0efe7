"""The small built-ins of the kernel language."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.device import asc
from pyshmem.device.pypto._hazards import refused
from pyshmem.device.pypto._scalars import is_runtime, largest, smallest, with_type
from pyshmem.device.pypto._threads import Range, kernel_core
from pyshmem.device.pypto._types import data_type
from pyshmem.errors import InvalidState, KernelError
from pyshmem.machine.core import running_core

__all__ = [
    "section_vector", "section_cube", "range", "const", "constexpr", "min", "max", "get_block_idx", "get_block_num",
    "get_subblock_idx", "get_subblock_num", "set_mask_count", "set_mask_norm", "set_vec_mask", "reset_mask",
]  # fmt: skip
__tracebackhide__ = True

min, max = smallest, largest


class Section:
    """A rewritten `with` asks `is_ours`, and skips its body on the other kind of core."""

    def __init__(self, call: str, kind: str) -> None:
        core = kernel_core(call)
        self.is_ours = core.kind == kind
        if not self.is_ours and not core.launch.is_mix:
            raise KernelError(
                f"kernel {core.launch.name} reaches {call} in a way that could not be seen before its launch",
                fix="if a helper function contains the section, call that function directly by its name",
            )

    def __enter__(self) -> None:
        if not self.is_ours:
            raise InvalidState(
                "this section cannot be skipped",
                fix="open the section in a `with` statement of its own, and define the kernel in a source file",
            )

    def __exit__(self, *error: object) -> None:
        pass


def section_vector() -> Section:
    """`with pl.section_vector():` holds what only vector cores run."""
    return Section("section_vector", VECTOR)


def section_cube() -> Section:
    """`with pl.section_cube():` holds what only cube cores run."""
    return Section("section_cube", CUBE)


def range(start: Any, stop: Any = None, step: Any = 1) -> Range:
    """As Python's, but its variable is a run-time integer."""
    return Range(0, start, step) if stop is None else Range(start, stop, step)


def const(value: Any, dtype: Any) -> Any:
    """A number of a given type."""
    return with_type(value, data_type(dtype).dtype)


def constexpr(condition: Any) -> Any:
    """Mark the condition of an `if` as one that is known when the kernel is compiled."""
    if is_runtime(condition):
        refused("constexpr of a run-time value")
    return condition


def get_block_idx() -> Any:
    """This core's number among those of its kind. A mix kernel has two vector cores for each block."""
    return np.int64(running_core().index)


def get_block_num() -> Any:
    return np.int64(running_core().launch.blocks)


def get_subblock_idx() -> Any:
    return np.int64(running_core().sub_block)


def get_subblock_num() -> Any:
    core = running_core()
    return np.int64(core.launch.vectors_per_block if core.kind == VECTOR else 1)


def _keeps_mask(call: str) -> bool:
    """A 950's calls on tiles leave the mask register alone. On other chips, most of them reset it."""
    return kernel_core(call).launch.chip.generation == "A5"


def _mask_call(name: str) -> Callable[[], None]:
    def set_mask() -> None:
        """Each call on tiles sets the vector mask for itself, so this changes no result."""
        if _keeps_mask(name):
            getattr(asc, name)()

    return published(set_mask, name)


set_mask_count, set_mask_norm, reset_mask = map(_mask_call, ("set_mask_count", "set_mask_norm", "reset_mask"))


def set_vec_mask(mask_high: int, mask_low: int) -> None:
    """Each call on tiles sets the vector mask for itself, so this changes no result."""
    halves = [whole_number(half, "a half of set_vec_mask's mask", -(2**63)) for half in (mask_high, mask_low)]
    if _keeps_mask("set_vec_mask"):
        asc.set_vector_mask(*halves)
