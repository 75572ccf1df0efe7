# Compiled: every ACLSHMEM transfer of the host passes here.
"""The host as the caller of ACLSHMEM. Its calls run in order, as on the library's own stream."""

from collections.abc import Callable
from typing import Any, TypeVar

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import UINT64_MAX
from pyshmem.base.constants import ACLSHMEM_DATA_OP_MTE
from pyshmem.calls.caller import Caller
from pyshmem.calls.config import config_of
from pyshmem.calls.operands import is_on_another_host
from pyshmem.calls.reach import check_barrier_reach, check_engine, check_local_side, generic_engine, is_far
from pyshmem.events.kinds import Complete
from pyshmem.events.routes import UNTIMED, Engine, Route
from pyshmem.fabric.collectives import CollectiveGroup
from pyshmem.fabric.pe import PE
from pyshmem.fabric.signals import check_sum
from pyshmem.fabric.teams import Team
from pyshmem.fabric.waits import Wait
from pyshmem.machine.unawaited import Unawaited, library_stream
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.session import this_npu, this_pe

_Result = TypeVar("_Result")
_COMPLETE = Complete(Engine.HOST)
_ROUTES = {(a, b): Route(Engine.HOST_IN_ORDER, blocking=a, fetches=b) for a in (False, True) for b in (False, True)}


class HostCaller(Caller):
    queued: Unawaited
    _world: Any  # with what every transfer needs to know of it
    _has_only_mte: bool
    _group: CollectiveGroup
    _rounds: int

    def __init__(self, pe: PE) -> None:
        self.pe, self.most_elements, self.queued = pe, UINT64_MAX, library_stream(pe)

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        if source.dense and target.dense:
            self.check_generic(call, source, target, fetches)
        else:
            self.check_reach(call, source if fetches else target, Engine.MTE)
        self._queue(call, source, target, blocking, fetches)

    def transfer_strided(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        if source.strides == target.strides == (source.dtype.itemsize,):  # the library makes this a contiguous one
            self.check_generic(call, source, target, fetches)
        else:
            self.check_reach(call, source if fetches else target, Engine.MTE)
        self._queue(call, source, target, True, fetches)

    def _queue(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        self.move(call, source, target, blocking, fetches)
        local: Region = target if fetches else source
        if blocking and (local.allocation.window is not None or local.allocation.space != ARRAY_SPACE):
            self.still_queued().note(call, local, fetches)

    def put_payload(self, call: str, source: Region, target: Region) -> None:
        self.check_reach(call, target, Engine.MTE)
        self._queue(call, source, target, True, False)

    def move(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        self.pe.door.access(call, copy, (source,), (target,), _ROUTES[blocking, fetches])
        if blocking:
            self.pe.door.tell(_COMPLETE)

    def check_generic(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        """The library launches the kernel's form of a contiguous transfer, which chooses its engine."""
        remote: Region = source if fetches else target
        self._follow_world()
        if remote.count and (not self._has_only_mte or is_on_another_host(remote)):
            chip, peer = this_npu().chip(), remote.allocation.pe
            engine = generic_engine(self.pe, chip, peer)
            check_engine(self.pe, chip, call, engine, peer)
            check_local_side(self.pe, call, engine, target if fetches else source)

    def check_reach(self, call: str, remote: Region, engine: Engine) -> None:
        """The library launches the kernel's form of the call, which tries `engine` if the PE is on another host."""
        self._follow_world()
        if remote.count and is_on_another_host(remote) and is_far(self.pe, this_npu().chip(), remote.allocation.pe):
            check_engine(self.pe, this_npu().chip(), call, engine, remote.allocation.pe)

    def check_barrier(self, call: str, team: Team) -> None:
        if len(self.pe.require_world(call).hosts) > 1:
            check_barrier_reach(self.pe, this_npu().chip(), call, team)

    def still_queued(self) -> Unawaited:
        """The library's barriers drain its stream. A collective of the NumPy API over the world is taken for one."""
        rounds: int = self._group.rounds
        if rounds != self._rounds:
            self._rounds = rounds
            self.queued.clear()
        return self.queued

    def meet_aside(self, collective: Callable[[], _Result]) -> _Result:
        """Run a collective that hardware's library makes through its sockets, so that it drains no stream."""
        self._follow_world()
        self.still_queued()
        try:
            return collective()
        finally:
            self._rounds = self._group.rounds

    def join_world(self) -> None:
        """There is a new world, or an init has chosen its engines."""
        self._world = world = self.pe.require_world("a transfer")
        self._has_only_mte, self._group = config_of(world).engines == ACLSHMEM_DATA_OP_MTE, world.everyone.group
        self.queued.clear()

    def _follow_world(self) -> None:
        if self._world is None or self.pe.world is not self._world:
            self.join_world()

    def check_queued(self, call: str, reads: Regions, writes: Regions) -> None:
        """The host makes an access that does not wait for the library's stream."""
        if self.queued.by_buffer:
            self.still_queued().check(call, reads, writes)

    def quiet(self) -> None:
        self.pe.door.tell(_COMPLETE)

    def before_looking(self, words: Region) -> None:
        self.queued.clear()
        self.quiet()

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        self.check_reach(call, source if fetches else target, Engine.MTE)
        self.quiet()
        self.pe.door.access(call, copy, (source,), (target,), _ROUTES[True, fetches]._replace(is_scalar=True))
        self.quiet()

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        self.check_signal(call, update, word)
        self.update_signal(call, update, word)

    def check_signal(self, call: str, update: Atomic, word: Region) -> None:
        self.check_reach(call, word, Engine.MTE if update.operation == "add" else Engine.ROCE)

    def update_signal(self, call: str, update: Atomic, word: Region) -> None:
        check_sum(self.pe, call, update, word, self.pe.door.access(call, update, (), (word,), _ROUTES[True, False]))

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        return self.pe.door.access(call, action, reads, writes, UNTIMED)

    def wait(self, wait: Wait) -> None:
        self.pe.waits.block(wait)

    def poll(self, wait: Wait) -> None:
        self.pe.waits.polled_in_vain()


def host_caller() -> HostCaller:
    require_host("this")
    pe = this_pe()
    caller: HostCaller = pe.extras.get(HostCaller) or pe.extras.setdefault(HostCaller, HostCaller(pe))
    return caller
