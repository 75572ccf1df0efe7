"""ACLSHMEM's log, which says why an allocation returned None."""

import os
import sys
from collections.abc import Callable

from pyshmem.base.arguments import whole_number
from pyshmem.base.constants import ACLSHMEM_INVALID_VALUE
from pyshmem.errors import WrongType
from pyshmem.session import this_pe

__all__ = ["aclshmemx_set_log_level", "aclshmemx_set_extern_logger"]

_LEVELS = {"DEBUG": 0, "INFO": 1, "WARN": 2, "ERROR": 3, "FATAL": 4}


class LibraryLog:
    level = _LEVELS["ERROR"]
    sink: Callable[[int, str], object] | None = None

    def error(self, message: str) -> None:
        """Log something that every PE meets."""
        pe = this_pe()
        if _LEVELS.get(os.environ.get("SHMEM_LOG_LEVEL", "").strip().upper(), self.level) > _LEVELS["ERROR"]:
            return
        if self.sink is not None:
            self.sink(_LEVELS["ERROR"], message)
        elif pe.number == 0 or pe.under_test:
            sys.stderr.write(f"pyshmem: {message}\n")


def log() -> LibraryLog:
    found: LibraryLog = this_pe().extras.setdefault(LibraryLog, LibraryLog())
    return found


def aclshmemx_set_log_level(level: int) -> int:
    """0 to 4 are debug, info, warn, error and fatal. SHMEM_LOG_LEVEL overrides it, and an init resets it to 3."""
    log().level = whole_number(level, "the log level", 0, len(_LEVELS) - 1, ACLSHMEM_INVALID_VALUE)
    return 0


def aclshmemx_set_extern_logger(func: Callable[[int, str], object] | None) -> int:
    """Send the log to `func(level, message)`, or with None to stderr again."""
    if func is not None and not callable(func):
        raise WrongType(f"aclshmemx_set_extern_logger needs a function of (level, message), not {func!r}")
    log().sink = func
    return 0
