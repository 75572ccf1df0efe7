# Compiled: every event of an observed run passes here.
"""The poll finder's first look at an event. Nearly all have nothing to do with a poll, and get no second."""

from typing import Any

from pyshmem.events.door import Door, Finder
from pyshmem.events.kinds import Access
from pyshmem.location.stacks import stack_key
from pyshmem.memory.pointers import Region, is_local

_MOST_STACKS = 1 << 16


class Sieve(Finder):
    finds_hangs: bool
    _to: Door
    _polling: dict[object, Any]
    _has_loop: dict[object, bool]  # by the key of a stack

    def __init__(self, door: Door, polling: dict[object, Any]) -> None:
        """`polling` has the agents that are in a poll, or that hold what one has read."""
        self._to, self._polling, self._has_loop = door, polling, {}

    def before(self, event: Access) -> None:
        if self._polling:
            self.look_before(event)

    def tell(self, event: Access) -> None:
        if self._polling or self.finds_hangs or self._may_start_a_poll(event):
            self.look_after(event)
        else:
            self._to.tell_for(event.agent, event)

    def wants_others(self) -> bool:
        return len(self._polling) > 0 or self.finds_hangs

    def _may_start_a_poll(self, event: Access) -> bool:
        if not event.reads:
            return False
        source: Region = event.reads[0]
        if is_local(source.allocation):
            return False
        key: object = stack_key()
        verdict: object = self._has_loop.get(key)
        if verdict is None:
            if len(self._has_loop) == _MOST_STACKS:
                self._has_loop.clear()
            verdict = self._has_loop[key] = self.is_in_loop()
        return verdict is True

    # The finder's own parts

    def is_in_loop(self) -> bool:
        raise NotImplementedError

    def look_before(self, event: Access) -> None:
        raise NotImplementedError

    def look_after(self, event: Access) -> None:
        raise NotImplementedError
