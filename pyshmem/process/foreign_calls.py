"""The call of torch.distributed or mpi4py that a thread is in, read from its stack. It needs no wrapper."""

import ast
import inspect
import sys
from itertools import islice
from types import FrameType, MethodType
from typing import NamedTuple

from pyshmem.location.sites import Site, is_users_file
from pyshmem.process.unwinding import source_tree

_C10D = "torch.distributed.distributed_c10d"
_WRAPPERS = ("pyshmem.process.torch_calls", "pyshmem.process.mpi_calls")
# The classes whose compiled methods wait for other ranks.
_CLASSES = {"mpi4py.MPI": ("Comm", "Request", "Message", "Win"), _C10D: ("ProcessGroup", "Work")}


class ForeignCall(NamedTuple):
    name: str
    site: Site


def foreign_call(frame: FrameType | None) -> ForeignCall | None:
    """`frame` is the thread's innermost one."""
    while frame is not None and _module(frame) in _WRAPPERS:
        frame = frame.f_back
    if frame is None:
        return None
    name = frame.f_code.co_name if _module(frame) == _C10D else _compiled_method(frame)
    if name is None:
        return None
    while frame.f_back is not None and _is_library(frame):
        if _module(frame) == _C10D:
            name = f"torch.distributed.{frame.f_code.co_name}"
        frame = frame.f_back
    return ForeignCall(name, Site(frame.f_code.co_filename, frame.f_lineno))


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_library(frame: FrameType) -> bool:
    return _module(frame).partition(".")[0] in ("torch", "mpi4py") or not is_users_file(frame.f_code.co_filename)


def _compiled_method(frame: FrameType) -> str | None:
    """Such a method has no frame, so the caller's source must tell."""
    _, line, _, column = next(islice(frame.f_code.co_positions(), max(frame.f_lasti, 0) // 2, None))
    tree = source_tree(frame)
    for node in ast.walk(tree) if tree else ():
        if not isinstance(node, ast.Call) or (node.end_lineno, node.end_col_offset) != (line, column):
            continue
        if module := _library_of(_receiver(node.func, frame)):
            return f"{module.partition('.')[0]}'s {ast.unparse(node.func).rpartition('.')[2]}"
    return None


def _receiver(node: ast.expr, frame: FrameType) -> object:
    """What a chain such as `self.comm.Ibarrier().Wait` leads to, or its first object of a library. It runs no code."""
    match node:
        case ast.Name(name):
            value = frame.f_locals.get(name, frame.f_globals.get(name))
            return value.__self__ if isinstance(value, MethodType) else value
        case ast.Attribute(inner, name):
            owner = _receiver(inner, frame)
            return owner if _library_of(owner) else inspect.getattr_static(owner, name, None)
        case ast.Call(inner):
            return _receiver(inner, frame)
        case ast.Subscript(inner):  # any item stands for all
            items = _receiver(inner, frame)
            return items[0] if isinstance(items, list | tuple) and items else None
    return None


def _library_of(value: object) -> str | None:
    kind = value if isinstance(value, type) else type(value)
    for module, names in _CLASSES.items():
        if any(getattr(sys.modules.get(module), name, None) in kind.__mro__ for name in names):
            return module
    return None
