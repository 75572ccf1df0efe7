"""The element types of device code, and the C names that typed calls carry."""

from pyshmem.memory.allocations import DataType

__all__ = ["DataType"]

int8, int16, int32, int64 = (DataType.of(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (DataType.of(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (DataType.of(f"float{bits}") for bits in (16, 32, 64))

_INTEGERS = {f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
# Names, not types: naming bfloat16 as a type loads ml_dtypes, which most programs never need.
C_TYPES = {"half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64", "char": "int8"}
C_TYPES |= _INTEGERS
