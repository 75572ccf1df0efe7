cimport cython
from libc.stdint cimport int64_t

from pyshmem.memory.pointers cimport Region
from pyshmem.memory.allocations cimport DataType
from pyshmem.checker.names cimport Names

cpdef enum:
    ACCESS, RELEASE, ACQUIRE, LEARN, JOIN, UPDATE, WAIT, TURN, SUSPECT

cpdef enum:
    LATEST = -1  # the view of an actor that has no pipes


@cython.final
cdef class Services:
    cdef Names names
    cdef object pe, ticket, is_result_used, findings, new_engines
    cdef frozenset local_spaces
    cdef tuple pipe_words, cached_store_words


cdef class Writer:
    cdef Services services
    cdef readonly Names names
    cdef readonly str name
    cdef readonly int64_t lane
    cdef readonly int64_t count
    cdef readonly list entries, times
    cdef tuple last_poll
    cdef int log(self, entry) except -1
    cdef int add_view(self, int tag, tuple rest, int pipe) except -1
    cdef object last_entry(self)
    cpdef tuple now(self)
    cpdef tuple stamps(self, tuple stamp)
    cpdef tuple origin(self, site, str call, str completion=*)
    cpdef tuple spot(self, Region region, int mode, int atomic, tuple origin)
    cpdef tuple word(self, Region region)
    cpdef release(self, key, int pipe=*)
    cpdef acquire(self, key, count=*, int pipe=*)
    cpdef fetched(self, site, str call, Region word, old, tuple update)
    cpdef end_turn(self, turn)
    cpdef bint is_repeated_poll(self, site, Region word, old) except -1
    cpdef note_poll(self, site, Region word, old)
    cdef int follow(self, site, str call, Region words, bint needs_all, comparison, list places, list values) except -1


cpdef int atomic_type(bint is_integer, int itemsize) noexcept
cpdef int atomic_of(action, Region region) except -1
cpdef tuple update_of(action, Region word, old)
cpdef bint is_word(Region region) noexcept
cdef int type_of(Region region) noexcept
cdef object plain(value, DataType dtype)
