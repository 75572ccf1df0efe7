import numpy as np
import pytest

from pyshmem.base.arguments import true_or_false
from pyshmem.errors import WrongType


def test_a_switch_may_be_a_bool_or_the_number_of_one():
    switches = [true_or_false(value, "it") for value in (True, False, 1, 0, np.True_, np.int8(0))]
    assert switches == [True, False] * 3 and {type(switch) for switch in switches} == {bool}


@pytest.mark.parametrize("value", ["no", "", None, 2, [], np.ones(1, bool), np.zeros(2, bool)], ids=repr)
def test_anything_else_is_no_switch(value):
    with pytest.raises(WrongType, match="it must be True or False"):
        true_or_false(value, "it")
