"""Leaving the modules that forked processes share out of the interpreter's teardown.

To take a module apart, Python writes to each of its objects. A forked process would thus copy every shared page just
before it ends. If the program has left anything to finalise, such as an open file, the teardown is the usual one.
"""

import atexit
import ctypes
import gc
import sys
from multiprocessing.connection import Connection

from pyshmem.process.patching import Undo

_NEVER_SPARED = ("__main__", "builtins", "sys")


class _SharedModules:
    def __init__(self) -> None:
        self.modules = {name: module for name, module in sys.modules.items() if name not in _NEVER_SPARED}

    def __del__(self) -> None:
        """`atexit` lets go of its arguments after the last handler, when nothing is imported any more."""
        is_exiting = sys._getframe().f_back is None  # multiprocessing also clears the handlers as a child starts
        if not (self.modules and is_exiting):
            return
        if _has_things_to_finalise():
            gc.unfreeze()
        else:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.modules))
            for name in self.modules:
                sys.modules.pop(name, None)


def spare_loaded_modules() -> Undo:
    """The caller must then freeze the collector, so that only the objects of the forked process are looked at."""
    shared = _SharedModules()
    atexit.register(id, shared)
    return shared.modules.clear


def _has_things_to_finalise() -> bool:
    """A connection needs nothing, as the end of the process closes it."""
    kinds = set(map(type, gc.get_objects())) - {Connection, _SharedModules}
    return any(hasattr(kind, "__del__") for kind in kinds)
