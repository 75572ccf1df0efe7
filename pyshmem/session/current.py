"""This process's session, and the init calls that give it a world."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pyshmem.base.settings import Settings, read_settings
from pyshmem.errors import InvalidState
from pyshmem.fabric.bootstrap import together
from pyshmem.fabric.job import Job
from pyshmem.fabric.pe import PE
from pyshmem.fabric.world import World
from pyshmem.process.ending import process_ending
from pyshmem.process.mpi import is_started_by_mpi
from pyshmem.process.places import JobPlace
from pyshmem.session.session import Session

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from pyshmem.machine.npu import Npu

_current: Session | None = None
_making = threading.Lock()


def this_session() -> Session:
    """Making it starts neither MPI nor a thread."""
    global _current
    if _current is None:
        with _making:
            _current = _current or Session(process_ending())
    return _current


def this_pe() -> PE:
    return (_current or this_session()).pe


def this_npu() -> Npu:
    session = _current or this_session()
    return session.npu or session.make_npu()


def renew_pe() -> PE:
    """Collective if there is a world. Discard this PE and put a fresh one in its place."""
    global _current
    this_session().discard()
    _current = Session(process_ending())
    return _current.pe


def joined_world() -> World:
    """The world, which is initialised now if it is not yet."""
    pe = (_current or this_session()).pe
    if pe.world is not None:
        return pe.world
    this_session().disinherit()
    with pe.lock:
        return pe.world or pe.open_world()


def initialise(
    keywords: Mapping[str, object],
    ranks: Intracomm | JobPlace | None = None,
    check: Callable[[Job], None] | None = None,
) -> World:
    """Collective. Keep the present world if it is as asked; replace it if it is still unused; else refuse.

    `check` may refuse the job on one PE. Every PE then raises its error.
    """
    this_session().disinherit()
    pe = this_pe()
    given = {name: value for name, value in keywords.items() if value is not None}
    world = pe.world
    comm: Any = None if isinstance(ranks, JobPlace) and is_started_by_mpi() else ranks
    inherited = pe.settings._asdict() if world is not None else pe.keywords

    def configure(job: Job) -> Settings:
        settings = read_settings({**inherited, **given})
        if check is not None:
            check(job)
        return settings

    if world is not None:
        job = world.job
        same_ranks = comm is None or Job(comm).is_congruent(job)
        if same_ranks:
            comm = job.comm or job.place or comm
            if world.explicit and check is None:  # a repeated init() is not collective
                wanted = [configure(job)]
            else:
                wanted = together(lambda value: world.everyone.exchange("init", value), lambda: configure(job))
            if all(settings == pe.settings for settings in wanted):
                world.explicit = True
                return world
        if world.explicit or world.has_split_teams or not all(heap.is_empty for heap in world.heaps):
            others = "another communicator" if job.comm else "other ranks"
            raise InvalidState(
                f"pyshmem is initialised already, with {'other settings' if same_ranks else others}",
                fix="call init before any other pyshmem call, or call finalize first",
                code=-4,
            )
        this_session().finalize()
    fresh = pe.open_world(comm, configure)
    fresh.explicit = True
    return fresh


os.register_at_fork(after_in_child=lambda: _current.note_fork() if _current else None)
