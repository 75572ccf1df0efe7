"""Running an instruction again on copies of its operands, to learn what its results depend on.

No instruction declares which lanes feed which. Changing some inputs and seeing which outputs change works for all.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyshmem.events.kinds import Access
from pyshmem.memory.access import Action
from pyshmem.memory.atomics import Accumulate
from pyshmem.values.operands import Array, bytes_of, contents, is_float, operands_of

# Repeated, these bytes make NaN or -1, zero, a large and a very negative float, and a very negative integer.
FILLS = (0xFF, 0x00, 0x7B, 0xFB, 0x80)


def filled(values: Array, bits: Array, byte: int) -> Array:
    """A copy in which the bits that are set in `bits`, which has an entry for each byte, are those of `byte`."""
    changed: Array = bytes_of(values) & ~bits | bits & byte
    return changed.view(values.dtype).reshape(values.shape)


def made_finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, values.dtype.type(1)) if is_float(values) else values


class SourceElement(NamedTuple):
    """An element of an operand that a result depends on."""

    operand: int
    position: int
    is_one_of_several: bool


class Rerun:
    """An instruction, with its operands as they were before it."""

    __slots__ = ("_accumulates", "_action", "_results", "operands", "scalars")

    def __init__(self, event: Access) -> None:
        self._action: Action = getattr(event.action, "as_one", event).action
        self._accumulates = isinstance(event.action, Accumulate)
        self._results = [(region.shape, region.dtype.dtype) for region in event.writes]
        self.operands = [contents(region) for region in operands_of(event)]
        self.scalars: Sequence[Any] = getattr(event.action, "scalars", ())

    def run(self, operands: Sequence[Array]) -> list[Array] | None:
        """The flat results for these operands, or None if the instruction refuses them."""
        reads = len(operands) - len(self._results) * self._accumulates
        results = [old.copy() for old in operands[reads:]] or [np.zeros(*result) for result in self._results]
        try:
            with np.errstate(all="ignore"):
                self._action(*operands[:reads], *results)
        except Exception:
            return None
        return [result.reshape(-1) for result in results]

    def sources(self, result: int, position: int, value: Any) -> list[SourceElement]:
        """For each operand that an element of a result depends on, the element of it that is most to blame."""
        usual = [made_finite(operand) for operand in self.operands]  # a NaN would hide every other change
        expected = self._element(usual, result, position)
        if expected is not None:
            found = [self._source(usual, at, result, position, expected, value) for at in range(len(usual))]
            if any(found) or expected != b"nan":
                return list(filter(None, found))
        size = np.prod(self._results[result][0])
        return [SourceElement(at, position, False) for at, operand in enumerate(usual) if operand.size == size]

    def _element(self, operands: Sequence[Array], result: int, position: int) -> bytes | None:
        results = self.run(operands)
        if results is None:
            return None
        element = results[result][position]
        return b"nan" if element != element else bytes(element.tobytes())

    def _source(
        self, usual: list[Array], at: int, result: int, position: int, expected: bytes, value: Any
    ) -> SourceElement | None:
        operand = usual[at]

        def matters(elements: Array) -> bool:
            bits = np.zeros((operand.size, operand.itemsize), np.uint8)
            bits[elements] = 0xFF
            changes = ([*usual[:at], filled(operand, bits.ravel(), byte), *usual[at + 1 :]] for byte in FILLS[:4])
            return any(self._element(changed, result, position) not in (None, expected) for changed in changes)

        order = _by_suspicion(self.operands[at], value)
        if not matters(order):
            return None
        first = bisect_left(range(order.size - 1), True, key=lambda last: matters(order[: last + 1]))
        return SourceElement(at, int(order[first]), matters(order[first + 1 :]))


def _by_suspicion(operand: Array, value: Any) -> Array:
    """The positions of the elements: those that equal the result, then NaNs and infinities, then the largest."""
    with np.errstate(all="ignore"):
        numbers = operand.reshape(-1).astype(np.float64)
    is_equal = np.isnan(numbers) if value != value else numbers == float(value)
    return np.lexsort((-np.where(np.isnan(numbers), np.inf, np.abs(numbers)), ~is_equal))
