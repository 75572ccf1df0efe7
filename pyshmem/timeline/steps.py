"""What a PE records: a tape of steps for each agent, with no times in it.

A tape holds transfers, and the steps that concern one agent alone, as numbers. Those below involve other agents.
"""

import pickle
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyshmem.base.pipes import PipeID
from pyshmem.events.routes import Engine
from pyshmem.location.sites import Site
from pyshmem.process.garbage_collection import without_collection
from pyshmem.timeline.tape import HOST_LANE, MATMUL_LANE, Tape

# An agent's lanes are its pipes, by their numbers, and then these.
ENGINE_LANES = {Engine.SDMA: 11, Engine.ROCE: 12, Engine.UDMA: 13, Engine.HOST: HOST_LANE, Engine.CUBE: MATMUL_LANE}
PIPES, EVERY_LANE = (1 << len(PipeID)) - 1, 0xFFFF  # as masks
LANE_NAMES = {int(pipe): pipe.label for pipe in PipeID} | {11: "SDMA", 12: "RoCE", 13: "UDMA", 14: "DMA", 15: "Matmul"}

Label = tuple[str, str, int, tuple[Site, ...]]  # a call; its file and line; the lines that led there, innermost first
CoreId = tuple[str, int]  # kind and index
Place = tuple[int, int, int]  # a PE; one of its windows, or minus the number of a launch; and an address
# A write that a wait may see: its place, length and operation, and an atomic's operand, the bytes written, or None.
WordUpdate = tuple[Place, int, str, Any]


class Post(NamedTuple):
    """What these lanes have been given so far precedes those who await the key."""

    key: int
    number: int  # among the posts of the key
    lanes: int


class Await(NamedTuple):
    key: int
    posts: int  # how many
    delay: int  # the number of the constant that follows the last


class KernelStep(NamedTuple):
    name: str
    chip: str
    blocks: int
    width: int  # blocks at once
    cubes_per_block: int
    vectors_per_block: int
    tapes: dict[CoreId, Tape]


class TeamStep(NamedTuple):
    """A barrier or a collective of a team. `sends` are the bytes that this PE gives to others."""

    key: object
    members: tuple[int, ...]
    sends: tuple[tuple[int, int], ...] = ()


class CoreBarrier(NamedTuple):
    key: object
    expected: int
    meetings: list[TeamStep]  # shared by its cores: the one of PEs that it leads into, if any


class WordsWait(NamedTuple):
    """A wait or a test that passed, or a read that may have been the last of a polling loop."""

    pe: int
    window: int
    addresses: Sequence[int]
    values: Sequence[Any]  # that the words are compared to
    dtype: str
    comparison: int
    needs_all: bool
    is_read: bool


class Poll(NamedTuple):
    """It stands before a read in a loop, and gets its waits when the program looks at what it has read."""

    waits: list[WordsWait]


class Log(NamedTuple):
    pe: int
    chip: str
    server: str
    tapes: dict[str, Tape]  # of the host's threads and the streams; those of cores hang from their kernels
    labels: list[Label]
    is_cut: bool  # recording stopped at its limit


@without_collection()
def packed(log: Log) -> bytes:
    return zlib.compress(pickle.dumps(log), 1)


@without_collection()
def unpacked(content: bytes) -> Log:
    log: Log = pickle.loads(zlib.decompress(content))
    return log
