"""Whether the exception that a thread is handling will end the program, as far as the source shows.

A PE that fails may wait for the others in a `finally` block. They will never come, and the error would never show.
"""

import ast
import builtins
import linecache
import re
from collections.abc import Iterator
from types import FrameType

from pyshmem.process.garbage_collection import without_collection
from pyshmem.process.shutdown import is_multiprocessing_top

_SWALLOWS = re.compile(r"suppress|raises|testPartExecutor|subTest", re.IGNORECASE)  # the usual context managers that do


def is_fatal(error: BaseException) -> bool:
    """False if any code may catch it, or if a frame has no source."""
    if isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
        return False
    frame = error.__traceback__.tb_frame if error.__traceback__ else None
    if frame is None or _may_stop(frame, error, is_handling=True):
        return False
    frame = frame.f_back
    while frame is not None and not is_multiprocessing_top(frame):
        if frame.f_globals.get("__name__") not in ("runpy", "contextlib") and _may_stop(frame, error, False):
            return False
        frame = frame.f_back
    return True


def source_tree(frame: FrameType) -> ast.Module | None:
    """The frame's whole file, if it can be read."""
    try:
        with without_collection():
            tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    except (SyntaxError, ValueError):
        return None
    return tree if tree.body else None


def _may_stop(frame: FrameType, error: BaseException, is_handling: bool) -> bool:
    if (tree := source_tree(frame)) is None:
        return True
    for statement in _enclosing(tree, frame.f_lineno):
        if isinstance(statement, ast.With) and any(_SWALLOWS.search(ast.unparse(item)) for item in statement.items):
            return True
        if isinstance(statement, ast.ExceptHandler) and is_handling and not _passes_on(statement):
            return True
        if isinstance(statement, ast.Try | ast.TryStar):
            if _may_jump_out(statement.finalbody):
                return True
            is_in_body = frame.f_lineno <= (statement.body[-1].end_lineno or 0)
            if is_in_body and not all(_passes_on(each) or _is_for_others(each, error) for each in statement.handlers):
                return True
    return False


def _enclosing(tree: ast.AST, line: int) -> list[ast.AST]:
    """The statements around a line, within its function."""
    found: list[ast.AST] = []
    for node in _path_to(tree, line):
        found = [] if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else [*found, node]
    return found


def _path_to(node: ast.AST, line: int) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.match_case):
            yield from _path_to(child, line)
        elif isinstance(child, ast.stmt | ast.ExceptHandler) and child.lineno <= line <= (child.end_lineno or 0):
            yield child
            yield from _path_to(child, line)


def _passes_on(handler: ast.ExceptHandler) -> bool:
    if _may_jump_out(handler.body):  # as a loop that tries again does
        return False
    last = handler.body[-1]
    return isinstance(last, ast.Raise) or re.fullmatch(r"(sys\.)?exit\([1-9]\d*\)", ast.unparse(last)) is not None


def _may_jump_out(block: list[ast.stmt]) -> bool:
    return any(map(_jumps, block))


def _jumps(node: ast.AST, jumps: tuple[type, ...] = (ast.Return, ast.Break, ast.Continue)) -> bool:
    inner = (ast.Return,) if isinstance(node, ast.For | ast.While) else jumps
    return isinstance(node, jumps) or any(_jumps(child, inner) for child in ast.iter_child_nodes(node))


def _is_for_others(handler: ast.ExceptHandler, error: BaseException) -> bool:
    kind = getattr(builtins, handler.type.id, None) if isinstance(handler.type, ast.Name) else None
    return isinstance(kind, type) and not isinstance(error, kind)
