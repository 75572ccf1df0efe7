"""From a function to its syntax tree and back, for front ends whose language is not quite Python."""

import ast
import linecache
import sys
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from pyshmem.process.garbage_collection import without_collection


def source_lines(function: FunctionType) -> list[str]:
    """The lines of the function's file, notebook cell or `python -c` command; none for code from `exec`."""
    file = function.__code__.co_filename
    if file == "<string>" and sys.argv[:1] == ["-c"]:
        return sys.orig_argv[-len(sys.argv)].splitlines(keepends=True)
    linecache.checkcache(file)
    return linecache.getlines(file, function.__globals__)


def parsed(text: str) -> ast.Module:
    """Before 3.11.8 and 3.12.2, Python raises SystemError if a finaliser, or a thread that one lets in, parses too."""
    with without_collection():
        return ast.parse(text)


def definition_of(code: CodeType, lines: list[str]) -> ast.FunctionDef | None:
    first = code.co_firstlineno
    if len(lines) < first:
        return None
    last = max(end or first for _, end, _, _ in code.co_positions())
    opening = "\n" * (first - 2) + "if 1:\n" if lines[first - 1][0] in " \t" else "\n" * (first - 1)
    for text in (opening + "".join(lines[first - 1 : last]), "".join(lines)):  # a whole file is slow to parse
        with suppress(SyntaxError):
            for node in ast.walk(parsed(text)):
                if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                    start = node.decorator_list[0] if node.decorator_list else node
                    if start.lineno == first:
                        return node
    return None


def compiled(definition: ast.FunctionDef, original: CodeType, support: str) -> CodeType:
    """Compile it inside a function that holds its free variables, and a class that mangles its private names.

    `support` is one more free variable, through which it reaches its helpers.
    """
    owner = ["_", *original.co_qualname.split(".")][-2]
    variables = ", ".join([support, *original.co_freevars])
    module: Any = parsed(f"def scope({variables}):\n class {owner if owner.isidentifier() else '_'}: pass")
    module.body[0].body[0].body = [definition]
    code: CodeType = compile(ast.fix_missing_locations(module), original.co_filename, "exec")
    while code.co_name != original.co_name or code.co_firstlineno != original.co_firstlineno:
        code = [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]
    return code.replace(co_qualname=original.co_qualname)
