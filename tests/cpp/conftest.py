import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from pyshmem import cpp

SOURCES = Path(__file__).parent / "sources"
_load = cache(cpp.load)


@pytest.fixture(scope="session")
def single():
    """The kernels that need one PE."""
    return _load(SOURCES / "single.cpp")


@pytest.fixture(scope="session")
def sources():
    return SOURCES


@pytest.fixture(scope="session")
def line_of():
    """`file:line` of the one line that ends with the comment `// @mark`."""

    def find(mark):
        (place,) = [
            f"{path.name}:{number}"
            for path in SOURCES.iterdir()
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if line.endswith(f"// @{mark}")
        ]
        return place

    return find


@pytest.fixture(scope="session")
def command():
    """Runs `pyshmem ...` as a user does."""

    def run(*arguments, cwd=None, env=None, typed=""):
        words = [sys.executable, "-m", "pyshmem", *map(str, arguments)]
        options = {"cwd": cwd, "env": os.environ | (env or {}), "input": typed, "timeout": 120}
        return subprocess.run(words, capture_output=True, text=True, **options)

    return run
