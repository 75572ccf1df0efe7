"""Products with an int8 matrix that keeps two of every four rows. Two bits for each element say which row it had."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div, round_up
from pyshmem.base.arguments import UINT8_MAX, UINT12_MAX, UINT16_MAX
from pyshmem.base.pipes import MTE1, M
from pyshmem.device._instructions.cube_operands import fields, operand, unit_flag_of, wrong_params
from pyshmem.device._instructions.mmad import MmadParams
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._cube.loads import LoadData2DParams
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.cube import product, store
from pyshmem.machine.layouts import FRACTAL_BYTES, LINE_BYTES, LINES, nz, zz
from pyshmem.machine.unit_flags import unit_flag_turn
from pyshmem.memory.dtypes import DataType, int8, int32, uint8
from pyshmem.memory.pointers import Pointer

__all__ = ["load_data_with_sparse", "mmad_with_sparse"]
__tracebackhide__ = True
_PER_BYTE = 4


class _Indices(dict[int, NDArray[np.uint8]]):
    """The cube's own buffer: an index for each element of a fractal, by that fractal's number in L0B."""


def load_data_with_sparse(dst: LocalTensor, src: LocalTensor, idx: LocalTensor, params: LoadData2DParams) -> None:
    """Move `repeat_times` fractals in a row from L1 to L0B, and 128 bytes of indices for each."""
    call, core = "load_data_with_sparse", running_core()
    target, source = _operand(call, core, "dst", dst, "L0B", int8), _operand(call, core, "src", src, "L1", int8)
    packed = _operand(call, core, "idx", idx, "L1", uint8)
    if not isinstance(params, LoadData2DParams):
        raise wrong_params(call, params, LoadData2DParams)
    start, count = fields(params, start_index=UINT16_MAX, repeat_times=UINT8_MAX)
    if params.if_transpose or params.dst_gap:
        raise InvalidArgument(f"{call} can neither transpose nor leave gaps")
    kept, first, size = core.state(_Indices), _fractal_number(target), FRACTAL_BYTES // _PER_BYTE

    def move(values: NDArray[Any], bits: NDArray[Any], out: NDArray[Any]) -> None:
        out[...] = values
        indices = bits[:, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
        kept.update(enumerate(indices.reshape(count, FRACTAL_BYTES), first))

    reads = (source + start * FRACTAL_BYTES).region(count * FRACTAL_BYTES), (packed + start * size).region(count * size)
    if count:
        core.issue(call, MTE1, move, reads, (target.region(count * FRACTAL_BYTES),))


def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> None:
    """As `mmad`. `k` counts the columns of `fm`, and `filter` has half as many rows."""
    call, core = "mmad_with_sparse", running_core()
    target, left = _operand(call, core, "dst", dst, "L0C", int32), _operand(call, core, "fm", fm, "L0A", int8)
    right = _operand(call, core, "filter", filter, "L0B", int8)
    if not isinstance(params, MmadParams):
        raise wrong_params(call, params, MmadParams)
    m, n, k = fields(params, m=UINT12_MAX, n=UINT12_MAX, k=UINT12_MAX)
    if params.cmatrix_source or k % (2 * LINE_BYTES):
        raise NotModelled(f"{call} is not modelled with a bias, or with a k that is not a multiple of {2 * LINE_BYTES}")
    if core.skips(call, M) or not (m and n and k):
        return
    a, b, c = zz(m, k, LINE_BYTES).padded(), nz(n, k // 2, LINE_BYTES).padded(), nz(m, n, LINES).padded()
    numbers = range(_fractal_number(right), _fractal_number(right) + ceil_div(n, LINES) * k // 2 // LINE_BYTES)
    if not all(number in core.state(_Indices) for number in numbers):
        raise InvalidState(f"{call} has no indices for its filter", fix="load it with load_data_with_sparse")
    strips = np.array([core.state(_Indices)[number] for number in numbers]).reshape(-1, round_up(n, LINES), LINE_BYTES)
    place = np.arange(k // 2)  # the first of a pair is among a group's first three rows, and the second among its last
    rows = place // 2 * 4 + place % 2 + np.minimum(np.hstack(list(strips)), 2)
    accumulates = not params.cmatrix_init_val or params.is_bias

    def multiply(a_view: NDArray[Any], b_view: NDArray[Any], *sums: NDArray[Any]) -> None:
        full = np.zeros((rows.shape[0], k), np.int8)
        np.add.at(full, (np.arange(len(full))[:, None], rows), b.gather([b_view], int8.dtype))
        result = product(a.gather([a_view], int8.dtype), full.T)
        store(c, result + c.gather(sums[:1], int32.dtype) if accumulates else result, sums[-1:])

    writes = c.regions(target)
    with unit_flag_turn(core, M, unit_flag_of(params), writes):
        core.issue(call, M, multiply, a.regions(left) + b.regions(right) + writes * accumulates, writes, m * n * k // 2)


def _operand(call: str, core: Core, role: str, tensor: Any, memory: str, dtype: DataType) -> Pointer:
    if core.launch.chip.generation == "A5":
        raise KernelError(f"the {core.launch.chip.name} has no {call}", fix="expand the matrix, and use mmad")
    pointer, _ = operand(call, role, tensor, memory)
    if pointer.dtype is not dtype:
        raise WrongType(f"{call}'s {role} must be {dtype}, but it is {pointer.dtype}")
    return pointer


def _fractal_number(pointer: Pointer) -> int:
    return (pointer.allocation.offset + pointer.offset) // FRACTAL_BYTES
