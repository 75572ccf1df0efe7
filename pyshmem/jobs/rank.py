"""What a rank of `pyshmem run` does. Its hooks are there first, so even a failed import ends the job."""

import os

from pyshmem.process.mpi import rank_and_size
from pyshmem.process.places import owns_rank_variables
from pyshmem.process.program import run_program

COMPAT = "--compat"


def run_rank(arguments: list[str]) -> None:
    __tracebackhide__ = True
    if arguments[0] == COMPAT:
        from pyshmem import compat

        rank, size = map(str, rank_and_size())
        os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE=size, LOCAL_WORLD_SIZE=size)
        owns_rank_variables()
        compat.enable()
        arguments = arguments[1:]
    run_program(arguments)
