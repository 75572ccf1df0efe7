from pyshmem.memory.allocations cimport DataType
from pyshmem.memory.pointers cimport Pointer, Region

cpdef Region element_at(Pointer start, index)
cpdef object load_action(DataType dtype)
cpdef object word_store(value, DataType dtype)
cpdef object as_float32(float value)
