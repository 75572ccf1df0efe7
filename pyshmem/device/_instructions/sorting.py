"""The orders that the sorting unit gives. The greatest score comes first, and of equal ones the earlier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device._values.rounding import wide

RECORD_BYTES, SORTED_TOGETHER = 8, 32


def descending(scores: NDArray[Any], together: int) -> NDArray[Any]:
    """The order that sorts each run of `together` scores. A NaN comes first."""
    rows = wide(scores).reshape(-1, together)
    order = together - 1 - np.argsort(rows[:, ::-1], axis=1, kind="stable")[:, ::-1]
    return (order + np.arange(0, rows.size, together)[:, None]).ravel()


def merge_order(queues: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """A merge looks only at each queue's head, which differs from sorting when a queue is out of order."""
    heads = np.concatenate([np.fmin.accumulate(wide(scores)) for scores in queues])
    return descending(heads, heads.size)


def until_empty(order: NDArray[Any], lengths: list[int]) -> list[int]:
    """How much a merge in this order has taken from each queue, when the first one runs out."""
    queue_of = np.repeat(np.arange(len(lengths)), lengths)[order]
    stop = min(np.flatnonzero(queue_of == queue)[-1] + 1 if length else 0 for queue, length in enumerate(lengths))
    return np.bincount(queue_of[:stop], minlength=len(lengths)).tolist()  # type: ignore[no-any-return]
