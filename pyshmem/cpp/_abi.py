"""The records of include/pyshmem/abi.h, as Python reads them."""

import ctypes
from ctypes import c_char_p, c_int32, c_size_t
from enum import IntEnum
from pathlib import Path

INCLUDE, RUNTIME = Path(__file__).parent / "include", Path(__file__).parent / "runtime.cpp"
VERSION = 2
LOWEST_ADDRESS = 1 << 24
PROGRAM_MARKER = b"built by pyshmem c++"

# The element types by their numbers, each with the C++ type that stands for it.
CPP_TYPES = {f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("u", "") for bits in (8, 16, 32, 64)}
CPP_TYPES |= {"float16": "half", "bfloat16": "bfloat16_t", "float32": "float", "float64": "double"}
CPP_TYPES |= {"int4": "int4b_t", "float8_e4m3fn": "fp8_e4m3fn_t", "float8_e5m2": "fp8_e5m2_t"}
CPP_TYPES |= {"float8_e8m0fnu": "fp8_e8m0_t"}
DTYPES = list(CPP_TYPES)


class Kind(IntEnum):
    """Those that a kernel's parameter can have."""

    SIGNED, UNSIGNED, BOOL, REAL, BYTES, POINTER = 1, 2, 3, 4, 6, 8


class Parameter(ctypes.Structure):
    _fields_ = tuple((name, c_int32) for name in ("kind", "dtype", "offset", "size"))


class KernelEntry(ctypes.Structure):
    _fields_ = (
        *[(name, c_char_p) for name in ("name", "parameter_names")],
        *[(name, c_int32) for name in ("type", "schedmode", "arch", "auto_sync")],
        ("run", c_size_t),
        *[(name, c_int32) for name in ("size", "count")],
        ("parameters", ctypes.POINTER(Parameter)),
        ("next", c_size_t),
        *[(name, c_int32) for name in ("mask", "split_count", "misfit")],
        ("splits", c_size_t * 4),
    )


class ModuleRecord(ctypes.Structure):
    _fields_ = (
        ("version", c_int32),
        *[(name, c_size_t) for name in ("kernels", "main", "finish", "outlines", "outlines_end")],
    )

    @staticmethod
    def of(library: ctypes.CDLL) -> "ModuleRecord":
        """Raises AttributeError if `pyshmem c++` has not built the library."""
        describe = library.pyshmem_this_module
        describe.restype = ctypes.POINTER(ModuleRecord)
        return describe()[0]  # type: ignore[no-any-return]
