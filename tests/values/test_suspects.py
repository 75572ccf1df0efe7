"""The bits that say which bytes of a local memory may be unwritten, against a NumPy array of truths."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Pointer
from pyshmem.values.suspects import SuspectBytes

NBYTES, START = 2048, 24
BUFFER = Allocation(np.zeros(NBYTES, np.uint8), "UB", "a buffer", None, START)
POINTERS = st.builds(Pointer, st.just(BUFFER), st.integers(0, 300), st.sampled_from(["uint8", "float16", "int64"]))
REGIONS = st.one_of(
    st.builds(Pointer.region, POINTERS, st.integers(0, 200)),
    st.builds(Pointer.strided, POINTERS, *[st.tuples(st.integers(0, 9), st.integers(0, 9))] * 2),
    st.builds(
        Pointer.strided,
        POINTERS,
        st.tuples(st.integers(1, 5), st.integers(1, 70)),
        st.tuples(st.integers(0, 99), st.just(2)),
    ),
    st.builds(Pointer.indexed, POINTERS, st.lists(st.integers(0, 200), min_size=1).map(np.array)),
)


@given(st.lists(st.tuples(st.sampled_from(["clear", "clear", "meets", "reset"]), REGIONS), max_size=12))
def test_the_bits_follow_the_writes(steps):
    suspects, expected = SuspectBytes(NBYTES), np.ones(NBYTES, bool)
    for step, region in steps:
        places = (START + region.offsets()[..., None] + np.arange(region.dtype.itemsize)).ravel()
        assert suspects.meets(region) == expected[places].any()
        if step == "clear":
            suspects.clear(region)
            expected[places] = False
        elif step == "reset":
            suspects.reset()
            expected[:] = True
        assert (np.unpackbits(suspects.bits, bitorder="little")[:NBYTES] == expected).all()
