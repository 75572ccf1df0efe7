"""The instructions that leave the mask register otherwise than `MaskEffect()` does.

On an A2 or A3 the library builds many of them from several instructions, and the last of those leaves its mask.
"""

from pyshmem.base.alignment import ceil_div
from pyshmem.device.asc._vector.lanes import ALL_LANES, MaskEffect, MaskRegister, MaskUse, generation
from pyshmem.machine.core import running_core

_EVEN_LANES = ALL_LANES // 3


def _first(count: int) -> int:
    return (1 << count) - 1


def _untouched(register: MaskRegister, use: MaskUse) -> None:
    pass


def _any_mask_in_normal_mode(register: MaskRegister, use: MaskUse) -> None:
    if use.mask is not None and not register.counting:
        register.value = use.mask


def _bit_mask_in_any_mode(register: MaskRegister, use: MaskUse) -> None:
    if use.mask is not None and use.is_bitwise:
        register.value = use.mask


def _mask_in_normal_mode(register: MaskRegister, use: MaskUse) -> None:
    register.counting, register.value = False, ALL_LANES if use.mask is None else use.mask


def _last_repeat(register: MaskRegister, use: MaskUse) -> None:
    if use.mask is not None:
        register.value = use.mask
    elif use.lanes.total:
        register.value = use.lanes.last_bits


def _last_addition(register: MaskRegister, use: MaskUse) -> None:
    """Scalar stores make a bit mask's first repeat, or else the first block. Each later one adds to the one before."""
    lanes, block = use.lanes, use.lanes.width // 8
    if lanes.repeats > 1:
        _last_repeat(register, use)
    elif not use.is_bitwise and (lanes.total > block or (use.mask is not None and lanes.total % block)):
        register.value = _first(lanes.total % block or block)


def _last_sum(register: MaskRegister, use: MaskUse) -> None:
    """The mask form adds its repeats' sums in counter mode, and any results of that in normal mode."""
    lanes = use.lanes
    if "count" in use.form or not lanes.total:
        if lanes.total and use.form.get("is_set_mask", True):
            register.reset()
    elif (repeats := int(use.form["repeat_times"])) > 1:
        left = ceil_div(repeats, lanes.width)
        register.counting, register.value = False, _first(left) if left > 1 else repeats
    else:
        _last_repeat(register, use)


def _last_round(register: MaskRegister, use: MaskUse) -> None:
    """Later rounds look at the values among (value, index) pairs. A count's tail meets the rest in two lanes."""
    lanes, pairs_in_repeat = use.lanes, use.lanes.width // 2
    if not lanes.total:
        return
    if lanes.repeats == 1:
        _last_repeat(register, use)
    elif "count" in use.form and lanes.total % lanes.width:
        register.value = _first(2)
    else:
        pairs = ceil_div(lanes.repeats, pairs_in_repeat)
        if use.form["cal_index"]:
            pairs = pairs if pairs > 1 else lanes.repeats
        elif pairs > pairs_in_repeat:
            pairs = ceil_div(pairs, pairs_in_repeat)
        register.value = _EVEN_LANES & _first(2 * pairs)


WITH_SCALAR = MaskEffect(count_has_switch=True)
GATHER = MaskEffect(_last_repeat, _any_mask_in_normal_mode)
SELECT = PARTIAL_REDUCTION = MaskEffect(on_950=_bit_mask_in_any_mode)
COMPARE_INTO_TENSOR = MaskEffect(_untouched)
INDEX = MaskEffect(_last_addition)
SUM = MaskEffect(_last_sum, count_has_switch=True)
EXTREME = MaskEffect(_last_round)
DEQUANTISED_SUM = MaskEffect(_mask_in_normal_mode)
INTERPOLATION = MaskEffect(_mask_in_normal_mode, _bit_mask_in_any_mode, has_counter_mode=False)


# These take no mask form.


def after_whole_blocks() -> None:
    """brcb and gatherb turn every lane on, and keep the mode."""
    if generation() != "A5":
        running_core().state(MaskRegister).value = ALL_LANES


def after_extract() -> None:
    """A 910 extracts with gather_mask, and gives it a mask of 0."""
    if generation() != "A5":
        register = running_core().state(MaskRegister)
        register.counting, register.value = False, 0


def after_gather_mask(count: int, pattern_byte: int, width: int) -> None:
    """A 910 leaves the call's `mask` as the register's bits. A 950 leaves a built-in pattern that skips lanes."""
    register = running_core().state(MaskRegister)
    if generation() != "A5":
        register.counting, register.value = False, count
    elif 0 < pattern_byte < 0xFF and width <= 128:
        register.value = pattern_byte * (_first(max(width, 64)) // 0xFF)
