"""Finding conflicts between the threads of a block. The checker itself sees a block as one pipe.

Accesses are logged from one `syncthreads` to the next. A sort finds the addresses that several threads share, which
are normally none, and only those are replayed in order, with vector clocks for fences and for smaller groups' syncs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.events.kinds import Conflict
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

_CLASHES = {"read": ("write", "atomic"), "atomic": ("write", "read"), "write": ("write", "atomic", "read")}
_VERBS = {"read": "reads", "write": "writes", "atomic": "atomically updates"}
_PE_BIT = 48  # symmetric memory of another host has no address here, so its PE stands above every address


class _Step(NamedTuple):
    kind: str  # "read", "write", "atomic", "fence" or "sync"
    ids: NDArray[Any]
    site: Site | None = None
    pointer: Any = None
    offsets: Any = None  # for a sync, each thread's group

    def granules(self, size: int) -> NDArray[Any]:
        """A row for each thread, with the numbers of the `size`-byte pieces that it touches."""
        buffer, itemsize = self.pointer.allocation, self.pointer.dtype.itemsize
        base = buffer.address if buffer.window is None else (buffer.pe + 1 << _PE_BIT) + buffer.offset
        first = (base + self.pointer.offset + self.offsets * itemsize) // size
        return first[:, None] + np.arange(itemsize // size)  # type: ignore[no-any-return]


class ThreadLog:
    def __init__(self, core: Core, function: str, threads: int, name_of: Callable[[int], str]) -> None:
        self._core, self._function, self._threads, self._name_of = core, function, threads, name_of
        self._steps: list[_Step] = []

    def record(self, kind: str, pointer: Pointer, offsets: NDArray[Any], ids: NDArray[Any]) -> None:
        self._steps.append(_Step(kind, ids, user_site(), pointer, offsets))

    def fence(self, ids: NDArray[Any]) -> None:
        self._steps.append(_Step("fence", ids))

    def sync(self, ids: NDArray[Any], groups: NDArray[Any]) -> None:
        self._steps.append(_Step("sync", ids, offsets=groups))

    def settle(self) -> None:
        """All threads have met, so nothing later conflicts with what is logged."""
        steps, self._steps = self._steps, []
        accesses = [step for step in steps if step.pointer is not None]
        if any(step.kind != "read" for step in accesses):
            size = min(step.pointer.dtype.itemsize for step in accesses)
            shared = _shared(accesses, size)
            if shared.size:
                self._replay(steps, shared, size)

    def _replay(self, steps: list[_Step], shared: NDArray[Any], size: int) -> None:
        nothing = np.full(self._threads, -1)
        known: dict[int, Any] = defaultdict(lambda: nothing)  # by thread: the last step of each other that it follows
        fenced: dict[int, Any] = {}  # by thread: what its atomics publish
        published: dict[int, Any] = {}  # by granule
        history: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)  # by granule and kind: each thread's step
        for now, step in enumerate(steps):
            if step.kind == "fence":
                for thread in step.ids.tolist():
                    fenced[thread] = known[thread].copy()
                    fenced[thread][thread] = now
            elif step.kind == "sync":
                for group in np.unique(step.offsets):
                    members = step.ids[step.offsets == group].tolist()
                    joined = np.max([known[thread] for thread in members], axis=0)
                    joined[members] = now
                    known.update(dict.fromkeys(members, joined))
            else:
                granules, hands_over = step.granules(size), step.kind == "atomic" and bool(fenced)
                for lane, piece in zip(*np.nonzero(np.isin(granules, shared) | hands_over), strict=True):
                    thread, granule = int(step.ids[lane]), int(granules[lane, piece])
                    if hands_over:
                        known[thread] = np.maximum(known[thread], published.get(granule, nothing))
                        published[granule] = np.maximum(published.get(granule, nothing), fenced.get(thread, nothing))
                    for kind in _CLASHES[step.kind]:
                        for other, then in history[granule, kind].items():
                            if other != thread and known[thread][other] < then:
                                return self._report(steps[then], other, step, thread, int(step.offsets[lane]))
                        if step.kind == "write":
                            history[granule, kind].clear()
                    history[granule, step.kind][thread] = now

    def _report(self, first: _Step, other: int, second: _Step, thread: int, offset: int) -> None:
        from pyshmem.checker.findings import Finding, Side, kind_of

        core, pointer = self._core, second.pointer
        start = pointer.offset + offset * pointer.dtype.itemsize
        earlier, later = (
            Side(core.pe.number, f"{core}, {self._name_of(who)}", "V", self._function, step.site, _VERBS[step.kind])
            for step, who in ((first, other), (second, thread))
        )
        kind = kind_of(first.kind != "read", second.kind != "read")
        fix = "put pl.simt.syncthreads() between the two, give each thread its own element, or make both atomic"
        finding = Finding(kind, earlier, later, str(pointer.allocation), start, start + pointer.dtype.itemsize, fix)
        core.tell(Conflict(finding))


def _shared(accesses: list[_Step], size: int) -> NDArray[Any]:
    """The granules that two threads touch, unless all only read there, or all are atomic."""
    tables = [step.granules(size) for step in accesses]
    granules = np.concatenate([table.ravel() for table in tables])
    ids = np.concatenate([step.ids.repeat(table.shape[1]) for step, table in zip(accesses, tables, strict=True)])
    bits = [{"read": 1, "atomic": 2, "write": 3}[step.kind] for step in accesses]
    kinds = np.repeat(bits, [table.size for table in tables])
    order = np.argsort(granules, kind="stable")
    granules, ids = granules[order], ids[order]
    starts = np.flatnonzero(np.diff(granules, prepend=-1))
    has_two = np.minimum.reduceat(ids, starts) != np.maximum.reduceat(ids, starts)
    return granules[starts[has_two & (np.bitwise_or.reduceat(kinds[order], starts) == 3)]]  # type: ignore[no-any-return]
