"""Transposes of tiles, and changes between the NCHW, NHWC and NC1HWC0 layouts."""

from math import prod
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX, member, whole_number
from pyshmem.base.pipes import S, V
from pyshmem.device._values.enums import TransposeType
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.tensors import BLOCK, LocalTensor, Tensor
from pyshmem.device.asc._vector.forms import Forms
from pyshmem.device.asc._vector.operands import Types, at_address, in_ub, require_apart, run, typed
from pyshmem.device.asc._vector.params import TransDataTo5HDParams, TransposeParamsExt, params_of
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["transpose", "trans_data_to_5hd"]

_SIDE = 16
_TILES = Types("float16 bfloat16 int16 uint16")
_REARRANGED = Types("int8 uint8 float16 int16 uint16 float32 int32 uint32", a5="bfloat16")
_TRANSPOSE_FORMS = Forms("", "shared_tmp_buffer params")
_5HD_FORMS = Forms("dst src params", "dst_list src_list params", "dst_or_list src_or_list params")


def transpose(dst: LocalTensor, src: LocalTensor, *form: Any, **named: Any) -> None:
    """Transpose a 16 x 16 tile of 16-bit values. Ending in (shared_tmp_buffer, params), it also turns NCHW and NHWC."""
    arguments = _TRANSPOSE_FORMS.bind("transpose", form, named)
    target, source = in_ub("transpose", "dst", dst), in_ub("transpose", "src", src)
    params = TransposeParamsExt()
    if arguments:
        in_ub("transpose", "shared_tmp_buffer", arguments["shared_tmp_buffer"])
        params = params_of("transpose", arguments["params"], TransposeParamsExt)
    kind = member(TransposeType, params.transpose_type, "transpose's transpose_type")
    sizes = params.n_size, params.c_size, params.h_size, params.w_size
    n, c, h, w = [whole_number(size, "a size in TransposeParamsExt", 0, UINT16_MAX) for size in sizes]
    shape = {
        TransposeType.TRANSPOSE_ND2ND_B16: (1, _SIDE, _SIDE),
        TransposeType.TRANSPOSE_NCHW2NHWC: (n, c, h * w),
        TransposeType.TRANSPOSE_NHWC2NCHW: (n, h * w, c),
    }.get(kind)
    if shape is None:
        raise NotModelled(f"transpose with {kind.name} is not modelled: only ND2ND_B16, NCHW2NHWC and NHWC2NCHW are")
    is_tile = kind is TransposeType.TRANSPOSE_ND2ND_B16
    (_TILES if is_tile else _REARRANGED).check("transpose", target.dtype, source.dtype)
    if is_tile and {h, w} - {0, _SIDE}:
        raise InvalidArgument(f"transpose with {kind.name} takes a 16 x 16 tile, not {h} x {w}")
    read, written = source.region(prod(shape)), target.region(prod(shape))
    if not is_tile:
        require_apart("transpose", written, read)
    run("transpose", lambda values: values.reshape(shape).swapaxes(1, 2), [read], written)


def trans_data_to_5hd(*form: Any, **named: Any) -> None:
    """Transpose 16 blocks in each repeat. The call is (dst, src, params).

    dst and src are each a list of 16 tensors, a list of 16 addresses, or a uint64 tensor that holds the addresses.
    """
    call = "trans_data_to_5hd"
    arguments = {name.partition("_")[0]: value for name, value in _5HD_FORMS.bind(call, form, named).items()}
    params = params_of(call, arguments["params"], TransDataTo5HDParams)
    if running_core().skips(call, V):
        return
    targets, sources = _blocks("dst", arguments["dst"]), _blocks("src", arguments["src"])
    dtype = targets[0].dtype
    if any(pointer.dtype is not dtype for pointer in targets + sources):
        raise WrongType(f"{call}'s 32 blocks must have one dtype")
    _REARRANGED.check(call, dtype)
    repeats = whole_number(params.repeat_times, f"{call}'s repeat_times", 0, UINT8_MAX)
    reads = _rows(sources, dtype, repeats, params.src_rep_stride, params.src_high_half)
    writes = _rows(targets, dtype, repeats, params.dst_rep_stride, params.dst_high_half)

    def action(*views: Array) -> None:
        tiles = np.stack(views[:_SIDE], axis=2).reshape(repeats, _SIDE, -1)
        for block, out in enumerate(views[_SIDE:]):
            out[...] = tiles[:, block]

    if repeats:
        running_core().issue(call, V, action, reads, writes, size=repeats * _SIDE * BLOCK)


def _blocks(role: str, blocks: Any) -> list[Pointer]:
    call = "trans_data_to_5hd"
    if isinstance(blocks, Tensor):
        table = typed(call, role, blocks, "uint64").region(_SIDE)
        blocks = running_core().issue(call, S, lambda addresses: addresses.tolist(), (table,), ())
    if not isinstance(blocks, list | tuple) or len(blocks) != _SIDE:
        raise InvalidArgument(f"{call}'s {role} must be a list of 16 tensors or addresses, or a uint64 tensor")
    return [in_ub(call, role, block) if isinstance(block, Tensor) else at_address(call, block) for block in blocks]


def _rows(blocks: list[Pointer], dtype: DataType, repeats: int, stride: Any, high_half: bool) -> tuple[Region, ...]:
    step = BLOCK * whole_number(stride, "a repeat stride of trans_data_to_5hd", 0, UINT16_MAX)
    skipped = step // dtype.itemsize if repeats == 1 else 0  # a quirk of the hardware: a lone repeat is the second
    if dtype.itemsize == 1 and high_half:
        skipped += _SIDE
    shape = repeats, min(BLOCK // dtype.itemsize, _SIDE)
    return tuple((block + skipped).strided(shape, (step, dtype.itemsize)) for block in blocks)
