"""Ranks that have ended while others wait for them in init, when there is no world to say so in.

Such a rank sits in MPI_Finalize. It holds a named descriptor, which the launcher's other children can see in /proc.
"""

import os
import re
from contextlib import suppress

from pyshmem.base.memory_files import memory_file
from pyshmem.base.text import numbered
from pyshmem.process.process_tree import children, open_files


def announce_leaving(world_rank: int) -> None:
    """For a process that is exiting, which undoes it."""
    with suppress(OSError):
        memory_file(f"{_prefix()}{world_rank}")


def find_leavers() -> set[int]:
    """The world ranks on this host that have announced it."""
    names = [name for sibling in children(os.getppid()) for name in open_files(sibling)]
    return set(map(int, re.findall(rf"^/memfd:{re.escape(_prefix())}(\d+)", "\n".join(names), re.MULTILINE)))


def words_for_leavers(gone: set[int]) -> tuple[str, str]:
    """An error's message, and its fix."""
    who = f"{numbered('PE', gone)} {'have' if len(gone) > 1 else 'has'}"
    return (
        f"deadlock: this call initialises pyshmem, which is collective, but {who} left",
        "make every rank initialise pyshmem, and make no pyshmem call after finalize; or give init a comm with only "
        "the ranks that take part",
    )


def _prefix() -> str:
    return f"left-pyshmem {os.environ.get('PMIX_NAMESPACE', '')} "  # one daemon may start several jobs
