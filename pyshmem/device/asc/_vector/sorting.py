"""Sorting and merging, always from the largest score down, with ties in their first order.

A record is 8 bytes: a score, and a uint32 index in the last four. A region proposal is 8 elements, and the fifth is
its score.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX, UINT32_MAX, whole_number
from pyshmem.device._instructions.sorting import RECORD_BYTES, SORTED_TOGETHER, descending, merge_order, until_empty
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.scalars import scalar_type
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._vector.forms import Forms
from pyshmem.device.asc._vector.lanes import generation
from pyshmem.device.asc._vector.operands import FLOATS, fetch, in_ub, require_apart, run, typed
from pyshmem.device.asc._vector.params import MrgSort4Info, MrgSortSrcList, params_of
from pyshmem.device.asc._vector.scratch import use_scratch
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import DataType, float32, uint16, uint32
from pyshmem.memory.pointers import Pointer, Region

__all__ = [
    "sort32",
    "sort",
    "mrg_sort",
    "get_mrg_sort_result",
    "get_sort_len",
    "get_sort_offset",
    "proposal_concat",
    "proposal_extract",
    "rp_sort16",
    "mrg_sort4",
]

_PROPOSAL, _SCORE, _PROPOSALS_TOGETHER = 8, 4, 16
_QUEUES_OF = {3: 2, 7: 3, 15: 4}


def floats(call: str, dst: Any, src: Any) -> tuple[Pointer, Pointer]:
    target, source = in_ub(call, "dst", dst), in_ub(call, "src", src)
    FLOATS.check(call, target.dtype, source.dtype)
    return target, source


def repeated(call: str, repeat_time: Any, each: int) -> int:
    return each * whole_number(repeat_time, f"{call}'s repeat_time", 0, UINT8_MAX)


def _sort_records(call: str, dst: Any, scores: Any, indices: Any, repeat_time: Any, is_full_sort: bool) -> None:
    target, source = floats(call, dst, scores)
    count = repeated(call, repeat_time, SORTED_TOGETHER)

    def records(values: Array, labels: Array) -> Array:
        order = descending(values, count if is_full_sort else SORTED_TOGETHER)
        return np.stack([values.view(f"u{values.itemsize}")[order], labels[order]], axis=1)

    reads = source.region(count), typed(call, "index tensor", indices, "uint32").region(count)
    run(call, records, reads, target.view(uint32).region(2 * count))


def sort32(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: int) -> None:
    """Sort each 32 scores of src0, with their indices in src1, into records."""
    _sort_records("sort32", dst, src0, src1, repeat_time, False)


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = False,
) -> None:
    """As `sort32`; with `is_full_sort`, all repeats are sorted as one."""
    scratch = in_ub("sort", "tmp", tmp)
    _sort_records("sort", dst, concat, index, repeat_time, is_full_sort)
    if is_full_sort and repeat_time:  # the records go to and fro between dst and tmp, even those of one repeat
        use_scratch("sort", scratch, repeated("sort", repeat_time, SORTED_TOGETHER) * RECORD_BYTES)


def get_sort_len(elem_count: int, dtype: Any = float32) -> int:
    """How many elements of `dtype` that many records take."""
    nbytes = whole_number(elem_count, "a number of records", 0, UINT32_MAX) * RECORD_BYTES
    length: int = scalar_type(uint32)(nbytes // DataType.of(dtype).itemsize)
    return length


def get_sort_offset(elem_offset: int, dtype: Any = float32) -> int:
    """At which element of `dtype` that record starts."""
    return get_sort_len(elem_offset, dtype)


class _MergeRegister:
    taken: Sequence[int] = (0, 0, 0, 0)


def get_mrg_sort_result() -> tuple[int, ...]:
    """How many records of each queue the last merge took."""
    return tuple(map(scalar_type(uint16), running_core().state(_MergeRegister).taken))


_MERGE_FORMS = Forms("params", "element_count_list sorted_num valid_bit repeat_times is_exhausted_suspension=False")


def mrg_sort(dst: LocalTensor, sort_list: MrgSortSrcList, *form: Any, **named: Any) -> None:
    """Merge two to four sorted queues of records.

    The call ends in (params) or (element_count_list, sorted_num, valid_bit, repeat_time, is_exhausted_suspension).
    """
    given = _MERGE_FORMS.bind("mrg_sort", form, named)
    params = given.get("params") or MrgSort4Info(
        given["element_count_list"], given["is_exhausted_suspension"], given["valid_bit"], given["repeat_times"]
    )
    _merge("mrg_sort", dst, sort_list, params, RECORD_BYTES // in_ub("mrg_sort", "dst", dst).dtype.itemsize, 0)
    if given.get("is_exhausted_suspension") and isinstance(given["sorted_num"], list):
        given["sorted_num"][:] = get_mrg_sort_result()


def _merge(call: str, dst: Any, queues: Any, params: Any, size: int, score_at: int) -> None:
    """Merge records of `size` elements."""
    queues, params = params_of(call, queues, MrgSortSrcList), params_of(call, params, MrgSort4Info)
    used = _QUEUES_OF.get(whole_number(params.valid_bit, f"{call}'s valid_bit"))
    if used is None or len(params.element_lengths) < used:
        raise InvalidArgument(f"{call}'s valid_bit must be 3, 7 or 15, for 2, 3 or 4 queues, with a length for each")
    lengths = [whole_number(n, f"a queue's length in {call}", 0, UINT16_MAX) for n in params.element_lengths[:used]]
    target = in_ub(call, "dst", dst)
    sources = [in_ub(call, f"src{n}", getattr(queues, f"src{n}"), RECORD_BYTES) for n in range(1, used + 1)]
    FLOATS.check(call, target.dtype, *[source.dtype for source in sources])
    repeats = repeated(call, params.repeat_times, 1)
    if repeats > 1 and (used < 4 or len(set(lengths)) > 1 or params.if_exhausted_suspension):
        raise InvalidArgument(
            f"{call} can repeat only with four queues of the same length, and with if_exhausted_suspension=False"
        )
    total = sum(lengths)

    def order_of(*queues: Array) -> Array:
        return merge_order([queue[score_at::size] for queue in queues])

    for start in range(0, repeats * total * size, total * size or 1):
        reads = [(source + start).region(length * size) for source, length in zip(sources, lengths, strict=True)]
        taken = lengths
        if params.if_exhausted_suspension:
            taken = until_empty(order_of(*fetch(call, *reads)), lengths)
        written = (target + start).region(sum(taken) * size)
        require_apart(call, written, *reads)

        def merged(*queues: Array, count: int = sum(taken)) -> Array:
            return np.concatenate(queues).reshape(-1, size)[order_of(*queues)[:count]]

        run(call, merged, reads, written)
        running_core().state(_MergeRegister).taken = [*taken, 0, 0][:4]


def _warn_of_older_chips(call: str) -> None:
    message = f"{call} is an instruction of older chips: on {generation()}, use sort32 and mrg_sort"
    warn_hardware(running_core().pe, "chip-lacks-it", message)


def _proposal_field(call: str, proposals: Pointer, count: int, mode_number: Any) -> Region:
    _warn_of_older_chips(call)
    field = proposals + whole_number(mode_number, f"{call}'s mode_number", 0, 5)
    return field.strided((count,), (_PROPOSAL * proposals.dtype.itemsize,))


def proposal_concat(dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> None:
    """Store 16 elements a repeat in one field of as many proposals: x1, y1, x2, y2, score or label."""
    call = "proposal_concat"
    (target, source), count = floats(call, dst, src), repeated(call, repeat_time, _PROPOSALS_TOGETHER)
    run(call, np.asarray, [source.region(count)], _proposal_field(call, target, count, mode_number))


def proposal_extract(dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> None:
    """The reverse of `proposal_concat`."""
    call = "proposal_extract"
    (target, source), count = floats(call, dst, src), repeated(call, repeat_time, _PROPOSALS_TOGETHER)
    run(call, np.asarray, [_proposal_field(call, source, count, mode_number)], target.region(count))


def rp_sort16(dst: LocalTensor, src: LocalTensor, repeat_time: int) -> None:
    """Sort each 16 proposals."""
    target, source = floats("rp_sort16", dst, src)
    count = repeated("rp_sort16", repeat_time, _PROPOSALS_TOGETHER * _PROPOSAL)
    _warn_of_older_chips("rp_sort16")

    def ordered(values: Array) -> Any:
        return values.reshape(-1, _PROPOSAL)[descending(values[_SCORE::_PROPOSAL], _PROPOSALS_TOGETHER)]

    run("rp_sort16", ordered, [source.region(count)], target.region(count))


def mrg_sort4(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted queues of proposals."""
    _warn_of_older_chips("mrg_sort4")
    _merge("mrg_sort4", dst, src, params, _PROPOSAL, _SCORE)
