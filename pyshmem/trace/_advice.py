"""What may shorten the part of a critical path that has one cause."""

from pyshmem.base.chips import CHIPS
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.timeline.format import PathPart, family
from pyshmem.trace._reading import Trace

_BY_BOUND = {
    "latency": "a copy is awaited: use larger tiles, or a second buffer",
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
    "MTE1": "use larger blocks, or a second buffer in L0",
    "DMA": "copy less from the host, or earlier",
}
_FOR_OPERANDS = "use larger tiles, which load the operands less often"
_FOR_COPIES = "copy longer rows or fewer bytes"
_CLEARLY = 1.3  # times as much


def advice(trace: Trace, part: PathPart, microseconds: float) -> str:
    """`part` is one of those with that cause, which take `microseconds` together."""
    if part.bound == "link" and 0 < _CLEARLY * _on_the_busiest_link(trace) < microseconds:
        return "the links take turns: send to all peers at once"
    if part.bound != "pipe":
        return _BY_BOUND[part.bound]
    used = len({agent for _, agent, _ in trace.tracks if family(agent) == part.agent})
    if (chip := CHIPS.get(trace.chip)) and part.agent in (CUBE, VECTOR):
        cores = chip.cube_cores if part.agent == CUBE else chip.vector_cores
        if _CLEARLY * used < cores:
            return f"use more than {used} of the {cores} {part.agent}s"
    return _FOR_OPERANDS if (part.agent, part.pipe) == (CUBE, "MTE2") else _BY_PIPE.get(part.pipe, _FOR_COPIES)


def _on_the_busiest_link(trace: Trace) -> float:
    """The microseconds of a mean PE's kernels."""
    return sum(load.link for load in trace.kernels) / (len(trace.pes) or 1)
