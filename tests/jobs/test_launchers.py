"""A cross-section of tools/launcher_matrix.py, and what `pyshmem run` gives to a program."""

import importlib.util
import os

import pytest
from support.launchers import complaints, run_cell
from support.testing import eventually, processes_with

RUN = ("-m", "pyshmem", "run", "-n", 2)
needs_torch = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")


@pytest.mark.parametrize(
    "cell",
    [
        "mpirun exception during",
        "run exit before",
        "fork exception after",
        "fork kill during",
        "fork deadlock before",
        "shell deadlock after",
        "multiprocessing exit during",
        pytest.param("torchrun exception after", marks=needs_torch),
    ],
)
def test_a_fault_ends_the_job_with_one_explanation(tmp_path, cell):
    outcome = run_cell(tmp_path, *cell.split())
    assert not complaints(outcome, *cell.split()), outcome.output


def test_forked_pes_get_torchruns_variables_their_own_random_numbers_and_no_mpi(mpirun):
    program = """
        import os
        import numpy as np
        import pyshmem as shmem

        me, drawn = shmem.my_pe(), shmem.zeros(2)
        names = "RANK LOCAL_RANK WORLD_SIZE MASTER_ADDR".split()
        assert [os.environ[name] for name in names] == [str(me), str(me), "2", "127.0.0.1"]
        shmem.fcollect(drawn, np.random.random(1))
        assert drawn[0] != drawn[1]
        try:
            from mpi4py import MPI
        except ImportError as error:
            print(error)
    """
    job = mpirun(None, *RUN, "--launcher", "fork", "--compat", mpirun.write(program))
    assert job.returncode == 0 and job.stdout.count("leave out --launcher fork") == 2, job.stderr


@pytest.mark.parametrize("keeper", ["pass", "os.kept = plain, noted, scratch"])
def test_a_forked_pe_closes_and_finalises_what_its_program_leaves_open(mpirun, tmp_path, keeper):
    program = f"""
        import os, sys, tempfile
        import pyshmem as shmem

        class Noted:
            def __del__(self, write=os.write):
                write(1, b"finalised\\n")

        name = f"{{sys.argv[1]}}/{{shmem.my_pe()}}"
        plain, noted, scratch = open(name, "w"), Noted(), tempfile.NamedTemporaryFile(dir=sys.argv[1])
        plain.write("plain")
        {keeper}
    """
    (folder := tmp_path / "written").mkdir()
    job = mpirun(None, *RUN, "--launcher", "fork", mpirun.write(program), folder)
    assert (job.returncode, job.stdout, job.stderr) == (0, "finalised\n" * 2, "")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"0": "plain", "1": "plain"}


def test_a_forked_pe_keeps_its_modules_when_its_exit_handlers_are_cleared(mpirun):
    code = "import atexit, sys; atexit._clear(); assert 'numpy' in sys.modules"
    job = mpirun(None, *RUN, "--launcher", "fork", "-c", code)
    assert (job.returncode, job.stderr) == (0, "")


def test_run_ends_what_the_ranks_leave_running_even_without_standard_streams(mpirun):
    mark = f"LEFT_BY={os.urandom(8).hex()}"
    code = "import subprocess; subprocess.Popen(['sleep', '3600'], start_new_session=True)"
    job = mpirun(None, *RUN, "-c", code, env=dict([mark.split("=")]), preexec_fn=lambda: os.closerange(0, 2))
    assert (job.returncode, job.stderr) == (0, "") and not processes_with(mark)


def test_ranks_end_when_a_bare_mpirun_is_killed(mpirun):
    mark = f"LEFT_BY={os.urandom(8).hex()}"
    code = "import time, pyshmem; pyshmem.barrier_all(); print('running', flush=True); time.sleep(3600)"
    with mpirun.start(2, "-c", code, env=dict([mark.split("=")])) as started:
        assert started.stdout.readline().startswith("running")
        started.kill()
        assert eventually(lambda: not processes_with(mark))
