"""Making and ending teams, and the host's barriers over them."""

import ctypes

from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.base.constants import ACLSHMEM_TEAM_INVALID, ACLSHMEM_TEAM_WORLD
from pyshmem.calls.barrier import assemble
from pyshmem.calls.config import config_of
from pyshmem.calls.teams import required_team, team_unless_invalid
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.teams import Team
from pyshmem.host._caller import host_caller

__all__ = [
    "aclshmem_team_config_t",
    "aclshmem_team_split_strided",
    "aclshmem_team_split_2d",
    "aclshmem_team_destroy",
    "aclshmem_team_get_config",
    "aclshmem_barrier",
    "aclshmem_sync",
    "aclshmem_sync_all",
]

_LIBRARY_SLOTS = 64


class aclshmem_team_config_t(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int32),
        ("num_contexts", ctypes.c_int32),
        ("uniqueid", ctypes.c_uint64),
        ("padding", ctypes.c_char * 48),
    )


def aclshmem_team_split_strided(parent_team: int, pe_start: int, pe_stride: int, pe_size: int) -> int:
    """A team of these PEs of the parent. It orders nothing, and a PE left out gets ACLSHMEM_TEAM_INVALID.

    Each member must make the same split, and gets its own lowest free handle.
    """
    call = "aclshmem_team_split_strided"
    parent = required_team(call, parent_team)
    start = whole_number(pe_start, f"{call}'s start", 0, parent.size - 1)
    stride = whole_number(pe_stride, f"{call}'s stride", 1, INT32_MAX)
    size = whole_number(pe_size, f"{call}'s size", 1, parent.size)
    last = start + stride * (size - 1)
    if last >= parent.size:
        raise InvalidArgument(f"{call}'s last member would be PE {last} of {parent}, which has {parent.size} PEs")
    return _split(parent, call, slice(start, last + 1, stride))


def aclshmem_team_split_2d(parent_team: int, x_range: int) -> tuple[int, int]:
    """This PE's row and its column, if the parent is laid out in rows of `x_range`. It orders nothing."""
    call = "aclshmem_team_split_2d"
    parent = required_team(call, parent_team)
    width = min(whole_number(x_range, f"{call}'s x_range", 1, INT32_MAX), parent.size)
    row, column = divmod(parent.rank, width)
    return _split(parent, call, slice(row * width, (row + 1) * width)), _split(parent, call, slice(column, None, width))


def aclshmem_team_destroy(team: int) -> None:
    """Give up this PE's handle. It waits for no other PE."""
    call, pe = "aclshmem_team_destroy", host_caller().pe
    if found := team_unless_invalid(call, team):
        if found.handle == ACLSHMEM_TEAM_WORLD:
            raise InvalidArgument("ACLSHMEM_TEAM_WORLD cannot be destroyed")
        pe.require_world(call).destroy(found)
        config_of(pe.require_world(call)).update_device()


def aclshmem_team_get_config(team: int) -> aclshmem_team_config_t:
    return aclshmem_team_config_t(version=1, uniqueid=required_team("aclshmem_team_get_config", team).handle)


def aclshmem_barrier(team: int) -> None:
    """Complete the host's transfers, and wait for every member's host. It covers no kernel that still runs."""
    _barrier("aclshmem_barrier", team)


def aclshmem_sync(team: int) -> None:
    """On the host, the same as `aclshmem_barrier`."""
    _barrier("aclshmem_sync", team)


def aclshmem_sync_all() -> None:
    """On the host, the same as `aclshmem_barrier_all`."""
    _barrier("aclshmem_sync_all", ACLSHMEM_TEAM_WORLD)


def _split(parent: Team, call: str, ranks: slice) -> int:
    pe = host_caller().pe
    world, members = pe.require_world(call), parent.members[ranks]
    if parent.rank != world.me and (world.me in members or parent.rank in members):
        warn_hardware(
            pe, "nested-split", f"on hardware {call} treats a PE's number in {parent} as its number in the world team"
        )
    if pe.settings.seed is None and not world.is_inherited:  # a seed is there to expose what this wait hides
        world.local_splits().give_time(parent.members)
    if world.me not in members:
        return ACLSHMEM_TEAM_INVALID
    handle = world.split_locally(members).handle
    config_of(world).update_device()
    if handle >= _LIBRARY_SLOTS:
        message = f"{call} makes this PE a member of {handle + 1} teams, but hardware's library holds {_LIBRARY_SLOTS}"
        warn_hardware(pe, "too-many-teams", message)
    return handle


def _barrier(call: str, handle: int) -> None:
    caller = host_caller()
    if team := team_unless_invalid(call, handle):
        caller.check_barrier(call, team)
        assemble(caller.pe, call, team, caller.wait).barrier()
    caller.queued.clear()
