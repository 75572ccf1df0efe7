"""Sending functions, results and exceptions to another process."""

from __future__ import annotations

import io
import linecache
import marshal
import pickle
import sys
import traceback
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from pyshmem.errors import WrongType
from pyshmem.process.import_hooks import add_finder


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which tracebacks and kernels need
            return marshal.loads, (marshal.dumps(value),)
        arrays = sys.modules.get("pyshmem.memory.arrays")
        if arrays is not None and isinstance(value, arrays.SymmetricArray):  # its copy is not symmetric
            return value.view(arrays.np.ndarray).__reduce__()
        return super().reducer_override(value)


def serialise(value: object, what: str) -> bytes:
    """A module that is still being imported goes by value: importing it would run its call to `launch` again."""
    unfinished = [
        module
        for module in tuple(sys.modules.values())
        if getattr(_globals(module).get("__spec__"), "_initializing", False)
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in unfinished:
        cloudpickle.register_pickle_by_value(module)
    try:
        with io.BytesIO() as file:
            _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
            return file.getvalue()
    except Exception as error:
        raise WrongType(
            f"{what} cannot be sent to another process: {error}",
            fix="pass plain data and arrays; make files, locks, streams and pointers inside the function",
        ) from error
    finally:
        for module in unfinished:
            cloudpickle.unregister_pickle_by_value(module)


class Sources(NamedTuple):
    """The code that another process cannot find by itself. It is also a last-resort import finder."""

    cells: dict[str, Any]  # linecache's entries that have no file, such as a notebook's
    modules: dict[str, str | None]  # pytest, for one, imports from places that are not on sys.path

    @classmethod
    def here(cls) -> Sources:
        cells = {name: entry for name, entry in tuple(linecache.cache.items()) if len(entry) == 4 and entry[1] is None}
        modules = {name: _globals(module).get("__file__") for name, module in tuple(sys.modules.items())}
        files = {name: file for name, file in modules.items() if isinstance(file, str) and file.endswith(".py")}
        parents = {name.rsplit(".", depth)[0] for name in files for depth in range(1, name.count(".") + 1)}
        return cls(cells, {**dict.fromkeys(parents), **files})

    def install(self) -> None:
        linecache.cache.update(self.cells)
        add_finder(self, first=False)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        file = self.modules[name]
        return spec_from_file_location(name, file) if file else ModuleSpec(name, None, is_package=True)


class RemoteTraceback(Exception):
    """The cause of an exception that came from another process."""


class PickledError(NamedTuple):
    """An exception, in several forms: not every one survives pickling."""

    whole: bytes | None
    classes: list[bytes]  # its own, then its bases
    name: str
    message: str
    trace: str

    @classmethod
    def of(cls, error: BaseException) -> PickledError:
        frames = error.__traceback__
        while frames and frames.tb_next and frames.tb_frame.f_globals.get("__package__") == __package__:
            frames = frames.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        classes = [_try_serialise(kind) for kind in type(error).__mro__ if issubclass(kind, BaseException)]
        return cls(_try_serialise(error), list(filter(None, classes)), type(error).__name__, _message(error), trace)

    def rebuild(self, pe: int, n_pes: int) -> BaseException:
        error = self._original() or self._substitute()
        error.__cause__ = RemoteTraceback(f"on PE {pe} of {n_pes}:\n{self.trace.rstrip()}")
        error.add_note(f"raised on PE {pe} of {n_pes}")
        return error

    def _original(self) -> BaseException | None:
        with suppress(Exception):
            error = pickle.loads(self.whole or b"")
            # A constructor that words the message would word it twice. A default repr holds an address.
            if isinstance(error, BaseException) and (str(error) == self.message or " at 0x" in self.message):
                return error
        return None

    def _substitute(self) -> BaseException:
        """The closest class that can hold the message without its constructor."""
        for pickled in self.classes:
            with suppress(Exception):
                kind = pickle.loads(pickled)
                error: BaseException = kind.__new__(kind)
                error.args = (self.message if kind.__name__ == self.name else f"{self.name}: {self.message}",)
                str(error)
                return error
        return RuntimeError(f"{self.name}: {self.message}")


def _globals(module: object) -> dict[str, Any]:
    """Without waking a lazy module."""
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def _try_serialise(value: object) -> bytes | None:
    with suppress(WrongType):
        return serialise(value, "")
    return None


def _message(error: BaseException) -> str:
    with suppress(Exception):
        return str(error)
    return ""
