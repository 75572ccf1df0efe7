"""The C++ frames of a running kernel or program, in the form that the poll finder reads Python's."""

import ast
import ctypes
import json
import os
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from pyshmem.cpp._abi import ModuleRecord
from pyshmem.cpp._symbols import UserFrame
from pyshmem.cpp._syntax import Node, Translation, Unit
from pyshmem.location.languages import remember_source
from pyshmem.location.sites import Site
from pyshmem.polls.dataflow import Loop, called_name
from pyshmem.polls.places import CodePlace, Source, Use


class _Source(Source):
    """One unit of compilation, as `Tokens.outline` has kept it. A function is translated when it is first needed."""

    def __init__(self, outline: bytes) -> None:
        super().__init__("")
        rows = json.loads(outline)
        self.rows: dict[Site, list[int]] = {}
        for row, (file, line, _) in enumerate(rows):
            self.rows.setdefault(Site(os.path.normpath(file), line), []).append(row)
        self._unit = Unit("\n".join(text for _, _, text in rows).encode(), [line for _, line, _ in rows] + [0])
        self._translated = cache(self._translate)

    def function_at(self, site: Site) -> Translation | None:
        for function in (one for named in self._unit.functions.values() for one in named):
            if function.start_point[0] <= self.rows[site][0] <= function.end_point[0]:
                return self._translated(function)
        return None

    def may_flush(self, tree: ast.AST, depth: int = 3) -> bool:
        for name in {called_name(call) for call in ast.walk(tree) if isinstance(call, ast.Call)}:
            for function in self._unit.functions.get(name, ()):
                self._translated(function)
        return super().may_flush(tree, depth)

    def _translate(self, function: Node) -> Translation | None:
        try:
            found = Translation(self._unit, function)
        except (RecursionError, AttributeError):  # nested too deeply, or so odd that a part of the tree is missing
            return None
        self.parents[found.tree] = self.tree
        self.parents |= {child: node for node in ast.walk(found.tree) for child in ast.iter_child_nodes(node)}
        return found


@cache
def _sources_of(library: str) -> list[_Source]:
    module = ModuleRecord.of(ctypes.CDLL(library, os.RTLD_NOLOAD))
    outlines = ctypes.string_at(module.outlines, module.outlines_end - module.outlines) if module.outlines else b""
    return [_Source(outline) for outline in outlines.split(b"\0") if outline]


class _Place(CodePlace):
    """Debugging information gives a line and the function that it calls, but no column."""

    def __init__(self, call: UserFrame) -> None:
        self._call = call
        remember_source(call.site.file)
        self._start(call.site)
        self.loops = self._loops()

    @cached_property
    def source(self) -> _Source | None:
        return next((one for one in _sources_of(self._call.library) if self.site in one.rows), None)

    @cached_property
    def _translation(self) -> Translation | None:
        return self.source.function_at(self.site) if self.source else None

    @cached_property
    def _candidates(self) -> list[ast.expr]:
        """The likeliest first."""
        if not (self.source and (function := self._translation)):
            return []
        row, callee = self.source.rows[self.site][0], self._call.callee
        calls = [(name, node) for rows, name, node in function.calls if row in rows]
        if not callee:
            return [node for rows, node in function.loads if row in rows]
        return [node for name, node in calls if name == callee] or [node for _, node in calls]

    def _own_node(self) -> ast.expr | None:
        return next(iter(self._candidates), None)

    @cached_property
    def scopes(self) -> list[ast.AST]:
        around = list(self.source.around(self.node)) if self.source and self.node else []
        return around[: next((at + 1 for at, part in enumerate(around) if isinstance(part, ast.FunctionDef)), 0)]

    @property
    def local_names(self) -> tuple[str, ...]:
        return self._translation.locals[self.scopes[-1]] if self._translation else ()

    def _use(self, loop: Loop | None, by_argument: bool) -> Use | None:
        """The hook of a raw load is told only a size, so it takes every word for an integer."""
        if len(self._candidates) != 1 or self._translation is None:
            return None
        is_typed = isinstance(self.node, ast.Call) or self._candidates[0] in self._translation.integer_loads
        return super()._use(loop, by_argument) if is_typed else None


_place_of = cache(_Place)


@cache
def _frame_of(function: str, callers: tuple[UserFrame, ...]) -> Any:
    """The same object for as long as one call runs. Its variables cannot be read."""
    return SimpleNamespace(f_globals={}, f_locals={})


def places_of(calls: tuple[UserFrame, ...]) -> list[tuple[Any, CodePlace]]:
    return [(_frame_of(call.function, calls[at + 1 :]), _place_of(call)) for at, call in enumerate(calls)]
