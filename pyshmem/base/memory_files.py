"""Files that live only in memory, and have no path to clean up."""

import ctypes
import os

_CLOSE_ON_EXEC = 1  # MFD_CLOEXEC


def memory_file(name: str) -> int:
    """As `os.memfd_create`, which a Python that was built for an old C library lacks, such as conda-forge's."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(os.fsencode(name), _CLOSE_ON_EXEC)
    if descriptor < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return descriptor
