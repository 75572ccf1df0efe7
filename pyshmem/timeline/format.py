"""What the writer and the reader of a timeline's file agree on."""

from typing import NamedTuple

__all__ = ["Span"]

FORMAT, VERSION = "pyshmem timeline", 2
MODEL = 3  # the version of the cost model. Raise it with any change to modelled times, which stored benchmarks hold
CAVEAT = "Times are estimates from a model that is fitted to published timings, not measurements."
KINDS = ("work", "wait", "launch", "kernel", "stuck", "link")
ROW_KINDS = (*KINDS, "wait")  # the model's own numbers for them. The last is a wait for a link
FOR_A_LINK = " (link busy)"  # ends the name of such a wait
BOUNDS = ("pipe", "latency", "global memory", "L2", "link", "sync", "launch")  # what can take a path's time


class Span(NamedTuple):
    """A stretch of one pipe's time, in microseconds."""

    pe: int
    agent: str  # "host", "stream 1", "vector core 3", "link to PE 2" and so on
    pipe: str
    kind: str  # one of KINDS
    name: str
    start: float
    end: float
    source: str  # file:line
    size: int  # bytes, or multiply-adds


class PathPart(NamedTuple):
    """The time that one call spends on the critical path for one reason."""

    microseconds: float
    bound: str  # one of BOUNDS
    agent: str  # with no number
    pipe: str
    name: str
    source: str
    callers: list[str]  # the lines that led to it, innermost first
    pes: list[int]


class KernelLoad(NamedTuple):
    """Summed over a kernel's launches: its microseconds, and those that its work would take at each limit."""

    name: str
    launches: int
    microseconds: float
    memory: float
    l2: float
    link: float  # its busiest
    cube: float  # on all the cube cores of the chip
    vector: float


class LinkTraffic(NamedTuple):
    source: int
    target: int
    bytes: int
    between_servers: bool


def span_name(call: str, row_kind: int) -> str:
    return call + FOR_A_LINK if row_kind == len(KINDS) else call


def family(agent: str) -> str:
    """An agent's name without its number."""
    return agent.rstrip("0123456789 ")
