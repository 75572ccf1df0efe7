"""A machine or an installation that cannot run the job gets a message that says what to do."""

import resource
import shutil
from pathlib import Path

import pytest

import pyshmem

INIT = "import pyshmem; pyshmem.init()"
SOURCES = Path(pyshmem.__file__).parent


def test_importing_and_a_plain_kernel_start_nothing(mpirun):
    job = mpirun.program(
        2,
        """
        import sys, threading
        import pyshmem
        assert "numpy" not in sys.modules
        from pyshmem.device import asc
        asc.jit(lambda: None)[4]()
        assert "mpi4py.MPI" not in sys.modules and threading.active_count() == 1
        """,
    )
    assert (job.returncode, job.stderr) == (0, "")


def test_a_missing_mpi_library_says_how_to_get_one(mpirun):
    job = mpirun(2, "-c", INIT, env={"MPI4PY_LIBMPI": "/nonexistent/libmpi.so"})
    assert job.returncode != 0 and job.stderr.count("pip install mpich") == 1


def test_the_other_mpis_launcher_is_noticed(mpirun):
    vendor = mpirun(
        None, "-c", "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI as M; print(M.get_vendor())"
    )
    prefix = "PMI" if "Open MPI" in vendor.stdout else "OMPI_COMM_WORLD"
    job = mpirun(None, "-c", INIT, env={f"{prefix}_RANK": "0", f"{prefix}_SIZE": "8"})
    assert job.returncode != 0 and "does not match the MPI library" in job.stderr and "pyshmem run -n 8" in job.stderr


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_FSIZE], ids=["ulimit -v", "ulimit -f"])
def test_a_limit_that_the_heap_exceeds_names_the_setting(mpirun, limit):
    job = mpirun(
        None, "-c", INIT, env={"SYMMETRIC_SIZE": "32G"}, preexec_fn=lambda: resource.setrlimit(limit, (16 << 30,) * 2)
    )
    assert job.returncode == 1 and "SetupError" in job.stderr and "lower SYMMETRIC_SIZE" in job.stderr


@pytest.fixture
def checkout(tmp_path):
    """Sources with no build in the working directory, where they shadow any installed package."""
    shutil.copytree(SOURCES, tmp_path / "pyshmem", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    return tmp_path / "pyshmem"


def test_sources_that_shadow_an_installation_use_its_native_module(mpirun, checkout):
    env = {"PYTHONPATH": str(SOURCES.parent), "PYSHMEM_CHECK": "1", "PYSHMEM_TRACE": "run.json"}
    job = mpirun(None, "-c", f"{INIT}; print(pyshmem.__file__)", env=env)
    assert job.stdout.strip() == str(checkout / "__init__.py")


def test_a_native_module_that_is_missing_or_out_of_date_says_how_to_build_it(mpirun, checkout):
    (checkout / "memory" / "atomics.pyx").write_text("changed")
    stale = mpirun(None, "-c", INIT, env={"PYTHONPATH": str(SOURCES.parent)})
    (checkout / "memory" / "new.pyx").touch()
    missing = mpirun(None, "-c", INIT)
    assert "other sources" in stale.stderr and "is not built" in missing.stderr
    assert "pip install -e ." in stale.stderr and "make setup" in missing.stderr
