"""Learning the status that the interpreter is exiting with.

Python tells `atexit` handlers nothing about it. But a PE that exits with a failure must end the job, while one that
exits cleanly must wait for its peers. The interpreter reads `code` from an uncaught SystemExit with no Python frame
on the stack, so a property on that attribute sees the status, however the exception was raised.
"""

import ctypes
import gc
import sys
from collections.abc import Callable


def watch_exit_status(on_exit: Callable[[object], None]) -> None:
    """Have `on_exit(code)` called when an uncaught SystemExit is about to end the process."""
    attributes = gc.get_referents(SystemExit.__dict__)[0]
    member = attributes["code"]

    def read(error: SystemExit) -> object:
        code = member.__get__(error)
        if sys._getframe().f_back is None:
            on_exit(code)
        return code

    attributes["code"] = property(read, member.__set__, member.__delete__, member.__doc__)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(SystemExit))
