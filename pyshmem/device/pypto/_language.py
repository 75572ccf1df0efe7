"""The small built-ins of the kernel language."""

import copy
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.device.pypto._scalars import THREADS, converted, culprit, largest, negation, runtime, smallest
from pyshmem.device.pypto._threads import Range, kernel_core
from pyshmem.device.pypto._types import data_type
from pyshmem.errors import InvalidState, KernelError
from pyshmem.location.frames import user_site
from pyshmem.machine.core import running_core

__all__ = [
    "section_vector", "section_cube", "range", "const", "min", "max", "struct", "struct_array", "make_tuple",
    "get_block_idx", "get_block_num", "get_subblock_idx", "get_subblock_num", "printf", "pto_assert", "trap",
]  # fmt: skip
__tracebackhide__ = True

min, max = smallest, largest


class Section:
    """A rewritten `with` asks `is_ours`, and skips its body on the other kind of core."""

    def __init__(self, call: str, kind: str) -> None:
        core = kernel_core(call)
        self.is_ours = core.kind == kind
        if not self.is_ours and not core.launch.is_mix:
            raise KernelError(
                f"kernel {core.launch.name} reaches {call} in a way that could not be seen before its launch",
                fix="call the function that holds the section by its name",
            )

    def __enter__(self) -> None:
        if not self.is_ours:
            raise InvalidState("this section cannot be skipped", fix="give it a `with` of its own, in a source file")

    def __exit__(self, *error: object) -> None:
        pass


def section_vector() -> Section:
    """`with pl.section_vector():` holds what only vector cores run."""
    return Section("section_vector", VECTOR)


def section_cube() -> Section:
    """`with pl.section_cube():` holds what only cube cores run."""
    return Section("section_cube", CUBE)


def range(start: Any, stop: Any = None, step: Any = 1) -> Range:
    """As Python's, but its variable is a run-time integer."""
    return Range(0, start, step) if stop is None else Range(start, stop, step)


def const(value: Any, dtype: Any) -> Any:
    """A number of a given type."""
    return converted(value, data_type(dtype).dtype)


def struct(name: str = "", /, **fields: Any) -> Any:
    """A record of run-time scalars."""
    return SimpleNamespace(**{field: runtime(value) for field, value in fields.items()})


def struct_array(size: int, name: str = "", /, **fields: Any) -> list[Any]:
    return [copy.deepcopy(struct(**fields)) for _ in Range(0, whole_number(size, "struct_array's size", 1, 1 << 16), 1)]


def make_tuple(**fields: Any) -> Any:
    """Any values under names."""
    return SimpleNamespace(**fields)


def get_block_idx() -> Any:
    """This core's number among those of its kind. A mix kernel has two vector cores for each block."""
    return np.int64(running_core().index)


def get_block_num() -> Any:
    return np.int64(running_core().launch.blocks)


def get_subblock_idx() -> Any:
    return np.int64(running_core().sub_block)


def get_subblock_num() -> Any:
    core = running_core()
    return np.int64(core.launch.vectors_per_block if core.kind == VECTOR else 1)


def printf(format_str: str, *args: Any, loc: bool = False) -> None:
    """As in C. In a SIMT function, each active thread prints."""
    from pyshmem.device._instructions.printf import printf as print_on_core

    threads = THREADS.get()
    text = f"[{user_site()}] ".replace("%", "%%") * loc + format_str
    for lane in [0] if threads is None else np.flatnonzero(threads.mask):
        print_on_core(text, *(_plain(arg[lane] if np.ndim(arg) else arg) for arg in args))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def pto_assert(condition: Any, format_str: str | None = None, *args: Any, loc: bool = False) -> None:
    """End the kernel with an error unless the condition holds."""
    running_core()
    if found := culprit(negation(condition)):
        who, part = found
        text = format_str % tuple(_plain(part(arg)) for arg in args) if format_str and args else format_str
        raise KernelError(f"{who} fails an assertion" + (f": {text.strip()}" if text else ""))


def trap() -> NoReturn:
    """End the kernel with an error."""
    running_core()
    who, _ = culprit(True) or ("", None)
    raise KernelError(f"{who} reaches pl.trap()")
