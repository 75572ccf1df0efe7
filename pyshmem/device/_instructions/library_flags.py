"""The cross-core flags that library calls use on hardware, which a kernel must keep off."""

from itertools import product

from pyshmem.base.pipes import ALL, CUBE, VECTOR
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core
from pyshmem.machine.cross_core import MODE_4, cross_core_of, report_clash
from pyshmem.machine.launch import Launch

__tracebackhide__ = True

_BARRIER_FLAGS = {CUBE: 11, VECTOR: 14}  # on which the vendor's barriers join the cores of one kind
_HAND_OVER_FLAGS = {VECTOR: 12, CUBE: 13}  # on which that kind then releases the other
_REGISTRATION_FLAG = 15  # of a Matmul


def pass_vector_barrier(core: Core, call: str, times: int = 1) -> None:
    """A 950's cube core skips it. On other chips the cube cores meet in it, which no manual promises."""
    if core.launch.chip.generation != "A5":
        core.pipe_barrier(ALL)
        cross_core_of(core).reserve(core, call, [(CUBE, _BARRIER_FLAGS[VECTOR])])
        cross_core_of(core).count_cube_sync(core, call, times)


def take_sync_all_flags(core: Core, call: str, is_aiv_only: bool) -> None:
    if is_aiv_only:
        take_barrier_flags(core, call, (VECTOR,))
    else:
        take_barrier_flags(core, call, (CUBE,))
        take_hand_over_flags(core, call, (VECTOR, CUBE), core.launch)


def take_barrier_flags(core: Core, call: str, kinds: tuple[str, ...]) -> None:
    """On hardware the call joins the cores of each of these kinds."""
    cross_core_of(core).reserve(core, call, [(kind, _BARRIER_FLAGS[kind]) for kind in kinds])


def take_hand_over_flags(core: Core, call: str, senders: tuple[str, ...], launch: Launch) -> None:
    """On hardware each of these kinds of core releases the other kind, in each block of that launch."""
    first = MODE_4 if _is_built_for_mode_4(launch) else 0
    flags = [first + _HAND_OVER_FLAGS[sender] for sender in senders]
    cross_core_of(core).reserve(core, call, product((CUBE, VECTOR), flags))


class _OwnSets(dict[int, Site | None]):
    """The flags that this core has set so far."""


def note_own_set(core: Core, flag: int, site: Site | None) -> None:
    core.state(_OwnSets)[flag] = site


def take_matmul_flags(core: Core, objects: int) -> None:
    """A build option decides whether a 950's Matmul uses mode 4, so both sets of flags count."""
    flags, registration = [*range(2 * objects)], [_REGISTRATION_FLAG]
    if _is_built_for_mode_4(core.launch):
        flags += range(MODE_4, MODE_4 + objects + 2)
        registration.append(MODE_4 + _REGISTRATION_FLAG)
    cross_core_of(core).reserve(core, "a Matmul", product((CUBE, VECTOR), flags))
    for flag, site in core.state(_OwnSets).items():
        if flag in registration:  # only some builds use it again afterwards
            report_clash(core, flag, "register_matmul", site)


def has_mode_4(launch: Launch) -> bool:
    return launch.chip.generation == "A5" and launch.vectors_per_block == 2


def _is_built_for_mode_4(launch: Launch) -> bool:
    """Library calls choose their flags when the kernel is compiled, so before a SuperKernel widens it."""
    return has_mode_4(launch) and not launch.is_widened
