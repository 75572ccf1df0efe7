"""The memory of PEs on other hosts. Its owner does each access, and has done it when the call returns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.errors import Error
from pyshmem.fabric.network.link import Bytes, Link
from pyshmem.memory.access import Action, Regions, load, run_irregular
from pyshmem.memory.allocations import Allocation, Window
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import IRREGULAR, Pointer, Region, copy, ring_owner, run_access

_INLINE_BYTES = 4096  # up to here, data travels inside a message
_PEEK_SECONDS = 0.2
_CALL = "a transfer from another host"

# A region, as any PE can find it: window, offset in it, dtype, shape, and strides or indices unless it is dense.
_Place = tuple[int, int, str, tuple[int, ...], Any]


class _Bulk(NamedTuple):
    """Stands for data whose transfer the asker has started."""

    pe: int
    tag: int


class RemoteMemory:
    def __init__(self, link: Link, me: int) -> None:
        self._link, self._me = link, me
        self._windows: dict[int, Allocation] = {}
        link.handlers |= {"fetch": self._serve_fetch, "store": self._serve_store, "atomic": self._serve_atomic}

    def expose(self, window: Window) -> None:
        self._windows[window.number] = Allocation.symmetric(window, 0, window.nbytes, "window", "symmetric memory")
        window.remote = self

    # The PE that accesses

    def run(self, call: str, action: Action, reads: Regions, writes: Regions) -> Any:
        """Do an access of checked regions, of which some are on other hosts."""
        if type(action) is Atomic:
            word = (writes or reads)[0]
            action.check(word)
            update = action.operation, action.value, action.expected
            return self._link.ask(word.allocation.pe, "atomic", _place(word, typed=True), *update)
        if (action is copy or type(action) is Accumulate) and len(reads) == len(writes) == 1:
            (source,), (target,) = reads, writes
            is_plain = action is copy and source.dense and target.dense and source.nbytes == target.nbytes
            if _is_remote(target):
                return self._store(target, self._values(source, target, is_plain), getattr(action, "operation", None))
            if is_plain:
                self._fetch(source, _bytes(target.view(True)))
                return ring_owner(target.allocation)
        # Any other action runs here, on copies.
        local_reads, local_writes = (tuple(map(self._local, regions)) for regions in (reads, writes))
        result = _access(call, action, local_reads, local_writes)
        for region, stand_in in zip(writes, local_writes, strict=True):
            if stand_in is not region:
                self._store(region, _bytes(stand_in.view()), None)
        return result

    def peek(self, word: Region) -> Any:
        place = _place(word, typed=True)
        try:
            return self._link.ask(word.allocation.pe, "atomic", place, "fetch", 0, 0, patience=_PEEK_SECONDS)
        except (TimeoutError, Error):
            return None

    def _values(self, source: Region, target: Region, is_plain: bool) -> Bytes:
        """The bytes that copying the source would put in the target's elements."""
        values = load(self._local(source), False)
        if not is_plain and (source.dtype is not target.dtype or source.shape != target.shape):
            converted = np.empty(target.shape, target.dtype)
            converted[...] = values
            values = converted
        return _bytes(values)

    def _local(self, region: Region) -> Region:
        if not _is_remote(region):
            return region
        values = np.empty(region.shape, region.dtype)
        self._fetch(region, _bytes(values))
        return _region_of(values)

    def _fetch(self, region: Region, into: Bytes) -> None:
        pe = region.allocation.pe
        if into.size > _INLINE_BYTES:
            tag = self._link.fresh_tag()
            requests = self._link.start_receive(into, pe, tag)
            self._link.ask_beside(requests, pe, "fetch", _place(region), _Bulk(self._me, tag))
        elif into.size:
            into.data[:] = self._link.ask(pe, "fetch", _place(region), None)

    def _store(self, region: Region, data: Bytes, operation: str | None) -> None:
        pe, place = region.allocation.pe, _place(region, typed=operation is not None)
        if data.size > _INLINE_BYTES:
            tag = self._link.fresh_tag()
            requests = self._link.start_send(data, pe, tag)
            self._link.ask_beside(requests, pe, "store", place, _Bulk(self._me, tag), operation)
        elif data.size:
            self._link.ask(pe, "store", place, data.tobytes(), operation)

    # The PE that owns the memory

    def _serve_fetch(self, place: _Place, bulk: _Bulk | None) -> bytes | None:
        data = _bytes(load(self._find(place), False))
        if bulk is None:
            return data.tobytes()
        self._link.finish_serving(self._link.start_send(data, *bulk))
        return None

    def _serve_store(self, place: _Place, data: bytes | _Bulk, operation: str | None) -> None:
        region = self._find(place)
        if isinstance(data, bytes):
            values = np.frombuffer(data, region.dtype.dtype).reshape(region.shape)
        else:
            is_direct = region.dense and operation is None
            values = region.view(True) if is_direct else np.empty(region.shape, region.dtype)
            self._link.finish_serving(self._link.start_receive(_bytes(values), *data))
            if is_direct:
                return ring_owner(region.allocation)
        action = copy if operation is None else Accumulate(operation)
        _access(_CALL, lambda target: action(values, target), (), (region,))

    def _serve_atomic(self, place: _Place, operation: str, value: Any, expected: Any) -> Any:
        word, update = (self._find(place),), Atomic(operation, value, expected)
        return _access(_CALL, update, word, ()) if operation == "fetch" else _access(_CALL, update, (), word)

    def _find(self, place: _Place) -> Region:
        window, offset, dtype, shape, layout = place
        first = Pointer(self._windows[window], offset, dtype)
        if layout is None:
            return first.region(shape[0])
        return first.strided(shape, layout) if isinstance(layout, tuple) else first.indexed(layout)


def _place(region: Region, typed: bool = False) -> _Place:
    allocation, itemsize = region.allocation, region.dtype.itemsize
    assert allocation.window is not None
    dtype = region.dtype.name if typed else f"{'u' if itemsize in (1, 2, 4, 8) else 'V'}{itemsize}"
    layout = None if region.dense else region.strides if region.indices is None else region.indices
    return allocation.window.number, allocation.offset + region.offset, dtype, region.shape, layout


def _is_remote(region: Region) -> bool:
    return region.allocation.window is not None and not region.allocation.address


def _bytes(values: NDArray[Any]) -> Bytes:
    """A view if the values are contiguous, else a copy."""
    return values.ravel().view(np.uint8)


def _region_of(values: NDArray[Any]) -> Region:
    first = Pointer(Allocation(values, "array", "a copy of memory on another host"), 0, values.dtype)
    return first.strided(values.shape, values.strides) if values.ndim > 1 else first.region(values.size)


def _access(call: str, action: Action, reads: Regions, writes: Regions) -> Any:
    result = run_access(action, reads, writes)
    return run_irregular(call, action, reads, writes) if result is IRREGULAR else result
