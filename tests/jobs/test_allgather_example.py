import json

import pytest

EXAMPLE = ("-m", "pyshmem.examples.allgather")


def listed(values):
    return "[" + "".join(f"{value}, " for value in values) + "]"


@pytest.mark.parametrize("n", [None, 1, 2, 3, 8])
def test_every_rank_prints_its_lines_whole_and_in_order(mpirun, n):
    ranks, expected = range(n or 1), []
    for rank in ranks:
        expected += [
            f"Rank-{rank} mask: {listed(int(peer == rank) for peer in ranks)}",
            f"Rank-{rank} signals: {listed(int(peer != rank) for peer in ranks)}",
            f"Rank-{rank} data: {listed(peer + 10 for peer in ranks for _ in range(16))}",
        ]
    job = mpirun(n, *EXAMPLE)
    assert (job.returncode, job.stderr) == (0, "")
    assert job.stdout.splitlines() == [*expected, "[SUCCESS] Result Correct!"]


def test_a_large_size_with_a_rank_table_prints_abridged_lines(mpirun, tmp_path):
    devices = [{"device_id": str(rank), "rank_id": str(rank)} for rank in range(3)]
    (tmp_path / "t.json").write_text(json.dumps({"server_list": [{"server_id": "a", "device": devices}]}), "utf-16")
    job = mpirun(3, *EXAMPLE, "--size", 1_000_001, "--rank-table", "t.json")
    assert job.stdout.endswith("12, ]\n[SUCCESS] Result Correct!\n") and "..." in job.stdout and len(job.stdout) < 2000


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["--size", "0"], {}, "is not a whole number"),
        (["--rank-table", "none.json"], {}, "none.json: it cannot be read"),
        ([], {"SYMMETRIC_SIZE": "20kk"}, "SYMMETRIC_SIZE is '20kk'"),
        ([], {"SYMMETRIC_SIZE": "3M"}, "raise SYMMETRIC_SIZE"),
    ],
)
def test_bad_input_is_explained_once(mpirun, arguments, env, message):
    job = mpirun(3, *EXAMPLE, *arguments, env=env)
    assert job.returncode != 0 and job.stderr.count(message) == 1 and "SUCCESS" not in job.stdout


def test_one_wrong_element_on_one_pe_fails_the_job(mpirun):
    job = mpirun.program(
        2,
        """
        import sys
        import pyshmem
        from pyshmem.examples import allgather

        def spoil(source, count, download=allgather.download):
            values = download(source, count)
            if count == 32 and pyshmem.my_pe() == 1:
                values[15] = -1
            return values

        allgather.download = spoil
        sys.exit(allgather.main())
        """,
    )
    assert job.returncode == 1 and "SUCCESS" not in job.stdout
    assert "Data of rank 1 from 0: -1 != 10 at element 15" in job.stdout
