"""What hardware's library does on a core to give work to SDMA, RoCE or UDMA, and what that work leaves open."""

from pyshmem.base.pipes import MTE2, MTE3, S
from pyshmem.calls.config import UbRange, config_of
from pyshmem.events.routes import Engine
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import running_core
from pyshmem.memory.pointers import Region

__tracebackhide__ = True
_DOORBELL_FLAGS = (S, MTE3), (MTE3, S)
_FLAGS = {Engine.SDMA: ((MTE3, MTE2),), Engine.ROCE: _DOORBELL_FLAGS, Engine.UDMA: _DOORBELL_FLAGS}
_LEAST_WRITTEN = 4  # bytes, at the start of the engine's buffer


class OtherEngines:
    def __init__(self) -> None:
        self._core = running_core()
        self.chosen: dict[str, UbRange] = {}  # by this core, in this kernel
        self.rerouted: dict[tuple[Engine, int], tuple[str, Site | None]] = {}  # generic _nbi calls, by peer
        self.has_notified = False  # since the last of those by SDMA, so that the host can wait for them

    def post(self, call: str, engine: Engine, buffer: Region | None = None, sync_id: int | None = None) -> None:
        """The request is written in UB, and a copy that the core waits for takes it to the engine."""
        core = self._core
        if core.physical.is_cube:
            message = f"{call} sends its request to the {engine} engine from UB, which a cube core does not have"
            return warn_hardware(core.pe, "cube-transfer", message)
        usual = self.chosen.get(engine) or config_of(core.pe.world).ub[engine]
        for event in _FLAGS[engine]:
            core.require_flag_down(call, event, usual.sync_id if sync_id is None else sync_id)
        start = usual.offset if buffer is None else buffer.allocation.offset + buffer.low
        core.spoil(start, start + _LEAST_WRITTEN, "staging-holds-data", call)
        core.open_writes.drain()
        if engine is Engine.SDMA:
            core.open_writes.write_back(None)

    def leave_open(self, call: str, engine: Engine, peer: int) -> None:
        if self._check_end not in self._core.at_end:
            self._core.at_end.append(self._check_end)
        self.has_notified = False
        self.rerouted[engine, peer] = call, user_site()

    def forget(self, engine: Engine, peer: int | None = None) -> bool:
        """The engine's generic transfers to that PE, or to all, are taken care of. Returns whether there were any."""
        done = [key for key in self.rerouted if key[0] is engine and peer in (None, key[1])]
        for key in done:
            del self.rerouted[key]
        return bool(done)

    def require_complete(self, before: str, only_with: int | None = None) -> None:
        for engine, peer in list(self.rerouted):
            if only_with in (None, peer):
                call, site = self.rerouted.pop((engine, peer))
                lack = f"no aclshmemx_{engine.lower()}_quiet completes it before {before}"
                message = f"on hardware {call} to PE {peer} uses the {engine} engine, and {lack}"
                warn_hardware(self._core.pe, "generic-engine", message, site)

    def _check_end(self) -> None:
        self.forget(Engine.ROCE)  # the vendor's way is aclshmemx_handle_wait, after the kernel
        if self.has_notified:
            self.forget(Engine.SDMA)
        self.require_complete("the kernel's end")
