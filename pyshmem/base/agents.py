"""Who is running: a core, a stream, or the host."""

from contextvars import ContextVar
from typing import Any

from pyshmem.errors import InvalidState

RUNNING_AGENT: ContextVar[Any] = ContextVar("running_agent", default=None)  # None on the host


def require_host(call: str) -> None:
    """A host call would stop every core of the PE while it waits, and has no pipe to be ordered by."""
    if RUNNING_AGENT.get() is not None:
        raise InvalidState(
            f"{call} is a host call, but a kernel makes it",
            fix="make it before or after the launch; a kernel takes its calls from pyshmem.device",
        )
