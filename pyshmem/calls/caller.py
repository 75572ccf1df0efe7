# Compiled: every ACLSHMEM transfer passes here.
"""Who makes a call: the host, or a core. The two differ in their door, and in how they wait."""

from functools import partial
from typing import Any

from pyshmem.base.arguments import Whole
from pyshmem.calls.operands import FamilyCall, regions
from pyshmem.fabric.pe import PE
from pyshmem.fabric.signals import signal_update
from pyshmem.fabric.waits import Until, Wait
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region

_READS_PER_TURN = 32


class Caller:
    pe: PE
    most_elements: Whole  # in one transfer: what the C type of its count holds
    _reads: int

    def put_or_get(
        self, call: FamilyCall, dst: Any, src: Any, count: Any, pe: Any, putting: bool, blocking: bool
    ) -> None:
        source, target = regions(call, dst, src, count, pe, putting, self.most_elements)
        self.transfer(call.name, source, target, blocking, not putting)

    def put_signal(
        self, call: FamilyCall, dst: Any, src: Any, count: Any, word: Any, value: Any, op: Any, pe: Any
    ) -> None:
        """Both halves are checked first, so that a bad signal stops its payload too."""
        source, target = regions(call, dst, src, count, pe, True, self.most_elements)
        update, signal = signal_update(call.name, word, value, op, pe, call.signal_word)
        self.put_payload(call.name, source, target)
        self.signal(call.name, update, signal)

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        raise NotImplementedError

    def put_payload(self, call: str, source: Region, target: Region) -> None:
        self.transfer(call, source, target, True, False)

    def transfer_strided(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        self.transfer(call, source, target, True, fetches)

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        """The one element of `p` or `g`."""
        raise NotImplementedError

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        raise NotImplementedError

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        """Read or write an argument of the call, such as a wait's mask."""
        raise NotImplementedError

    def before_looking(self, words: Region) -> None:
        """A wait or a test begins."""

    def wait(self, wait: Wait) -> None:
        raise NotImplementedError

    def poll(self, wait: Wait) -> None:
        """Let the others run, as this caller looked for `wait` and will probably look again."""
        raise NotImplementedError

    def has_read(self, call: str, word: Region, value: object) -> None:
        """A loop over `g` or a fetch may be a hand-made wait, so the others get a turn now and then."""
        self._reads += 1
        if self._reads % _READS_PER_TURN == 0:
            self.poll(Until(f"waits in {call}", bool, partial("{} held {}".format, word, value)))
