cpdef object number(value, dtype)
