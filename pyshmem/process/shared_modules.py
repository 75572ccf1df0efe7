"""Leaving the modules that forked processes share out of the interpreter's teardown.

To take a module apart, Python writes to each of its objects. A forked process would thus copy every shared page just
before it ends. The modules that it imports later, the program's own among them, are taken apart as usual.
"""

import atexit
import ctypes
import sys
from types import ModuleType

from pyshmem.process.patching import Undo

_NEVER_SPARED = ("__main__", "builtins", "sys")


class _SharedModules:
    def __init__(self) -> None:
        self.modules = {name: module for name, module in sys.modules.items() if name not in _NEVER_SPARED}

    def __del__(self) -> None:
        """`atexit` lets go of its arguments after the last handler, when nothing is imported any more."""
        if not self.modules or sys._getframe().f_back is not None:  # multiprocessing clears a child's handlers
            return
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.modules))
        for name, module in list(sys.modules.items()):
            if name in self.modules:
                del sys.modules[name]
            elif type(module) is ModuleType:
                # A spared module may refer to this one's globals. Python clears them then only if the module lives too.
                vars(module)["__pyshmem_module__"] = module


def spare_loaded_modules() -> Undo:
    shared = _SharedModules()
    atexit.register(id, shared)
    return shared.modules.clear
