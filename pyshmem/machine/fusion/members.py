"""A captured launch, and what its kernel's binding says about fusing it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntFlag
from typing import NamedTuple

from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.machine.launch import Launch

# Attributes of any front end's kernel: its Binding, its scheduling mode, and why it can never be fused.
BINDING, SCHEDMODE, OBSTACLE = "sk_binding", "sk_schedmode", "sk_obstacle"

Split = Callable[[], object]


class Mask(IntFlag):
    """The bits of a binding's mask."""

    EARLY_START_WAIT = 1
    EARLY_START_SET = 2
    DISABLE_DCCI = 4
    DISABLE_BATCHMODE_CHECK = 8
    BLOCKDIM_SCALE_UP = 16


class Binding:
    """How a kernel runs inside a SuperKernel. This one is derived: the sub-function is the kernel's own body."""

    is_by_hand = False

    def __init__(self, mask: Mask) -> None:
        self.mask = mask

    def splits(self, launch: Launch, keywords: tuple[str, ...]) -> Sequence[Split]:
        """The copies of the sub-function, given this launch's arguments."""
        return (launch.body,)


class Member(NamedTuple):
    """A launch that can be fused."""

    launch: Launch
    splits: Sequence[Split]
    mask: Mask
    is_by_hand: bool
    is_batch_mode: bool

    @property
    def kinds(self) -> tuple[str, ...]:
        return kinds_of(self.launch)

    @property
    def needs_exact_count(self) -> bool:
        return self.is_batch_mode and not self.mask & (Mask.DISABLE_BATCHMODE_CHECK | Mask.BLOCKDIM_SCALE_UP)


def as_member(launch: Launch, kernel: object, keywords: tuple[str, ...]) -> Member | None:
    """None if the kernel is not bound."""
    binding: Binding | None = getattr(kernel, BINDING, None)
    if binding is None:
        return None
    is_batch_mode = getattr(kernel, SCHEDMODE, 0) == 1
    return Member(launch, binding.splits(launch, keywords), binding.mask, binding.is_by_hand, is_batch_mode)


def kinds_of(launch: Launch) -> tuple[str, ...]:
    return (CUBE,) * bool(launch.cubes_per_block) + (VECTOR,) * bool(launch.vectors_per_block)


def renewed(launch: Launch) -> Launch:
    """A launch runs once, so a captured one is only a pattern for these."""
    twin = Launch(launch.name, launch.body, launch.kernel_type, launch.blocks, launch.chip)
    take_options(twin, launch)
    return twin


def take_options(twin: Launch, launch: Launch) -> None:
    """Give `twin` what the front end set on `launch` after making it."""
    twin.site, twin.arguments, twin.matmul_cube_only = launch.site, launch.arguments, launch.matmul_cube_only
    twin.auto_sync, twin.insert_sync = launch.auto_sync, launch.insert_sync
