"""Following unwritten data through an instruction or a transfer, and warning when the program relies on it."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.pipes import MTE3, S
from pyshmem.errors import KernelWarning
from pyshmem.events.kinds import Access, Arrive, Leave
from pyshmem.fabric.pe import PE
from pyshmem.location.excuses import is_excused
from pyshmem.location.frames import user_site
from pyshmem.location.languages import spelled_for
from pyshmem.location.sites import Site
from pyshmem.memory.access import addressing, already_done, byte_offsets, spans_overlap
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region, copy, is_local
from pyshmem.memory.spaces import DEVICE_SPACE
from pyshmem.report.reporting import give_warning
from pyshmem.values.collectives import shares_of
from pyshmem.values.heap_marks import MOST_GIVEN
from pyshmem.values.marks import (
    READ_AT,
    UNDEFINED,
    FirstRead,
    Marks,
    PagedMarks,
    load_local,
    renumbered,
    stamped,
    store_local,
)
from pyshmem.values.operands import Array, bytes_of, contents, element_text, is_float, is_usable, operands_of
from pyshmem.values.rerun import FILLS, Rerun, filled

__tracebackhide__ = True
_MOST_READS = (1 << 16) - 1
_MOST_TOLD_APART = 4  # first reads among one instruction's operands. Each needs reruns of its own
_MOST_STORES = 32  # of one line, the latest
_FIX = (
    "write those bytes first, or leave them out of the count or the mask. "
    "If they are only padding, end either line with the comment `pyshmem: ignore[unwritten]`"
)


class _Use(NamedTuple):
    call: str
    site: Site | None
    region: Region


class _Scalar(NamedTuple):
    use: _Use
    marks: Marks
    value: Array


class Propagation:
    def __init__(self, pe: PE, observer: Any) -> None:
        self._pe, self._observer = pe, observer
        self._device, self._arrays = PagedMarks(), PagedMarks()
        self._reads: list[FirstRead] = [FirstRead("an instruction", None, "another PE", "local memory")]
        self._numbers: dict[object, int] = {}
        self._published: dict[tuple[object, int], int] = {}  # the numbers that the heap knows them by
        self._scalars: dict[object, list[_Scalar]] = {}  # by core: loaded, and perhaps only to be stored again
        self._stores: dict[Site | None, deque[_Use]] = {}  # to the program's arrays, by running kernels

    def concerns(self, event: Access) -> bool:
        """Whether an access needs following although local memory and the heap hold nothing unwritten for it."""
        if self._scalars and event.agent in self._scalars:
            return True
        return bool(self._arrays.pages or self._device.pages) and any(
            self._arrays.meets(region) or self._device.meets(region) for region in operands_of(event) + event.writes
        )

    def follow(self, event: Access) -> Callable[[bool], None] | None:
        core, operands = event.agent, operands_of(event)
        use = partial(_Use, event.call, event.site or user_site() or (core and core.site))
        is_scalar = event.pipe is S and sum(region.count for region in event.reads + event.writes) == 1
        if is_scalar and event.writes and core in self._scalars and is_usable(event.writes[0]):
            return lambda _: self._store_scalar(use(event.writes[0]), core)
        if not is_scalar:
            self.judge_scalars(core)
        if not all(map(is_usable, operands + event.writes)):
            for region in event.writes:  # an overrun, which may be forgiven
                if is_local(region.allocation):
                    store_local(self._observer.shadow(region, core), region, None)
            return None
        self._note_read_back(event)
        marks = [self._read(event, use(region)) for region in operands]
        results: list[Marks | None] = [None] * len(event.writes)
        if any(each is not None for each in marks):
            if not event.writes or (event.route.is_scalar and event.route.fetches) or event.action is already_done:
                results = self._take_out(event, [use(region) for region in operands], marks) or results
            elif event.action is copy and operands[0].nbytes == event.writes[0].nbytes:
                results = marks
            else:
                results = _computed(Rerun(event), marks) or results
        for region, result in zip(event.writes, results, strict=True):
            self._store(use(region), result, core, is_by_kernel=event.pipe is not None)
        return None

    # Where marks are kept

    def load(self, region: Region, core: Any) -> Marks | None:
        block, heap = region.allocation, self._observer.heap
        if not region.count:
            return None
        if is_local(block):
            shadow = self._observer.shadow(region, core)
            return load_local(shadow, region) if shadow.suspects.meets(region) else None
        if block.window is None:
            pages = self._pages_of(block)
            marks = pages.load(region) if pages.meets(region) else None
        else:
            marks = heap.load(region) if heap is not None and heap.span.meets(region) else None
        if marks is None or not marks.any():
            return None
        marks = marks * (marks == stamped(marks, bytes_of(contents(region))))
        return _unless_empty(marks if block.window is None else renumbered(marks, self._from_heap))

    def forget(self, block: Allocation) -> None:
        region = Pointer(block, 0, uint8).region(block.nbytes)
        if self._device.meets(region):
            self._device.store(region, None)

    def _store(self, use: _Use, marks: Marks | None, core: Any, is_by_kernel: bool) -> None:
        region, heap = use.region, self._observer.heap
        block = region.allocation
        if not region.count:
            return
        if is_local(block):
            store_local(self._observer.shadow(region, core), region, marks)
        elif block.window is not None:
            is_followed = heap is not None and heap.is_mapped and heap.span.window is block.window
            if is_followed and (marks is not None or heap.span.meets(region)):
                heap.store(region, marks if marks is None else renumbered(marks, self._to_heap))
        elif marks is not None and not is_by_kernel and block.space != DEVICE_SPACE:
            self._warn_of_result(use, marks)
        elif marks is not None or self._pages_of(block).meets(region):
            self._pages_of(block).store(region, marks)
            if marks is not None and block.space != DEVICE_SPACE:
                self._stores.setdefault(use.site, deque(maxlen=_MOST_STORES)).append(use)

    def _pages_of(self, block: Allocation) -> PagedMarks:
        return self._device if block.space == DEVICE_SPACE else self._arrays

    # First reads

    def _read(self, event: Access, use: _Use) -> Marks | None:
        region = use.region
        marks = self.load(region, event.agent)
        if marks is None or not (is_new := marks == UNDEFINED).any():
            return marks
        leaves_ub = event.pipe is MTE3 and region.allocation.space == "UB"
        if leaves_ub and any(not is_local(target.allocation) for target in event.writes):
            return _unless_empty(marks * ~is_new)  # the checker makes an error of that
        starts = byte_offsets(region).ravel()[is_new]
        what = f"bytes [{starts.min()}, {starts.max() + 1}) of {region.allocation}"
        key = use.call, use.site, region.allocation.name, region.allocation.site
        marks[is_new] |= self._number(key, FirstRead(use.call, use.site, self._pe.whereabouts(), what)) << READ_AT
        return stamped(marks, bytes_of(contents(region)))

    def _number(self, key: object, read: FirstRead) -> int:
        if key not in self._numbers and len(self._reads) <= _MOST_READS:
            self._numbers[key] = len(self._reads)
            self._reads.append(read)
        return self._numbers.get(key, _MOST_READS)

    def _to_heap(self, number: int) -> int:
        key = self._observer.heap, number
        if key not in self._published:
            self._published[key] = self._observer.heap.publish(self._reads[number])
        return self._published[key]

    def _from_heap(self, number: int) -> int:
        key = self._observer.heap, number
        if key not in self._numbers:
            self._published[key[0], self._number(key, key[0].note(number) or self._reads[0])] = number
        return self._numbers.get(key, _MOST_READS)

    # Uses

    def _take_out(self, event: Access, uses: list[_Use], marks: list[Marks | None]) -> list[Marks | None] | None:
        """The program itself gets the values. Returns the marks of the target, if it only assigns them to one."""
        may_assign = event.action is already_done and len(uses) == len(event.writes) == 1
        if may_assign and contents(uses[0].region).tobytes() == contents(event.writes[0]).tobytes():
            return marks
        for use, found in zip(uses, marks, strict=True):
            region = use.region
            if found is None:
                continue
            if event.action is addressing:  # of a byte of lane bits, some may lie beyond the count
                self._warn(use, found * ((found & UNDEFINED == UNDEFINED) | (region.dtype.itemsize > 1)), "an address")
            elif event.pipe is None and (event.action is already_done or region.count == 1):
                self._warn(use, found, f"the host, which reads {_first_element(region, found)}")
            elif event.pipe is S and region.count == 1:
                self._scalars.setdefault(event.agent, []).append(_Scalar(use, found, contents(region)))
        return None

    def _store_scalar(self, use: _Use, core: Any) -> None:
        """A scalar that goes straight back to memory has only been copied."""
        loaded, value, marks = self._scalars.get(core, []), contents(use.region), None
        for at, scalar in reversed(list(enumerate(loaded))):
            are_nan = (
                bool(value != value) and bool(scalar.value != scalar.value) and value.nbytes == scalar.value.nbytes
            )
            if are_nan or value.tobytes() == scalar.value.tobytes():
                marks = stamped(loaded.pop(at).marks, bytes_of(value))
                break
        if not loaded:
            self._scalars.pop(core, None)
        self._store(use, marks, core, is_by_kernel=True)

    def judge_scalars(self, core: Any) -> None:
        """The scalar unit cannot be followed, so what it has loaded and not stored counts as used."""
        for use, marks, _ in self._scalars.pop(core, ()):
            self._warn(use, marks, "a scalar, which decides a branch, an address or a result")

    def _note_read_back(self, event: Access) -> None:
        """What a kernel reads back is a workspace, and no result."""
        for read in operands_of(event) if self._stores and event.pipe is not None else ():
            if read not in event.writes and self._arrays.meets(read):
                for stores in self._stores.values():
                    for use in [use for use in stores if spans_overlap(use.region, read)]:
                        stores.remove(use)

    def judge_results(self, has_failed: bool) -> None:
        """No kernel is running. What the host does with its own arrays cannot be seen, so these are results."""
        stores = [] if has_failed else [use for uses in self._stores.values() for use in uses if is_usable(use.region)]
        found = [(use, self.load(use.region, None)) for use in stores]
        self._stores, self._scalars, self._arrays = {}, {}, PagedMarks()
        for use, marks in found:
            if marks is not None:
                self._warn_of_result(use, marks)

    def _warn_of_result(self, use: _Use, marks: Marks) -> None:
        self._warn(use, marks, f"a result, {_first_element(use.region, marks)}")

    def _warn(self, use: _Use, marks: Marks, fate: str) -> None:
        for number in np.unique(marks[marks != 0] >> READ_AT).tolist():
            read = self._reads[number]
            site = read.site or use.site or Site("?", 0)
            is_meant = is_excused("unwritten", site) or is_excused("unwritten", use.site or site)
            if not is_meant and self._pe.is_first_to_warn(f"unwritten {site.file}:{site.line}"):
                lines = [
                    f"{read.call} reads unwritten data: {read.what} ({read.agent})",
                    f"  Through {use.call} at {use.site} on PE {self._pe.number}, it reaches {fate}",
                    f"Fix: {_FIX}",
                ]
                give_warning("warning/unwritten", spelled_for(site, "\n".join(lines)), KernelWarning, [site])

    # Collectives

    def give(self, event: Arrive) -> None:
        source = event.meeting.exchange and event.meeting.exchange.source
        if source is not None and (marks := self.load(source, None)) is not None:
            places = np.flatnonzero(marks)[:MOST_GIVEN]
            self._observer.heap.give(event.meeting, (places, renumbered(marks[places], self._to_heap)))

    def take(self, event: Leave) -> None:
        meeting, heap, marks = event.meeting, self._observer.heap, None
        assert meeting.exchange is not None
        target = meeting.exchange.target
        for share in shares_of(meeting, self._pe.number) if heap is not None and heap.is_in_use else ():
            if (contribution := heap.contribution(share.pe, meeting)) is not None:
                places, given = contribution
                chosen = (places >= share.source) & (places < share.source + share.nbytes)
                marks = np.zeros(target.nbytes, np.uint32) if marks is None else marks
                marks[places[chosen] - share.source + share.target] = renumbered(given[chosen], self._from_heap)
        if marks is not None:
            marks = _unless_empty(stamped(marks, bytes_of(contents(target))))
        self._store(_Use(meeting.call, event.site, target), marks, None, is_by_kernel=False)


def _unless_empty(marks: Marks) -> Marks | None:
    return marks if marks.any() else None


def _first_element(region: Region, marks: Marks) -> str:
    return element_text(region, int(np.flatnonzero(marks)[0]) // region.dtype.itemsize)


def _computed(rerun: Rerun, marks: list[Marks | None]) -> list[Marks | None] | None:
    """The marks of an instruction's results: the bits that change when its unwritten operands hold something else."""
    usual = rerun.run(rerun.operands)
    if usual is None:
        return None
    numbers = np.unique(np.concatenate([each[each != 0] >> READ_AT for each in marks if each is not None])).tolist()
    groups = [[number] for number in numbers[: _MOST_TOLD_APART - 1]] + [numbers[_MOST_TOLD_APART - 1 :]]
    results = [np.zeros(result.nbytes, np.uint32) for result in usual]
    for group in filter(None, groups):
        bits = [m if m is None else (m * np.isin(m >> READ_AT, group) & UNDEFINED).astype(np.uint8) for m in marks]
        for byte in FILLS[:2] if all(map(is_float, usual)) else FILLS:  # a NaN shows in any float
            pairs = zip(rerun.operands, bits, strict=True)
            changed = rerun.run([operand if its is None else filled(operand, its, byte) for operand, its in pairs])
            for at, result in enumerate(usual):
                differs = _difference(result, changed[at]) if changed else np.full(result.nbytes, UNDEFINED, np.uint8)
                results[at] |= differs
                results[at][(differs != 0) & (results[at] >> READ_AT == 0)] |= group[0] << READ_AT
    return [_unless_empty(stamped(found, bytes_of(result))) for found, result in zip(results, usual, strict=True)]


def _difference(one: Array, other: Array) -> Array:
    """Integers may be masks, whose bits are apart. A float is wrong as a whole."""
    if not is_float(one):
        return bytes_of(one) ^ bytes_of(other)
    as_bits = f"u{one.itemsize}"
    return np.repeat((one.view(as_bits) != other.view(as_bits)) * np.uint8(UNDEFINED), one.itemsize)
