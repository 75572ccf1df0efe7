"""Rewriting a function's syntax tree where PyPTO is not Python. Lines are kept, for tracebacks and debuggers.

All code gets typed arithmetic, sections that one kind of core skips, and elements as addresses. In SIMT code, control
flow also becomes calls to `Threads`. Every construct there is a Python `for`, so `continue` always means that the
threads have left the innermost one.
"""

from __future__ import annotations

import ast
import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

from pyshmem.device._jit.source import parsed
from pyshmem.device.pypto._fallback import CALL
from pyshmem.device.pypto._scalars import OPERATORS

SUPPORT = "__pl__"  # the variable through which rewritten code reaches its helpers
SECTIONS = ("section_vector", "section_cube")
_ATOMIC = re.compile(r"atomic_(add|sub|exch|max|min|and|or|xor|inc|dec|cas)")
_ORDERINGS = ("Lt", "LtE", "Gt", "GtE")
_JUMPS = (ast.Break, ast.Continue, ast.Return)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LEFT_TO_PYTHON = ("abs", "bool", "float", "int", "isinstance", "len", "list", "round", "sum", "tuple", "type")


def rewritten(definition: ast.FunctionDef, in_lockstep: bool) -> ast.FunctionDef:
    return (_Lockstep if in_lockstep else _Scalar)(definition).function()


def may_wait(loop: ast.AST) -> bool:
    """Whether a loop's end may depend on what it reads from memory. One that only counts does not."""
    if not isinstance(loop, ast.While) or not _reads(loop):
        return False
    assigned = Counter(_assigned(loop))
    for statement in loop.body:
        if isinstance(statement, ast.Assign | ast.AugAssign) and not _reads(statement):
            targets = set(_assigned(statement))
            if _names(statement) & assigned.keys() <= targets:
                assigned.subtract(targets)
    exits = any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop))
    return exits or _reads(loop.test) or any(assigned[name] > 0 for name in _names(loop.test))


def _reads(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Call | ast.Subscript) for node in ast.walk(tree))


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _assigned(tree: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, ast.FunctionDef | ast.Lambda | ast.comprehension):
            yield from _assigned(node)


def _targets(statement: ast.Assign | ast.AugAssign | ast.AnnAssign) -> list[ast.expr]:
    return statement.targets if isinstance(statement, ast.Assign) else [statement.target]


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "") or ""


def _address_positions(name: str) -> tuple[int, ...]:
    """The arguments of a call in which `t[i]` stands for the element's address."""
    if name.startswith("aclshmem"):
        return (0, 1, 3) if "put" in name and "signal" in name else (0, 1) if re.search("put|get", name) else (0,)
    return (0,) if _ATOMIC.fullmatch(name) else ()


def _statements(place: Any, template: str, **parts: Any) -> list[Any]:
    """Code on the line of `place`. Each name in `parts` stands for an expression, or for a list of statements."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            return parts.get(node.id, node)

        def visit_Expr(self, node: ast.Expr) -> Any:
            return parts.get(getattr(node.value, "id", "")) or self.generic_visit(node)

    tree = parsed(template)
    for node in ast.walk(tree):
        end = place.end_col_offset if place.end_lineno == place.lineno else place.col_offset
        vars(node).update(lineno=place.lineno, end_lineno=place.lineno, col_offset=place.col_offset, end_col_offset=end)
    return list(Filler().visit(tree).body)


def _expression(place: Any, template: str, **parts: Any) -> Any:
    return _statements(place, template, **parts)[0].value


def _refusal(place: ast.AST, what: str, expression: Any) -> Any:
    return _expression(place, f"__pl__.refused({what!r}) or VALUE", VALUE=expression)


def _inside(tree: ast.AST, is_outer: Callable[[ast.AST], bool]) -> set[ast.AST]:
    return {inner for node in ast.walk(tree) if is_outer(node) for inner in ast.walk(node)}


def _is_builtin_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _LEFT_TO_PYTHON


def _is_unsigned(node: ast.AST, names: set[str]) -> bool:
    """Whether C gives an expression the unsigned type of one of these variables, if it is an integer."""
    if isinstance(node, ast.BinOp):
        operands = [node.left] if isinstance(node.op, ast.LShift | ast.RShift) else [node.left, node.right]
        return any(_is_unsigned(operand, names) for operand in operands)
    if isinstance(node, ast.UnaryOp):
        return not isinstance(node.op, ast.Not) and _is_unsigned(node.operand, names)
    return isinstance(node, ast.Name) and node.id in names


def _unsigned_names(definition: ast.FunctionDef, assignments: Counter[str]) -> set[str]:
    """The variables of `range` loops, and those that are assigned once, with arithmetic on such a variable."""
    nodes = list(ast.walk(definition))
    loops = [node for node in nodes if isinstance(node, ast.For) and _called(node.iter) == "range"]
    counters = Counter(loop.target.id for loop in loops if isinstance(loop.target, ast.Name))
    names = {name for name, count in counters.items() if count == assignments[name]}
    statements = [node for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign)]
    for node in sorted(statements, key=lambda node: node.lineno):
        if node.value and isinstance(target := _targets(node)[0], ast.Name) and assignments[target.id] == 1:
            names |= {target.id} if _is_unsigned(node.value, names) else set()
    return names


def _values_given(statement: ast.Assign | ast.AugAssign | ast.AnnAssign) -> Iterator[tuple[str, ast.expr]]:
    """Each variable that a statement assigns, with the expression that its value comes from."""
    pairs = [(target, statement.value) for target in _targets(statement) if statement.value]
    for target, value in pairs:
        if isinstance(target, ast.Name):
            yield target.id, value
        elif isinstance(target, ast.Tuple | ast.List):
            is_pairwise = isinstance(value, ast.Tuple | ast.List) and len(value.elts) == len(target.elts)
            pairs += zip(target.elts, getattr(value, "elts", ()) if is_pairwise else repeat(value), strict=False)


def _accumulators(loop: ast.For | ast.While) -> list[str]:
    """The variables whose first assignment in a loop reads their old value."""
    reads_itself: dict[str, bool] = {}
    statements = [node for node in ast.walk(loop) if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)]
    for node in sorted(statements, key=lambda node: node.lineno):
        for name, value in _values_given(node):
            reads_itself.setdefault(name, isinstance(node, ast.AugAssign) or name in _names(value))
    counters = {name for node in ast.walk(loop) if isinstance(node, ast.For) for name in _names(node.target)}
    return sorted({name for name, is_read in reads_itself.items() if is_read} & {*_assigned(loop)} - counters)


class _Scalar(ast.NodeTransformer):
    """The code of a kernel, and of the functions that it calls."""

    def __init__(self, definition: ast.FunctionDef) -> None:
        self.definition = definition
        self.parameters = [node.arg for node in ast.iter_child_nodes(definition.args) if isinstance(node, ast.arg)]
        self.assignments = Counter([*self.parameters, *_assigned(definition)])
        self.branch_tests = {node.test for node in ast.walk(definition) if isinstance(node, ast.If | ast.IfExp)}
        self.tests = self.branch_tests | {node.test for node in ast.walk(definition) if isinstance(node, ast.While)}
        self.has_result = any(isinstance(node, ast.Return) and node.value for node in ast.walk(definition))
        # PyPTO leaves both of these to Python.
        self.in_comprehensions = _inside(definition, lambda node: isinstance(node, _COMPREHENSIONS))
        self.in_builtins = _inside(definition, _is_builtin_call)
        self.addresses: set[ast.AST] = set()
        unsigned = _unsigned_names(definition, self.assignments)
        self.unsigned_tests = {  # only whole conditions, as `j >= 0 and j < n` is right for an unsigned j too
            test
            for test in self.tests - self.in_comprehensions
            if isinstance(test, ast.Compare)
            and any(_is_unsigned(side, unsigned) for side in [test.left, *test.comparators])
        }

    def function(self) -> ast.FunctionDef:
        self.definition.body = self.call_record() + self.block(self.definition.body)
        return self.definition

    def call_record(self) -> list[Any]:
        record = f"{CALL} = __pl__.Call({', '.join(self.parameters)})"
        return _statements(self.definition, record) if self.has_result else []

    def block(self, statements: list[ast.stmt]) -> list[Any]:
        results = [self.visit(statement) for statement in statements]
        return [node for result in results for node in (result if isinstance(result, list) else [result])]

    def merged(self, flow: ast.If | ast.For | ast.While) -> list[Any]:
        """Code for a place where paths meet. A variable that depends on the path taken is no constant there."""
        statements = [node for node in ast.walk(flow) if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)]
        names = {name for node in statements for name in _assigned(node)} & {*_assigned(flow)}
        names -= _names(flow.target) if isinstance(flow, ast.For) else set()
        whole = {each.id for node in statements for each in _targets(node) if isinstance(each, ast.Name)}
        values = {}
        for name in sorted(names):
            if name in whole and self.assignments[name] > 1 + (name in self.parameters):
                values[name] = name
            elif isinstance(flow, ast.If) and self.assignments[name] > 1:  # a loop may be one that Python runs
                values[name] = f"{name}, __pl__.as_chosen"
        template = "try: {} = __pl__.merged({})\nexcept NameError: pass\n"
        return _statements(flow, "".join(template.format(*pair) for pair in values.items()))

    def carried(self, loop: ast.For | ast.While) -> tuple[list[Any], list[Any]]:
        """Code for before a loop, and for where its paths meet. The compiler keeps each variable's first type."""
        is_compiled = isinstance(loop, ast.While) or _called(loop.iter) == "range"
        before = checks = ""
        for name in _accumulators(loop) if is_compiled else ():
            kept = f"__type{loop.lineno}_{name}__"
            before += f"try: {kept} = __pl__.first_type({name})\nexcept NameError: {kept} = None\n"
            checks += f"if {kept} is not None: __pl__.carried({name!r}, {name}, {kept})\n"
        return _statements(loop, before), _statements(loop, checks) + self.merged(loop)

    def copied(self, tree: ast.expr) -> Any:
        """A copy whose parts are known to stand where those of the original do."""
        twin = copy.deepcopy(tree)
        for places in self.in_comprehensions, self.in_builtins:
            places.update([new for old, new in zip(ast.walk(tree), ast.walk(twin), strict=True) if old in places])
        return twin

    def items(self, loop: ast.For) -> Any:
        is_range, items = _called(loop.iter) == "range", self.visit(loop.iter)
        return _expression(loop.iter, "__pl__.counted(ITEMS)", ITEMS=items) if is_range else items

    def decided_by(self, node: ast.expr, condition: ast.expr, template: str, **parts: Any) -> Any:
        """An expression of `__test__`, which is a run-time value if the condition is one."""
        if node in self.in_comprehensions:  # where `:=` may not stand
            return _expression(node, template.replace("__test__", "TEST"), TEST=condition, **parts)
        return _expression(node, f"__pl__.chosen(__test__ := TEST, {template})", TEST=condition, **parts)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        return node  # it is rewritten when it is called

    def visit_With(self, node: ast.With) -> Any:
        section = node.items[0].context_expr
        if len(node.items) > 1 or _called(section) not in SECTIONS:
            return self.generic_visit(node)
        return _statements(node, "if SECTION.is_ours: BODY", SECTION=section, BODY=self.block(node.body))

    def visit_Assert(self, node: ast.Assert) -> Any:
        return _statements(node, "__pl__.refuse_assert()") + self.assertion(node)

    def assertion(self, node: ast.Assert) -> list[Any]:
        return [self.generic_visit(node)]

    def visit_If(self, node: ast.If) -> Any:
        if not (merged := self.merged(node)):
            return self.branches(node)
        name = f"__if{node.lineno}__"
        first = _statements(node.test, f"{name} = TEST", TEST=self.visit(node.test))
        node.test = _expression(node.test, name)
        return first + self.branches(node) + _statements(node, f"if __pl__.is_runtime({name}): MERGE", MERGE=merged)

    def branches(self, node: ast.If) -> list[Any]:
        return [self.generic_visit(node)]

    def visit_While(self, node: ast.While) -> Any:
        before, merged = self.carried(node)
        poll = _statements(node, "__pl__.spin()") if may_wait(node) else []
        self.generic_visit(node)
        node.body[:0] = poll + merged
        return [*before, *merged, node, *merged]

    def visit_For(self, node: ast.For) -> Any:
        before, merged = self.carried(node)
        node.target, node.iter = self.visit(node.target), self.items(node)
        node.body, node.orelse = merged + self.block(node.body), self.block(node.orelse)
        return [*before, node, *merged]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is not None and isinstance(node.annotation, ast.Name | ast.Attribute):
            parts = {"VALUE": node.value, "TYPE": node.annotation}
            node.value = _expression(node, "__pl__.annotated(VALUE, lambda: TYPE)", **parts)
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], node.value)
        return self.visit(ast.copy_location(plain, node))

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        target: Any = node.target
        first = []
        if isinstance(target, ast.Subscript):  # the index is evaluated once
            parts = {"BASE": self.visit(target.value), "KEY": self.visit(target.slice)}
            first = _statements(node, "__base__, __key__ = BASE, __pl__.key[KEY]", **parts)
            target = _statements(node, "__base__[__key__] = 0")[0].targets[0]
        old = self.copied(target)
        old.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(old, node.op, node.value), node)
        return first + self.block([ast.copy_location(ast.Assign([target], value), node)])

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        name = type(node.op).__name__
        if name not in OPERATORS:
            return node
        return _expression(node, f"__pl__.{name}(LEFT, RIGHT)", LEFT=node.left, RIGHT=node.right)

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) > 1:
            lefts = map(self.copied, [node.left, *node.comparators[:-1]])
            pairs = zip(lefts, node.ops, node.comparators, strict=True)
            links: list[ast.expr] = [ast.copy_location(ast.Compare(a, [op], [b]), node) for a, op, b in pairs]
            chain = ast.copy_location(ast.BoolOp(ast.And(), links), node)
            if node in self.in_comprehensions:
                self.in_comprehensions.update(ast.walk(chain))
                return self.visit(chain)
            if node in self.in_builtins:
                return _expression(node, "__pl__.chain_in_builtin(VALUE)", VALUE=self.visit(chain))
            return _refusal(node, "a chained comparison", self.visit(chain))
        self.generic_visit(node)
        name = type(node.ops[0]).__name__
        if name in ("Is", "IsNot") and getattr(node.comparators[0], "value", "") is None:
            test = "__pl__.is_none(LEFT)"
            return _expression(node, test if name == "Is" else f"__pl__.negation({test})", LEFT=node.left)
        if name in ("Is", "IsNot") and isinstance(getattr(node.comparators[0], "value", None), bool):
            node.left = _expression(node, "__pl__.as_bool(LEFT)", LEFT=node.left)
        if name in ("In", "NotIn"):
            return self.membership(node, is_negated=name == "NotIn")
        if name not in OPERATORS:
            return node
        call = f"unsigned_test({name!r}, " if name in _ORDERINGS and node in self.unsigned_tests else f"{name}("
        return _expression(node, f"__pl__.{call}LEFT, RIGHT)", LEFT=node.left, RIGHT=node.comparators[0])

    def membership(self, node: ast.Compare, is_negated: bool) -> Any:
        template = "__test__ not in ITEMS" if is_negated else "__test__ in ITEMS"
        return self.decided_by(node, node.left, template, ITEMS=node.comparators[0])

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        result = self.short_circuit(node)
        return result if node in self.tests else _expression(node, "__pl__.logical(VALUE)", VALUE=result)

    def short_circuit(self, node: ast.BoolOp) -> Any:
        word, result = "and" if isinstance(node.op, ast.And) else "or", node.values[0]
        for operand in node.values[1:]:
            result = self.decided_by(node, result, f"__test__ {word} RIGHT", RIGHT=operand)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        return self.decided_by(node, node.test, "YES if __test__ else NO", YES=node.body, NO=node.orelse)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        return _expression(node, "__pl__.negation(VALUE)", VALUE=node.operand) if type(node.op) is ast.Not else node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        base: ast.expr = node
        keys: list[ast.expr] = []
        while isinstance(base, ast.Subscript) and not isinstance(base.slice, ast.Tuple | ast.Slice):
            keys.insert(0, base.slice)
            base = base.value
        is_read = isinstance(node.ctx, ast.Load) and node not in self.addresses
        if not is_read or all(isinstance(key, ast.Constant) for key in keys):
            return self.generic_visit(node)
        call = _expression(node, "__pl__.item(BASE)", BASE=self.visit(base))
        call.args += map(self.visit, keys)
        return call

    def visit_Call(self, node: ast.Call) -> Any:
        name = _called(node)
        positions = [position for position in _address_positions(name) if position < len(node.args)]
        self.addresses.update(node.args[position] for position in positions)
        self.generic_visit(node)
        for position in positions:
            if isinstance(item := node.args[position], ast.Subscript):
                parts = {"BASE": item.value, "KEY": item.slice}
                node.args[position] = _expression(item, "__pl__.element(BASE, __pl__.key[KEY])", **parts)
        if name != "super" and not (name == "range" and node in self.in_comprehensions):
            node.func = _expression(node, "__pl__.callee(FUNCTION)", FUNCTION=node.func)
        if name == "constexpr" and node not in self.branch_tests:
            return _refusal(node, "constexpr that is not the whole condition of an `if`", node)
        return node


class _Lockstep(_Scalar):
    """The code of a SIMT function."""

    def function(self) -> ast.FunctionDef:
        definition = self.definition
        known = set(self.parameters)
        scopes = [node for node in definition.body if isinstance(node, ast.Global | ast.Nonlocal)]
        known.update(name for node in scopes for name in node.names)
        variables = "".join(f"{name} = " for name in sorted({*_assigned(definition)} - known))
        template = f"__t__ = __pl__.threads(); {variables}__pl__.UNSET\nfor __turn__ in __t__.call(): BODY\n"
        body = self.call_record() + self.block(definition.body)
        definition.body = _statements(definition, template + "return __t__.result()", BODY=body)
        return definition

    def branches(self, node: ast.If) -> list[Any]:
        template = "for __arm__ in __t__.arms(TEST):\n if __arm__: BODY\n else: OTHERWISE\n" + _after(node, _JUMPS)
        parts = {"TEST": self.visit(node.test), "BODY": self.block(node.body), "OTHERWISE": self.block(node.orelse)}
        return _statements(node, template if node.orelse else template.replace("OTHERWISE", "pass"), **parts)

    def visit_While(self, node: ast.While) -> Any:
        spin = f" __t__.spin({', '.join(sorted({*_assigned(node)}))})\n" if may_wait(node) else ""
        template = f"for __turn__ in __t__.turns():\n{spin} if not __t__.stay(TEST): continue\n BODY\n"
        before, merged = self.carried(node)
        return before + merged + self._loop(node, template, merged, TEST=self.visit(node.test))

    def visit_For(self, node: ast.For) -> Any:
        before, merged = self.carried(node)
        if isinstance(node.target, ast.Name):
            # Threads that never enter keep the old value; those that leave early, the value that they left with.
            first = _statements(node, f"{node.target.id} = __item__")
        else:
            first = [ast.copy_location(ast.Assign([node.target], _expression(node, "__item__")), node)]
        node.body[:0] = first
        template = "for __item__ in __t__.items(ITEMS): BODY\n"
        return before + self._loop(node, template, merged, ITEMS=self.items(node))

    def _loop(self, node: ast.For | ast.While, template: str, merged: list[Any], **parts: Any) -> Any:
        if node.orelse:
            return _statements(node, "__pl__.unmodelled('the else of a loop')")
        template += _after(node, (ast.Return,))
        return _statements(node, template, BODY=merged + self.block(node.body), **parts) + merged

    def visit_Break(self, node: ast.Break) -> Any:
        return _statements(node, "__t__.leave_loop(); continue")

    def visit_Continue(self, node: ast.Continue) -> Any:
        return _statements(node, "__t__.skip_turn(); continue")

    def visit_Return(self, node: ast.Return) -> Any:
        value = self.visit(node.value) if node.value else _expression(node, "None")
        return _statements(node, "__t__.leave_function(VALUE); continue", VALUE=value)

    def assertion(self, node: ast.Assert) -> list[Any]:
        parts = {"TEST": self.visit(node.test), "MESSAGE": node.msg or _expression(node, "''")}
        return _statements(node, "__pl__.check(TEST, lambda: MESSAGE)", **parts)

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        statements = _statements(node, "__value__ = VALUE", VALUE=node.value)
        for target in node.targets:
            if isinstance(target, ast.Attribute):
                parts = {"BASE": target.value, "KEY": ast.copy_location(ast.Constant(target.attr), node)}
                store = "__base__ = BASE; __t__.store(__base__.__dict__, KEY, __pl__.field(__base__, KEY, __value__))"
                statements += _statements(node, store, **parts)
                continue
            if isinstance(target, ast.Subscript):
                parts = {"BASE": target.value, "KEY": target.slice}
                statements += _statements(node, "__t__.store(BASE, __pl__.key[KEY], __value__)", **parts)
                continue
            names = [each for each in ast.walk(target) if isinstance(each, ast.Name) and type(each.ctx) is ast.Store]
            merges = "".join(f"{each.id} = __t__.assigned(__new{at}__, {each.id})\n" for at, each in enumerate(names))
            for at, each in enumerate(names):
                each.id = f"__new{at}__"
            statements.append(ast.copy_location(ast.Assign([target], _expression(node, "__value__")), node))
            statements += _statements(node, merges)
        return statements

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        return _expression(node, "__pl__.unmodelled(':=')")

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        parts = {"TEST": node.test, "YES": node.body, "NO": node.orelse}
        return _expression(node, "__t__.choice(TEST, lambda: YES, lambda: NO)", **parts)

    def membership(self, node: ast.Compare, is_negated: bool) -> Any:
        template = f"__pl__.in_each_thread(LEFT, ITEMS, {is_negated})"
        return _expression(node, template, LEFT=node.left, ITEMS=node.comparators[0])

    def short_circuit(self, node: ast.BoolOp) -> Any:
        method, result = "both" if isinstance(node.op, ast.And) else "either", node.values[0]
        for operand in node.values[1:]:
            result = _expression(node, f"__t__.{method}(LEFT, lambda: RIGHT)", LEFT=result, RIGHT=operand)
        return result


def _after(node: ast.AST, jumps: tuple[type, ...]) -> str:
    """What follows a statement that all active threads may have jumped out of."""
    return "if not __t__.count: continue" if any(isinstance(inner, jumps) for inner in ast.walk(node)) else ""
