"""Starting a world: the PEs agree on their settings and map each other's memory."""

import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any, NamedTuple

from pyshmem.base.settings import TABLE, Settings
from pyshmem.base.text import by_pe, counted, format_size, numbered
from pyshmem.errors import Error, SettingsError, SetupError
from pyshmem.fabric.collectives import board_bytes
from pyshmem.fabric.control import CONTROL_BYTES
from pyshmem.fabric.job import Job
from pyshmem.fabric.segments import Segment, Ticket
from pyshmem.memory.allocations import DOORBELL_BYTES, Mapping
from pyshmem.process.mpi import running_mpi
from pyshmem.process.places import torch_rank


class WorldMemory(NamedTuple):
    """What a world starts with. `controls` and `heaps` have an entry for each PE, None if it is on another host."""

    settings: Settings
    hosts: list[list[int]]  # the PEs of each
    host_names: list[str]
    controls: list[Mapping | None]
    heaps: list[Mapping | None]
    doorbells: Mapping  # of all PEs, side by side: a page each would cost every peer a fault and a page table
    boards: list[Mapping]  # of the world team
    shared_board: Mapping  # for a team of this host's PEs
    pes_per_cpu: float
    torch_ranks: list[int | None]  # of each PE


class _Situation(NamedTuple):
    """What is the same for most PEs."""

    settings: Settings
    machine: str
    host: str
    cpus: set[int]
    allows_threads: bool


class _Offer(NamedTuple):
    situation: _Situation
    torch_rank: int | None
    segments: dict[str, tuple[int, ...]]

    def ticket(self, segment: str) -> Ticket:
        return Ticket(*self.segments[segment])


def connect(job: Job, configure: Callable[[Job], Settings]) -> WorldMemory:
    """Collective. If `configure` or anything else fails on one PE, every PE raises that error."""
    with ExitStack() as segments, job.initialising():
        mine: dict[str, Segment] = {}

        def offer() -> tuple[bytes, int | None, dict[str, tuple[int, ...]]]:
            """Of built-in types, which are quick to unpickle. Every PE unpickles every offer."""
            settings = configure(job)
            sizes = {"control": CONTROL_BYTES, "heap": settings.symmetric_size, "doorbells": job.size * DOORBELL_BYTES}
            sizes |= dict.fromkeys(["board", "shared-board"], board_bytes(job.size))
            with explained_mapping(settings.symmetric_size, job.size):
                mine.update({name: segments.enter_context(closing(Segment(name, sizes[name]))) for name in sizes})
            host = f"{_host()} {job.rank * settings.hosts // job.size}"
            situation = _Situation(settings, _machine(), host, os.sched_getaffinity(0), _allows_threads(job))
            return pickle.dumps(situation), torch_rank(), {name: tuple(mine[name].ticket) for name in mine}

        unpickled = cache(pickle.loads)
        offers = [_Offer(unpickled(situation), *rest) for situation, *rest in together(job.allgather, offer)]
        settings = _agreed([offer.situation.settings for offer in offers])
        strangers: list[set[int]] = [set() for _ in offers]
        attached: list[WorldMemory] = []

        def attach() -> set[int]:
            """Returns the PEs of this host that turn out to be closed to this one."""
            attached.clear()
            hosts = _find_hosts([offer.situation.host for offer in offers], strangers)
            here = next(pes for pes in hosts if job.rank in pes)
            closed = {pe for pe in here if pe != job.rank and not offers[pe].ticket("heap").is_reachable()}
            if not closed:
                with explained_mapping(settings.symmetric_size, len(here)):
                    attached.append(_attach(mine, offers, hosts, job.rank))
            return closed

        while any(found := together(job.allgather, attach)):
            strangers = [known | new for known, new in zip(strangers, found, strict=True)]
        if len(attached[0].hosts) > 1 and job.comm is None:
            groups = "; ".join(numbered("PE", pes) for pes in attached[0].hosts)
            raise SetupError(
                f"the PEs are on {len(attached[0].hosts)} hosts, real or simulated ({groups}), which needs MPI",
                fix="start the job with mpirun, or unset PYSHMEM_HOSTS and keep the PEs in one container",
                where="",
            )
        if len(attached[0].hosts) > 1 and not all(offer.situation.allows_threads for offer in offers):
            raise SetupError(
                "PEs on several hosts need MPI_THREAD_MULTIPLE, as a thread serves the other hosts, "
                "but MPI runs with a lower thread level",
                fix="leave mpi4py.rc.thread_level at 'multiple', and call MPI.Init_thread() rather than MPI.Init()",
                where="",
            )
        return attached[0]


def board_owners(here: Sequence[int], spans_hosts: bool) -> list[int]:
    """Of a team's members on one host, those whose boards it uses: one for all members, one for these alone."""
    return [here[0], here[1]] if spans_hosts and len(here) > 1 else [here[0]]


def _find_hosts(names: list[str], strangers: list[set[int]]) -> list[list[int]]:
    """A host is a set of PEs that can all map each other's memory."""
    hosts: list[list[int]] = []
    shunned_by = defaultdict(set)
    for pe, others in enumerate(strangers):
        for other in others:
            shunned_by[other].add(pe)
    for pe, name in enumerate(names):
        apart = strangers[pe] | shunned_by[pe]
        for pes in hosts:
            if names[pes[0]] == name and not (apart and apart.intersection(pes)):
                pes.append(pe)
                break
        else:
            hosts.append([pe])
    return hosts


def _attach(mine: dict[str, Segment], offers: list[_Offer], hosts: list[list[int]], me: int) -> WorldMemory:
    here, own = next(pes for pes in hosts if me in pes), offers[me].situation
    cpus = [offer.situation.cpus for offer in offers if offer.situation.machine == own.machine]

    def of_all(name: str) -> list[Mapping | None]:
        return mine[name].attach_all([offer.ticket(name) for offer in offers], set(here))

    def of_pe(name: str, pe: int) -> Mapping:
        return mine[name].attach(offers[pe].ticket(name))

    return WorldMemory(
        own.settings,
        hosts,
        [offers[pes[0]].situation.host.partition(" ")[0] for pes in hosts],
        of_all("control"),
        of_all("heap"),
        of_pe("doorbells", here[0]),
        [of_pe("board", pe) for pe in board_owners(here, len(hosts) > 1)],
        of_pe("shared-board", here[0]),
        pes_per_cpu=len(cpus) / len(set().union(*cpus)),
        torch_ranks=[offer.torch_rank for offer in offers],
    )


def together(allgather: Callable[[Any], list[Any]], step: Callable[[], Any]) -> list[Any]:
    """Every PE's result of a step. If it fails on any, all raise the first error, so that none is left waiting."""
    try:
        mine = step()
    except Error as error:
        mine = error
    results = allgather(mine)
    for result in results:
        if isinstance(result, Error):
            result.where = ""  # it is the whole job's error now
            raise result
    return results


@contextmanager
def explained_mapping(heap_bytes: int, n_pes: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"cannot make and map {counted(n_pes, 'symmetric heap')} of {format_size(heap_bytes)}: {error}",
            fix="lower SYMMETRIC_SIZE, or raise `ulimit -v` (a PE maps every heap) or `ulimit -f` (a heap is a file)",
            where="",
        ) from None


def _machine() -> str:
    """The same for processes that run on one kernel, and so compete for its CPUs."""
    with open("/proc/sys/kernel/random/boot_id") as boot:
        return boot.read()


def _host() -> str:
    """The same for processes that can expect to open each other's entries in /proc."""
    return f"{os.uname().nodename} {_machine()} {os.readlink('/proc/self/ns/pid')} {os.geteuid()}"


def _allows_threads(job: Job) -> bool:
    return job.comm is None or bool(running_mpi().Query_thread() == running_mpi().THREAD_MULTIPLE)


def _agreed(everyones: list[Settings]) -> Settings:
    if everyones.count(everyones[0]) == len(everyones):
        return everyones[0]
    for name, setting in TABLE.items():
        values = [getattr(settings, name) for settings in everyones]
        if len(set(values)) > 1:
            message = f"the PEs disagree on {setting.variable} ({name}): {by_pe(enumerate(values))}"
            raise SettingsError(message, where="")
    return everyones[0]
