import json
import re
import sys
from pathlib import Path

import pytest
from support.bench import QUICK, rows_of
from support.collectives import ALGORITHMS

import pyshmem as shmem
from pyshmem.bench.__main__ import main
from pyshmem.session import this_pe

LAUNCH_US, LINK_GB_PER_S = 6.47, 20  # of the 910B, from the table in docs/timeline.md
MINE = """
import pyshmem as shmem
from pyshmem import ops
from pyshmem.device import asc, pypto
from pyshmem.session import this_pe

SIZE = 4
traced = []

def total(target, source):
    traced.append(bool(this_pe().door.observers))
    ops.allreduce(target, source)

def any_op(target, source, op, workspace):
    ops.allreduce(target, source, op, workspace=workspace)

def spread(target, source, root):
    shmem.broadcast(target, source, root)

def short(target, source):
    ops.allreduce(target[:-3], source[:-3])

@pypto.jit()
def idle():
    pass

def on_the_950(target, source):
    idle[None, 1]()
    target[:] = source

def three(target, source, count):
    pass

@asc.jit
def kernel(target, source):
    pass
"""


@pytest.fixture
def folder(empty_folder):
    (empty_folder / "mine.py").write_text(MINE)
    (empty_folder / "broken.py").write_text("import numpy\nimport absent\n")
    return empty_folder


@pytest.mark.pes(3, check=False)
@pytest.mark.parametrize(("collective", "algorithm"), ALGORITHMS)
def test_each_algorithm_shows_its_estimate_beside_its_cpu_time(collective, algorithm, tmp_path, capsys):
    me, saved = shmem.my_pe(), tmp_path / "result.json"
    sweep = ["-b", "12", "-e", "768K", "-f", "65536", "--cores", "2", "--json", str(saved)]
    assert main([collective, "--kernel", algorithm.replace("_", "-"), *sweep, *QUICK]) == 0
    output = capsys.readouterr().out
    if me == 0:
        document = json.loads(saved.read_text())
        assert document["kernel"] == {"name": algorithm, "cores": 2, "chip": "910B1"}
        assert "CPU times" in output and "estimates, not measurements" in output and "0 OK" in output
        assert [row["size"] for row in document["results"]] == [12, 768 << 10]
        for printed, row in zip(rows_of(output), document["results"], strict=True):
            estimate = row["npu_estimate"]
            least = LAUNCH_US + row["size"] / 3 / LINK_GB_PER_S / 1000  # a third of it crosses one link
            assert least < estimate["time_us"] < 10 * least
            assert estimate["algbw"] == pytest.approx(row["size"] / estimate["time_us"] / 1000)
            assert estimate["busbw"] / estimate["algbw"] == pytest.approx(row["busbw"] / row["algbw"])
            assert list(map(float, printed[7:])) == pytest.approx([estimate["time_us"], estimate["busbw"]], abs=0.01)


def test_all_dtypes_are_those_that_the_kernel_reduces(capsys):
    assert main(["--kernel", "one_shot", "-b", "64", "-e", "64", "-d", "all", *QUICK]) == 0
    assert [row[2] for row in rows_of(capsys.readouterr().out)] == ["int16", "int32", "float16", "bfloat16", "float32"]


@pytest.mark.pes(2, check=False)
@pytest.mark.parametrize(
    "arguments", ["--kernel mine:any_op -o all --compare mpi", "broadcast -r 1 --kernel ./mine.py:spread"]
)
def test_your_own_function_gets_the_parameters_that_it_names(arguments, folder):
    assert main([*arguments.split(), "-b", "1K", "-e", "1K", *QUICK]) == 0


def test_only_the_modelled_call_is_traced(folder):
    assert not this_pe().door.observers
    assert main(["--kernel", "mine:total", "-b", "8", "-e", "8", "--iters", "3", "--repeats", "2", "-w", "1"]) == 0
    assert sys.modules["mine"].traced == [False] * (1 + 6 + 1) + [True]


def test_the_header_names_the_chip_that_the_kernel_implies(folder, capsys):
    assert main(["--kernel", "mine:on_the_950", "-b", "8", "-e", "8", "--json", "out.json", *QUICK]) == 0
    assert "vector cores on the 950" in capsys.readouterr().out
    assert json.loads((folder / "out.json").read_text())["kernel"]["chip"].startswith("950")


def test_a_wrong_kernel_fails_the_run(folder, capsys):
    assert main(["--kernel", "mine:short", "-b", "64", "-e", "64", *QUICK]) == 1
    assert "3 FAILED" in capsys.readouterr().out


@pytest.mark.pes(2, check=False, trace_limit="64K")
def test_a_call_too_long_to_model_still_has_its_cpu_time(capsys):
    me = shmem.my_pe()
    assert main(["--kernel", "one_shot", "-b", "32M", "-e", "32M", "-d", "half", *QUICK]) == 0
    assert [row[6:] for row in rows_of(capsys.readouterr().out)] == ([] if me else [["0", "-", "-"]])


def test_the_plot_labels_the_estimate(folder):
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert main(["allgather", "--kernel", "ring", "-e", "16", "--plot", "out.svg", *QUICK]) == 0
    picture = (folder / "out.svg").read_text()
    assert "CPU, measured" in picture and "NPU (910B1), estimated" in picture


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("allgather --kernel tree", "give push, pull, ring, or your own as module:function"),
        ("broadcast --kernel ring", "no broadcast kernel named 'ring'"),
        ("barrier --kernel mine:total", "not for barrier"),
        ("--kernel one_shot -d double", "int32, not float64"),
        ("--kernel one_shot --cores 49", "from 1 to 48"),
        ("--cores 4", "--cores needs --kernel"),
        ("--kernel mine:", "neither module:function"),
        ("--kernel nowhere:total", "No module named 'nowhere'"),
        ("--kernel nowhere.py:total", "No such file"),
        ("--kernel broken:total", "No module named 'absent', at broken.py:2"),
        ("--kernel mine:totl", "its functions are: total, any_op"),
        ("--kernel mine:SIZE", "is of type int"),
        ("--kernel mine:kernel", "needs a host function, but mine:kernel is a kernel"),
        ("--kernel mine:three", "missing a required argument: 'count'"),
        ("--kernel mine:total -o max", "unexpected keyword argument 'op'"),
        ("--kernel mine:total --cores 2", "unexpected keyword argument 'workspace'"),
    ],
)
def test_what_cannot_work_is_refused_before_the_sweep(arguments, words, folder, capsys):
    assert main(arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == "" and words in output.err


def test_tracing_the_job_is_refused(folder, capsys):
    shmem.init(trace="run.json")
    assert main(["--kernel", "one_shot"]) == 2
    assert "with tracing off" in capsys.readouterr().err


def test_the_manuals_kernel_runs_from_the_current_directory(mpirun):
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text().partition("### Device kernels")[2]
    mpirun.write(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], "mine.py")
    sweep = ["-b", "8K", "-e", "8K", *QUICK]
    result = mpirun(None, "-m", "pyshmem", "bench", "allgather", "-n", "2", "--kernel", "mine:gather", *sweep)
    assert (result.returncode, result.stderr) == (0, "")
    assert [row[:3] + row[6:7] for row in rows_of(result.stdout)] == [["8192", "1024", "float32", "0"]]
