"""The observers of values name the lines of a C++ kernel."""

import numpy as np
import pytest
from support.values import unwritten_warnings

import pyshmem as shmem
from pyshmem.errors import ValueTrap

pytestmark = pytest.mark.pes(1, trap="nan", history=1)


def quantised(single, value, lanes=64, shows=False):
    single.quantise[1](out := np.zeros(64, np.int32), np.full(64, value, np.float32), lanes, shows)
    return out


def test_unwritten_lanes_are_named_and_shown(single, line_of, capfd):
    with unwritten_warnings() as found, pytest.raises(ValueTrap):
        quantised(single, 2, lanes=56, shows=True)
    assert found[0].startswith(f"{line_of('quantise reduces')}: ReduceMax reads unwritten data: bytes [224, 256)")
    shown = capfd.readouterr().out
    assert "UB address 256, unwritten (--): 56-63" in shown
    assert "32 bytes unwritten" in shown


def test_a_zero_row_is_trapped(single, line_of):
    with pytest.raises(ValueTrap, match=f"(?s)scalar inf.*{line_of('quantise scales')}"):
        quantised(single, 0)


def test_origin_has_the_lines(single, line_of):
    with unwritten_warnings() as found:
        text = shmem.origin(quantised(single, 2), 3)
    assert text.index(line_of("quantise casts")) < text.index(line_of("quantise scales"))
    assert "with the scalar 63.5" in text
    assert not found
