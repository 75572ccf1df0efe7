cdef object running_agent()
cpdef object user_site(frame=*)
cpdef object member(kind, value, what)
cpdef object whole_number(value, what, low=*, high=*, code=*)
