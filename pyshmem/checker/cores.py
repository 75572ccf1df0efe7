"""One core's run of a kernel: its own accesses are judged at once, and what others may see goes into the journal."""

from __future__ import annotations

from bisect import bisect_right
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from pyshmem.base.events import Route
from pyshmem.checker.actors import Writer, atomic_of, is_result_used, is_word, update_of
from pyshmem.checker.findings import FREED, OVERWRITTEN, UNWRITTEN, finding_in, side_of
from pyshmem.checker.journal import (
    ACCESS,
    ACQUIRE,
    JOIN,
    LEARN,
    RELEASE,
    SUSPECT,
    UPDATE,
    Actor,
    Clock,
    Entry,
    Line,
    Origin,
    Spot,
    Stage,
    Stamp,
    Stamps,
)
from pyshmem.checker.spaces import line_of
from pyshmem.checker.sweep import DCCI, LINE, stale_read, within_block
from pyshmem.fabric.access import Regions
from pyshmem.machine.pipes import ALL, MTE2, MTE3, OWNER_OF, VECTOR, PipeID, S
from pyshmem.native import shadow
from pyshmem.native.address import Region
from pyshmem.native.memory import Allocation
from pyshmem.native.shadow import CACHED, ENGINE, PACKED, STAGING, STALE, WORD_PUT, WRITE, Memory, Pipes, Place, Touch
from pyshmem.native.words import Atomic

if TYPE_CHECKING:
    from pyshmem.checker.launches import LaunchRecord
    from pyshmem.machine.core import Core

_NOT_YET = 1 << 62  # the number of a scalar store that is still in the cache
_LABELS = {int(pipe): pipe.label for pipe in PipeID} | {int(ALL): "S"}  # Pipes files S's local accesses under ALL
_COMPLETIONS = {
    pipe: f"call aclshmem_quiet() after it, or wait for pipe {label} with a {label}_S flag or pipe_barrier(PIPE_ALL)"
    for pipe, label in _LABELS.items()
    if label != "S"
}
_WRITE_BACK = f"it stays in the core's scalar cache, so call {DCCI} or aclshmem_quiet() after it"


class CoreWriter(Pipes, Writer):
    def __init__(self, record: LaunchRecord, core: Core) -> None:
        self.recorder, self.record, self.name, self.block = record.recorder, record, str(core), core.block
        super().__init__(self.recorder.names.lane(record.lane, self.name), record.first_count)
        self.is_vector = core.kind == VECTOR
        self.follow_options(core.launch)
        self.entries: list[Entry] = []
        self.times: list[float] = []
        self.packs_signals = False  # as the older dialect does
        self.keeps_transfers = False  # the next barrier is a sync, which completes none
        self.barrier: tuple[object, int] | None = None  # the key and size of the one that the core is in
        self._has_spoken = False
        self._last_release = record.first_count  # no instruction after it can be known outside
        self._views: list[tuple[int, ...]] = [(0,) * len(_LABELS)]  # for each, the last acquisition on each pipe in it
        self._global: dict[int, Memory] = {}
        self._cached: dict[tuple[int, int], shadow.Clock] = {}  # by space and line: when it was loaded
        self._dirty: dict[tuple[int, int], list[Touch]] = {}
        self._engines: dict[tuple[str, int | None], Clock] = {}
        self._last_transfer: Stamps = ()
        self._stages: list[tuple[int, Stage]] = []  # in a SuperKernel, each with the count at which it begins

    def follow_options(self, launch: Any) -> None:
        is_automatic = launch.auto_sync and self.is_vector
        self.compile_with(launch.insert_sync, is_automatic, is_automatic or launch.chip.generation == "A5")

    def enter(self, stage: Stage) -> None:
        self.count += 1
        self._stages.append((self.count, stage))

    def stage(self, count: int = _NOT_YET) -> Stage | None:
        """Where in a SuperKernel the core was at that count, or is now."""
        at = self._stages and bisect_right(self._stages, count, key=itemgetter(0))
        return self._stages[at - 1][1] if at else None

    # The journal

    def log(self, *entry: Any) -> None:
        if not self.entries:
            self.record.enrol(Actor(self.lane, self.record.start, self.entries, self.times))
        self.entries.append(entry)

    def last_entry(self) -> Entry | None:
        return None if self.pending or not self.entries else self.entries[-1]

    def now(self) -> tuple[int, Clock, Stamp]:
        self.publish()
        self.count += 1
        clock = self.clock(S)
        return clock.view, clock.lanes(self.lane), (self.lane, self.count)

    def stamps(self, stamp: Stamp) -> Stamps:
        return stamp, self.record.stamp

    def extend(self, tag: int, *rest: Any, pipe: int = S) -> None:
        clock = self.clock(pipe)
        self.log(tag, clock.view, *rest)
        known = list(self._views[clock.view])
        known[pipe] = clock.view = len(self._views)
        self._views.append(tuple(known))

    def join_views(self, one: int, other: int) -> int:
        both = tuple(map(max, self._views[one], self._views[other]))
        if both == self._views[max(one, other)]:
            return max(one, other)
        self.log(JOIN, one, other)
        self._views.append(both)
        return len(self._views) - 1

    def publish(self, is_final: bool = False) -> None:
        if self.pending:
            for touch in self.take_pending(is_final):
                self.log(*self.entry_of(touch))

    def entry_of(self, touch: Touch, more: Stamps = ()) -> Entry:
        stamps = (self.lane + touch.pipe, touch.seq), self.record.stamp, *more
        issued = touch.about[1] if touch.mode & CACHED else touch.seq
        return ACCESS, touch.view, None, stamps, (self.lane, issued), self.spot_of(touch)

    def origin(
        self, site: Line | None, call: str, pipe: int = S, completion: str = "", count: int = _NOT_YET
    ) -> Origin:
        completion = completion or _COMPLETIONS.get(pipe, "")
        return self.recorder.pe.number, self.name, _LABELS[pipe], call, site, completion, self.stage(count)

    def spot_of(self, touch: Touch) -> Spot:
        call, completion = (touch.about[0], _WRITE_BACK) if touch.mode & CACHED else (touch.about, "")
        issued = touch.about[1] if touch.mode & CACHED else touch.seq
        origin, place = self.origin(touch.site, call, touch.pipe, completion, issued), touch.place
        return place.space, touch.low, touch.high, touch.runs, touch.mode, touch.atomic, origin, place.buffer

    # Synchronisation with the world outside

    def release(self, key: object, pipe: int = S) -> None:
        if pipe == ALL:
            self.drain()
        self._speak()
        token = self.token(S if pipe == ALL else pipe)
        self.log(RELEASE, token.view, token.lanes(self.lane), key)

    def acquire(self, key: object, count: int = 1, pipe: int = S) -> None:
        self.extend(ACQUIRE, key, count, pipe=S if pipe == ALL else pipe)

    def quiet(self, engine: str, pe: int | None = None) -> None:
        if engine == "MTE":
            self.drain()
            self.write_back(None)
        elif done := self._engines.pop((engine, pe), None):
            self.extend(LEARN, done)

    def finish(self) -> None:
        self.quiet("MTE")
        self.publish(is_final=True)
        if self.entries:
            # The lanes of a core that has told nobody anything are in no clock, and its launch's stamp does for them.
            clock = self.clock(S)
            self.log(RELEASE, clock.view, clock.lanes(self.lane) if self._has_spoken else {}, self.record.end)
        self._global.clear()
        self.places.clear()

    def _speak(self) -> None:
        self.publish()
        self._has_spoken, self._last_release = True, self.count

    # Instructions

    def access(
        self,
        site: Line | None,
        call: str,
        pipe: int,
        action: object,
        reads: Regions,
        writes: Regions,
        route: Route | None,
        old: Any,
    ) -> None:
        if route is None and pipe != S:
            self.instruction(site, call, pipe, reads, writes, atomic_of(action, writes[0]) if writes else 0)
        elif route is None:
            self._scalar(site, call, reads, writes)
        elif isinstance(action, Atomic):
            self._atomic(site, call, pipe, action, writes[0], route, old)
        elif not reads:
            return  # a prefetch
        elif route.engine != "MTE":
            self._on_engine(site, call, reads[0], writes[0], route)
        elif pipe == S:
            self._one_element(site, call, reads[0], writes[0])
        else:
            self._transfer(site, call, pipe, reads[0], writes[0], route.staging)

    def _transfer(
        self, site: Line | None, call: str, pipe: int, source: Region, target: Region, staging: Region | None
    ) -> None:
        is_two_hops = source.allocation.space != "UB" and target.allocation.space != "UB"
        self.touch(site, call, MTE2 if is_two_hops else pipe, source, 0, 0, pipe == MTE3)
        if is_two_hops:
            if staging is not None:
                self.touch(site, call, MTE2, staging, WRITE | STAGING)
            self.count += 1
            self.learn(MTE3, self.token(MTE2))
            if staging is not None:
                self.touch(site, call, MTE3, staging, STAGING)
        is_signal = "put" in call and is_word(target) and source.dtype is target.dtype and source.allocation.address
        touch = self.touch(site, call, pipe, target, WRITE | (WORD_PUT if is_signal else 0))
        self.count += 1
        if is_signal and touch is not None:
            self._update(touch, ("swap", source.view().item(), None))

    def _one_element(self, site: Line | None, call: str, source: Region, target: Region) -> None:
        """`p` and `g` write back, or refresh, their own line."""
        is_put = target.allocation.window is not None
        self.write_back(target if is_put else source)
        mode = WRITE | WORD_PUT | (0 if self.packs_signals else PACKED) if is_put else 0
        touch = self.touch(site, call, S, target if is_put else source, mode)
        self.count += 1
        if is_put and touch is not None:
            self._update(touch, ("swap", source.view().item(), None))

    def _atomic(
        self, site: Line | None, call: str, pipe: int, action: Atomic, word: Region, route: Route, old: Any
    ) -> None:
        update, is_fetch = update_of(action, word, old), "fetch" in call or "swap" in call
        if update is None and self.is_repeated_poll(site, word, old):
            return
        if route.engine == "MTE" and route.staging is not None:
            self.overwrite(site, call, route.staging)
        turn = self.fetched(site, call, word, old, update) if is_fetch and is_result_used() else None
        atomic = atomic_of(action, word)
        if route.engine != "MTE" and not route.blocking:
            payload = self._last_transfer if "put_signal" in call else ()
            self._update_on_engine(site, call, word, atomic, route.engine, update and (*update, old), payload)
        else:
            is_set = pipe == S and not is_fetch
            if pipe == S:
                self.write_back(word)
            mode = 0 if update is None else WRITE | (PACKED if is_set and not self.packs_signals else 0)
            touch = self.touch(site, call, pipe, word, mode, atomic)
            self.count += 1
            if update is not None and touch is not None:
                self._update(touch, (*update, old))
        if turn is not None:
            self.end_turn(turn)
        if update is None:
            self.publish()
            self.note_poll(site, word, old)

    def _update(self, touch: Touch, change: tuple[str, Any, Any]) -> None:
        """The touch has just been made, and a wait may follow it."""
        self.pending.pop()
        self._speak()
        word, token = (touch.place.space, touch.low), self.token(touch.pipe, False)
        own = token.lanes(self.lane)
        if touch.pipe == S:
            entry = self.entry_of(touch)
        else:
            lane = self.recorder.names.slot(self.lane, word)
            entry, own[lane] = self.entry_of(touch, ((lane, touch.seq),)), touch.seq
        self.log(*entry)
        self.log(UPDATE, token.view, own, entry[3], word, *change)

    # The other engines, whose work only the replay judges

    def _begin(self, engine: str, pe: int) -> Stamp:
        queue = engine, None if engine == "SDMA" else pe
        lane = self.recorder.names.lane(self.lane, queue)
        self._engines[queue] = {lane: self.count}
        return lane, self.count

    def _engine_origin(self, site: Line | None, call: str, engine: str) -> Origin:
        fix = f"aclshmem_quiet() does not cover the {engine} engine, so call aclshmemx_{engine.lower()}_quiet after it"
        return self.recorder.pe.number, self.name, engine, call, site, fix, self.stage()

    def _on_engine(self, site: Line | None, call: str, source: Region, target: Region, route: Route) -> None:
        (view, own, issue), origin = self.now(), self._engine_origin(site, call, route.engine)
        stamps = self.stamps(self._begin(route.engine, (target if "put" in call else source).allocation.pe))
        if "put_signal" in call:
            lane = self.recorder.names.slot(stamps[0][0], (target.allocation, target.low, target.high))
            self._last_transfer = ((lane, self.count),)
            stamps += self._last_transfer
        if source.count:
            self.log(ACCESS, view, own, stamps, issue, self.spot(source, ENGINE, 0, origin))
            if "put" in call and is_word(target) and source.dtype is target.dtype:
                change = "swap", source.view().item(), None
                self._update_on_engine(site, call, target, 0, route.engine, change, stamps[2:], stamps[2:])
            else:
                self.log(ACCESS, view, own, stamps, issue, self.spot(target, ENGINE | WRITE, 0, origin))

    def _update_on_engine(
        self,
        site: Line | None,
        call: str,
        word: Region,
        atomic: int,
        engine: str,
        change: tuple[str, Any, Any] | None,
        payload: Stamps,
        more: Stamps = (),
    ) -> None:
        (view, own, issue), where = self.now(), self.word(word)
        self._speak()
        alone = self.recorder.names.slot(self.lane, where), self.count
        stamps = *self.stamps(self._begin(engine, word.allocation.pe)), *more, alone
        mode = ENGINE | WRITE | (0 if atomic else WORD_PUT)
        self.log(
            ACCESS, view, own, stamps, issue, self.spot(word, mode, atomic, self._engine_origin(site, call, engine))
        )
        if change is not None:
            self.log(UPDATE, view, own | dict([alone, *payload]), stamps, where, *change)

    # The scalar cache

    def _scalar(self, site: Line | None, call: str, reads: Regions, writes: Regions) -> None:
        for region in reads:
            touch = self.touch(site, call, S, region, 0)
            if touch is not None and touch.place.space is not None:
                self._load(touch)
        for region in writes:
            is_global = region.allocation.space not in OWNER_OF
            touch = self.touch(site, call, S, region, WRITE | (CACHED if is_global else 0))
            if touch is not None and is_global:
                touch.about, touch.seq = (call, touch.seq), _NOT_YET
                self._dirty.setdefault((touch.place.space, touch.low // LINE), []).append(touch)
        self.count += 1

    def _load(self, touch: Touch) -> None:
        """A load of a cached line took place, in effect, when the line was loaded."""
        space, now = touch.place.space, self.token(S, False)
        lines = range(touch.low // LINE, (touch.high - 1) // LINE + 1)
        loaded = min([self._cached.setdefault((space, line), now) for line in lines], key=lambda clock: clock.of(S))
        if loaded is now:
            return
        if loaded.view != touch.view:
            touch.view, touch.mode = loaded.view, touch.mode | STALE
        for write in touch.place.memory.shadow.writers(touch):
            if write.pipe != S and loaded.of(write.pipe) < write.seq <= now.of(write.pipe):
                self.recorder.found(stale_read(self.spot_of(write), self.spot_of(touch)))

    def write_back(self, words: Region | None) -> None:
        """Write back and drop the lines of these words, or all lines."""
        if not self._cached and not self._dirty:
            return
        if words is None:
            lines = list(self._dirty)
            self._cached.clear()
        else:
            space, low = self.word(words)
            lines = [(space, line) for line in range(low // LINE, (low + words.high - words.low - 1) // LINE + 1)]
        self.count += 1
        for line in lines:
            self._cached.pop(line, None)
            for touch in self._dirty.pop(line, ()):
                touch.seq = self.count
                self.pending.append(touch)

    def unlogged(self) -> list[Entry]:
        """What a kernel that hangs has done since its last entry."""
        dirty = [touch for touches in list(self._dirty.values()) for touch in touches]
        return [self.entry_of(touch) for touch in [*self.pending, *dirty]]

    # What `Pipes` calls

    def locate(self, allocation: Allocation) -> Place:
        if allocation.space in OWNER_OF:
            site = line_of(allocation.site)
            name = f"{allocation.name} in {allocation.space}"
            buffer = name, site, allocation.offset, allocation.nbytes, self.recorder.pe.number
            return Place(self.record.memory(self.block, allocation), allocation.offset, None, buffer)
        space, buffer = self.recorder.locate(allocation)
        return Place(self._global.get(space) or self._global.setdefault(space, Memory()), buffer[2], space, buffer)

    def unordered(self, earlier: Touch, later: Touch) -> None:
        other: CoreWriter = earlier.owner
        are_updates = all(touch.mode & WORD_PUT or touch.atomic for touch in (earlier, later))
        if are_updates and not (earlier.atomic and later.atomic):
            return  # one-word puts may be signals
        could_be_known = later.view and earlier.seq <= other._last_release
        if could_be_known:
            stamps = ((other.lane + earlier.pipe, earlier.seq),)
            self.log(SUSPECT, later.view, stamps, other.spot_of(earlier), self.spot_of(later))
            self.record.has_suspects = True
        else:
            later.place.memory.shadow.keep(earlier, later)
            if self.recorder.is_new(earlier.site, later.site):
                self.recorder.found(within_block(other.spot_of(earlier), self.spot_of(later)))

    def uses_freed(self, touch: Touch) -> None:
        spot = self.spot_of(touch)
        freeing = side_of(self.origin(touch.place.freed[0], "free_tensor"), "frees it")
        use = side_of(spot[6], "writes" if touch.mode & WRITE else "reads")
        fix = "call free_tensor after the last use, or take a fresh tensor from alloc_tensor"
        self.recorder.found(finding_in(spot[7], spot[1:3], FREED, freeing, use, fix))

    def stores_unwritten(self, touch: Touch, unwritten: tuple[int, int]) -> None:
        if self.recorder.is_new(touch.site, UNWRITTEN):
            spot = self.spot_of(touch)
            fix = "this UB is uninitialised: fill it first, or copy only the written bytes, with data_copy_pad"
            self.recorder.found(finding_in(spot[7], unwritten, UNWRITTEN, side_of(spot[6], "reads"), None, fix))

    def reads_overwritten(self, stager: Touch, touch: Touch, lost: tuple[int, int]) -> None:
        spot, writer = self.spot_of(touch), side_of(stager.owner.spot_of(stager)[6], "writes")
        fix = "the UB staging buffer is at offset 0 by default: move it with aclshmemx_set_mte_config"
        self.recorder.found(finding_in(spot[7], lost, OVERWRITTEN, writer, side_of(spot[6], "reads"), fix))
