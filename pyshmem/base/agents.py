"""What depends on who is running: a core, a stream, or the host."""

from typing import Any

from pyshmem.errors import InvalidState
from pyshmem.location.whereabouts import RUNNING_AGENT


def require_host(call: str) -> None:
    """A host call would stop every core of the PE while it waits, and has no pipe to be ordered by."""
    if RUNNING_AGENT.get() is not None:
        raise InvalidState(
            f"{call} is a host call, but a kernel makes it",
            fix="make it before or after the launch; a kernel takes its calls from pyshmem.device",
        )


def switch_to(other: Any) -> None:
    """Run another greenlet. coverage.py follows a switch only if it happens in an uncompiled function of its own."""
    other.switch()
