"""Wrapping the calls of mpi4py that order the PEs. A subclass would miss the communicators that exist."""

import sys
from collections.abc import Callable, Iterable
from functools import cache, partial, wraps
from typing import Any, ClassVar

from pyshmem.location.sites import calling_site
from pyshmem.process.mpi_order import ALL, EARLIER, FROM_ROOT, NEIGHBOURS, TO_ROOT, Completion, MpiOrder
from pyshmem.process.patching import Undo, all_of, patch

__tracebackhide__ = True

_MEETINGS = ("Barrier", "barrier", "Allreduce", "allreduce", "Allgather", "allgather", "Alltoall", "alltoall")
# Whose data a member gets, and the parameters of the buffer form. The other forms' names follow from that one's.
_COLLECTIVES = {
    "Barrier": (ALL, ""),
    "Bcast": (FROM_ROOT, "buf root"),
    "Scatter Scatterv": (FROM_ROOT, "sendbuf recvbuf root"),
    "Gather Gatherv": (TO_ROOT, "sendbuf recvbuf root"),
    "Reduce": (TO_ROOT, "sendbuf recvbuf op root"),
    "Allgather Allgatherv Allreduce Alltoall Alltoallv Alltoallw": (ALL, "sendbuf recvbuf"),
    "Reduce_scatter Reduce_scatter_block": (ALL, "sendbuf recvbuf"),
    "Scan Exscan": (EARLIER, "sendbuf recvbuf"),
    "Neighbor_allgather Neighbor_allgatherv": (NEIGHBOURS, "sendbuf recvbuf"),
    "Neighbor_alltoall Neighbor_alltoallv Neighbor_alltoallw": (NEIGHBOURS, "sendbuf recvbuf"),
}
_OBJECT_PARAMETERS = {"bcast": "obj root", "scatter": "obj root", "gather": "obj root", "reduce": "obj op root"}
_POINT_TO_POINT = {
    "Send Bsend Rsend Ssend": "buf dest tag",
    "Recv": "buf source tag status",
    "Sendrecv": "sendbuf dest sendtag recvbuf source recvtag status",
    "Sendrecv_replace": "buf dest sendtag source recvtag status",
}
_PROBES = "Probe probe Iprobe iprobe Mprobe mprobe Improbe improbe"
_MAKERS = """
    Clone Dup Dup_with_info Create Create_group Split Split_type Create_cart Create_graph Create_dist_graph
    Create_dist_graph_adjacent Create_intercomm Sub Merge
"""
_COMPLETIONS = "Wait Test Get_status"  # each also for any, all and some
Hooks = dict[str, Callable[..., Any]]


class _Watch:
    """Each test has a world of its own, and few call MPI. So the wrappers are made once, and the hooks at first use."""

    current: ClassVar["_Watch | None"] = None
    wrappers: ClassVar[dict[type, Hooks]] = {}

    def __init__(self, mpi: Any, order: MpiOrder, before_each: Callable[[], object]) -> None:
        self.hooks, self.before_each = cache(partial(_hooks, mpi, order)), before_each


def watch_mpi(mpi: Any, order: MpiOrder, before_each: Callable[[], object]) -> Undo:
    """Tell `order` of the calls that the program makes, and of none that pyshmem does."""
    watch = _Watch(mpi, order, before_each)
    _Watch.wrappers = _Watch.wrappers or {
        owner: {name: _hooked(owner, name) for name in hooks.keys() & vars(owner).keys()}
        for owner, hooks in watch.hooks().items()
    }
    return all_of(patch(_Watch, current=watch), *[patch(owner, **named) for owner, named in _Watch.wrappers.items()])


def _hooks(mpi: Any, order: MpiOrder) -> dict[type, Hooks]:
    hooks: Hooks = {}
    for names, (givers, parameters) in _COLLECTIVES.items():
        for name, form in _forms(names):
            named = _OBJECT_PARAMETERS.get(name, "") if name.islower() else parameters
            hooks[name] = partial(form, order, partial(order.collective, name, givers), named.split())
    for names, parameters in _POINT_TO_POINT.items():
        for name, form in _forms(names):
            hooks[name] = partial(form, order, partial(order.exchange, name), parameters.split())
    hooks |= {name: partial(_meeting, order, hooks[name]) for name in _MEETINGS}
    hooks |= {name: partial(_probe, order, name) for name in _PROBES.split()}
    hooks |= dict.fromkeys(_MAKERS.split(), partial(_make, order))
    of_requests: Hooks = {
        spelling: partial(_complete, order, kind)
        for stem in _COMPLETIONS.split()
        for kind in ("", "any", "all", "some")
        for name in [f"{stem}_{kind}" if kind and "_" in stem else stem + kind]
        for spelling in (name, name.lower())
    }
    of_requests |= dict.fromkeys(["Start", "Startall"], partial(_start, order))
    of_requests |= dict.fromkeys(["Free", "free"], partial(_free, order))
    communicators = mpi.Comm, mpi.Intracomm, mpi.Intercomm, mpi.Topocomm, mpi.Cartcomm
    return dict.fromkeys(communicators, hooks) | dict.fromkeys([mpi.Request, mpi.Prequest], of_requests)


def _forms(names: str) -> Iterable[tuple[str, Callable[..., Any]]]:
    """Not every call has every form."""
    for name in names.split():
        lower = name.lower()
        yield from {name: _block, lower: _block, f"I{lower}": _begin, f"i{lower}": _begin}.items()
        yield f"{name}_init", _prepare


def _hooked(owner: type, name: str) -> Any:
    method = vars(owner)[name]
    is_of_class = isinstance(method, classmethod) or type(method).__name__ == "classmethod_descriptor"

    @wraps(method)
    def hooked(this: Any, /, *args: Any, **named: Any) -> Any:
        bound = method.__get__(None, this) if is_of_class else partial(method, this)
        if (watch := _Watch.current) is None or calling_site(sys._getframe().f_back) is None:
            return bound(*args, **named)
        watch.before_each()
        return watch.hooks()[owner][name](bound, this, args, named)

    return classmethod(hooked) if is_of_class else hooked


def _given(parameters: list[str], args: Any, named: Any) -> dict[str, Any]:
    return dict(zip(parameters, args, strict=False), **named)


def _with(name: str, position: int, default: Any, args: Any, named: Any) -> tuple[Any, Any, Any]:
    """An argument, and a call's arguments with a default in its place if the program has left it out."""
    value = args[position] if position < len(args) else named.get(name)
    value = default if value is None else value
    if position < len(args):
        return value, (*args[:position], value, *args[position + 1 :]), named
    return value, args, named | {name: value}


def _block(order: MpiOrder, begin: Any, parameters: list[str], call: Any, comm: Any, args: Any, named: Any) -> Any:
    status = None
    if "status" in parameters:
        status, args, named = _with("status", parameters.index("status"), order.mpi.Status(), args, named)
    ending: Completion = begin(comm, _given(parameters, args, named), True)
    result = call(*args, **named)
    ending(status)
    return result


def _begin(order: MpiOrder, begin: Any, parameters: list[str], call: Any, comm: Any, args: Any, named: Any) -> Any:
    ending = begin(comm, _given(parameters, args, named), False)
    request = call(*args, **named)
    order.endings[request.handle] = ending
    return request


def _prepare(order: MpiOrder, begin: Any, parameters: list[str], call: Any, comm: Any, args: Any, named: Any) -> Any:
    request = call(*args, **named)
    order.beginnings[request.handle] = partial(begin, comm, _given(parameters, args, named), False)
    return request


def _start(order: MpiOrder, call: Any, this: Any, args: Any, named: Any) -> Any:
    for request in _given(["requests"], args, named).get("requests", ()) if isinstance(this, type) else [this]:
        if begin := order.beginnings.get(request.handle):
            order.endings[request.handle] = begin()
    return call(*args, **named)


def _free(order: MpiOrder, call: Any, request: Any, args: Any, named: Any) -> Any:
    order.beginnings.pop(request.handle, None)
    order.endings.pop(request.handle, None)
    return call(*args, **named)


def _complete(order: MpiOrder, kind: str, call: Any, this: Any, args: Any, named: Any) -> Any:
    requests = _given(["requests"], args, named).get("requests", ()) if kind else [this]
    handles = [getattr(request, "handle", None) for request in requests]
    # Once MPI has completed a request, another thread may be given its handle.
    endings = [order.endings.get(handle) for handle in handles]
    if kind in ("all", "some"):
        statuses, args, named = _with("statuses", 1, [], args, named)
    else:
        status, args, named = _with("status", int(bool(kind)), order.mpi.Status(), args, named)
        statuses = [status]
    result = call(*args, **named)
    is_wait = getattr(call, "func", call).__name__.lower().startswith("wait")
    for at, status in zip(_completed(kind, is_wait, result, len(handles)), statuses, strict=False):
        if (ending := endings[at]) is not None:
            if order.endings.get(handles[at]) is ending:
                del order.endings[handles[at]]
            ending(status)
    return result


def _completed(kind: str, is_wait: bool, result: Any, count: int) -> Iterable[int]:
    """The positions of the requests that a wait or a test has found complete."""
    first = result[0] if type(result) is tuple and not (is_wait and kind in ("", "all")) else result
    if kind == "some":
        return first or ()
    if kind == "any":
        return [first] if 0 <= first < count else ()
    return range(count) if is_wait or first else ()


def _meeting(order: MpiOrder, as_messages: Any, call: Any, comm: Any, args: Any, named: Any) -> Any:
    """No rank can leave these before every rank has come."""
    if (sync := order.sync_of(comm)) is None:
        return as_messages(call, comm, args, named)
    result = call(*args, **named)
    sync()
    return result


def _probe(order: MpiOrder, name: str, call: Any, comm: Any, args: Any, named: Any) -> Any:
    status, args, named = _with("status", 2, order.mpi.Status(), args, named)
    result = call(*args, **named)
    if result:
        order.probed(name, comm, status, takes="mprobe" in name.lower())
    return result


def _make(order: MpiOrder, call: Any, comm: Any, args: Any, named: Any) -> Any:
    made = call(*args, **named)
    if made:
        order.name(made)
    return made
