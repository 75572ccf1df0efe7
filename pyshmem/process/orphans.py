"""Ending a rank whose launcher has died, and a launcher that has lost its other hosts. Both would stay for ever."""

import os
import signal
import time
from contextlib import suppress
from functools import cache

from pyshmem.process.hydra import FILES_OF_ANY_MPI, unlink_shared_memory
from pyshmem.process.process_tree import HYDRA_PROXY, is_running, nearest_ancestor
from pyshmem.process.threads import ServiceThread

_OF_OPEN_MPI = {"prterun", "prted", "orterun", "orted", "mpirun", "mpiexec"}
_LOOK_SECONDS = 0.5


@cache
def end_with_launcher() -> None:
    """It lasts as long as the process. PR_SET_PDEATHSIG would follow the wrong parent if a shell started the rank."""
    launcher = nearest_ancestor(_OF_OPEN_MPI | {HYDRA_PROXY})

    def watch(pid: int) -> None:
        while is_running(pid):
            time.sleep(_LOOK_SECONDS)
        unlink_shared_memory(names=FILES_OF_ANY_MPI)
        os.kill(os.getpid(), signal.SIGKILL)

    if launcher is not None:
        ServiceThread(target=watch, args=(launcher,), name="pyshmem-launcher-watch", daemon=True).start()


def kill_open_mpis_launcher() -> None:
    """It does not exit until every host has answered. This host's other ranks end with it."""
    if "OMPI_COMM_WORLD_RANK" in os.environ and (launcher := nearest_ancestor(_OF_OPEN_MPI)) is not None:
        time.sleep(_LOOK_SECONDS / 2)  # for it to pass on the last output
        unlink_shared_memory(names=FILES_OF_ANY_MPI)
        with suppress(OSError):
            os.kill(launcher, signal.SIGKILL)
