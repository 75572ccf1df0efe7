"""What ACLSHMEM remembers from init to finalize, and the UB that each engine works in."""

from typing import Any, NamedTuple

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.chips import KIB, Chip
from pyshmem.base.constants import ACLSHMEM_DATA_OP_MTE, ACLSHMEM_INVALID_VALUE, UB_ALIGN_SIZE
from pyshmem.errors import Misaligned, OutOfBounds
from pyshmem.fabric.world import World
from pyshmem.machine.flags import EVENT_IDS


class UbRange(NamedTuple):
    offset: int
    nbytes: int
    sync_id: int = 0  # of the flags that the engine's calls set


LEAST_UB_BYTES = {"MTE": 1, "SDMA": 64, "ROCE": 128, "UDMA": 128}


class Config:
    def __init__(self) -> None:
        self.is_initialised = False  # by one of ACLSHMEM's own init calls
        self.has_chosen_engines = False  # the older dialect's init has no such choice
        self.engines = ACLSHMEM_DATA_OP_MTE
        self.hosts_ub = {
            "MTE": UbRange(0, 16 * KIB),
            "SDMA": UbRange(191 * KIB, 64),
            "ROCE": UbRange(190 * KIB, 128),
            "UDMA": UbRange(189 * KIB, 128),
        }
        self.ub = dict(self.hosts_ub)  # the device's copy, which kernels can change

    def update_device(self) -> None:
        """The host copies all of its state to the device, and so undoes what kernels have chosen."""
        self.ub = dict(self.hosts_ub)


def config_of(world: World | None) -> Config:
    """With no world, calls that need none find the defaults."""
    if world is None:
        return Config()
    config = world.extras.get(Config) or world.extras.setdefault(Config, Config())
    assert isinstance(config, Config)
    return config


def event_id(call: str, value: Any) -> int:
    return whole_number(value, f"{call}'s event id", 0, EVENT_IDS - 1)


def ub_range(call: str, engine: str, chip: Chip, offset: Any, ub_size: Any, sync_id: Any) -> UbRange:
    """The arguments of an aclshmemx_set_*_config call."""
    start = whole_number(offset, f"{call}'s offset", code=ACLSHMEM_INVALID_VALUE)
    nbytes = whole_number(ub_size, f"{call}'s ub_size", LEAST_UB_BYTES[engine], UINT32_MAX, ACLSHMEM_INVALID_VALUE)
    sync_id = event_id(call, sync_id)
    if start % UB_ALIGN_SIZE:
        message = f"{call}'s offset must be a multiple of {UB_ALIGN_SIZE}, but it is {start}"
        raise Misaligned(message, code=ACLSHMEM_INVALID_VALUE)
    if start + nbytes > chip.memories["UB"]:
        message = f"{call} names bytes [{start}, {start + nbytes}) of UB, but the {chip.name} has {chip.memories['UB']}"
        raise OutOfBounds(message, code=ACLSHMEM_INVALID_VALUE)
    return UbRange(start, nbytes, sync_id)
