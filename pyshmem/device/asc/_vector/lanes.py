"""Which lanes an instruction works on, and the mask register that chooses them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import UINT8_MAX, UINT32_MAX, UINT64_MAX, member, whole_number
from pyshmem.device._values.enums import MaskMode
from pyshmem.device.asc._vector.forms import Arguments, Forms
from pyshmem.errors import InvalidArgument, InvalidState, OutOfBounds
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import DataType

__all__ = ["set_vector_mask", "set_mask_count", "set_mask_norm", "reset_mask", "MASK_PLACEHOLDER"]

REPEAT = 256  # bytes
MASK_PLACEHOLDER = 0
ALL_LANES = (1 << 128) - 1
MOST_LANES = 1 << 23  # far more than UB holds; refusing them early keeps index tables small


class Lanes(NamedTuple):
    """`repeats` rows of `width` lanes. Each row has the lanes of `bits`, but the last has those of `last_bits`."""

    width: int
    repeats: int
    bits: int
    last_bits: int

    @staticmethod
    def first(count: int, width: int) -> Lanes:
        _require_few(count)
        repeats = -(-count // width)
        return Lanes(width, repeats, (1 << width) - 1, (1 << count - (repeats - 1) * width) - 1)

    @staticmethod
    def full(width: int, repeats: int) -> Lanes:
        _require_few(width * max(repeats, 1))
        return Lanes(width, repeats, (1 << width) - 1, (1 << width) - 1)

    @property
    def total(self) -> int:
        return self.repeats and (self.repeats - 1) * self.bits.bit_count() + self.last_bits.bit_count()

    @property
    def active(self) -> NDArray[np.bool_]:
        return _active(self)

    def spread(self, values: NDArray[Any], filler: Any) -> NDArray[Any]:
        """The active lanes' values in their rows, with `filler` in the other lanes."""
        if values.size == self.repeats * self.width:
            return values.reshape(self.repeats, self.width)
        rows = np.full((self.repeats, self.width), filler, values.dtype)
        rows[self.active] = values.ravel()
        return rows

    def grouped(self, size: int) -> Lanes:
        """One lane for every `size` of these, active if any of them is."""

        def merged(bits: int) -> int:
            return sum(1 << group for group in range(self.width // size) if bits >> group * size & (1 << size) - 1)

        return Lanes(self.width // size, self.repeats, merged(self.bits), merged(self.last_bits))


def too_many_lanes(count: int) -> OutOfBounds:
    return OutOfBounds(
        f"a vector instruction on {count} elements needs far more memory than UB has", fix="work in tiles"
    )


def _require_few(count: int) -> None:
    if count > MOST_LANES:
        raise too_many_lanes(count)


@lru_cache(maxsize=256)
def _active(lanes: Lanes) -> NDArray[np.bool_]:
    def row(bits: int) -> NDArray[np.uint8]:
        packed = np.frombuffer(bits.to_bytes(ceil_div(lanes.width, 8), "little"), np.uint8)
        return np.unpackbits(packed, count=lanes.width, bitorder="little")

    active = np.empty((lanes.repeats, lanes.width), np.bool_)
    active[:-1], active[-1:] = row(lanes.bits), row(lanes.last_bits)
    return active


def generation() -> str:
    return running_core().launch.chip.generation


class MaskRegister:
    """A core's mask: a bit for each lane of a repeat or, in counter mode, the number of lanes in all."""

    __slots__ = ("counting", "counting_site", "set_value", "value", "value_site", "whole_repeat")

    def reset(self) -> None:
        """As at a kernel's start."""
        self.counting, self.value, self.set_value = False, ALL_LANES, ALL_LANES

    def follow_count_form(self) -> None:
        """On an A2 or A3 most count forms work through this register, and reset it. On a 950 they do not use it."""
        if generation() != "A5":
            self.reset()

    def __init__(self) -> None:
        self.counting, self.value = False, ALL_LANES
        self.counting_site: Site | None = None
        self.value_site: Site | None = None
        self.set_value = ALL_LANES  # by set_vector_mask. Calls that take a mask leave theirs behind on hardware too
        self.whole_repeat = ALL_LANES  # of the type that set_vector_mask was given

    def require_default(self) -> None:
        core = running_core()
        if core.physical.is_cube:  # it has no vector unit
            return
        if self.counting:
            left, site = "in counter mode", self.counting_site
        elif self.value == self.set_value and ~self.value & self.whole_repeat:
            left, site = "with lanes switched off", self.value_site
        else:
            return
        warn_hardware(core.pe, "mask-left-on", f"kernel {core.launch.name} ends with the vector mask {left}", site)

    def load(self, call: str, mask: Any, width: int) -> None:
        self.value = _value_of(call, mask, width, self.counting)


def _value_of(call: str, mask: Any, width: int, counting: bool) -> int:
    if isinstance(mask, list | tuple):
        if len(mask) not in (1, 2):
            raise InvalidArgument(f"{call}'s bit mask is [low 64 bits, high 64 bits], but it has {len(mask)} words")
        words = [whole_number(word, f"a word of {call}'s mask", -(1 << 63)) & UINT64_MAX for word in mask]
        return sum(word << 64 * place for place, word in enumerate(words))
    if counting:
        return whole_number(mask, f"{call}'s mask, a count of elements,", 0, UINT32_MAX)
    return (1 << whole_number(mask, f"{call}'s mask (a repeat has {width} lanes here)", 0, width)) - 1


def is_whole_repeat(call: str, mask: Any, width: int) -> bool:
    """Whether the mask turns every lane on, if it is read as in normal mode."""
    if isinstance(mask, list | tuple):
        return not ~_value_of(call, mask, width, False) & (1 << width) - 1
    return isinstance(mask, int | np.integer) and int(mask) == width


def as_uint32(mask: Any) -> int:
    """A mask that the caller takes to be unused may be anything. A number wraps as in C++, and the rest is 0."""
    return int(mask) & UINT32_MAX if isinstance(mask, int | np.integer) else MASK_PLACEHOLDER


def warn_on_vector_core(rule: str, message: str) -> None:
    """A cube core skips vector calls."""
    core = running_core()
    if not core.physical.is_cube:
        warn_hardware(core.pe, rule, message)


def with_own_mask(call: str, form: Arguments, width: int) -> Arguments:
    """The arguments of a call that uses its `mask` even with `is_set_mask=False`."""
    if form["is_set_mask"]:
        return form
    register, mask = running_core().state(MaskRegister), form["mask"]
    if not isinstance(mask, list | tuple):
        mask = as_uint32(mask) if register.counting else min(as_uint32(mask), width)
    used_bits = UINT64_MAX if register.counting else (1 << width) - 1
    if (_value_of(call, mask, width, register.counting) ^ register.value) & used_bits:
        message = f"{call} ignores is_set_mask=False, so it uses its own mask of {mask} and not the mask register"
        warn_on_vector_core("ignored-mask-register", message)
    return form | {"mask": mask, "is_set_mask": True}


def _count_in(call: str, value: int) -> int:
    if value == ALL_LANES:
        raise InvalidState(
            f"{call} runs in counter mode, but no count was set",
            fix="call set_vector_mask with the count, or go back with set_mask_norm()",
        )
    return value & UINT64_MAX


class MaskUse(NamedTuple):
    """A call, and the register's value for its own mask: None for a count form, or with `is_set_mask=False`."""

    form: Arguments
    lanes: Lanes
    mask: int | None

    @property
    def is_bitwise(self) -> bool:
        return isinstance(self.form.get("mask"), list | tuple)


def _usual_on_910(register: MaskRegister, use: MaskUse) -> None:
    if use.mask is not None:
        register.value = use.mask
    elif "count" in use.form and use.form.get("is_set_mask", True):
        register.reset()


def _usual_on_950(register: MaskRegister, use: MaskUse) -> None:
    """Counts, and masks that are too wide for the register, do not go through it."""
    if use.mask is not None and use.is_bitwise and not register.counting and use.lanes.width <= 128:
        register.value = use.mask


class MaskEffect(NamedTuple):
    """What an instruction does to the mask register. mask_effects.py has those that differ from the default."""

    on_910: Callable[[MaskRegister, MaskUse], None] = _usual_on_910
    on_950: Callable[[MaskRegister, MaskUse], None] = _usual_on_950
    count_has_switch: bool = False  # on a 910, its count form obeys is_set_mask
    has_counter_mode: bool = True


USUAL = MaskEffect()


def lanes_of(
    call: str, form: Arguments, width: int, effect: MaskEffect = USUAL, most_repeats: int = UINT8_MAX
) -> Lanes:
    """The lanes of whichever form a call took. It leaves the mask register as the call does."""
    register, is_on_950 = running_core().state(MaskRegister), generation() == "A5"
    is_set_mask, mask = form.get("is_set_mask", True), None
    if "count" in form and (is_set_mask or is_on_950 or not effect.count_has_switch):
        lanes, form = Lanes.first(whole_number(form["count"], f"{call}'s count"), width), form | {"is_set_mask": True}
    else:
        repeats = whole_number(form.get("repeat_times", 1), f"{call}'s number of repeats", 0, most_repeats)
        counting, value = register.counting and effect.has_counter_mode, register.value
        if is_set_mask:
            mask = value = _value_of(call, form["mask"], width, counting)
        bits = value & (1 << width) - 1
        lanes = Lanes.first(_count_in(call, value), width) if counting else Lanes(width, repeats, bits, bits)
    (effect.on_950 if is_on_950 else effect.on_910)(register, MaskUse(form, lanes, mask))
    return lanes


_MASK_FORMS = Forms("length", "mask_high mask_low")


def set_vector_mask(*mask: Any, dtype: Any = None, mode: MaskMode = MaskMode.NORMAL, **named: Any) -> None:
    """Set the mask, from `(length)` or `(mask_high, mask_low)`, for calls with `is_set_mask=False`."""
    if len(mask) > 2 and isinstance(mask[-2], DataType):  # dtype and mode may follow by position
        mask, dtype, mode = mask[:-2], mask[-2], mask[-1]
    form, mode = _MASK_FORMS.bind("set_vector_mask", mask, named), member(MaskMode, mode, "set_vector_mask's mode")
    register = _changed_register()
    width = 128 if dtype is None else min(REPEAT // DataType.of(dtype).itemsize, 128)
    if "mask_low" in form:
        register.load("set_vector_mask", [form["mask_low"], form["mask_high"]], 128)
    elif mode == MaskMode.COUNTER:
        register.value = whole_number(form["length"], "set_vector_mask's length", 0, UINT32_MAX)
    else:
        length = whole_number(form["length"], "set_vector_mask's length", 0, width)
        register.value = ALL_LANES if length == width != 64 else (1 << length) - 1  # as the library has it
    register.set_value, register.value_site = register.value, user_site()
    register.whole_repeat = ALL_LANES if width > 64 else UINT64_MAX


def _changed_register() -> MaskRegister:
    core = running_core()
    register = core.state(MaskRegister)
    if register.require_default not in core.at_end:
        core.at_end.insert(0, register.require_default)
    return register


def set_mask_count() -> None:
    """Enter counter mode: the mask is the number of elements, and the number of repeats follows from it."""
    register = _changed_register()
    register.counting, register.counting_site = True, user_site()


def set_mask_norm() -> None:
    """Leave counter mode."""
    running_core().state(MaskRegister).counting = False


def reset_mask() -> None:
    """Turn every lane on."""
    register = running_core().state(MaskRegister)
    register.value = register.set_value = ALL_LANES
