cpdef object number(value, dtype)
cpdef object runtime(value)
