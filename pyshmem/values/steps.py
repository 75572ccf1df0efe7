"""What the history keeps of one access, and how an element of its result leads back to its operands."""

from typing import Any, NamedTuple

import numpy as np

from pyshmem.location.sites import Site
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Region
from pyshmem.values.collectives import Share
from pyshmem.values.operands import Array
from pyshmem.values.rerun import Rerun

OWN, HEAP, GIVEN = range(3)  # a process's memory; a symmetric heap; what a member gives to one collective
Space = tuple[Any, ...]  # one of those, a PE, and whatever else tells it apart
_SAME = "a scalar that equals the loaded "


class MemoryPlace(NamedTuple):
    """A region, in a form that keeps no array alive and that means the same on every PE."""

    space: Space
    base: int  # the address of its buffer
    low: int
    high: int
    dtype: DataType
    layout: Any  # None if it is dense; else its offset, with its shape and strides or with its indices
    name: str
    site: Site | None

    def offsets(self) -> Array:
        if self.layout is None:
            return np.arange(self.low, self.high, self.dtype.itemsize)
        offset, shape, steps = self.layout
        if shape is None:
            return offset + steps.astype(np.intp).ravel() * self.dtype.itemsize  # type: ignore[no-any-return]
        return np.ravel(
            offset + sum(axis * step for axis, step in zip(np.indices(shape, sparse=True), steps, strict=True))
        )

    def byte_at(self, address: int) -> int | None:
        """Which of the region's bytes, in their order, lies at an address within its span."""
        offset, size = address - self.base, self.dtype.itemsize
        if self.layout is None:
            return offset - self.low
        starts = self.offsets()
        found = np.flatnonzero((starts <= offset) & (offset < starts + size))
        return int(found[-1] * size + offset - starts[found[-1]]) if found.size else None

    def element(self, byte: int, dtype: DataType, value: bytes | None) -> "Element":
        whole, rest = divmod(byte, self.dtype.itemsize)
        offset = self.low + byte if self.layout is None else int(self.offsets()[whole]) + rest
        made = f", allocated at {self.site}" if self.site else ""
        buffer = f"{self.name}{self.site.label if self.site else ''} (on PE {self.space[1]}{made})"
        return Element(
            self.space, self.base + offset, dtype, value, f"{dtype} element {offset // dtype.itemsize} of {buffer}"
        )


def place_of(region: Region, me: int) -> MemoryPlace:
    block, layout = region.allocation, None
    if not region.dense:
        indices = region.indices
        layout = (
            (region.offset, region.shape, region.strides) if indices is None else (region.offset, None, indices.copy())
        )
    space, base = (
        ((OWN, me), block.address) if block.window is None else ((HEAP, block.pe, block.window.number), block.offset)
    )
    return tuple.__new__(
        MemoryPlace, (space, base, region.low, region.high, region.dtype, layout, block.name, block.site)
    )


class Element(NamedTuple):
    """An element as some step read it."""

    space: Space
    address: int
    dtype: DataType
    value: bytes | None  # None if it was not kept
    text: str
    role: str = ""
    reader: tuple[int, int, int] = (-1, 0, 0)  # that step's PE, its serial number there, and the time when it ended

    @property
    def number(self) -> Any:
        return None if self.value is None else np.frombuffer(self.value, self.dtype.dtype)[0]


class Load(NamedTuple):
    """A load by the scalar unit. It is no step of its own, as a loop that polls would fill the history with them."""

    place: MemoryPlace
    value: bytes
    serial: int
    time: int


class HistoryStep:
    """`link` says how results come from `reads`: True for a copy, a rerun, a collective's shares, or None."""

    __slots__ = (
        "agent",
        "began",
        "call",
        "ended",
        "link",
        "loads",
        "nbytes",
        "reads",
        "results",
        "serial",
        "site",
        "writes",
    )
    call: str
    agent: str
    site: Site | None
    serial: int
    began: int
    ended: int
    reads: tuple[MemoryPlace, ...]
    writes: tuple[MemoryPlace, ...]
    results: list[bytes | None]
    link: bool | Rerun | list[tuple[Share, MemoryPlace]] | None
    loads: tuple[Load, ...]  # the core's latest
    nbytes: int

    def value(self, result: int, byte: int, size: int) -> bytes | None:
        """It is shorter than `size` at the result's end."""
        kept = self.results[result]
        return None if kept is None else kept[byte : byte + size]

    def explain(self, me: int, result: int, byte: int, wanted: Element) -> tuple[list[Element], list[Any]]:
        """The elements that a byte of a result was made from, and the scalars that match no load."""
        link, dtype = self.link, self.writes[result].dtype
        position, scalars = byte // dtype.itemsize, []
        if link is True:
            found = [read.element(byte, wanted.dtype, wanted.value) for read in self.reads]
        elif isinstance(link, list):
            shares = [(share, given) for share, given in link if 0 <= byte - share.target < share.nbytes]
            found = [given.element(byte - share.target + share.source, wanted.dtype, None) for share, given in shares]
        else:
            whole = self.value(result, position * dtype.itemsize, dtype.itemsize) or wanted.value
            number = np.frombuffer(whole, dtype.dtype)[0] if whole and len(whole) == dtype.itemsize else np.int8(0)
            if link:
                found = [self._operand(link, *source) for source in link.sources(result, position, number)]
                scalars = list(link.scalars)
            else:
                found = [read.element(position * read.dtype.itemsize, read.dtype, None) for read in self.reads]
                scalars = [number] if self.loads and not self.reads else []
        found = [element._replace(reader=(me, self.serial, self.ended)) for element in found]
        loaded = [self._loaded(me, scalar) for scalar in scalars]
        unmatched = [x for x, load in zip(scalars, loaded, strict=True) if link and not (load and load.role == _SAME)]
        return found + list(filter(None, loaded)), unmatched

    def _operand(self, rerun: Rerun, operand: int, position: int, is_one_of_several: bool) -> Element:
        read, value = self.reads[operand], rerun.operands[operand].flat[position]
        element = read.element(position * read.dtype.itemsize, read.dtype, value.tobytes())
        return element._replace(role="among others, " * is_one_of_several)

    def _loaded(self, me: int, scalar: Any) -> Element | None:
        """Scalar arithmetic is not recorded, so this goes by the value. For a NaN or an infinity it guesses."""
        elements: list[Element] = [
            load.place.element(0, load.place.dtype, load.value)._replace(reader=(me, load.serial, load.time))
            for load in reversed(self.loads)
        ]
        for element in elements:
            number = element.number
            if element.value == scalar.tobytes() or number == scalar or (number != number and scalar != scalar):
                return element._replace(role=_SAME)
        floats: list[Element] = [element for element in elements if element.dtype.is_float()]
        return (
            floats[0]._replace(role="perhaps, by scalar arithmetic, ") if floats and not np.isfinite(scalar) else None
        )
