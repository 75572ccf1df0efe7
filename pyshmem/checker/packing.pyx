# distutils: extra_compile_args = -O2
# cython: boundscheck = False, wraparound = False
"""Making the records of a journal, and turning them into bytes.

Pickle is slow on named tuples, and its output for like rounds does not compress well. Here each integer is stored as its
distance from the last one in the same position of the same kind of record, so the rounds of a loop give the same bytes.
What is not made of numbers and containers stays an object, in a list beside the bytes.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE, PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from "Python.h":
    """
    static PyObject *empty_record(PyTypeObject *kind, Py_ssize_t fields) {
        PyObject *made = PyType_GenericAlloc(kind, fields);
    #if PY_VERSION_HEX >= 0x030E0000  /* a tuple keeps its hash */
        if (made) ((PyTupleObject *)made)->ob_hash = -1;
    #endif
        return made;
    }
    """
    object empty_record(type kind, Py_ssize_t fields)
    void PyObject_GC_UnTrack(void *tracked)

cdef enum:  # the low bits of a value's first number. The others have its length, or its place among the objects
    NONE, SAME, INTEGER, REAL, BYTES, TUPLE, RECORD, LIST, DICT, OBJECT
    TAG_BITS = 4
    TAG_MASK = 15

cdef enum:
    POSITIONS = 1024
    MOST_RECENT = 4096
    RECENT_OBJECTS = 128
    LONGEST_BYTES = 64


cpdef record(kind, tuple fields):
    """As `kind(*fields)` for a named tuple, but several times quicker, and the cycle collector never visits it."""
    cdef Py_ssize_t at
    made = empty_record(<type>kind, len(fields))
    for at in range(len(fields)):
        field = fields[at]
        Py_INCREF(field)
        PyTuple_SET_ITEM(made, at, field)
    PyObject_GC_UnTrack(<void *>made)
    return made


cpdef tuple fields_of(named):
    """A named tuple as it is, for compiled code to unpack. That is several times quicker than asking by name."""
    if not isinstance(named, tuple):
        raise TypeError(f"{named!r} is not a tuple")
    return <tuple>named


cdef inline size_t within(size_t position, size_t part) noexcept:
    return (position * 37 + part + 1) % POSITIONS


@cython.final
cdef class Encoder:
    cdef bytearray data
    cdef char *at
    cdef char *end
    cdef list objects
    cdef dict places
    cdef tuple shared
    cdef uint64_t last[POSITIONS]
    cdef list recent  # objects, by the hashes of their addresses or of those of their fields
    cdef Py_ssize_t recent_places[RECENT_OBJECTS]

    cdef int grow(self, Py_ssize_t nbytes) except -1:
        cdef Py_ssize_t size = self.at - PyByteArray_AS_STRING(self.data)
        PyByteArray_Resize(self.data, 2 * (size + nbytes))
        self.at = PyByteArray_AS_STRING(self.data) + size
        self.end = self.at + size + 2 * nbytes
        return 0

    cdef inline int number(self, uint64_t value) except -1:
        if self.end - self.at < 10:
            self.grow(10)
        cdef char *at = self.at
        while value > 127:
            at[0] = value & 127 | 128
            value, at = value >> 7, at + 1
        at[0], self.at = value, at + 1
        return 0

    cdef int raw(self, const void *source, Py_ssize_t nbytes) except -1:
        if self.end - self.at < nbytes:
            self.grow(nbytes)
        memcpy(self.at, source, nbytes)
        self.at += nbytes
        return 0

    cdef inline int head(self, int tag, uint64_t more) except -1:
        return self.number(more << TAG_BITS | tag)

    cdef Py_ssize_t place_of(self, value) except -1:
        cdef bint has_fields = isinstance(value, tuple)
        cdef size_t slot = scattered(key_of(value) if has_fields else <size_t><void *>value) % RECENT_OBJECTS
        known = self.recent[slot]
        if known is not value and not (has_fields and is_twin(known, value)):
            place = self.places.setdefault(value, len(self.objects))
            if place == len(self.objects):
                self.objects.append(value)
            self.recent[slot], self.recent_places[slot] = value, place
        return self.recent_places[slot]

    cdef int put(self, value, size_t position) except -1:
        cdef type kind = type(value)
        cdef int overflows = 0
        cdef uint64_t step
        cdef double real
        cdef Py_ssize_t at = 0
        if kind is int:
            step = <uint64_t>PyLong_AsLongLongAndOverflow(value, &overflows) - self.last[position]
            if not overflows:
                self.last[position] += step
                self.head(INTEGER if step else SAME, 0)
                return self.number(step << 1 ^ <uint64_t>(<int64_t>step >> 63)) if step else 0
        elif value is None:
            return self.head(NONE, 0)
        elif kind is tuple:
            self.head(TUPLE, len(<tuple>value))
            return self.fields(value, position)
        elif kind is dict:
            self.head(DICT, len(<dict>value))
            for key, item in (<dict>value).items():
                self.put(key, within(position, at))
                self.put(item, within(position, at + 1))
                at += 2
            return 0
        elif kind is list:
            items = (<list>value)[:]  # another thread may be adding to it
            self.head(LIST, len(items))
            for item in items:
                self.put(item, within(position, 0))
            return 0
        elif kind is float:
            real = value
            self.head(REAL, 0)
            return self.raw(&real, sizeof(real))
        elif kind is bytes and len(<bytes>value) <= LONGEST_BYTES:
            self.head(BYTES, len(<bytes>value))
            return self.raw(<char *>value, len(<bytes>value))
        elif kind is str or kind is bytes or kind is bool or self.is_shared(kind):
            return self.head(OBJECT, self.place_of(value))
        elif isinstance(value, tuple):
            at = self.place_of(kind)
            self.head(RECORD, at)
            self.number(PyTuple_GET_SIZE(value))
            return self.fields(value, within(position, 16 + at))
        self.objects.append(value)
        return self.head(OBJECT, len(self.objects) - 1)

    cdef bint is_shared(self, type kind) noexcept:
        for other in self.shared:
            if other is kind:
                return True
        return False

    cdef int fields(self, value, size_t position) except -1:
        cdef Py_ssize_t at
        for at in range(PyTuple_GET_SIZE(value)):
            self.put(<object>PyTuple_GET_ITEM(value, at), within(position, at))
        return 0


@cython.final
cdef class Decoder:
    """Equal integers and tuples mostly become one object, which halves the memory that a replay passes over."""

    cdef const unsigned char *at
    cdef list objects
    cdef list numbers  # the last integer of each position, as an object
    cdef uint64_t last[POSITIONS]
    cdef list integers, tuples  # recent ones, by their hashes. The lengths are one power of two

    cdef inline Py_ssize_t slot_of(self, uint64_t key) noexcept:
        return scattered(key) & len(self.tuples) - 1

    cdef inline integer(self, size_t position):
        cdef uint64_t step = self.number()
        self.last[position] += step >> 1 ^ -(step & 1)
        cdef int64_t value = self.last[position]
        cdef Py_ssize_t slot = self.slot_of(value)
        known = self.integers[slot]
        if <int64_t>known != value:
            known = self.integers[slot] = <object>value
        self.numbers[position] = known
        return known

    cdef inline uint64_t number(self) noexcept:
        cdef uint64_t value = 0
        cdef int shift = 0
        while self.at[0] > 127:
            value |= <uint64_t>(self.at[0] & 127) << shift
            self.at, shift = self.at + 1, shift + 7
        value, self.at = value | <uint64_t>self.at[0] << shift, self.at + 1
        return value

    cdef inline take(self, size_t position):
        cdef uint64_t head = self.number()
        if head == SAME:
            return self.numbers[position]
        if head == INTEGER:
            return self.integer(position)
        if head == NONE:
            return None
        if head & TAG_MASK == OBJECT:
            return self.objects[head >> TAG_BITS]
        return self.larger(head & TAG_MASK, head >> TAG_BITS, position)

    cdef larger(self, int tag, Py_ssize_t more, size_t position):
        cdef Py_ssize_t at
        cdef double real
        if tag == TUPLE:
            return self.filled(PyTuple_New(more), position)
        if tag == RECORD:
            return self.filled(empty_record(self.objects[more], self.number()), within(position, 16 + more))
        if tag == DICT:
            value = {}
            for at in range(0, 2 * more, 2):
                key = self.take(within(position, at))
                (<dict>value)[key] = self.take(within(position, at + 1))
            return value
        if tag == LIST:
            return [self.take(within(position, 0)) for at in range(more)]
        if tag == REAL:
            memcpy(&real, self.at, sizeof(real))
            self.at += sizeof(real)
            return real
        self.at += more
        return (self.at - more)[:more]

    cdef filled(self, empty, size_t position):
        cdef Py_ssize_t at
        for at in range(PyTuple_GET_SIZE(empty)):
            item = self.take(within(position, at))
            Py_INCREF(item)
            PyTuple_SET_ITEM(empty, at, item)
        at = self.slot_of(key_of(empty))
        known = self.tuples[at]
        if is_twin(known, empty):
            return known
        self.tuples[at] = empty
        return empty


cdef inline size_t scattered(uint64_t key) noexcept:
    return key * <uint64_t>0x9E3779B97F4A7C15 >> 40


cdef inline uint64_t key_of(fields) noexcept:
    cdef Py_ssize_t at
    cdef uint64_t key = 0
    for at in range(PyTuple_GET_SIZE(fields)):
        key = key * 1000003 + <size_t>PyTuple_GET_ITEM(fields, at)
    return key


cdef inline bint is_twin(value, fields) noexcept:
    """Whether it is a tuple of the same type, with the very same objects."""
    cdef Py_ssize_t at
    if type(value) is not type(fields) or PyTuple_GET_SIZE(value) != PyTuple_GET_SIZE(fields):
        return False
    for at in range(PyTuple_GET_SIZE(fields)):
        if PyTuple_GET_ITEM(value, at) != PyTuple_GET_ITEM(fields, at):
            return False
    return True


def encode(value, tuple shared not None):
    """The bytes and the objects. Equal records of the `shared` types become one object."""
    cdef Encoder encoder = Encoder.__new__(Encoder)
    encoder.data, encoder.objects, encoder.places, encoder.shared = bytearray(), [], {}, shared
    encoder.at = encoder.end = PyByteArray_AS_STRING(encoder.data)
    encoder.recent = [None] * RECENT_OBJECTS
    encoder.put(value, 0)
    return PyByteArray_AS_STRING(encoder.data)[:encoder.at - PyByteArray_AS_STRING(encoder.data)], encoder.objects


def decode(bytes data not None, list objects not None):
    """It trusts its arguments to be what `encode` gave."""
    cdef Decoder decoder = Decoder.__new__(Decoder)
    decoder.at, decoder.objects, decoder.numbers = data, objects, [0] * POSITIONS
    cdef Py_ssize_t slots = 1
    while slots < min(len(data) // 16, MOST_RECENT):
        slots *= 2
    decoder.integers, decoder.tuples = [0] * slots, [None] * slots
    return decoder.take(0)
