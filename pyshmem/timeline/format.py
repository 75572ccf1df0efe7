"""What the writer and the reader of a timeline's file agree on."""

from typing import NamedTuple

__all__ = ["Span"]

FORMAT, VERSION = "pyshmem timeline", 1
CAVEAT = "Times are estimates from a cost model, not calibrated on hardware."
KINDS = ("work", "wait", "launch", "kernel", "stuck", "link")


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


class LinkTraffic(NamedTuple):
    source: int
    target: int
    bytes: int
    between_servers: bool
