"""The workspaces through which cores synchronise in software."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import ALL, MTE2, VECTOR, PipeID, S
from pyshmem.device._values.tensors import BLOCK, global_tensor, local_tensor
from pyshmem.errors import KernelError, WrongType
from pyshmem.events.routes import BOOKKEEPING
from pyshmem.machine.core import Core
from pyshmem.machine.cross_core import cross_core_of
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.dtypes import int32, uint8
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

_WORDS = BLOCK // int32.itemsize  # a core's share of a workspace


def sync_in_software(core: Core, gm_workspace: Any, ub_workspace: Any, used_cores: int) -> None:
    if core.skips("sync_all with workspaces", PipeID.PIPE_V):
        return
    cores = whole_number(used_cores, "sync_all's used_cores", 0, vector_cores(core)) or vector_cores(core)
    if core.index >= cores:
        raise KernelError(f"sync_all joins only the first {cores} cores, but {core} calls it", fix="raise used_cores")
    shared, own = checked_workspaces("sync_all", gm_workspace, ub_workspace, cores, cores)
    _require_zeroed("sync_all", core, shared + core.index * _WORDS, own)
    cross_core_of(core).barrier(core, "sync_all", (VECTOR,), first=cores)


def checked_mailbox(call: str, core: Core, gm_workspace: Any, ub_workspace: Any, block_idx: int, event_id: int) -> int:
    cores = vector_cores(core)
    slot = whole_number(event_id, f"{call}'s event_id") * cores
    slot += whole_number(block_idx, f"{call}'s block_idx", 0, cores - 1)
    shared, own = checked_workspaces(call, gm_workspace, ub_workspace, slot + 1, 1)
    _require_zeroed(call, core, shared + slot * _WORDS, own)
    return int(shared + slot * _WORDS)


def vector_cores(core: Core) -> int:
    return core.launch.blocks * core.launch.vectors_per_block


def checked_workspaces(call: str, gm: Any, ub: Any, gm_blocks: int, ub_blocks: int) -> tuple[Pointer, Pointer]:
    shared, own = (
        global_tensor(gm, f"{call}'s gm_workspace").pointer,
        local_tensor(ub, f"{call}'s ub_workspace").pointer,
    )
    if shared.dtype is not int32 or own.dtype is not int32 or own.allocation.space != "UB":
        raise WrongType(f"{call} needs int32 workspaces in global memory and UB, but is given {gm!r} and {ub!r}")
    require_aligned(call, own)
    shared.region(gm_blocks * _WORDS).check(call, True)
    own.region(ub_blocks * _WORDS).check(call, True)
    return shared, own


def _load(source: NDArray[np.int32], target: NDArray[np.int32]) -> int:
    target[...] = source
    return int(source[0])


def poll_workspace(call: str, core: Core, workspace: Pointer, offset: int = 0) -> None:
    """On hardware the call polls the word at that byte. The checker must see that, to tell if nobody cleared it."""
    word = (workspace.view(uint8) + offset).region(int32.itemsize)
    if core.door.is_watched and word.in_bounds:
        core.issue(call, S, len, (word,), (), route=BOOKKEEPING)


def _require_zeroed(call: str, core: Core, slot: Pointer, own: Pointer) -> None:
    """The launch keeps the counts itself, so a workspace that started zeroed stays so."""
    core.pipe_barrier(ALL)
    found = core.issue(call, MTE2, _load, (slot.region(_WORDS),), (own.region(_WORDS),))
    core.pipe_barrier(ALL)
    if found:
        raise KernelError(
            f"{call} needs a zeroed gm_workspace, but byte {slot.offset} of {slot.allocation} holds {found}",
            fix="zero the workspace before the launch",
        )
