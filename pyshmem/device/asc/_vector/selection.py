"""Comparing into bits, and choosing lanes by bits. The first lane has the least significant bit."""

from typing import Any

import numpy as np

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX, member, whole_number
from pyshmem.base.pipes import V
from pyshmem.device._values.enums import CMPMODE, GatherMaskMode, SelMode
from pyshmem.device._values.rounding import Array, wide
from pyshmem.device._values.scalars import scalar_type
from pyshmem.device._values.tensors import BLOCK, LocalTensor, Tensor
from pyshmem.device.asc._vector.elementwise import MASK_FORM, apply, operands_of, repeat_strides
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.device.asc._vector.lanes import (
    MASK_PLACEHOLDER,
    REPEAT,
    Lanes,
    MaskRegister,
    as_uint32,
    generation,
    is_whole_repeat,
    lanes_of,
    warn_on_vector_core,
    with_own_mask,
)
from pyshmem.device.asc._vector.layouts import Operand, strides_of
from pyshmem.device.asc._vector.mask_effects import COMPARE_INTO_TENSOR, SELECT, after_gather_mask
from pyshmem.device.asc._vector.operands import (
    INTEGERS,
    MOVABLE,
    Types,
    at_address,
    fetch,
    in_ub,
    run,
    scalar_of,
    typed,
)
from pyshmem.device.asc._vector.params import GatherMaskParams, params_of
from pyshmem.device.asc._vector.scratch import using_top_of_ub
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import int32, uint8, uint64
from pyshmem.memory.pointers import Pointer, Region

__all__ = [
    "compare",
    "compare_scalar",
    "get_cmp_mask",
    "set_cmp_mask",
    "select",
    "gather_mask",
    "get_gather_mask_remain_count",
]

_REGISTER_BYTES = 16
_SCRATCH_ELEMENTS = 32  # copies of the scalar, or of the bits' 32-bit address, on their way to the compare register
_RELATIONS = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: np.not_equal,
}
_COMPARED = Types("float16 float32 int32", a5=f"bfloat16 {INTEGERS}")
_SELECTED = Types("float16 float32", a5=f"bfloat16 {INTEGERS}")


class _Registers:
    comparison: Array | None = None
    kept = 0  # by the last gather_mask


def _comparison(call: str) -> Array:
    bits = running_core().state(_Registers).comparison
    if bits is None:
        raise InvalidState(
            f"{call} reads the compare register, which nothing has set",
            fix="call set_cmp_mask, or compare with no dst, first",
        )
    return bits


def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the compare register's 128 bits."""
    bits = _comparison("get_cmp_mask")
    run("get_cmp_mask", lambda: bits, (), in_ub("get_cmp_mask", "dst", dst, 16).view(uint8).region(_REGISTER_BYTES))


def set_cmp_mask(src: LocalTensor) -> None:
    """Load the compare register's 128 bits."""
    region = in_ub("set_cmp_mask", "src", src, 16).view(uint8).region(_REGISTER_BYTES)
    (running_core().state(_Registers).comparison,) = fetch("set_cmp_mask", region, is_all_used=False)


_COMPARE_FORMS = Forms(
    "dst src0 src1:tensor cmp_mode count",
    f"dst src0 src1:tensor cmp_mode {MASK_FORM}",
    "src0 src1 cmp_mode mask repeat_params is_set_mask=True",
)
_COMPARE_SCALAR_FORMS = Forms("count", MASK_FORM)


def compare(*form: Any, **named: Any) -> None:
    """Set a bit for each lane where `src0 <cmp_mode> src1`.

    The call is (dst, src0, src1, cmp_mode), ending in (count) or in (mask, repeat_times, repeat_params).
    With (src0, src1, cmp_mode, mask, repeat_params), one repeat goes to the compare register.
    """
    arguments = _COMPARE_FORMS.bind("compare", form, named)
    _compare("compare", arguments, src0=arguments["src0"], src1=arguments["src1"])


def compare_scalar(
    dst: LocalTensor, src0: LocalTensor, src1_scalar: Any, cmp_mode: CMPMODE, *form: Any, **named: Any
) -> None:
    """As `compare`, against a scalar. Its repeat_params are UnaryRepeatParams."""
    arguments = _COMPARE_SCALAR_FORMS.bind("compare_scalar", form, named)
    _compare("compare_scalar", arguments | {"dst": dst, "cmp_mode": cmp_mode}, src1_scalar, src=src0)


def _compare(call: str, form: Arguments, *scalar: Any, **sources: Any) -> None:
    pointers = [in_ub(call, role, tensor) for role, tensor in sources.items()]
    dtype, mode = pointers[0].dtype, member(CMPMODE, form["cmp_mode"], f"{call}'s cmp_mode")
    _COMPARED.check(call, dtype, *[pointer.dtype for pointer in pointers])
    width, is_on_910 = REPEAT // dtype.itemsize, generation() != "A5"
    if is_on_910 and dtype is int32 and mode is not CMPMODE.EQ:
        raise WrongType(f"{call} on {generation()} has only EQ for int32", fix="cast to float32 first")
    if not is_on_910 and call == "compare" and _has_own_mask_on_950(form):
        form = with_own_mask(call, form, width)
    # The instruction that fills the register obeys the mask.
    lanes = _whole_repeats(call, form, width) if is_on_910 and "dst" in form else lanes_of(call, form, width)
    if "dst" not in form and lanes.repeats > 1:  # whatever the count of counter mode is
        lanes = Lanes.full(width, 1)
    scalars = [wide(scalar_of(call, value, dtype)) for value in scalar]
    strides = repeat_strides(call, form, list(sources))
    reads = [Operand.of(pointer, lanes, steps).region() for pointer, steps in zip(pointers, strides, strict=True)]

    def bits(*values: Array) -> Array:
        truths = _RELATIONS[mode](*[wide(array) for array in values], *scalars)
        return np.packbits(lanes.spread(truths, False), bitorder="little")

    if "dst" in form:
        size = ceil_div(lanes.total, 8) if "count" in form else lanes.repeats * lanes.width // 8
        target = typed(call, "dst", form["dst"], INTEGERS).view(uint8).region(size)
        run(call, lambda *values: bits(*values)[:size], reads, target)
    else:
        registers, register = running_core().state(_Registers), np.zeros(_REGISTER_BYTES, np.uint8)
        if is_on_910 and registers.comparison is not None:  # the bits of masked lanes stay
            register[:] = registers.comparison
        registers.comparison, used = register, register[: lanes.repeats * lanes.width // 8]
        kept = used & ~np.packbits(lanes.active, bitorder="little")

        def fill(*values: Array) -> None:
            used[:] = kept | bits(*values)

        running_core().issue(call, V, fill, tuple(reads), ())


def _has_own_mask_on_950(form: Arguments) -> bool:
    """On the way to a tensor, only a bit mask in normal mode goes through the mask register."""
    if "dst" not in form or "mask" not in form:
        return False
    return running_core().state(MaskRegister).counting or not isinstance(form["mask"], list | tuple)


def _whole_repeats(call: str, form: Arguments, width: int) -> Lanes:
    """The lanes of a comparison that neither reads nor writes the mask register."""
    mask, count = form.get("mask"), 0
    is_bits, is_number = isinstance(mask, list | tuple), isinstance(mask, int | np.integer)
    is_idle = not form.get("is_set_mask", True) or is_whole_repeat(call, mask, width)
    if not is_idle and (is_bits or is_number):  # the library reads no mask, so none is out of range
        number = int(form["mask"][0] if is_bits else form["mask"]) & UINT64_MAX
        if running_core().state(MaskRegister).counting:
            count, is_idle = number, True
        else:
            is_idle = is_number and number > width
    if is_idle:
        form = form | {"mask": MASK_PLACEHOLDER, "is_set_mask": True}
    lanes = lanes_of(call, form, width, COMPARE_INTO_TENSOR)
    whole = Lanes.full(width, int(form.get("repeat_times", lanes.repeats)))
    if "count" in form and lanes.total != whole.total:
        raise InvalidArgument(
            f"{call}'s count must cover a multiple of {REPEAT} bytes, but it is {lanes.total}",
            fix=f"round it up to {whole.total}, in buffers that are large enough",
        )
    if (asked := count or lanes.total) not in (0, whole.total):
        message = f"{call} ignores its mask on {generation()}, and compares every lane of its repeats"
        warn_on_vector_core("ignored-mask", f"{message}: {whole.total} elements, not {asked}")
    return whole


_SELECT_FORMS = Forms(
    "src0 src1 repeat_times repeat_params:struct sel_mode",
    "sel_mask src0 src1 sel_mode count",
    f"sel_mask src0 src1 sel_mode {MASK_FORM}",
    "sel_mask src0 repeat_times repeat_params",
)


def select(dst: LocalTensor, *form: Any, **named: Any) -> None:
    """dst = src0 where the lane's bit is 1, and src1, a tensor or a scalar, where it is 0.

    The call is (dst, sel_mask, src0, src1, sel_mode), ending in (count) or in (mask, repeat_times, repeat_params).
    Two forms use the mask register. The compare register holds the scalar for (dst, sel_mask, src0, repeat_times,
    repeat_params), and the bits or their address for (dst, src0, src1, repeat_times, repeat_params, sel_mode).
    """
    arguments = _SELECT_FORMS.bind("select", form, named)
    mode = member(SelMode, arguments.get("sel_mode", SelMode.VSEL_TENSOR_SCALAR_MODE), "select's sel_mode")
    has_scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
    if has_scalar == isinstance(arguments.get("src1"), Tensor):
        raise WrongType(f"select's src1 must be a {'scalar' if has_scalar else 'tensor'} in {mode.name}")
    tensors = {"dst": dst} | {role: arguments[role] for role in (["src0"] if has_scalar else ["src0", "src1"])}
    pointers = {role: in_ub("select", role, tensor) for role, tensor in tensors.items()}
    _SELECTED.check("select", *[pointer.dtype for pointer in pointers.values()])
    uses_scratch = mode is not SelMode.VSEL_CMPMASK_SPR and "sel_mask" in arguments and "src1" in arguments
    if "mask" in arguments:
        if uses_scratch and running_core().state(MaskRegister).counting and generation() != "A5":
            message = f"on {generation()}, this select writes past the end of UB, because the core is in counter mode"
            warn_on_vector_core("counter-mode", message)
        arguments = with_own_mask("select", arguments, REPEAT // dst.dtype.itemsize)
    elif "count" not in arguments:
        arguments["is_set_mask"] = False
    target, *sources = operands_of("select", arguments, SELECT, **pointers)
    scalars = []
    if has_scalar and "src1" in arguments:
        scalars = [scalar_of("select", arguments["src1"], dst.dtype)]
    elif has_scalar:
        scalars = [_comparison("select").view(dst.dtype.dtype)[0]]

    repeat, places = np.nonzero(target.layout.lanes.active)
    if mode is not SelMode.VSEL_CMPMASK_SPR:
        places = places + repeat * target.layout.lanes.width
    scratch_bytes = uses_scratch * _SCRATCH_ELEMENTS * (dst.dtype.itemsize if has_scalar else 4)
    bit_regions = _selection_bits(arguments, mode, int(places.max(initial=0)) // 8 + 1)

    def chosen(*values: Array) -> Array:
        packed = values[-1] if bit_regions else _comparison("select")
        return np.where(np.unpackbits(packed, bitorder="little")[places], *values[: len(sources)], *scalars)

    with using_top_of_ub("select", scratch_bytes, target):
        apply("select", chosen, target, *sources, extra=bit_regions)


def _selection_bits(form: Arguments, mode: SelMode, nbytes: int) -> list[Region]:
    if "sel_mask" in form:
        return [typed("select", "sel_mask", form["sel_mask"], INTEGERS).view(uint8).region(nbytes)]
    if mode is SelMode.VSEL_CMPMASK_SPR or running_core().skips("select", V):
        return []
    return [at_address("select", int(_comparison("select").view(np.uint32)[0])).view(uint8).region(nbytes)]


_PATTERNS = {1: 0x55, 2: 0xAA, 3: 0x11, 4: 0x22, 5: 0x44, 6: 0x88, 7: 0xFF}


def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor | int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> int:
    """Pack the lanes whose bit is 1 into dst, and return their number.

    Patterns 1 and 2 keep one lane of every two, 3 to 6 one of every four, and 7 all. With `reduce_mode`, a repeat has
    `mask` lanes.
    """
    call = "gather_mask"
    target, source = in_ub(call, "dst", dst), in_ub(call, "src0", src0)
    MOVABLE.check(call, target.dtype, source.dtype)
    member(GatherMaskMode, gather_mask_mode, "gather_mask's gather_mask_mode")
    params = params_of(call, params, GatherMaskParams)
    width = REPEAT // source.dtype.itemsize
    mask = whole_number(mask, "gather_mask's mask", 1, UINT32_MAX) if reduce_mode else as_uint32(mask)
    repeats = whole_number(params.repeat_times, "gather_mask's repeat_times", 0, UINT16_MAX)
    lanes = Lanes.full(mask if reduce_mode else width, repeats)
    strides = strides_of(call, params, "src0_block_stride", "src0_repeat_stride", UINT8_MAX, UINT16_MAX)
    kept = Operand.of(source, lanes, strides).layout.indices[_pattern(src1_pattern, source, lanes, params).ravel()]
    after_gather_mask(mask, 0 if isinstance(src1_pattern, Tensor) else _PATTERNS[int(src1_pattern)], width)
    run(call, lambda values: values, [source.indexed(kept)], target.region(kept.size))
    running_core().state(_Registers).kept = kept.size
    return get_gather_mask_remain_count()


def _pattern(pattern: Any, source: Pointer, lanes: Lanes, params: GatherMaskParams) -> Array:
    shape = lanes.repeats, ceil_div(lanes.width, 8)
    if isinstance(pattern, Tensor):
        bits = typed("gather_mask", "src1_pattern", pattern, f"uint{8 * source.dtype.itemsize}").view(uint8)
        stride = whole_number(params.src1_repeat_stride, "gather_mask's src1_repeat_stride", 0, UINT8_MAX)
        packed = fetch("gather_mask", bits.strided(shape, (stride * BLOCK, 1)))[0].reshape(shape)
    else:
        packed = np.full(shape, _PATTERNS[whole_number(pattern, "gather_mask's src1_pattern", 1, 7)], np.uint8)
    return np.unpackbits(packed, axis=1, count=lanes.width, bitorder="little").view(np.bool_)


def get_gather_mask_remain_count() -> int:
    """How many elements the last gather_mask kept."""
    kept: int = scalar_type(uint64)(running_core().state(_Registers).kept)
    return kept
