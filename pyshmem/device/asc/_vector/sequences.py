"""Instructions that count, and that weave two runs of elements together or apart."""

from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX, UINT32_MAX, whole_number
from pyshmem.base.pipes import V
from pyshmem.device._instructions.cube_operands import require_950
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._vector.forms import Forms
from pyshmem.device.asc._vector.lanes import REPEAT, lanes_of
from pyshmem.device.asc._vector.layouts import Operand, strides_of
from pyshmem.device.asc._vector.mask_effects import INDEX
from pyshmem.device.asc._vector.operands import MOVABLE, Types, in_ub, require_apart, run, scalar_of
from pyshmem.errors import InvalidArgument
from pyshmem.machine.core import running_core

__all__ = ["create_vec_index", "interleave", "de_interleave"]

_COUNTED = Types("float16 float32 int16 int32", a5="int8 int64")
_INDEX_FORMS = Forms("count", "mask repeat_times dst_blk_stride dst_rep_stride")


def create_vec_index(dst: LocalTensor, first_value: Any, *form: Any, **named: Any) -> None:
    """dst[i] = first_value + i. The call ends in (count) or (mask, repeat_times, dst_blk_stride, dst_rep_stride)."""
    call, strides = "create_vec_index", None
    target, arguments = in_ub(call, "dst", dst), _INDEX_FORMS.bind(call, form, named)
    _COUNTED.check(call, target.dtype)
    if "mask" in arguments:
        strides = strides_of(call, arguments, "dst_blk_stride", "dst_rep_stride", UINT16_MAX, UINT8_MAX)
    lanes = lanes_of(call, arguments, REPEAT // target.dtype.itemsize, INDEX)
    values = (np.flatnonzero(lanes.active) + scalar_of(call, first_value, target.dtype)).astype(target.dtype.dtype)
    if lanes.total:
        run(call, lambda: values, [], Operand.of(target, lanes, strides).region(writing=True))


def interleave(dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int) -> None:
    """Take `count` elements of each source in turn. dst0 gets the first half of the result, and dst1 the second."""

    def weave(left: Array, right: Array, first: Array, second: Array) -> None:
        first[...], second[...] = np.stack([left, right], axis=1).reshape(2, -1)

    _issue("interleave", weave, {"src0": src0, "src1": src1}, (dst0, dst1), count)


def de_interleave(dst0: LocalTensor, dst1: LocalTensor, src0: LocalTensor, *rest: Any) -> None:
    """dst0 gets the even elements of the sources, and dst1 the odd ones. The call ends in (src1, count) or (count)."""
    arguments = Forms("src1 count", "count").bind("de_interleave", rest, {})

    def part(*views: Array) -> None:
        views[-2][...], views[-1][...] = np.concatenate(views[:-2]).reshape(-1, 2).T

    count = arguments.pop("count")
    _issue("de_interleave", part, {"src0": src0, **arguments}, (dst0, dst1), count)


def _issue(call: str, action: Any, sources: dict[str, Any], targets: tuple[Any, Any], count: int) -> None:
    core, count = running_core(), whole_number(count, f"{call}'s count", 0, UINT32_MAX)
    require_950(core, call)
    if count % 2:
        raise InvalidArgument(f"{call}'s count must be even, but it is {count}")
    reads = tuple(in_ub(call, role, tensor).region(count) for role, tensor in sources.items())
    writes = tuple(in_ub(call, f"dst{at}", one).region(count * len(reads) // 2) for at, one in enumerate(targets))
    MOVABLE.check(call, *[region.dtype for region in writes + reads])
    require_apart(call, *writes, *reads)
    require_apart(call, writes[1], *reads)
    if count:
        core.issue(call, V, action, reads, writes)
