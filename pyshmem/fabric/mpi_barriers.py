"""Showing observers the mpi4py collectives that no rank can leave before every rank has come."""

from __future__ import annotations

import ctypes
import gc
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any

from pyshmem.base.sites import calling_site
from pyshmem.fabric.mpi import running_mpi

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE
    from pyshmem.fabric.teams import Team
    from pyshmem.fabric.world import World

_MEETINGS = ("Barrier", "barrier", "Allreduce", "allreduce", "Allgather", "allgather", "Alltoall", "alltoall")


def watch_mpi(pe: PE) -> Callable[[], None]:
    """Report each as a "sync" of the team with the same members: it orders the hosts, and completes no transfer.

    Returns what puts mpi4py back as it was.
    """
    comm_type = running_mpi().Comm
    originals = {name: vars(comm_type)[name] for name in _MEETINGS}
    _set_methods(comm_type, {name: _reporting(pe, method) for name, method in originals.items()})
    return lambda: _set_methods(comm_type, originals)


def _reporting(pe: PE, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def collective(comm: Any, /, *args: Any, **named: Any) -> Any:
        result = method(comm, *args, **named)
        if pe.world is not None and calling_site(sys._getframe().f_back) and (team := _team_of(pe.world, comm)):
            pe.synchronised("sync", team)
        return result

    return collective


def _team_of(world: World, comm: Any) -> Team | None:
    if comm.Is_inter() or world.job.comm is None:
        return None
    if comm == world.job.comm:
        return world.everyone
    theirs, ours = comm.Get_group(), world.job.comm.Get_group()
    members = set(theirs.Translate_ranks(None, ours)) - {running_mpi().UNDEFINED}
    theirs.Free()
    ours.Free()
    return next((team for _, team in sorted(world.teams.items()) if set(team.members) == members), None)


def _set_methods(kind: type, methods: Mapping[str, object]) -> None:
    """An extension type refuses setattr, and a subclass would miss the communicators that the program has already."""
    (attributes,) = gc.get_referents(vars(kind))
    attributes.update(methods)
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(kind)
