import ctypes
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyshmem.device.asc.language.core.dtype import KnownTypes
from pyshmem.device.asc.language.core.struct import Field, Struct, StructField

from pyshmem import host
from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, WrongType

C_TYPES = {"int8": ctypes.c_int8, "uint16": ctypes.c_uint16, "float32": ctypes.c_float, "int64": ctypes.c_int64}


class Inner(Struct):
    scale = Field(dtype=KnownTypes.float32, default=0.5)


class Tiling(Struct):
    length = Field(dtype=asc.int32)
    inner = StructField(Inner)


@given(st.lists(st.sampled_from(sorted(C_TYPES)), min_size=1, max_size=6), st.sampled_from([1, 2, 4, 8]))
def test_a_struct_has_the_bytes_that_c_gives_it(names, pack):
    inner = type("inner", (Struct,), {f"f{at}": Field(name, at + 1) for at, name in enumerate(names)}, pack=pack)
    outer = type("outer", (Struct,), {"first": Field(asc.int8, 9), "rest": StructField(inner)})
    fields = [(f"f{at}", C_TYPES[name]) for at, name in enumerate(names)]
    c_inner = type("inner", (ctypes.Structure,), {"_layout_": "ms", "_pack_": pack, "_fields_": fields})
    c_outer = type("outer", (ctypes.Structure,), {"_fields_": [("first", ctypes.c_int8), ("rest", c_inner)]})
    assert outer().pack() == bytes(c_outer(9, c_inner(*range(1, len(names) + 1))))
    assert host.sizeof(outer) == host.sizeof(outer()) == ctypes.sizeof(c_outer)


def test_each_core_changes_only_its_own_copy():
    seen = []

    @asc.jit
    def grow(tiling):
        tiling.length += 1

    @asc.jit
    def kernel(tiling: Tiling):
        grow(tiling)
        tiling.inner.scale *= 3
        seen.append((tiling.length.ceildiv(4), tiling.inner.scale))

    tiling = Tiling(length=8)
    kernel[3](tiling)
    kernel[1](tiling=tiling)
    assert seen == [(3, 1.5)] * 4
    assert tiling == Tiling(length=8)


def test_a_kernel_can_build_a_struct_and_its_assignments_are_casts():
    seen = []

    @asc.jit
    def kernel():
        tiling = Tiling()
        tiling.length = 2**31
        seen.append(tiling.length)

    kernel[1]()
    assert seen == [-(2**31)]


def test_a_struct_can_be_copied_to_device_memory_and_pickled():
    tiling, target = Tiling(length=7), np.zeros(2, np.int32)
    host.aclrtMemcpy(target, 8, tiling, 8, host.ACL_MEMCPY_DEFAULT)
    assert (target[0], target.view(np.float32)[1]) == (7, 0.5)
    assert pickle.loads(pickle.dumps(tiling)).length.dtype == asc.int32


@pytest.mark.parametrize(
    ("fields", "error", "text"),
    [
        ({}, InvalidArgument, "needs a value for `length`"),
        ({"length": 1, "lenght": 2}, InvalidArgument, "no field `lenght`; its fields are length, inner"),
        ({"length": 2**31}, InvalidArgument, r"Tiling.length \(int32\) must be from"),
        ({"length": 1.5}, WrongType, "must be an integer"),
        ({"length": 1, "inner": 3}, WrongType, "Tiling.inner must be a Inner"),
    ],
)
def test_a_wrong_field_is_named(fields, error, text):
    with pytest.raises(error, match=text):
        Tiling(**fields)
