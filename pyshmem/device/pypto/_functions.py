"""Running the user's functions as device code, and what that code calls behind the scenes."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from pyshmem.device._jit.call_graph import Marked, reached_from
from pyshmem.device._jit.source import compiled, definition_of, source_lines
from pyshmem.device.pypto import _language
from pyshmem.device.pypto._fallback import Call, is_left_to_python, refuse_assert, refuse_if_compiled
from pyshmem.device.pypto._hazards import ignored, ignored_here_too
from pyshmem.device.pypto._instructions import KernelState
from pyshmem.device.pypto._memory import element, is_none
from pyshmem.device.pypto._rewrite import SUPPORT, may_wait, rewritten
from pyshmem.device.pypto._scalars import (
    NUMBERS,
    OPERATORS,
    THREADS,
    UNSET,
    Chosen,
    Constant,
    as_bool,
    as_chosen,
    chosen,
    converted,
    culprit,
    is_float,
    is_runtime,
    is_tiny,
    is_too_wide,
    largest,
    logical,
    negation,
    runtime,
    smallest,
    truth,
    typed,
    unprinted,
)
from pyshmem.device.pypto._structs import field_value
from pyshmem.device.pypto._threads import Range, kernel_core
from pyshmem.errors import InvalidState, NotModelled, WrongType
from pyshmem.fabric.waits import Until
from pyshmem.location.sites import is_users_file
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import DataType

__tracebackhide__ = True

_LIBRARIES = sys.stdlib_module_names | {"numpy", "torch", "ml_dtypes", "pytest", "_pytest", "mpi4py"}
_TURNS_PER_POLL = 32
_SAFE_IN_THREADS = ("aclshmem_my_pe", "aclshmem_n_pes")


class Function(Marked):
    """A marked function. Its source and annotations are taken at once, while they can still be found."""

    def __init__(self, function: Any) -> None:
        if not isinstance(function, FunctionType):
            raise WrongType(f"PyPTO's decorators mark a function, not {function!r}", fix="give options by keyword")
        self.fn = self.__wrapped__ = function
        self.__name__, self.__qualname__ = function.__name__, function.__qualname__
        self.__module__, self.__doc__ = function.__module__, function.__doc__
        self.annotations = _annotations(function)
        self._lines = source_lines(function)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.__qualname__}>"

    def code(self, in_lockstep: bool, names: dict[str, Any]) -> Callable[..., Any]:
        """The function as a core or its threads run it, with `names` among its globals."""
        code = _device_code(_Source(self.fn, self._lines), in_lockstep)
        if code is None:
            raise InvalidState(
                f"the source of {self.__name__} cannot be found, and PyPTO is compiled from source",
                fix="define it in a file or a notebook, not in exec or on standard input",
            )
        return _twin(self.fn, code, names)

    @cached_property
    def may_wait(self) -> bool:
        """Whether it, or a function that it calls, has a loop that may be waiting for another thread."""
        for function, _ in reached_from(self.fn):
            if isinstance(function, FunctionType) and _is_users(function):
                lines = (
                    self._lines
                    if function.__code__.co_filename == self.fn.__code__.co_filename
                    else source_lines(function)
                )
                definition = definition_of(function.__code__, lines)
                if definition and any(map(may_wait, ast.walk(definition))):
                    return True
        return False


def _annotations(function: FunctionType) -> dict[str, Any]:
    """The parameters' annotations. Those that are text may name variables of the frame that defines the function."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is not function.__globals__:
        frame = frame.f_back
    return {
        name: eval(value, function.__globals__, dict(frame.f_locals)) if isinstance(value, str) else value
        for name, value in function.__annotations__.items()
        if name != "return"
    }


class _Source:
    """A function as a cache's key. Functions with the same code at the same place share their rewriting."""

    def __init__(self, function: FunctionType, lines: list[str] | None = None) -> None:
        self.code = function.__code__
        self.function: Any = function
        self.lines = lines

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: Any) -> bool:
        return self.code is other.code


@lru_cache(maxsize=4096)
def _device_code(source: _Source, in_lockstep: bool) -> CodeType | None:
    definition = definition_of(source.code, source.lines or source_lines(source.function))
    source.function = None  # the cache must not keep its closure alive
    return None if definition is None else compiled(rewritten(definition, in_lockstep), source.code, SUPPORT)


def _twin(function: FunctionType, code: CodeType, names: dict[str, Any]) -> FunctionType:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple([_HELPERS if name == SUPPORT else cells[name] for name in code.co_freevars])
    twin = FunctionType(
        code, function.__globals__ | names if names else function.__globals__, None, function.__defaults__, closure
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _is_users(function: FunctionType) -> bool:
    return is_users_file(function.__code__.co_filename) and str(function.__module__).split(".")[0] not in _LIBRARIES


def _conversion(builtin: type, dtype: type) -> Callable[..., Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, Chosen):
            return as_chosen(builtin(value))
        return converted(value, np.dtype(dtype)) if is_runtime(value) else builtin(value)

    return convert


def _is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(as_bool(value), kinds)


def _range(*bounds: Any) -> Any:
    """Python's `range` of constants stays Python's, unless `_counted` gets it."""
    is_constant = all(isinstance(bound, int) and not is_runtime(bound) for bound in bounds)
    return range(*bounds) if is_constant and 0 not in bounds[2:] else _language.range(*bounds)


def _counted(items: Any) -> Any:
    """What `for i in range(...)` loops over."""
    if type(items) is range and not is_left_to_python():
        return _language.range(items.start, items.stop, items.step)
    return items


_BUILTINS: dict[int, Callable[..., Any]] = {
    id(builtins.min): smallest,
    id(builtins.max): largest,
    id(builtins.range): _range,
    id(isinstance): _is_instance,
    id(bool): truth,
    id(int): _conversion(int, np.int64),
    id(float): _conversion(float, np.float32),
}


def _callee(function: Any) -> Any:
    """What device code calls in a function's place. A plain function of the user's is inlined, so it is rewritten."""
    if type(function) is MethodType and type(function.__func__) is FunctionType and _is_users(function.__func__):
        return partial(_callee(function.__func__), function.__self__)
    if type(function) is not FunctionType:
        return _BUILTINS.get(id(function), function)
    if is_users_file(function.__code__.co_filename) and _is_users(function):
        code = _device_code(_Source(function), THREADS.get() is not None)
        return function if code is None else _twin(function, code, running_core().state(KernelState).names)
    name = function.__name__
    if name.startswith("aclshmem") and ".simt" not in function.__module__ and name not in _SAFE_IN_THREADS:
        kernel_core(f"pyshmem.device's {name}, unlike the calls of pyshmem.device.simt,")
    return function


def _annotated(value: Any, annotation: Callable[[], Any]) -> Any:
    """The value of `x: pl.DT_INT32 = value`. The compiler drops the annotation."""
    try:
        dtype = annotation()
    except (NameError, AttributeError):  # Python never evaluates it
        return value
    if isinstance(dtype, DataType) and _would_change(value, dtype.dtype):
        ignored_here_too(f"the annotation {dtype}, which would change this value,")
    return value


def _would_change(value: Any, dtype: np.dtype[Any]) -> bool:
    """Whether a conversion to that type would give another number."""
    if not isinstance(value, NUMBERS) or is_too_wide(value):
        return False
    given = unprinted(value)
    wanted = converted(given, dtype)
    if wanted is given:
        return False
    if is_float(given.dtype) or is_float(wanted.dtype):
        given, wanted = given.astype(np.float64), wanted.astype(np.float64)
    return culprit((wanted != given) & (given == given)) is not None  # a NaN equals nothing


def _first_type(value: Any) -> np.dtype[Any] | None:
    """The type that the compiler gives a variable throughout a loop: that of its value before the loop."""
    is_number = isinstance(value, NUMBERS) and not is_too_wide(value)
    return unprinted(value).dtype if is_number and not is_left_to_python() else None


def _carried(name: str, value: Any, first_type: np.dtype[Any]) -> None:
    if getattr(value, "dtype", None) is not first_type and _would_change(value, first_type):
        instead = f"keeps it a {first_type}, which changes its value; give it the right type before the loop"
        ignored(f"the new type that a loop gives to `{name}`", instead)


def _unsigned_test(name: str, left: Any, right: Any) -> Any:
    """A comparison with a loop's variable in it, which is a uint64 on hardware."""
    result = OPERATORS[name](left, right)
    if is_runtime(result) and not (is_float(typed(left).dtype) or is_float(typed(right).dtype)):
        signs_differ = (left < 0) != (right < 0)
        if culprit(signs_differ) and not is_left_to_python():
            instead = "makes the variable of pl.range unsigned, so on hardware the condition may have another result"
            ignored("the sign of a negative number in this comparison", f"{instead}; write `i >= 1`, not `i - 1 >= 0`")
    return result


def _power(base: Any, exponent: Any) -> Any:
    if is_runtime(base) or is_runtime(exponent):
        refuse_if_compiled("`**` on a run-time value")
    return OPERATORS["Pow"](base, exponent)


def _shifted_left(value: Any, count: Any) -> Any:
    """The compiler prints a constant with no suffix, so C++ takes a small one for a 32-bit int."""
    result = OPERATORS["LShift"](value, count)
    is_bare = type(value) is int or (isinstance(value, Constant) and value.dtype.itemsize == 8)
    is_narrow = is_bare and isinstance(value, int) and -(2**31) <= value < 2**31 and is_runtime(count)
    if is_narrow and culprit((result < -(2**31)) | (result >= 2**31)) and not is_left_to_python():
        instead = "shifts it as a 32-bit int, which this result does not fit; pass it as an int64 argument"
        ignored(f"the 64-bit width of the constant {value} in `<<`", instead)
    return result


def _chain_in_builtin(result: Any) -> Any:
    if is_runtime(result):
        refuse_if_compiled("a chained comparison")
    return result


def _merged(value: Any, convert: Callable[[Any], Any] = runtime) -> Any:
    """What a variable holds where paths meet."""
    if isinstance(value, int | float) and not is_too_wide(value) and not is_left_to_python():
        return as_chosen(value) if is_tiny(value) else convert(value)  # only a use of it loses digits
    return value


def _item(value: Any, *keys: Any) -> Any:
    """`value[a][b]`. What a run-time index takes from a list or a tuple is no constant."""
    is_chosen = is_blended = False
    for key in keys:
        if isinstance(value, list | tuple | dict) and is_runtime(key):
            is_chosen = is_chosen or type(value) in (list, tuple)
            if type(key) is np.ndarray and (threads := THREADS.get()) is not None:
                value, is_blended = threads.picked(value, key), True
                continue
            key = bool(key) if type(key) is np.bool_ else key
        value = value[key]
    if is_blended and isinstance(value, list):  # it is a copy, which would not pass on what is written to it
        raise NotModelled(
            "a whole list is taken from a table, with an index that differs between threads",
            fix="read one number, as in table[i][k], or make the inner lists tuples",
        )
    if is_chosen and isinstance(value, int | float | tuple) and not is_left_to_python():
        return _chosen_numbers(value)
    return value


def _chosen_numbers(value: Any) -> Any:
    """A list stays as it is, because a copy would not pass on what is written to it."""
    return tuple(map(_chosen_numbers, value)) if type(value) is tuple else as_chosen(value)


def _in_each_thread(value: Any, items: Any, is_negated: bool) -> Any:
    """`value in items`, or `not in`, where the value may differ between threads."""
    if isinstance(items, Range):
        is_uniform = items.is_uniform
    else:
        is_uniform = not (isinstance(items, list | tuple) and np.ndarray in map(type, items))
    if not is_uniform:
        raise NotModelled("`in` with items that differ between threads is not modelled", fix="compare with == instead")
    if type(value) is not np.ndarray:
        return chosen(value, (value in items) != is_negated)
    distinct, places = np.unique(value, return_inverse=True)
    return np.array([(each in items) != is_negated for each in distinct])[places]


def _unmodelled(what: str) -> NoReturn:
    raise NotModelled(f"{what} is not part of PyPTO, and is not modelled in SIMT code")


def _check(condition: Any, message: Callable[[], Any]) -> None:
    if found := culprit(negation(condition)):
        raise AssertionError(f"{found[0]}: {message()}".removesuffix(": "))


def _spin() -> None:
    """A loop of the kernel that may be waiting for another core starts a turn."""
    core = running_core()
    state = core.state(KernelState)
    state.spins += 1
    if state.spins % _TURNS_PER_POLL == 0:
        core.poll(Until("waits in a loop", bool))


_HELPERS = CellType(
    SimpleNamespace(
        **OPERATORS | {"Pow": _power, "LShift": _shifted_left},
        Call=Call,
        UNSET=UNSET,
        annotated=_annotated,
        as_bool=as_bool,
        as_chosen=as_chosen,
        callee=_callee,
        carried=_carried,
        chain_in_builtin=_chain_in_builtin,
        check=_check,
        chosen=chosen,
        counted=_counted,
        element=element,
        field=field_value,
        first_type=_first_type,
        in_each_thread=_in_each_thread,
        is_none=is_none,
        is_runtime=is_runtime,
        item=_item,
        key=np.s_,
        logical=logical,
        merged=_merged,
        negation=negation,
        refuse_assert=refuse_assert,
        refused=refuse_if_compiled,
        spin=_spin,
        threads=THREADS.get,
        unmodelled=_unmodelled,
        unsigned_test=_unsigned_test,
    )
)
