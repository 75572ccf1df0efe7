"""Mutexes between pipes, barriers between groups of cores, taking turns, and preparing the memory they share."""

from collections import Counter
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, member, whole_number
from pyshmem.base.pipes import ALL, MTE3, VECTOR, PipeID
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import require_950
from pyshmem.device._instructions.mutexes import MUTEXES, lock_by_hand, unlock_by_hand
from pyshmem.device._instructions.sync_workspaces import checked_workspaces, poll_workspace, vector_cores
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
from pyshmem.device.asc._vector.lanes import MaskRegister
from pyshmem.errors import KernelError
from pyshmem.events.kinds import Drain
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cross_core import cross_core_of
from pyshmem.memory.pointers import copy

__all__ = [
    "alloc_mutex_id",
    "release_mutex_id",
    "mutex_lock",
    "mutex_unlock",
    "GroupBarrier",
    "init_output",
    "init_determine_compute_workspace",
    "notify_next_block",
    "wait_pre_block",
]
__tracebackhide__ = True
_FOR_KERNELS = MUTEXES - 4  # the system keeps the last
# A GroupBarrier's workspace has a line for each place in a group. It counts arrivals at its start, and then waits.
_LINE, _WAITS_AT = 512, 64  # bytes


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
        self._workspace = as_pointer(workspace, "a GroupBarrier's workspace")
        self._name = "group barrier", int(self._workspace)
        self._arrivers = whole_number(arrive_size, "a GroupBarrier's arrive_size", 1, most)
        self._waiters = whole_number(wait_size, "a GroupBarrier's wait_size", 1, most)
        self._rounds: Counter[object] = Counter()

    def arrive(self, index: int) -> None:
        """`index` is this core's place in the group that arrives. It does not wait."""
        core, own = running_core(), whole_number(index, "arrive's index", 0, self._arrivers - 1)
        if core.kind != VECTOR:
            return
        if self._rounds["posts", own, 0]:  # the first round follows no other
            poll_workspace("GroupBarrier.arrive", core, self._workspace, own * _LINE + _WAITS_AT)
        core.state(AtomicMode).cut_short("GroupBarrier.arrive")
        for waiter in range(self._waiters):
            cross_core_of(core).post(core, f"arrive({own})", self._mailbox("posts", own, waiter))

    def wait(self, index: int) -> None:
        """`index` is this core's place in the group that waits."""
        core, own = running_core(), whole_number(index, "wait's index", 0, self._waiters - 1)
        if core.kind != VECTOR:
            return
        poll_workspace("GroupBarrier.wait", core, self._workspace, own * _LINE)
        core.state(AtomicMode).cut_short("GroupBarrier.wait")
        for arriver in range(self._arrivers):
            cross_core_of(core).take(core, f"wait({own})", self._mailbox("takes", arriver, own), None)

    def _mailbox(self, role: str, arriver: int, waiter: int) -> object:
        self._rounds[role, arriver, waiter] += 1
        return self._name, arriver, waiter, self._rounds[role, arriver, waiter]


def init_output(dst: GlobalTensor, size: int, value: Any = 0) -> None:
    """Fill `size` elements of global memory, on a vector core. On hardware, its copy is still on MTE3 on return."""
    call, core = "init_output", running_core()
    target = global_tensor(dst, f"{call}'s dst").pointer.region(whole_number(size, f"{call}'s size", 0, UINT32_MAX))
    if core.kind != VECTOR:
        return
    element = as_element(value, target.dtype, f"{call}'s value")
    core.state(MaskRegister).follow_count_form()  # the library fills UB with a duplicate, and copies that out
    action = core.state(AtomicMode).store_action(call, target.dtype) if target.count else copy
    if action is copy:
        core.issue(call, MTE3, filling(element), (), (target,))
    else:
        source = as_pointer(np.full(target.count, element, target.dtype.dtype), f"{call}'s value")
        core.issue(call, MTE3, action, (source.region(target.count),), (target,))
    core.tell(Drain(call, ALL))  # for the observers alone, so that the hardware rules find the copy open


def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Zero the workspace of `wait_pre_block` and `notify_next_block`. Every vector core calls it."""
    call, core = "init_determine_compute_workspace", running_core()
    local_tensor(ub_workspace, f"{call}'s ub_workspace")
    if core.kind == VECTOR:
        words = BLOCK // global_tensor(gm_workspace, f"{call}'s gm_workspace").dtype.itemsize
        core.issue(call, MTE3, filling(0), (), (gm_workspace[core.index * words].pointer.region(words),))
        core.pipe_barrier(ALL)
        if not core.index:  # on hardware it does the work for all, with a duplicate
            core.state(MaskRegister).follow_count_form()


class _Rounds(set[int]):
    """The workspaces on which this core has passed the turn on."""


def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Wait for this core's pipes and its turn. Turns go from the first core to the last, and then round again."""
    call, core = "wait_pre_block", running_core()
    if core.kind == VECTOR:
        ring, cores = _ring(call, core, gm_workspace, ub_workspace)
        core.pipe_barrier(ALL)
        poll_workspace(call, core, gm_workspace.pointer, core.index * BLOCK)
        if core.index or ring in core.state(_Rounds):
            cross_core_of(core).take(core, call, (ring, core.index), (VECTOR, (core.index - 1) % cores))


def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """End this vector core's turn."""
    call, core = "notify_next_block", running_core()
    if core.kind == VECTOR:
        ring, cores = _ring(call, core, gm_workspace, ub_workspace)
        core.state(_Rounds).add(ring)
        core.state(MaskRegister).follow_count_form()  # the library makes its words with a duplicate
        cross_core_of(core).post(core, call, (ring, (core.index + 1) % cores))


def _ring(call: str, core: Core, gm_workspace: Any, ub_workspace: Any) -> tuple[int, int]:
    cores = vector_cores(core)
    return int(checked_workspaces(call, gm_workspace, ub_workspace, cores, cores + 1)[0]), cores
