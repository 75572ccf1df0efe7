"""The checks that a wrapper makes before it launches anything. A `role` names an argument: "allgather's target"."""

import operator
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem.errors import InvalidArgument, WrongType

_Choice = TypeVar("_Choice")

INT32_MAX = 2**31 - 1


def checked_array(
    value: Any,
    role: str,
    *,
    dtypes: Collection[Any] | None = None,
    shape: tuple[int | None, ...] | None = None,
    writing: bool = False,
) -> NDArray[Any]:
    """A C-ordered array over the bytes of an array, a tensor or a pointer. In `shape`, None stands for any extent."""
    array = shmem.asarray(value, role)
    if not array.flags.c_contiguous:
        raise InvalidArgument(f"{role} is in Fortran order", fix="pass np.ascontiguousarray of it")
    if writing and not array.flags.writeable:
        raise InvalidArgument(f"{role} is read-only")
    if dtypes is not None and not any(_is_dtype(array, dtype) for dtype in dtypes):
        names = [dtype if isinstance(dtype, str) else str(np.dtype(dtype)) for dtype in dtypes]
        raise WrongType(
            f"{role} must be {_either(names)}, but it is {array.dtype}",
            fix="convert an array with astype(), or a tensor with to(); give a pointer its type with view()",
        )
    if shape is not None and (
        array.ndim != len(shape) or any(want not in (None, has) for want, has in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join("any" if extent is None else str(extent) for extent in shape)
        raise InvalidArgument(f"{role} must have shape ({wanted}), but it has {array.shape}")
    if array.nbytes > INT32_MAX:
        raise InvalidArgument(
            f"{role} has {array.nbytes} bytes, but these kernels count in int32", fix="make several smaller calls"
        )
    return array


def whole_number(value: Any, role: str, least: int = 0, most: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise WrongType(f"{role} must be an integer, not {value!r}") from None
    if number < least or (most is not None and number > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise InvalidArgument(f"{role} must be {bounds}, but it is {number}")
    return number


def chosen(name: Any, choices: Mapping[str, _Choice], role: str) -> _Choice:
    if not isinstance(name, str) or name not in choices:
        raise InvalidArgument(f"{role} must be {_either([repr(choice) for choice in choices])}, not {name!r}")
    return choices[name]


def require_apart(call: str, written: Mapping[str, NDArray[Any]], read: Mapping[str, NDArray[Any]]) -> None:
    """No array that the call writes may share a byte with another of its arrays. The keys are their names."""
    for name, array in written.items():
        for other_name, other in {**written, **read}.items():
            if name != other_name and overlap(array, other):
                raise InvalidArgument(f"{call}'s {name} and {other_name} overlap", fix="give each its own memory")


def overlap(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return bool(first.size and second.size) and -second.nbytes < distance(first, second) < first.nbytes


def distance(first: NDArray[Any], second: NDArray[Any]) -> int:
    """Bytes from the start of one array to the start of another."""
    return int(second.__array_interface__["data"][0] - first.__array_interface__["data"][0])


@cache
def dtype_name(dtype: np.dtype[Any]) -> str:
    """NumPy takes longer to spell one than a small transfer takes."""
    return str(dtype)


def _is_dtype(array: NDArray[Any], dtype: Any) -> bool:
    """NumPy knows the name "bfloat16" only once ml_dtypes is imported."""
    return bool(dtype_name(array.dtype) == dtype if isinstance(dtype, str) else array.dtype == dtype)


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
