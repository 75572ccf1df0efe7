import pickle

import pytest

from pyshmem import device, host


@pytest.mark.parametrize(("name", "number"), [("SIGNAL_ADD", 1), ("CMP_EQ", 0), ("CMP_GE", 3), ("CMP_LE", 5)])
def test_an_operation_shows_its_name_and_equals_its_number(name, number):
    constant = getattr(host, f"ACLSHMEM_{name}")
    assert constant == number and f"{constant}" == str(number) and name in repr(constant)
    assert pickle.loads(pickle.dumps(constant)) is getattr(device, constant.name)
