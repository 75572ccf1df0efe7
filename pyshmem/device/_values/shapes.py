"""The shape that a tensor can carry for the instructions that need one."""

from math import prod
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, member, whole_number
from pyshmem.device._values.enums import DataFormat
from pyshmem.errors import InvalidArgument, WrongType

__all__ = ["ShapeInfo", "get_shape_size"]

MOST_DIMS = 8


class ShapeInfo:
    """`shape` and `original_shape` are `asc.array`s or other sequences; they are kept as `dims` and `original_dims`."""

    def __init__(self, shape: Any = None, original_shape: Any = None, data_format: DataFormat | None = None) -> None:
        self.dims = dims_of(shape, "ShapeInfo's shape")
        self.original_dims = self.dims if original_shape is None else dims_of(original_shape, "ShapeInfo's shape")
        self.data_format = member(DataFormat, data_format or 0, "ShapeInfo's data_format")

    def shape(self, dim: int) -> int:
        return _extent(self.dims, dim)

    def original_shape(self, dim: int) -> int:
        return _extent(self.original_dims, dim)

    def __repr__(self) -> str:
        return f"ShapeInfo({self.dims}, {self.original_dims}, {self.data_format.name})"


def get_shape_size(shape_info: ShapeInfo) -> int:
    """The product of the dimensions."""
    if not isinstance(shape_info, ShapeInfo):
        raise WrongType(f"get_shape_size takes a ShapeInfo, not {shape_info!r}")
    return prod(shape_info.dims) if shape_info.dims else 0


def dims_of(shape: Any, what: str) -> tuple[int, ...]:
    if shape is None:
        return ()
    if not hasattr(shape, "__len__"):
        shape = [shape]
    if len(shape) > MOST_DIMS:
        raise InvalidArgument(f"{what} has {len(shape)} dimensions, but the most is {MOST_DIMS}")
    return tuple(whole_number(shape[axis], f"a dimension of {what}", 0, UINT32_MAX) for axis in range(len(shape)))


def _extent(dims: tuple[int, ...], dim: int) -> int:
    if whole_number(dim, "a dimension's number") >= len(dims):
        raise InvalidArgument(f"the shape {dims} has no dimension {dim}")
    return dims[dim]
