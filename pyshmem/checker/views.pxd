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

ctypedef struct Count:
    uint32_t place, count

ctypedef struct Lane:
    int64_t lane
    Py_ssize_t place  # from 1; 0 in an empty slot

ctypedef struct Merge:
    uint32_t one, other, manner, root


@cython.final
cdef class Forest:
    cdef Node *nodes
    cdef uint32_t size, room
    cdef uint32_t *numbers  # of the nodes, as a hash table with twice their `room`
    cdef Merge *merges  # recent ones, by their hashes
    cdef size_t merge_room
    cdef list lanes  # by place
    cdef Lane *places  # a hash table
    cdef size_t place_room
    cdef Count *counts  # scratch space, for as many as there is room in `places`
    cdef Lane *slot_of(self, int64_t lane) noexcept
    cdef Py_ssize_t place_of(self, lane) except -1
    cdef make_room_for_lanes(self, size_t room)
    cdef uint32_t *number_of(self, Node *node) noexcept
    cdef make_room_for_nodes(self, uint32_t room)
    cdef differences(self, uint32_t one, uint32_t other, int height, Py_ssize_t first, list found)
    cdef uint32_t add(self, Node *node) except? 0
    cdef uint32_t lifted(self, uint32_t root, int height, int wanted) except? 0
    cdef uint32_t raised(self, uint32_t root, int height, Count *counts, Count *end) except? 0
    cdef uint32_t merged(self, uint32_t one, uint32_t other, int height, bint is_join) except? 0
    cdef uint32_t least(self, Share *shares, Py_ssize_t count, int height, double needed, is_enough) except? 0


@cython.final
cdef class Marks:
    cdef int size
    cdef uint32_t places[MOST_MARKS]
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
    cpdef int first_reached(self, Marks marks) noexcept
    cpdef bint reaches(self, Marks marks) noexcept
    cpdef list beyond(self, View other)
    cpdef bint has(self, dict own) except -1
    cpdef View raised(self, dict own)
    cpdef View joined(self, View other)
    cpdef View met(self, View other)


cpdef View least_enough(list views, list amounts, double needed, is_enough)
