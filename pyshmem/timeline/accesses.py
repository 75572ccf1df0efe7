# Compiled: a traced run passes here for every instruction.
"""The steps of an instruction or a host transfer."""

from typing import Any

from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.events.kinds import Access
from pyshmem.events.routes import DIRECT, Engine
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy, is_local
from pyshmem.timeline.agents import AgentRecord, KernelRecord
from pyshmem.timeline.costs import NOTHING, number_of
from pyshmem.timeline.steps import ENGINE_LANES, WordsWait, WordUpdate
from pyshmem.timeline.tape import (
    COPY,
    FIRST_ENGINE_LANE,
    FOLLOW,
    HOST_LANE,
    MATMUL_LANE,
    MTE2,
    MTE3,
    RUN,
    SMALL,
    TRANSFER,
    M,
    S,
    Tape,
    V,
)

_NONE = Engine.NONE
_LOCAL_READ, _CACHED_READ, _REMOTE_READ = map(number_of, ["local read", "cached read", "remote read"])
_WRITE, _SCALAR_ACCESS = map(number_of, ["write", "scalar access"])
_INSTRUCTION, _VECTOR, _CUBE_INSTRUCTION, _CUBE = map(number_of, ["instruction", "vector", "cube instruction", "cube"])
_TO_CUBE_CORE, _TO_VECTOR_CORE = map(number_of, ["GM to cube core", "GM to vector core"])
_FROM_CUBE_CORE, _FROM_VECTOR_CORE = map(number_of, ["cube core to GM", "vector core to GM"])
_TO_L0A, _WITHIN_A_CORE = map(number_of, ["L1 to L0A", "within a core"])
_STAGED, _LINK, _HOST_COPY = map(number_of, ["staged", "link", "host copy"])


def record_access(agent: AgentRecord, event: Access, label: int) -> None:
    route = event.route
    engine = _NONE if route is DIRECT else route.engine
    is_routed: bool = engine is not _NONE
    lanes: dict[Engine, int] = ENGINE_LANES
    lane: int = HOST_LANE if event.pipe is None else lanes.get(engine, event.pipe) if is_routed else event.pipe
    source: Region | None = None if lane in (M, MATMUL_LANE) else _global(event.reads)  # a product's only give its type
    target: Region | None = _global(event.writes)
    atomic: Atomic | None = event.action if isinstance(event.action, Atomic) else None
    only_fetches: bool = atomic is not None and atomic.operation == "fetch"
    if only_fetches:
        source, target = source or target, None
    elif is_routed and source is not None and target is not None and event.size <= 8 and _is_fetch(source, target):
        target = None

    if event.loop_read is not None:
        agent.read_in_loop(event.loop_read, lane, label)
    elif only_fetches and source is not None:
        _record_fetch(agent, event, source, lane, label)
    elif atomic is not None and atomic.operation == "compare_swap" and target is not None:
        agent.polled((label, agent.place_of(target)))
    elif not (event.is_in_poll and source is None and target is None):  # a poll's arithmetic is part of its turn
        agent.did_work()
    _record_implied_order(agent, event, lane, label)

    if lane in (M, MATMUL_LANE):
        bits: int = event.reads[0].dtype.bitwidth if event.reads else 16
        agent.tape.add(RUN, lane, event.size * bits // 16, label, event.size, _CUBE_INSTRUCTION, _CUBE)
    elif source is None and target is None and lane < FIRST_ENGINE_LANE:
        _record_local(agent, event, lane, label)
    else:
        _record_global(agent, event, source, target, lane, label, is_routed)
    if lane >= FIRST_ENGINE_LANE and route.blocking:
        agent.tape.add(FOLLOW, S, 1 << lane, label if lane == MATMUL_LANE else -1)


def _record_local(agent: AgentRecord, event: Access, lane: int, label: int) -> None:
    if lane == S:
        agent.tape.add(RUN, S, 0, label, event.size, _SCALAR_ACCESS, NOTHING)
        return
    rate: int = _VECTOR
    if lane != V:
        rate = _TO_L0A if event.writes and event.writes[0].allocation.space == "L0A" else _WITHIN_A_CORE
    agent.tape.add(RUN, lane, event.size, label, event.size, _INSTRUCTION, rate)


def _record_global(
    agent: AgentRecord,
    event: Access,
    source: Region | None,
    target: Region | None,
    lane: int,
    label: int,
    is_routed: bool,
) -> None:
    origin: int = _owner(agent, source)
    destination: int = _owner(agent, target)
    on_pipe: bool = S < lane < FIRST_ENGINE_LANE
    reading: int = _LOCAL_READ if origin == agent.pe else _REMOTE_READ
    pieces: int = 0
    latency: int
    rate: int = NOTHING
    if on_pipe and source is not None and target is not None and is_routed:
        staging: Region | None = event.route.staging
        piece: int = max(event.size if staging is None else _nbytes(staging), 1)
        pieces, latency, rate = (event.size + piece - 1) // piece, reading, _STAGED
    elif on_pipe and target is None:
        latency, rate = reading, _TO_CUBE_CORE if agent.is_cube else _TO_VECTOR_CORE
    elif on_pipe:
        latency, rate = _WRITE, _FROM_CUBE_CORE if agent.is_cube else _FROM_VECTOR_CORE
    elif lane != S:
        latency = reading if target is None or origin != agent.pe else _WRITE
        rate = _LINK if is_routed else _HOST_COPY
    elif target is not None and isinstance(event.action, Atomic) and event.route.fetches:
        latency = _REMOTE_READ if target.allocation.is_peers else _LOCAL_READ
    else:
        latency = _REMOTE_READ if origin != agent.pe else _CACHED_READ if target is None else _WRITE

    update = None if target is None else _update(agent, event, target, destination != agent.pe)
    if origin != agent.pe or destination != agent.pe or update is not None or rate == _STAGED:
        agent.tape.transfer(1 << MTE2 | 1 << MTE3 if rate == _STAGED else 1 << lane, origin, destination, update)
        agent.tape.add(TRANSFER, lane, pieces, label, event.size, latency, rate)
    else:
        agent.tape.add(COPY if on_pipe else RUN, lane, 0 if on_pipe else event.size, label, event.size, latency, rate)
    if on_pipe and agent.launch is not None:
        _touch(agent.tape, agent.launch, event.reads, False)
        _touch(agent.tape, agent.launch, event.writes, True)


def _touch(tape: Tape, launch: KernelRecord, regions: tuple[Region, ...], writes: bool) -> None:
    region: Region
    for region in regions:
        if not is_local(region.allocation):
            tape.touch(region, launch.base_of(region.allocation), writes)


def _global(regions: tuple[Region, ...]) -> Region | None:
    region: Region
    for region in regions:
        if not is_local(region.allocation):
            return region
    return None


def _any_in_ub(regions: tuple[Region, ...]) -> bool:
    region: Region
    for region in regions:  # noqa: SIM110
        if is_local(region.allocation) and region.allocation.space == "UB":
            return True
    return False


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
    return region.span() if region.dense and _nbytes(region) <= SMALL and region.reachable(False) else None


def _update(agent: AgentRecord, event: Access, target: Region, is_remote: bool) -> WordUpdate | None:
    action: Any = event.action
    if isinstance(action, Atomic):
        atomic: Atomic = action
        return agent.place_of(target), _nbytes(target), atomic.operation, atomic.value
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
            if is_local(region.allocation):
                buffer = region.allocation.space, region.allocation.offset
                before: int = agent.last_lanes.get(buffer, 0)
                agent.last_lanes[buffer] = 1 << lane
                if before & ~(1 << lane):
                    agent.tape.add(FOLLOW, lane, before, label)
    elif lane == S and agent.syncs_scalars and (_any_in_ub(event.reads) or _any_in_ub(event.writes)):
        agent.tape.add(FOLLOW, S, 1 << V | 1 << (MTE3 if event.writes else MTE2), label)
