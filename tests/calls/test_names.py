import pytest

import pyshmem
from pyshmem import device, host
from tools.stubs import stubs


@pytest.mark.parametrize(("path", "text"), stubs().items(), ids=["host", "device", "simt", "pyshmem"])
def test_the_committed_stub_matches_the_table(path, text):
    assert path.read_text() == text, "run python tools/stubs.py"


def test_the_hosts_lower_case_names_resolve_on_pyshmem():
    assert pyshmem.aclshmem_float_iput is host.aclshmem_float_iput
    assert pyshmem.aclshmemx_init_attr is host.aclshmemx_init_attr


def test_a_generated_call_knows_its_name_and_what_c_lacks_is_missing():
    assert device.aclshmem_half_put_nbi.__name__ == "aclshmem_half_put_nbi"
    assert not hasattr(host, "aclshmem_half_put") and not hasattr(device, "aclshmem_float_atomic_xor")
