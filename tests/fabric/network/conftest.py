import pytest


@pytest.fixture(
    params=[
        pytest.param("as_launched", marks=pytest.mark.pes(hosts=1)),
        pytest.param("split", marks=pytest.mark.pes(hosts=2)),
    ]
)
def transport():
    """Runs a test on the hosts that its ranks are on, then with the ranks split into two simulated hosts."""
