"""Rounding sizes up, and laying fields out as C does."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def c_layout(names: Sequence[str], formats: Sequence[np.dtype[Any]], alignments: Sequence[int]) -> np.dtype[Any]:
    """A struct whose fields each start at a multiple of their alignment, padded to a multiple of the largest."""
    offsets, end = [], 0
    for format, alignment in zip(formats, alignments, strict=True):
        offsets.append(round_up(end, alignment))
        end = offsets[-1] + format.itemsize
    size = round_up(end, max(alignments, default=1))
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
