"""What Linux tells of a process in /proc/PID/stat."""

import os
import time
from typing import NamedTuple


class ProcessStatus(NamedTuple):
    name: str
    state: str  # "Z" and "X" mean that it has ended
    parent: int
    faults_of_reaped_children: int
    start_tick: int  # counted from the boot

    @property
    def started_by(self) -> float:
        """The end of the clock tick in which it started, on the scale of `time.time`."""
        boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return boot + (self.start_tick + 1) / os.sysconf("SC_CLK_TCK")


def process_status(pid: int | str = "self") -> ProcessStatus:
    """Raises OSError if there is no such process."""
    with open(f"/proc/{pid}/stat", errors="replace") as status:
        name, _, rest = status.read().partition("(")[2].rpartition(")")
    fields = rest.split()
    return ProcessStatus(name, fields[0], int(fields[1]), int(fields[8]), int(fields[19]))
