"""Collectives on arrays, symmetric or not."""

from enum import StrEnum
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.fabric import teams as fabric
from pyshmem.fabric.collectives import REDUCTIONS, is_reducible
from pyshmem.fabric.pointers import as_pointer
from pyshmem.host._numpy.operands import (
    Operand,
    distance,
    element_count,
    element_strides,
    operands,
    overlap,
    overlap_error,
)
from pyshmem.host._numpy.shortcuts import collected_on, shortcut
from pyshmem.host._numpy.teams import Team, members_of
from pyshmem.memory.pointers import copy
from pyshmem.session import this_pe

__all__ = [
    "sync",
    "declare_barrier",
    "broadcast",
    "allgather",
    "fcollect",
    "collect",
    "alltoall",
    "alltoalls",
    "allreduce",
    "reduce",
    "reduce_scatter",
    "and_reduce",
    "or_reduce",
    "xor_reduce",
    "max_reduce",
    "min_reduce",
    "sum_reduce",
    "prod_reduce",
    "OP",
    "OP_AND",
    "OP_OR",
    "OP_XOR",
    "OP_MAX",
    "OP_MIN",
    "OP_SUM",
    "OP_PROD",
]


class OP(StrEnum):
    """The reductions. Their names, as strings, do as well."""

    AND = "and"
    OR = "or"
    XOR = "xor"
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    PROD = "prod"


OP_AND, OP_OR, OP_XOR, OP_MAX, OP_MIN, OP_SUM, OP_PROD = OP

_OWN_BLOCK = "pass this PE's own block of the target as the source"
_IN_PLACE = {"allgather": _OWN_BLOCK, "reduce_scatter": "pass the source's first block, or this PE's, as the target"}


def sync(team: Team | None = None) -> None:
    """Wait for every member of the team, but not for their transfers."""
    members_of(team, "sync").barrier("sync")


def declare_barrier(team: Team | None = None) -> None:
    """Tell the checker that the team has just met in a way that it cannot see, such as MPI sends and receives.

    Every member must call it. Like `sync`, it completes no transfer.
    """
    members_of(team, "declare_barrier").declare_sync()


@shortcut
def broadcast(target: Any, source: Any, root: int, size: int | None = None, team: Team | None = None) -> None:
    """Copy `source` on the team's PE `root` to `target` on every member, the root included."""
    _run("broadcast", target, source, size, team, root=root)


@shortcut
def allgather(target: Any, source: Any, size: int | None = None, team: Team | None = None) -> None:
    """Fill `target` with every member's `source`, in the team's order. `size` counts one member's elements."""
    _run("allgather", target, source, size, team)


@shortcut
def alltoall(target: Any, source: Any, size: int | None = None, team: Team | None = None) -> None:
    """Send block j of `source` on member i to block i of `target` on member j. A block has `size` elements."""
    _run("alltoall", target, source, size, team)


@shortcut
def allreduce(target: Any, source: Any, op: str = "sum", size: int | None = None, team: Team | None = None) -> None:
    """Reduce the members' `source`, element by element, into `target`. Every member gets the same bits."""
    _run("allreduce", target, source, size, team, op)


@shortcut
def reduce_scatter(
    target: Any, source: Any, op: str = "sum", size: int | None = None, team: Team | None = None
) -> None:
    """Reduce block i of the members' `source` into `target` on member i. A block has `size` elements."""
    _run("reduce_scatter", target, source, size, team, op)


fcollect, reduce = allgather, allreduce  # OpenSHMEM's names


class _Reduction(Protocol):
    def __call__(self, target: Any, source: Any, size: int | None = None, team: Team | None = None) -> None: ...


def _reduction(op: OP) -> _Reduction:
    def call(target: Any, source: Any, size: int | None = None, team: Team | None = None) -> None:
        allreduce(target, source, op, size, team)

    return published(call, f"{op}_reduce", f"`allreduce` with op={op.value!r}.")


and_reduce, or_reduce, xor_reduce, max_reduce, min_reduce, sum_reduce, prod_reduce = map(_reduction, OP)


def collect(target: Any, source: Any, size: int | None = None, team: Team | None = None) -> None:
    """As `allgather`, but each member may give a different number of elements."""
    into, origin = operands("collect", target, source)
    members = members_of(team, "collect")
    read = origin.region(element_count("collect", size, origin.count))
    counts, rooms = zip(*members.exchange(f"collect of {read.dtype.dtype}", (read.count, into.count)), strict=True)
    starts = [0, *accumulate(counts)]
    written = into.region(starts[-1])
    if min(rooms) < written.count:
        short = members.members[rooms.index(min(rooms))]
        raise OutOfBounds(f"collect needs {written.count} elements, but its target on PE {short} has {min(rooms)}")
    if overlap(written, read) and distance(written, read) != starts[members.rank] * read.dtype.itemsize:
        raise overlap_error("collect", written, read, _OWN_BLOCK)
    if len(set(counts)) == 1:
        members.collect("allgather", written, read, read.count)
        return
    for root, count in enumerate(counts):
        block = (into.pointer + starts[root]).region(count)
        members.collect("broadcast", block, read if root == members.rank else block, count, root=root)


def alltoalls(
    target: Any, source: Any, tst: int = 1, sst: int = 1, size: int | None = None, team: Team | None = None
) -> None:
    """As `alltoall`, on every `tst`th element of `target` and every `sst`th of `source`."""
    call, me = "alltoalls", this_pe()
    into, origin = operands(call, target, source)
    tst, sst = element_strides(call, tst, sst)
    members = members_of(team, call)
    count = _block_size(origin, size, members, sst)
    read, written = origin.region(count * members.size, sst), into.region(count * members.size, tst)
    if overlap(written, read) and (distance(written, read) or tst != sst):
        raise overlap_error(call, written, read, "pass one array as both, with equal strides")
    packed = as_pointer(np.empty(read.count, read.dtype.dtype), f"{call}'s buffer").region(read.count)
    me.door.access(call, copy, (read,), (packed,))
    members.collect("alltoall", packed, packed, count)
    me.door.access(call, copy, (packed,), (written,))


def _run(call: str, target: Any, source: Any, size: Any, team: Team | None, op: Any = "sum", root: Any = 0) -> None:
    if team is not None and size is None and collected_on(members_of(team, call).group, call, target, source, op, root):
        return
    into, origin = operands(call, target, source)
    members = members_of(team, call)
    root = whole_number(root, f"{call}'s root", 0, members.size - 1)
    if "reduce" in call:
        op = _reduction_name(call, op, origin)
    scatters, gathers = call in ("alltoall", "reduce_scatter"), call in ("alltoall", "allgather")
    count = _block_size(origin, size, members) if scatters else element_count(call, size, origin.count)
    read = origin.region(count * members.size if scatters else count)
    written = into.region(count * members.size if gathers else count)
    if overlap(written, read):
        own_block = members.rank * count * read.dtype.itemsize
        in_place = {"allgather": (own_block,), "reduce_scatter": (0, -own_block)}.get(call, (0,))
        if distance(written, read) not in in_place:
            raise overlap_error(call, written, read, _IN_PLACE.get(call, "pass one array as both"))
    members.collect(call, written, read, count, op, root)


def _block_size(source: Operand, size: Any, members: fabric.Team, stride: int = 1) -> int:
    if size is not None:
        return whole_number(size, f"the size of a block of {source.role}")
    count, rest = divmod(source.every(stride), members.size)
    if rest:
        raise InvalidArgument(
            f"{source.role} has {source.every(stride)} elements, which do not divide among {members.size} PEs",
            fix="give it one equal block for each PE, or pass the elements of a block as size=",
        )
    return count


def _reduction_name(call: str, op: Any, source: Operand) -> str:
    name = op.lower() if isinstance(op, str) else ""
    if name not in REDUCTIONS:
        raise InvalidArgument(f"{call}'s op must be one of {', '.join(map(repr, REDUCTIONS))}, not {op!r}")
    if not is_reducible(source.pointer.dtype, name):
        raise WrongType(f"{call} cannot reduce {source.pointer.dtype.dtype} with {name!r}")
    return name
