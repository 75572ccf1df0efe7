"""Noticing a cut link. MPI would wait for ever.

A PE that holds the GIL is silent too. But its kernel still acknowledges TCP, which tells the two apart.
"""

import ctypes
import os
import socket
import struct
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from pyshmem.base.text import numbered
from pyshmem.fabric.network.link import Link
from pyshmem.process.ending import process_ending
from pyshmem.process.orphans import kill_open_mpis_launcher
from pyshmem.process.threads import ServiceThread

_LONGEST_PAUSE = 5.0  # between signs of life
_TCP_INFO = struct.Struct("2x B B 52x I")  # retransmissions and probes without an answer; ms since the last one


class ReachWatch(ServiceThread):
    """For the first PE of a host. It and those of the other hosts tell each other that they are alive."""

    def __init__(
        self, link: Link, me: int, hosts: Sequence[Sequence[int]], names: Sequence[str], timeout: float
    ) -> None:
        super().__init__(name="pyshmem-reach", daemon=True)
        self._link, self._me, self._patience = link, me, timeout / 2
        self._hosts = {pes[0]: f"{name} ({numbered('PE', pes)})" for pes, name in zip(hosts, names, strict=True)}
        self.stopped = threading.Event()

    def run(self) -> None:
        heard = dict.fromkeys(self._hosts.keys() - {self._me}, time.monotonic())
        pause = min(self._patience / 4, _LONGEST_PAUSE)
        self._link.handlers["alive"] = lambda pe: heard.update({pe: time.monotonic()})
        while not self.stopped.wait(pause):
            silent = sorted(pe for pe, moment in heard.items() if time.monotonic() - moment > self._patience)
            if silent and _has_dead_connection(self._patience - pause):
                self._end_job(silent, speaks=self._me < min(heard.keys() - silent, default=self._me + 1))
            for pe in heard:
                self._link.send(pe, "alive", self._me)

    def _end_job(self, silent: list[int], speaks: bool) -> None:
        """The first PE on each side of the cut speaks, as the launcher may be on either."""
        text = (
            f"pyshmem: {self._hosts[self._me]} cannot reach {', '.join(self._hosts[pe] for pe in silent)}, "
            f"which ends the job: nothing was acknowledged for {self._patience:g} s (half of PYSHMEM_TIMEOUT)\n"
        )
        if speaks:
            os.write(2, text.encode())
        else:
            time.sleep(self._patience / 2)
        kill_open_mpis_launcher()
        process_ending().abort(1)


def _has_dead_connection(seconds: float) -> bool:
    """Whether a TCP connection of this process has been resending, with no acknowledgement for that long."""
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError, struct.error):
            if os.readlink(f"/proc/self/fd/{name}").startswith("socket:"):
                resent, probes, quiet = _TCP_INFO.unpack(_tcp_info(int(name)))
                if (resent or probes) and quiet > 1000 * seconds:
                    return True
    return False


def _tcp_info(descriptor: int) -> bytes:
    """A socket object would make MPI's socket non-blocking, if the program has set a default timeout."""
    info, size = ctypes.create_string_buffer(_TCP_INFO.size), ctypes.c_uint32(_TCP_INFO.size)
    failed = ctypes.CDLL(None).getsockopt(descriptor, socket.IPPROTO_TCP, socket.TCP_INFO, info, ctypes.byref(size))
    return b"" if failed else info.raw
