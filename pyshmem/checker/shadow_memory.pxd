cimport cython
from libc.stdint cimport int64_t

from pyshmem.memory.pointers cimport Region

cpdef enum:
    WRITE = 1
    CACHED = 2  # a scalar store that stays in its core's cache
    PACKED = 4  # a scalar store that writes its line back at once
    STAGING = 8  # a transfer's own use of UB
    WORD_PUT = 16  # a put of one word, which is a SET if something waits for the word
    STALE = 32  # a scalar load of a line that was cached earlier
    ENGINE = 64  # the work of an engine that is no pipe of the core
    WORD_GET = 128  # a get of one word, which is not atomic
    NON_BLOCKING = 256  # a transfer that its call does not wait for
    AWAITED = 512  # the read of a wait or a poll
    FLAG = 1024  # a plain write that may satisfy a wait
    IN_LOOP = 2048  # a read that its loop can end on, but whose address moves
    ECHO = 8192  # a long store that repeats what another core of its launch has stored there

cpdef enum:
    COMBINES = 64  # beside the type in `atomic`: it works the word's old value into the new one, as an addition does

cpdef enum:
    LINE = 64  # bytes of a line of the scalar cache

cdef enum:
    FEW_ROWS = 8

cpdef enum:
    UNWRITTEN, WRITTEN, OVERWRITTEN


cpdef bytes runs_of(offsets, Py_ssize_t itemsize)
cpdef bytes footprint(Region region)


@cython.final
cdef class Touch:
    cdef public Py_ssize_t low, high
    cdef public bytes runs
    cdef public int mode, atomic, pipe, view
    cdef public int64_t lane, seq
    cdef int64_t issued  # its `seq` at first: that of a cached store changes when it is written back
    cdef Py_ssize_t column  # on a shelf with a pitch: where its stretches start in their rows
    cdef public object site, owner, about
    cdef readonly Place place
    cdef Py_ssize_t stretches(self) noexcept
    cdef Py_ssize_t start(self, Py_ssize_t at) noexcept
    cdef Py_ssize_t stop(self, Py_ssize_t at) noexcept
    cdef Py_ssize_t pitch(self) noexcept
    cpdef tuple shared_with(self, Touch other)
    cdef Touch widened(self, Touch other)
    cdef bint has_bytes_of(self, Touch other) except -1
    cdef bint covers(self, Touch other) except -1
    cpdef bint repeats(self, Touch other) except -1


cpdef bint may_be_signals(Touch one, Touch other) noexcept


@cython.final
cdef class Shelf:
    cdef Py_ssize_t span, pitch, width  # no touch is longer than `span`, and no stretch of one than `width`
    cdef list touches
    cdef Py_ssize_t first_from(self, Py_ssize_t column, Py_ssize_t low) noexcept
    cdef list search(self, Touch touch, Py_ssize_t first, Py_ssize_t end, bint replaces, list found)


@cython.final
cdef class Shadow:
    cdef list reads, writes  # of shelves
    cpdef list record(self, Touch touch)
    cpdef keep(self, Touch earlier, Touch later)
    cpdef list writers(self, Touch touch)
    cdef list search(self, list shelves, Touch touch, bint replaces, list found)
    cdef add(self, Touch touch, bint is_newer)


@cython.final
cdef class Memory:
    cdef Shadow shadow
    cdef Touch stager  # the last transfer that overwrote data by passing through
    cdef bint has_contents
    cdef bytearray states
    cdef char *reach(self, Py_ssize_t stop) except NULL
    cdef forget(self)
    cdef fill(self, Touch touch)
    cdef tuple find(self, Touch touch, char state)


@cython.final
cdef class Place:
    cdef Memory memory
    cdef Py_ssize_t base
    cdef object space
    cdef object buffer, allocation
    cdef bint is_freed
    cdef readonly object freed_at
