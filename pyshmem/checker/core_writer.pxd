cimport cython

from pyshmem.memory.pointers cimport Region
from pyshmem.checker.core_journal cimport CoreJournal


@cython.final
cdef class CoreWriter(CoreJournal):
    cdef public bint packs_signals  # as the older dialect does
    cdef public bint keeps_transfers  # the next barrier is a sync, which completes none
    cdef public object barrier  # the key and size of the one that the core is in
    cdef object engines  # made on first use
    cdef access(self, site, str call, int pipe, action, tuple reads, tuple writes, route, old)
    cdef int instruction(self, site, str call, int pipe, tuple reads, tuple writes, int atomic) except -1
    cdef int scalar(self, site, str call, tuple reads, tuple writes) except -1
    cdef int transfer(self, site, str call, int pipe, Region source, Region target, Region staging) except -1
    cdef int one_element(self, site, str call, Region source, Region target) except -1
    cdef int atomic(self, site, str call, int pipe, Region word, tuple update, old, Region staging, str engine) except -1
    cdef int quiet(self, str engine, pe) except -1
    cdef object other_engines(self)
