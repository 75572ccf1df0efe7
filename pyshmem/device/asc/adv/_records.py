"""The steps before and after `asc.sort`."""

import numpy as np

from pyshmem.base.pipes import V
from pyshmem.device._instructions.sorting import RECORD_BYTES, SORTED_TOGETHER
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._vector.mask_effects import after_extract
from pyshmem.device.asc._vector.operands import in_ub, run, typed
from pyshmem.device.asc._vector.sorting import floats, repeated
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import uint32

__all__ = ["concat", "extract"]


def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """Make scores ready for `asc.sort`. These chips sort plain scores, so dst gets all of src that it has room for."""
    target, source = floats("adv.concat", dst, src)
    in_ub("adv.concat", "tmp", tmp)
    count = min(dst.get_size(), src.get_size()) if repeated("adv.concat", repeat_time, 1) else 0
    run("adv.concat", np.asarray, [source.region(count)], target.region(count))


def extract(dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: int) -> None:
    """Split 32 sorted records a repeat into their scores and their indices."""
    call = "adv.extract"
    (scores, records), indices = floats(call, dst_value, src), typed(call, "dst_index", dst_index, "uint32")
    count = repeated(call, repeat_time, SORTED_TOGETHER)

    def split(words: Array, values: Array, labels: Array) -> None:
        words = words.copy()  # either result may lie on the records
        values[...], labels[...] = words.view(values.dtype)[:: RECORD_BYTES // values.itemsize], words[1::2]

    after_extract()
    if count:
        reads = (records.view(uint32).region(2 * count),)
        running_core().issue(call, V, split, reads, (scores.region(count), indices.region(count)))
