"""Element types, shared mappings, and the allocations that pointers are checked against."""

cimport numpy as cnp
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_SetFromErrno
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.string cimport memset
from posix.mman cimport MADV_REMOVE, MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, MAP_SHARED
from posix.mman cimport PROT_NONE, PROT_READ, PROT_WRITE, madvise, mmap, munmap

from pyshmem.memory.headers cimport *

from binascii import crc32
from mmap import PAGESIZE
from weakref import ref

import numpy as np

from pyshmem.errors import WrongType

cnp.import_array()

cdef dict KINDS = {
    np.dtype(np.longdouble).name: K_LONGDOUBLE, np.dtype(np.clongdouble).name: K_CLONGDOUBLE,
    "int8": K_INT8, "int16": K_INT16, "int32": K_INT32, "int64": K_INT64,
    "uint8": K_UINT8, "uint16": K_UINT16, "uint32": K_UINT32, "uint64": K_UINT64,
    "float16": K_FLOAT16, "bfloat16": K_BFLOAT16, "float32": K_FLOAT32, "float64": K_FLOAT64,
    "complex64": K_COMPLEX64, "complex128": K_COMPLEX128, "bool": K_BOOL,
}
cdef dict C_NAMES = {"float16": "half", "float32": "float", "float64": "double", "bool": "bool"}
cdef dict INTERNED = {}
DOORBELL_BYTES = 256


cdef class DataType:
    """An element type. It equals the NumPy dtype that it stands for, and NumPy accepts it as one."""

    def __init__(self, spelling):
        self.dtype = numpy_dtype(spelling)
        self.name = self.dtype.name
        self.itemsize = self.dtype.itemsize
        self.kind = KINDS.get(self.name, K_OPAQUE) if self.dtype.isnative else K_OPAQUE
        self.is_integer = self.kind <= K_UINT64
        self.hash = hash(self.dtype)
        self.signature = crc32(str(self.dtype).encode())

    @staticmethod
    def of(spelling):
        """The one shared instance for a type, however it is spelled, so that `is` compares types."""
        return data_type(spelling)

    def sizeof(self):
        return self.itemsize

    @property
    def bitwidth(self):
        return 8 * self.itemsize

    def is_signed(self):
        return self.name.startswith("int")

    def is_unsigned(self):
        return self.name.startswith("uint")

    def is_int(self):
        return self.is_signed() or self.is_unsigned()

    def is_float(self):
        return "float" in self.name

    def is_numeric(self):
        return self.is_int() or self.is_float()

    def is_void(self):
        return self.name.startswith("void")

    # PyPTO's spellings

    def bits(self):
        return self.bitwidth

    def get_bit(self):
        return self.bitwidth

    def is_signed_int(self):
        return self.is_signed()

    def is_unsigned_int(self):
        return self.is_unsigned()

    def to_string(self):
        return self.name.removesuffix("fnu").replace("_", "").replace("float", "fp").replace("bfp", "bfloat")

    def to_c_type_string(self):
        return C_NAMES.get(self.name) or f"{self.name.removesuffix('fnu').removesuffix('fn')}_t"

    def __eq__(self, other):
        if self is other:
            return True
        try:
            return data_type(other) is data_type(self.dtype)
        except WrongType:
            return NotImplemented

    def __hash__(self):
        return self.hash

    def __repr__(self):
        return self.name

    def __reduce__(self):
        return data_type, (self.dtype,)


cdef cnp.dtype numpy_dtype(spelling):
    if type(spelling).__module__ == "torch":
        spelling = str(spelling).removeprefix("torch.")
    if isinstance(spelling, str) and spelling.startswith(("bfloat", "float8", "float4", "int4")):
        import ml_dtypes  # registers these names with NumPy
    try:
        dtype = None if spelling is None else np.dtype(spelling)
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    if dtype is None or dtype.hasobject or dtype.itemsize == 0:
        raise WrongType(f"{spelling!r} is not a dtype that device memory can hold")
    return dtype


cpdef DataType data_type(spelling):
    if type(spelling) is DataType:
        if (<DataType>spelling).is_interned:
            return spelling
        spelling = (<DataType>spelling).dtype
    elif not isinstance(spelling, cnp.dtype):
        spelling = numpy_dtype(spelling)
    known = INTERNED.get(spelling)
    if known is None:
        known = INTERNED.setdefault(spelling, DataType(spelling))
        (<DataType>known).is_interned = True
    return <DataType>known


cdef void *map_aligned(int descriptor, size_t nbytes, int flags):
    """A heap starts on one of the NPU's 2 MiB pages, so that an aligned offset is an aligned address."""
    cdef size_t page = PAGESIZE, alignment = 2 << 20
    cdef size_t length = (nbytes + page - 1) // page * page
    cdef void *data = mmap(NULL, nbytes, PROT_READ | PROT_WRITE, flags, descriptor, 0)
    if data == MAP_FAILED or nbytes < alignment or <size_t>data % alignment == 0:  # as it is beside another heap
        return data
    munmap(data, nbytes)
    cdef void *room = mmap(NULL, length + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    if room == MAP_FAILED:
        return room
    cdef size_t skipped = (alignment - <size_t>room % alignment) % alignment
    cdef char *start = <char *>room + skipped
    if skipped:
        munmap(room, skipped)
    munmap(start + length, alignment - skipped)
    data = mmap(start, nbytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, descriptor, 0)
    if data == MAP_FAILED:
        munmap(start, length)
    return data


cdef class Mapping:
    """A shared mapping of a file, or of fresh memory for descriptor -1. It needs no descriptor, and lasts while anything refers to it."""

    def __cinit__(self, int descriptor, Py_ssize_t nbytes):
        cdef int flags = MAP_SHARED | (MAP_ANONYMOUS if descriptor == -1 else 0)
        cdef void *data = map_aligned(descriptor, nbytes, flags)
        if data == MAP_FAILED:
            PyErr_SetFromErrno(OSError)
        self.data, self.nbytes = <char *>data, nbytes

    def __dealloc__(self):
        if self.data:
            munmap(self.data, self.nbytes)

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.nbytes, 0, flags)

    @property
    def address(self):
        return <size_t>self.data

    def clear(self, Py_ssize_t start, Py_ssize_t nbytes):
        """Zero a range. A long one is given back to the system, so it costs nothing until it is touched."""
        cdef Py_ssize_t page = PAGESIZE, stop = start + nbytes
        cdef Py_ssize_t first = (start + page - 1) // page * page, last = stop // page * page
        if start < 0 or nbytes < 0 or stop > self.nbytes:
            raise ValueError("the range is outside the mapping")
        if nbytes >= 1 << 20 and madvise(self.data + first, last - first, MADV_REMOVE) == 0:
            memset(self.data + start, 0, first - start)
            memset(self.data + last, 0, stop - last)
        else:
            memset(self.data + start, 0, nbytes)


cdef class Window:
    """One symmetric segment, as this PE sees it on every PE. PEs on other hosts have no mapping.

    `doorbells` has DOORBELL_BYTES for each PE, which begin with its bell.
    """

    def __cinit__(self, int number, int me, list mappings, Mapping doorbells not None, array_type):
        self.number, self.me, self.n_pes = number, me, len(mappings)
        self.mappings, self.doorbells, self.array_type = list(mappings), doorbells, array_type
        if doorbells.nbytes < self.n_pes * DOORBELL_BYTES:
            raise ValueError("some PEs have no doorbell")
        self.nbytes = mappings[me].nbytes
        self.bases = <char **>PyMem_Calloc(self.n_pes, sizeof(char *))
        self.bells = <bell_t **>PyMem_Calloc(self.n_pes, sizeof(bell_t *))
        if not self.bases or not self.bells:
            raise MemoryError
        for pe, mapping in enumerate(mappings):
            if mapping is not None:
                self.bases[<int>pe] = (<Mapping?>mapping).data
                self.bells[<int>pe] = <bell_t *>(doorbells.data + <size_t>(pe * DOORBELL_BYTES))

    def __dealloc__(self):
        PyMem_Free(self.bases)
        PyMem_Free(self.bells)

    def mapping(self, int pe):
        return self.mappings[pe]

    def close(self):
        """Let go of every mapping. An array that outlives the window keeps its own."""
        self.closed, self.remote = True, None
        self.mappings, self.doorbells = [None] * self.n_pes, None
        memset(self.bases, 0, self.n_pes * sizeof(char *))
        memset(self.bells, 0, self.n_pes * sizeof(bell_t *))


cdef class Allocation:
    """A range of bytes with a name. `offset` places it in its window or local memory; `freed` says who freed it."""

    def __init__(self, cnp.ndarray owner, str space, name, site=None, Py_ssize_t start=0, nbytes=None):
        """Cover a contiguous array, or `nbytes` of it from `start`."""
        cdef Py_ssize_t size = cnp.PyArray_NBYTES(owner)
        self.nbytes = size - start if nbytes is None else nbytes
        if start < 0 or not 0 <= self.nbytes <= size - start or not cnp.PyArray_ISONESEGMENT(owner):
            raise ValueError("an allocation must lie inside one contiguous array")
        self.data, self.offset, self.owner = cnp.PyArray_BYTES(owner) + start, start, owner
        self.writable = cnp.PyArray_ISWRITEABLE(owner)
        self.space, self.name, self.site, self.pe = space, name, site, -1

    @staticmethod
    def symmetric(Window window not None, Py_ssize_t offset, Py_ssize_t nbytes, str space, name, site=None):
        if window.closed or offset < 0 or not 0 <= nbytes <= window.nbytes - offset:
            raise ValueError("a symmetric allocation must lie inside an open window")
        return place(window, window.me, offset, nbytes, space, name, site)

    cpdef Allocation on(self, int pe):
        """The same symmetric allocation on another PE."""
        if self.local is not None:
            return self.local.on(pe)
        if self.window is None or not 0 <= pe < self.window.n_pes:
            raise ValueError("no such allocation on that PE")
        if pe == self.pe:
            return self
        if self.twins is None:
            self.twins = {}
        cdef Allocation twin = self.twins.get(pe)
        if twin is None:
            twin = place(self.window, pe, self.offset, self.nbytes, self.space, self.name, self.site)
            twin.local, twin.freed, twin.writable = self, self.freed, self.writable
            self.twins[pe] = twin
        return twin

    def read_only(self):
        """The same symmetric allocation, as a read-only array shows it."""
        if not self.writable:
            return self
        if self.local is not None:
            return self.local.read_only().on(self.pe)
        if self.twins is None:
            self.twins = {}
        cdef Allocation twin = self.twins.get("read-only")
        if twin is None:
            twin = place(self.window, self.pe, self.offset, self.nbytes, self.space, self.name, self.site)
            twin.freed, twin.writable = self.freed, False
            self.twins["read-only"] = twin
        return twin

    def release(self, str reason):
        """Refuse every later access, here and on other PEs, with this reason."""
        self.freed = reason
        for twin in (self.twins or {}).values():
            twin.release(reason)
        self.twins = None

    cdef bint usable(self) noexcept:
        return self.freed is None and self.data != NULL and (self.window is None or not self.window.closed)

    @property
    def address(self):
        """Where the bytes are in this process, or 0 if they are on another host."""
        return <size_t>self.data

    @property
    def is_peers(self):
        return self.local is not None

    def __getbuffer__(self, Py_buffer *view, int flags):
        if self.data == NULL:
            raise BufferError("the memory is on another host")
        PyBuffer_FillInfo(view, self, self.data, self.nbytes, not self.writable, flags)

    def __str__(self):
        owner = f" on PE {self.pe}" if self.is_peers else ""
        made = f", allocated at {self.site}" if self.site else ""
        label = self.site.label if self.site else ""
        return f"{self.name}{label}{owner} ({self.nbytes} bytes{made})"


cdef class ArrayAllocation(Allocation):
    """An array of the program's. NumPy moves no array's memory while there is a weak reference to it."""

    cdef object pin

    def __init__(self, cnp.ndarray owner, str space, name):
        Allocation.__init__(self, owner, space, name)
        while cnp.PyArray_BASE(owner) != NULL:
            base = <object>cnp.PyArray_BASE(owner)
            if type(base) is memoryview:
                base = base.obj
            if not cnp.PyArray_Check(base):
                break
            owner = <cnp.ndarray>base
        self.pin = ref(owner)


cdef class TensorAllocation(Allocation):
    """A contiguous torch tensor. torch may move its memory at any time, and pinning it could not be undone."""

    cdef object locate, measure, address_then, size_then

    def __init__(self, tensor, str space, name):
        cdef cnp.npy_intp nbytes = tensor.nbytes
        cdef size_t address = tensor.data_ptr()
        owner = cnp.PyArray_SimpleNewFromData(1, &nbytes, cnp.NPY_UINT8, <void *>address)
        if address:
            cnp.set_array_base(owner, tensor)
        Allocation.__init__(self, owner, space, name)
        storage = tensor.untyped_storage()
        self.locate, self.measure = storage.data_ptr, storage.nbytes
        self.address_then, self.size_then = self.locate(), self.measure()

    cdef bint usable(self) noexcept:
        if self.freed is None and (self.locate() != self.address_then or self.measure() != self.size_then):
            self.freed = "torch has moved since it was passed, as resize_ and share_memory_ do"
        return self.freed is None


cdef Allocation place(Window window, int pe, Py_ssize_t offset, Py_ssize_t nbytes, str space, name, site):
    cdef Allocation made = Allocation.__new__(Allocation)
    made.window, made.pe, made.offset, made.nbytes = window, pe, offset, nbytes
    made.space, made.name, made.site, made.writable = space, name, site, True
    made.owner = window.mappings[pe]
    made.data = window.bases[pe] + offset if window.bases[pe] else NULL
    return made


cpdef fill_bytes(array, Py_ssize_t start, Py_ssize_t stop, int byte):
    """`array[start:stop] = byte` for contiguous bytes, which is too slow for every launch when NumPy does it."""
    if not 0 <= start <= stop <= cnp.PyArray_NBYTES(<cnp.ndarray?>array):
        raise ValueError("the range is outside the array")
    memset(cnp.PyArray_BYTES(<cnp.ndarray>array) + start, byte, stop - start)


cdef Allocation allocation_behind(array):
    """The allocation that an array or memoryview is a view of, or None."""
    while True:
        if type(array) is not Allocation and cnp.PyArray_Check(array):  # a test that fails is the slow one
            if cnp.PyArray_BASE(<cnp.ndarray>array) == NULL:
                return None
            array = <object>cnp.PyArray_BASE(<cnp.ndarray>array)
        elif isinstance(array, Allocation):
            return <Allocation>array
        elif type(array) is memoryview:
            array = array.obj
        else:
            return None
