"""The PEs that a call runs on."""

import operator
from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import CollectiveMismatch, InvalidState, WrongType

Members = tuple[int, ...]  # their numbers in the world, in the order of the team


def is_world(team: Any) -> bool:
    return team is None or team == (shmem.TEAM_WORLD if isinstance(team, shmem.Team) else host.ACLSHMEM_TEAM_WORLD)


def members_of(team: Any, role: str) -> Members:
    """Of a `Team`, an ACLSHMEM handle, or None for the world. An invalid team has none."""
    if team is None:
        return tuple(range(shmem.n_pes()))
    if isinstance(team, shmem.Team):
        return tuple(map(team.translate_pe, range(team.n_pes()))) if team else ()
    try:
        handle = operator.index(team)
    except TypeError:
        raise WrongType(f"{role} must be a Team or an ACLSHMEM team handle, not {team!r}") from None
    size = host.aclshmem_team_n_pes(handle)
    if size < 0 and handle != host.ACLSHMEM_TEAM_INVALID:
        raise InvalidState(f"{role} is {handle}, which is the handle of no team on this PE")
    return tuple(host.aclshmem_team_translate_pe(handle, pe, host.ACLSHMEM_TEAM_WORLD) for pe in range(size))


def require_member(members: Members, role: str) -> Members:
    if not members:
        raise InvalidState(
            f"{role} is invalid on PE {shmem.my_pe()}",
            fix="a split gives an invalid team to the PEs that it leaves out, so guard the call with `if team:`",
        )
    return members


def require_same_teams(members: Members) -> None:
    """Collective over the world. Each PE's team must be the one that all its members name."""
    n_pes = shmem.n_pes()
    table = np.empty((n_pes, n_pes), np.int32)
    shmem.allgather(table, np.array([*members, *[-1] * (n_pes - len(members))], np.int32))
    teams = [tuple(row[row >= 0].tolist()) for row in table]
    for pe, team in enumerate(teams):
        for other in team:
            if teams[other] != team:
                raise CollectiveMismatch(
                    f"PE {pe} makes a workspace for {in_words(team)}, but PE {other} for {in_words(teams[other])}",
                    fix="make the workspaces in the same order on every PE, each with this PE's own team of that kind",
                )


def in_words(members: Members) -> str:
    if members == tuple(range(shmem.n_pes())):
        return "the world"
    return f"the team of PE{'s' * (len(members) > 1)} {', '.join(map(str, members))}" if members else "no team"
