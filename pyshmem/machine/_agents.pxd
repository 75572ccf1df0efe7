cdef class Scheduler


cdef class Agent:
    cdef readonly Scheduler scheduler
    cdef readonly object pe, worker, wait, polling
    cpdef main(self)
    cpdef ended(self, error)
    cpdef bint stalled(self) except -1


cdef class Scheduler:
    cdef readonly object pe
    cdef readonly dict agents
    cdef object hub, switch
    cdef list spare
    cdef bint is_interruptible, has_polled
    cpdef cancel(self, Agent agent)
    cdef bint ends_soon(self, wait) except -1
    cpdef run(self, interrupted=*)
    cdef int resume(self, Agent agent) except -1
    cdef int wait_for_any(self, interrupted) except -1
