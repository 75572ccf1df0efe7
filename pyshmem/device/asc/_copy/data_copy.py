# Compiled: a kernel copies every tile in and out.
"""`data_copy`, which moves whole 32-byte blocks, and `data_copy_pad`, which moves any number of elements."""

from functools import partial
from typing import Any, Final, final

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT16_MAX, UINT32_MAX, Whole, member, whole_number
from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, OWNER_OF, VECTOR, PipeID, V
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import require_950
from pyshmem.device._lane_loops import RaggedLoad
from pyshmem.device._values.enums import PaddingMode
from pyshmem.device._values.positions import MEMORY_AT, TPosition
from pyshmem.device._values.tensors import BLOCK, AnyTensor, Tensor, as_element
from pyshmem.device.asc._copy.params import (
    MOST_BLOCKS,
    DataCopyEnhancedParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
)
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action
from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import Pointer, Region, copy, is_local
from pyshmem.memory.spaces import POISON

__all__ = ["data_copy", "data_copy_pad", "set_pad_value"]
__tracebackhide__ = True

_BIAS_BLOCK_BEFORE_A5: Final = 64  # bytes
_SCALING_BLOCK: Final = 128
_NORMAL = PaddingMode.Normal
_WIDEST_GAP_OF_A5 = 2**40 - 1
_PARAMS_KEYWORDS = ("repeat_params", "intri_params", "params", "slice_list1")
_FORMS = "a count, DataCopyParams, two lists of SliceInfo, Nd2NzParams, Nz2NdParamsFull or DataCopyCO12DstParams"
_PAD_PARAMS = DataCopyPadParams, DataCopyPadExtParams
_RAGGED_LOAD, _NO_PADDING = RaggedLoad(), DataCopyPadParams()
_FIELDS = ("block_count", "block_len", "src_stride", "dst_stride")
# For data_copy_pad: the longest block, the widest gap, and what errors call each field.
_LIMITS: dict[type, Any] = {
    kind: (longest, widest, *[f"{kind.__name__}.{field}" for field in _FIELDS])
    for kind, longest, widest in [(DataCopyParams, UINT16_MAX, UINT16_MAX), (DataCopyExtParams, 2**21 - 1, UINT32_MAX)]
}

# The pipes of the copies other than those between global memory and UB, by the memories that they go from and to.
_EVERY_CHIP = {("UB", "UB"): V, ("GM", "L1"): MTE2, ("L1", "BIAS"): MTE1, ("L1", "SCALING"): FIX}
_BEFORE_A5 = _EVERY_CHIP | {("L1", "GM"): MTE3}
_A5 = _EVERY_CHIP | {("UB", "L1"): MTE3, ("L1", "UB"): MTE1}
_ADVICE = {
    ("GM", "GM"): "copy to a LocalTensor, and from there",
    **{(source, target): "use load_data" for source in ("GM", "L1") for target in ("L0A", "L0B")},
    **{("L0C", target): "use fixpipe" for target in ("GM", "L1", "UB")},
}


@final
class _CopyRoute:
    """The two ends of a copy, which are aligned, of one dtype, and joined by a pipe."""

    call: str
    core: Core
    pipe: PipeID
    source: Pointer
    target: Pointer
    origin: str
    destination: str

    def _issue(self, source: Region, target: Region, action: Action) -> None:
        if not is_local(self.target.allocation) and self.core.physical.is_cube != (self.origin == "UB"):
            mode = self.core.state_if_used(AtomicMode)
            if mode is not None:
                action = mode.store_action(self.call, target.dtype)
        self.core.issue(self.call, self.pipe, action, (source,), (target,))

    def _joins_ub_and_gm(self) -> bool:
        if is_local(self.source.allocation):
            return self.origin == "UB" and not is_local(self.target.allocation)
        return self.destination == "UB"

    def _is_on_a5(self) -> bool:
        return self.core.launch.chip.generation == "A5"

    def _block(self) -> int:
        """The bytes that `data_copy` moves as one."""
        if self.pipe is FIX:
            return _SCALING_BLOCK
        if self.pipe is MTE1 and self.destination == "BIAS" and not self._is_on_a5():
            return _BIAS_BLOCK_BEFORE_A5
        return BLOCK

    def _check_pairs(self, blocks: int) -> None:
        if self.destination == "BIAS" and blocks % 2 and self.source.dtype.itemsize == 4 and self._is_on_a5():
            message = f"data_copy moves {blocks} blocks of {self.source.dtype} to the bias table, but a 950 needs pairs"
            warn_hardware(self.core.pe, "partial-block", message)


def _route(call: str, dst: Any, src: Any) -> _CopyRoute:
    route: _CopyRoute = _CopyRoute.__new__(_CopyRoute)
    core: Core = running_core()
    source: Pointer = _start_of(call, "src", src)
    origin: str = _aligned_memory(call, source)
    target: Pointer = _start_of(call, "dst", dst)
    destination: str = _aligned_memory(call, target)
    pipe = _pipe(call, core, origin, destination)
    if source.dtype is not target.dtype and not (
        destination == "BIAS" and source.dtype.name in ("float16", "bfloat16") and target.dtype.name == "float32"
    ):
        raise WrongType(
            f"{call} cannot convert {source.dtype} to {target.dtype}, from {source.allocation} to {target.allocation}",
            fix="give both one dtype. To convert values, use astype on the host or cast in UB; "
            "to keep the bytes, use a pointer's view(dtype) or a local tensor's reinterpret_cast",
        )
    stays_local: bool = is_local(source.allocation) and is_local(target.allocation)
    if stays_local and OWNER_OF[origin] == core.kind != OWNER_OF[destination]:
        target = core.in_neighbour(target)
    route.call, route.core, route.pipe, route.source, route.target = call, core, pipe, source, target
    route.origin, route.destination = origin, destination
    return route


def _pipe(call: str, core: Core, origin: str, destination: str) -> PipeID:
    if origin == "GM" and destination == "UB":
        return MTE2
    if origin == "UB" and destination == "GM":
        return MTE3
    chip, memories = core.launch.chip, (origin, destination)
    pipe = (_A5 if chip.generation == "A5" else _BEFORE_A5).get(memories)
    if pipe is None:
        if memories == ("UB", "L1"):
            raise NotModelled(
                f"{call} from UB to L1 on the {chip.name}, which relays it through a Matmul object's workspace",
                fix="copy to global memory, and from there to L1 on the cube core",
            )
        raise InvalidArgument(
            f"{call} has no route from {origin} to {destination} on the {chip.name}",
            fix=_ADVICE.get(memories, "go through global memory"),
        )
    return pipe


def _start_of(call: str, role: str, given: Any) -> Pointer:
    if not isinstance(given, Tensor):
        fix = "wrap it: t = asc.GlobalTensor(); t.set_global_buffer(address)" if isinstance(given, Pointer) else ""
        raise WrongType(f"{call}'s {role} must be a tensor, not {type(given).__name__}", fix=fix)
    tensor: Tensor = given
    pointer: Pointer = tensor._start if tensor._start is not None else tensor.as_pointer()
    itemsize: int = pointer.dtype.itemsize
    if itemsize > BLOCK or itemsize & itemsize - 1:
        raise WrongType(f"{call} cannot move {pointer.dtype}, as a 32-byte block does not hold whole elements of it")
    return pointer


def _aligned_memory(call: str, pointer: Pointer) -> str:
    if not is_local(pointer.allocation):
        return "GM"
    require_aligned(call, pointer)
    return pointer.allocation.space


def _size(value: Any, what: str, most: int) -> int:
    """A count or a stride. It is compared in C if it can be."""
    try:
        size: int = value if isinstance(value, int) else -1
    except OverflowError:
        size = -1
    return size if 0 <= size <= most else whole_number(value, what, 0, most)


def _rows(start: Pointer, count: int, length: int, pitch: int) -> Region:
    """`count` rows of `length` elements, `pitch` bytes from start to start."""
    return start.region(length) if count == 1 else start.strided((count, length), (pitch, start.dtype.itemsize))


def data_copy(dst: AnyTensor, src: AnyTensor, count: Any = None, *more: Any, **named: Any) -> None:
    """Copy with no change of dtype. After the tensors comes one of:

    - `count`, in elements, which is rounded down to whole blocks;
    - `repeat_params`, a DataCopyParams, perhaps with `enhanced_params`;
    - `slice_list1`, `slice_list2` and `dim_value`: the slices of `dst` and `src`;
    - `intri_params`, to change between the ND and NZ layouts or to leave L0C.
    """
    if more or named or not isinstance(count, int):
        _copy_by_form(dst, src, count, more, named)
    else:
        _copy_count(_route("data_copy", dst, src), count)


def _copy_by_form(dst: Any, src: Any, form: Any, more: tuple[Any, ...], named: dict[str, Any]) -> None:
    for keyword in _PARAMS_KEYWORDS:
        if form is None:
            form = named.pop(keyword, None)
    if isinstance(form, list | tuple):
        _copy_slices(dst, src, form, more, named)
        return
    others = [*more, *named.values()]
    if isinstance(form, DataCopyParams) and named.keys() <= {"enhanced_params"}:
        others = others[1:] if others and isinstance(others[0], DataCopyEnhancedParams) else others
    if others or not (isinstance(form, DataCopyParams) or hasattr(form, "run_copy") or hasattr(form, "__index__")):
        given = [repr(value) for value in (form, *more) if value is not None] + [f"{name}=..." for name in named]
        raise WrongType(f"data_copy takes {_FORMS}, but is given {', '.join(given) or 'none'}")
    if isinstance(form, DataCopyParams):
        _copy_blocks(_route("data_copy", dst, src), form)
    elif hasattr(form, "run_copy"):  # the params of the cube core's layouts bring their own copies
        form.run_copy(dst, src)
    else:
        _copy_count(_route("data_copy", dst, src), form)


def _copy_slices(dst: Any, src: Any, slices: Any, more: tuple[Any, ...], named: dict[str, Any]) -> None:
    from pyshmem.device.asc._copy.sliced import runs_of_slices

    route: _CopyRoute = _route("data_copy", dst, src)
    if not route._joins_ub_and_gm():
        raise InvalidArgument("data_copy moves slices only between global memory and UB")
    for reads, writes in runs_of_slices(dst, src, slices, *more, **named):
        route._issue(reads, writes, copy)


def _copy_count(route: _CopyRoute, given: Whole) -> None:
    count: int = _size(given, "data_copy's count", UINT32_MAX)
    dtype: DataType = route.source.dtype
    moved: int = count
    block: int = route._block()
    if count * dtype.itemsize % block:
        moved -= count % (block // dtype.itemsize)
        message = f"data_copy of {count} {dtype} elements copies only {moved}, as it moves whole {block}-byte blocks"
        warn_hardware(route.core.pe, "partial-block", message)
    elif route.pipe is MTE1:
        route._check_pairs(count * dtype.itemsize // block)
    if moved:
        route._issue(route.source.region(moved), route.target.region(moved), copy)


def _copy_blocks(route: _CopyRoute, params: DataCopyParams) -> None:
    count = whole_number(params.block_count, "DataCopyParams.block_count", 0, MOST_BLOCKS)
    units = whole_number(params.block_len, "DataCopyParams.block_len", 0, UINT16_MAX)
    source_gap = whole_number(params.src_stride, "DataCopyParams.src_stride", 0, UINT16_MAX)
    target_gap = whole_number(params.dst_stride, "DataCopyParams.dst_stride", 0, UINT16_MAX)
    if count and units:
        source, target = route.source, route.target
        unit = route._block()
        route._check_pairs(units)
        length = units * unit // source.dtype.itemsize
        if count == 1 or source_gap == target_gap == 0:
            route._issue(source.region(count * length), target.region(count * length), copy)
        else:
            route._issue(
                _rows(source, count, length, units * unit + source_gap * BLOCK),
                _rows(target, count, length, length * target.dtype.itemsize + target_gap * unit),
                copy,
            )


@final
class _PadRegister:
    value: Any


def set_pad_value(padding_value: Any, pos: TPosition = TPosition.MAX) -> None:
    """The padding of later copies whose `is_pad` is false."""
    if member(TPosition, pos, "set_pad_value's pos") is not TPosition.MAX and MEMORY_AT.get(pos) != "UB":
        raise InvalidArgument(f"set_pad_value's pos must be in UB, but it is {pos!r}")
    as_element(padding_value, DataType.of(np.float64), "set_pad_value's padding_value")
    running_core().state(_PadRegister).value = padding_value


def data_copy_pad(
    dst: AnyTensor,
    src: AnyTensor,
    data_copy_params: Any,
    pad_params: Any = None,
    nd2nz_params: Any = None,
    mode: Any = PaddingMode.Normal,
) -> None:
    """Copy blocks of `block_len` bytes. In local memory each block, with its padding, fills whole 32-byte units.

    With the 950's `PaddingMode.Compact`, the blocks lie there with no gaps, and only the last one is padded.
    """
    if nd2nz_params is not None or hasattr(pad_params, "run_copy"):
        raise NotModelled(
            "data_copy_pad from UB to L1, which hardware relays through a Matmul object's workspace",
            fix="copy to global memory, then use data_copy with Nd2NzParams on the cube core",
        )
    route: _CopyRoute = _route("data_copy_pad", dst, src)
    is_on_a5: bool = route._is_on_a5()
    is_load: bool = not is_local(route.source.allocation)
    if not (route._joins_ub_and_gm() or (is_load and is_on_a5)):
        chip = route.core.launch.chip
        message = f"data_copy_pad has no route from {route.origin} to {route.destination} on the {chip.name}"
        raise InvalidArgument(message, fix="use data_copy")
    is_compact: bool = mode is not _NORMAL and member(PaddingMode, mode, "data_copy_pad's mode") is not _NORMAL
    if is_compact:
        require_950(route.core, "data_copy_pad with PaddingMode.Compact")
    params, dtype = data_copy_params, route.source.dtype
    limits: dict[type, Any] = _LIMITS
    its_limits = limits.get(type(params))
    if its_limits is None:
        raise WrongType(f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {params!r}")
    longest, widest, block_count, block_len, src_stride, dst_stride = its_limits
    nbytes: int = _size(params.block_len, block_len, longest)
    if nbytes % dtype.itemsize:
        raise InvalidArgument(
            f"data_copy_pad's block_len counts bytes, and {nbytes} is not a whole number of {dtype} elements",
            fix="multiply the number of elements by dtype.sizeof()",
        )
    count: int = _size(params.block_count, block_count, UINT16_MAX if is_on_a5 else MOST_BLOCKS)
    if count > MOST_BLOCKS:  # the vendor documents the same limit for a 950, but does not check it there
        message = f"data_copy_pad has {count} blocks, but hardware's copy takes {MOST_BLOCKS}"
        warn_hardware(route.core.pe, "too-many-rows", message)
    source_gap: int
    if is_load and is_on_a5 and type(params) is DataCopyExtParams:
        source_gap = whole_number(params.src_stride, src_stride, -nbytes, _WIDEST_GAP_OF_A5)  # its blocks may overlap
    else:
        source_gap = _size(params.src_stride, src_stride, widest)
    target_gap: int = _size(params.dst_stride, dst_stride, widest)
    if is_load:
        padding = _NO_PADDING if pad_params is None else _checked_padding(pad_params, dtype)
        if is_compact:
            _load_compact(route, count, nbytes, source_gap, padding)
        else:
            _load_padded(route, count, nbytes, source_gap, target_gap, padding)
    elif pad_params is not None:
        raise WrongType("data_copy_pad takes no pad_params on the way to global memory, where it writes no padding")
    elif count and nbytes:
        length: int = nbytes // dtype.itemsize
        pitch: int = nbytes if is_compact else nbytes + -nbytes % BLOCK + source_gap * BLOCK
        if count > 1 and pitch != nbytes and not source_gap:
            _check_packed_rows(route, src, count, nbytes)
        route._issue(
            _rows(route.source, count, length, pitch), _rows(route.target, count, length, nbytes + target_gap), copy
        )


def _check_packed_rows(route: _CopyRoute, tensor: Tensor, count: int, nbytes: int) -> None:
    """The rows are packed if the tensor, or the core's last write to UB, holds exactly their bytes."""
    source: Pointer = route.source
    last: Region | None = route.core.last_local_write
    is_packed: bool = tensor.size is not None and tensor.size * source.dtype.itemsize == count * nbytes
    if last is not None and last.allocation.offset + last.low == source.allocation.offset + source.offset:
        is_packed = is_packed or (last.high - last.low == count * nbytes and last.allocation.space == "UB")
    if is_packed and route.core.physical.kind == VECTOR:
        message = (
            f"data_copy_pad takes {count} rows of {nbytes} bytes from UB, {nbytes + -nbytes % BLOCK} bytes apart, "
            f"but the data in {source.allocation} is {count * nbytes} bytes with no gaps"
        )
        warn_hardware(route.core.pe, "rows-in-ub", message)


def _checked_padding(params: Any, dtype: DataType) -> Any:
    if not isinstance(params, _PAD_PARAMS):
        raise WrongType(f"data_copy_pad takes DataCopyPadExtParams or DataCopyPadParams, not {params!r}")
    wanted = dtype if isinstance(params, DataCopyPadParams) else params.dtype
    if wanted is not dtype and DataType.of(wanted) is not dtype:
        raise WrongType(f"data_copy_pad copies {dtype}, but its pad_params are for {DataType.of(wanted)}")
    return params


def _load_padded(route: _CopyRoute, count: int, nbytes: int, source_gap: int, target_gap: int, params: Any) -> None:
    dtype: DataType = route.source.dtype
    left: int = _padding(params.left_padding, "left", dtype)
    right: int = _padding(params.right_padding, "right", dtype)
    value = _pad_value(params, dtype) if left or right or params.is_pad else None
    row: int = nbytes + (left + right) * dtype.itemsize
    row += -row % BLOCK
    action: Action = copy
    if left or right:
        action = partial(_pad_rows, left, value)
    elif row != nbytes and route.destination == "L1":  # the library always asks for a constant there
        action = partial(_pad_rows, 0, _pad_value(params, dtype))
    elif row != nbytes:
        action = _RAGGED_LOAD if count == 1 else _repeat_first
    if count and nbytes:
        reads = _rows(route.source, count, nbytes // dtype.itemsize, nbytes + source_gap)
        route._issue(reads, _rows(route.target, count, row // dtype.itemsize, row + target_gap * BLOCK), action)


def _load_compact(route: _CopyRoute, count: int, nbytes: int, source_gap: int, params: Any) -> None:
    dtype: DataType = route.source.dtype
    total: int = count * nbytes
    action = partial(_pad_end, _pad_value(params, dtype))
    if total:
        reads = _rows(route.source, count, nbytes // dtype.itemsize, nbytes + source_gap)
        route._issue(reads, route.target.region((total + -total % BLOCK) // dtype.itemsize), action)


def _padding(elements: Any, side: str, dtype: DataType) -> int:
    if isinstance(elements, int) and not elements:
        return 0
    return whole_number(elements, f"{side}_padding, in {dtype} elements,", 0, BLOCK // dtype.itemsize)


def _pad_value(params: Any, dtype: DataType) -> Any:
    value = params.padding_value if params.is_pad else running_core().state(_PadRegister).value
    if value is None:
        return np.full(dtype.itemsize, POISON, np.uint8).view(dtype.dtype)
    element = as_element(value, dtype, "padding_value")
    if dtype.itemsize == 8 and value != 0:
        raise InvalidArgument(f"data_copy_pad can pad {dtype} only with 0, not {value}")
    return element


def _pad_rows(left: int, value: Any, blocks: NDArray[Any], padded: NDArray[Any]) -> None:
    end = left + blocks.shape[-1]
    padded[..., left:end] = blocks
    padded[..., :left] = padded[..., end:] = value


def _pad_end(value: Any, blocks: NDArray[Any], padded: NDArray[Any]) -> None:
    _pad_rows(0, value, blocks.reshape(-1), padded)


def _repeat_first(blocks: NDArray[Any], padded: NDArray[Any]) -> None:
    """With no padding, each row's first element fills the rest of its last block."""
    _pad_rows(0, blocks[:, :1], blocks, padded)
