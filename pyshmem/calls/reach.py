"""Which engines the chip and the init give a PE, and which other PEs they reach."""

from pyshmem.base.chips import Chip
from pyshmem.base.constants import ACLSHMEM_DATA_OP_ROCE, ACLSHMEM_DATA_OP_SDMA, ACLSHMEM_DATA_OP_UDMA
from pyshmem.calls.config import config_of
from pyshmem.events.routes import Engine
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.fabric.teams import Team
from pyshmem.memory.pointers import Region

__tracebackhide__ = True
# The init starts only the first of these that it is asked for, but routes calls to any of them.
_BITS = {Engine.ROCE: ACLSHMEM_DATA_OP_ROCE, Engine.SDMA: ACLSHMEM_DATA_OP_SDMA, Engine.UDMA: ACLSHMEM_DATA_OP_UDMA}


def is_far(pe: PE, chip: Chip, peer: int) -> bool:
    """Whether only RoCE reaches the PE. The hosts of later chips may share a super node, where every engine does."""
    return chip.generation == "A2" and not pe.require_world("a transfer").is_mapped(peer)


def _is_enabled(pe: PE, engine: Engine) -> bool:
    return bool(config_of(pe.require_world("a transfer")).engines & _BITS[engine])


def generic_engine(pe: PE, chip: Chip, peer: int) -> Engine:
    """The engine that hardware takes for a contiguous put or get."""
    if is_far(pe, chip, peer):
        return Engine.ROCE
    if _is_enabled(pe, Engine.SDMA):
        return Engine.SDMA
    return Engine.UDMA if chip.generation == "A5" and _is_enabled(pe, Engine.UDMA) else Engine.MTE


def bitwise_engine(pe: PE) -> Engine:
    """The engine that hardware takes for a bitwise atomic that names none. MTE has no such atomics."""
    return Engine.UDMA if _is_enabled(pe, Engine.UDMA) and not _is_enabled(pe, Engine.ROCE) else Engine.ROCE


def check_engine(pe: PE, chip: Chip, call: str, engine: Engine, peer: int) -> None:
    """Warn unless hardware has this way to move data to the PE."""
    if engine is Engine.SDMA and chip.generation == "A5":
        message = f"{call} works here, but the library has no SDMA transfers on the {chip.name}"
        warn_hardware(pe, "chip-lacks-it", message)
    elif engine is Engine.UDMA and chip.generation == "A5" and peer == pe.number:
        warn_hardware(pe, "udma-to-self", f"{call} uses the UDMA engine, which cannot address the PE that calls it")
    elif engine not in (Engine.ROCE, Engine.UDMA) and is_far(pe, chip, peer):
        warn_hardware(pe, "peer-out-of-reach", f"on hardware {call} cannot reach PE {peer}, which is on another host")
    elif engine is not Engine.MTE:
        check_started(pe, chip, call, engine)


def check_started(pe: PE, chip: Chip, call: str, engine: Engine) -> None:
    """Warn unless the engine has queues."""
    if engine is Engine.UDMA and chip.generation != "A5":
        warn_hardware(pe, "chip-lacks-it", f"{call} works here, but the {chip.name} has no UDMA (PYSHMEM_CHIP=950 has)")
    elif config_of(pe.world).has_chosen_engines:
        enabled = [each for each in _BITS if _is_enabled(pe, each)]
        if engine not in enabled[:1]:
            why = f"starts only {enabled[0]}" if engine in enabled else f"is not given ACLSHMEM_DATA_OP_{engine}"
            warn_hardware(pe, "engine-off", f"{call} uses the {engine} engine, but the init {why}")


def check_local_side(pe: PE, call: str, engine: Engine, local: Region) -> None:
    """Only the symmetric heap is registered with the network card."""
    if engine is Engine.ROCE and local.allocation.window is None and local.count:
        message = f"on hardware {call} uses RoCE, so both sides must be symmetric, but one is {local.allocation}"
        warn_hardware(pe, "roce-not-symmetric", message)


def check_barrier_reach(pe: PE, chip: Chip, call: str, team: Team) -> None:
    """Each member loads a word from every other, also in the kernel that the host's barrier launches."""
    if len(pe.require_world(call).hosts) > 1:
        for member in team.members:
            check_engine(pe, chip, call, Engine.MTE, member)
