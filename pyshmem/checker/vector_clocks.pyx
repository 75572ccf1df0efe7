# distutils: extra_compile_args = -O2
"""Vector clocks: dense ones for the pipes of a core, and sparse ones for the replay."""

cimport cython


@cython.final
@cython.freelist(32)
cdef class PipeClock:
    """How far each pipe of a core is known to have finished. `view` names what is known of the world outside."""

    cdef int64_t at(self, int pipe) noexcept:
        return self.done[pipe]

    cdef void put(self, int pipe, int64_t count) noexcept:
        self.done[pipe] = count

    cdef void raise_to(self, PipeClock other) noexcept:
        cdef int pipe
        for pipe in range(<int>PIPES):
            self.done[pipe] = max(self.done[pipe], other.done[pipe])

    cdef void finish_all(self, int64_t count) noexcept:
        self.done[S_LOCAL] = self.done[V] = self.done[M] = self.done[FIX] = count
        self.done[MTE1] = self.done[MTE2] = self.done[MTE3] = count

    cdef PipeClock copy(self):
        cdef PipeClock twin = PipeClock.__new__(PipeClock)
        twin.done, twin.view = self.done, self.view
        return twin

    cdef dict lanes(self, int64_t first):
        """As a sparse clock, for a core whose pipes have the lanes from `first` on."""
        cdef int pipe
        return {first + pipe: self.done[pipe] for pipe in range(<int>PIPES) if self.done[pipe]}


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
