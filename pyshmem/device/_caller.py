"""A core as the caller of ACLSHMEM: which pipe, engine and piece of UB each operation uses."""

from collections.abc import Callable
from functools import partial

from pyshmem.base.arguments import UINT32_MAX
from pyshmem.base.constants import UB_ALIGN_SIZE
from pyshmem.base.events import Route
from pyshmem.base.pipes import CUBE, MTE2, MTE3, S
from pyshmem.calls._copies import OneHop
from pyshmem.calls.caller import Caller
from pyshmem.calls.config import UbRange, config_of
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.waits import Wait
from pyshmem.machine._cores import running_state
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import ALIGNMENTS, require_aligned
from pyshmem.memory.access import Action, Regions
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer, Region, copy

_SCALAR = Route("MTE", True)  # through the scalar cache, whose line the call writes back or refreshes itself
_ONE_HOP = Route("MTE", False)


class CoreCaller(Caller):
    most_elements = UINT32_MAX
    one_hop = OneHop(MTE2, MTE3, _ONE_HOP)

    def __init__(self) -> None:
        self.core = core = running_core()
        self.pe = core.pe
        self.is_plain = core.kind != CUBE and bool(not core.pe.observers or core.pe.scribe or core.pe.switchboard)
        self.buffers: dict[str, Region] = {}  # the UB that each engine works in, once this core has chosen or used it
        self._routes: dict[object, Route] = {}  # through those buffers

    def claim(self, engine: str, chosen: UbRange) -> Region:
        allocation = self.core.physical.memory("UB").claim(*chosen, f"ACLSHMEM's {engine} buffer")
        self.buffers[engine] = Pointer(allocation, 0, "uint8").region(chosen.nbytes)
        return self.buffers[engine]

    def route(self, engine: str, blocking: bool, nbytes: int, buffer: Region | None = None) -> Route | None:
        """How `nbytes` travel through `buffer`, or through the engine's own. Only observers need to know."""
        if not self.pe.observers:
            return None
        if self.core.kind == CUBE or not nbytes:
            return Route(engine, blocking)
        if buffer is not None:
            return _through(buffer, engine, blocking, nbytes)
        buffer = self.buffers.get(engine) or self.claim(
            engine, config_of(self.pe.require_world("a transfer")).ub[engine]
        )
        key = buffer, engine, blocking, nbytes
        return self._routes.get(key) or self._routes.setdefault(key, _through(*key))

    def staging_bytes(self) -> int:
        staging = self.buffers.get("MTE") or config_of(self.pe.require_world("a transfer")).ub["MTE"]
        return staging.nbytes

    def transfer(self, call: str, source: Region, target: Region, blocking: bool, buffer: Region | None = None) -> None:
        if source.allocation.space in ALIGNMENTS or target.allocation.space in ALIGNMENTS:
            return self._one_hop(call, source, target, blocking)
        nbytes = source.nbytes if source.dense else self._staged_bytes(call, source)
        if self.core.kind == CUBE:
            self.pe.warn("cube transfer", f"{call} passes through UB, which a cube core does not have on hardware")
        self.core.issue(call, MTE3, copy, (source,), (target,), 0, self.route("MTE", blocking, nbytes, buffer))
        if blocking:
            self.quiet()

    def quiet(self) -> None:
        """Drain this core's pipes, and write back its scalar cache."""
        self.core.flags.require_flowing()
        self.pe.synchronised("quiet", "MTE")

    def move_scalar(self, call: str, source: Region, target: Region) -> None:
        self.core.issue(call, S, copy, (source,), (target,), 0, _SCALAR)

    def signal(self, call: str, update: Atomic, word: Region) -> None:
        if update.operation == "add":
            self.core.issue(call, MTE3, update, (), (word,), 0, self.route("MTE", True, word.nbytes))
        else:
            self.core.issue(call, S, update, (), (word,), 0, _SCALAR)

    def touch(self, call: str, action: Action, reads: Regions, writes: Regions) -> object:
        return self.core.issue(call, S, action, reads, writes)

    def wait(self, wait: Wait) -> None:
        self.core.wait_for(wait)

    def poll(self, wait: Wait) -> None:
        self.core.poll(wait)

    def _one_hop(self, call: str, source: Region, target: Region, blocking: bool) -> None:
        local, pipe = (source, MTE3) if source.allocation.space in ALIGNMENTS else (target, MTE2)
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
        self.core.issue(call, pipe, copy, (source,), (target,), 0, _ONE_HOP)

    def _staged_bytes(self, call: str, source: Region) -> int:
        """Each row, or each strided element, takes whole blocks of UB."""
        rows = source.shape[0]
        nbytes = rows and rows * _padded(source.nbytes // rows)
        if len(source.shape) == 2 and source.in_bounds and nbytes > self.core.launch.chip.memories["UB"]:
            self.pe.warn("2-D size", f"hardware moves a 2-D copy in one piece, and {call}'s {nbytes} bytes exceed UB")
        return nbytes


core_caller: Callable[[], CoreCaller] = partial(running_state, CoreCaller)


def _through(buffer: Region, engine: str, blocking: bool, nbytes: int) -> Route:
    if engine == "MTE":  # the others keep only their descriptors there
        buffer = Pointer(buffer.allocation, buffer.offset, "uint8").region(min(buffer.nbytes, _padded(nbytes)))
    return Route(engine, blocking, buffer)


def _padded(nbytes: int) -> int:
    return nbytes + -nbytes % UB_ALIGN_SIZE
