"""The program's own MPI collectives, as meetings of the team that has the same members."""

from typing import Any

from pyshmem.fabric.teams import Team
from pyshmem.fabric.world import World
from pyshmem.process.mpi import running_mpi
from pyshmem.process.mpi_barriers import after_barriers
from pyshmem.process.patching import Undo


def watch_mpi(world: World) -> Undo:
    """Tell of each as a sync: it orders the hosts, and completes no transfer."""

    def tell(comm: Any) -> None:
        if team := _team_of(world, comm):
            team.declare_sync()

    return after_barriers(mpi.Comm, tell) if (mpi := running_mpi()) else bool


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
