"""Arrays over symmetric and device memory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.memory.pointers import ARRAY_TYPES
from pyshmem.memory.spaces import DEVICE_SPACE, HOST_SPACE

__all__ = ["SymmetricArray"]

_DLPACK_BFLOAT = 4
_TYPE_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}  # in the struct that a DLPack capsule points to


class WatchableArray(np.ndarray[Any, np.dtype[Any]]):
    """An array whose use can be shown to observers. It has NumPy's own methods until `set_hooks` gives it others."""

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


def set_hooks(hooks: Mapping[str, Callable[..., Any]]) -> None:
    """Put these methods in the place of NumPy's, on arrays old and new. With none, the arrays run at full speed."""
    for name in vars(WatchableArray).keys() - _OWN_NAMES - hooks.keys():
        delattr(WatchableArray, name)
    for name, hook in hooks.items():
        if vars(WatchableArray).get(name) is not hook:  # each change to a class slows the code that uses it
            setattr(WatchableArray, name, hook)
    ARRAY_TYPES.clear()
    if hooks:
        ARRAY_TYPES.update(dict.fromkeys([DEVICE_SPACE, HOST_SPACE], DeviceArray))


_OWN_NAMES = frozenset(vars(WatchableArray))


def _as_bfloat(capsule: Any) -> Any:
    """Relabel the 16-bit elements in a DLPack capsule."""
    from ctypes import PYFUNCTYPE, c_char_p, c_uint8, c_void_p, py_object, pythonapi

    name = PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", pythonapi))(capsule)
    struct = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))(capsule, name)
    c_uint8.from_address(struct + _TYPE_CODE_OFFSETS[name]).value = _DLPACK_BFLOAT
    return capsule
