"""How a job's processes end, and clearing up what they leave."""

import ctypes
import fcntl
import glob
import os
import signal
import time
from contextlib import suppress

from pyshmem.base.process_status import process_status
from pyshmem.process.process_tree import HYDRA_PROXY, children, descendants, is_running
from pyshmem.process.signals import handle_signals

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_TERM_SECONDS, _KILL_SECONDS = 0.5, 5.0
_FILES_OF_MPI = ("/dev/shm/mpich_*", "/dev/shm/ucx_shm_posix_*", "/dev/shm/sm_segment.*", "/tmp/hydra_hwloc_xmlfile_*")
_prctl = ctypes.CDLL(None).prctl


def describe_end(pe: int, status: int) -> str:
    """The status is negative for a signal."""
    if status >= 0:
        return f"PE {pe} crashed: its process exited with status {status}"
    with suppress(ValueError):
        return f"PE {pe} crashed: its process was killed by {signal.Signals(-status).name}"
    return f"PE {pe} crashed: its process was killed by signal {-status}"


def die_with_parent(number: int) -> None:
    parent = os.getppid()
    _prctl(_PR_SET_PDEATHSIG, number)
    if os.getppid() != parent:
        os.kill(os.getpid(), number)


class Leftovers:
    """From its making on, this process inherits the orphans among its descendants, so that it can end them."""

    def __init__(self) -> None:
        self._others, self._began = set(children()), time.time() - 0.1  # a file's clock is coarser
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)

    def look(self, launcher: int) -> None:
        """A launcher waits for its ranks' output to end, and an orphan may keep that open."""
        orphans = set(children()) - self._others - {launcher}
        if orphans and not any(map(_is_rank, descendants(launcher))):
            _signal([each for pid in orphans for each in (pid, *descendants(pid))], signal.SIGKILL)
        _reap(orphans)

    def end_processes(self) -> None:
        began, warned = time.monotonic(), set[int]()
        while (orphans := set(children()) - self._others) and time.monotonic() < began + _KILL_SECONDS:
            everyone = {each for pid in orphans for each in (pid, *descendants(pid))}
            _signal(list(everyone - warned), signal.SIGTERM)
            warned |= everyone
            if time.monotonic() > began + _TERM_SECONDS:
                _signal(list(everyone), signal.SIGKILL)
            time.sleep(0.002)
            _reap(orphans)
        _prctl(_PR_SET_CHILD_SUBREAPER, 0)

    def remove_files(self) -> None:
        """MPI's files do not say whose they are. These are this user's, are new, and no process has them open."""
        undo = handle_signals([signal.SIGIO], signal.SIG_IGN)  # a lease that is broken sends it
        for path in (path for pattern in _FILES_OF_MPI for path in glob.glob(pattern)):
            with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
                status = os.fstat(file.fileno())
                if status.st_uid == os.geteuid() and status.st_mtime >= self._began:
                    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)  # it fails if the file is open or mapped
                    os.unlink(path)
        undo()


def _is_rank(pid: int) -> bool:
    with suppress(OSError):
        return is_running(pid) and process_status(pid).name != HYDRA_PROXY
    return False


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _reap(pids: set[int]) -> None:
    for pid in pids:
        with suppress(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)
