"""Checking a launch's arguments against the annotations, and turning them into what device code works on."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from pyshmem.device.pypto._memory import Declared, Elements, Ptr, Tensor
from pyshmem.device.pypto._scalars import NUMBERS, converted, is_float, runtime, typed
from pyshmem.device.pypto._tiles import Tile
from pyshmem.device.pypto._types import DYNAMIC, ND, Dimension, UnmodelledType, data_type
from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


def bound(
    name: str, signature: inspect.Signature, args: tuple[Any, ...], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments by name, in the parameters' order."""
    if len(args) == len(signature.parameters) and not keywords:
        return dict(zip(signature.parameters, args, strict=True))
    try:
        arguments = signature.bind(*args, **keywords)
    except TypeError as error:
        raise WrongType(f"{name}({', '.join(signature.parameters)}) cannot be called so: {error}") from None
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
        fields = dataclasses.fields(value)
        return SimpleNamespace(
            **{
                each.name: from_host(getattr(value, each.name), each.type, each.name, f"{role}.{each.name}")
                for each in fields
            }
        )
    if isinstance(value, list | tuple):
        return [from_host(item, None, name, role) for item in value]
    if _is_array(value):
        return _declared(value, Declared([...], value.dtype), name, role)
    return Ptr(value) if type(value) is Pointer else runtime(value)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_torch_tensor(value)


def _scalar(value: Any, dtype: DataType, role: str) -> Any:
    if not isinstance(value, int | float | np.generic) or (is_float(typed(value).dtype) and not dtype.is_float()):
        raise WrongType(f"{role} is declared as a scalar of dtype {dtype}, but is given {value!r}")
    if dtype.is_int() and not np.iinfo(dtype.dtype).min <= int(value) <= np.iinfo(dtype.dtype).max:
        raise InvalidArgument(f"{role} is declared as {dtype}, which cannot hold {value}")
    return converted(value, dtype.dtype)


def _declared(value: Any, declared: Declared, name: str, role: str) -> Elements:
    if declared.is_tile:
        raise WrongType(
            f"{role} is declared as a tile, which the host cannot pass", fix="use pl.make_tile in the kernel"
        )
    pointer = as_pointer(value, role)
    if isinstance(value, np.ndarray) and not value.flags.c_contiguous and declared.layout is ND:
        raise InvalidArgument(f"{role} is in column-major order", fix="pass np.ascontiguousarray of it")
    is_raw = pointer.dtype is uint8 and (declared.shape is None or not _is_array(value))
    if pointer.dtype is not declared.dtype and not is_raw and not (declared.shape is None and declared.dtype is uint8):
        raise WrongType(
            f"{role} is declared with dtype {declared.dtype}, but has dtype {pointer.dtype}",
            fix=f"convert it to {declared.dtype}, or change the annotation",
        )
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
            f"{role} has an open dimension, but a pointer has no shape", fix="pass an array, or declare pl.Ptr"
        )
    if math.prod(declared.shape) > pointer.room:
        raise OutOfBounds(f"{role} is declared with shape {list(declared.shape)}, but has only {pointer.room} elements")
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
