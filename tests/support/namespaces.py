"""Two hosts on one machine: network namespaces joined by a veth pair, with no route to anything else."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

ADDRESSES = ("192.0.2.1", "192.0.2.2")
INTERFACE = "veth0"

# MPI calls this in place of ssh. The host gets a name of its own, and knows only the two hosts' names.
ENTER = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
exec {ip} netns exec "$host" unshare --uts --mount sh -c \\
    'hostname "$1" && mount --bind "$2" /etc/hosts && eval "$3"' sh "$host" {names} "$*"
"""


class Unavailable(Exception):
    """This user cannot make network namespaces here."""


class TwoHosts:
    def __init__(self, names, enter, ip):
        self.names, self.enter, self._ip = names, enter, ip

    def set_link(self, state):
        _run(self._ip, "-n", self.names[1], "link", "set", INTERFACE, state)
        if state == "up":
            _wait_for_carrier(self._ip, self.names)

    def command(self, mpirun, per_host, *program):
        """The command that runs a program with this many ranks on each host, under either MPI."""
        slots = ",".join(f"{name}:{per_host}" for name in self.names)
        if "Open MPI" in subprocess.run([mpirun, "--version"], capture_output=True, text=True).stdout:
            options = ["--host", slots, "--prtemca", "plm_ssh_agent", self.enter, "--bind-to", "none"]
            options += ["--mca", "pml", "ob1", "--mca", "btl", "self,sm,tcp", "--allow-run-as-root"]
            if 2 * per_host > len(os.sched_getaffinity(0)):  # it cannot see that the hosts share their CPUs
                options += ["--mca", "mpi_yield_when_idle", "1"]
        else:
            options = ["-launcher", "ssh", "-launcher-exec", self.enter, "-hosts", slots, "-iface", INTERFACE]
            options += ["-genv", "UCX_TLS", "tcp,self"]
        words = [mpirun, *options, "-n", 2 * per_host, *program]
        return [self.enter, self.names[0], "exec", shlex.join(map(str, words))]


@contextmanager
def two_hosts():
    ip = shutil.which("ip", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin")
    if ip is None:
        raise Unavailable("the `ip` command of iproute2 is not installed")
    names = [f"pyshmem-{uuid.uuid4().hex[:8]}-{letter}" for letter in "ab"]
    with ExitStack() as stack:
        for name in names:
            _run(ip, "netns", "add", name)
            stack.callback(_run, ip, "netns", "delete", name)
        _run(ip, "-n", names[0], "link", "add", INTERFACE, "type", "veth", "peer", "name", INTERFACE, "netns", names[1])
        for name, address in zip(names, ADDRESSES, strict=True):
            _run(ip, "-n", name, "address", "add", f"{address}/24", "dev", INTERFACE)
            _run(ip, "-n", name, "link", "set", INTERFACE, "addrgenmode", "none")
            for interface in ("lo", INTERFACE):
                _run(ip, "-n", name, "link", "set", interface, "up")
        _wait_for_carrier(ip, names)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        known = zip(("127.0.0.1", *ADDRESSES), ("localhost", *names), strict=True)
        (folder / "hosts").write_text("".join(f"{address} {name}\n" for address, name in known))
        enter = folder / "enter"
        enter.write_text(ENTER.format(ip=shlex.quote(ip), names=shlex.quote(str(folder / "hosts"))))
        enter.chmod(0o700)
        _run(str(enter), names[1], "true")
        yield TwoHosts(names, str(enter), ip)


def _wait_for_carrier(ip, names):
    """The kernel marks a link as running a moment later, and MPI passes over one that is not."""
    deadline = time.monotonic() + 10
    while not all("state UP" in _run(ip, "-n", name, "link", "show", INTERFACE) for name in names):
        if time.monotonic() > deadline:
            raise Unavailable("the veth pair did not come up")
        time.sleep(0.02)


def _run(*command):
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise Unavailable(f"`{shlex.join(command)}` failed: {getattr(error, 'stderr', error)}".strip()) from None
