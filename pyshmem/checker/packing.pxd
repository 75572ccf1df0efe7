cpdef record(kind, tuple fields)
cpdef tuple fields_of(named)
