"""Checking a launch's arguments against the annotations, and turning them into what device code works on."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyshmem.device.pypto._hazards import ignored, refused, suspect
from pyshmem.device.pypto._memory import Declared, Elements, Ptr, Tensor
from pyshmem.device.pypto._scalars import NUMBERS, converted, is_float, is_runtime, runtime, typed
from pyshmem.device.pypto._structs import Struct
from pyshmem.device.pypto._tiles import Tile
from pyshmem.device.pypto._types import DN, DYNAMIC, ND, Dimension, UnmodelledType, data_type
from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import DEVICE_SPACE
from pyshmem.session import this_pe

__tracebackhide__ = True

_UNCHECKED = ("uint16", "uint32", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu")


def bound(
    name: str, signature: inspect.Signature, args: tuple[Any, ...], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments by name, in the parameters' order."""
    if len(args) == len(signature.parameters) and not keywords:
        return dict(zip(signature.parameters, args, strict=True))
    try:
        arguments = signature.bind(*args, **keywords)
    except TypeError as error:
        raise WrongType(
            f"{name}({', '.join(signature.parameters)}) cannot be called with these arguments: {error}"
        ) from None
    arguments.apply_defaults()
    return dict(arguments.arguments)


def from_host(value: Any, annotation: Any, name: str, role: str) -> Any:
    if isinstance(annotation, UnmodelledType):
        data_type(annotation)
    if isinstance(annotation, DataType):
        return _scalar(value, annotation, role)
    if isinstance(annotation, Declared):
        return _declared(value, annotation, name, role)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = [(each.name, getattr(value, each.name), each.type) for each in dataclasses.fields(value)]
        return Struct(**{key: from_host(_field(item, kind), kind, key, f"{role}.{key}") for key, item, kind in fields})
    if isinstance(value, list | tuple):
        return [from_host(item, None, name, role) for item in value]
    if _is_array(value):
        return _declared(value, Declared([...], value.dtype), name, role)
    return Ptr(value) if type(value) is Pointer else runtime(value)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_torch_tensor(value)


def _field(value: Any, annotation: Any) -> Any:
    """A tiling field that is declared `float`, or `float[8]`, holds floats even if it is given integers."""
    if not (annotation is float or (isinstance(annotation, str) and annotation.partition("[")[0] == "float")):
        return value
    if isinstance(value, list | tuple):
        return [_field(item, float) for item in value]
    return float(value) if isinstance(value, int | np.integer) else value


def _scalar(value: Any, dtype: DataType, role: str) -> Any:
    if not isinstance(value, int | float | np.generic) or (is_float(typed(value).dtype) and not dtype.is_float()):
        raise WrongType(f"{role} is declared as a scalar of dtype {dtype}, but is given {value!r}")
    result, bits = converted(value, dtype.dtype), 8 * dtype.itemsize
    if dtype.is_int() and not -(1 << bits - 1) <= int(value) < 1 << bits:  # a change of sign alone loses no bit
        suspect("argument", f"{role} is declared as {dtype}, so {value} loses its high bits and becomes {result}")
    if is_runtime(value):
        refused(f"a NumPy {type(value).__name__} for {role}, in place of a Python number,")
    elif dtype.is_float() and isinstance(value, int):
        refused(f"an integer for {role}, which is declared as {dtype},")
    return result


def _require_dtype(given: DataType, declared: Declared, is_array: bool, role: str) -> None:
    """PyPTO's launch checks no pointer's type, and a tensor's only if it has been told torch's name for it."""
    wanted = declared.dtype
    if given is wanted or (given is uint8 and not is_array):
        return
    message = f"{role} is declared with dtype {wanted}, but has dtype {given}"
    if declared.shape is None:
        is_harmless = uint8 in (given, wanted) or (
            given.is_int() and wanted.is_int() and given.itemsize == wanted.itemsize
        )
        if not is_harmless:
            suspect("argument", f"{message}; the kernel gets its bits, and no value is converted")
    elif wanted.name not in _UNCHECKED or given.itemsize != wanted.itemsize:
        raise WrongType(message, fix=f"convert it to {wanted}, or change the annotation")


def _null(declared: Declared, name: str) -> Elements:
    """An argument of None: an address that the kernel must not use. Its open dimensions are 0."""
    pointer = Pointer(Allocation(np.empty(0, np.uint8), DEVICE_SPACE, f"{name}, which is None"), 0, declared.dtype)
    if declared.shape is None:
        null = Ptr(pointer)
        null.is_null = True
        return null
    sizes = [np.int64(0) if isinstance(size, Dimension) else size for size in declared.shape if size is not ...]
    return Tensor(pointer, sizes, name, declared.layout)


def _declared(value: Any, declared: Declared, name: str, role: str) -> Elements:
    if declared.is_tile:
        raise WrongType(
            f"{role} is declared as a tile, which the host cannot pass", fix="use pl.make_tile in the kernel"
        )
    if value is None:
        return _null(declared, name)
    pointer = as_pointer(value, role)
    if isinstance(value, np.ndarray) and not value.flags.c_contiguous and declared.layout is ND:
        raise InvalidArgument(f"{role} is in column-major order", fix="pass np.ascontiguousarray of it")
    _require_dtype(pointer.dtype, declared, _is_array(value), role)
    shape = value.shape if _is_array(value) else declared.shape
    is_vector = shape is not None and (len(shape) < 2 or 1 in shape[-2:])  # it lies the same way in both layouts
    if declared.layout is DN and not is_vector:
        ignored(f"the layout DN of {role}", "addresses it by rows")
    pointer = pointer.view(declared.dtype)
    if declared.shape is None:
        return Ptr(pointer)
    if _is_array(value):
        declared.require_shape(value.shape, role)
        sizes = zip(value.shape, declared.dimensions(value.ndim), strict=True)
        return Tensor(
            pointer, [np.int64(size) if wanted is DYNAMIC else size for size, wanted in sizes], name, declared.layout
        )
    if any(size is ... or isinstance(size, Dimension) for size in declared.shape):
        raise WrongType(
            f"{role} is declared with a dynamic dimension, but a pointer has no shape",
            fix="pass an array, or declare pl.Ptr",
        )
    if math.prod(declared.shape) > pointer.room:
        message = f"{role} is declared with shape {list(declared.shape)}, but has only {pointer.room} elements"
        this_pe().on_overrun(OutOfBounds(message), "is checked when the kernel touches it")
    return Tensor(pointer, declared.shape, name, declared.layout)


def from_device(value: Any, annotation: Any, role: str) -> Any:
    """An argument of a SIMT function."""
    if isinstance(annotation, DataType):
        if not isinstance(value, NUMBERS):
            raise WrongType(f"{role} is declared as a scalar of dtype {annotation}, but is given {value!r}")
        return converted(value, annotation.dtype)
    value = Ptr(value) if type(value) is Pointer else value
    if isinstance(annotation, Declared):
        kind = Tile if annotation.is_tile else Elements if annotation.shape is None else Tensor
        if not isinstance(value, kind) or value.dtype is not annotation.dtype:
            noun = "pointer" if kind is Elements else kind.__name__.lower()
            raise WrongType(f"{role} is declared as a {noun} of dtype {annotation.dtype}, but is given {value!r}")
        if isinstance(value, Tile | Tensor) and annotation.shape is not None:
            annotation.require_shape(value.shape, role)
    return value
