"""Ending a rank whose launcher has died. It would run on, with nobody to stop it."""

import os
import signal
import time
from functools import cache

from pyshmem.process.hydra import unlink_shared_memory
from pyshmem.process.lineage import HYDRA_PROXY, ancestors, is_running
from pyshmem.process.threads import ServiceThread

_LAUNCHERS = {"prterun", "prted", "orterun", "orted", "mpirun", "mpiexec", HYDRA_PROXY}
_LOOK_SECONDS = 0.5


@cache
def end_with_launcher() -> None:
    """It lasts as long as the process. PR_SET_PDEATHSIG would follow the wrong parent if a shell started the rank."""
    launcher = next((pid for pid, name in ancestors() if name in _LAUNCHERS), None)

    def watch(pid: int) -> None:
        while is_running(pid):
            time.sleep(_LOOK_SECONDS)
        unlink_shared_memory(names=r"mpich_|sm_segment\.")
        os.kill(os.getpid(), signal.SIGKILL)

    if launcher is not None:
        ServiceThread(target=watch, args=(launcher,), name="pyshmem-launcher-watch", daemon=True).start()
