"""Prepares a typed Python module for Cython, so that its classes are written once.

Cython calls across modules quickly only through a .pxd file, which repeats every field and signature. This derives
that file from the annotations, with a copy of the module whose annotations Cython reads as we mean them. The copy keeps
every line number. docs/architecture.md gives the rules that a compiled module follows.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_C_TYPES = {"int": ("long long", "longlong"), "bool": ("bint", "bint"), "float": ("double", "double")}
_BUILTINS = {"str", "bytes", "bytearray", "list", "dict", "tuple", "set", "frozenset", "slice"}
_CLOSURES = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)


class Exports(NamedTuple):
    """What other compiled modules reach in C."""

    classes: set[str]
    others: set[str]  # functions and constants


def exports_of_pxd(text: str) -> Exports:
    constants = re.findall(r"^cpdef enum:.*\n((?: +.*\n)+)", text, re.MULTILINE)
    names = re.findall(r"\b[A-Z][A-Z\d_]*\b", re.sub(r"#.*", "", "".join(constants)))
    functions = re.findall(r"^cpdef [^(\n]*?(\w+)\(", text, re.MULTILINE)
    return Exports(set(re.findall(r"^cdef class (\w+)", text, re.MULTILINE)), {*names, *functions})


class Module:
    """`called` has the name of every function and method that compiled code calls. Only those need a C entry."""

    def __init__(self, source: str, called: set[str]) -> None:
        self._lines, self._tree, self._called = source.encode().split(b"\n"), ast.parse(source), called
        calls = {id(node.func) for node in ast.walk(self._tree) if isinstance(node, ast.Call)}
        self._passed_on = {_last_name(node) for node in ast.walk(self._tree) if id(node) not in calls}
        body = self._tree.body
        self._classes = [node for node in body if isinstance(node, ast.ClassDef) and _is_compiled_class(node)]
        self._functions = [node for node in body if self._keyword(node)]
        self._constants = [
            node for node in body if isinstance(node, ast.AnnAssign) and _text(node.annotation) == "Final"
        ]
        self._types = {node.name for node in self._classes}
        self._edits: list[tuple[ast.stmt | ast.expr, str]] = []

    @property
    def exports(self) -> Exports:
        others = {node.name for node in self._functions if not node.name.startswith("_")}
        return Exports(set(self._types), others | {_text(node.target) for node in self._constants})

    def translate(self, exports: Mapping[str, Exports]) -> tuple[str, str]:
        """The .pxd file, and the copy to compile."""
        origins = self._import_in_c(exports)
        self._types |= origins.keys()
        declarations = "\n".join(self._declarations())
        used = [
            f"from {origin} cimport {name}"
            for name, origin in origins.items()
            if name in re.findall(r"\w+", declarations)
        ]
        self._retype()
        self._keep_signatures()
        for node, text in sorted(self._edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
            first, last = node.lineno - 1, (node.end_lineno or 0) - 1
            line = self._lines[first][: node.col_offset] + text.encode() + self._lines[last][node.end_col_offset :]
            self._lines[first : last + 1] = [line] + [b""] * (last - first)
        self._lines[0] = b"from __future__ import annotations; import cython"  # in place of the comment that marks it
        return "\n".join(["cimport cython", *used, declarations, ""]), b"\n".join(self._lines).decode()

    def _import_in_c(self, exports: Mapping[str, Exports]) -> dict[str, str]:
        """Returns the module of each imported class."""
        origins = {}
        for node in self._tree.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                self._edits.append((node, ""))
            elif isinstance(node, ast.ImportFrom) and node.module in exports:
                classes, others = exports[node.module]
                names = [alias.name for alias in node.names]
                origins |= dict.fromkeys(classes.intersection(names), node.module)
                sources = [("cython.cimports." if name in classes | others else "") + node.module for name in names]
                self._edits.append((node, "; ".join(map("from {} import {}".format, sources, names))))
        return origins

    def _declarations(self) -> Iterator[str]:
        for constant in self._constants:
            self._edits.append((constant, ""))
            yield f"cpdef enum:\n    {_text(constant.target)} = {_text(constant.value)}"
        yield from (f"cdef class {node.name}" for node in self._classes if not node.bases)
        for node in self._classes:
            marks = {_last_name(getattr(mark, "func", mark)) for mark in node.decorator_list}
            fields = [part for part in node.body if isinstance(part, ast.AnnAssign) and "ClassVar" not in _text(part)]
            self._edits += [(mark, "cython.cclass") for mark in node.decorator_list]
            self._edits += [(field, "pass") for field in fields]
            if "dataclass" in marks:
                self._edits[-1] = fields[-1], self._initialiser(fields)
            yield (
                "@cython.final\n" * ("final" in marks)
                + f"cdef class {node.name}"
                + "".join(f"({_text(base)})" for base in node.bases)
                + ":"
            )
            for field in fields:
                name = _text(field.target)
                access = "" if name.startswith("_") else "readonly " if "dataclass" in marks else "public "
                yield f"    cdef {access}{self._type(field.annotation)[0]} {name}"
            yield from (f"    {self._signature(part, True)}" for part in node.body if self._keyword(part))
            yield "    pass"
        yield from map(self._signature, self._functions)

    def _initialiser(self, fields: list[ast.AnnAssign]) -> str:
        names = [_text(field.target) for field in fields]
        parameters = [
            f"{name}: {self._type(field.annotation)[1]}" + (f" = {_text(field.value)}" if field.value else "")
            for name, field in zip(names, fields, strict=True)
        ]
        return f"def __init__(self, {', '.join(parameters)}): " + "; ".join(f"self.{name} = {name}" for name in names)

    def _keyword(self, node: ast.stmt) -> str:
        """How a function is declared: "cdef" for C alone, "cpdef" for C and Python, or not at all."""
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.name.endswith("__"):
            return ""
        inside = [part for statement in node.body for part in ast.walk(statement)]
        is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in inside)
        if is_generator or node.args.vararg or node.args.kwarg or node.args.kwonlyargs or node.name not in self._called:
            return ""
        if node.name.startswith("_") and node.name not in self._passed_on:
            return "cdef"
        return "" if any(isinstance(part, _CLOSURES) for part in inside) else "cpdef"

    def _signature(self, node: ast.FunctionDef, is_method: bool = False) -> str:
        given = node.args.args
        parameters = [f"{self._type(one.annotation)[0]} {one.arg}" for one in given]
        for at in range(len(given) - len(node.args.defaults), len(given)):
            parameters[at] += "=*"
        parameters[:is_method] = ["self"] * is_method
        return f"{self._keyword(node)} {self._type(node.returns)[0]} {node.name}({', '.join(parameters)})"

    def _retype(self) -> None:
        replaced = {id(node) for node, _ in self._edits}
        for node in ast.walk(self._tree):
            annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
            if annotation is not None and id(node) not in replaced and "ClassVar" not in _text(annotation):
                self._edits.append((annotation, self._type(annotation)[1]))

    def _keep_signatures(self) -> None:
        """Let `help` and `inspect` show what Cython's own signatures lose, in the classes of `__all__`."""
        exported = "".join(_text(node) for node in self._tree.body if _text(node).startswith("__all__"))
        for node in (node for node in self._classes if repr(node.name) in exported):
            for method in (part for part in node.body if isinstance(part, ast.FunctionDef)):
                defaults = method.args.defaults
                if method.name == "__init__" and (doc := ast.get_docstring(node)):
                    words = [one.arg for one in method.args.args[1:]]
                    for at, default in enumerate(defaults, len(words) - len(defaults)):
                        words[at] += f"={_text(default)}"
                    self._edits.append((node.body[0], repr(f"{node.name}({', '.join(words)})\n--\n\n{doc}")))
                elif any(isinstance(default, ast.Attribute) for default in defaults):  # such as an enum's member
                    self._lines[method.lineno - 2] += b"    @cython.binding(True)"  # on the blank line above

    def _type(self, annotation: ast.expr | None) -> tuple[str, str]:
        """As a .pxd file spells it, and as an annotation does."""
        text = _text(annotation)
        if text in _C_TYPES:
            return _C_TYPES[text][0], f"cython.{_C_TYPES[text][1]}"
        match annotation:
            case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) if _text(inner) not in _C_TYPES:
                name = self._type(inner)[0]
                return name, name if name == "object" else f"{name} | None"
            case ast.Subscript(ast.Name(name)) | ast.Name(name) if name in _BUILTINS | self._types:
                return name, name
        return "object", "object"


def called_names(source: str) -> set[str]:
    return set(re.findall(r"(?<!def )\b(\w+)\(", source))


def _is_compiled_class(node: ast.ClassDef) -> bool:
    """Exceptions, enums, named tuples and protocols stay Python's own classes."""
    return not any(re.search(r"Exception$|Enum$|^NamedTuple$|^Protocol$|\[", _text(base)) for base in node.bases)


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _text(node: ast.AST | None) -> str:
    return "" if node is None else ast.unparse(node)
