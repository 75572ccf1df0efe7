# distutils: extra_compile_args = -O2
"""The vector clocks of a core's pipes."""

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

    cdef void acquire(self, int pipe, int view) noexcept:
        self.acquired[pipe] = self.view = view

    cdef bint take_newer_view(self, PipeClock other) noexcept:
        """Returns whether that view has all that the older one has. If not, the caller must join the two."""
        cdef bint is_newer = other.view > self.view, has_all = True
        cdef int pipe
        for pipe in range(<int>PIPES):
            if other.acquired[pipe] != self.acquired[pipe]:
                has_all &= (other.acquired[pipe] > self.acquired[pipe]) == is_newer
                self.acquired[pipe] = max(self.acquired[pipe], other.acquired[pipe])
        self.view = max(self.view, other.view)
        return has_all

    cdef PipeClock copy(self):
        cdef PipeClock twin = PipeClock.__new__(PipeClock)
        twin.done, twin.view, twin.acquired = self.done, self.view, self.acquired
        return twin

    cdef dict lanes(self, int64_t first):
        """As a sparse clock, for a core whose pipes have the lanes from `first` on."""
        cdef int pipe
        return {first + pipe: self.done[pipe] for pipe in range(<int>PIPES) if self.done[pipe]}
