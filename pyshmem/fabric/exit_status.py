"""Learning the status that the interpreter is exiting with.

Python tells `atexit` handlers nothing about it. But a PE that exits with a failure must end the job, while one that
exits cleanly must wait for its peers. The interpreter reads `code` from an uncaught SystemExit with no Python frame
on the stack, so a property on that attribute sees the status, however the exception was raised.
"""

import ctypes
import gc
import sys
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import NoReturn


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
    if sys.version_info < (3, 12):
        _make_exit_raise_an_instance()


def _make_exit_raise_an_instance() -> None:
    """Python 3.11's `sys.exit` makes no exception object unless a handler needs one, so no `code` would be read."""
    original = sys.exit

    @wraps(original)
    def exit(status: object = None, /) -> NoReturn:
        __tracebackhide__ = True
        raise SystemExit(*(status if isinstance(status, tuple) else () if status is None else (status,)))

    for module in list(sys.modules.values()):  # `sys` itself, and whoever has said `from sys import exit`
        if type(module) is ModuleType:
            names = vars(module)
            names.update({name: exit for name, value in list(names.items()) if value is original})
