"""The manual's blocks that are no whole programs. Each test gives one the names that its page takes for granted."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from support.small_kernels import gm, run, ub

import pyshmem
from pyshmem import cpp, device, host
from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import MTE2, MTE3, V
from pyshmem.device import asc
from pyshmem.device.asc._vector.operands import in_ub
from pyshmem.errors import DataRace, InvalidArgument
from pyshmem.examples.allgather import NUM, allgather_kernel
from pyshmem.machine.core import running_core

ROOT = Path(__file__).parents[2]
FRAGMENT = re.compile(r"<!-- run by tests/manual/test_fragments.py -->\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
on_two_pes = pytest.mark.pes(2, check=1)
# Unpacking fails if a page gains a fragment that no test here runs.
FRAGMENTS = {name: found for name, page in PAGES.items() if (found := FRAGMENT.findall(page.read_text()))}
(RING,) = FRAGMENTS.pop("README.md")
INSTRUCTION, PRIMITIVE = FRAGMENTS.pop("architecture.md")
(OVERLAP,) = FRAGMENTS.pop("ascend-c.md")
OWN_INIT, BREAKPOINT = FRAGMENTS.pop("command-line.md")
(LOADING,) = FRAGMENTS.pop("cpp.md")
(FLAG,) = FRAGMENTS.pop("ordering.md")
RACY, MENDED = FRAGMENTS.pop("races.md")


def execute(source, /, **names):
    exec("from __future__ import annotations\n" + source, names)
    return names


def test_no_other_page_has_a_fragment():
    assert FRAGMENTS == {}


@on_two_pes
def test_the_new_instruction_reverses_and_the_new_primitive_orders_its_pipes():
    added = execute(INSTRUCTION + PRIMITIVE, whole_number=whole_number, in_ub=in_ub, running_core=running_core, V=V)

    def kernel(x):
        source, target = ub(asc.int32, 8), ub(asc.int32, 8, 32)
        asc.data_copy(source, gm(x), 8)
        added["hand_over"]("loaded", MTE2)
        added["take_over"]("loaded", V)
        added["reverse"](target, source, 8)
        added["hand_over"]("reversed", V)
        added["take_over"]("reversed", MTE3)
        asc.data_copy(gm(x), target, 8)

    x = np.arange(8, dtype=np.int32)
    run(kernel, x)
    assert x.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]


@on_two_pes
def test_only_the_shifted_overlap_is_refused():
    def kernel(source: asc.ConstExpr):
        t = ub(asc.float32, 128)
        asc.duplicate(t, 0.0, 128)
        execute(source, asc=asc, t=t)

    allowed, shifted = OVERLAP.splitlines()
    run(kernel, allowed)
    with pytest.raises(InvalidArgument, match="overlap"):
        run(kernel, shifted)


@on_two_pes
def test_the_addition_races_with_the_copy_only_without_the_flag():
    def kernel(x, lines: asc.ConstExpr):
        execute(lines, asc=asc, tile=ub(asc.float32, 64), source=gm(x))

    x = np.ones(64, np.float32)
    run(kernel, x, FLAG)
    with pytest.raises(DataRace, match="MTE2_V"):
        run(kernel, x, re.sub(r".*_flag.*", "", FLAG))


@on_two_pes
def test_the_barrier_mends_the_allgather():
    me = pyshmem.my_pe()
    names = {"me": me, "NUM": NUM, "np": np, "host": host, "context": host.aclshmem_get_context()}
    names["mask"] = (np.arange(2) == me).astype(np.int32)
    names["blocks"], names["signals"] = pyshmem.empty((2, 16), np.int32), pyshmem.empty(2, np.int32)
    execute(RACY.splitlines()[0] + "\n" + MENDED, **names, allgather_kernel=allgather_kernel)
    pyshmem.check()
    assert names["blocks"][:, 0].tolist() == [NUM, NUM + 1]


def test_the_racy_lines_are_those_of_the_example():
    """They could really hang, so they are not run twice: test_pages.py runs the example, and reads its report."""
    example = (ROOT / "pyshmem" / "examples" / "find_races.py").read_text()
    assert [line for line in RACY.splitlines() if f"    {line}\n" not in example] == []


@on_two_pes
def test_the_kernel_stops_on_one_core_of_one_pe(monkeypatch):
    stops = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: stops.append(asc.get_block_idx()))
    execute(BREAKPOINT, asc=asc, device=device)["kernel"][2](np.zeros(1))
    assert stops == [[], [0]][pyshmem.my_pe()]


@on_two_pes
def test_the_cpp_ring_passes_each_pes_numbers_on(tmp_path):
    source = tmp_path / "ring.cpp"
    if pyshmem.my_pe() == 0:
        source.write_text(RING)
    inbox, flag = pyshmem.zeros(8, np.int32), pyshmem.zeros(1, np.int32)
    cpp.load(source).ring[1](inbox, np.full(8, pyshmem.my_pe(), np.int32), flag)
    assert inbox.tolist() == [1 - pyshmem.my_pe()] * 8


ADD_CPP = """
#include "kernel_operator.h"
#include "length.h"
__global__ __vector__ void add(__gm__ half *x, __gm__ half *y, __gm__ half *z, int size) {
    if (AscendC::GetBlockIdx() == 0) for (int i = 0; i < size; i++) z[i] = x[i] + y[i];
}
template <class T, int N> __global__ __vector__ void scale(__gm__ T *x, float by) {
    static_assert(N == LENGTH);
    for (int i = 0; i < N; i++) x[i] = x[i] * by;
}
"""


def test_loaded_kernels_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("add.cpp").write_text(ADD_CPP)
    Path("include").mkdir()
    Path("include/length.h").write_text("#define LENGTH (TILE / 4)\n")
    x, y, z = np.full((3, 64), 4, np.float16)
    execute(LOADING, x=x, y=y, z=z, stream=None)
    assert (x == 2).all() and (z == 8).all()


def test_two_processes_that_are_started_by_hand_form_a_world(mpirun):
    """The port is only the job's name. With our own, two runs of the tests do not meet."""
    program = mpirun.write(OWN_INIT.replace("8998", str(1024 + os.getpid() % 60000)))
    jobs = [mpirun.start(None, program, pe) for pe in (0, 1)]
    assert [mpirun.finish(job).stdout for job in jobs] == ["PE 0 of 2\n", "PE 1 of 2\n"]
