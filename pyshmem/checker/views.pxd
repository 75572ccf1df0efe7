cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef enum:
    BITS = 4
    WIDTH = 16
    MOST_MARKS = 8

ctypedef struct Node:
    uint32_t slots[WIDTH]  # counts in a leaf, and otherwise the numbers of nodes

ctypedef struct Share:  # what the updates that have one node add to a word, or the bits that they change
    uint32_t node
    double amount
    uint64_t bits


@cython.final
cdef class Forest:
    cdef Node *nodes
    cdef uint32_t size, room
    cdef dict places
    cdef list lanes
    cdef Py_ssize_t place_of(self, lane) except -1
    cdef differences(self, uint32_t one, uint32_t other, int height, Py_ssize_t first, list found)
    cdef uint32_t add(self, Node *node) except? 0
    cdef uint32_t lifted(self, uint32_t root, int height, int wanted) except? 0
    cdef uint32_t raised(self, uint32_t root, int height, Py_ssize_t place, uint32_t count, uint32_t first_new) except? 0
    cdef uint32_t merged(self, uint32_t one, uint32_t other, int height, bint is_join) except? 0
    cdef uint32_t least(self, Share *shares, Py_ssize_t count, int height, double needed, is_enough) except? 0


@cython.final
cdef class Marks:
    cdef int size
    cdef Py_ssize_t places[MOST_MARKS]
    cdef int64_t counts[MOST_MARKS]


@cython.final
cdef class View:
    cdef Forest forest
    cdef uint32_t root
    cdef int height
    cdef uint32_t count_at(self, Py_ssize_t place) noexcept
    cdef int64_t count_of(self, lane) except -1
    cdef View other(self, uint32_t root, int height)
    cdef View merged(self, View other, bint is_join)
    cpdef bint knows(self, dict own, tuple stamps) except -1
    cpdef Marks marks(self, tuple stamps)
    cpdef bint reaches(self, Marks marks) noexcept
    cpdef list beyond(self, View other)
    cpdef bint has(self, dict own) except -1
    cpdef View raised(self, dict own)
    cpdef View joined(self, View other)
    cpdef View met(self, View other)


cpdef View least_enough(list views, list amounts, double needed, is_enough)
