"""Arrays over symmetric and device memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["SymmetricArray"]

_DLPACK_BFLOAT = 4
_TYPE_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}  # in the struct that a DLPack capsule points to


class WatchableArray(np.ndarray[Any, np.dtype[Any]]):
    """An array whose use can be shown to observers. It has NumPy's own methods while nothing observes it."""

    def __array_wrap__(self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else array

    def __dlpack__(self, /, **options: Any) -> Any:
        if self.dtype.name != "bfloat16":
            return super().__dlpack__(**options)
        return _as_bfloat(self.view(np.uint16).__dlpack__(**options))  # NumPy exports only its own types


class SymmetricArray(WatchableArray):
    """An array in the symmetric heap. Its slices and views are symmetric too; results computed from it are not."""


class DeviceArray(WatchableArray):
    """Stands in for a plain array over memory from `aclrtMalloc` or `aclrtMallocHost`, while there are hooks."""


def _as_bfloat(capsule: Any) -> Any:
    """Relabel the 16-bit elements in a DLPack capsule."""
    from ctypes import PYFUNCTYPE, c_char_p, c_uint8, c_void_p, py_object, pythonapi

    name = PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", pythonapi))(capsule)
    struct = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))(capsule, name)
    c_uint8.from_address(struct + _TYPE_CODE_OFFSETS[name]).value = _DLPACK_BFLOAT
    return capsule
