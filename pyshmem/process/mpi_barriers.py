"""Wrapping the mpi4py collectives that no rank can leave before every rank has come, as they order the PEs."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from pyshmem.location.sites import calling_site
from pyshmem.process.patching import Undo, patch

_MEETINGS = ("Barrier", "barrier", "Allreduce", "allreduce", "Allgather", "allgather", "Alltoall", "alltoall")


def after_barriers(comm_type: type, tell: Callable[[Any], None]) -> Undo:
    """Call `tell(comm)` after each that the program makes. A subclass would miss the communicators that exist."""
    return patch(comm_type, **{name: _telling(tell, vars(comm_type)[name]) for name in _MEETINGS})


def _telling(tell: Callable[[Any], None], method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def collective(comm: Any, /, *args: Any, **named: Any) -> Any:
        result = method(comm, *args, **named)
        if calling_site(sys._getframe().f_back):
            tell(comm)
        return result

    return collective
