"""Multi-NPU Ascend programs on any Linux machine. This namespace is the NumPy API, spelled like shmem4py."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

__version__ = "0.1.0"

if not os.path.exists(os.path.join(__path__[0], "memory", f"allocations{EXTENSION_SUFFIXES[0]}")):
    from pyshmem.base.build import InstalledBuild
    from pyshmem.process.import_hooks import add_finder

    add_finder(InstalledBuild, first=True)

# This process is the rank, and the children that inherit these variables are not.
if "RANK" in os.environ:
    from pyshmem.process.places import owns_rank_variables

    owns_rank_variables()

# A rank that fails before its first call must end the job too. pytest imports this package in unrelated runs.
if os.environ.get("PMI_SIZE", os.environ.get("OMPI_COMM_WORLD_SIZE", "1")) != "1" and "pytest" not in sys.modules:
    from pyshmem.process.ending import process_ending

    process_ending()

if TYPE_CHECKING:
    from pyshmem.device._debugging import *
    from pyshmem.host._c_names import *
    from pyshmem.host._numpy.arrays import *
    from pyshmem.host._numpy.atomics import *
    from pyshmem.host._numpy.collectives import *
    from pyshmem.host._numpy.library import *
    from pyshmem.host._numpy.locks import *
    from pyshmem.host._numpy.signals import *
    from pyshmem.host._numpy.teams import *
    from pyshmem.host._numpy.transfers import *
    from pyshmem.host._numpy.waits import *
    from pyshmem.host._numpy.world import *
    from pyshmem.jobs.launch import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            ".host._numpy.world",
            ".host._numpy.arrays",
            ".host._numpy.teams",
            ".host._numpy.transfers",
            ".host._numpy.collectives",
            ".host._numpy.waits",
            ".host._numpy.signals",
            ".host._numpy.atomics",
            ".host._numpy.locks",
            ".host._numpy.library",
            ".host._c_names",
            ".jobs.launch",
            ".device._debugging",
        ],
    )
