"""The find_races example."""

import pytest


@pytest.mark.parametrize(("n", "seed"), [(None, ""), (3, "1")])
def test_the_missing_barrier_is_found_and_the_mended_program_is_clean(mpirun, n, seed):
    job = mpirun(n, "-m", "pyshmem.examples.find_races", env={"PYSHMEM_SEED": seed})
    assert job.returncode == 0, job.stdout + job.stderr
    assert "signals[:] = 0" in job.stdout
    assert "aclshmem_int32_put_signal" in job.stdout
    assert job.stdout.endswith("With the barrier: nothing found\n")
