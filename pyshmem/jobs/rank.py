"""What a rank of `pyshmem run` does. Its hooks are there first, so even a failed import ends the job."""

import os

from pyshmem.process.mpi import launcher
from pyshmem.process.places import assigned_place, owns_rank_variables
from pyshmem.process.program import run_program

COMPAT = "--compat"


def run_rank(arguments: list[str]) -> None:
    __tracebackhide__ = True
    if arguments[0] == COMPAT:
        from pyshmem import compat

        place = assigned_place() or launcher()
        rank, size = (str(place.rank), str(place.size)) if place else ("0", "1")
        os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE=size, LOCAL_WORLD_SIZE=size)
        owns_rank_variables()
        compat.enable()
        arguments = arguments[1:]
    run_program(arguments)
