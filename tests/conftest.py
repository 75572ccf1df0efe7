import sys
import time
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.mpirun import Mpirun

import pyshmem
from pyshmem.base.build import InstalledBuild, compiled_sources
from pyshmem.errors import SetupError
from pyshmem.process.mpi import launcher

settings.register_profile(
    "suite", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("suite")


def pytest_configure():
    """A build that is out of date would test other code than the sources show."""
    if launcher() is not None:  # every rank would repeat the search
        return
    if InstalledBuild in sys.meta_path:  # there is no build here, and it compares the installed one's sources itself
        try:
            InstalledBuild.find_spec("pyshmem.memory.allocations")
        except SetupError as error:
            raise pytest.UsageError(str(error)) from None
    elif stale := [f"  pyshmem/{source}" for source in sorted(compiled_sources()) if needs_building(source)]:
        raise pytest.UsageError("\n".join(["these are not built, or have changed since; run `make setup`:", *stale]))


def needs_building(source):
    if source.suffix not in (".py", ".pyx"):
        return False
    path = Path(pyshmem.__file__).parent / source
    built = path.with_suffix(EXTENSION_SUFFIXES[0])
    # No build can be newer than a source that is dated in the future, as by another machine's clock.
    return not built.exists() or built.stat().st_mtime < path.stat().st_mtime < time.time()


@pytest.fixture
def mpirun(tmp_path):
    return Mpirun(tmp_path)
