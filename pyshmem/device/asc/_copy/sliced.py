"""The form of `data_copy` that moves a slice of a many-dimensional tensor."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.device._values.shapes import MOST_DIMS
from pyshmem.device._values.tensors import BLOCK, Tensor
from pyshmem.device.asc._copy.params import MOST_BLOCKS, SliceInfo
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.pointers import Pointer, Region

__tracebackhide__ = True


def runs_of_slices(
    dst: Tensor, src: Tensor, slice_list1: Any, slice_list2: Any = None, dim_value: int = 1
) -> list[tuple[Region, Region]]:
    """What each instruction reads and writes. As on hardware, there is one for each run of the innermost dimension."""
    dims = whole_number(dim_value, "data_copy's dim_value", 1, MOST_DIMS)
    source, target = _Slice("src", src, slice_list2, dims), _Slice("dst", dst, slice_list1, dims)
    if source.extent != target.extent:
        raise InvalidArgument(f"data_copy's slices differ: src has {source}, but dst has {target}")
    if 0 in source.extent:
        return []
    local = source if source.start.allocation.space == "UB" else target
    for step in [0, *(step for step, count in zip(local.steps, local.counts, strict=True) if count > 1)]:
        require_aligned("data_copy", local.start + step)
    for side in (source, target):
        last = sum(step * (count - 1) for step, count in zip(side.steps, side.counts, strict=True))
        (side.start + last).region(side.burst).check("data_copy", side is target)
    return list(zip(source.runs(), target.runs(), strict=True))


class _Slice:
    """Bursts of elements, with a count and a start-to-start step for each dimension, the innermost first."""

    def __init__(self, role: str, tensor: Tensor, infos: Sequence[SliceInfo], dims: int) -> None:
        if not isinstance(infos, list | tuple) or len(infos) < dims or any(type(i) is not SliceInfo for i in infos):
            raise WrongType(f"data_copy needs a list of {dims} SliceInfo for {role}, but is given {infos!r}")
        shape = tensor.get_shape_info().dims
        if infos[0].shape_value:
            shape = tuple(_field(info, "shape_value", 1) for info in infos[: dims - 1])
        if len(shape) < dims - 1 or 0 in shape:
            raise InvalidArgument(
                f"data_copy does not know the shape of {role}",
                fix="give each SliceInfo a shape_value, or call set_shape_info on the tensor",
            )
        self.start: Pointer = tensor.pointer
        self.burst = _field(infos[0], "burst_len", 1) * BLOCK // tensor.dtype.itemsize
        self.counts, self.steps = [], []
        for dim, info in enumerate(infos[:dims]):
            first, gap, pitch = _field(info, "start_index"), _field(info, "stride"), prod(shape[:dim])
            step = (1 if dim else self.burst) + gap
            self.counts.append((_field(info, "end_index", first) - first + 1 + gap) // step)
            self.steps.append(step * pitch)
            self.start += first * pitch
        whole_number(self.counts[0], "the number of bursts in a slice's innermost dimension", 0, MOST_BLOCKS)
        self.extent = prod(self.counts[1:]), self.counts[0], self.burst

    def __str__(self) -> str:
        return "{} rows of {} bursts of {} elements".format(*self.extent)

    def runs(self) -> list[Region]:
        offsets = [range(0, count * step, step) for count, step in zip(self.counts[1:], self.steps[1:], strict=True)]
        itemsize = self.start.dtype.itemsize
        shape, strides = (self.counts[0], self.burst), (self.steps[0] * itemsize, itemsize)
        return [(self.start + sum(at)).strided(shape, strides) for at in product(*reversed(offsets))]


def _field(info: SliceInfo, name: str, low: int = 0) -> int:
    return whole_number(getattr(info, name), f"SliceInfo.{name}", low, UINT32_MAX)
