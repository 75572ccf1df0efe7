"""Starting a world: the PEs agree on their settings and map each other's memory."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from pyshmem.base.settings import TABLE, Settings
from pyshmem.base.text import format_size, numbered
from pyshmem.errors import Error, NotModelled, SettingsError, SetupError
from pyshmem.fabric.control import CONTROL_BYTES
from pyshmem.fabric.mpi import Job
from pyshmem.fabric.segments import Segment, Ticket
from pyshmem.native.group import board_bytes
from pyshmem.native.memory import Mapping


class Memories(NamedTuple):
    """What a world starts with. The lists have an entry for each PE."""

    settings: Settings
    controls: list[Mapping | None]
    heaps: list[Mapping | None]
    board: Mapping
    crowded: bool


class _Offer(NamedTuple):
    settings: Settings
    host: str
    cpus: set[int]
    control: Ticket
    heap: Ticket
    board: Ticket


def connect(job: Job, configure: Callable[[Job], Settings]) -> Memories:
    """Collective. If `configure` or anything else fails on one PE, every PE raises that error."""
    with ExitStack() as segments:
        mine: list[Segment] = []

        def offer() -> _Offer:
            settings = configure(job)
            sizes = {"control": CONTROL_BYTES, "heap": settings.symmetric_size, "board": board_bytes(job.size)}
            with explained_mapping(settings.symmetric_size, job.size):
                mine.extend(segments.enter_context(closing(Segment(*size))) for size in sizes.items())
            return _Offer(settings, _host(), os.sched_getaffinity(0), *(segment.ticket for segment in mine))

        offers: list[_Offer] = together(job.allgather, offer)
        settings = _agreed([offer.settings for offer in offers])
        if len({offer.host for offer in offers}) > 1:
            raise NotModelled("the PEs are on several hosts", where="")
        control, heap, board = mine
        attached: list[Memories] = []

        def attach() -> None:
            with explained_mapping(settings.symmetric_size, job.size):
                controls: list[Mapping | None] = [control.attach(offer.control) for offer in offers]
                heaps: list[Mapping | None] = [heap.attach(offer.heap) for offer in offers]
                crowded = len(offers) > len(set().union(*(offer.cpus for offer in offers)))
                attached.append(Memories(settings, controls, heaps, board.attach(offers[0].board), crowded))

        together(job.allgather, attach)
        return attached[0]


def together(allgather: Callable[[Any], list[Any]], step: Callable[[], Any]) -> list[Any]:
    """Every PE's result of a step. If it fails on any, all raise the first error, so that none is left waiting."""
    try:
        mine = step()
    except Error as error:
        mine = error
    results = allgather(mine)
    for result in results:
        if isinstance(result, Error):
            raise mine if isinstance(mine, Error) else result
    return results


@contextmanager
def explained_mapping(heap_bytes: int, n_pes: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"cannot make and map {n_pes} symmetric heap{'s' * (n_pes > 1)} of {format_size(heap_bytes)}: {error}",
            fix="lower SYMMETRIC_SIZE, or raise `ulimit -v` (a PE maps every heap) or `ulimit -f` (a heap is a file)",
            where="",
        ) from None


def _host() -> str:
    """The same for processes that can open each other's entries in /proc."""
    with open("/proc/sys/kernel/random/boot_id") as boot:
        return f"{os.uname().nodename} {boot.read()} {os.readlink('/proc/self/ns/pid')} {os.geteuid()}"


def _agreed(everyones: list[Settings]) -> Settings:
    for name, setting in TABLE.items():
        holders = defaultdict(list)
        for pe, settings in enumerate(everyones):
            holders[getattr(settings, name)].append(pe)
        if len(holders) > 1:
            values = "; ".join(f"{value} on {numbered('PE', pes)}" for value, pes in holders.items())
            raise SettingsError(f"the PEs disagree on {setting.variable} ({name}): {values}", where="")
    return everyones[0]
