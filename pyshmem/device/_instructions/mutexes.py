"""The 950's mutexes, which order the pipes of one core."""

from collections.abc import Sequence

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import PipeID
from pyshmem.errors import KernelError
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core

__tracebackhide__ = True
MUTEXES = 32


class _Mutexes:
    def __init__(self) -> None:
        self.locked: dict[int, tuple[PipeID, Site | None]] = {}  # by a call that has had no unlock
        self.holders: dict[int, dict[PipeID, None]] = {}  # the pipes that have had each mutex

    def require_unlocked(self) -> None:
        for mutex, (pipe, site) in self.locked.items():
            message = f"mutex {mutex} is still locked by pipe {pipe.label}, since {site}"
            raise KernelError(message, fix="add mutex_unlock")


def lock(core: Core, pipe: PipeID, mutexes: Sequence[int]) -> None:
    """Follow the other pipes that have held these mutexes. A mutex does not order a pipe with itself."""
    for mutex in dict.fromkeys(mutexes):
        for other in core.state(_Mutexes).holders.get(mutex, ()):
            if other is not pipe:
                core.acquire("mutex", ("mutex", mutex, other), pipe)


def unlock(core: Core, pipe: PipeID, mutexes: Sequence[int]) -> None:
    for mutex in dict.fromkeys(mutexes):
        core.state(_Mutexes).holders.setdefault(mutex, {})[pipe] = None
        core.release(("mutex", mutex, pipe), pipe)


def lock_by_hand(core: Core, pipe: PipeID, mutex_id: int) -> None:
    mutex, state = whole_number(mutex_id, "a mutex id", 0, MUTEXES - 1), core.state(_Mutexes)
    if core.skips("mutex_lock", pipe):
        return
    if mutex in state.locked:
        message = f"mutex {mutex} is locked again, but the lock at {state.locked[mutex][1]} has had no unlock"
        raise KernelError(message, fix="unlock it first")
    if state.require_unlocked not in core.at_end:
        core.at_end.append(state.require_unlocked)
    state.locked[mutex] = pipe, user_site()
    lock(core, pipe, [mutex])


def unlock_by_hand(core: Core, pipe: PipeID, mutex_id: int) -> None:
    mutex = whole_number(mutex_id, "a mutex id", 0, MUTEXES - 1)
    if core.skips("mutex_unlock", pipe):
        return
    if core.state(_Mutexes).locked.pop(mutex, [None])[0] is not pipe:
        raise KernelError(f"pipe {pipe.label} unlocks mutex {mutex}, which it has not locked")
    unlock(core, pipe, [mutex])
