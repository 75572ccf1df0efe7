import pytest
from hypothesis import HealthCheck, settings
from support.mpirun import Mpirun

settings.register_profile(
    "suite", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("suite")


@pytest.fixture
def mpirun(tmp_path):
    return Mpirun(tmp_path)
