"""A core's registers and hints."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, member, whole_number
from pyshmem.calls.profile import ticks_per_microsecond
from pyshmem.device._instructions.atomic_mode import set_atomic_none
from pyshmem.device._values.enums import AtomicDtype, AtomicOp
from pyshmem.device._values.scalars import number
from pyshmem.device._values.tensors import BLOCK, GlobalTensor, global_tensor
from pyshmem.device.asc._vector.lanes import MaskRegister
from pyshmem.errors import KernelError, NotModelled
from pyshmem.fabric.pointers import as_pointer
from pyshmem.location.frames import user_site
from pyshmem.machine.core import running_core
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import int16, int64, uint8, uint32
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_pe

__all__ = [
    "get_arch_version",
    "get_data_block_size_in_bytes",
    "get_program_counter",
    "get_system_cycle",
    "get_sys_workspace",
    "set_sys_workspace",
    "get_hccl_context",
    "set_hccl_context",
    "get_store_atomic_config",
    "set_store_atomic_config",
    "init_soc_state",
    "trap",
    "data_cache_preload",
    "icache_preload",
    "get_icache_preload_status",
    "metrics_prof_start",
    "metrics_prof_stop",
    "CheckLocalMemoryIAParam",
    "check_local_memory_ia",
]
__tracebackhide__ = True

_CYCLES_PER_STEP = 1000  # about as long as the simulation takes for one
_WORKSPACE_BYTES = 16 << 20


class _Registers:
    def __init__(self) -> None:
        self.workspace: Pointer | None = None
        self.hccl_contexts: list[Pointer | None] = [None, None]
        self.store_atomic = AtomicDtype.ATOMIC_NONE, AtomicOp.ATOMIC_SUM


def get_arch_version(core_version: Any = None) -> Any:
    """220 on a 910, and 351 on a 950. C's out-parameter is the result here."""
    return number(running_core().launch.chip.arch // 10, uint32)


def get_data_block_size_in_bytes() -> Any:
    return number(BLOCK, int16)


def get_program_counter() -> Any:
    """There is no machine code, so this is the number of the calling line."""
    site = user_site()
    return number(site.line if site else 0, int64)


def get_system_cycle() -> Any:
    """The host's clock, counted at 50 MHz, or 1 GHz on a 950. Under a seed it counts steps, so that runs replay."""
    if (schedule := this_pe().door.schedule) is not None:
        return number(schedule.count_steps() * _CYCLES_PER_STEP, int64)
    return number(time.perf_counter_ns() * ticks_per_microsecond(running_core().launch.chip) // 1000, int64)


def get_sys_workspace() -> Pointer:
    """What `set_sys_workspace` was given, or else 16 MiB that the launch's cores share."""
    core = running_core()
    given, launch = core.state(_Registers).workspace, core.launch
    if given is None and launch.workspace is None:
        memory = np.zeros(_WORKSPACE_BYTES, np.uint8)
        launch.workspace = Pointer(Allocation(memory, "device", "the system workspace"), 0, uint8)
    return given or launch.workspace  # type: ignore[return-value]


def set_sys_workspace(workspace: Any) -> None:
    running_core().state(_Registers).workspace = as_pointer(workspace, "set_sys_workspace's workspace")


def get_hccl_context(index: int) -> Pointer | None:
    """What `set_hccl_context` was given, or None (NULL)."""
    return running_core().state(_Registers).hccl_contexts[whole_number(index, "get_hccl_context's index", 0, 1)]


def set_hccl_context(index: int, context: Any) -> None:
    at = whole_number(index, "set_hccl_context's index", 0, 1)
    running_core().state(_Registers).hccl_contexts[at] = as_pointer(context, "set_hccl_context's context")


def get_store_atomic_config() -> tuple[AtomicDtype, AtomicOp]:
    return running_core().state(_Registers).store_atomic


def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    """It governs the scalar unit's atomic store, for which pyasc has no call. Copies follow `set_atomic_add`."""
    running_core().state(_Registers).store_atomic = (
        member(AtomicDtype, atomic_type, "set_store_atomic_config's atomic_type"),
        member(AtomicOp, atomic_op, "set_store_atomic_config's atomic_op"),
    )


def init_soc_state() -> None:
    """Put the atomic mode and the vector mask back as a kernel finds them."""
    set_atomic_none()
    running_core().state(MaskRegister).reset()


def trap() -> None:
    raise KernelError("the kernel called trap()")


def data_cache_preload(src: GlobalTensor, cache_offset: int) -> None:
    """A hint, which changes no result."""
    global_tensor(src, "data_cache_preload's src").as_pointer()
    whole_number(cache_offset, "data_cache_preload's cache_offset", -(2**63), 2**63 - 1)


def icache_preload(pre_fetch_len: int) -> None:
    """A hint, which changes no result."""
    whole_number(pre_fetch_len, "icache_preload's pre_fetch_len", 0, UINT32_MAX)


def get_icache_preload_status() -> Any:
    """0, for idle: a preload takes no time here."""
    return number(0, int64)


def metrics_prof_start() -> None:
    """Mark the start of a stretch to profile. Here it has no effect."""
    running_core()


def metrics_prof_stop() -> None:
    running_core()


@dataclass(slots=True)
class CheckLocalMemoryIAParam:
    enable_bit: int = 0
    start_addr: int = 0
    end_addr: int = 0
    is_scalar_read: bool = False
    is_scalar_write: bool = False
    is_vector_read: bool = False
    is_vector_write: bool = False
    is_mte_read: bool = False
    is_mte_write: bool = False
    is_enable: bool = False


def check_local_memory_ia(check_params: CheckLocalMemoryIAParam) -> None:
    """Only switching a watch off is modelled."""
    if check_params.is_enable:
        raise NotModelled(
            "check_local_memory_ia cannot watch a range of UB",
            fix="leave it out: every access is checked against its own buffer already",
        )
