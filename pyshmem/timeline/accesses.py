# Compiled: a traced run passes here for every instruction.
"""The steps of an instruction or a host transfer."""

from typing import Any

from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.base.pipes import OWNER_OF
from pyshmem.events.kinds import Access
from pyshmem.events.routes import DIRECT, Engine
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.timeline.agents import AgentRecord
from pyshmem.timeline.steps import ENGINE_LANES, WordsWait, WordUpdate
from pyshmem.timeline.tape import FIRST_ENGINE_LANE, FOLLOW, HOST_LANE, MATMUL_LANE, MTE2, MTE3, RUN, SMALL, M, S, V

_NONE = Engine.NONE


def record_access(agent: AgentRecord, event: Access, label: int) -> None:
    route = event.route
    is_routed: bool = route is not DIRECT and route.engine is not _NONE
    lane: int = (
        HOST_LANE if event.pipe is None else ENGINE_LANES.get(route.engine, event.pipe) if is_routed else event.pipe
    )
    source: Region | None = None if lane in (M, MATMUL_LANE) else _global(event.reads)  # a product's only give its type
    target: Region | None = _global(event.writes)
    operation: str = event.action.operation if isinstance(event.action, Atomic) else ""
    if operation == "fetch":
        source, target = source or target, None
    elif is_routed and source is not None and target is not None and event.size <= 8 and _is_fetch(source, target):
        target = None

    if event.loop_read is not None:
        agent.read_in_loop(event.loop_read, lane, label)
    elif operation == "fetch" and source is not None:
        _record_fetch(agent, event, source, lane, label)
    elif operation == "compare_swap" and target is not None:
        agent.polled((label, agent.place_of(target)))
    elif not (event.is_in_poll and source is None and target is None):  # a poll's arithmetic is part of its turn
        agent.did_work()
    _record_implied_order(agent, event, lane, label)

    origin: int = _owner(agent, source)
    destination: int = _owner(agent, target)
    is_staged: bool = is_routed and source is not None and target is not None and S < lane < FIRST_ENGINE_LANE
    reading = "remote read" if origin != agent.pe else "local read"
    duration: int = (
        _staged(agent, event, reading) if is_staged else _duration(agent, event, lane, source, target, reading)
    )
    update = None if target is None else _update(agent, event, target, destination != agent.pe)
    if origin == destination and update is None and not is_staged:
        agent.tape.add(RUN, lane, duration, label, event.size)
    else:
        lanes: int = 1 << MTE2 | 1 << MTE3 if is_staged else 1 << lane
        agent.tape.transfer(lane, lanes, duration, label, event.size, origin, destination, update)
    if lane >= FIRST_ENGINE_LANE and route.blocking:
        agent.tape.add(FOLLOW, S, 1 << lane, label if lane == MATMUL_LANE else -1)


def _global(regions: tuple[Region, ...]) -> Region | None:
    region: Region
    for region in regions:
        if region.allocation.space not in OWNER_OF:
            return region
    return None


def _nbytes(region: Region) -> int:
    return region.count * region.dtype.itemsize


def _owner(agent: AgentRecord, region: Region | None) -> int:
    return agent.pe if region is None or region.allocation.window is None else region.allocation.pe


def _is_fetch(source: Region, target: Region) -> bool:
    """A scalar get loads into a scratch element."""
    return source.allocation.window is not None and target.allocation.window is None


def _record_fetch(agent: AgentRecord, event: Access, word: Region, lane: int, label: int) -> None:
    pe, window, address = place = agent.place_of(word)
    agent.polled((label, place, lane))
    if event.result is not None:
        wait = WordsWait(pe, window, [address], [event.result], word.dtype.name, ACLSHMEM_CMP_EQ, True, True)
        agent.tape.share(wait, lane, label)


def _bytes_of(region: Region) -> bytes | None:
    return region.view().tobytes() if region.dense and _nbytes(region) <= SMALL and region.reachable(False) else None


def _update(agent: AgentRecord, event: Access, target: Region, is_remote: bool) -> WordUpdate | None:
    action: Any = event.action
    if isinstance(action, Atomic):
        return agent.place_of(target), _nbytes(target), action.operation, action.value
    if _nbytes(target) > SMALL and not is_remote:
        return None
    held = None
    if target.dense and not isinstance(action, Accumulate):
        held = _bytes_of(event.reads[0] if action is copy else target)
    return agent.place_of(target), target.high - target.low, "store", held


def _record_implied_order(agent: AgentRecord, event: Access, lane: int, label: int) -> None:
    """The flags that the compiler adds."""
    region: Region
    if agent.syncs_all:
        for region in event.reads + event.writes:
            if region.allocation.space in OWNER_OF:
                buffer = region.allocation.space, region.allocation.offset
                before: int = agent.last_lanes.get(buffer, 0)
                agent.last_lanes[buffer] = 1 << lane
                if before & ~(1 << lane):
                    agent.tape.add(FOLLOW, lane, before, label)
    elif (
        lane == S and agent.syncs_scalars and "UB" in [region.allocation.space for region in event.reads + event.writes]
    ):
        agent.tape.add(FOLLOW, S, 1 << V | 1 << (MTE3 if event.writes else MTE2), label)


def _staged(agent: AgentRecord, event: Access, reading: str) -> int:
    """A transfer between global buffers reads each piece into UB, and writes it out again."""
    staging: Region | None = event.route.staging
    piece: int = max(event.size if staging is None else _nbytes(staging), 1)
    return agent.costs.staged(event.size, (event.size + piece - 1) // piece, reading)


def _duration(
    agent: AgentRecord, event: Access, lane: int, source: Region | None, target: Region | None, reading: str
) -> int:
    cost, size, reads_remote = agent.costs.of, event.size, reading == "remote read"
    if lane in (M, MATMUL_LANE):
        return cost("instruction", "cube", size * (event.reads[0].dtype.bitwidth / 16 if event.reads else 1))
    if isinstance(event.action, Atomic) and lane == S and target is not None:
        return cost(
            "write" if not event.route.fetches else "remote read" if target.allocation.is_peers else "local read"
        )
    if lane >= FIRST_ENGINE_LANE:
        latency = reading if target is None or reads_remote else "write"
        return cost(latency, "host copy" if event.route.engine is _NONE else "link", size)
    if source is None and target is None:
        if lane == S:
            return agent.costs.cycle
        to_l0a = bool(event.writes) and event.writes[0].allocation.space == "L0A"
        return cost("instruction", "vector" if lane == V else "L1 to L0A" if to_l0a else "within a core", size)
    if lane == S:
        return cost(reading if reads_remote else "write" if target is not None else "scalar read")
    if target is not None:
        return cost("write", "core to GM", size)
    return cost(reading, "GM to cube core" if agent.is_cube else "GM to vector core", size)
