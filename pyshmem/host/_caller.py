# Compiled: every ACLSHMEM transfer of the host passes here.
"""The host as the caller of ACLSHMEM. Its calls run in order, as on the library's own stream."""

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import UINT64_MAX
from pyshmem.calls.caller import Caller
from pyshmem.calls.reach import check_barrier_reach, check_engine, is_far
from pyshmem.events.kinds import Complete
from pyshmem.events.routes import UNTIMED, Engine, Route
from pyshmem.fabric.pe import PE
from pyshmem.fabric.signals import check_sum
from pyshmem.fabric.teams import Team
from pyshmem.fabric.waits import Wait, Waits
from pyshmem.machine.unawaited import Unawaited
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.session import this_npu, this_pe

_COMPLETE = Complete(Engine.HOST)
_ROUTES = {(a, b): Route(Engine.HOST_IN_ORDER, blocking=a, fetches=b) for a in (False, True) for b in (False, True)}


class HostCaller(Caller):
    queued: Unawaited
    _waits: Waits
    _progress: int

    def __init__(self, pe: PE) -> None:
        self.pe, self._waits, self.most_elements = pe, pe.waits, UINT64_MAX
        self.queued = Unawaited(pe, "host-transfer")

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        remote: Region = source if fetches else target
        if not remote.allocation.address:
            self.check_reach(call, remote, Engine.ROCE if source.dense and target.dense else Engine.MTE)
        self.move(call, source, target, blocking, fetches)
        local: Region = target if fetches else source
        if blocking and (local.allocation.window is not None or local.allocation.space != ARRAY_SPACE):
            self.still_queued().note(call, local, fetches)

    def put_payload(self, call: str, source: Region, target: Region) -> None:
        self.check_reach(call, target, Engine.MTE)
        self.move(call, source, target, True, False)
        self.still_queued().note(call, source, False)

    def move(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        self.pe.door.access(call, copy, (source,), (target,), _ROUTES[blocking, fetches])
        if blocking:
            self.pe.door.tell(_COMPLETE)

    def check_reach(self, call: str, remote: Region, engine: Engine) -> None:
        """The library launches the kernel's form of the call, which tries `engine` if the PE is on another host."""
        buffer = remote.allocation
        if not buffer.address and buffer.window is not None and is_far(self.pe, this_npu().chip(), buffer.pe):
            check_engine(self.pe, this_npu().chip(), call, engine, buffer.pe)

    def check_barrier(self, call: str, team: Team) -> None:
        if len(self.pe.require_world(call).hosts) > 1:
            check_barrier_reach(self.pe, this_npu().chip(), call, team)

    def still_queued(self) -> Unawaited:
        """Barriers and waits drain the library's stream. A meeting of the world or a core's end is taken for one."""
        world = self.pe.world
        group = None if world is None else world.everyone.open_group
        progress: int = self._waits.progress
        if group is not None:
            rounds: int = group.rounds
            progress += rounds
        if progress != self._progress:
            self._progress = progress
            self.queued.clear()
        return self.queued

    def check_queued(self, call: str, reads: Regions, writes: Regions) -> None:
        """The host makes an access that does not wait for the library's stream."""
        if self.queued.by_buffer:
            self.still_queued().check(call, reads, writes)

    def quiet(self) -> None:
        self.pe.door.tell(_COMPLETE)

    def before_looking(self) -> None:
        self.queued.clear()
        self.quiet()

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        self.check_reach(call, source if fetches else target, Engine.MTE)
        self.quiet()
        self.pe.door.access(call, copy, (source,), (target,), _ROUTES[True, fetches]._replace(is_scalar=True))
        self.quiet()

    def signal(self, call: str, update: Atomic, word: Region) -> None:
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
