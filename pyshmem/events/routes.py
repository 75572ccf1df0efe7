"""How an access travels, which decides what completes it."""

from enum import StrEnum
from typing import NamedTuple

from pyshmem.memory.pointers import Region


class Engine(StrEnum):
    NONE = ""  # an ordinary instruction of a pipe, or the host's own load or store
    MTE = "MTE"  # ACLSHMEM on a core's own pipes
    SDMA = "SDMA"
    ROCE = "ROCE"
    UDMA = "UDMA"
    HOST = "host"  # its transfers overtake each other, as OpenSHMEM allows
    HOST_IN_ORDER = "host, in order"  # its transfers run as if on one stream
    CUBE = "cube"  # the cube core that serves a vector core's Matmul


class Route(NamedTuple):
    engine: Engine = Engine.NONE
    blocking: bool = True
    fetches: bool = False  # data comes back to the caller: a get, or an atomic that returns the old value
    staging: Region | None = None  # the UB range that it passes through
    context: object = None  # the NumPy API's context
    is_signalled: bool = False  # a payload and its signal both have this: the signal lands after the payload
    is_scalar: bool = False  # one element, whose other end is a variable of the program
    packs_signals: bool = False  # the caller's dialect is known to keep several signal words in one cache line
    is_checked: bool = True  # false for the library's own words, such as those of a lock
    is_timed: bool = True  # false if it would take no time on an NPU


DIRECT = Route()
UNTIMED = Route(is_timed=False)
BOOKKEEPING = Route(is_checked=False, is_timed=False)
