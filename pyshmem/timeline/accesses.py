"""The steps of an instruction or a host transfer."""

from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.base.events import Route
from pyshmem.base.pipes import MTE2, MTE3, OWNER_OF, M, S, V
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.timeline.agents import AgentRecord
from pyshmem.timeline.costs import Costs
from pyshmem.timeline.scribe import place_of
from pyshmem.timeline.steps import ENGINE_LANES, Update, WordsWait
from pyshmem.timeline.tape import FOLLOW, RUN, SMALL

_WORD_TYPES = {1: "uint8", 2: "uint16", 4: "uint32", 8: "uint64"}


class Instruction(NamedTuple):
    call: str
    pipe: int | None  # None on the host
    action: Any
    reads: tuple[Region, ...]
    writes: tuple[Region, ...]
    size: int
    route: Route | None


def record_access(agent: AgentRecord, me: int, event: Instruction, label: int) -> int | None:
    """Returns the duration, if the access does no more than occupy its lane."""
    if _takes_no_time(event):
        return None
    source = _global(event.reads)
    target = _global(event.writes)
    route, action = event.route, event.action
    is_atomic = isinstance(action, Atomic)
    if is_atomic and action.operation == "fetch":
        source, target = source or target, None
    elif route is not None and source and target and event.size <= 8 and _is_fetch(source, target):
        target = None
    engine = route.engine if route else "MTE"
    lane = ENGINE_LANES.get(engine if event.pipe is not None else "host", event.pipe or 0)

    if source is not None and target is None and source.nbytes <= SMALL and lane in (S, MTE2, ENGINE_LANES["host"]):
        _record_read(agent, me, event, source, lane, label)
    elif is_atomic and target is not None and action.operation == "compare_swap":
        agent.polled((label, place_of(agent, me, target)))
    elif not (lane == S and source is None and not event.writes and agent.syncs_scalars and _polls_by_copy(agent)):
        agent.polls.clear()
    _record_implied_order(agent, event, lane, label)

    origin, destination = (me if region is None else _owner(region, me) for region in (source, target))
    lanes, duration = _occupation(agent, event, lane, source, target, origin != me)
    update = _update(agent, me, event, target, destination != me) if target is not None else None
    is_private = origin == destination and update is None and lanes == 1 << lane
    if is_private:
        agent.tape.add(RUN, lane, duration, label, event.size)
    else:
        agent.tape.transfer(lane, lanes, duration, label, event.size, origin, destination, update)
    if lane in ENGINE_LANES.values() and (route is None or route.blocking):
        agent.tape.add(FOLLOW, S, 1 << lane, -1)
    return duration if is_private else None


def multiplying(agent: AgentRecord, macs: int, itemsize: float) -> int:
    return agent.costs.of("instruction", "cube", macs * itemsize / 2)


def staged(costs: Costs, nbytes: int, piece: int, reading: str = "local read") -> int:
    """A transfer between global buffers reads each piece into UB, and writes it out again."""
    pieces = -(-nbytes // max(piece, 1))
    return pieces * (costs.of(reading) + costs.of("write")) + round(nbytes * costs.ps["staged"])


def _takes_no_time(event: Instruction) -> bool:
    """The host's own arithmetic, the words of the library's barriers, and the masks that every poll reads."""
    if getattr(event.action, "__name__", "") == "host_access":
        return True
    if event.route is not None:
        return False
    regions = event.reads + event.writes
    return (bool(regions) and regions[0].allocation.space == "control") or (
        not event.pipe and ("wait_until" in event.call or "test_" in event.call)
    )


def _global(regions: tuple[Region, ...]) -> Region | None:
    for region in regions:
        if region.allocation.space not in OWNER_OF:
            return region
    return None


def _owner(region: Region, me: int) -> int:
    return me if region.allocation.window is None else region.allocation.pe


def _is_fetch(source: Region, target: Region) -> bool:
    """`g` and its kin load into a scratch element."""
    return source.allocation.window is not None and target.allocation.window is None


def _polls_by_copy(agent: AgentRecord) -> bool:
    return any(key[2:] == (MTE2,) for key in agent.polls)


def _record_read(agent: AgentRecord, me: int, event: Instruction, source: Region, lane: int, label: int) -> None:
    pe, window, address = place = place_of(agent, me, source)
    agent.polled((label, place, lane))
    seen = event.writes[0] if event.action is copy and (event.route is None or event.route.blocking) else source
    held, width = _bytes_of(seen), source.dtype.itemsize if source.count == 1 else 4
    if source.dense and held is not None and len(held) % width == 0 and width in _WORD_TYPES:
        values = np.frombuffer(held, _WORD_TYPES[width]).tolist()
        addresses = range(address, address + len(held), width)
        wait = WordsWait(pe, window, addresses, values, _WORD_TYPES[width], ACLSHMEM_CMP_EQ, True, True)
        agent.tape.share(wait, lane, label)


def _bytes_of(region: Region) -> bytes | None:
    is_plain = region.dense and region.nbytes <= SMALL and region.in_bounds and region.allocation.address
    return region.view().tobytes() if is_plain else None


def _update(agent: AgentRecord, me: int, event: Instruction, target: Region, is_remote: bool) -> Update | None:
    action: Any = event.action
    if isinstance(action, Atomic):
        return Update(place_of(agent, me, target), target.nbytes, action.operation, action.value)
    if target.nbytes > SMALL and not is_remote:
        return None
    held = None
    if target.dense and not isinstance(action, Accumulate):
        held = _bytes_of(event.reads[0] if action is copy else target)
    return Update(place_of(agent, me, target), target.high - target.low, "store", held)


def _record_implied_order(agent: AgentRecord, event: Instruction, lane: int, label: int) -> None:
    """The flags that the compiler adds."""
    if agent.syncs_all:
        for region in event.reads + event.writes:
            if region.allocation.space in OWNER_OF:
                buffer = region.allocation.space, region.allocation.offset
                before = agent.last_lanes.get(buffer, 0)
                agent.last_lanes[buffer] = 1 << lane
                if before & ~(1 << lane):
                    agent.tape.add(FOLLOW, lane, before, label)
    elif (
        lane == S and agent.syncs_scalars and any(each.allocation.space == "UB" for each in event.reads + event.writes)
    ):
        agent.tape.add(FOLLOW, S, 1 << V | 1 << (MTE3 if event.writes else MTE2), label)


def _occupation(
    agent: AgentRecord, event: Instruction, lane: int, source: Region | None, target: Region | None, reads_remote: bool
) -> tuple[int, int]:
    """The lanes that it holds, and for how long."""
    costs, size, route = agent.costs, event.size, event.route
    reading = "remote read" if reads_remote else "local read"
    if lane == M:
        return 1 << lane, multiplying(agent, size, event.reads[0].dtype.bitwidth / 8 if event.reads else 2)
    if isinstance(event.action, Atomic) and lane == S and target is not None:
        is_signal = event.action.operation == "swap" and "atomic" not in event.call
        return 1, costs.of("write" if is_signal else "remote read" if target.allocation.is_peers else "local read")
    if lane in ENGINE_LANES.values():
        latency = reading if target is None or reads_remote else "write"
        return 1 << lane, costs.of(latency, "host copy" if route is None else "link", size)
    if source is None and target is None:
        if lane == S:
            return 1, round(1e6 / costs.chip.clock_mhz)
        to_l0a = bool(event.writes) and event.writes[0].allocation.space == "L0A"
        return 1 << lane, costs.of(
            "instruction", "vector" if lane == V else "L1 to L0A" if to_l0a else "within a core", size
        )
    if lane == S:
        return 1, costs.of(reading if reads_remote else "write" if target is not None else "scalar read")
    if source is not None and target is not None and route is not None:
        return 1 << MTE2 | 1 << MTE3, staged(costs, size, route.staging.nbytes if route.staging else size, reading)
    if target is not None:
        return 1 << lane, costs.of("write", "core to GM", size)
    return 1 << lane, costs.of(reading, "GM to cube core" if agent.is_cube else "GM to vector core", size)
