# Compiled: every ACLSHMEM transfer passes here.
"""A core as the caller of ACLSHMEM: which pipe, engine and piece of UB each operation uses."""

from pyshmem.base.arguments import UINT32_MAX
from pyshmem.base.constants import UB_ALIGN_SIZE
from pyshmem.base.pipes import MTE2, MTE3, S
from pyshmem.calls.caller import Caller
from pyshmem.calls.config import UbRange, config_of
from pyshmem.errors import InvalidArgument
from pyshmem.events.kinds import Flush
from pyshmem.events.routes import DIRECT, UNTIMED, Engine, Route
from pyshmem.fabric.waits import Wait
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer, Region, copy
from pyshmem.memory.spaces import ALIGNMENTS

_MTE = Engine.MTE
# Through the scalar cache, whose line the call writes back or refreshes itself.
_SCALAR_GET, _SCALAR_PUT = Route(_MTE, fetches=True, is_scalar=True), Route(_MTE, is_scalar=True)
_PACKING_PUT = Route(_MTE, is_scalar=True, packs_signals=True)
_ONE_HOP_GET, _ONE_HOP_PUT = Route(_MTE, False, True), Route(_MTE, False)


class CoreCaller(Caller):
    core: Core
    buffers: dict[str, Region]  # the UB that each engine works in, once this core has chosen or used it
    _routes: dict[object, Route]  # through those buffers
    _scalar_put: Route

    def __init__(self) -> None:
        self.core = running_core()
        self.pe, self.most_elements = self.core.pe, UINT32_MAX
        self.buffers, self._routes, self._scalar_put = {}, {}, _SCALAR_PUT

    def use_older_dialect(self, staging: Region) -> None:
        """It names its own staging buffer, and packs its signal words."""
        self.buffers[_MTE], self._scalar_put = staging, _PACKING_PUT

    def claim(self, engine: Engine, chosen: UbRange) -> Region:
        allocation = self.core.physical.memory("UB").claim(chosen.offset, chosen.nbytes, f"ACLSHMEM's {engine} buffer")
        self.buffers[engine] = Pointer(allocation, 0, "uint8").region(chosen.nbytes)
        return self.buffers[engine]

    def route(self, engine: Engine, blocking: bool, fetches: bool, nbytes: int, buffer: Region | None = None) -> Route:
        """How `nbytes` travel through `buffer`, or through the engine's own. Only observers need to know."""
        if not self.core.door.is_watched:
            return DIRECT
        if self.core.physical.is_cube or not nbytes:
            return Route(engine, blocking, fetches)
        if buffer is not None:
            return _through(buffer, engine, blocking, fetches, nbytes)
        buffer = self.buffers.get(engine) or self.claim(
            engine, config_of(self.pe.require_world("a transfer")).ub[engine]
        )
        key = buffer, engine, blocking, fetches, nbytes
        return self._routes.get(key) or self._routes.setdefault(
            key, _through(buffer, engine, blocking, fetches, nbytes)
        )

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, fetches: bool) -> None:
        self.transfer_through(None, call, source, target, blocking, fetches)

    def transfer_through(
        self, buffer: Region | None, call: str, source: Region, target: Region, blocking: bool, fetches: bool
    ) -> None:
        if source.allocation.space in ALIGNMENTS or target.allocation.space in ALIGNMENTS:
            self._one_hop(call, source, target, blocking)
            return
        nbytes: int = source.high - source.low if source.dense else self._staged_bytes(call, source)
        if self.core.physical.is_cube:
            self.pe.warn("cube transfer", f"{call} passes through UB, which a cube core does not have on hardware")
        self.core.issue(call, MTE3, copy, (source,), (target,), 0, self.route(_MTE, blocking, fetches, nbytes, buffer))
        if blocking:
            self.quiet()

    def quiet(self) -> None:
        """Drain this core's pipes, and write back its scalar cache."""
        self.core.drain("quiet")
        if self.core.door.is_watched:
            self.core.tell(Flush(None))

    def move_scalar(self, call: str, source: Region, target: Region, fetches: bool) -> None:
        self.core.issue(call, S, copy, (source,), (target,), 0, _SCALAR_GET if fetches else self._scalar_put)

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        if update.operation == "add":
            self.core.issue(call, MTE3, update, (), (word,), 0, self.route(_MTE, True, False, word.dtype.itemsize))
        else:
            self.core.issue(call, S, update, (), (word,), 0, self._scalar_put)

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        return self.core.issue(call, S, action, reads, writes, 0, UNTIMED)

    def wait(self, wait: Wait) -> None:
        self.core.wait_for(wait)

    def poll(self, wait: Wait) -> None:
        self.core.poll(wait)

    def _one_hop(self, call: str, source: Region, target: Region, blocking: bool) -> None:
        is_put: bool = source.allocation.space in ALIGNMENTS
        local: Region = source if is_put else target
        if local.allocation.space != "UB":
            raise InvalidArgument(f"{call} moves data of global memory or UB, not of {local.allocation}")
        if blocking:
            raise InvalidArgument(
                f"{call} is given {local.allocation}, but only put_nbi and get_nbi take an operand in UB",
                fix="use one of those, then aclshmem_quiet() or a flag",
            )
        if (local.allocation.offset + local.offset) % UB_ALIGN_SIZE:
            require_aligned(call, Pointer(local.allocation, local.offset, local.dtype))
        if not local.dense and local.shape[0] > 1 and local.strides[0] % UB_ALIGN_SIZE:
            distance = f"{call}'s rows are {local.strides[0]} bytes apart in UB"
            self.pe.warn("UB rows", f"{distance}, but hardware starts each at a multiple of {UB_ALIGN_SIZE}")
        pipe, route = (MTE3, _ONE_HOP_PUT) if is_put else (MTE2, _ONE_HOP_GET)
        self.core.issue(call, pipe, copy, (source,), (target,), 0, route)

    def _staged_bytes(self, call: str, source: Region) -> int:
        """Each row, or each strided element, takes whole blocks of UB."""
        rows = source.shape[0]
        nbytes = rows and rows * _padded(source.nbytes // rows)
        if len(source.shape) == 2 and source.in_bounds and nbytes > self.core.launch.chip.memories["UB"]:
            self.pe.warn("2-D size", f"hardware moves a 2-D copy in one piece, and {call}'s {nbytes} bytes exceed UB")
        return nbytes


def core_caller() -> CoreCaller:
    return running_core().state(CoreCaller)


def _through(buffer: Region, engine: Engine, blocking: bool, fetches: bool, nbytes: int) -> Route:
    if engine is _MTE:  # the others keep only their descriptors there
        buffer = Pointer(buffer.allocation, buffer.offset, "uint8").region(min(buffer.nbytes, _padded(nbytes)))
    return Route(engine, blocking, fetches, buffer)


def _padded(nbytes: int) -> int:
    return nbytes + -nbytes % UB_ALIGN_SIZE
