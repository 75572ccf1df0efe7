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
