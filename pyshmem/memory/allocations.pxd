from libc.string cimport memmove

from pyshmem.memory.headers cimport bell_t, move_long


cdef class DataType:
    cdef readonly object dtype
    cdef readonly str name
    cdef readonly Py_ssize_t itemsize
    cdef readonly bint is_integer
    cdef bint is_interned
    cdef int kind
    cdef Py_hash_t hash
    cdef unsigned int signature  # unlike the hash, the same in every process


cdef class Mapping:
    cdef char *data
    cdef readonly Py_ssize_t nbytes


cdef class Window:
    cdef readonly int number, me, n_pes
    cdef readonly Py_ssize_t nbytes
    cdef readonly bint closed
    cdef readonly object array_type
    cdef public object remote  # what reaches the PEs that have no mapping
    cdef list mappings
    cdef Mapping doorbells
    cdef char **bases
    cdef bell_t **bells


cdef class Allocation:
    cdef char *data
    cdef readonly Py_ssize_t nbytes, offset
    cdef readonly str space
    cdef public object name, site, freed
    cdef readonly object owner
    cdef readonly bint writable
    cdef readonly Window window
    cdef readonly int pe
    cdef Allocation local
    cdef dict twins
    cpdef Allocation on(self, int pe)
    cdef bint usable(self) noexcept


cpdef DataType data_type(object spelling)
cpdef fill_bytes(array, Py_ssize_t start, Py_ssize_t stop, int byte)
cdef Allocation allocation_behind(object array)


cdef inline void move(char *target, const char *source, size_t nbytes) noexcept:
    if nbytes < 65536:
        memmove(target, source, nbytes)
    else:
        with nogil:
            move_long(target, source, nbytes)
