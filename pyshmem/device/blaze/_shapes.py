"""The shapes and places of problems and tiles. All count elements."""

from typing import Any, NamedTuple, TypeVar

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.errors import WrongType

__all__ = ["ProblemShape", "BlockShape", "BlockCoord", "make_shape", "make_coord"]
__tracebackhide__ = True


class ProblemShape(NamedTuple):
    """`batch` products of an (m, k) matrix and a (k, n) one."""

    m: int
    n: int
    k: int
    batch: int = 1


BlockShape = ProblemShape


class BlockCoord(NamedTuple):
    """A tile's first row, column and term of the sum, and which product of the batch it is in."""

    m: int
    n: int
    k: int = 0
    batch: int = 0


_Record = TypeVar("_Record", ProblemShape, BlockCoord)


def make_shape(*sizes: int) -> tuple[int, ...]:
    return tuple([whole_number(size, "a size", 0, UINT32_MAX) for size in sizes])


def make_coord(*indices: int) -> tuple[int, ...]:
    return tuple([whole_number(index, "a coordinate", 0, UINT32_MAX) for index in indices])


def checked(kind: type[_Record], values: Any, what: str, low: int = 0) -> _Record:
    """Any sequence as a record of plain integers: a kernel's own would divide as in C."""
    try:
        record = kind(*values)
    except TypeError:
        raise WrongType(f"{what} must be a {kind.__name__}({', '.join(kind._fields)}), not {values!r}") from None
    return kind(*[whole_number(it, f"{name} of {what}", low, UINT32_MAX) for name, it in record._asdict().items()])
