"""What each PE sends and must receive, worked out with NumPy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.bench._options import REDUCING, Step
from pyshmem.memory.dtypes import DataType

_PERIOD = 1009  # a prime, so that no misplaced block lines up with the pattern
_UFUNCS: dict[str | None, np.ufunc] = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


class Data:
    """Every PE's source repeats its own pattern, of small integers whose reductions are exact in any order."""

    def __init__(self, step: Step, n_pes: int) -> None:
        self.dtype, self._op = DataType.of(step.dtype).dtype, step.op
        random, shape = np.random.default_rng(0), (n_pes, _PERIOD)
        if step.op == "prod":
            self._patterns = 1 + (random.integers(0, n_pes + 1, shape) == 0)
        else:
            self._patterns = random.integers(1, 8 if step.op == "sum" else 128, shape)

    def source(self, pe: int, count: int, start: int = 0) -> NDArray[Any]:
        return self._repeated(self._patterns[pe], count, start)

    def expected(self, collective: str, count: int, me: int, root: int) -> NDArray[Any]:
        """PE `me`'s target after the call. It is empty on a PE that receives nothing."""
        last = len(self._patterns) - 1
        start = me * count if collective in ("alltoall", "reduce_scatter") else 0
        if collective in ("allgather", "alltoall"):
            return np.concatenate([self.source(pe, count, start) for pe in range(last + 1)])
        if collective in REDUCING:
            return self._repeated(_UFUNCS[self._op].reduce(self._patterns), count, start)
        senders = {"broadcast": {me: root}, "put": {last: 0}, "get": {0: last}, "signal": {0: last, last: 0}}
        sender = senders[collective].get(me)
        return self.source(me, 0) if sender is None else self.source(sender, count)

    def _repeated(self, pattern: NDArray[Any], count: int, start: int) -> NDArray[Any]:
        return np.tile(np.roll(pattern, -start).astype(self.dtype), -(-count // _PERIOD))[:count]


def poison(target: NDArray[Any], expected: NDArray[Any]) -> None:
    """Make every element wrong, so that only the call under test can make it right."""
    np.invert(_bits(expected), out=_bits(target)[: expected.size])


def count_wrong(target: NDArray[Any], expected: NDArray[Any]) -> int:
    return int(np.count_nonzero(_bits(target)[: expected.size] != _bits(expected)))


def _bits(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(f"u{array.itemsize}")
