from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from pyshmem.fabric.allocator import Allocator

CAPACITY = 1024
steps = st.lists(st.tuples(st.integers(1, 300), st.sampled_from([16, 16, 64, 256])) | st.integers(0, 50), max_size=60)


def free_runs(taken):
    """(length, start) of each run of free bytes, from a map of every byte."""
    runs = [list(run) for is_taken, run in groupby(range(CAPACITY), taken.__getitem__) if not is_taken]
    return sorted((len(run), run[0]) for run in runs)


@given(steps)
def test_blocks_are_placed_by_best_fit_and_merge_when_freed(steps):
    allocator, taken, blocks = Allocator(CAPACITY), [False] * CAPACITY, []
    for step in steps:
        if isinstance(step, tuple):
            nbytes, alignment = step
            fits = [
                start + -start % alignment for size, start in free_runs(taken) if -start % alignment + nbytes <= size
            ]
            start = allocator.allocate(nbytes, alignment)
            assert start == (fits[0] if fits else None)
            if fits:
                blocks.append((start, nbytes + -nbytes % 16))
                taken[start : start + blocks[-1][1]] = [True] * blocks[-1][1]
        elif blocks:
            start, nbytes = blocks.pop(step % len(blocks))
            allocator.free(start)
            taken[start : start + nbytes] = [False] * nbytes
        assert allocator.free_bytes == taken.count(False)
        assert allocator.largest_block == max(free_runs(taken), default=(0, 0))[0]


def test_a_heap_of_an_odd_size_is_usable_to_its_last_byte():
    assert Allocator(1001).allocate(1001) == 0
    assert Allocator(1001).allocate(1002) is None
