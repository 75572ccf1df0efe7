"""pytest itself under mpirun."""

from pathlib import Path

from support.testing import LEAN

HERE = Path(__file__).parent
PYTEST = ["-m", "pytest", "-p", "pytest_mpi", "-p", "no:cacheprovider", "--with-mpi", "-q", "-rs"]


def test_this_suites_mpi_and_pes_tests_pass_on_every_rank(mpirun):
    run = mpirun(3, *PYTEST, HERE / "test_with_mpi.py", HERE / "test_marker.py", env=LEAN)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count(" passed") == 3
    assert "skipped" not in run.stdout


def test_one_ranks_failure_is_one_failed_test_on_every_rank_and_the_next_runs(mpirun):
    source = """
        import os
        import pytest
        import pyshmem as shmem
        from mpi4py import MPI

        @pytest.mark.mpi
        def test_before_any_init():
            assert MPI.COMM_WORLD.rank != 1, "early"
            shmem.barrier_all()

        WAYS = [pytest.param(0, marks=pytest.mark.mpi), pytest.param(1, marks=pytest.mark.pes(2))]

        @pytest.mark.parametrize("way", WAYS)
        class TestBothWays:
            def test_raises(self, way):
                if shmem.my_pe() == 0:
                    raise ValueError("only PE 0")
                shmem.barrier_all()

            def test_hangs(self, way):
                if shmem.my_pe() == 0:
                    shmem.barrier_all()

            def test_next(self, way):
                shmem.barrier_all()
                assert shmem.n_pes() == 3 - way

        @pytest.mark.pes(4)
        def test_too_many():
            pass
    """
    run = mpirun(3, *PYTEST, "--tb=line", mpirun.write(source, "test_it.py"), env=LEAN)
    assert run.returncode == 1
    assert run.stdout.count("5 failed, 2 passed, 1 skipped") == 3, run.stdout + run.stderr
    for words in ("early", "only PE 0", "Deadlock", "it needs 4 PEs, but mpirun started 3 ranks"):
        assert words in run.stdout
    assert "PeerFailed" not in run.stdout
