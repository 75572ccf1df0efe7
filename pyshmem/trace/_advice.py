"""What may shorten the part of a critical path that has one cause."""

from collections import defaultdict

from pyshmem.base.chips import CHIPS
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.timeline.format import FOR_A_LINK, PathPart, family
from pyshmem.trace._reading import Trace

_BY_BOUND = {
    "global memory": "move fewer bytes, or reuse them while they are in L2",
    "L2": "use larger tiles, which reuse data within the core",
    "link": "the links are full: compute meanwhile, or send fewer bytes",
    "sync": "use fewer barriers and signals",
    "launch": "fuse kernels",
}
_BY_PIPE = {
    "S": "use vector instructions and copies",
    "V": "use fewer or longer instructions",
    "M": "do fewer multiplications, or use a narrower dtype",
    "Matmul": "multiply on the cube cores themselves, which overlaps the loads",
    "MTE1": "use larger blocks, or more buffers in L0",
    "DMA": "copy less from the host, or earlier",
}
_FOR_OPERANDS = "use larger tiles, which load the operands less often"
_FOR_COPIES = "copy longer rows or fewer bytes"
_CLEARLY = 1.3  # times as much


def advice(trace: Trace, part: PathPart, microseconds: float) -> str:
    """`part` is one of those with that cause, which take `microseconds` together."""
    if part.bound == "link" and 0 < _CLEARLY * _on_the_busiest_link(trace) < microseconds:
        return "the links work one after another: send to all peers at once"
    if part.bound == "link" and 2 * _longest_in_link_queues(trace) > microseconds:
        return "the links are full, and signals wait behind the data: send fewer bytes, or smaller parts"
    if part.bound == "latency":
        return _for_latency(part)
    if part.bound != "pipe":
        return _BY_BOUND[part.bound]
    used = len({agent for _, agent, _ in trace.tracks if family(agent) == part.agent})
    if (chip := CHIPS.get(trace.chip)) and part.agent in (CUBE, VECTOR):
        cores = chip.cube_cores if part.agent == CUBE else chip.vector_cores
        if _CLEARLY * used < cores:
            return f"use more than {used} of the {cores} {part.agent}s"
    return _FOR_OPERANDS if (part.agent, part.pipe) == (CUBE, "MTE2") else _BY_PIPE.get(part.pipe, _FOR_COPIES)


def _for_latency(part: PathPart) -> str:
    if "shmem" in part.name or part.agent not in (CUBE, VECTOR):
        return "each put, get or signal adds a delay: use fewer calls, with more data in each"
    if part.pipe == "S":
        return "each scalar access to global memory adds a delay: copy many values at once"
    # A timeline does not say how many buffers there are, and two may be too few.
    return "the core waits for copies to finish: use larger tiles, or more buffers"


def _longest_in_link_queues(trace: Trace) -> float:
    """The microseconds of the core whose signals and other scalar accesses wait longest for links."""
    times: dict[tuple[int, str], float] = defaultdict(float)
    for span in trace.spans:
        if span.kind == "wait" and span.name.endswith(FOR_A_LINK):
            times[span.pe, span.agent] += span.end - span.start
    return max(times.values(), default=0)


def _on_the_busiest_link(trace: Trace) -> float:
    """The microseconds of a mean PE's kernels."""
    return sum(load.link for load in trace.kernels) / (len(trace.pes) or 1)
