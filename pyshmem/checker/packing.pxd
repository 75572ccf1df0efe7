cpdef record(kind, tuple fields)
