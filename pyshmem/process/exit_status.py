"""Learning the status that the interpreter is exiting with.

Python tells `atexit` handlers nothing about it. But a PE that exits with a failure must end the job, while one that
exits cleanly must wait for its peers. The interpreter reads `code` from an uncaught SystemExit with no Python frame
on the stack, so a property on that attribute sees the status, however the exception was raised.
"""

import sys
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import NoReturn

from pyshmem.process.patching import Undo, all_of, patch
from pyshmem.process.shutdown import is_multiprocessing_top


def watch_exit_status(on_exit: Callable[[object, BaseException | None], None]) -> Undo:
    """Have `on_exit(code, context)` called when an uncaught SystemExit is about to end the process."""
    member = vars(SystemExit)["code"]

    def read(error: SystemExit) -> object:
        code = member.__get__(error)
        reader = sys._getframe().f_back
        if reader is None or is_multiprocessing_top(reader):
            on_exit(code, error.__context__)
        return code

    undo = patch(SystemExit, code=property(read, member.__set__, member.__delete__, member.__doc__))
    return all_of(undo, _make_exit_raise_an_instance()) if sys.version_info < (3, 12) else undo


def _make_exit_raise_an_instance() -> Undo:
    """Python 3.11's `sys.exit` makes no exception object unless a handler needs one, so no `code` would be read."""
    original = sys.exit

    @wraps(original)
    def exit(status: object = None, /) -> NoReturn:
        __tracebackhide__ = True
        raise SystemExit(*(status if isinstance(status, tuple) else () if status is None else (status,)))

    _rebind(original, exit)
    return lambda: _rebind(exit, original)


def _rebind(old: object, new: object) -> None:
    for module in list(sys.modules.values()):  # `sys` itself, and whoever has said `from sys import exit`
        if type(module) is ModuleType:
            names = vars(module)
            names.update({name: new for name, value in list(names.items()) if value is old})
