"""Mending the few places where pyasc is not Python, and runtime scalars alone cannot make up the difference.

Lines and columns are kept, so tracebacks, debuggers and coverage see the user's file. A function that needs no
mending keeps its own code.
"""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

from pyshmem.device._jit.source import compiled, definition_of
from pyshmem.device._values.scalars import Range, float_first, is_runtime, runtime_receiver
from pyshmem.errors import OutOfBounds

__tracebackhide__ = True

_SUPPORT = "__asc__"  # the variable through which mended code reaches its helpers
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv"}
_WITHOUT_EFFECT = ("get_", "has_", "ascend_is_", "len", "isinstance", "cast", "ceildiv")  # beginnings of names


def as_device_code(function: FunctionType, lines: list[str], constants: Mapping[str, str]) -> FunctionType:
    """The function as a core runs it. `constants` gives the type named by each ConstExpr parameter."""
    code, names = function.__code__, function.__globals__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    definition = definition_of(code, lines)
    if definition is not None:
        floats = {name for name, wanted in constants.items() if wanted in ("", "float")}
        floats.update(name for name in code.co_names if type(names.get(name)) is float)
        for name, cell in cells.items():
            with suppress(ValueError):  # not assigned yet
                floats.update([name] * (type(cell.cell_contents) is float))
        mender = _Mender(floats, {*code.co_varnames, *code.co_cellvars})
        definition.body = [mender.visit(statement) for statement in definition.body]
        if mender.has_mended:
            code = compiled(definition, code, _SUPPORT)
            cells[_SUPPORT] = CellType(_HELPERS)
    # A function takes its builtins from its globals when it is made. That gives it our `range`, even with no source.
    usual = names.get("__builtins__", builtins)
    names["__builtins__"] = {**function.__builtins__, "range": Range}  # type: ignore[attr-defined,unused-ignore]
    try:
        twin = FunctionType(code, names, None, function.__defaults__, tuple(cells[name] for name in code.co_freevars))
    finally:
        names["__builtins__"] = usual
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


class _Mender(ast.NodeTransformer):
    def __init__(self, floats: set[str], variables: set[str]) -> None:
        self.floats, self.variables = floats, variables
        self.has_mended = False

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return node  # recompiling would lose pytest's explanations

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if self._may_be_float(node.value):
            self.floats.update(target.id for target in node.targets if isinstance(target, ast.Name))
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> ast.AST:
        """`with matmul.iterate() as count` is a loop."""
        self.generic_visit(node)
        match node.items:
            case [ast.withitem(ast.Call(ast.Attribute(attr="iterate")) as tiles, target)]:
                self.has_mended = True
                loop = ast.For(target or ast.Name("__count__", ast.Store()), tiles, node.body, [])
                return ast.copy_location(loop, node)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        """pyasc has no comprehensions, so theirs stay Python's numbers. A slice of our `range` is a plain one."""
        self.generic_visit(node)
        match node.iter:
            case ast.Call(ast.Name("range")):
                self.has_mended = True
                node.iter = ast.copy_location(ast.Subscript(node.iter, ast.Slice(), ast.Load()), node.iter)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """In `0.5 * i`, the runtime `i` sets the type."""
        is_float_first = self._may_be_float(node.left) and not isinstance(node.right, ast.Constant)
        self.generic_visit(node)
        if is_float_first and type(node.op) in _OPERATORS:
            return self._call(node, "float_first", _helper(_OPERATORS[type(node.op)]), node.left, node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`.cast` and `.ceildiv` also work on a comparison, and on the plain int that a SHMEM call returns."""
        self.generic_visit(node)
        match node.func:
            case ast.Attribute(ast.Name(name)) if name not in self.variables:
                pass
            case ast.Attribute(ast.Name() | ast.Call() | ast.Compare() | ast.BinOp() | ast.IfExp(), "cast" | "ceildiv"):
                node.func.value = self._call(node.func.value, "runtime_receiver", node.func.value)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """After a runtime value, `and` and `or` evaluate their right side too. Only its calls can tell."""
        can_tell = any(isinstance(inner, ast.Call) and _may_have_effect(inner) for inner in ast.walk(node.values[-1]))
        self.generic_visit(node)
        if len(node.values) != 2 or not can_tell or any(map(_needs_own_frame, ast.walk(node))):
            return node
        left, right = _lambda("__see__", _seen(node.values[0])), _lambda("", node.values[1])
        return self._call(node, "both_sides", ast.Constant(isinstance(node.op, ast.And)), left, right)

    def _may_be_float(self, node: ast.expr) -> bool:
        match node:
            case ast.Constant(float()):
                return True
            case ast.Name(name):
                return name in self.floats
            case ast.UnaryOp(operand=operand):
                return self._may_be_float(operand)
            case ast.BinOp(left, _, right):
                return self._may_be_float(left) or self._may_be_float(right)
        return False

    def _call(self, place: ast.expr, helper: str, *arguments: ast.expr) -> ast.expr:
        self.has_mended = True
        return ast.copy_location(ast.Call(_helper(helper), list(arguments), []), place)


def _helper(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(_SUPPORT, ast.Load()), name, ast.Load())


def _lambda(parameter: str, body: ast.expr) -> ast.expr:
    parameters = ast.arguments([], [ast.arg(parameter)] if parameter else [], None, [], [], None, [])
    return ast.copy_location(ast.Lambda(parameters, body), body)


def _seen(node: ast.expr) -> ast.expr:
    """A condition, with each operand passed through `__see__`."""
    if isinstance(node, ast.Compare):
        node.left, node.comparators = _seen(node.left), [_seen(operand) for operand in node.comparators]
    elif isinstance(node, ast.BoolOp):
        node.values = [_seen(operand) for operand in node.values]
    elif isinstance(node, ast.UnaryOp):
        node.operand = _seen(node.operand)
    elif not isinstance(node, ast.Constant):
        return ast.copy_location(ast.Call(ast.Name("__see__", ast.Load()), [node], []), node)
    return node


def _may_have_effect(call: ast.Call) -> bool:
    name: str = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    return not name.startswith(_WITHOUT_EFFECT)


def _needs_own_frame(node: ast.AST) -> bool:
    return isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom) or getattr(node, "id", "") in ("super", "locals")


def _both_sides(is_and: bool, left: Callable[[Callable[[Any], Any]], Any], right: Callable[[], Any]) -> Any:
    operands = []

    def see(operand: Any) -> Any:
        operands.append(operand)
        return operand

    first = left(see)
    if bool(first) is is_and:
        return right()
    if any(map(is_runtime, operands)):
        with suppress(ArithmeticError, LookupError, OutOfBounds):  # a core computes garbage here, and drops it
            right()
    return first


_HELPERS = SimpleNamespace(
    float_first=float_first,
    runtime_receiver=runtime_receiver,
    both_sides=_both_sides,
    **{name: getattr(operator, name) for name in _OPERATORS.values()},
)
