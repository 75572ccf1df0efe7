"""Wrapping the mpi4py collectives that no rank can leave before every rank has come, as they order the PEs."""

import ctypes
import gc
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from pyshmem.location.sites import calling_site

_MEETINGS = ("Barrier", "barrier", "Allreduce", "allreduce", "Allgather", "allgather", "Alltoall", "alltoall")


def after_barriers(comm_type: type, tell: Callable[[Any], None]) -> Callable[[], None]:
    """Call `tell(comm)` after each that the program makes. Returns what puts mpi4py back as it was."""
    originals = {name: vars(comm_type)[name] for name in _MEETINGS}
    _set_methods(comm_type, {name: _telling(tell, method) for name, method in originals.items()})
    return lambda: _set_methods(comm_type, originals)


def _telling(tell: Callable[[Any], None], method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def collective(comm: Any, /, *args: Any, **named: Any) -> Any:
        result = method(comm, *args, **named)
        if calling_site(sys._getframe().f_back):
            tell(comm)
        return result

    return collective


def _set_methods(kind: type, methods: Mapping[str, object]) -> None:
    """An extension type refuses setattr, and a subclass would miss the communicators that the program has already."""
    (attributes,) = gc.get_referents(vars(kind))
    attributes.update(methods)
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(kind)
