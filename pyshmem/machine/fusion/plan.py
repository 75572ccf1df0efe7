"""Which launches fuse, on how many cores, and what synchronises one with the next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pyshmem.base.chips import DEFAULT_CHIP, Chip
from pyshmem.base.pipes import CORES_PER_BLOCK, CUBE, VECTOR, KernelType
from pyshmem.base.text import counted
from pyshmem.machine.fusion.members import Mask, Member
from pyshmem.machine.launch import Launch

OTHER = {CUBE: VECTOR, VECTOR: CUBE}
_TYPE_WORDS = {(0, 1): "vector", (1, 0): "cube", (1, 1): "mix 1:1", (1, 2): "mix 1:2"}


class Options(NamedTuple):
    early_start: bool = True
    debug_sync_all: bool = False


class Shape(NamedTuple):
    kernel_type: KernelType
    blocks: int

    @classmethod
    def of(cls, launch: Launch) -> Shape:
        return cls(launch.kernel_type, launch.blocks)

    def cores(self, kind: str) -> int:
        return self.blocks * CORES_PER_BLOCK[self.kernel_type][kind == VECTOR]

    def fits(self, chip: Chip) -> bool:
        return self.cores(CUBE) <= chip.cube_cores and self.cores(VECTOR) <= chip.vector_cores

    def __str__(self) -> str:
        return f"{type_words(self.kernel_type)} ({self.kernel_type.name}), {counted(self.blocks, 'block')}"


class Boundary(NamedTuple):
    """What lies between two sub-kernels."""

    barriers: tuple[str, ...]  # the kinds of core that meet among themselves
    hand_overs: tuple[str, ...]  # the kinds that then release the other kind
    sets_early: bool = False  # the kernel before signals by itself
    waits_late: bool = False  # the kernel after waits by itself
    drains: bool = False  # every pipe is drained first

    def __str__(self) -> str:
        parts = ["all pipes drained"] * self.drains + [f"barrier of the {kind}s" for kind in self.barriers]
        parts += [f"hand-over from {kind}s to {OTHER[kind]}s" for kind in self.hand_overs]
        early = ["signalled in set_next_task_start"] * self.sets_early
        early += ["awaited in wait_pre_task_end"] * self.waits_late
        return ", ".join(parts) + (f"; early start: {', '.join(early)}" if early else "")


class Cut(NamedTuple):
    """Why a SuperKernel ends. `reason` is the hardware fuser's name for it."""

    reason: str
    detail: str

    def __str__(self) -> str:
        return f"cut ({self.reason}): {self.detail}"


class FusedGroup:
    """The launches that make one SuperKernel."""

    def __init__(self, name: str, members: Sequence[Member], shape: Shape, options: Options) -> None:
        self.name, self.members, self.shape, self.chip = name, members, shape, _chip_for(members)
        self.kernel_type, self.blocks = shape
        self.kernels = [member.launch.name for member in members]
        self.has_early_start = options.early_start and not options.debug_sync_all and self.chip.generation != "A2"
        everyone = tuple(kind for kind in (CUBE, VECTOR) if shape.cores(kind))
        full = Boundary(everyone, everyone if len(everyone) > 1 else (), drains=True)
        self.boundaries = [full if options.debug_sync_all else self._boundary(*pair) for pair in pairwise(members)]

    def shape_of(self, member: Member) -> Shape:
        """The cores that call a member's sub-function."""
        launch = member.launch
        scales_up = member.mask & Mask.BLOCKDIM_SCALE_UP
        blocks = self.shape.cores(member.kinds[0]) if scales_up else launch.blocks
        return Shape(self.kernel_type if launch.is_mix else launch.kernel_type, blocks)

    def __str__(self) -> str:
        lines = [f"SuperKernel {self.name}: {self.shape}, on the {self.chip.name}"]
        for at, member in enumerate(self.members):
            if at:
                lines.append(f"    {self.boundaries[at - 1]}")
            lines.append(f"  {member.launch.name}: {', '.join(self._facts(member))}")
        return "\n".join(lines)

    def _boundary(self, before: Member, after: Member) -> Boundary:
        return Boundary(
            before.kinds,
            tuple(kind for kind in before.kinds if OTHER[kind] in after.kinds),
            self.has_early_start and Mask.EARLY_START_SET in before.mask,
            self.has_early_start and Mask.EARLY_START_WAIT in after.mask,
        )

    def _facts(self, member: Member) -> Iterator[str]:
        given, taken = Shape.of(member.launch), self.shape_of(member)
        yield type_words(given.kernel_type) + (" run as 1:2" if given.kernel_type is not taken.kernel_type else "")
        yield counted(given.blocks, "block") + (f" scaled up to {taken.blocks}" if taken.blocks > given.blocks else "")
        yield f"mask {member.mask:d}"
        if member.is_by_hand:
            yield counted(len(member.splits), "split")
        yield "no dcci" if Mask.DISABLE_DCCI in member.mask else "then dcci"
        if member.mask & (Mask.EARLY_START_SET | Mask.EARLY_START_WAIT) and not self.has_early_start:
            yield "no early start " + ("before the A3" if self.chip.generation == "A2" else "with these options")


def type_words(kernel_type: KernelType) -> str:
    return _TYPE_WORDS[CORES_PER_BLOCK[kernel_type]]


def shape_for(members: Sequence[Member]) -> Shape | Cut:
    """The type and block count of a SuperKernel of these launches, or why the last cannot join the others."""
    chip, last = _chip_for(members), members[-1].launch
    possible = [shape for shape in _candidates([Shape.of(member.launch) for member in members]) if shape.fits(chip)]
    if not possible:
        return Cut("EXCEED_CORE_MAX", f"{last.name} is {Shape.of(last)}, more than the {chip.name} runs at once")
    for shape in possible:
        if not any(_is_inexact(member, shape) for member in members):
            return shape
    strict = next(member for member in members if _is_inexact(member, possible[0]))
    kind = strict.kinds[0]
    return Cut(
        "SYNCALL_OP_DROP",
        f"{strict.launch.name} has schedmode 1, so it needs exactly {counted(strict.launch.blocks, kind)}, "
        f"but fusing {last.name} would give it {possible[0].cores(kind)}",
    )


def _candidates(shapes: list[Shape]) -> list[Shape]:
    """The preferred comes first."""
    cubes, vectors = (max(shape.cores(kind) for shape in shapes) for kind in (CUBE, VECTOR))
    if not cubes or not vectors:
        return [Shape(KernelType.AIC_ONLY if cubes else KernelType.AIV_ONLY, cubes or vectors)]
    double = Shape(KernelType.MIX_AIC_1_2, max(cubes, (vectors + 1) // 2))
    single = Shape(KernelType.MIX_AIC_1_1, max(cubes, vectors))
    if any(shape.kernel_type is KernelType.MIX_AIC_1_2 for shape in shapes):
        return [double]
    return [double, single] if vectors > cubes else [single, double]


def _is_inexact(member: Member, shape: Shape) -> bool:
    return member.needs_exact_count and shape.cores(member.kinds[0]) != member.launch.blocks


def _chip_for(members: Sequence[Member]) -> Chip:
    """A kernel that implies a chip takes the others along."""
    return next((member.launch.chip for member in members if member.launch.chip is not DEFAULT_CHIP), DEFAULT_CHIP)
