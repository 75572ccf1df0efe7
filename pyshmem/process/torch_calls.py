"""Wrapping the calls of torch.distributed that order the PEs. All of its functions end in a process group's methods."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, proxy

from pyshmem.events.messages import Messages
from pyshmem.process.import_hooks import once_imported
from pyshmem.process.patching import Undo, all_of, patch

__tracebackhide__ = True

_MODULE = "torch.distributed.distributed_c10d"
_AMONG_ALL = """
    barrier monitored_barrier allreduce allreduce_coalesced allgather allgather_coalesced _allgather_base
    all_gather_single all_gather_single_coalesced allgather_into_tensor_coalesced reduce_scatter _reduce_scatter_base
    reduce_scatter_single reduce_scatter_single_coalesced reduce_scatter_tensor_coalesced
"""
_MAKING_GROUPS = ("rendezvous", "_new_process_group_helper")  # they wait for the other ranks too
Completion = Callable[[Any], object]  # called with its Work, when the program learns that an operation is complete


def watch_torch(messages: Messages, torch_ranks: Sequence[int | None], before_each: Callable[[], object]) -> Undo:
    """`torch_ranks` has each PE's rank in the default process group, or None if it had none at init."""
    return once_imported(_MODULE, lambda: _Order(messages, torch_ranks, before_each).wrap())


class _Order:
    def __init__(self, messages: Messages, torch_ranks: Sequence[int | None], before: Callable[[], object]) -> None:
        self._c10d, self._messages, self._before = sys.modules[_MODULE], messages, before
        self._pes = {pe if rank is None else rank: pe for pe, rank in enumerate(torch_ranks)}
        self._endings: WeakKeyDictionary[Any, Callable[[], object]] = WeakKeyDictionary()  # by Work or Future

    def wrap(self) -> Undo:
        group, work, future = self._c10d.ProcessGroup, self._c10d.Work, sys.modules["torch"]._C.Future
        givers = dict.fromkeys(_AMONG_ALL.split(), _everyone)
        givers |= dict.fromkeys(["broadcast", "scatter"], _the_root) | dict.fromkeys(["reduce", "gather"], _all_to_root)
        givers |= dict.fromkeys(["alltoall", "alltoall_base", "all_to_all_single"], _those_with_a_share)
        hooks: dict[str, Callable[..., Completion]] = {
            name: partial(self._collective, name, givers[name]) for name in givers
        }
        hooks |= {"send": self._send, "recv": self._receive, "recv_anysource": self._take_any}
        present = hooks.keys() & vars(group)  # each version of torch has its own names
        return all_of(
            patch(group, **{name: self._beginning(getattr(group, name), hooks[name]) for name in present}),
            patch(work, **{name: self._completing(getattr(work, name)) for name in ("wait", "is_completed")}),
            patch(future, **{name: self._completing(getattr(future, name)) for name in ("wait", "done")}),
            patch(work, get_future=self._deriving(work.get_future)),
            patch(future, then=self._deriving(future.then)),
            patch(self._c10d, **{name: self._meeting(getattr(self._c10d, name)) for name in _MAKING_GROUPS}),
        )

    def _meeting(self, function: Any) -> Callable[..., Any]:
        def hooked(*args: Any, **named: Any) -> Any:
            self._before()
            return function(*args, **named)

        return hooked

    def _beginning(self, method: Any, begin: Callable[..., Completion]) -> Callable[..., Any]:
        def hooked(group: Any, /, *args: Any, **named: Any) -> Any:
            try:
                ranks = tuple(self._c10d.get_process_group_ranks(group))
            except KeyError:  # the program has made the group by hand
                self._before()
                return method(group, *args, **named)
            peers = [self._pes.get(rank) for rank in ranks]
            ending = begin(("torch", group.group_name, ranks), peers, group.rank(), [*args, *named.values()])
            self._before()
            work = method(group, *args, **named)
            if work is None:
                ending(None)
            else:
                self._endings[work] = partial(ending, proxy(work))
            return work

        return hooked

    def _completing(self, method: Any) -> Callable[..., Any]:
        def hooked(work: Any, /, *args: Any, **named: Any) -> Any:
            if work in self._endings:
                self._before()
            result = method(work, *args, **named)
            if result is not False and (ending := self._endings.pop(work, None)):
                ending()
            return result

        return hooked

    def _deriving(self, method: Any) -> Callable[..., Any]:
        """For a call that returns a future, which is complete only when its source is."""

        def hooked(source: Any, /, *args: Any, **named: Any) -> Any:
            future = method(source, *args, **named)
            if source in self._endings:
                self._endings[future] = lambda: self._endings.pop(source, bool)()
            return future

        return hooked

    def _collective(
        self, call: str, rule: Callable[..., Iterable[int]], name: object, peers: list[Any], me: int, args: list[Any]
    ) -> Completion:
        is_empty = "barrier" not in call and not any(map(_has_elements, args[:2]))  # gloo then waits for nobody
        givers = [] if is_empty else [peers[rank] for rank in rule(len(peers), me, args)]
        awaited = self._messages.enter(name, [pe for pe in givers if pe is not None])
        return lambda work: self._messages.receive(call.strip("_"), awaited)

    def _send(self, name: object, peers: list[Any], me: int, args: list[Any]) -> Completion:
        _, receiver, tag = args
        with suppress(IndexError):  # torch refuses it
            self._messages.send((name, tag), peers[receiver])
        return bool

    def _receive(self, name: object, peers: list[Any], me: int, args: list[Any]) -> Completion:
        _, sender, tag = args
        expected = [self._messages.expect((name, tag), pe) for pe in peers[sender : sender + 1] if pe is not None]
        return lambda work: self._messages.receive("recv", expected)

    def _take_any(self, name: object, peers: list[Any], me: int, args: list[Any]) -> Completion:
        return lambda work: self._receive(name, peers, me, [None, work._source_rank(), args[1]])(work)


def _everyone(size: int, me: int, args: list[Any]) -> Iterable[int]:
    return range(size)


def _the_root(size: int, me: int, args: list[Any]) -> Iterable[int]:
    root = next((getattr(each, "rootRank", each) for each in args if type(each) is int or hasattr(each, "rootRank")), 0)
    return [rank for rank in range(size) if rank == root]


def _all_to_root(size: int, me: int, args: list[Any]) -> Iterable[int]:
    return range(size) if me in _the_root(size, me, args) else ()


def _those_with_a_share(size: int, me: int, args: list[Any]) -> Iterable[int]:
    shares = list(map(_has_elements, args[0])) if isinstance(args[0], list) else args[2] or [1] * size
    return [rank for rank, share in zip(range(size), shares, strict=False) if share]


def _has_elements(value: Any) -> bool:
    return any(map(_has_elements, value)) if isinstance(value, list) else hasattr(value, "numel") and value.numel() > 0
