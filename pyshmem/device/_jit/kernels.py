# Compiled: a short kernel's time is mostly that of its launch, and a call of a device function must leave no frame.
"""Kernels, and launching them: from `kernel[blocks](...)` to the body that each core runs."""

import sys
from collections.abc import Callable
from copy import copy
from types import FunctionType, MethodType
from typing import Any, final

from pyshmem.base.arguments import Whole, whole_number
from pyshmem.base.chips import DEFAULT_950, DEFAULT_CHIP, Chip
from pyshmem.base.pipes import KernelType
from pyshmem.device._jit.call_graph import Features, Marked, features_of
from pyshmem.device._jit.host_arrays import launch_on_flat_copies, needs_flat_copies
from pyshmem.device._jit.options import OPTIONS, checked_options
from pyshmem.device._jit.parameters import Parameters, runtime_argument
from pyshmem.device._jit.rewrite import as_device_code
from pyshmem.device._values.scalars import runtime
from pyshmem.device._values.structs import Struct
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, WrongType
from pyshmem.location.frames import running_agent
from pyshmem.machine.launch import MAX_BLOCKS
from pyshmem.machine.npu import Npu
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.machine.unawaited import names_null_stream
from pyshmem.memory.allocations import DataType
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_npu

__tracebackhide__ = True
_MOST_FRAMES = 2000  # each call of a device function takes C stack, which Python's own limit no longer guards if raised
_recursion_limit = sys.getrecursionlimit

_Plan = tuple[KernelType, Chip, bool, bool, bool]  # type, implied chip, auto_sync, insert_sync, matmul_cube_only


@final
class JitKernel:
    """`kernel[blocks](...)` launches it. Inside another kernel, `kernel(...)` calls it as a device function."""

    fn: Any
    options: dict[str, Any]
    _lines: list[str]
    _device_code: Any
    _constant_keys: frozenset[int | str]
    _parameters: Parameters | None
    _features: Features | None
    _usual_plan: _Plan | None
    __dict__: dict[str, Any]  # its names, and what sk binds to it
    __weakref__: Any

    def __init__(self, function: FunctionType, options: dict[str, Any], lines: list[str]) -> None:
        self.fn = self.__wrapped__ = function
        self.options, self._lines = options, lines
        self.__name__, self.__qualname__ = function.__name__, function.__qualname__
        self.__module__, self.__doc__ = function.__module__, function.__doc__

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        fusion = {name: value for name, value in vars(self).items() if name.startswith("sk_")}
        return JitKernel, (self.fn, self.options, self._lines), fusion  # another process may have no such file

    def __setstate__(self, fusion: dict[str, Any]) -> None:
        vars(self).update(fusion)

    def __get__(self, instance: object, owner: object) -> Any:
        if instance is None:
            return self
        return HostMethod(self, instance) if running_agent() is None else MethodType(self, instance)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        """`[blocks]`, `[blocks, stream]`, or `[blocks, None, stream]` as between C's angle brackets."""
        if type(shape) is int and 0 < shape <= MAX_BLOCKS:
            return KernelLauncher(self, shape, None, ())
        return _launcher(self, shape, ())

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        """Literals become runtime scalars, except for constant parameters."""
        if running_agent() is None:
            return self._call_on_host(args, keywords)
        if _recursion_limit() > _MOST_FRAMES:
            _require_stack(self.__name__)
        code = self.device_code()
        constants: frozenset[int | str] = self._constant_keys
        for given in args:
            if type(given) is int or type(given) is float:
                args = tuple([value if at in constants else runtime(value) for at, value in enumerate(args)])
                break
        if not keywords:
            return runtime(code(*args))
        keywords = {name: value if name in constants else runtime(value) for name, value in keywords.items()}
        return runtime(code(*args, **keywords))

    def parameters(self) -> Parameters:
        if self._parameters is None:
            self._parameters = Parameters(self.fn)
        return self._parameters

    def device_code(self) -> Any:
        """The function as a core runs it."""
        if self._device_code is None:
            self._constant_keys = self.parameters().constant_keys
            self._device_code = as_device_code(self.fn, self._lines, self.parameters().constants)
        return self._device_code

    def usual_plan(self) -> _Plan:
        if self._usual_plan is None:
            self._usual_plan = self._plan({}, [])
        return self._usual_plan

    def _call_on_host(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The host may share a formula with its kernels. Anything else is a launch that lacks its brackets."""
        values = (*args, *keywords.values())
        takes_memory = any([isinstance(value, Pointer) or getattr(value, "ndim", 0) for value in values])  # noqa: C419
        if not takes_memory and (result := self.fn(*args, **keywords)) is not None:
            return result
        name = self.__name__
        raise InvalidState(f"{name} is a kernel, so the host cannot call it", fix=f"launch it: {name}[blocks](...)")

    def _take_options(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Remove the keywords that are options of this launch, and not arguments."""
        overrides = [key for key in keywords if key in OPTIONS and key not in self.parameters().names]
        return checked_options({key: keywords.pop(key) for key in overrides})

    def _plan(self, overrides: dict[str, Any], code_holders: list[Any]) -> _Plan:
        """What the options leave open follows from the kernel's calls."""
        if self._features is None:
            self._features = features_of(self.fn)
        options, features = self.options | overrides, self._features | features_of(*code_holders)
        kernel_type, insert_sync = options.get("kernel_type"), options.get("insert_sync")
        cube_only = bool(options.get("matmul_cube_only"))
        if kernel_type is None:
            with_matmul = KernelType.AIC_ONLY if cube_only else KernelType.MIX_AIC_1_2
            kernel_type = with_matmul if features & {"register_matmul", "blaze"} else KernelType.AIV_ONLY
        if insert_sync is None:
            insert_sync = "LocalTensorAuto" in features
        chip = DEFAULT_950 if "blaze" in features else DEFAULT_CHIP
        return kernel_type, chip, options.get("auto_sync") is not False, insert_sync, cube_only


Marked.register(JitKernel)


@final
class HostMethod:
    """A marked method, as the host sees it on an object. All cores of a launch share that object."""

    kernel: JitKernel
    _instance: object
    __dict__: dict[str, Any]

    def __init__(self, kernel: JitKernel, instance: object) -> None:
        self.kernel, self._instance = kernel, instance

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.kernel.fn(self._instance, *args, **keywords)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return _launcher(self.kernel, shape, (self._instance,))


@final
class KernelLauncher:
    """What `kernel[blocks]` gives. `bound` holds the object, if the kernel is a method."""

    _kernel: JitKernel
    _blocks: Whole
    _stream: Stream | None
    _bound: tuple[Any, ...]
    _names_null_stream: bool

    def __init__(self, kernel: JitKernel, blocks: Whole, stream: Stream | None, bound: tuple[Any, ...]) -> None:
        self._kernel, self._blocks, self._stream, self._bound = kernel, blocks, stream, bound

    def __call__(self, /, *args: Any, **keywords: Any) -> None:
        if "asc" in sys.modules and needs_flat_copies(args, keywords):
            launch_on_flat_copies(self, self._stream, args, keywords)
            return
        kernel: JitKernel = self._kernel
        overrides = kernel._take_options(keywords) if keywords else {}
        body: Body = Body.__new__(Body)
        code_holders = body._bind(kernel.parameters(), self._bound, args, keywords)
        body._name, body._function = kernel.__name__, kernel.device_code()
        plan = kernel._plan(overrides, code_holders) if overrides or code_holders else kernel.usual_plan()
        kernel_type, chip, auto_sync, insert_sync, cube_only = plan
        arguments = body._values + tuple(body._named.values()) if body._named else body._values
        npu: Npu = this_npu()
        npu.launch(
            body._name, body, kernel_type, self._blocks, self._stream, chip,
            auto_sync, insert_sync, cube_only, arguments, kernel, body._named,
        )  # fmt: skip
        if self._stream is None:
            npu.after_default_launch(body._name, arguments, self._names_null_stream)


def _launcher(kernel: JitKernel, shape: Any, bound: tuple[Any, ...]) -> KernelLauncher:
    launcher: KernelLauncher = KernelLauncher(kernel, *blocks_and_stream(shape), bound)
    # Under pyasc's own name every launch blocks.
    launcher._names_null_stream = names_null_stream(shape) and "asc" not in sys.modules
    return launcher


@final
class Body:
    """A kernel's device code with one launch's arguments. A Struct is copied at the launch, and again for each core."""

    _name: str
    _function: Any
    _values: tuple[Any, ...]
    _named: dict[str, Any]
    _has_structs: bool

    def __call__(self) -> None:
        values, named = self._values, self._named
        if self._has_structs:
            values = tuple([copy(value) if isinstance(value, Struct) else value for value in values])
            named = {name: copy(value) if isinstance(value, Struct) else value for name, value in named.items()}
        if (self._function(*values, **named) if named else self._function(*values)) is not None:
            raise KernelError(f"kernel {self._name} returns a value", fix="write results to global memory")

    def _bind(
        self, parameters: Parameters, bound: tuple[Any, ...], args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> list[Any]:
        """Take the arguments, and return those that may hold device code."""
        names: tuple[str, ...] = parameters.positional
        constants: dict[str, str] = parameters.constants
        values, code_holders = list(bound + args), list(bound)
        given: int = len(values)
        if keywords or not given == len(names) == len(parameters.names):
            parameters.check_signature(values, keywords)
            names = (*names[:given], *[f"*{at}" for at in range(len(names), given)], *keywords)
            values += keywords.values()
        at: int
        for at in range(len(bound), len(values)):
            name, value = names[at], values[at]
            if constants and name in constants:
                parameters.check_constant(value, name)
                if not isinstance(value, (int, float, str, DataType)):
                    code_holders.append(value)
            elif type(value) is int:
                values[at] = _as_int32(value, name)
            elif type(value) is Pointer:
                pass
            elif isinstance(value, Struct):
                values[at], self._has_structs = copy(value), True
            else:
                values[at] = runtime_argument(value, name)
        self._values = tuple(values[:given] if keywords else values)
        self._named = dict(zip(keywords, values[given:], strict=True)) if keywords else keywords
        return code_holders


def _as_int32(value: Whole, name: str) -> Any:
    converted = runtime(value)
    if converted is value:
        raise InvalidArgument(
            f"argument `{name}` is {value}, but a Python int reaches a kernel as an int32",
            fix="pass np.int64(...) or np.uint64(...), or annotate the parameter with asc.ConstExpr",
        )
    return converted


def blocks_and_stream(shape: Any) -> tuple[Whole, Stream | None]:
    blocks, *rest = shape if isinstance(shape, tuple) and shape else (shape,)
    if len(rest) > 2 or (len(rest) == 2 and rest[0] is not None):
        raise WrongType("a launch is written kernel[blocks], kernel[blocks, stream] or kernel[blocks, None, stream]")
    stream = checked_stream(getattr(rest[-1], "npu_stream", rest[-1]), "a launch") if rest else None
    return whole_number(blocks, "a launch's number of blocks", 1, MAX_BLOCKS), stream


def _require_stack(name: str) -> None:
    try:
        sys._getframe(_MOST_FRAMES)
    except ValueError:
        return
    raise RecursionError(f"the call of {name} is more than {_MOST_FRAMES} calls deep")
