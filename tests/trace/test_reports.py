"""What `pyshmem trace` says bounds a run, and what it says has changed."""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.trace import (
    CACHED_READ,
    CYCLE,
    JUMP,
    LAUNCH,
    LINK,
    MEMORY,
    WORK,
    WRITE,
    about,
    modelled,
    spans,
    vector,
    work,
)

import pyshmem as shmem
from pyshmem import device, trace
from pyshmem.cli import main
from pyshmem.device import asc
from pyshmem.device import pypto as pl
from pyshmem.examples.vector_add import add_kernel
from pyshmem.trace._edits import edited_lines

X = np.ones(1 << 19, np.float32)
PROGRAM = """{padding}
from pyshmem.device import asc
def fill(ub):
    asc.duplicate(ub, 0.0, 8192)
@asc.jit
def kernel():
    ub = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8192)
    asc.abs(ub, ub, 64)
    for _ in range({times}):
        fill(ub)
    {more}
"""


def about_file(timed, folder):
    timed.save(path := folder / f"{shmem.my_pe()}.json")
    return json.loads(path.read_text())["otherData"]


def line_of(source):
    return int(source.rpartition(":")[2])


def squeezed(text):
    return " ".join(str(text).split())


@pytest.mark.pes(2)
def test_the_critical_path_crosses_pes_and_leaves_out_work_that_is_hidden(tmp_path):
    line = sys._getframe().f_lineno

    @asc.jit
    def kernel(data, flag):
        if device.aclshmem_my_pe() == 0:
            work(3)
            device.aclshmem_uint8_put_signal(data, data, 200_000, flag, 1, device.ACLSHMEM_SIGNAL_SET, 1)
        else:
            work(5)
            device.aclshmem_signal_wait_until(flag, device.ACLSHMEM_CMP_EQ, 1)
            work(2)

    timed = modelled(kernel[1], shmem.zeros(200_000, np.uint8), shmem.zeros(1, np.int32))
    path = about_file(timed, tmp_path)["critical_path"]
    in_helper = {
        line_of(part["callers"][0]) - line: (part["pes"], part["microseconds"]) for part in path if part["pipe"] == "V"
    }
    assert in_helper == {5: ([0], about(3 * WORK)), 10: ([1], about(2 * WORK))}
    (wait,) = (part for part in path if part["bound"] == "sync")
    assert (wait["pes"], line_of(wait["source"]) - line, wait["microseconds"]) == ([1], 9, about(CACHED_READ))
    assert sum(part["microseconds"] for part in path) == about(timed.microseconds)
    assert f"{3 * WORK:.3f} {3 * WORK / timed.microseconds:.0%} vector core V" in squeezed(timed)


@pytest.mark.pes(2)
def test_a_full_link_is_named_as_the_bound_and_as_the_limit(tmp_path):
    @asc.jit
    def kernel(inbox, data):
        first = asc.get_block_idx() * 8192
        device.aclshmem_uint8_put(inbox + first, data + first, 8192, 1 - device.aclshmem_my_pe())

    timed, busy = modelled(kernel[32], *shmem.zeros((2, 32 * 8192), np.uint8)), 32 * 8192 / LINK
    found = about_file(timed, tmp_path)
    bounds = {part["bound"]: part["microseconds"] for part in found["critical_path"]}
    assert bounds == {"link": about(busy), "launch": LAUNCH, "latency": WRITE}
    assert [(load["launches"], load["link"]) for load in found["kernels"]] == [(2, about(2 * busy))]
    assert f"99% 0% 0% {busy:.3f} link" in squeezed(timed) and "the links are full" in squeezed(timed)


@pytest.mark.pes(3)
@pytest.mark.parametrize(("senders", "advice"), [(1, "the links work one after another"), (2, "the links are full")])
def test_links_that_work_one_after_another_are_told_from_full_ones(senders, advice):
    @asc.jit
    def kernel(inbox, data):
        for peer in range(asc.get_block_idx(), 2, senders):
            device.aclshmem_uint8_put(inbox + peer * 65536, data, 65536, (device.aclshmem_my_pe() + 1 + peer) % 3)

    assert advice in str(modelled(kernel[senders], *shmem.zeros((2, 2 * 65536), np.uint8)))


@pytest.mark.pes(2)
def test_signals_that_queue_behind_data_are_waits_and_those_in_a_row_have_their_own_advice(tmp_path):
    @asc.jit
    def kernel(inbox, data, flags, nbytes, times):
        core, peer = asc.get_block_idx(), 1 - device.aclshmem_my_pe()
        for _ in range(times):
            device.aclshmem_uint8_put_signal(
                inbox + core * nbytes, data, nbytes, flags + core * 16, 1, device.ACLSHMEM_SIGNAL_SET, peer
            )

    inbox, data, flags = *shmem.zeros((2, 4 * 65536), np.uint8), shmem.zeros(64, np.int32)
    timed = modelled(kernel[4], inbox, data, flags, 65536, 1)
    name = "aclshmem_uint8_put_signal (link busy)"
    longest = max(span.end - span.start for span in spans(timed, kind="wait", name=name))
    assert longest == about(3 * 65536 / LINK - WRITE)
    assert [span.end - span.start for span in spans(timed, kind="work", pipe="S")] == [about(WRITE + 4 / LINK)] * 8
    assert name in str(timed) and "signals wait behind the data" in str(timed)
    in_a_row = str(modelled(kernel[1], inbox, data, flags, 256, 8))
    assert "use fewer calls" in in_a_row and "buffer" not in in_a_row and "link busy" not in in_a_row


def test_the_wait_at_a_kernels_end_is_named_so_and_short_copies_ask_for_more_buffers():
    timed = modelled(add_kernel[1], X, X.copy(), X.copy(), 512, 64)
    assert {span.name for span in spans(timed, kind="wait", pipe="S")} == {"end of kernel"}
    assert "use larger tiles, or more buffers" in str(timed)


def test_a_kernels_time_is_also_charged_to_the_hosts_lines_that_led_to_its_launch(tmp_path):
    def layer(times):
        asc.jit(work)[1](times)

    line = sys._getframe().f_lineno
    with trace.region() as timed:
        layer(1)
        layer(3)
    charged = Counter()
    for part in about_file(timed, tmp_path)["critical_path"]:
        charged.update({line_of(source) - line: part["microseconds"] for source in part["callers"]})
    assert [charged[at] for at in (-2, 2, 3)] == list(map(about, [4 * WORK, LAUNCH + WORK, LAUNCH + 3 * WORK]))
    assert "vector core V use more than 1 of the 48 vector cores" in squeezed(timed)


def test_a_kernels_limits_count_its_misses_and_its_vector_work(tmp_path):
    timed = modelled(add_kernel[8], X, X.copy(), X.copy(), 8 * 4096, 4096)
    (load,) = about_file(timed, tmp_path)["kernels"]
    assert load["memory"] == about(24 * (16384 / MEMORY + JUMP))
    assert load["vector"] == about(8 * 16384 / 128 * CYCLE / 48) and load["cube"] == load["link"] == 0


@settings(max_examples=20)
@given(st.integers(1, 60), st.integers(1, 20), st.sampled_from([8, 64, 4096]))
def test_the_critical_path_is_as_long_as_the_run(blocks, tiles, tile):
    timed = modelled(add_kernel[blocks], X, X.copy(), X.copy(), tiles * tile, tile)
    assert sum(part.microseconds for part in timed._ended().critical_path()) == pytest.approx(timed.microseconds)


def test_pyptos_flags_have_pyptos_names():
    @pl.jit
    def kernel():
        with pl.section_vector():
            tile = pl.make_tile(
                pl.TileType(shape=[8, 64], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec), addr=0, size=2048
            )
            pl.expands(tile, 1.0)
            pl.system.sync_src(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)
            pl.system.sync_dst(set_pipe=pl.PipeType.V, wait_pipe=pl.PipeType.MTE3, event_id=0)

    assert {span.name for span in spans(modelled(kernel[1]), kind="wait", pipe="MTE3")} == {"sync_dst V_MTE3"}


def test_a_comparison_follows_lines_that_have_moved_and_leaves_out_what_is_the_same(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, padding, times, more in (("old", "", 4, "asc.relu(ub, ub, 128)"), ("new", "\n\n", 1, "")):
        Path(f"{name}.py").write_text(PROGRAM.format(padding=padding, times=times, more=more))
        modelled(runpy.run_path(f"{name}.py")["kernel"][1]).save(f"{name}.json")
    assert main(["trace", "old.json", "new.json"]) == 0
    out, saved = squeezed(capsys.readouterr().out), 3 * WORK + vector(512)
    assert f"Change: -{saved:.3f} us" in out and "asc.abs" not in out
    assert all(name in out for name in ("% kernel", "% vector core V", "gone old.py:11 asc.relu(ub, ub, 128)"))
    assert "-75% new.py:6 asc.duplicate(ub, 0.0, 8192)" in out and "-75% new.py:12 fill(ub)" in out


def test_a_comparison_follows_a_line_that_was_edited(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, count in (("few", 128), ("many", 4096)):
        Path(f"{name}.py").write_text(PROGRAM.format(padding="", times=1, more=f"asc.relu(ub, ub, {count})"))
        modelled(runpy.run_path(f"{name}.py")["kernel"][1]).save(f"{name}.json")
    assert main(["trace", "few.json", "many.json"]) == 0
    out = squeezed(capsys.readouterr().out)
    assert f"+{vector(16384) / vector(512) - 1:.0%} many.py:11 (edited) asc.relu(ub, ub, 4096)" in out
    assert "few.py:11" not in out


def test_an_edited_line_is_paired_once_and_only_with_the_same_call():
    before = ["mean[8](x)", "copy(a, x, 64)", "copy(b, y, 64)", "add(o, a, b)", "copy(c, z, 64)"]
    after = ["mean[8 + 1](x)", "copy(b, y, 32)", "mul(o, a, b)", "copy(c, z, 64)"]
    edits = {was: now for was, now in edited_lines(before, after).items() if was != now}
    assert edits == {"mean[8](x)": "mean[8 + 1](x)", "copy(b, y, 64)": "copy(b, y, 32)"}


def test_a_file_of_format_1_can_be_compared_with_a_new_one(tmp_path, capsys):
    modelled(add_kernel[1], X, X, X.copy(), 64, 64).save(tmp_path / "new.json")
    assert main(["trace", str(Path(__file__).parents[1] / "released/trace-v1.json"), str(tmp_path / "new.json")]) == 0
    out = squeezed(capsys.readouterr().out)
    assert "The formats differ" in out and "0.703 - -0.703 gone allgather_kernel" in out and "Critical" not in out
