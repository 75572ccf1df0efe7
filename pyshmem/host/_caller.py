"""The host as the caller of ACLSHMEM. Its calls run in order, as on the library's own stream."""

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import UINT64_MAX
from pyshmem.base.events import Route
from pyshmem.calls.caller import Caller
from pyshmem.fabric.pe import PE, this_pe
from pyshmem.fabric.waits import Wait
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, copy

_BLOCKING, _NON_BLOCKING = Route("host", True), Route("host", False)


class HostCaller(Caller):
    most_elements = UINT64_MAX

    def __init__(self, pe: PE) -> None:
        self.pe = pe

    def transfer(self, call: str, source: Region, target: Region, blocking: bool) -> None:
        self.pe.access(call, copy, (source,), (target,), _BLOCKING if blocking else _NON_BLOCKING)
        if blocking:
            self.quiet()

    def quiet(self) -> None:
        self.pe.synchronised("quiet", "host")

    def before_looking(self) -> None:
        self.quiet()

    def move_scalar(self, call: str, source: Region, target: Region) -> None:
        self.quiet()
        self.transfer(call, source, target, True)

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        self.pe.access(call, update, (), (word,), _BLOCKING)

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        return self.pe.access(call, action, reads, writes)

    def wait(self, wait: Wait) -> None:
        self.pe.waits.block(wait)

    def poll(self, wait: Wait) -> None:
        self.pe.waits.polled_in_vain()


def host_caller() -> HostCaller:
    require_host("this")
    pe = this_pe()
    caller: HostCaller = pe.extras.get(HostCaller) or pe.extras.setdefault(HostCaller, HostCaller(pe))
    return caller
