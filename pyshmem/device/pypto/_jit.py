"""Kernels and SIMT functions, and launching them."""

from __future__ import annotations

import copy
import inspect
import math
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from traceback import walk_tb
from typing import Any, NoReturn

from pyshmem.base.arguments import true_or_false, whole_number
from pyshmem.base.chips import find_chip
from pyshmem.base.missing import MissingName
from pyshmem.base.pipes import KernelType, V
from pyshmem.device._instructions.mutexes import lock, unlock
from pyshmem.device._jit.call_graph import features_of
from pyshmem.device.pypto._block import MOST_THREADS, Block, Dim3, checked_sizes
from pyshmem.device.pypto._functions import Function
from pyshmem.device.pypto._instructions import KernelState
from pyshmem.device.pypto._keys import chosen_dtypes, chosen_key
from pyshmem.device.pypto._memory import Elements, Tensor
from pyshmem.device.pypto._parameters import bound, from_device, from_host
from pyshmem.device.pypto._rewrite import SECTIONS
from pyshmem.device.pypto._scalars import THREADS, runtime
from pyshmem.device.pypto._structs import Struct
from pyshmem.device.pypto._threads import kernel_core, run_threads, running_threads
from pyshmem.device.pypto._tiles import Tile, TileGroup, tile_in
from pyshmem.device.pypto._types import MemorySpace, SkCap
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled, OutOfMemory, WrongType
from pyshmem.location.sites import Site, is_users_file
from pyshmem.location.whereabouts import RUNNING_AGENT, running_agent_name
from pyshmem.machine.core import running_core
from pyshmem.machine.fusion.members import Binding, Mask
from pyshmem.machine.launch import MAX_BLOCKS
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.session import this_npu

__all__ = ["jit", "vector_function"]
__tracebackhide__ = True

_CHIPS = {None: "950", "a5": "950", "3510": "950", "a2": "910B", "a3": "910C", "2201": "910B"}
_COMPILER_OPTIONS = ("compile_timeout", "sanitizer", "timeout")  # they change no result
_COMPILER_CACHES = ("_compiled_by_signature", "_kernel_def_by_static_signature")
_SIMT_CACHE_BYTES = 32 << 10  # the least of UB that SIMT threads take for their cache


def _thread_limit(max_threads: Any) -> int:
    return whole_number(max_threads, "max_threads", 1, MOST_THREADS)


def _thread_sizes(sizes: Any, name: str, most: int) -> Dim3:
    return checked_sizes(sizes, "threads", most, f"{name} has max_threads={most}")


def _stream(stream: Any) -> Stream | None:
    return checked_stream(getattr(stream, "npu_stream", stream), "a launch")


def _binding(sk_cap: Any) -> Binding:
    if not isinstance(sk_cap, SkCap) or sk_cap > sum(Mask):
        raise WrongType(
            f"pl.jit's sk_cap must be made of pl.SkCap members, but it is {sk_cap!r}",
            fix=f"join any of {', '.join(SkCap.__members__)} with |, or give None",
        )
    return Binding(Mask(int(sk_cap)))


def _with_typed_errors(function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Run a kernel. Where Python itself rejects one of its calls, PyPTO raises an error of its compiler."""
    try:
        return function(*arguments)
    except TypeError as error:
        frame, line = [*walk_tb(error.__traceback__)][-1]
        site = Site(frame.f_code.co_filename, line)
        if type(error) is not TypeError or not is_users_file(site.file):
            raise
        typed = WrongType(str(error), where=f"{running_agent_name()}, at {site}")
        raise typed.with_traceback(error.__traceback__) from None


class PyptoKernel(Function):
    """Launch it as `k(...)`, `k[blocks](...)` or `k[stream, blocks](...)`. Dicts of keys and dtypes may follow."""

    def __init__(
        self,
        function: Any,
        *,
        arch: str | None = None,
        auto_mutex: bool = True,
        name: str | None = None,
        tiling_key: type | None = None,
        datatype: Mapping[str, str] | None = None,
        pipeline: Any = None,
        mode: str | None = None,
        max_threads: int | None = None,
        schedmode: int | None = None,
        sk_cap: SkCap | None = None,
        **others: Any,
    ) -> None:
        super().__init__(function)
        for option in others.keys() - _COMPILER_OPTIONS:
            raise WrongType(f"pl.jit has no option {option!r}")
        arch = {"auto": None}.get(arch.strip().lower(), arch.strip().lower()) if isinstance(arch, str) else arch
        if arch not in _CHIPS:
            raise InvalidArgument(f"pl.jit's arch must be one of {', '.join(filter(None, _CHIPS))}, not {arch!r}")
        if mode not in (None, "simd", "simt") or (mode != "simt" and max_threads is not None):
            raise InvalidArgument(f'pl.jit\'s mode is "simd", or "simt" with max_threads, but it is {mode!r}')
        self.name, self.arch, self.pipeline = name or self.__name__, arch, pipeline
        self.auto_mutex = true_or_false(auto_mutex, "pl.jit's auto_mutex")
        self.tiling_key, self.datatype = tiling_key, datatype or {}
        self.max_threads = (
            None if mode != "simt" else _thread_limit(MOST_THREADS if max_threads is None else max_threads)
        )
        self.sk_schedmode = whole_number(schedmode or 0, "pl.jit's schedmode", 0, 1)
        self.sk_binding = None if sk_cap is None else _binding(sk_cap)
        self.sk_obstacle = "is a pure SIMT kernel" if mode == "simt" else ""
        self._signature = inspect.signature(function)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if RUNNING_AGENT.get() is not None:  # inlined, as any function is
            return self.code(THREADS.get() is not None, running_core().state(KernelState).names)(*args, **keywords)
        return self[1](*args, **keywords)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        items = list(shape) if isinstance(shape, tuple) else [shape]
        choices = [item for item in items if isinstance(item, dict)]
        sizes = items[: len(items) - len(choices)]
        wanted = 1 if self.max_threads is None else 2
        if len(sizes) not in (wanted, wanted + 1):
            form = "blocks" if self.max_threads is None else "grid, threads"
            raise WrongType(f"{self.name} is launched as {self.__name__}[{form}](...), or with a stream in front")
        stream = _stream(sizes.pop(0)) if len(sizes) > wanted else None
        if self.max_threads is None:
            grid, threads = Dim3(whole_number(sizes[0], "a launch's number of blocks", 1, MAX_BLOCKS), 1, 1), None
        else:
            grid = checked_sizes(sizes[0], "blocks", MAX_BLOCKS, f"a grid holds at most {MAX_BLOCKS}")
            threads = _thread_sizes(sizes[1], self.name, self.max_threads)
        chosen = {name: value for choice in choices for name, value in choice.items()}
        key = chosen_key(self.name, self.tiling_key, self.datatype, chosen)
        return partial(self._launch, stream, grid, threads, key, chosen)

    def __getattr__(self, name: str) -> Any:
        if name in _COMPILER_CACHES:
            raise MissingName(f"{name} belongs to PyPTO's compiler, and nothing is compiled here")
        raise AttributeError(f"a kernel has no attribute {name!r}", name=name, obj=self)

    @cached_property
    def _sections(self) -> set[str]:
        return set(SECTIONS).intersection(features_of(self.fn))

    @cached_property
    def _kernel_type(self) -> KernelType:
        sections = self._sections
        if "section_cube" not in sections or self.max_threads:
            return KernelType.AIV_ONLY
        return KernelType.MIX_AIC_1_2 if "section_vector" in sections else KernelType.AIC_ONLY

    def _launch(
        self,
        stream: Stream | None,
        grid: Dim3,
        threads: Dim3 | None,
        key: dict[str, Any],
        chosen: dict[str, Any],
        /,
        *args: Any,
        **keywords: Any,
    ) -> None:
        name = self.name
        if self.pipeline:
            raise NotModelled(f"{name} uses pipeline=, which is not modelled", fix="write its cross-core flags by hand")
        given = bound(name, self._signature, args, keywords)
        names = key | chosen_dtypes(name, self.datatype, chosen, given)
        values = [from_host(value, self.annotations.get(at), at, f"{name}'s {at}") for at, value in given.items()]
        function = self.code(threads is not None, names)

        def start() -> None:
            mine = [copy.copy(value) if type(value) in (Tensor, Struct) and not threads else value for value in values]
            if _with_typed_errors(function, mine) is not None:
                raise KernelError(f"kernel {name} returns a value", fix="write results to global memory")

        def body() -> None:
            core = running_core()
            state = core.state(KernelState)
            state.auto_mutex, state.names = self.auto_mutex, names
            state.has_one_kind_of_section = len(self._sections) == 1
            if threads is None:
                start()
            else:
                run_threads(Block(core, name, threads, grid), start, self.may_wait)

        arguments = [value.as_pointer() if isinstance(value, Elements) else value for value in values]
        chip, blocks = find_chip(_CHIPS[self.arch]), math.prod(grid)
        this_npu().launch(
            name, body, self._kernel_type, blocks, stream, chip, auto_sync=False, arguments=arguments, kernel=self
        )


class SimtFunction(Function):
    """With `max_threads`, a kernel launches it as `f[threads](...)`. Without, SIMT code calls it."""

    def __init__(self, function: Any, max_threads: int | None = None) -> None:
        super().__init__(function)
        self.max_threads = None if max_threads is None else _thread_limit(max_threads)
        self._signature = inspect.signature(function)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        name = self.__name__
        if self.max_threads is not None:
            fix = f"launch it in a kernel's vector section, as {name}[threads](...)"
            raise InvalidState(f"{name} has max_threads, so it is launched, not called", fix=fix)
        return self.code(True, running_threads(name).core.state(KernelState).names)(*self._values(args, keywords))

    def __getitem__(self, threads: Any) -> Callable[..., None]:
        name = self.__name__
        if self.max_threads is None:
            raise InvalidState(f"{name} has no max_threads, so it cannot be launched", fix="give it max_threads")
        return partial(self._launch, _thread_sizes(threads, name, self.max_threads))

    def _values(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
        name = self.__name__
        given = bound(name, self._signature, args, keywords)
        return [from_device(value, self.annotations.get(key), f"{name}'s {key}") for key, value in given.items()]

    def _launch(self, sizes: Dim3, /, *args: Any, **keywords: Any) -> None:
        name = self.__name__
        core = kernel_core(f"{name}[...]")
        if core.skips(name, V):
            return
        values, launch = [runtime(value) for value in self._values(args, keywords)], core.launch
        block = Block(core, name, sizes, Dim3(launch.blocks * launch.vectors_per_block, 1, 1))
        for value in values:
            if type(value) in (Tile, TileGroup):
                tile_in(value, f"a tile for {name}", MemorySpace.Vec)
        memory = core.physical.memory("UB")
        for buffer in memory.buffers_in_top(_SIMT_CACHE_BYTES):
            room = (memory.capacity - _SIMT_CACHE_BYTES) >> 10
            message = (
                f"SIMT threads leave {room} KB of UB for tiles, but {buffer} ends at {buffer.offset + buffer.nbytes}"
            )
            raise OutOfMemory(message, fix="use smaller tiles or lower addresses", code=KernelError.code)
        function = self.code(True, core.state(KernelState).names)
        mutexes = [mutex for value in values if isinstance(value, Elements) for mutex in value.mutexes]
        lock(core, V, mutexes)
        run_threads(block, partial(function, *values), self.may_wait)
        unlock(core, V, mutexes)


def jit(fn: Any = None, **options: Any) -> Any:
    """Mark a kernel, as `@jit` or `@jit(...)`. With `mode="simt"`, its body is what each thread runs."""
    if fn is None:
        return partial(jit, **options)
    return fn if isinstance(fn, PyptoKernel) or _is_host_code(fn) else PyptoKernel(fn, **options)


def _is_host_code(marked: Any) -> bool:
    """PyPTO leaves alone a function without a kernel's parameters. Here one that also uses torch is left alone."""
    code = getattr(inspect.unwrap(marked), "__code__", None)
    return code is not None and not code.co_argcount and "torch" in code.co_names


def vector_function(fn: Any = None, *, mode: str = "simd", max_threads: int | None = None) -> Any:
    """With `mode="simt"`, mark a SIMT function. A register function, the default, raises NotModelled when called."""
    if mode not in ("simd", "simt") or (mode == "simd" and max_threads is not None):
        raise InvalidArgument(f'vector_function\'s mode is "simd", or "simt" with max_threads, but it is {mode!r}')
    mark = partial(SimtFunction, max_threads=max_threads) if mode == "simt" else _register_function
    return mark if fn is None else mark(fn)


def _register_function(function: Any) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        message = f"{function.__name__} is a register function, and those are not modelled"
        raise NotModelled(message, fix='use tile calls, or mode="simt"')

    return refuse
