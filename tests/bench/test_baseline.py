import json
from pathlib import Path

import pytest
from support.bench import QUICK, rows_of

import pyshmem as shmem
from pyshmem import cli
from pyshmem.bench.__main__ import main

RELEASED = Path(__file__).parents[1] / "released"
RING = ["allgather", "--kernel", "ring", "-b", "1K", "-e", "2K", *QUICK]


def store(edit, folder):
    """Run the ring, and save its result as `edit` has changed it."""
    assert main([*RING, "--json", "old.json"]) == 0
    document = json.loads((folder / "old.json").read_text())
    edit(document)
    (folder / "old.json").write_text(json.dumps(document, indent=1), "utf-8-sig", newline="\r\n")


@pytest.mark.parametrize(("limit", "status", "verdict"), [("24", 3, "over 24% in 1 row"), ("26%", 0, "at most 26% OK")])
def test_a_modelled_slowdown_fails_the_run_and_a_slower_cpu_does_not(limit, status, verdict, empty_folder, capsys):
    def speed_up(document):
        document["results"][0]["time_us"] /= 1000
        document["results"][1]["npu_estimate"]["time_us"] /= 1.25

    store(speed_up, empty_folder)
    capsys.readouterr()
    assert main([*RING, "--baseline", "old.json", "--max-slowdown", limit, "--json", "new.json"]) == status
    out = capsys.readouterr().out
    assert [row[-1] for row in rows_of(out)] == ["+0.0", "+25.0"] and float(rows_of(out)[0][-3]) > 100
    assert verdict in out and "+11.8% geometric mean, +25.0% worst, over 2 of 2 rows" in out
    assert (empty_folder / "new.json").exists() and "The baseline" not in out


def test_a_row_that_the_baseline_lacks_is_shown_and_not_judged(empty_folder, capsys):
    store(lambda document: document["results"].pop(), empty_folder)
    capsys.readouterr()
    assert main([*RING, "--kernel", "ring", "--cores", "4", "--baseline", "old.json", "--max-slowdown", "900"]) == 0
    out = capsys.readouterr().out
    assert rows_of(out)[1][-4:] == ["-"] * 4 and "over 1 of 2 rows" in out and "The baseline had cores 8." in out


@pytest.mark.pes(2, check=False)
@pytest.mark.parametrize(
    ("file", "arguments", "words"),
    [
        ("bench-v1.json", "allgather -e 64", "CPU time change"),
        ("bench-kernel-v1.json", "-b 1K -e 1K --kernel one_shot", "another version of the cost model"),
    ],
)
def test_the_released_results_serve_as_baselines(file, arguments, words, capsys):
    me = shmem.my_pe()
    assert main([*arguments.split(), *QUICK, "--baseline", str(RELEASED / file)]) == 0
    assert me or words in capsys.readouterr().out


GOOD = (RELEASED / "bench-kernel-v1.json").read_text()


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (None, "", "No such file"),
        (GOOD[:100], "", "not valid JSON"),
        ("[]", "", "not a result of pyshmem bench"),
        ('{"traceEvents": []}', "", "'version' is missing"),
        (GOOD.replace('"version": 1', '"version": 7'), "", "format version 7"),
        (GOOD.replace("9.470357", "NaN"), "", "nan is not a valid time"),
        (GOOD, "allgather", "is of 'allreduce' on 2 PEs, but this run is of 'allgather' on 2 PEs"),
        (GOOD, "-d half", "has none of this run's rows"),
        (GOOD, "--json ./old.json", "--baseline and --json name the same file"),
        (GOOD, "--max-slowdown 5", "needs --kernel and --baseline"),
        ((RELEASED / "bench-v1.json").read_text(), "allgather --kernel ring --max-slowdown 5", "has none"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_baseline_that_cannot_serve_is_refused_before_any_pe_starts(content, arguments, words, empty_folder, capsys):
    if content is not None:
        (empty_folder / "old.json").write_text(content)
    assert cli.main(["bench", *arguments.split(), "-n", "2", "--baseline", "old.json"]) == 2
    assert words in capsys.readouterr().err
