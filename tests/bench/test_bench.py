import argparse
import json
import os
import pty
import re
from contextlib import suppress

import pytest

import pyshmem as shmem
from pyshmem import bench
from pyshmem.bench.__main__ import main
from pyshmem.errors import InvalidArgument

QUICK = ["--iters", "2", "--repeats", "1", "-w", "0"]


def rows_of(output):
    return [line.split() for line in output.splitlines() if not line.startswith("#")]


@pytest.mark.pes(3)
@pytest.mark.parametrize(
    ("collective", "sizes", "counts", "factor"),
    [
        ("allreduce", [1024, 65536], [256, 16384], 4 / 3),
        ("allgather", [1020, 65532], [85, 5461], 2 / 3),
        ("reduce_scatter", [1020, 65532], [85, 5461], 2 / 3),
        ("alltoall", [1020, 65532], [85, 5461], 2 / 3),
        ("broadcast", [1024, 65536], [256, 16384], 1),
        ("put", [1024, 65536], [256, 16384], 1),
        ("get", [1024, 65536], [256, 16384], 1),
        ("signal", [1024, 65536], [256, 16384], 1),
        ("barrier", [0], [0], 1),
    ],
)
def test_each_collective_is_timed_and_verified_beside_mpi(collective, sizes, counts, factor, tmp_path, capsys):
    me, saved = shmem.my_pe(), tmp_path / "result.json"
    sweep = ["-b", "1K", "-e", "64K", "-f", "64", "-r", "1"]
    assert main([collective, *sweep, *QUICK, "--compare", "mpi", "--json", str(saved)]) == 0
    output = capsys.readouterr().out
    if me:
        assert output == ""
        return
    document = json.loads(saved.read_text())
    assert (document["version"], document["collective"], document["n_pes"]) == (1, collective, 3)
    assert "CPU times" in output and "Wrong elements    : 0 OK" in output
    for printed, row, size, count in zip(rows_of(output), document["results"], sizes, counts, strict=True):
        assert (row["size"], row["count"], row["wrong"], row["mpi"]["wrong"], row["iters"]) == (size, count, 0, 0, 2)
        assert row["algbw"] == pytest.approx(size / row["time_us"] / 1000)
        assert row["busbw"] == pytest.approx(row["algbw"] * factor)
        assert row["speedup"] == pytest.approx(row["mpi"]["time_us"] / row["time_us"])
        figures = [size, count, row["time_us"], row["algbw"], row["busbw"], 0]
        assert [float(cell) for cell in printed[:2] + printed[3:7]] == pytest.approx(figures, abs=1e-3)


@pytest.mark.pes(2)
def test_every_type_and_reduction_verifies(capsys):
    me = shmem.my_pe()
    assert main(["all_reduce", "-b", "4K", "-e", "4K", "-d", "all", "-o", "all", *QUICK]) == 0
    assert [row[-1] for row in rows_of(capsys.readouterr().out)] == ["0"] * (0 if me else 12 * 4)


def test_wrong_elements_are_counted_and_fail_the_run(monkeypatch, capsys):
    real = shmem.allgather
    monkeypatch.setattr(shmem, "allgather", lambda target, source: real(target, source, size=source.size - 3))
    assert main(["allgather", "-b", "64", "-e", "64", *QUICK]) == 1
    output = capsys.readouterr().out
    assert rows_of(output)[0][-1] == "3" and "3 FAILED" in output


@pytest.mark.parametrize("collective", ["allreduce", "barrier"])
def test_a_plot_is_a_picture(collective, tmp_path):
    pytest.importorskip("matplotlib")
    assert main([collective, "-b", "0", "-e", "16", "--plot", str(tmp_path / "out.png"), *QUICK]) == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert os.listdir(tmp_path) == ["out.png"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-b 2M -e 1M", "more than -e"),
        ("-f 1", "-f must be at least 2"),
        ("-r 1", "-r must be a PE"),
        ("-n 4", "this job has 1"),
        ("ping-pong", "needs two PEs"),
        ("-e 1T", "SYMMETRIC_SIZE"),
        ("--json missing/out.json", "there is no folder"),
        ("--json .", "not a regular file"),
        ("--plot out.txt", "ends in .png"),
        ("--plot out.png --json out.png", "the same file"),
    ],
)
def test_what_cannot_work_is_refused_before_the_sweep(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == "" and words in output.err


@pytest.mark.parametrize("arguments", ["gather", "-b 20kk", "-d complex", "-o avg", "--iters 0", "-f 1.5", "-w -1"])
def test_a_bad_value_is_named(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert f"{arguments.split()[-1]!r} is not" in capsys.readouterr().err


def test_a_launcher_can_check_the_options_before_it_starts_any_pe():
    parser = argparse.ArgumentParser()
    bench.add_arguments(parser)
    options = parser.parse_args(["broadcast", "-r", "3"])
    bench.check(options, 4)
    with pytest.raises(InvalidArgument, match="from 0 to 2"):
        bench.check(options, 3)


def test_under_mpirun_a_pipe_gets_only_the_table(mpirun):
    result = mpirun(2, "-m", "pyshmem.bench", "-e", "16", "-d", "half", "--repeats", "1")
    assert (result.returncode, result.stderr) == (0, "")
    assert [row[:3] for row in rows_of(result.stdout)] == [["8", "4", "float16"], ["16", "8", "float16"]]
    assert "\x1b" not in result.stdout


def test_a_terminal_shows_progress(mpirun):
    screen, terminal = pty.openpty()
    job = mpirun.start(2, "-m", "pyshmem.bench", "-e", "16", *QUICK, stdout=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    assert mpirun.finish(job).returncode == 0
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while chunk := reader.read(4096):
            shown += chunk
    assert re.findall(rb"\] (\d/2) allreduce of \d+ bytes\r*\n\x1b\[1A", shown) == [b"1/2", b"2/2"]


@pytest.mark.parametrize(("spelling", "dtype"), [("fp16", "float16"), ("bf16", "bfloat16")])
def test_a_dtype_may_be_spelled_as_the_vendors_tools_do(spelling, dtype):
    parser = argparse.ArgumentParser()
    bench.add_arguments(parser)
    assert parser.parse_args(["-d", spelling]) == parser.parse_args(["-d", dtype])
