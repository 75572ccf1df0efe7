"""C++ functions as Python syntax trees, so that the poll finder has one analysis for both languages.

A tree keeps what feeds what, and what ends a loop. It is never run, except for a test of a number against a constant.
"""

import ast
import keyword
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import tree_sitter
import tree_sitter_cpp

from pyshmem.cpp._spellings import python_name

Node = Any  # of tree-sitter's
_COMPARISONS = {"==": ast.Eq, "!=": ast.NotEq, ">": ast.Gt, ">=": ast.GtE, "<": ast.Lt, "<=": ast.LtE}
_ARITHMETIC = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "%": ast.Mod, "<<": ast.LShift, ">>": ast.RShift}
_ARITHMETIC |= {"&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor}
_CASTS = re.compile(r"\w+_cast|u?int\d+_t|size_t|half|float|int")
_WIDE_INTEGER = re.compile(r"\b(u?int(32|64)_t|int|long)\b")
_NAMES = ("identifier", "field_identifier", "operator_name", "destructor_name")


class Unit:
    """A preprocessed file. `lines` gives each of its rows a line number."""

    def __init__(self, text: bytes, lines: list[int]) -> None:
        self.lines = lines
        self.functions: dict[str, list[Node]] = {}
        self.variables: dict[str, list[Node]] = {}  # the declarations outside functions
        self._tree = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language())).parse(text)
        unread = [self._tree.root_node]
        while unread:
            node = unread.pop()
            if node.type == "function_definition":
                self.functions.setdefault(python_name(_name_in(node)), []).append(node)
            elif node.type in ("declaration", "field_declaration", "enumerator", "parameter_declaration"):
                for part in node.children_by_field_name("declarator") or [node]:
                    self.variables.setdefault(_name_in(part), []).append(part)
                unread += node.children_by_field_name("type")
            else:
                unread += node.named_children


class Translation:
    """One function. Members and globals are named `this.x`, and pyshmem's calls `asc.x`, as they are in Python."""

    def __init__(self, unit: Unit, function: Node) -> None:
        self.calls: list[tuple[range, str, ast.expr]] = []  # each with its rows and its name
        self.loads: list[tuple[range, ast.expr]] = []  # what may read through a pointer
        self.integer_loads: set[ast.expr] = set()
        self.locals: dict[ast.AST, tuple[str, ...]] = {}  # of it, and of its lambdas
        self._unit, self._declared, self._lambdas = unit, dict[str, Node](), dict[str, list[Node]]()
        self._hoisted: list[ast.stmt] = []
        self._outputs: list[ast.expr] = []
        self._breaks = True  # and does not leave a switch
        self.tree = self._function(python_name(_name_in(function)), function)

    # Statements

    def _function(self, name: str, node: Node) -> ast.FunctionDef:
        """What it gives back through references, it also returns."""
        outer = self._outputs, self._hoisted, self._breaks, dict(self._declared)
        parameters = _parameters_of(node)
        self._declared |= {_name_in(one): one for one in parameters}
        self._outputs = [self._variable(_name_in(parameters[at])) for at in _outputs_of(node)]
        self._hoisted, self._breaks = [], True
        body = self._block(node.child_by_field_name("body"))
        body += [self._at(node, ast.Return(ast.Tuple(self._outputs, ast.Load())))] * bool(self._outputs)
        arguments = ast.arguments([], [], None, [], [], None, [])
        function = self._at(node, ast.FunctionDef(name, arguments, body, []))
        self.locals[function] = tuple(_plain(one) for one, at in self._declared.items() if outer[3].get(one) != at)
        self._outputs, self._hoisted, self._breaks, self._declared = outer
        return function  # type: ignore[no-any-return]

    def _block(self, *nodes: Node) -> list[ast.stmt]:
        return [one for node in nodes for one in self._statements(node)] or [ast.Pass(lineno=0)]

    def _statements(self, node: Node) -> list[ast.stmt]:
        if node is None:
            return []
        found = [self._at(node, one) for one in self._statement(node, node.child_by_field_name)]
        hoisted, self._hoisted = self._hoisted, []
        return hoisted + found

    def _statement(self, node: Node, field: Any) -> Iterator[ast.stmt]:
        match node.type:
            case "declaration":
                yield from map(self._declare, node.children_by_field_name("declarator"))
            case "if_statement":
                yield from self._statements(field("condition").child_by_field_name("initializer"))
                test, other = self._expression(field("condition")), field("alternative")
                yield ast.If(test, self._block(field("consequence")), self._statements(other))
            case "while_statement":
                yield ast.While(self._expression(field("condition")), self._body(field("body")), [])
            case "for_statement":  # the update comes first, as no `continue` skips it
                yield from self._statements(field("initializer"))
                test = self._expression(field("condition")) if field("condition") else ast.Constant(True)
                yield ast.While(test, self._statements(field("update")) + self._body(field("body")), [])
            case "for_range_loop":
                self._declared[name := _name_in(field("declarator"))] = node
                yield ast.For(self._variable(name), self._expression(field("right")), self._body(field("body")), [])
            case "do_statement":
                body, test = self._body(field("body")), field("condition")
                end = ast.If(ast.UnaryOp(ast.Not(), self._expression(test)), [self._at(test, ast.Break())], [])
                yield ast.While(ast.Constant(True), [*body, self._at(test, end)], [])
            case "switch_statement":
                test, breaks, self._breaks = self._expression(field("condition")), self._breaks, False
                yield from [ast.If(test, self._block(case), []) for case in field("body").named_children]
                self._breaks = breaks
            case "break_statement":
                yield ast.Break() if self._breaks else ast.Pass()
            case "continue_statement":
                yield ast.Continue()
            case "return_statement":
                values = [*map(self._expression, node.named_children), *self._outputs]
                yield ast.Return(values[0] if len(values) == 1 else ast.Tuple(values, ast.Load()))
            case "assignment_expression" | "update_expression":
                target, value = self._assignment(node)
                yield ast.Assign([target], value)
            case "call_expression":
                yield self._call_statement(node)
            case kind if kind.endswith("_expression") and kind != "comma_expression":
                yield ast.Expr(self._expression(node))
            case _:
                yield from [one for child in node.named_children for one in self._statements(child)]

    def _body(self, node: Node) -> list[ast.stmt]:
        breaks, self._breaks = self._breaks, True
        body, self._breaks = self._block(node), breaks
        return body

    def _declare(self, declarator: Node) -> ast.stmt:
        name, value = _name_in(declarator), declarator.child_by_field_name("value")
        if value is not None and value.type == "lambda_expression":
            self._lambdas[python_name(name)] = [value]
            return self._function(python_name(name), value)
        given = self._expression(value or declarator.child_by_field_name("parameters"))
        self._declared[name] = declarator
        return ast.Assign([ast.Name(_plain(name), ast.Load())], given)

    def _assignment(self, node: Node) -> tuple[ast.expr, ast.expr]:
        field, known = node.child_by_field_name, len(self.loads)
        target, operator = self._expression(field("left") or field("argument")), _text(field("operator"))
        if operator == "=":
            self.loads[known:] = [one for one in self.loads[known:] if one[1] is not target]
            return target, self._expression(field("right"))
        step = self._expression(field("right")) if field("right") else ast.Constant(1)
        before = self._expression(field("left") or field("argument"))
        return target, _arithmetic(before, operator[:-1], step)

    def _call_statement(self, node: Node) -> ast.stmt:
        """It assigns to the variables that the callee changes through references."""
        call, name, targets = self._expression(node), python_name(_called(node)), []
        callees = self._lambdas.get(name) or self._unit.functions.get(name, [])
        for at, is_read in {at: one for callee in callees for at, one in _outputs_of(callee).items()}.items():
            if isinstance(call, ast.Call) and at < len(call.args) and isinstance(call.args[at], ast.Name):
                targets.append(ast.Name(ast.unparse(call.args[at]), ast.Load()))
                call.args[at] = call.args[at] if is_read else _unknown()
        return ast.Assign([ast.Tuple(list(targets), ast.Store())], call) if targets else ast.Expr(call)

    # Expressions

    def _expression(self, node: Node) -> ast.expr:
        return _unknown() if node is None else self._at(node, self._value(node, node.child_by_field_name))

    def _value(self, node: Node, field: Any) -> ast.expr:
        read, operator = self._expression, _text(field("operator"))
        match node.type:
            case "identifier" | "qualified_identifier":
                return self._named(_name_in(node))
            case "number_literal" | "true" | "false":
                return _literal(_text(node))
            case "parenthesized_expression" if node.named_children:
                return read(node.named_children[-1])
            case "condition_clause":
                return read(field("value"))
            case "cast_expression":
                return read(field("value"))
            case "unary_expression" if operator in ("!", "not"):
                return ast.UnaryOp(ast.Not(), read(field("argument")))
            case "binary_expression" if operator in _COMPARISONS:
                return ast.Compare(read(field("left")), [_COMPARISONS[operator]()], [read(field("right"))])
            case "binary_expression" if operator in ("&&", "||", "and", "or"):
                both = ast.And() if operator in ("&&", "and") else ast.Or()
                return ast.BoolOp(both, [read(field("left")), read(field("right"))])
            case "binary_expression":
                return _arithmetic(read(field("left")), operator, read(field("right")))
            case "assignment_expression" | "update_expression":
                target, value = self._assignment(node)
                return ast.NamedExpr(target, value) if isinstance(target, ast.Name) else value
            case "pointer_expression" if operator == "&":
                known = len(self.loads)
                place = read(field("argument"))
                self.loads[known:] = [one for one in self.loads[known:] if one[1] is not place]
                return place
            case "pointer_expression":
                return self._load(node, field("argument"), None)
            case "subscript_expression":
                return self._load(node, field("argument"), field("indices") or field("index"))
            case "field_expression" if field("argument").type == "this":
                return ast.Name(f"this.{_plain(_name_in(field('field')))}", ast.Load())
            case "field_expression":
                owner = self._load(node, field("argument"), None) if operator == "->" else read(field("argument"))
                return ast.Attribute(owner, _plain(_name_in(field("field"))), ast.Load())
            case "call_expression":
                return self._call(node, field("function"), field("arguments"))
            case "lambda_expression":
                function = self._function("", node)
                self._hoisted.append(function)
                return _unknown()
        return _unknown(*map(read, node.named_children))

    def _call(self, node: Node, function: Node, given: Node) -> ast.expr:
        name = _called(node)
        own = python_name(name)
        is_defined = own in self._unit.functions or own in self._lambdas
        if _CASTS.fullmatch(name) and len(given.named_children) == 1:
            return self._expression(given.named_children[0])
        if function.type == "identifier" and not is_defined and self._declarations(name):  # a tensor's `t(i)`
            return self._load(node, function, given)
        callee: ast.expr = ast.Name(own, ast.Load())
        if function.type == "field_expression":
            callee = ast.Attribute(self._expression(function.child_by_field_name("argument")), own, ast.Load())
        elif not is_defined:
            callee = ast.Attribute(ast.Name("asc", ast.Load()), own, ast.Load())
        call = ast.Call(callee, [], [])
        self.calls.append((_rows(node), "operator" if own in self._lambdas else name, call))
        call.args += map(self._expression, given.named_children)
        return call

    def _load(self, node: Node, pointer: Node, index: Node) -> ast.expr:
        load = ast.Subscript(_unknown(), ast.Constant(0), ast.Load())
        self.loads.append((_rows(node), load))
        load.value, load.slice = self._expression(pointer), self._expression(index) if index else load.slice
        while pointer.type == "parenthesized_expression" and pointer.named_children:
            pointer = pointer.named_children[0]
        if pointer.type == "identifier":
            types = [_text(_type_of(one)) for one in self._declarations(_text(pointer))]
        else:
            types = [_text(pointer.child_by_field_name("type") or pointer.child_by_field_name("function"))]
        if types and all(map(_WIDE_INTEGER.search, types)):
            self.integer_loads.add(load)
        return load

    def _declarations(self, name: str) -> list[Node]:
        return [self._declared[name]] if name in self._declared else self._unit.variables.get(name, [])

    def _named(self, name: str) -> ast.expr:
        """A constant is given by its value."""
        found = self._declarations(name)
        if len(found) == 1 and (value := found[0].child_by_field_name("value")) is not None:
            words = re.findall(r"\w+|\*", _text(found[0].parent).partition("=")[0])
            is_constant = found[0].type == "enumerator" or ({"const", "constexpr"} & {*words} and "*" not in words)
            if is_constant and not re.search(rf"\b{re.escape(name)}\b|[\[*.]\s*[^\d\s]|\w\s*\(", _text(value)):
                known = {} if name not in self._declared else self._declared
                outer, self._declared = self._declared, known
                number, self._declared = _folded(self._expression(value)), outer
                if number is not None:
                    return ast.Constant(number)
        return self._variable(name)

    def _variable(self, name: str) -> ast.expr:
        return ast.Name(_plain(name) if name in self._declared else f"this.{_plain(name)}", ast.Load())

    def _at(self, node: Node, made: Any) -> Any:
        if not hasattr(made, "lineno"):
            made.lineno, made.end_lineno = (self._unit.lines[point[0]] for point in (node.start_point, node.end_point))
        return made


def _text(node: Node) -> str:
    return "" if node is None else node.text.decode()


def _rows(node: Node) -> range:
    return range(node.start_point[0], node.end_point[0] + 1)


def _plain(name: str) -> str:
    """As Python can spell it."""
    return name + "_" * keyword.iskeyword(name) if name.isidentifier() else "unnamed"


def _name_in(node: Node) -> str:
    """What a declaration declares, or what a qualified name ends in."""
    while node is not None and node.type not in _NAMES:
        inner = (node.child_by_field_name(field) for field in ("declarator", "name", "field"))
        is_wrapper = node.type in ("reference_declarator", "parenthesized_declarator", "dependent_name")
        node = next(filter(None, inner), node.named_children[-1] if is_wrapper and node.named_children else None)
    return _text(node)


def _called(call: Node) -> str:
    function = call.child_by_field_name("function")
    return _name_in(function) or _text(function)


def _type_of(declared: Node) -> Node:
    return declared.child_by_field_name("type") or declared.parent.child_by_field_name("type")


def _parameters_of(node: Node) -> list[Node]:
    while node is not None and node.child_by_field_name("parameters") is None:
        is_reference = node.type == "reference_declarator"
        node = node.named_children[-1] if is_reference else node.child_by_field_name("declarator")
    return [] if node is None else node.child_by_field_name("parameters").named_children


def _outputs_of(function: Node) -> dict[int, bool]:
    """The places of the references that it assigns to, and for each whether it reads the old value first."""
    body, outputs = _text(function.child_by_field_name("body")), {}
    for at, parameter in enumerate(_parameters_of(function)):
        name = rf"\b{re.escape(_name_in(parameter))}\b"
        if "&" in _text(parameter) and re.search(rf"{name}\s*([-+*|&^]?=[^=]|\+\+|--)|(\+\+|--)\s*{name}", body):
            outputs[at] = not re.match(rf"\s*=(?!=|[^;]*{name})", re.split(name, body, maxsplit=1)[1])
    return outputs


def _unknown(*parts: ast.expr) -> ast.expr:
    """It depends on its parts, and cannot be evaluated."""
    return ast.BinOp(ast.Tuple(list(parts), ast.Load()), ast.MatMult(), ast.Constant(None))


def _arithmetic(left: ast.expr, operator: str, right: ast.expr) -> ast.expr:
    return ast.BinOp(left, _ARITHMETIC[operator](), right) if operator in _ARITHMETIC else _unknown(left, right)


def _literal(text: str) -> ast.expr:
    digits = {"true": "1", "false": "0"}.get(text, text.replace("'", "").lower())
    try:
        is_real = not digits.startswith("0x") and re.search("[.e]", digits)
        number = float(digits.rstrip("fl")) if is_real else int(digits.rstrip("ulz"), 0)
    except ValueError:  # such as an octal number
        return _unknown()
    return ast.Constant(number) if _is_safe(number) else _unknown()


def _folded(expression: ast.expr) -> float | None:
    try:
        number = eval(ast.unparse(expression), {"__builtins__": {}})
    except (NameError, TypeError, ArithmeticError, ValueError):
        return None
    return number if _is_safe(number) else None


def _is_safe(number: object) -> bool:
    """Whether it compares in Python as it does in C++, whatever the type of the other number."""
    if isinstance(number, float):
        return 0 <= number < 2**15 and float(np.float16(number)) == number
    return isinstance(number, int) and 0 <= number < 2**31
