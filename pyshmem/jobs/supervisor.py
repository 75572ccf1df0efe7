"""What the launcher starts for each rank. It forks the rank itself, and stays behind as its supervisor.

The supervisor tells the owner exactly how the rank ended, which no launcher does. And it kills the rank when the owner
hangs up or dies, whatever the rank is doing.
"""

import os
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress
from importlib import import_module

from pyshmem.process.coordinator import peer_process
from pyshmem.process.hydra import FILES_OF_ANY_MPI, find_proxy, unlink_shared_memory, unlink_topology_file
from pyshmem.process.mpi import launcher
from pyshmem.process.rank_variables import take_over_variables

NUMBER = struct.Struct("i")


def main(address: str, service: str) -> None:
    """Run `serve(channel)` of the module `service` in the rank."""
    started_by = launcher()
    rank = started_by.rank if started_by else 0
    owner = socket.socket(socket.AF_UNIX)
    owner.connect("\0" + address)
    if peer_process(owner) is None:
        sys.exit("pyshmem: the socket for this job belongs to another user")
    owner.sendall(NUMBER.pack(rank))
    _, descriptors, _, _ = socket.recv_fds(owner, 1, 4)
    channel, keyboard, stdout, stderr = descriptors
    child = os.fork()
    if child:
        for descriptor in descriptors:
            os.close(descriptor)
        _supervise(child, owner)
    owner.close()
    take_over_variables()
    for target, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), stdout, stderr]):
        os.dup2(descriptor, target)
        os.close(descriptor)
    from pyshmem.jobs.channel import Channel

    import_module(service).serve(Channel(rank, channel, keyboard))


def _supervise(child: int, owner: socket.socket) -> None:
    def report_end() -> None:
        end = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # not reaped, so that its pid stays its own
        assert end is not None
        with suppress(OSError):
            owner.sendall(NUMBER.pack(end.si_status if end.si_code == os.CLD_EXITED else -end.si_status))

    reporter = threading.Thread(target=report_end, daemon=True)
    reporter.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(OSError, KeyboardInterrupt):
        owner.recv(1)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.kill(child, signal.SIGSTOP)
    unlink_shared_memory(child, FILES_OF_ANY_MPI)  # a rank that is killed while MPI starts would leave these
    os.kill(child, signal.SIGKILL)
    reporter.join()
    os.waitpid(child, 0)
    unlink_topology_file(find_proxy())
    os._exit(0)
