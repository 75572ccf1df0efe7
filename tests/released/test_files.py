"""The files that the last release wrote still open, and scripts that read them can read today's."""

import json
from collections import Counter
from pathlib import Path

import pytest

import pyshmem as shmem
from pyshmem import cli
from pyshmem.bench.__main__ import main as bench
from pyshmem.trace._reading import read

HERE = Path(__file__).parent
TRACE = HERE / "trace-v1.json"


def test_the_stored_trace_is_summed_up_as_it_was(capsys):
    assert cli.main(["trace", str(TRACE), "--top", "1000"]) == 0
    assert capsys.readouterr().out == (HERE / "trace-v1.txt").read_text()


def test_nothing_in_the_stored_trace_is_dropped():
    document, trace = json.loads(TRACE.read_text()), read(str(TRACE))
    events = document["traceEvents"]
    stored = Counter((each["cat"], each["name"], each["ts"]) for each in events if each["ph"] == "X")
    assert Counter((span.kind, span.name, span.start) for span in trace.spans) == stored
    assert len(trace.arrows) == sum(each["ph"] == "f" for each in events) > 0
    assert len(trace.tracks) == sum(each["name"] == "thread_name" for each in events)
    assert trace.sources == document["otherData"]["sources"]


def test_the_stored_trace_can_be_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    assert cli.main(["trace", str(TRACE), "--plot", str(tmp_path / "out.png")]) == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def leaves(value, path=""):
    """The type at each place in a JSON document."""
    if not isinstance(value, dict | list):
        return {(path, type(value).__name__)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, part in parts for leaf in leaves(part, f"{path}/{key}")}


def what_was_measured(document):
    rows = [[row[key] for key in ("size", "count", "type", "op", "wrong")] for row in document["results"]]
    return [document[key] for key in ("version", "collective", "n_pes", "kernel")], rows


@pytest.mark.pes(2, check=0)
@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("bench-v1.json", "allgather -e 64"),
        ("bench-kernel-v1.json", "allreduce -b 1K -e 1K --iters 1 --kernel one_shot"),
    ],
)
def test_a_benchmark_result_has_the_keys_and_types_of_the_stored_one(file, arguments, tmp_path):
    me, saved = shmem.my_pe(), tmp_path / file
    assert bench([*arguments.split(), "--repeats", "1", "--compare", "mpi", "--json", str(saved)]) == 0
    if me == 0:
        stored, new = json.loads((HERE / file).read_text()), json.loads(saved.read_text())
        assert leaves(stored) - leaves(new) == set()
        assert what_was_measured(new) == what_was_measured(stored)
