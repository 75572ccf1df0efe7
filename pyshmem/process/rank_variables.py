"""Telling a rank from its children, which inherit its launcher's variables.

The first process to look at those variables leaves a note beside them, with its id and their values.
"""

import os
import sys
from collections.abc import Sequence

from pyshmem.process.process_tree import HYDRA_PROXY, ancestors

NOTE_PREFIX = "_PYSHMEM_RANK_OF_"


def owns_variables(launcher: str, names: Sequence[str]) -> bool:
    """Whether the variables were set for this process, and not for an ancestor."""
    values = ",".join(os.environ.get(name, "") for name in names)
    owner, _, noted = os.environ.get(NOTE_PREFIX + launcher, "").partition(" ")
    if noted == values and owner.isdecimal():
        if int(owner) == os.getpid():
            return True
        if not _has_hydra_below(int(owner)):
            return False
    os.environ[NOTE_PREFIX + launcher] = f"{os.getpid()} {values}"
    return True


def take_over_variables() -> None:
    """For a child that is to be the rank in its parent's place."""
    for name in [name for name in os.environ if name.startswith(NOTE_PREFIX)]:
        del os.environ[name]


def is_multiprocessing_child() -> bool:
    """A spawned child has no parent process yet while it imports the main module."""
    module = sys.modules.get("multiprocessing.process")
    return module is not None and bool(module.parent_process() or hasattr(module.current_process(), "_inheriting"))


def _has_hydra_below(owner: int) -> bool:
    """A job that a rank starts may get the very same values, as Hydra gives no job an id."""
    between = []
    for pid, name in ancestors():
        if pid == owner:
            return HYDRA_PROXY in between
        between.append(name)
    return False
