"""Questions about teams, which the host and kernels answer alike. A team is named by its integer handle."""

from typing import Any

from pyshmem.base.arguments import c_int
from pyshmem.base.constants import ACLSHMEM_TEAM_INVALID
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.teams import Team
from pyshmem.session import this_pe

__all__ = ["aclshmem_team_my_pe", "aclshmem_team_n_pes", "aclshmem_team_translate_pe"]


def find_team(call: str, handle: Any) -> Team | None:
    world, handle = this_pe().world, c_int(handle, f"{call}'s team")
    return None if world is None else world.teams.get(handle)


def required_team(call: str, handle: Any) -> Team:
    this_pe().require_world(call)
    team = find_team(call, handle)
    if team is None:
        raise InvalidArgument(f"{call} is given team {handle}, which was destroyed, or does not have this PE")
    return team


def team_unless_invalid(call: str, handle: Any) -> Team | None:
    """None for ACLSHMEM_TEAM_INVALID, which is what a split gives the PEs that it leaves out."""
    return None if c_int(handle, f"{call}'s team") == ACLSHMEM_TEAM_INVALID else required_team(call, handle)


def world_pe(call: str, handle: Any, pe: Any) -> int:
    team, rank = find_team(call, handle), c_int(pe, f"{call}'s PE")
    return team.members[rank] if team and 0 <= rank < team.size else -1


def aclshmem_team_my_pe(team: int) -> int:
    """This PE's number in the team, or -1."""
    found = find_team("aclshmem_team_my_pe", team)
    return found.rank if found else -1


def aclshmem_team_n_pes(team: int) -> int:
    """The size of the team, or -1."""
    found = find_team("aclshmem_team_n_pes", team)
    return found.size if found else -1


def aclshmem_team_translate_pe(src_team: int, src_pe: int, dest_team: int) -> int:
    """The number in `dest_team` of PE `src_pe` of `src_team`, or -1."""
    call = "aclshmem_team_translate_pe"
    pe, destination = world_pe(call, src_team, src_pe), find_team(call, dest_team)
    return destination.translate(pe) if destination else -1
