"""Which core a kernel is running on."""

from typing import Any

from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.device._values.scalars import runtime_int32
from pyshmem.machine.core import running_core

__all__ = [
    "get_block_idx",
    "get_block_num",
    "get_sub_block_idx",
    "get_sub_block_num",
    "get_task_ratio",
    "ascend_is_aic",
    "ascend_is_aiv",
    "get_runtime_ub_size",
]


def get_block_idx() -> Any:
    """In a mix 1:2 kernel, the vector cores count to twice the number of blocks."""
    return runtime_int32(running_core().index)


def get_block_num() -> Any:
    return runtime_int32(running_core().launch.block_num())


def get_sub_block_idx() -> Any:
    return runtime_int32(running_core().sub_block)


def get_task_ratio() -> Any:
    """The cores of this one's kind in each block."""
    core = running_core()
    return runtime_int32(core.launch.vectors_per_block if core.kind == VECTOR else 1)


get_sub_block_num = get_task_ratio


def ascend_is_aic() -> bool:
    return running_core().kind == CUBE


def ascend_is_aiv() -> bool:
    return running_core().kind == VECTOR


def get_runtime_ub_size() -> Any:
    """Bytes."""
    return runtime_int32(running_core().launch.chip.memories["UB"])
