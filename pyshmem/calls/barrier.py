"""The barrier of kernels and streams. It counts in symmetric words, so the host is free for its own collectives."""

from collections.abc import Callable

from pyshmem.base.constants import ACLSHMEM_CMP_GE
from pyshmem.base.text import by_pe, numbered
from pyshmem.events.kinds import Arrive, Leave
from pyshmem.events.routes import BOOKKEEPING
from pyshmem.events.terms import Among
from pyshmem.fabric.control import Control
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.local_teams import LocalTeam
from pyshmem.fabric.pe import PE
from pyshmem.fabric.teams import WORLD_HANDLE, Team
from pyshmem.fabric.waits import Wait
from pyshmem.fabric.word_waits import WordWait
from pyshmem.location.sites import Site
from pyshmem.memory.access import peek
from pyshmem.memory.atomics import Atomic

_ARRIVALS, _ROUNDS = 0, 8  # among the team's words: the members' arrivals heard of, and this PE's own
_COUNT = Atomic("add", 1)


def assemble(pe: PE, call: str, team: Team, block: Callable[[Wait], None], site: Site | None = None) -> Team:
    """The team that meets in a barrier of the library. On hardware, each handle has a count of its barriers."""
    if not isinstance(team, LocalTeam):
        return team
    assembled = team.assembled(call, block)
    team.count_barrier()
    if len(set(assembled.handles)) > 1:
        handles = by_pe(zip(team.members, assembled.handles, strict=True))
        message = f"on hardware the members of {team} miss each other in {call}, as their handles differ: {handles}"
        warn_hardware(pe, "team-handles", message, site)
    elif len(set(counts := [offer.earlier_barriers for offer in team.offers])) > 1:
        message = (
            f"on hardware {call} passes early or never, as the members of {team} had different numbers of barriers "
            f"in earlier teams with that handle: {by_pe(zip(team.members, counts, strict=True))}"
        )
        warn_hardware(pe, "team-handle-reused", message, site)
    return assembled


def meet(pe: PE, call: str, team: Team, kind: str, block: Callable[[Wait], None], site: Site | None = None) -> None:
    """Wait, with `block`, until every member has come as often as this PE. `kind` is "barrier" or "sync".

    An early arrival for the next round may stand in for one still on its way, but only once all have come.
    """
    control, team = pe.require_world(call).control, assemble(pe, call, team, block, site)
    words = control.team_words(team.handle)
    meeting, door = team.meeting(f"{kind} of PEs", Among.DEVICES, kind == "barrier"), pe.door
    number = door.access(call, _COUNT, (), ((words + _ROUNDS).region(1),), BOOKKEEPING) + 1
    door.tell(Arrive(meeting))
    for member, handle in zip(team.members, team.handles, strict=True):
        theirs = words if handle == team.handle else control.team_words(handle)
        door.access(call, _COUNT, (), ((theirs + _ARRIVALS).on(member).region(1),), BOOKKEEPING)
    block(_BarrierWait(call if team.handle == WORLD_HANDLE else f"{call}, on {team}", team, control, number))
    door.tell(Leave(meeting))


class _BarrierWait(WordWait):
    def __init__(self, call: str, team: Team, control: Control, number: int) -> None:
        super().__init__(call, control.team_words(team.handle) + _ARRIVALS, 1, ACLSHMEM_CMP_GE, [number * team.size])
        self._team, self._control, self._number = team, control, number

    def detail(self) -> str:
        rounds = {
            member: peek((self._control.team_words(handle) + _ROUNDS).on(member).region(1))
            for member, handle in zip(self._team.members, self._team.handles, strict=True)
        }
        absent = [pe for pe, count in rounds.items() if count is not None and count < self._number]
        return "not arrived: " + (numbered("PE", absent) if absent else "PEs that do not answer")
