"""A call in the user's source: the loops around it, and what becomes of its value."""

import ast
import builtins
import dis
import linecache
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cache, cached_property, lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from pyshmem.location.sites import NATIVE_STACKS, Site, is_users_file
from pyshmem.polls.dataflow import Flow, Loop, called_name, path_of, variables_in
from pyshmem.process.garbage_collection import without_collection

UNKNOWN: Any = object()
DECLARATION = re.compile(r"(?:#|//)\s*pyshmem:\s*poll\b")
_MAY_HAVE_A_WAIT = re.compile(rf"\bwhile\b|\bbreak\b|\bfor\b.*\breturn\b|{DECLARATION.pattern}", re.DOTALL)
_SEEN, _PLAIN = "__seen__", "__plain__"
_DEEPEST = 8  # frames of the user's, from the read outwards
_RUNNERS = sys.stdlib_module_names - {"contextlib", "functools"}
_TEST_RUNNERS = "_pytest", "pluggy", "hypothesis"
_STANDARD_LIBRARY = sysconfig.get_path("stdlib"), "<frozen"
_OPERATORS = [ast.Eq, ast.NotEq, ast.Gt, ast.GtE, ast.Lt, ast.LtE]  # by their ACLSHMEM_CMP_ values
_MIRRORED = (0, 1, 4, 5, 2, 3)
_KEEP_THE_VALUE = frozenset(["int", "float", "item"])
_PURE = _KEEP_THE_VALUE | {"bool", "abs", "len", "all", "any", "sum", "min", "max", "isnan"}
_FLUSHES = re.compile(r"dcci|data_cache_clean|quiet|fence|aclshmemx?_(barrier|sync)")
_FUNCTIONS = ast.FunctionDef, ast.Lambda, ast.Module
_COMPREHENSIONS = ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp
_TESTS_TRUTH = re.compile(r"POP_JUMP|JUMP_IF|UNARY_NOT|TO_BOOL")


class Source:
    """One parsed file."""

    def __init__(self, text: str) -> None:
        with without_collection():  # a finaliser that parses too would break the parser of some Pythons
            self.tree = ast.parse(text)
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._ends: dict[object, list[ast.expr]] = {}
        for node in self.parents:
            if isinstance(node, ast.expr):
                self._ends.setdefault((node.end_lineno, node.end_col_offset), []).append(node)
        self.loop = cache(Loop)

    def node_at(self, code: CodeType, instruction: int) -> ast.expr | None:
        if _TESTS_TRUTH.match(dis.opname[code.co_code[instruction]]):  # an array's truth is a read of that array
            instruction = max(each.offset for each in dis.get_instructions(code) if each.offset < instruction)
        line, last_line, column, last_column = next(islice(code.co_positions(), instruction // 2, None))
        nodes = self._ends.get((last_line, last_column), [])
        exact = [node for node in nodes if (node.lineno, node.col_offset) == (line, column)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]  # a method's call starts at its own line
        return next(iter(exact or calls), None)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def may_flush(self, tree: ast.AST, depth: int = 3) -> bool:
        """Whether code may drop lines of the scalar cache. A function from another file may."""
        for call in ast.walk(tree):
            if isinstance(call, ast.Call):
                name = called_name(call)
                own = [node for node in self.parents if isinstance(node, ast.FunctionDef) and node.name == name]
                is_foreign = isinstance(call.func, ast.Name) and not own and not hasattr(builtins, name)
                if _FLUSHES.search(name) or is_foreign or any(depth and self.may_flush(one, depth - 1) for one in own):
                    return True
        return False


@lru_cache(64)
def source_of(text: str) -> Source | None:
    try:
        return Source(text)
    except (SyntaxError, ValueError):  # the file has changed since it was loaded
        return None


class Use(NamedTuple):
    """The one test or `return` that a value goes to, as an expression of it."""

    statement: ast.AST
    result: CodeType | None  # None unless the value alone decides it
    is_plain: bool  # the expression is the value itself
    comparison: tuple[int, CodeType] | None  # with what the value is compared to


class CodePlace:
    """One instruction of the user's code. Nothing is parsed until a loop may be near."""

    def __init__(self, code: CodeType, instruction: int, line: int) -> None:
        self.code, self._instruction = code, instruction
        self._start(Site(code.co_filename, line))
        self.loops = self._loops() if _MAY_HAVE_A_WAIT.search(_text_of(code)) else []

    def _start(self, site: Site) -> None:
        self.site = site
        self._verdicts: dict[object, bool] = {}
        self.use, self.declares = cache(self._use), cache(self._declares)

    def _own_node(self) -> ast.expr | None:
        return self.source.node_at(self.code, self._instruction) if self.source else None

    @property
    def local_names(self) -> tuple[str, ...]:
        return self.code.co_varnames + self.code.co_cellvars

    @cached_property
    def source(self) -> Source | None:
        return source_of("".join(linecache.getlines(self.site.file)))

    @cached_property
    def node(self) -> ast.expr | None:
        """A read that primes a `while` loop stands for the same read inside it."""
        node = self._own_node()
        if not (self.source and node):
            return None
        statement = next(part for part in self.source.around(node) if isinstance(part, ast.stmt))
        for block in (getattr(self.source.parents[statement], name, None) for name in ("body", "orelse")):
            later = block[block.index(statement) :] if isinstance(block, list) and statement in block else []
            loop = next((one for one in later if isinstance(one, ast.While | ast.For)), None)
            if isinstance(loop, ast.While) and loop is not statement:
                for twin in loop.body:
                    if ast.dump(twin) == ast.dump(statement):
                        return dict(zip(ast.walk(statement), ast.walk(twin), strict=True))[node]  # type: ignore[return-value]
        return node

    @cached_property
    def scopes(self) -> list[ast.AST]:
        """What is around it, up to and with its own function."""
        stops = _FUNCTIONS + _COMPREHENSIONS * (self.code.co_name.endswith(("comp>", "<genexpr>")))
        found = []
        for part in self.source.around(self.node) if self.source and self.node else ():
            found.append(part)
            if isinstance(part, stops):
                break
        return found

    @cached_property
    def _function(self) -> Flow | None:
        return Flow(self.scopes[-1].body) if isinstance(self.scopes[-1], ast.FunctionDef) else None

    def _loops(self) -> list[Loop]:
        """Those that may be waiting for something, the innermost first."""
        loops = [
            self.source.loop(part)  # type: ignore[union-attr]
            for part, child in zip(self.scopes, [self.node, *self.scopes], strict=False)
            if isinstance(part, ast.While | ast.For) and child not in (getattr(part, "iter", None), *part.orelse)
        ]
        return [loop for loop in loops if loop.may_wait or self.declares(loop)]

    def _declares(self, loop: Loop) -> bool:
        """Whether the loop's first line, or this call's, has the comment that makes it a poll."""
        lines = loop.node.lineno, *range(self.site.line, ((self.node and self.node.end_lineno) or 0) + 1)
        return any(DECLARATION.search(linecache.getline(self.site.file, line)) for line in lines)

    def seeds(self, by_argument: bool) -> list[str]:
        """A get gives its value through its first argument."""
        node = self.node
        return [path_of(node.args[0])] if by_argument and isinstance(node, ast.Call) and node.args else []

    def decides(self, loop: Loop, by_argument: bool) -> bool:
        """Whether the loop can end on the value of this call."""
        if (loop, by_argument) not in self._verdicts:
            assert self.node is not None
            self._verdicts[loop, by_argument] = loop.can_end_on(self.node, self.seeds(by_argument))
        return self._verdicts[loop, by_argument]

    def is_returned(self, by_argument: bool) -> bool:
        if by_argument not in self._verdicts:
            is_expression = bool(self.scopes) and isinstance(self.scopes[-1], (ast.Lambda, *_COMPREHENSIONS))
            function = self._function if self.scopes else None
            self._verdicts[by_argument] = is_expression or bool(
                self.node and function and function.returns(self.node, self.seeds(by_argument))
            )
        return self._verdicts[by_argument]

    @cached_property
    def variables(self) -> set[str]:
        """What the address of a read here may be made of. What it is compared with is left out."""
        return variables_in(self.node.left if isinstance(self.node, ast.Compare) else self.node) if self.node else set()

    @cached_property
    def moves_itself(self) -> bool:
        """Whether a helper keeps a position from call to call, in an attribute or outside itself."""
        function = self._function if self.scopes else None
        kept = {one.target for one in function.bindings if one.target in variables_in(one.value)} if function else ()
        outer = {name for name in kept if "." in name or name not in self.local_names}
        return bool(function and outer and self.variables & function.fed_by(ast.Pass(), outer))

    def _use(self, loop: Loop | None, by_argument: bool) -> Use | None:
        """`loop` is the poll, if that is in this function."""
        if self.node is None:
            return None
        flow = loop or self._function
        statement = next((part for part in self.scopes if isinstance(part, ast.stmt)), self.scopes[-1])
        expression = _expression_of(statement)
        if expression is None:
            return None
        expression = _with(expression, [self.node], ast.Name(_SEEN, ast.Load()))
        alias = self.seeds(by_argument)
        if alias:
            expression = ast.Name(_SEEN, ast.Load())
        elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            alias = [statement.targets[0].id]
        if alias and flow is not None:
            statements = [*([loop.node] if loop else []), *(one for one, _ in flow.statements)]
            tests = {one: _expression_of(one) for one in statements if isinstance(one, ast.If | ast.While | ast.Return)}
            users = [(one, test) for one, test in tests.items() if test and alias[0] in variables_in(test)]
            if len(users) != 1 or sum(one.target == alias[0] for one in flow.bindings) > 1:
                return None
            statement, test = users[0]
            kinds = (ast.Name, ast.Subscript) if by_argument else ast.Name
            expression = _with(
                test, [n for n in ast.walk(test) if isinstance(n, kinds) and path_of(n) == alias[0]], expression
            )
        changing = loop.assigned if loop else set()
        changed_later = {one.target for one in loop.bindings if one.line >= self.site.line} if loop else set()
        is_alone = _is_pure(expression) and not variables_in(expression) & changing
        return Use(
            statement,
            compiled(expression) if is_alone else None,
            _is_seen(expression),
            _comparison(self.node, expression, statement, changed_later),
        )


def _expression_of(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.If | ast.While):
        return node.test
    if isinstance(node, ast.Lambda):
        return node.body
    return getattr(node, "elt", None) or getattr(node, "value", None)


def _with(tree: ast.expr, old: Sequence[ast.AST], new: ast.expr) -> ast.expr:
    """A copy of the tree, with `new` in the place of each old node. `(x := y)` becomes `y`."""
    replaced: dict[int, Any] = {id(node): new for node in old}
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.NamedExpr):
            replaced[id(node)] = deepcopy(node.value, replaced)
    return deepcopy(tree, replaced)


class _PlainIndexing(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.Subscript:
        self.generic_visit(node)
        return ast.Subscript(ast.Call(ast.Name(_PLAIN, ast.Load()), [node.value], []), node.slice, ast.Load())


def _plain(container: Any) -> Any:
    """Memory that others write may have changed by the time the program looks, so it must not be read from here."""
    if type(container) not in (list, tuple, dict, range, np.ndarray):
        raise TypeError
    return container


def compiled(expression: ast.expr | str) -> CodeType:
    """As code of this file, so that the observers do not take it for the user's."""
    text = expression if isinstance(expression, str) else ast.unparse(_PlainIndexing().visit(deepcopy(expression)))
    return compile(text, __file__, "eval")


def _is_pure(expression: ast.AST) -> bool:
    """Whether evaluating it again does nothing."""
    return not any(
        isinstance(part, (ast.Await, ast.Yield, ast.Lambda, *_COMPREHENSIONS))
        or (isinstance(part, ast.Call) and called_name(part) not in _PURE)
        for part in ast.walk(expression)
    )


def _is_seen(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and called_name(node) in _KEEP_THE_VALUE:
        return _is_seen(node.args[0] if node.args else getattr(node.func, "value", node.func))
    return isinstance(node, ast.Name) and node.id == _SEEN


def _comparison(
    node: ast.expr, expression: ast.expr, statement: ast.AST, changing: set[str]
) -> tuple[int, CodeType] | None:
    """If the value is only compared with one other, or only tested for truth."""
    parts = list(ast.walk(expression))
    if sum(isinstance(part, ast.Name) and part.id == _SEEN for part in parts) != 1:
        return None
    if isinstance(node, ast.Compare):  # of a whole array
        parts = [ast.Compare(ast.Name(_SEEN, ast.Load()), node.ops, node.comparators)]
    tested: list[ast.AST] = [expression] * isinstance(statement, ast.If | ast.While)
    for part in parts:
        match part:
            case ast.Compare(left, [operator], [right]) if type(operator) in _OPERATORS:
                number = _OPERATORS.index(type(operator))
                for ours, other, how in ((left, right, number), (right, left, _MIRRORED[number])):
                    if _is_seen(ours) and _is_pure(other) and not variables_in(other) & changing:
                        return how, compiled(other)
            case ast.BoolOp(_, values):
                tested += values
            case ast.UnaryOp(ast.Not(), value) | ast.Call(ast.Name("bool"), [value]):
                tested.append(value)
    return (_OPERATORS.index(ast.NotEq), compiled(ast.Constant(0))) if any(map(_is_seen, tested)) else None


def evaluated(code: CodeType | None, frame: FrameType, seen: Any = None) -> Any:
    """An expression of the user's, in the user's frame."""
    if code is None or seen is UNKNOWN:
        return UNKNOWN
    try:
        return eval(code, frame.f_globals, {**frame.f_locals, _SEEN: seen, _PLAIN: _plain})
    except Exception:  # the program may not have got so far, or it is about to raise this itself
        return UNKNOWN


@lru_cache(4096)
def _text_of(code: CodeType) -> str:
    last = max((line or 0 for _, _, line in code.co_lines()), default=0)
    return "".join(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last])


class Places(dict[tuple[int, int], CodePlace | bool]):
    """By code and instruction. True stands for pyshmem's own code, and False for what has started the program."""

    def __init__(self) -> None:
        self._codes: list[CodeType] = []  # so that their ids stay theirs

    def stack(self) -> list[tuple[FrameType, CodePlace]]:
        """The user's frames, the innermost first."""
        found: list[tuple[FrameType, CodePlace]] = []
        frame: FrameType | None = sys._getframe()
        while frame is not None and len(found) < _DEEPEST:
            place = self.get((id(frame.f_code), frame.f_lasti))
            if place is None:
                place = self[id(frame.f_code), frame.f_lasti] = self._place(frame)
            if place is False:
                break
            if place is not True:
                found.append((frame, place))
            elif NATIVE_STACKS and frame in NATIVE_STACKS:  # C++, which `cpp/_places.py` gives in the same form
                return found + NATIVE_STACKS[frame].places()[:_DEEPEST]  # type: ignore[no-any-return]
            frame = frame.f_back
        return found

    def _place(self, frame: FrameType) -> CodePlace | bool:
        code, package = frame.f_code, frame.f_globals.get("__name__", "").partition(".")[0]
        self._codes.append(code)
        if package in _TEST_RUNNERS or (code.co_filename.startswith(_STANDARD_LIBRARY) and package in _RUNNERS):
            return False
        if not is_users_file(code.co_filename) or package in ("numpy", "contextlib"):
            return True
        return CodePlace(code, frame.f_lasti, frame.f_lineno)
