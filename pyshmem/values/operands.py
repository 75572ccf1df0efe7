"""Looking at the operands of an access, without telling any observer."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.pipes import S
from pyshmem.events.kinds import Access
from pyshmem.memory.access import Regions, run_irregular
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.pointers import Region

Array = NDArray[Any]


def operands_of(event: Access) -> Regions:
    """What the results are computed from. An accumulation also reads what it writes."""
    reads: Regions = getattr(event.action, "as_one", event).reads
    return reads + event.writes if isinstance(event.action, Accumulate) else reads


def is_scalar_load(event: Access) -> bool:
    return event.pipe is S and not event.writes and len(event.reads) == 1 and event.reads[0].count == 1


def is_usable(region: Region) -> bool:
    """If not, the door is about to refuse the access, or to forgive an overrun."""
    block = region.allocation
    return region.in_bounds and block.freed is None and not (block.window is not None and block.window.closed)


def contents(region: Region) -> Array:
    """A copy of the elements, wherever they lie."""
    if region.reachable(False):
        return region.view().copy()
    values: Array = run_irregular("a look", np.ndarray.copy, (region,), ())
    return values


def element_text(region: Region, position: int) -> str:
    return f"{region.dtype} element {region.offsets().flat[position] // region.dtype.itemsize} of {region.allocation}"


def bytes_of(values: Array) -> Array:
    return values.reshape(-1).view(np.uint8)


def is_float(values: Array) -> bool:
    return _is_float_type(values.dtype)


@cache
def _is_float_type(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name
