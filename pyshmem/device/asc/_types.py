"""Element types."""

from pyshmem.memory.dtypes import (
    DataType,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

__all__ = [
    "DataType",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "bfloat16",
    "int4",
    "half",
    "float_",
    "double",
    "int_",
    "void",
]

half, float_, double, int_ = float16, float32, float64, int32
void = DataType.of("V1")
bfloat16: DataType
int4: DataType  # packed two to a byte; a tensor's indices and size count those bytes


def __getattr__(name: str) -> DataType:
    if name not in ("bfloat16", "int4"):
        raise AttributeError(name)
    return DataType.of(name)  # loads ml_dtypes, which most programs never need
