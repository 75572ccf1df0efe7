import copy

import numpy as np
import pytest

from pyshmem.device import asc


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_tensor_names_the_same_memory_and_can_be_pointed_elsewhere(copied):
    @asc.jit
    def kernel(x):
        first = asc.GlobalTensor()
        first.set_global_buffer(x, 4)
        second = copied(first)
        second.set_value(0, second.get_size())
        second.set_global_buffer(copied(x + 2))
        first.set_value(1, 7)
        local = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 64, 8)
        copied(local).set_value(0, 9)
        second.set_value(0, local.get_value(0))

    kernel[1](x := np.zeros(4, np.int32))
    assert x.tolist() == [4, 7, 9, 0]
