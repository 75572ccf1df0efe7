# Compiled: a checked run passes here for every instruction.
"""What each kind of instruction means to the race checker: which pipe touches which bytes, and in what order."""

from typing import Any, final

from pyshmem.checker.core_journal import CoreJournal
from pyshmem.checker.engines import Engines
from pyshmem.checker.results import is_result_used
from pyshmem.checker.shadow_memory import (
    CACHED,
    ECHO,
    NON_BLOCKING,
    PACKED,
    STAGING,
    STALE,
    WORD_GET,
    WORD_PUT,
    WRITE,
    Touch,
)
from pyshmem.checker.vector_clocks import MTE2, MTE3, S
from pyshmem.checker.writer import atomic_of, change_by_put, change_of, old_value, swap_of
from pyshmem.events.contents import is_echo, may_be_a_flag
from pyshmem.events.kinds import Access
from pyshmem.events.routes import DIRECT, Engine
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, is_local

_NONE, _MTE = Engine.NONE, Engine.MTE


@final
class CoreWriter(CoreJournal):
    """One core's run of a kernel. Its own accesses are judged at once, and what others may see is logged."""

    launch: Any  # its launch's record
    barrier: tuple[object, int] | None  # the key and the size of the barrier of cores that it is in
    _engines: Engines | None

    def access(self, event: Access) -> None:
        route = event.route
        pipe: int = event.pipe or S
        if route is DIRECT or route.engine is _NONE:
            if pipe == S:
                self._scalar(event)
            else:
                self._instruction(event, pipe)
        elif isinstance(event.action, Atomic):
            self._atomic(event, pipe, event.action, event.writes[0])
        elif not event.reads:
            return  # a prefetch
        elif route.engine is not _MTE:
            self.engines().transfer(self, event)
        elif pipe == S:
            self._one_element(event, event.reads[0], event.writes[0])
        else:
            self._transfer(event, pipe, event.reads[0], event.writes[0])

    def engines(self) -> Engines:
        if self._engines is None:
            self._engines = Engines()
        return self._engines

    def _instruction(self, event: Access, pipe: int) -> None:
        """One that has no special way to global memory."""
        region: Region
        atomic: int = 0
        is_store: bool = False
        if event.writes:
            region = event.writes[0]
            atomic = atomic_of(event.action, region)
            is_store = pipe == MTE3 and self.place(region.allocation).space is not None
        for region in event.reads:
            self._read(event, pipe, region, 0, is_store)
        touch: Touch | None = None
        mode: int = WRITE | ECHO if event.old_bytes is not None and is_echo(event) else WRITE
        for region in event.writes:
            touch = self.touch(event, pipe, region, mode, atomic, False)
        self.count += 1
        if touch is not None and len(event.writes) == 1 and may_be_a_flag(region):
            self.publish_write(event, touch)

    def _read(self, event: Access, pipe: int, region: Region, mode: int, is_stored: bool) -> None:
        touch: Touch | None = self.touch(event, pipe, region, mode, 0, is_stored)
        if event.loop_read is not None and touch is not None and touch.place.space is not None:
            self.hold_read(event, touch)

    def _scalar(self, event: Access) -> None:
        region: Region
        touch: Touch | None
        for region in event.reads:
            touch = self.touch(event, S, region, 0, 0, False)
            if touch is not None and touch.place.space is not None:
                is_cached: bool = self.load(touch)
                if event.loop_read is not None:
                    touch.mode |= STALE * is_cached
                    self.hold_read(event, touch)
        for region in event.writes:
            is_global: bool = not is_local(region.allocation)
            touch = self.touch(event, S, region, WRITE | CACHED if is_global else WRITE, 0, False)
            if touch is not None and is_global:
                self.store(event, touch)
        self.count += 1

    def _transfer(self, event: Access, pipe: int, source: Region, target: Region) -> None:
        route = event.route
        staging: Region | None = route.staging
        mode: int = 0 if route.blocking else NON_BLOCKING
        is_two_hops: bool = source.allocation.space != "UB" and target.allocation.space != "UB"
        self._read(event, MTE2 if is_two_hops else pipe, source, mode, pipe == MTE3)
        if is_two_hops:
            if staging is not None:
                self.touch(event, MTE2, staging, WRITE | STAGING, 0, False)
            self.count += 1
            self.order(MTE2, MTE3)
            if staging is not None:
                self.touch(event, MTE3, staging, STAGING, 0, False)
        atomic: int = atomic_of(event.action, target)
        change = None if route.fetches or atomic else change_by_put(event)
        mode |= WRITE | (WORD_PUT if change else 0)
        touch: Touch | None = self.touch(event, pipe, target, mode, atomic, False)
        self.count += 1
        if change is not None and touch is not None:
            self.publish_update(touch, change)
        elif touch is not None and may_be_a_flag(target) and not route.fetches:
            self.publish_write(event, touch)

    def _one_element(self, event: Access, source: Region, target: Region) -> None:
        """A scalar put or get writes back, or refreshes, its own line."""
        is_get: bool = event.route.fetches
        remote: Region = source if is_get else target
        mode: int = WORD_GET if is_get else WRITE | WORD_PUT | (0 if event.route.packs_signals else PACKED)
        self.write_back(remote)
        touch: Touch | None = self.touch(event, S, remote, mode, 0, False)
        self.count += 1
        if not is_get and touch is not None:
            self.publish_update(touch, swap_of(event, source))
        elif event.loop_read is not None and touch is not None:
            self.hold_read(event, touch)

    def _atomic(self, event: Access, pipe: int, action: Atomic, word: Region) -> None:
        route, old = event.route, old_value(event)
        change = change_of(action, word, old)
        if change is None and self.is_repeated_poll(event.site, word, old):
            return
        touch: Touch | None
        if route.engine is _MTE and route.staging is not None:  # the library orders this itself, so it only destroys
            touch = self.new_touch(event, MTE3, route.staging, WRITE | STAGING)
            touch.place.memory.fill(touch)
        turn = self.fetched(event.site, event.call, word, old, change) if route.fetches and is_result_used() else None
        if route.engine is not _MTE and not route.blocking:
            self.engines().atomic(self, event, atomic_of(action, word), change)
        else:
            mode: int = 0 if change is None else WRITE
            if pipe == S:
                self.write_back(word)
                if mode and not route.fetches and not route.packs_signals:
                    mode |= PACKED
            touch = self.touch(event, pipe, word, mode, atomic_of(action, word), False)
            self.count += 1
            if change is not None and touch is not None:
                self.publish_update(touch, change)
        if turn is not None:
            self.end_turn(turn)
        if change is None:
            self.publish(False)
            self.note_poll(event.site, word, old)
