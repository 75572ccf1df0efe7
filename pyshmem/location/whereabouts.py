"""Who is running, and where: the PE, the agent, and the user's line. Every error says this."""

import sys
from contextvars import ContextVar
from typing import Any

from pyshmem.location.sites import innermost_site

RUNNING_AGENT: ContextVar[Any] = ContextVar("running_agent", default=None)  # None on the host
pe_number: int | None = None  # of this process's PE, once there is one


def running_agent_name() -> str:
    return f"PE {pe_number}, {RUNNING_AGENT.get() or 'host'}"


def whereabouts() -> str:
    site = innermost_site(sys._getframe())
    agent = site and "the host" if pe_number is None else running_agent_name()
    return ", ".join(filter(None, [agent, site and f"at {site}"]))
