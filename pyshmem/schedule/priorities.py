"""Who goes next: the agent with the highest priority, among the hosts, streams and cores of all PEs.

Priorities are random, and change at a few random points, as in PCT (Burckhardt and others, ASPLOS 2010). So one agent
often gets far ahead, which is what a rare bug needs. One that polls in vain drops to the lowest, or it would starve its
writer.
"""

import threading
from collections.abc import Callable
from random import Random
from typing import TypeVar

from pyshmem.events import kinds
from pyshmem.fabric.control import TURNS, TURNS_BYTES
from pyshmem.fabric.pe import PE
from pyshmem.machine.core import Core
from pyshmem.machine.scheduler import Agent
from pyshmem.memory.allocations import Mapping
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region
from pyshmem.schedule.pauses import Pauses
from pyshmem.schedule.turns import Turns, table_bytes

_Agent = TypeVar("_Agent", bound=Agent)
_CHANGE_CHANCES = (0.01, 0.05, 0.2, 0.5)  # at each switch point. The seed picks one
_LONGEST_RUN = 2000  # switch points. An agent may be spinning in a way that does not show
_POLLS_BEFORE_SEARCH = 256  # in vain, with no progress on this PE: then it looks for polls that hang
_LONGEST_FLAG = 64  # bytes. A longer write gives no hint, and its waiters look when nobody else can run


class _AgentState:
    def __init__(self, priority: int) -> None:
        self.priority, self.run = priority, 0
        self.reads: set[object] = set()  # since it last wrote to global memory


class Priorities:
    def __init__(self, pe: PE, seed: int, seek_hangs: Callable[[bool], object]) -> None:
        """Collective, if the PE has a world."""
        world, me = pe.world, pe.number
        self._waits, self._seek_hangs, self._me = pe.waits, seek_hangs, me
        self._random = Random(f"{seed} {me} priorities")
        self._change_chance = Random(seed).choice(_CHANGE_CHANCES)
        self._pauses = None
        if world is not None and len(world.hosts) == 1 and 2 * table_bytes(world.n_pes) <= TURNS_BYTES:
            # Two tables take turns, as one PE may start the next schedule while another is still in this one.
            uses = world.extras[Turns] = not world.extras.get(Turns)
            table = world.control.window.mapping(0), TURNS + uses * TURNS_BYTES // 2, me, world.n_pes
        else:
            table = Mapping(-1, table_bytes(1)), 0, 0, 1
            self._pauses = None if world is None else Pauses(seed, me, world.n_pes)
        self.turns = Turns(*table, pe.waits, self._random)  # type: ignore[arg-type]
        self._host = _AgentState(self.turns.draw())
        self._agents: dict[object, _AgentState] = {}
        self._latest: dict[int, _AgentState] = {}  # who has last run on each thread
        self._progress = self._polls = self.steps = 0
        if self._pauses is None:
            self.turns.join(self._host.priority)
        else:
            self.turns.is_over = True

    def next_up(self, agents: tuple[_Agent, ...]) -> list[_Agent]:
        """The one of a thread's agents that is to run, if any can."""
        best = None
        for agent in agents:
            state = self._state_of(agent)
            if (best is None or state.priority > best[1].priority) and (agent.wait is None or agent.wait.ready()):
                best = agent, state
        if best is None:
            self.turns.wait_at(max(self._state_of(agent).priority for agent in agents))
            return []
        self._latest[threading.get_ident()] = best[1]
        self.turns.step(best[1].priority)
        return [best[0]]

    def switch(self, agent: Agent | None, may_give_way: bool = True) -> None:
        """A switch point. Unless it `may_give_way`, only agents of other threads get a turn."""
        state, random = self._state_of(agent), self._random
        self._latest[threading.get_ident()] = state
        self.steps += 1
        state.run += 1
        if state.run > _LONGEST_RUN:
            self._drop(state)
            self.turns.hint_all()
        elif random.random() < self._change_chance:
            state.priority = self.turns.draw() if random.random() < 0.5 else self.turns.lowest()
        if agent is not None and may_give_way and len(agent.scheduler.agents) > 1:
            agent.give_way()
        self.turns.step(state.priority)

    def let_others_miss(self, agent: Agent | None, may_give_way: bool) -> None:
        """The agent's transfers are about to land. Others often get a look before they have."""
        if self._random.random() < 0.75:
            self._state_of(agent).priority = self.turns.lowest()
        self.switch(agent, may_give_way)
        if self._pauses is not None:
            self._pauses.before_landing()

    def has_waited(self, agent: Agent | None) -> None:
        """It has come through a wait or a meeting, and so may others."""
        state = self._state_of(agent)
        state.priority, state.run = self.turns.draw(), 0
        state.reads.clear()
        self.turns.hint_all()
        self.switch(agent, may_give_way=False)
        if self._pauses is not None:
            self._pauses.after_wait()

    def has_accessed(self, event: kinds.Access, regions: list[Region]) -> None:
        """`regions` are those in global memory. To read one again with no write between looks like a poll."""
        state = self._state_of(event.agent)
        is_read = event.route.fetches or regions[-1] not in event.writes
        for region in event.writes:
            self.has_written(region)
        if not is_read or len(state.reads) > _LONGEST_RUN:
            state.reads.clear()
            return
        allocation = regions[0].allocation
        memory = allocation if allocation.window is None else (allocation.pe, allocation.offset)
        key = memory, regions[0].low, event.result if type(event.action) is Atomic else None
        if key in state.reads:
            self.polled_in_vain(state)
        state.reads.add(key)

    def has_written(self, region: Region) -> None:
        if region.allocation.window is not None and region.high - region.low <= _LONGEST_FLAG:
            self.turns.hint(region.allocation.pe)

    def hint_own_pe(self) -> None:
        self.turns.hint(self._me)

    def polled_in_vain(self, state: _AgentState | None = None) -> None:
        """With no state, it is the agent that has last run on this thread."""
        state = state or self._latest.get(threading.get_ident(), self._host)
        self._drop(state)
        self.turns.hint_all()
        if state is self._host:
            self.turns.step(state.priority)
        if self._progress != self._waits.progress:
            self._progress, self._polls = self._waits.progress, 0
        self._polls += 1
        self._seek_hangs(self._polls > _POLLS_BEFORE_SEARCH)

    def forget(self, core: Core) -> None:
        self._agents.pop(core, None)

    def _drop(self, state: _AgentState) -> None:
        state.priority, state.run = self.turns.lowest(), 0

    def _state_of(self, agent: Agent | None) -> _AgentState:
        if agent is None:
            return self._host
        key = agent if type(agent) is Core else agent.index  # a stream gets a new agent whenever it gets work
        return self._agents.get(key) or self._agents.setdefault(key, _AgentState(self.turns.draw()))
