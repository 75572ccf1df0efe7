"""The rules hold for C++ kernels, and name their lines and calls as C++ does."""

import linecache
import re
from pathlib import Path

import numpy as np
import pytest
from support.hardware import breaks, twins

import pyshmem as shmem
from pyshmem import cpp, host
from pyshmem.device import sk
from pyshmem.errors import HardwareError

pytestmark = pytest.mark.usefixtures("nothing_is_queued")


@pytest.fixture(scope="module")
def kernels():
    return cpp.load(Path(__file__).with_name("rules.cpp"))


def test_each_warning_names_its_cpp_line(kernels):
    with breaks():
        kernels.one_core[1](np.zeros(16, np.float32), True)
    rules = "size-not-given", "partial-block", "reserved-event-id", "scratch-holds-data", "sync-needs-mix"
    with breaks(*rules, "select-scratch", "mask-left-on") as seen:
        kernels.one_core[1](np.zeros(16, np.float32), False)
    for warning in seen:
        rule = linecache.getline(warning.filename, warning.lineno).split("// ")[1].strip()
        assert f"[{rule}]" in str(warning.message)
        assert not re.search(r"\b(?!the_)[a-z]+_[a-z_]+\b", str(warning.message).replace("one_core", ""))


def test_strict_raises_at_the_cpp_line(kernels, settings):
    settings(strict=True)
    with pytest.raises(HardwareError, match=r"(?s)GetSize.*rules\.cpp:\d+.*SetGlobalBuffer"):
        kernels.one_core[1](np.zeros(16, np.float32), False)


@twins("null-stream")
def test_a_launch_on_the_null_stream(kernels, fixed):
    buffer = host.aclrtMalloc(64)
    kernels.one_core[1, None](buffer, True)
    if fixed:
        host.aclrtSynchronizeStream(None)
    host.aclrtMemset(buffer, 64, 0, 64)


@twins("early-start-off")
def test_an_early_start_needs_sk_init(kernels, settings, fixed):
    settings(chip="A3")
    with sk.scope("test"):
        for _ in range(2):
            kernels.early[1](np.full(1, fixed, np.float32))


@pytest.mark.pes(2, chip="950", check=False)
@twins("staging-holds-data")
def test_the_scalar_form_of_udma_leaves_its_buffer_alone(fixed):
    cpp.load(Path(__file__).with_name("rules.cpp")).by_udma[1](shmem.zeros(16, np.float32), 1 - shmem.my_pe(), fixed)
