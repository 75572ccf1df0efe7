"""Which engines the chip and the init give a kernel, and which PEs they reach."""

from pyshmem.base.constants import ACLSHMEM_DATA_OP_ROCE, ACLSHMEM_DATA_OP_SDMA, ACLSHMEM_DATA_OP_UDMA
from pyshmem.calls.config import config_of
from pyshmem.events.routes import Engine
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core

__tracebackhide__ = True
_BITS = {Engine.SDMA: ACLSHMEM_DATA_OP_SDMA, Engine.ROCE: ACLSHMEM_DATA_OP_ROCE, Engine.UDMA: ACLSHMEM_DATA_OP_UDMA}


def is_far(core: Core, peer: int) -> bool:
    """Whether only RoCE reaches the PE. The hosts of later chips may share a super node, where every engine does."""
    return core.launch.chip.generation == "A2" and not core.pe.require_world("a transfer").is_mapped(peer)


def is_enabled(core: Core, engine: Engine) -> bool:
    return bool(config_of(core.pe.require_world("a transfer")).engines & _BITS[engine])


def generic_engine(core: Core, peer: int) -> Engine:
    """The engine that hardware takes for a contiguous put or get."""
    if is_far(core, peer):
        return Engine.ROCE
    if is_enabled(core, Engine.SDMA):
        return Engine.SDMA
    return Engine.UDMA if core.launch.chip.generation == "A5" and is_enabled(core, Engine.UDMA) else Engine.MTE


def check_engine(core: Core, call: str, engine: Engine, peer: int) -> None:
    """Warn unless hardware has this way to the PE. Only ACLSHMEM's own init chooses engines."""
    pe, chip = core.pe, core.launch.chip
    if engine is Engine.UDMA and chip.generation != "A5":
        warn_hardware(pe, "chip-lacks-it", f"{call} works here, but the {chip.name} has no UDMA (PYSHMEM_CHIP=950 has)")
    elif engine is not Engine.ROCE and is_far(core, peer):
        warn_hardware(pe, "peer-out-of-reach", f"{call} goes by {engine}, which cannot reach PE {peer} on another host")
    elif engine in _BITS and config_of(pe.require_world(call)).is_initialised and not is_enabled(core, engine):
        message = f"{call} goes by {engine}, but the init's data_op_engine_type lacks ACLSHMEM_DATA_OP_{engine}"
        warn_hardware(pe, "engine-off", message)
