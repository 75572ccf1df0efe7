"""Sparse vector clocks, as the race checker's replay compares and joins them."""

from libc.stdint cimport int64_t


cpdef bint covers(dict clock, dict other) except -1:
    """Whether a sparse vector clock knows all that another does."""
    if clock is not other:
        for lane, seq in other.items():
            if <int64_t>clock.get(lane, 0) < <int64_t>seq:
                return False
    return True


cpdef raise_to(dict clock, dict other):
    for lane, seq in other.items():
        if <int64_t>clock.get(lane, 0) < <int64_t>seq:
            clock[lane] = seq


def joined(dict one not None, dict other not None):
    """What either knows. Clocks are shared, so neither changes, and one of them may be the result."""
    if len(one) > len(other):
        one, other = other, one
    if covers(other, one):
        return other
    other = other.copy()
    raise_to(other, one)
    return other


def met(dict one not None, dict other not None):
    """What both know."""
    return {lane: min(seq, other[lane]) for lane, seq in one.items() if lane in other}


def knows(dict clock not None, dict more, tuple stamps not None):
    """Whether either clock has reached any of the (lane, number) pairs."""
    for lane, seq in stamps:
        if <int64_t>clock.get(lane, 0) >= <int64_t>seq or (more is not None and <int64_t>more.get(lane, 0) >= <int64_t>seq):
            return True
    return False
