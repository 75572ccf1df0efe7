import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.trace import LAUNCH, READ, copy_out, fetch, modelled, vector

from pyshmem.base.settings import read_settings
from pyshmem.cli import main
from pyshmem.device import asc
from pyshmem.errors import SettingsError, SetupError
from pyshmem.examples import vector_add
from pyshmem.timeline.costs import CONSTANTS
from pyshmem.trace._comparison import comparison
from pyshmem.trace._reading import parse
from pyshmem.trace._summary import summary

X = np.ones(2048, np.float32)
RING = """
    import sys
    import numpy as np
    import pyshmem as shmem
    from pyshmem import device
    from pyshmem.device import asc

    @asc.jit
    def ring(inbox, mine, flag, wanted):
        right = (device.aclshmem_my_pe() + 1) % device.aclshmem_n_pes()
        device.aclshmem_int32_put_signal(inbox, mine, 64, flag, 1, device.ACLSHMEM_SIGNAL_SET, right)
        device.aclshmem_signal_wait_until(flag, device.ACLSHMEM_CMP_EQ, wanted)

    inbox, flag = shmem.zeros(64, np.int32), shmem.zeros(1, np.int32)
    ring[1](inbox, np.ones(64, np.int32), flag, 2 if "hang" in sys.argv else 1)
    shmem.barrier_all()
    assert "fail" not in sys.argv or shmem.my_pe() != 1
    shmem.barrier_all()
"""
ADD = """
    import numpy as np
    from pyshmem.examples.vector_add import add_kernel
    x = np.ones(128 * {tiles}, np.float32)
    add_kernel[2](x, x, x.copy(), x.size, 128)
"""


def events(path, phase, **wanted):
    found = json.loads(path.read_text())["traceEvents"]
    return [event for event in found if event["ph"] == phase and wanted.items() <= event.items()]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "add.json"
    modelled(vector_add.add_kernel[1], X, X.copy(), X.copy(), 1024, 1024).save(path)
    return path


def test_a_job_writes_one_file_with_its_pes_pipes_lines_and_arrows(mpirun, tmp_path, capsys):
    job = mpirun(None, "-m", "pyshmem", "run", "-n", 3, "--trace", "run.json", mpirun.write(RING))
    assert (job.returncode, job.stderr) == (0, "")
    path = tmp_path / "run.json"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["program.py", "run.json"]
    assert [event["args"]["name"] for event in events(path, "M", name="process_name")] == ["PE 0", "PE 1", "PE 2"]
    threads = [event["args"]["name"] for event in events(path, "M", name="thread_name", pid=2)]
    assert threads == ["host", "link to PE 0", "vector core 0 / S", "vector core 0 / MTE3"]
    tails = {event["id"]: event for event in events(path, "s")}
    assert sorted((tails[head["id"]]["pid"], head["pid"]) for head in events(path, "f")) == [(0, 1), (1, 2), (2, 0)]
    for head in events(path, "f"):
        (wait,) = events(path, "X", tid=head["tid"], name="aclshmem_signal_wait_until")
        assert wait["ts"] <= head["ts"] < wait["ts"] + wait["dur"] and wait["args"]["source"] == "program.py:11"
        assert events(path, "X", tid=tails[head["id"]]["tid"], ts=tails[head["id"]]["ts"], cat="work")
    assert main(["trace", str(path)]) == 0
    assert "PE 2 -> PE 0    260" in capsys.readouterr().out

    again = mpirun(3, "program.py", env={"PYSHMEM_TRACE": "again.json", "PYSHMEM_SEED": "5"})
    assert again.returncode == 0 and (tmp_path / "again.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("hosts", ["1", "2"])
def test_a_hang_still_leaves_a_timeline_that_shows_the_waits(mpirun, tmp_path, capsys, hosts):
    job = mpirun.program(2, RING, "hang", env={"PYSHMEM_TRACE": "run.json", "PYSHMEM_HOSTS": hosts})
    assert job.returncode != 0 and "deadlock" in job.stderr
    stuck = events(tmp_path / "run.json", "X", cat="stuck", name="waits in aclshmem_signal_wait_until")
    assert [(event["pid"], event["args"]["source"]) for event in stuck] == [(0, "program.py:11"), (1, "program.py:11")]
    assert main(["trace", str(tmp_path / "run.json")]) == 0
    assert "Waits that never ended" in capsys.readouterr().out


def test_one_pes_exception_still_leaves_every_pes_timeline(mpirun, tmp_path):
    assert mpirun.program(3, RING, "fail", env={"PYSHMEM_TRACE": "run.json"}).returncode != 0
    assert [event["pid"] for event in events(tmp_path / "run.json", "X", cat="kernel")] == [0, 1, 2]
    assert "AssertionError was raised" in events(tmp_path / "run.json", "i")[0]["name"]


@pytest.mark.parametrize("ending", ["pass", "raise ValueError"])
def test_a_program_with_only_kernels_writes_its_timeline(mpirun, tmp_path, ending):
    mpirun.program(None, ADD.format(tiles=6) + f"    {ending}", env={"PYSHMEM_TRACE": "run.json"})
    names = Counter(event["name"] for event in events(tmp_path / "run.json", "X", cat="work"))
    assert names == {"data_copy": 18, "add": 6}


def test_a_long_run_is_cut_at_the_limit_and_says_so(mpirun, tmp_path, capsys):
    settings = {"PYSHMEM_TRACE": "run.json", "PYSHMEM_TRACE_LIMIT": "64K"}
    job = mpirun.program(None, ADD.format(tiles=1000), env=settings)
    assert job.returncode == 0 and "Truncated" in job.stderr and "PYSHMEM_TRACE_LIMIT" in job.stderr
    assert 32 << 10 < (tmp_path / "run.json").stat().st_size <= 64 << 10
    assert main(["trace", str(tmp_path / "run.json")]) == 0
    assert "Truncated" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"trace": "missing/run.json"}, "there is no folder"),
        ({"trace": "."}, "not a regular file"),
        ({"trace": "1"}, "must name the file"),
        ({"trace": "program.py"}, "must name the file"),
        ({"trace_limit": "1K"}, "from 64K to 1G"),
    ],
)
def test_a_bad_setting_is_refused_before_the_run(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        read_settings(settings)


def test_a_region_says_why_it_cannot_be_saved(tmp_path):
    with pytest.raises(SetupError, match="there is no folder"):
        modelled(bool).save(tmp_path / "missing" / "run.json")


def test_the_summary_gives_pipe_use_and_waits_by_line(saved, capsys):
    assert main(["trace", str(saved)]) == 0
    out = " ".join(capsys.readouterr().out.split())
    loads = READ + 2 * fetch(4096)
    kernel = loads + vector(4096) + copy_out(4096)
    assert f"{LAUNCH + kernel:.3f} us of modelled time" in out and "not measurements" in out
    assert f"vector core MTE2 1 2 {loads:.3f} {loads / kernel:.0%}" in out
    assert "wait_flag MTE2_V" in out and "x_local, y_local, z_local = x_queue.deque(" in out


@pytest.mark.parametrize("window", [[], ["--between", "6", "7"], ["--between", "100", "200"]])
def test_plot_draws_a_picture(saved, tmp_path, window):
    pytest.importorskip("matplotlib")
    assert main(["trace", str(saved), "--plot", str(tmp_path / "run.png"), *window]) == 0
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_plot_draws_only_the_tracks_that_are_asked_for(saved, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    plot = ["trace", str(saved), "--plot", str(tmp_path / "run.svg"), "--tracks"]
    assert main([*plot, "core 0 MTE2", "V"]) == 0
    names = re.findall(r"<!-- PE 0  (.*) -->", (tmp_path / "run.svg").read_text())
    assert names == ["vector core 0  MTE2", "vector core 0  V"]
    assert main([*plot, "MTE"]) == 2
    assert "no track's name holds 'MTE'" in capsys.readouterr().err


def test_a_kernels_name_stays_text(tmp_path, capsys):
    pytest.importorskip("matplotlib")

    def kernel():
        pass

    kernel.__name__ = name = '$\\nope{$ "\x01\x02\x1b[2J %s 核'
    modelled(asc.jit(kernel)[1]).save(path := tmp_path / "run.json")
    assert [event["name"] for event in events(path, "X")] == [name]
    assert main(["trace", str(path), "--plot", str(tmp_path / "run.svg")]) == 0
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: text[: len(text) // 2], "truncated or damaged"),
        (lambda text: "PK\x03\x04", "not valid JSON"),
        (lambda text: "[" * 100000, "not valid JSON"),
        (lambda text: '{"traceEvents": []}', "not a pyshmem timeline"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "format version 3"),
        (lambda text: text.replace('"dur":', '"dur":-'), "is not a valid time"),
        (lambda text: text.replace('"cat"', '"dog"'), "'cat' is missing"),
    ],
)
def test_a_bad_file_gets_a_clear_error(saved, tmp_path, capsys, change, cause):
    (tmp_path / "bad.json").write_text(change(saved.read_text()))
    assert main(["trace", str(tmp_path / "bad.json")]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.json"], "No such file"),
        (["."], "not a regular file"),
        (["run.json", "--plot", "run.txt"], "ends in .png"),
        (["run.json", "--between", "2", "1"], "the earlier first"),
        (["run.json", "other.json", "--plot", "run.png"], "draws one timeline"),
        (["run.json", "--top", "0"], "at least 1"),
        (["run.json", "--tracks", "link"], "there is no --plot"),
    ],
)
def test_bad_arguments_get_a_clear_error(capsys, arguments, cause):
    assert main(["trace", *arguments]) == 2
    assert cause in capsys.readouterr().err


@given(st.data(), st.sampled_from([None, -1, 1e400, 10**30, "x", [], {}, [[]], True]))
def test_any_one_wrong_value_is_refused_or_harmless(saved, data, value):
    node = document = json.loads(saved.read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    node[key] = value
    try:
        found = parse(json.dumps(document).encode())
    except ValueError as error:
        assert str(error).startswith("it ")
    else:
        assert "modelled time" in summary(found) and "no change" in comparison(found, found)


def test_the_manual_gives_every_constant_with_its_source():
    page = (Path(__file__).parents[2] / "docs" / "timeline.md").read_text()
    rows = [
        f"| {name} | {each.A2:g} | {each.A3:g} | {each.A5:g} | {each.unit} | {each.meaning} | {each.source} |"
        for name, each in CONSTANTS.items()
    ]
    assert [row for row in rows if row not in page] == []
