"""The byte ranges that the checker compares, against sets of offsets."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pyshmem.checker.shadow_memory import WRITE, Shadow, Touch, footprint
from pyshmem.fabric.pointers import as_pointer

MIDDLE = as_pointer(np.zeros(4096, np.int16), "a buffer") + 2048
axes = st.lists(st.tuples(st.integers(1, 5), st.integers(-12, 12)), min_size=1, max_size=3)
regions = st.one_of(
    st.builds(lambda at, count: (MIDDLE + at).region(count), st.integers(-40, 40), st.integers(1, 80)),
    st.builds(
        lambda at, axes: (MIDDLE + at).strided(tuple(n for n, _ in axes), tuple(2 * step for _, step in axes)),
        st.integers(-40, 40),
        axes,
    ),
    st.builds(  # columns of a matrix
        lambda at, rows, width, pitch: (MIDDLE + at).strided((rows, width), (2 * pitch, 2)),
        st.integers(-120, 40),
        st.integers(8, 10),
        st.integers(1, 5),
        st.sampled_from([7, 12]),
    ),
    st.lists(st.integers(-40, 40), min_size=1, max_size=9).map(lambda at: MIDDLE.indexed(np.array(at))),
)


def bytes_of(region):
    return {int(offset) + byte for offset in np.ravel(region.offsets()) for byte in range(2)}


def touch_of(region, mode, lane):
    return Touch(region.low, region.high, footprint(region), mode, 0, lane, None, None, region)


@settings(max_examples=150)
@given(st.lists(regions, max_size=12), regions)
def test_a_write_conflicts_with_exactly_the_reads_that_share_a_byte(reads, write):
    shadow = Shadow()
    for lane, region in enumerate(reads):
        assert shadow.record(touch_of(region, 0, lane)) is None
    found = shadow.record(touch_of(write, WRITE, 99)) or []
    assert sorted(touch.lane for touch in found) == [
        at for at, read in enumerate(reads) if bytes_of(read) & bytes_of(write)
    ]


@given(regions, regions)
def test_the_bytes_of_a_finding_are_the_first_that_both_have(one, other):
    shared, both = touch_of(one, 0, 0).shared_with(touch_of(other, 0, 0)), bytes_of(one) & bytes_of(other)
    if both:
        assert shared[0] == min(both) and set(range(*shared)) <= both
    else:
        assert shared is None
