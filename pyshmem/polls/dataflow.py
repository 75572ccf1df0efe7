"""Which variables feed which, in one loop or function of the user's source. A variable is a name or a dotted path."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

Guards = tuple[ast.expr, ...]
_JUMPS = ast.Break, ast.Continue, ast.Return
_SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_SHRINKING = frozenset(["remove", "discard"])
_MUTATORS = _SHRINKING | {"add", "append", "extend", "insert", "update", "clear", "pop", "popleft"}
_MUTATORS |= {"set_global_buffer", "set_addr_with_offset"}
_NO_OBJECTS = "", "asc", "pl"  # `asc.add(...)` changes no variable
# Calls that are common in the bounds of loops, and read no memory.
_READ_NOTHING = frozenset(["len", "range", "abs", "int", "ceildiv", "get_block_idx", "get_block_num", "n_pes", "my_pe"])


class VariableChange(NamedTuple):
    """A variable gets a new value, or its object changes."""

    target: str
    value: ast.AST
    guards: Guards  # the tests that decide whether it happens
    replaces: bool
    line: int


def path_of(node: ast.AST) -> str:
    """The variable in `a.b[i]`, or "" if there is none."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return (path := path_of(owner)) and f"{path}.{name}"
        case ast.Subscript(owner) | ast.Starred(owner):
            return path_of(owner)
    return ""


def variables_in(*nodes: ast.AST) -> set[str]:
    """Those that are read, without the comprehensions' own."""
    parts = [part for node in nodes for part in ast.walk(node)]
    own = {name for part in parts if isinstance(part, ast.comprehension) for name in _targets(part.target)}
    return {path_of(part) for part in parts if isinstance(part, ast.Name | ast.Attribute)} - own - {""}


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


class Flow:
    """The body of a function."""

    def __init__(self, body: Sequence[ast.stmt], tests: Guards = ()) -> None:
        self.statements = list(_guarded(body, ()))
        self.bindings = [one for test in tests for one in _bindings_in(test, ())]
        self.bindings += [one for statement, guards in self.statements for one in _bindings_of(statement, guards)]
        self.assigned = {binding.target for binding in self.bindings}

    def fed_by(self, node: ast.AST, seeds: Iterable[str] = ()) -> set[str]:
        """The variables that depend on the value of a node, or on `seeds`."""
        fed = set(seeds)
        while more := {one.target for one in self.bindings if _uses((one.value, *one.guards), node, fed)} - fed:
            fed |= more
        return fed

    def returns(self, node: ast.AST, seeds: Iterable[str] = ()) -> bool:
        """Whether what the function gives its caller depends on the value of a node."""
        ends = [
            part
            for statement, guards in self.statements
            if isinstance(statement, ast.Return) or isinstance(getattr(statement, "value", None), ast.Yield)
            for part in (statement, *guards)
        ]
        return _uses(ends, node, self.fed_by(node, seeds))


class Loop(Flow):
    def __init__(self, node: ast.While | ast.For) -> None:
        self.node = node
        self._tests = (node.test,) if isinstance(node, ast.While) else ()
        super().__init__(node.body, self._tests)
        inner = {part for one, _ in self.statements if isinstance(one, ast.While | ast.For) for part in _in_body(one)}
        self.jumps_out = {
            statement: guards
            for statement, guards in self.statements
            if isinstance(statement, ast.Return) or (isinstance(statement, ast.Break) and statement not in inner)
        }
        self.exits: list[ast.AST] = [*self._tests, *(test for guards in self.jumps_out.values() for test in guards)]

    def feeding(self, nodes: Sequence[ast.AST]) -> list[ast.AST]:
        """The nodes, with everything in the loop that they depend on."""
        found, variables = list(nodes), set[str]()
        while more := variables_in(*found) - variables:
            variables |= more
            found += [part for one in self.bindings if one.target in more for part in (one.value, *one.guards)]
        return found

    @cached_property
    def may_wait(self) -> bool:
        """Whether its end may depend on what it reads from memory. One that only counts does not."""
        parts = [part for node in self.feeding(self.exits) for part in ast.walk(node)]
        is_bare = isinstance(self.node, ast.While) and not variables_in(*self.exits) & self.assigned
        return (is_bare and bool(self.exits)) or any(
            isinstance(part, ast.Subscript) or (isinstance(part, ast.Call) and called_name(part) not in _READ_NOTHING)
            for part in parts
        )

    def can_end_on(self, node: ast.AST, seeds: Iterable[str] = ()) -> bool:
        return _uses(self.exits, node, self.fed_by(node, seeds))

    @cached_property
    def carried(self) -> set[str]:
        """The variables that move on from turn to turn, with those that are computed from them."""
        exposed = variables_in(*self._tests)
        own = set(_targets(self.node.target)) if isinstance(self.node, ast.For) else set()
        _expose(self.node.body, set(own), exposed)
        moving = [one for one in self.bindings if not _stays_in_a_set(one, isinstance(self.node, ast.While))]
        carried = own | (exposed & {one.target for one in moving})
        while more := {one.target for one in moving if variables_in(one.value) & carried} - carried:
            carried |= more
        return carried


def _uses(trees: Iterable[ast.AST], node: ast.AST, variables: set[str]) -> bool:
    return any(node in ast.walk(tree) or variables & variables_in(tree) for tree in trees)


def _in_body(loop: ast.While | ast.For) -> Iterator[ast.AST]:
    return (part for statement in loop.body for part in ast.walk(statement))


def _blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    return [block for part in parts for name in ("body", "orelse", "finalbody") if (block := getattr(part, name, None))]


def _heading(statement: ast.stmt) -> list[ast.AST]:
    """What a statement evaluates itself, without its blocks."""
    if not _blocks(statement):
        return [statement]
    return [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr | ast.withitem)]


def _guarded(body: Sequence[ast.stmt], guards: Guards) -> Iterator[tuple[ast.stmt, Guards]]:
    """Every statement, with the tests around it and those of the jumps before it."""
    for statement in body:
        if isinstance(statement, _SCOPES):
            continue
        yield statement, guards
        test = getattr(statement, "subject", None) or getattr(statement, "test", None)
        inside = (*guards, test) if test else guards
        for block in _blocks(statement):
            for one, its_guards in _guarded(block, inside):
                yield one, its_guards
                if isinstance(one, _JUMPS):
                    guards = tuple(dict.fromkeys(guards + its_guards))
            if isinstance(statement, ast.While | ast.For):  # its `else` runs unless it is left by a jump
                inside = tuple(dict.fromkeys(inside + guards))


def _targets(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Tuple | ast.List):
        return [name for part in node.elts for name in _targets(part)]
    return [path] if (path := path_of(node)) else []


def _bindings_of(statement: ast.stmt, guards: Guards) -> Iterator[VariableChange]:
    line = statement.lineno
    match statement:
        case ast.Assign(targets, value):
            pairs: list[tuple[ast.AST, ast.AST]] = [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.For(target, value):
            pairs = [(target, value)]
        case ast.AugAssign(target):
            pairs = [(target, statement)]
        case _:
            pairs = []
    for bound, source in pairs:
        if isinstance(bound, ast.Tuple) and isinstance(source, ast.Tuple) and len(bound.elts) == len(source.elts):
            pairs += zip(bound.elts, source.elts, strict=True)
        else:
            yield from (
                VariableChange(name, source, guards, not isinstance(bound, ast.Subscript), line)
                for name in _targets(bound)
            )
    for part in _heading(statement):
        yield from _bindings_in(part, guards)


def _bindings_in(tree: ast.AST, guards: Guards) -> Iterator[VariableChange]:
    for node in ast.walk(tree):
        match node:
            case ast.NamedExpr(ast.Name(name), value):
                yield VariableChange(name, value, guards, True, node.lineno)
            case ast.Call(ast.Attribute(owner, method)) if method in _MUTATORS and path_of(owner) not in _NO_OBJECTS:
                yield VariableChange(path_of(owner), node, guards, method == "set_global_buffer", node.lineno)
            case ast.Call(ast.Name("next"), [owner, *_]):
                yield VariableChange(path_of(owner), node, guards, False, node.lineno)


def _expose(body: Sequence[ast.stmt], defined: set[str], exposed: set[str]) -> None:
    """Add the variables that may be read before the turn has given them a value."""
    for statement in body:
        bindings = list(_bindings_of(statement, ()))
        replaced = {one.target for one in bindings if one.replaces}
        read = [one.value for one in bindings] if bindings else _heading(statement)
        points_anew = replaced if isinstance(statement, ast.Expr) else set()  # by `set_global_buffer`
        exposed |= variables_in(*read) - defined - points_anew
        branches = [defined | replaced for _ in _blocks(statement)]
        for block, known in zip(_blocks(statement), branches, strict=True):
            _expose(block, known, exposed)
        if isinstance(statement, ast.With) or (isinstance(statement, ast.If) and statement.orelse):
            defined |= set.intersection(*branches)
        elif not branches:
            defined |= replaced


def _stays_in_a_set(binding: VariableChange, may_go_round: bool) -> bool:
    """The flags that are left become fewer, or an index goes round and round. Neither walks through data."""
    match binding.value:
        case ast.Call(ast.Attribute(_, method)):
            return method in _SHRINKING
        case ast.ListComp(ast.Name(kept), [source]) | ast.SetComp(ast.Name(kept), [source]):
            return _targets(source.target) == [kept] and path_of(source.iter) == binding.target
        case ast.BinOp(turned, ast.Mod()):
            return may_go_round and binding.target in variables_in(turned)
    return False
