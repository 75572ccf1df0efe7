"""The host as the caller of ACLSHMEM. Its calls run in order, as on the library's own stream."""

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import UINT64_MAX
from pyshmem.calls.caller import Caller
from pyshmem.events.kinds import Complete
from pyshmem.events.routes import UNTIMED, Engine, Route
from pyshmem.fabric.pe import PE
from pyshmem.fabric.signals import check_sum
from pyshmem.fabric.waits import Wait
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.unawaited import Unawaited
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.session import this_pe

_ROUTES = {(a, b): Route(Engine.HOST_IN_ORDER, blocking=a, fetches=b) for a in (False, True) for b in (False, True)}


class HostCaller(Caller):
    def __init__(self, pe: PE) -> None:
        self.pe, self.most_elements = pe, UINT64_MAX
        self.open_gets, self._progress = Unawaited(pe, "host-get"), 0

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        self.pe.door.access(call, copy, (source,), (target,), _ROUTES[blocking, fetches])
        if blocking:
            self.quiet()
            if fetches and target.allocation.space != ARRAY_SPACE and RUNNING_AGENT.get() is None:
                self.unfinished_gets().add(call, (), (target,))

    def unfinished_gets(self) -> Unawaited:
        """Barriers and waits drain the library's stream. Any progress of the PE is taken for one of them."""
        if (progress := self.pe.progress) != self._progress:
            self._progress = progress
            self.open_gets.clear()
        return self.open_gets

    def quiet(self) -> None:
        self.pe.door.tell(Complete(Engine.HOST))

    def before_looking(self) -> None:
        self.open_gets.clear()
        self.quiet()

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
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
