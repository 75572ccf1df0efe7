"""The barrier of kernels and streams. It counts in symmetric words, so the host is free for its own collectives."""

from collections.abc import Callable

from pyshmem.base.constants import ACLSHMEM_CMP_GE
from pyshmem.base.text import numbered
from pyshmem.events.kinds import Arrive, Leave
from pyshmem.events.routes import BOOKKEEPING
from pyshmem.events.terms import Among
from pyshmem.fabric.pe import PE
from pyshmem.fabric.teams import WORLD_HANDLE, Team
from pyshmem.fabric.waits import Wait
from pyshmem.fabric.word_waits import WordWait
from pyshmem.memory.access import peek
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer

_ARRIVALS, _ROUNDS = 0, 8  # among the team's words: the members' arrivals heard of, and this PE's own
_COUNT = Atomic("add", 1)


def meet(pe: PE, call: str, team: Team, kind: str, block: Callable[[Wait], None]) -> None:
    """Wait, with `block`, until every member has come as often as this PE. `kind` is "barrier" or "sync".

    An early arrival for the next round may stand in for one still on its way, but only once all have come.
    """
    world = pe.require_world(call)
    words = world.control.team_words(team.handle)
    meeting, door = team.meeting(f"{kind} of PEs", Among.DEVICES, kind == "barrier"), pe.door
    number = door.access(call, _COUNT, (), ((words + _ROUNDS).region(1),), BOOKKEEPING) + 1
    door.tell(Arrive(meeting))
    for member in team.members:
        door.access(call, _COUNT, (), ((words + _ARRIVALS).on(member).region(1),), BOOKKEEPING)
    block(_BarrierWait(call if team.handle == WORLD_HANDLE else f"{call}, on {team}", team, words, number))
    door.tell(Leave(meeting))


class _BarrierWait(WordWait):
    def __init__(self, call: str, team: Team, words: Pointer, number: int) -> None:
        super().__init__(call, words + _ARRIVALS, 1, ACLSHMEM_CMP_GE, [number * team.size])
        self._members, self._rounds, self._number = team.members, words + _ROUNDS, number

    def detail(self) -> str:
        rounds = {member: peek(self._rounds.on(member).region(1)) for member in self._members}
        absent = [pe for pe, count in rounds.items() if count is not None and count < self._number]
        return "not arrived: " + (numbered("PE", absent) if absent else "PEs that do not answer")
