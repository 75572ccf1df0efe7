# distutils: extra_compile_args = -O2
"""The replay's vector clocks, which have a count for every lane of the job.

A view never changes. It is a tree whose leaves hold counts, and it shares all that is equal with the views that it was
made from. So an operation costs time and memory only where its two views differ, however many lanes there are.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport UINT32_MAX
from libc.string cimport memcmp, memset


@cython.final
cdef class Forest:
    """The nodes of one replay's views. Node 0 is all zeros, at any height. Lanes get places as they turn up."""

    def __cinit__(self):
        self.places, self.lanes, self.size, self.room = {}, [], 1, 64
        self.nodes = <Node *>allocated(NULL, self.room * sizeof(Node))
        memset(self.nodes, 0, sizeof(Node))

    def __dealloc__(self):
        PyMem_Free(self.nodes)

    cdef Py_ssize_t place_of(self, lane) except -1:
        place = self.places.get(lane)
        if place is None:
            place = self.places[lane] = len(self.lanes)
            self.lanes.append(lane)
        return place

    cdef uint32_t add(self, Node *node) except? 0:
        if not memcmp(node, self.nodes, sizeof(Node)):
            return 0
        if self.size == self.room:
            self.nodes = <Node *>allocated(self.nodes, 2 * <size_t>self.room * sizeof(Node))
            self.room *= 2
        self.nodes[self.size] = node[0]
        self.size += 1
        return self.size - 1

    cdef uint32_t lifted(self, uint32_t root, int height, int wanted) except? 0:
        cdef Node node = self.nodes[0]
        while root and height < wanted:
            node.slots[0] = root
            root, height = self.add(&node), height + 1
        return root

    cdef uint32_t raised(self, uint32_t root, int height, Py_ssize_t place, uint32_t count, uint32_t first_new) except? 0:
        """The nodes from `first_new` on belong to no view yet, so they need no copy."""
        cdef Node node = self.nodes[root]
        cdef int at = place >> BITS * height & WIDTH - 1
        node.slots[at] = self.raised(node.slots[at], height - 1, place, count, first_new) if height else count
        if root < first_new:
            return self.add(&node)
        self.nodes[root] = node
        return root

    cdef uint32_t merged(self, uint32_t one, uint32_t other, int height, bint is_join) except? 0:
        if one == other:
            return one
        if not one or not other:
            return one | other if is_join else 0
        cdef Node node, first = self.nodes[one], second = self.nodes[other]
        cdef int at
        if height:
            for at in range(<int>WIDTH):
                node.slots[at] = self.merged(first.slots[at], second.slots[at], height - 1, is_join)
        else:
            for at in range(<int>WIDTH):
                node.slots[at] = first.slots[at] if (first.slots[at] > second.slots[at]) == is_join else second.slots[at]
        if not memcmp(&node, &first, sizeof(Node)):
            return one
        return other if not memcmp(&node, &second, sizeof(Node)) else self.add(&node)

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


cdef inline Py_ssize_t gathered(Share *shares, Py_ssize_t count, uint32_t node, Share *share) noexcept:
    """Add a share under a node. It joins the first or the last if that has the same. Returns the new count."""
    cdef Share *same = shares + count - 1 if node else shares
    if same.node != node:
        shares[count] = Share(node, share.amount, share.bits)
        return count + 1
    same.amount += share.amount
    same.bits |= share.bits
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
cdef class View:
    """An operation that changes nothing returns the view itself."""

    cdef int64_t count_of(self, lane) except -1:
        place = self.forest.places.get(lane)
        return 0 if place is None else self.count_at(place)

    cdef uint32_t count_at(self, Py_ssize_t place) noexcept:
        cdef uint32_t node = self.root
        cdef int height
        if place >> BITS * (self.height + 1):
            return 0
        for height in range(self.height, -1, -1):
            node = self.forest.nodes[node].slots[place >> BITS * height & WIDTH - 1]
        return node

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

    cpdef bint reaches(self, Marks marks) noexcept:
        """As `knows`."""
        cdef int at
        for at in range(marks.size):
            if self.count_at(marks.places[at]) >= marks.counts[at]:
                return True
        return False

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
        cdef uint32_t root = self.root, first_new = forest.size
        cdef int height = self.height
        cdef Py_ssize_t place
        cdef int64_t count  # that of a store which is still in the scalar cache is beyond all others
        for lane, count in own.items():
            place = forest.place_of(lane)
            if self.count_at(place) < count:
                while place >> BITS * (height + 1):
                    root, height = forest.lifted(root, height, height + 1), height + 1
                root = forest.raised(root, height, place, min(count, UINT32_MAX), first_new)
        return self if root == self.root else self.other(root, height)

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
