# distutils: extra_compile_args = -O3
"""The replay's vector clocks, which have a count for every lane of the job.

A view never changes. It is a tree whose leaves hold counts, and equal parts of all views are one node. So an operation
costs time and memory only where its two views differ, however many lanes there are.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.stdint cimport UINT32_MAX
from libc.string cimport memcmp, memcpy, memset

cdef enum:
    MOST_MERGES = 1 << 14  # that are remembered
    NEAR_SHARES = 8  # how far back a share looks for one with the same node


@cython.final
cdef class Forest:
    """The nodes of one replay's views. Node 0 is all zeros, at any height. Lanes get places as they turn up."""

    def __cinit__(self):
        self.lanes, self.size = [], 1
        self.make_room_for_lanes(64)
        self.make_room_for_nodes(64)
        memset(self.nodes, 0, sizeof(Node))

    def __dealloc__(self):
        PyMem_Free(self.nodes)
        PyMem_Free(self.numbers)
        PyMem_Free(self.merges)
        PyMem_Free(self.places)
        PyMem_Free(self.counts)

    cdef inline Lane *slot_of(self, int64_t lane) noexcept:
        cdef size_t at = scattered(lane)
        while self.places[at & self.place_room - 1].place and self.places[at & self.place_room - 1].lane != lane:
            at += 1
        return &self.places[at & self.place_room - 1]

    cdef Py_ssize_t place_of(self, lane) except -1:
        cdef int64_t number = lane
        cdef Lane *slot = self.slot_of(number)
        if slot.place:
            return slot.place - 1
        self.lanes.append(lane)
        slot[0] = Lane(number, len(self.lanes))
        if 2 * len(self.lanes) > self.place_room:
            self.make_room_for_lanes(2 * self.place_room)
        return len(self.lanes) - 1

    cdef make_room_for_lanes(self, size_t room):
        cdef Py_ssize_t place
        self.counts = <Count *>allocated(self.counts, room * sizeof(Count))
        self.places, self.place_room = <Lane *>emptied(self.places, room * sizeof(Lane)), room
        for place, lane in enumerate(self.lanes):
            self.slot_of(lane)[0] = Lane(lane, place + 1)

    cdef inline uint32_t *number_of(self, Node *node) noexcept:
        """Where the table has the node, or would have it."""
        cdef uint64_t pairs[WIDTH >> 1]
        cdef size_t at = 0, last = 2 * <size_t>self.room - 1
        cdef int pair
        memcpy(pairs, node, sizeof(Node))
        for pair in range(<int>WIDTH // 2):
            at = scattered(at + pairs[pair])
        while self.numbers[at & last] and memcmp(node, self.nodes + self.numbers[at & last], sizeof(Node)):
            at += 1
        return &self.numbers[at & last]

    cdef make_room_for_nodes(self, uint32_t room):
        cdef uint32_t number
        cdef size_t merge_room = min(room, <size_t>MOST_MERGES)
        self.nodes = <Node *>allocated(self.nodes, room * sizeof(Node))
        self.merges, self.merge_room = <Merge *>emptied(self.merges, merge_room * sizeof(Merge)), merge_room
        self.numbers, self.room = <uint32_t *>emptied(self.numbers, 2 * <size_t>room * sizeof(uint32_t)), room
        for number in range(1, self.size):
            self.number_of(self.nodes + number)[0] = number

    cdef uint32_t add(self, Node *node) except? 0:
        if not memcmp(node, self.nodes, sizeof(Node)):
            return 0
        if self.size == self.room:
            self.make_room_for_nodes(2 * self.room)
        cdef uint32_t *number = self.number_of(node)
        if not number[0]:
            self.nodes[self.size], number[0] = node[0], self.size
            self.size += 1
        return number[0]

    cdef uint32_t lifted(self, uint32_t root, int height, int wanted) except? 0:
        cdef Node node = self.nodes[0]
        while root and height < wanted:
            node.slots[0] = root
            root, height = self.add(&node), height + 1
        return root

    cdef uint32_t raised(self, uint32_t root, int height, Count *counts, Count *end) except? 0:
        """The counts are sorted by place, and all lie under this node."""
        cdef Node node = self.nodes[root]
        cdef Count *first
        cdef int at
        while counts < end:
            first, at = counts, counts.place >> BITS * height & WIDTH - 1
            while counts < end and counts.place >> BITS * height & WIDTH - 1 == at:
                counts += 1
            node.slots[at] = self.raised(node.slots[at], height - 1, first, counts) if height else first.count
        return self.add(&node)

    cdef uint32_t merged(self, uint32_t one, uint32_t other, int height, bint is_join) except? 0:
        if one == other:
            return one
        if not one or not other:
            return one | other if is_join else 0
        cdef Merge merge = Merge(min(one, other), max(one, other), 2 * height + is_join, 0)
        cdef size_t key = scattered(<uint64_t>merge.one << 32 | merge.other) + is_join
        cdef Merge *known = &self.merges[key & self.merge_room - 1]
        if known.one == merge.one and known.other == merge.other and known.manner == merge.manner:
            return known.root
        cdef Node node = self.nodes[one], second = self.nodes[other]
        cdef int at
        if height:
            for at in range(<int>WIDTH):
                if node.slots[at] != second.slots[at]:
                    node.slots[at] = self.merged(node.slots[at], second.slots[at], height - 1, is_join)
        elif is_join:
            for at in range(<int>WIDTH):
                node.slots[at] = max(node.slots[at], second.slots[at])
        else:
            for at in range(<int>WIDTH):
                node.slots[at] = min(node.slots[at], second.slots[at])
        merge.root = self.add(&node)
        self.merges[key & self.merge_room - 1] = merge
        return merge.root

    cdef differences(self, uint32_t one, uint32_t other, int height, Py_ssize_t first, list found):
        cdef uint32_t mine, theirs
        cdef int at
        for at in range(<int>WIDTH):
            mine, theirs = self.nodes[one].slots[at], self.nodes[other].slots[at]
            if height and mine and mine != theirs:
                self.differences(mine, theirs, height - 1, (first + at) << BITS, found)
            elif not height and mine > theirs:
                found.append((self.lanes[first + at], mine))

    cdef uint32_t least(self, Share *shares, Py_ssize_t count, int height, double needed, is_enough) except? 0:
        """See `least_enough`. The first share has node 0, and stands for all the updates that do."""
        if suffices(shares, needed, is_enough):
            return 0
        if count == 2:
            return shares[1].node
        cdef Share *below = <Share *>allocated(NULL, count * sizeof(Share))
        cdef Node node
        cdef Py_ssize_t at, each, kinds
        try:
            for at in range(<int>WIDTH):
                below[0], kinds = shares[0], 1
                for each in range(1, count):
                    kinds = gathered(below, kinds, self.nodes[shares[each].node].slots[at], &shares[each])
                if height:
                    node.slots[at] = self.least(below, kinds, height - 1, needed, is_enough)
                else:
                    node.slots[at] = least_count(below, kinds, needed, is_enough)
        finally:
            PyMem_Free(below)
        return self.add(&node)


cdef void *allocated(void *old, size_t nbytes) except NULL:
    cdef void *memory = PyMem_Realloc(old, nbytes)
    if not memory:
        raise MemoryError()
    return memory


cdef void *emptied(void *old, size_t nbytes) except NULL:
    cdef void *memory = PyMem_Calloc(1, nbytes)
    if not memory:
        raise MemoryError()
    PyMem_Free(old)
    return memory


cdef inline size_t scattered(uint64_t key) noexcept:
    key *= <uint64_t>0x9E3779B97F4A7C15
    return key ^ key >> 32


cdef inline Py_ssize_t gathered(Share *shares, Py_ssize_t count, uint32_t node, Share *share) noexcept:
    """Add a share under a node. It joins the first, or one of the last, if that has the same. Returns the new count."""
    cdef Py_ssize_t at = count - 1 if node else 0, first = max(count - <int>NEAR_SHARES, 0)
    while shares[at].node != node:
        if at == first:
            shares[count] = Share(node, share.amount, share.bits)
            return count + 1
        at -= 1
    shares[at].amount += share.amount
    shares[at].bits |= share.bits
    return count


cdef inline bint suffices(Share *share, double needed, is_enough) except -1:
    return share.amount >= needed if is_enough is None else is_enough(share.bits)


cdef uint32_t least_count(Share *shares, Py_ssize_t count, double needed, is_enough) except? 0:
    """Here each share's `node` is a count. Each round takes the lower or the upper part of those that are left."""
    cdef Share below = shares[0], trial
    cdef Py_ssize_t at, left
    cdef uint32_t pivot = 0, least = 0
    if suffices(&below, needed, is_enough):
        return 0
    shares, count = shares + 1, count - 1
    while count:
        pivot, trial, left = shares[count // 2].node, below, 0
        for at in range(count):
            if shares[at].node <= pivot:
                trial.amount += shares[at].amount
                trial.bits |= shares[at].bits
        if suffices(&trial, needed, is_enough):
            least = pivot
            for at in range(count):
                shares[left] = shares[at]
                left += shares[left].node < pivot
        else:
            below = trial
            for at in range(count):
                shares[left] = shares[at]
                left += shares[left].node > pivot
        count = left
    return least or pivot  # rounding may keep a sum of floats short of `needed`


@cython.final
cdef class Marks:
    """Stamps whose lanes have been looked up, for those that many views are asked about."""


@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class View:
    """An operation that changes nothing returns the view itself."""

    cdef int64_t count_of(self, lane) except -1:
        cdef Py_ssize_t place = self.forest.slot_of(lane).place
        return self.count_at(place - 1) if place else 0

    cdef inline uint32_t count_at(self, Py_ssize_t place) noexcept:
        cdef Node *nodes = self.forest.nodes
        cdef uint32_t node = self.root
        cdef int shift = BITS * self.height
        if place >> shift >= WIDTH:
            return 0
        while shift:
            node, shift = nodes[node].slots[place >> shift & WIDTH - 1], shift - BITS
        return nodes[node].slots[place & WIDTH - 1]

    cdef View other(self, uint32_t root, int height):
        cdef View view = View.__new__(View)
        view.forest, view.root, view.height = self.forest, root, height
        return view

    cdef View merged(self, View other, bint is_join):
        cdef int height = max(self.height, other.height)
        cdef uint32_t mine = self.forest.lifted(self.root, self.height, height)
        cdef uint32_t theirs = self.forest.lifted(other.root, other.height, height)
        cdef uint32_t root = self.forest.merged(mine, theirs, height, is_join)
        return self if root == mine else other if root == theirs else self.other(root, height)

    cpdef bint knows(self, dict own, tuple stamps) except -1:
        """Whether the view, or a sparse clock beside it, has reached any of the (lane, count) pairs."""
        for lane, count in stamps:
            if self.count_of(lane) >= <int64_t>count or (own is not None and <int64_t>own.get(lane, 0) >= <int64_t>count):
                return True
        return False

    cpdef Marks marks(self, tuple stamps):
        cdef Marks marks = Marks.__new__(Marks)
        if len(stamps) > MOST_MARKS:
            raise ValueError(f"an operation has {len(stamps)} stamps")
        for lane, count in stamps:
            marks.places[marks.size], marks.counts[marks.size] = self.forest.place_of(lane), count
            marks.size += 1
        return marks

    cpdef int first_reached(self, Marks marks) noexcept:
        """The position of the first stamp that it has reached, or -1."""
        cdef int at
        for at in range(marks.size):
            if self.count_at(marks.places[at]) >= marks.counts[at]:
                return at
        return -1

    cpdef bint reaches(self, Marks marks) noexcept:
        """As `knows`."""
        return self.first_reached(marks) >= 0

    cpdef list beyond(self, View other):
        """Its stamps on the lanes where it knows more than the other."""
        cdef int height = max(self.height, other.height)
        cdef list found = []
        cdef Forest forest = self.forest
        cdef uint32_t mine = forest.lifted(self.root, self.height, height)
        forest.differences(mine, forest.lifted(other.root, other.height, height), height, 0, found)
        return found

    cpdef bint has(self, dict own) except -1:
        """Whether it knows all that a sparse clock does."""
        for lane, count in own.items():
            if self.count_of(lane) < <int64_t>count:
                return False
        return True

    cpdef View raised(self, dict own):
        """What it and a sparse clock know."""
        cdef Forest forest = self.forest
        cdef int height = self.height
        cdef Py_ssize_t place, at, size = 0
        cdef int64_t count  # that of a store which is still in the scalar cache is beyond all others
        for lane, count in own.items():
            place = forest.place_of(lane)
            if self.count_at(place) < count:
                at, size = size, size + 1
                while at and forest.counts[at - 1].place > place:
                    forest.counts[at], at = forest.counts[at - 1], at - 1
                forest.counts[at] = Count(place, min(count, UINT32_MAX))
                while place >> BITS * (height + 1):
                    height += 1
        if not size:
            return self
        cdef uint32_t root = forest.lifted(self.root, self.height, height)
        return self.other(forest.raised(root, height, forest.counts, forest.counts + size), height)

    cpdef View joined(self, View other):
        """What either knows."""
        return self.merged(other, True)

    cpdef View met(self, View other):
        """What both know."""
        return self.merged(other, False)


def first_view():
    """A view that knows nothing. Only views that stem from the same first one can be combined."""
    cdef View view = View.__new__(View)
    view.forest = Forest()
    return view


cpdef View least_enough(list views, list amounts, double needed, is_enough):
    """On each lane, the least count such that the updates whose views know no more than it are enough.

    They are if their amounts add up to `needed`. With `is_enough`, the amounts are bits, and it judges their union.
    """
    cdef View view = views[0]
    cdef Forest forest = view.forest
    cdef int height = 0
    cdef Py_ssize_t count = 1
    cdef Share share = Share(0, 0, 0)
    for view in views:
        height = max(height, view.height)
    cdef Share *shares = <Share *>allocated(NULL, (len(views) + 1) * sizeof(Share))
    try:
        shares[0] = share
        for view, amount in zip(views, amounts):
            if is_enough is None:
                share.amount = amount
            else:
                share.bits = amount
            count = gathered(shares, count, forest.lifted(view.root, view.height, height), &share)
        return view.other(forest.least(shares, count, height, needed, is_enough), height)
    finally:
        PyMem_Free(shares)
