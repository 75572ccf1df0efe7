from pyshmem.memory.pointers cimport Region
from pyshmem.checker.writer cimport Writer


cdef class HostJournal(Writer):
    cdef readonly object recorder
    cdef readonly dict open  # by context: its lanes that have operations under way
    cdef int load_and_store(self, site, str call, tuple reads, tuple writes, action) except -1
    cdef int log_access(self, Region region, int mode, tuple origin, dict own, tuple stamps, tuple issue, int atomic) except -1
