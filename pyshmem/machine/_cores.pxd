from pyshmem.machine._agents cimport Agent, Scheduler
from pyshmem.machine._local_memory cimport PhysicalCore

cdef class Launch


cdef class Core(Agent):
    cdef public Launch launch
    cdef public int block, sub_block
    cdef readonly PhysicalCore physical
    cdef readonly str kind
    cdef readonly int index
    cdef readonly list at_end
    cdef list observers
    cdef dict states
    cdef object made_flags
    cpdef issue(self, call, pipe, action, tuple reads, tuple writes, size=*, route=*)
    cdef object state_of(self, kind)
    cdef int drain(self) except -1
    cpdef end_body(self)


cdef class CorePool:
    cdef readonly dict running
    cdef readonly object last_kernel
    cdef dict free
    cdef object pe, make_cores
    cdef list take(self, Launch launch)
    cdef int give_back(self, Launch launch) except -1


cdef class Launch:
    cdef readonly object name, body, kernel_type, chip
    cdef readonly int blocks, cubes_per_block, vectors_per_block, width
    cdef readonly bint is_mix, is_done
    cdef readonly dict seats
    cdef public object site, error, workspace, arguments
    cdef public bint auto_sync, insert_sync, matmul_cube_only
    cdef public int started_blocks
    cdef public dict cores
    cdef CorePool pool
    cdef Scheduler scheduler
    cdef list taken
    cdef dict unfinished
    cdef bint take_from(self, CorePool pool) except -1
    cdef int start_on(self, Scheduler scheduler) except -1
    cdef int start_block(self, list seats) except -1
    cdef int core_ended(self, Core core, error) except -1
    cdef int end(self, error) except -1
    cdef int conclude_on(self, pe) except -1


cdef class Npu:
    cdef readonly object pe
    cdef readonly CorePool _pool
    cdef readonly Scheduler _main_scheduler
    cdef readonly unsigned long _main_thread
    cdef public object streams
    cpdef launch(self, name, body, kernel_type, blocks, stream, implied_chip, auto_sync=*, insert_sync=*,
                 matmul_cube_only=*, arguments=*, kernel=*, keywords=*)
    cpdef submit(self, Launch launch, stream)
    cdef int run_here(self, Launch launch) except -1


cpdef Core running_core()
