"""Mutexes between pipes, barriers between two groups of cores, and preparing the memory that cores share."""

from collections import Counter
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, member, whole_number
from pyshmem.base.pipes import ALL, MTE3, VECTOR, PipeID
from pyshmem.device._instructions.cube_operands import require_950
from pyshmem.device._instructions.mutexes import MUTEXES, lock_by_hand, unlock_by_hand
from pyshmem.device._values.scalars import runtime_int32
from pyshmem.device._values.tensors import (
    BLOCK,
    GlobalTensor,
    LocalTensor,
    as_element,
    filling,
    global_tensor,
    local_tensor,
)
from pyshmem.errors import KernelError
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.cross_core import cross_core_of

__all__ = [
    "alloc_mutex_id",
    "release_mutex_id",
    "mutex_lock",
    "mutex_unlock",
    "GroupBarrier",
    "init_output",
    "init_determine_compute_workspace",
]
__tracebackhide__ = True
_FOR_KERNELS = MUTEXES - 4  # the system keeps the last


class _TakenIds(set[int]):
    """Of a core's mutexes."""


def alloc_mutex_id() -> Any:
    """The lowest free id, which is reserved until `release_mutex_id`."""
    taken = running_core().state(_TakenIds)
    if len(taken) == _FOR_KERNELS:
        raise KernelError(
            f"all {_FOR_KERNELS} mutex ids are taken", fix="call release_mutex_id for each id that you no longer need"
        )
    taken.add(free := min({*range(_FOR_KERNELS)} - taken))
    return runtime_int32(free)


def release_mutex_id(mutex_id: int) -> None:
    taken = running_core().state(_TakenIds)
    if whole_number(mutex_id, "a mutex id") not in taken:
        raise KernelError(f"release_mutex_id is given id {mutex_id}, which alloc_mutex_id has not given out")
    taken.remove(mutex_id)


def mutex_lock(pipe: PipeID, mutex_id: int) -> None:
    """Hold `pipe` until the pipe that last locked this mutex has unlocked it. Only the 950 has mutexes."""
    require_950(running_core(), "mutex_lock")
    lock_by_hand(running_core(), member(PipeID, pipe, "mutex_lock's pipe"), mutex_id)


def mutex_unlock(pipe: PipeID, mutex_id: int) -> None:
    """Free the mutex once the earlier work of `pipe` is complete."""
    unlock_by_hand(running_core(), member(PipeID, pipe, "mutex_unlock's pipe"), mutex_id)


class GroupBarrier:
    """Each core of one group waits until every core of another has arrived. `workspace` names the barrier."""

    def __init__(self, workspace: Any, arrive_size: int, wait_size: int) -> None:
        most = running_core().launch.chip.vector_cores
        self._name = "group barrier", int(as_pointer(workspace, "a GroupBarrier's workspace"))
        self._arrivers = whole_number(arrive_size, "a GroupBarrier's arrive_size", 1, most)
        self._waiters = whole_number(wait_size, "a GroupBarrier's wait_size", 1, most)
        self._rounds: Counter[object] = Counter()

    def arrive(self, index: int) -> None:
        """`index` is this core's place in the group that arrives. It does not wait."""
        core, own = running_core(), whole_number(index, "arrive's index", 0, self._arrivers - 1)
        for waiter in range(self._waiters) if core.kind == VECTOR else ():
            cross_core_of(core).post(core, f"arrive({own})", self._mailbox("posts", own, waiter))

    def wait(self, index: int) -> None:
        """`index` is this core's place in the group that waits."""
        core, own = running_core(), whole_number(index, "wait's index", 0, self._waiters - 1)
        for arriver in range(self._arrivers) if core.kind == VECTOR else ():
            cross_core_of(core).take(core, f"wait({own})", self._mailbox("takes", arriver, own), None)

    def _mailbox(self, role: str, arriver: int, waiter: int) -> object:
        self._rounds[role, arriver, waiter] += 1
        return self._name, arriver, waiter, self._rounds[role, arriver, waiter]


def init_output(dst: GlobalTensor, size: int, value: Any = 0) -> None:
    """Fill `size` elements of global memory, on a vector core. It is complete on return."""
    call, core = "init_output", running_core()
    target = global_tensor(dst, f"{call}'s dst").pointer.region(whole_number(size, f"{call}'s size", 0, UINT32_MAX))
    if core.kind == VECTOR:
        core.issue(call, MTE3, filling(as_element(value, target.dtype, f"{call}'s value")), (), (target,))
        core.pipe_barrier(ALL)


def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Zero the workspace of `wait_pre_block` and `notify_next_block`. Every vector core calls it."""
    call, core = "init_determine_compute_workspace", running_core()
    local_tensor(ub_workspace, f"{call}'s ub_workspace")
    if core.kind == VECTOR:
        words = BLOCK // global_tensor(gm_workspace, f"{call}'s gm_workspace").dtype.itemsize
        init_output(gm_workspace[core.index * words], words)
