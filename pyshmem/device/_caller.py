# Compiled: every ACLSHMEM transfer passes here.
"""A core as the caller of ACLSHMEM: which pipe, engine and piece of UB each operation uses."""

from typing import Any, Final

from pyshmem.base.arguments import UINT32_MAX
from pyshmem.base.constants import ACLSHMEM_DATA_OP_MTE
from pyshmem.base.pipes import ALL, MTE2, MTE3, S
from pyshmem.calls.caller import Caller
from pyshmem.calls.config import Config, UbRange, config_of
from pyshmem.calls.operands import is_on_another_host
from pyshmem.calls.reach import check_engine, check_local_side, generic_engine
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._other_engines import OtherEngines
from pyshmem.errors import InvalidArgument
from pyshmem.events.kinds import Complete, new_drain, new_flush
from pyshmem.events.routes import BOOKKEEPING, DIRECT, UNTIMED, Engine, Route
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.signals import check_sum
from pyshmem.fabric.waits import Wait
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region, copy, is_local

_MTE = Engine.MTE
# Through the scalar cache, whose line the call writes back or refreshes itself.
_SCALAR_GET, _SCALAR_PUT = Route(_MTE, fetches=True, is_scalar=True), Route(_MTE, is_scalar=True)
_PACKING_PUT = Route(_MTE, is_scalar=True, packs_signals=True)
_ONE_HOP_GET, _ONE_HOP_PUT = Route(_MTE, False, True), Route(_MTE, False)
_PIECE_LOADED, _PIECE_STORED, _VALUE_SET = (MTE2, MTE3), (MTE3, MTE2), (S, MTE3)  # the library's own flags
_BLOCK: Final = 32  # bytes, of UB
_MOST_ROWS: Final = 4095  # of one copy instruction
_END_OF_KNOWN_UB: Final = 192 << 10  # the library takes every chip's UB to end here


class CoreCaller(Caller):
    core: Core
    buffers: dict[str, Region]  # the UB that each engine works in, once this core has chosen or used it
    _routes: dict[object, Route]  # through those buffers
    _scalar_put: Route
    _staging_start: int  # of MTE's buffer, which has to be claimed only for observers
    _staging_bytes: int
    _sync_id: int
    _has_only_mte: bool
    _is_checked: bool
    _ub_buffers: dict[Any, Any]
    _others: Any  # its OtherEngines, once it uses one

    def __init__(self) -> None:
        self.core = running_core()
        self.pe, self.most_elements = self.core.pe, UINT32_MAX
        self.buffers, self._routes, self._scalar_put = {}, {}, _SCALAR_PUT
        world = self.pe.world
        config: Any = (world is not None and world.extras.get(Config)) or config_of(world)
        self._staging_start, self._staging_bytes, self._sync_id = config.ub[_MTE]
        self._has_only_mte = config.engines == ACLSHMEM_DATA_OP_MTE
        self._is_checked = self.core.door.is_watched and self.pe.settings.check != "0"
        self._ub_buffers = {} if self.core.physical.is_cube else self.core.physical.memory("UB").buffers

    def use_older_dialect(self, staging: Region, sync_id: int) -> None:
        """It names its own staging buffer, and packs its signal words."""
        self.buffers[_MTE], self._scalar_put, self._sync_id = staging, _PACKING_PUT, sync_id
        self._staging_start, self._staging_bytes = staging.allocation.offset + staging.low, staging.high - staging.low

    def other_engines(self) -> OtherEngines:
        if self._others is None:
            self._others = OtherEngines()
        others: OtherEngines = self._others
        return others

    def choose(self, engine: Engine, chosen: UbRange) -> None:
        """The library keeps the choice in global memory, so later kernels find it too."""
        config_of(self.pe.world).ub[engine] = chosen
        if engine is not _MTE:
            self.other_engines().chosen[engine] = chosen
        self._claim(engine, chosen)

    def _claim(self, engine: Engine, chosen: UbRange) -> Region:
        allocation = self.core.physical.memory("UB").claim(chosen.offset, chosen.nbytes, f"ACLSHMEM's {engine} buffer")
        self.buffers[engine] = Pointer(allocation, 0, uint8).region(chosen.nbytes)
        if engine is _MTE:
            self._staging_start, self._staging_bytes, self._sync_id = chosen
        return self.buffers[engine]

    def route(self, engine: Engine, blocking: bool, fetches: bool, nbytes: int, buffer: Region | None = None) -> Route:
        """How `nbytes` travel through `buffer`, or through the engine's own. Only observers need to know."""
        if not self.core.door.is_watched:
            return DIRECT
        if self.core.physical.is_cube or not nbytes:
            return Route(engine, blocking, fetches)
        if buffer is not None:
            return _through(buffer, engine, blocking, fetches, nbytes)
        buffer = self.buffers.get(engine)
        if buffer is None:
            buffer = self._claim(engine, self._usual_range(engine))
        key = buffer, nbytes << 2 | blocking << 1 | fetches  # each engine has a buffer of its own
        route = self._routes.get(key)
        if route is None:
            route = self._routes[key] = _through(buffer, engine, blocking, fetches, nbytes)
        return route

    def _usual_range(self, engine: Engine) -> UbRange:
        if engine is _MTE:  # as this core has found it, whatever another core has chosen since
            return UbRange(self._staging_start, self._staging_bytes, self._sync_id)
        return config_of(self.pe.require_world("a transfer")).ub[engine]

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        remote: Region = source if fetches else target
        if (self._has_only_mte and not is_on_another_host(remote)) or not self._reroutes(
            call, source, target, blocking, fetches
        ):
            self.transfer_through(None, self._sync_id, call, source, target, blocking, fetches)

    def put_payload(self, call: str, source: Region, target: Region) -> None:
        self.transfer_through(None, self._sync_id, call, source, target, True, False)

    def transfer_through(
        self,
        buffer: Region | None,
        sync_id: int,
        call: str,
        source: Region,
        target: Region,
        blocking: bool,
        fetches: bool,
    ) -> None:
        self._check_reach(call, source if fetches else target)
        if is_local(source.allocation) or is_local(target.allocation):
            self._one_hop(call, source, target, blocking)
            return
        start: int = self._staging_start if buffer is None else buffer.allocation.offset + buffer.low
        room: int = self._staging_bytes if buffer is None else buffer.high - buffer.low
        nbytes: int = source.high - source.low
        extent: int = min(nbytes, room)
        if not source.dense:
            nbytes = extent = self._bytes_of_rows(call, source, start)
        self._stage(call, start, room, _padded(extent), self._sync_id if buffer is None else sync_id, nbytes > extent)
        self._store(call, source, target, self.route(_MTE, blocking, fetches, _padded(nbytes), buffer))
        if blocking:
            self.quiet()

    def transfer_strided(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        """Each element takes a block of UB. The call ends in a quiet for the observers, but in none on hardware."""
        if is_local(source.allocation) or is_local(target.allocation):
            self._one_hop(call, source, target, True)  # refuses it
        self._check_reach(call, source if fetches else target)
        at_once: int = min(source.count, _MOST_ROWS, self._staging_bytes // source.dtype.itemsize)
        extent: int = at_once * _BLOCK
        self._check_end_of_ub(call, self._staging_start, extent)
        self._stage(call, self._staging_start, self._staging_bytes, extent, self._sync_id, True)
        self._store(call, source, target, self.route(_MTE, True, fetches, extent))
        if source.count:
            pes = [
                self.pe.number if each.allocation.window is None else each.allocation.pe for each in (source, target)
            ]
            self.core.open_writes.end_strided(call, target, pes)
        self._pretend_quiet()

    def _pretend_quiet(self) -> None:
        """Tell the observers of a quiet that hardware does not make, and leave the open writes as they are."""
        if self.core.door.is_watched:
            self.core.door.tell_for(self.core, new_drain("quiet", ALL))
            self.core.door.tell_for(self.core, new_flush(None))

    def quiet(self) -> None:
        """Drain this core's pipes, and write back its scalar cache."""
        self.core.drain("quiet")
        self.core.open_writes.write_back(None)
        if self.core.door.is_watched:
            self.core.tell(new_flush(None))

    def complete(self, engine: Engine, peer: int | None) -> None:
        """That engine's quiet. It also completes the generic transfers that hardware would have given it."""
        if self._others is not None and self._others.forget(engine, peer):
            self._pretend_quiet()
        self.core.tell(Complete(engine, peer))

    def require_rerouted_complete(self, before: str, only_with: int | None = None) -> None:
        if self._others is not None:
            self._others.require_complete(before, only_with)

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        self._check_reach(call, source if fetches else target)
        if not fetches:
            self.follow_strided(call, target, False)
        self.core.open_writes.write_back(source if fetches else target)
        self.core.issue(call, S, copy, (source,), (target,), 0, _SCALAR_GET if fetches else self._scalar_put)

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        is_add: bool = update.operation == "add"
        if not is_add and is_on_another_host(word):
            self._set_by_roce(call, word.allocation.pe)
        if self._others is not None:
            self._others.require_complete(call, word.allocation.pe)
        if is_add:
            self._check_reach(call, word)
            self.core.drain(call)
            self.add_through_ub(call, word)
            route = self.route(_MTE, True, False, word.dtype.itemsize)
            check_sum(self.pe, call, update, word, self.core.issue(call, MTE3, update, (), (word,), 0, route))
            self.core.drain(call)
        else:
            self.follow_strided(call, word, True)
            self.core.open_writes.write_back(word)
            self.core.issue(call, S, update, (), (word,), 0, self._scalar_put)

    def add_through_ub(self, call: str, word: Region) -> None:
        """The library puts the operand in UB, copies it out in atomic mode, and switches that mode off."""
        if self.core.physical.is_cube:
            message = f"{call} passes its operand through UB, which a cube core does not have on hardware"
            warn_hardware(self.pe, "cube-transfer", message)
        self.core.require_flag_down(call, _VALUE_SET, self._sync_id)
        if not self._is_checked:
            self._spoil(call, self._staging_start, self._staging_start + word.dtype.itemsize)
        self.core.state(AtomicMode).cut_short(call)
        self.core.open_writes.start_transfer(call)

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        return self.core.issue(call, S, action, reads, writes, 0, UNTIMED)

    def before_looking(self, words: Region) -> None:
        self.core.open_writes.write_back(words)

    def wait(self, wait: Wait) -> None:
        self.core.wait_for(wait)

    def poll(self, wait: Wait) -> None:
        self.core.poll(wait)

    def _check_reach(self, call: str, remote: Region) -> None:
        if is_on_another_host(remote) and remote.count:
            check_engine(self.pe, self.core.launch.chip, call, _MTE, remote.allocation.pe)

    def _set_by_roce(self, call: str, peer: int) -> None:
        """The SET follows earlier transfers to the PE in one queue, and ends in that queue's quiet."""
        if generic_engine(self.pe, self.core.launch.chip, peer) is Engine.ROCE:
            check_engine(self.pe, self.core.launch.chip, call, Engine.ROCE, peer)
            self.other_engines().post(call, Engine.ROCE)
            self.complete(Engine.ROCE, peer)

    def _reroutes(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> bool:
        """Make a generic transfer if hardware gives it to another engine, which knows no atomic mode."""
        remote: Region = source if fetches else target
        local: Region = target if fetches else source
        if not remote.count or not source.dense or is_local(local.allocation):
            return False
        peer = remote.allocation.pe
        engine = generic_engine(self.pe, self.core.launch.chip, peer)
        if engine is _MTE:
            return False
        check_engine(self.pe, self.core.launch.chip, call, engine, peer)
        check_local_side(self.pe, call, engine, local)
        mode = self.core.state(AtomicMode)
        if mode.action is not copy or mode.cut_by:
            message = f"{call} to PE {peer} uses the {engine} engine, which does not accumulate in the atomic mode"
            warn_hardware(self.pe, "generic-engine", message)
        self.core.issue(call, MTE3, copy, (source,), (target,), 0, Route(_MTE, blocking, fetches))
        self.other_engines().post(call, engine)
        if blocking:
            self._pretend_quiet()
            self.complete(engine, None if engine is Engine.SDMA else peer)
        else:
            self.other_engines().leave_open(call, engine, peer)
        return True

    def follow_strided(self, call: str, word: Region, is_signal: bool) -> None:
        """A scalar store overtakes a strided transfer. A `p` is taken for its flag only on its two PEs."""
        if self.core.open_writes.strided is None:
            return
        for _, earlier, _, pes in self.core.open_writes.strided:
            if is_signal or word.allocation.pe in pes:
                message = f"on hardware {call} can arrive before the data of {earlier}"
                warn_hardware(self.pe, "strided-no-quiet", message)
                break

    def _stage(self, call: str, start: int, room: int, extent: int, sync_id: int, has_pieces: bool) -> None:
        """Check what the library does to pass data through `extent` bytes of UB, for which it was given `room`."""
        core: Core = self.core
        if not extent:
            return
        if core.physical.is_cube:
            message = f"{call} passes through UB, which a cube core does not have on hardware"
            warn_hardware(self.pe, "cube-transfer", message)
        else:
            core.require_flag_down(call, _PIECE_LOADED, sync_id)
            if has_pieces:
                core.require_flag_down(call, _PIECE_STORED, sync_id)
            # Within the room, the checker finds this, and makes it an error.
            self._spoil(call, start + room if self._is_checked else start, start + extent)

    def _spoil(self, call: str, low: int, high: int) -> None:
        """A kernel that has no buffer in UB has no data to lose there."""
        if self._ub_buffers:
            self.core.spoil(low, high, "staging-holds-data", call)

    def _store(self, call: str, source: Region, target: Region, route: Route) -> None:
        """The last step of a transfer is an ordinary copy out of UB, so it obeys the atomic mode."""
        action = copy
        mode = self.core.state_if_used(AtomicMode)
        if mode is not None and (mode.action is not copy or mode.cut_by):
            source, target = mode.retyped(source), mode.retyped(target)
            action = mode.store_action(call, target.dtype) if target.count else copy
        self.core.issue(call, MTE3, action, (source,), (target,), 0, route)

    def _one_hop(self, call: str, source: Region, target: Region, blocking: bool) -> None:
        is_put: bool = is_local(source.allocation)
        local: Region = source if is_put else target
        if local.allocation.space != "UB":
            raise InvalidArgument(f"{call} moves data of global memory or UB, not of {local.allocation}")
        if blocking:
            raise InvalidArgument(
                f"{call} is given {local.allocation}, but only put_nbi and get_nbi take an operand in UB",
                fix="use one of those, then aclshmem_quiet() or a flag",
            )
        if (local.allocation.offset + local.offset) % _BLOCK:
            require_aligned(call, Pointer(local.allocation, local.offset, local.dtype))
        if local.allocation.offset + local.high > _END_OF_KNOWN_UB and not self.core.physical.is_cube:
            end = f"ends at byte {local.allocation.offset + local.high} of UB"
            warn_hardware(self.pe, "high-ub", f"{call}'s operand {end}, so hardware's library copies nothing")
        if not local.dense and local.shape[0] > 1:
            self._check_row_count(call, local.shape[0])
            if local.strides[0] % _BLOCK:
                distance = f"{call}'s rows are {local.strides[0]} bytes apart in UB"
                message = f"{distance}, but hardware starts each at a multiple of {_BLOCK}"
                warn_hardware(self.pe, "rows-in-ub", message)
        if is_put:
            self._store(call, source, target, _ONE_HOP_PUT)
        else:
            self.core.issue(call, MTE2, copy, (source,), (target,), 0, _ONE_HOP_GET)
            self._fill_blocks(call, source, target)

    def _fill_blocks(self, call: str, source: Region, target: Region) -> None:
        """A load into UB writes whole blocks: each row's first element fills the rest of its last one."""
        count: int = 1 if target.dense else target.shape[0]
        length: int = target.count and target.nbytes // count
        pitch: int = 0 if count == 1 else target.strides[0]
        if length % _BLOCK and not pitch % _BLOCK and source.in_bounds:
            size: int = target.dtype.itemsize
            rest = Pointer(target.allocation, target.offset + length, target.dtype)
            tails: Region = rest.strided((count, (_padded(length) - length) // size), (pitch, size))
            first = Pointer(source.allocation, source.offset, source.dtype)
            firsts = first.strided((count, 1), (0 if count == 1 else source.strides[0], size))
            if tails.in_bounds:
                self.core.issue(call, MTE2, _spread, (firsts,), (tails,), 0, BOOKKEEPING)

    def _bytes_of_rows(self, call: str, source: Region, start: int) -> int:
        """Each row takes whole blocks of UB."""
        if not source.in_bounds:
            return 0
        rows = source.shape[0]
        nbytes: int = rows and rows * _padded(source.nbytes // rows)
        self._check_end_of_ub(call, start, nbytes)
        self._check_row_count(call, rows)
        return nbytes

    def _check_end_of_ub(self, call: str, start: int, nbytes: int) -> None:
        if start + nbytes > self.core.launch.chip.memories["UB"]:
            message = f"on hardware {call} needs {nbytes} bytes of UB at once, which do not fit from byte {start} on"
            warn_hardware(self.pe, "too-many-rows", message)

    def _check_row_count(self, call: str, rows: Any) -> None:
        if rows > _MOST_ROWS:
            message = f"{call} has {rows} rows, but hardware moves them with one copy, which takes {_MOST_ROWS}"
            warn_hardware(self.pe, "too-many-rows", message)


def core_caller() -> CoreCaller:
    return running_core().state(CoreCaller)


def _through(buffer: Region, engine: Engine, blocking: bool, fetches: bool, nbytes: int) -> Route:
    if engine is _MTE:  # the others keep only their descriptors there
        buffer = Pointer(buffer.allocation, buffer.offset, uint8).region(min(buffer.nbytes, nbytes))
    return Route(engine, blocking, fetches, buffer)


def _spread(firsts: Any, tails: Any) -> None:
    tails[...] = firsts


def _padded(nbytes: int) -> int:
    return (nbytes + _BLOCK - 1) & -_BLOCK
