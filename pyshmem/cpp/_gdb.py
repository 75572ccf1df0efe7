"""Attaching gdb to the PE that the `gdb` setting names."""

import ctypes
import os
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path

from pyshmem.base.settings import read_settings
from pyshmem.errors import SetupError
from pyshmem.process.mpi import KEYBOARD, rank_and_size

_PR_SET_PTRACER = 0x59616D61
_SETUP = ("set breakpoint pending on", "set print thread-events off", "set print inferior-events off")


@cache
def attach_if_asked() -> None:
    """Returns when the user tells gdb to continue. The C++ code is loaded by then, so its lines can be named."""
    rank, _ = rank_and_size()
    if read_settings().gdb != rank:
        return
    program = shutil.which("gdb")
    if program is None:
        raise SetupError("the gdb setting is on, but there is no gdb", fix="install it: apt install gdb", where="")
    greeting = f"echo PE {rank} is stopped. Type `break FILE:LINE`, and then `continue`.\\n"
    command = [program, "-q", "-iex", "set auto-load off", *(f"-ex={line}" for line in (*_SETUP, greeting))]
    with open(os.environ.get(KEYBOARD) or "/dev/stdin", "rb") as keyboard:
        # It waits for a line, so that it is allowed to attach before it tries.
        gate, opener = os.pipe()
        shell = ["/bin/sh", "-c", f'read go </dev/fd/{gate}; exec "$@"', "sh", *command, "-p", str(os.getpid())]
        gdb = subprocess.Popen(shell, stdin=keyboard, pass_fds=[gate])
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(gdb.pid), 0, 0, 0)
    os.write(opener, b"\n")
    os.close(opener)
    os.close(gate)
    while gdb.poll() is None and "TracerPid:\t0\n" in Path("/proc/self/status").read_text():
        time.sleep(0.01)
