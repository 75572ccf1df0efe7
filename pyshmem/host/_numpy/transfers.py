"""Put and get, and the calls that order them."""

from functools import cache
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.events.routes import Engine, Route
from pyshmem.fabric.pointers import on_pe
from pyshmem.host._numpy.operands import (
    Operand,
    distance,
    element_count,
    element_strides,
    operands,
    overlap,
    overlap_error,
)
from pyshmem.host._numpy.shortcuts import shortcut
from pyshmem.host._numpy.teams import CTX_DEFAULT, Context, Ctx, context_of, members_of
from pyshmem.memory.pointers import Pointer, Region, copy
from pyshmem.session import this_pe

__all__ = ["put", "get", "put_nbi", "get_nbi", "iput", "iget", "quiet", "fence"]


@shortcut
def put(target: Any, source: Any, pe: int, size: int | None = None, ctx: Ctx | None = None) -> None:
    """Copy `source`, or its first `size` elements, to the symmetric `target` on PE `pe`."""
    _transfer("put", target, source, pe, size, ctx)


@shortcut
def get(target: Any, source: Any, pe: int, size: int | None = None, ctx: Ctx | None = None) -> None:
    """Copy the symmetric `source` on PE `pe`, or its first `size` elements, to `target`."""
    _transfer("get", target, source, pe, size, ctx)


@shortcut
def put_nbi(target: Any, source: Any, pe: int, size: int | None = None, ctx: Ctx | None = None) -> None:
    """As `put`, but `source` must stay as it is until a quiet."""
    _transfer("put_nbi", target, source, pe, size, ctx)


@shortcut
def get_nbi(target: Any, source: Any, pe: int, size: int | None = None, ctx: Ctx | None = None) -> None:
    """As `get`, but `target` is ready only after a quiet."""
    _transfer("get_nbi", target, source, pe, size, ctx)


def iput(
    target: Any, source: Any, pe: int, tst: int = 1, sst: int = 1, size: int | None = None, ctx: Ctx | None = None
) -> None:
    """Put every `sst`th element in every `tst`th place: `size` of them, or as many as both arrays have."""
    _transfer("iput", target, source, pe, size, ctx, element_strides("iput", tst, sst))


def iget(
    target: Any, source: Any, pe: int, tst: int = 1, sst: int = 1, size: int | None = None, ctx: Ctx | None = None
) -> None:
    """Get every `sst`th element into every `tst`th place: `size` of them, or as many as both arrays have."""
    _transfer("iget", target, source, pe, size, ctx, element_strides("iget", tst, sst))


@shortcut
def quiet(ctx: Ctx | None = None) -> None:
    """Complete this PE's transfers and atomics on one context."""
    (CTX_DEFAULT if context_of(ctx, "quiet") is None else Ctx(ctx)).quiet()


def fence(ctx: Ctx | None = None) -> None:
    """Order one context's earlier puts and atomics before its later ones to the same PE."""
    (CTX_DEFAULT if context_of(ctx, "fence") is None else Ctx(ctx)).fence()


def route_of(call: str, ctx: Ctx | None, fetches: bool = False, is_signalled: bool = False) -> Route:
    """How a call travels. Its name tells whether it blocks."""
    route = _default_route(call, fetches, is_signalled)
    return route if ctx is None else route._replace(context=context_of(ctx, call))


@cache
def _default_route(call: str, fetches: bool, is_signalled: bool) -> Route:
    return Route(Engine.HOST, not call.endswith("_nbi"), fetches, is_signalled=is_signalled)


def remote(operand: Operand, pe: Any, route: Route) -> Pointer:
    """Where a symmetric operand lies on the PE that the route's context numbers `pe`."""
    if isinstance(route.context, Context):
        team = members_of(route.context.team, f"the context for {operand.role}")
        pe = team.members[whole_number(pe, f"the PE for {operand.role}, in {team},", 0, team.size - 1)]
    return on_pe(operand.pointer, pe, operand.role)


def transfer_regions(
    call: str, target: Any, source: Any, pe: Any, size: Any, route: Route, strides: tuple[int, int] = (1, 1)
) -> tuple[Region, Region]:
    """The checked regions that a put or a get reads and writes."""
    into, origin = operands(call, target, source)
    tst, sst = strides
    count = element_count(call, size, origin.count if tst == sst == 1 else min(into.every(tst), origin.every(sst)))
    if not route.fetches:
        written, read = into.region(count, tst, remote(into, pe, route)), origin.region(count, sst)
    else:
        read, written = origin.region(count, sst, remote(origin, pe, route)), into.region(count, tst)
    # A ring of one PE puts an array onto itself, which is harmless.
    if overlap(written, read) and (distance(written, read) or tst != sst):
        raise overlap_error(call, written, read)
    return read, written


def _transfer(
    call: str, target: Any, source: Any, pe: Any, size: Any, ctx: Ctx | None, strides: tuple[int, int] = (1, 1)
) -> None:
    route = route_of(call, ctx, "get" in call)
    read, written = transfer_regions(call, target, source, pe, size, route, strides)
    this_pe().door.access(call, copy, (read,), (written,), route)
