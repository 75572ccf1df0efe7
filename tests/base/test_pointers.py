import array
import ctypes
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem import errors
from pyshmem.device import asc
from pyshmem.fabric.pointers import as_pointer
from pyshmem.memory.pointers import copy
from pyshmem.session import this_pe


def pointer(value):
    return as_pointer(value, "the argument")


def test_adding_counts_elements_and_a_view_is_a_cast():
    data = np.arange(8, dtype=np.int32)
    third = pointer(data) + 2
    assert third.numpy(2).tolist() == [2, 3]
    assert (third.view(np.uint8) + 4).view(asc.int32).numpy().tolist() == [3, 4, 5, 6, 7]
    assert (np.int64(1) + third) - pointer(data) == 3
    third.numpy(1)[0] = 70
    assert data[2] == 70


def test_an_asc_dtype_and_its_numpy_dtype_stand_for_each_other():
    assert asc.float32 == np.float32 == asc.DataType("float32") != asc.int32
    assert np.zeros(1, asc.half).dtype == np.float16
    assert {np.dtype("int8"): "found"}[asc.int8] == "found"
    assert pickle.loads(pickle.dumps(asc.bfloat16)) is asc.bfloat16


@pytest.mark.parametrize(
    ("buffer", "dtype"),
    [(bytearray(8), np.uint8), (array.array("i", [0, 0]), np.int32), ((ctypes.c_float * 2)(), np.float32)],
)
def test_any_buffer_is_a_pointer_without_a_copy(buffer, dtype):
    assert pointer(buffer).dtype == dtype
    pointer(buffer).numpy()[1] = 3
    assert buffer[1] == 3


def test_a_torch_tensor_is_a_pointer_without_a_copy():
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(2, 3, dtype=torch.bfloat16)
    (pointer(tensor[1]) + 1).numpy(1)[0] = 1.5
    assert tensor.tolist() == [[0, 0, 0], [0, 1.5, 0]]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "NULL"),
        (np.zeros(8)[::2], "not contiguous"),
        ([1, 2], "not list"),
        (4096, "not int"),
        (np.array([None]), "not a dtype"),
    ],
)
def test_what_cannot_be_a_pointer_is_refused(value, message):
    with pytest.raises(errors.InvalidArgument, match=message):
        pointer(value)


@given(st.integers(-20, 20) | st.integers(), st.integers(-2, 20) | st.integers())
def test_an_access_succeeds_exactly_when_it_stays_inside_its_allocation(offset, count):
    data = np.arange(16, dtype=np.int16)
    if offset >= 0 and count >= 0 and offset + count <= 16:
        assert (pointer(data) + offset).numpy(count).tolist() == list(range(offset, offset + count))
    else:
        with pytest.raises(errors.InvalidArgument):
            (pointer(data) + offset).numpy(count)


@given(st.integers(0, 40), st.lists(st.tuples(st.integers(1, 4), st.integers(-6, 6)), min_size=1, max_size=3))
def test_strided_and_indexed_regions_touch_the_elements_that_they_name(start, axes):
    data = np.arange(40, dtype=np.int32)
    shape, steps = zip(*axes, strict=True)
    distances = np.array([np.dot(index, steps) for index in np.ndindex(shape)]).reshape(shape)
    first = pointer(data) + start
    for region in (first.strided(shape, tuple(4 * step for step in steps)), first.indexed(distances)):
        if distances.min() + start >= 0 and distances.max() + start < 40:
            np.testing.assert_array_equal(this_pe().door.access("read", np.copy, (region,), ()), distances + start)
            np.testing.assert_array_equal(region.offsets(), 4 * (distances + start))
        else:
            with pytest.raises(errors.OutOfBounds):
                this_pe().door.access("read", np.copy, (region,), ())


def test_a_read_only_array_is_never_written():
    target = np.zeros(4, np.int32)
    target.flags.writeable = False
    with pytest.raises(errors.InvalidArgument, match="read-only"):
        this_pe().door.access("copy", copy, (pointer(np.ones(4, np.int32)).region(4),), (pointer(target).region(4),))
    assert not target.any()


@pytest.mark.parametrize("name", [name for name in errors.__all__ if issubclass(getattr(errors, name), errors.Error)])
def test_an_error_keeps_its_text_and_code_between_processes(name):
    error = getattr(errors, name)("the cause", fix="the repair", code=-42)
    twin = pickle.loads(pickle.dumps(error))
    assert (type(twin), str(twin), twin.code) == (type(error), str(error), -42)
    assert "test_pointers.py:" in str(error)


def test_indexing_a_pointer_as_in_c_says_what_to_write_instead():
    first = pointer(np.zeros(2))
    with pytest.raises(errors.WrongType, match=r"p\.numpy\(count\)"):
        first[0]
    with pytest.raises(errors.WrongType, match="set_value"):
        first[0] = 1
