"""Whether a polling loop can end by itself. In doubt it can, as a false deadlock is worse than a late timeout."""

import ast
import builtins
import inspect
import linecache
import sys
import time
from collections.abc import Iterable
from functools import cache
from types import CodeType, FrameType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from pyshmem.location.sites import NATIVE_STACKS, is_users_file
from pyshmem.polls.conditions import PollLook, Stack
from pyshmem.polls.dataflow import Flow, VariableChange, called_name, variables_in
from pyshmem.polls.places import UNKNOWN, compiled, source_of

_OUTSIDE = frozenset(["get_system_cycle", "next", "input", "open", "eval", "exec", "aclrtQueryEventStatus", "query"])
_TRUSTED = "pyshmem", "numpy", "builtins", "math"
_NOT_TRUSTED = "numpy.random", "pyshmem.ops", "pyshmem.examples"
_DEEPEST_HELPER = 4


def deciding_variables(look: PollLook, stack: Stack) -> list[tuple[FrameType, CodeType]] | None:
    """All that could end the loop apart from memory. None if a count, a clock or a library may."""
    frame, loop = stack[look.depth][0], look.running.loop
    if not isinstance(frame, FrameType):
        return _whole_state()
    names = {**frame.f_globals, **frame.f_locals}
    if not (isinstance(loop.node, ast.While) and _calls_nothing_outside(loop.node, names, _DEEPEST_HELPER)):
        return None
    deciding = [(frame, name) for name in variables_in(*loop.feeding([*loop.exits, *_other_exits(loop)]))]
    if look.ends is None:  # the poll may be passing every time, so it must be clear that no loop around it moves on
        for its_frame, place in stack[look.depth :]:
            for outer in place.scopes:
                if isinstance(outer, ast.While | ast.For) and not (its_frame is frame and outer in ast.walk(loop.node)):
                    if not (isinstance(outer, ast.For) and _counts(outer)):
                        return None
                    deciding += [(its_frame, name) for name in variables_in(outer.target)]
    for its_frame, place in stack[: look.depth]:  # helpers may look at attributes and globals that a thread changes
        own = place.code.co_varnames[place.code.co_argcount :]
        deciding += [(its_frame, name) for name in variables_in(*place.scopes[-1:]) if name.split(".")[0] not in own]
    return [(where, compiled(name)) for where, name in deciding]


def _whole_state() -> list[tuple[Any, CodeType]] | None:
    """The variables of C++ cannot be read one by one, but a core knows whether any of them has changed."""
    frame: Any = sys._getframe()
    while frame not in NATIVE_STACKS:
        frame = frame.f_back
    native = SimpleNamespace(f_globals={}, f_locals={"stack": NATIVE_STACKS[frame]})
    return [(native, compiled("stack.state()"))] if NATIVE_STACKS[frame].follow_states() else None


def _counts(loop: ast.For) -> bool:
    return isinstance(loop.iter, ast.Call) and called_name(loop.iter) in ("range", "enumerate")


def _other_exits(flow: Flow) -> Iterable[ast.AST]:
    """What leads to an exception, or goes to a function that may raise one."""
    for statement, guards in flow.statements:
        match statement:
            case ast.Raise() | ast.Assert():
                yield from (statement, *guards)
            case ast.Expr(ast.Call() as call) if called_name(call) not in ("print", "sleep"):
                yield from (statement, *guards)


def _calls_nothing_outside(tree: ast.AST, names: dict[str, Any], depth: int) -> bool:
    return all(_stays_inside(call, names, depth) for call in ast.walk(tree) if isinstance(call, ast.Call))


def _stays_inside(call: ast.Call, names: dict[str, Any], depth: int) -> bool:
    callee = _resolved(call.func, names)
    if called_name(call) in _OUTSIDE:
        return False
    if callee is UNKNOWN:
        return called_name(call) in _known_methods()
    function = inspect.unwrap(getattr(callee, "__func__", callee))
    if isinstance(function, FunctionType) and is_users_file(function.__code__.co_filename):
        owner = getattr(callee, "__self__", None)
        return _is_trusted(function) or (depth > 0 and _is_plain_helper(function, owner, depth - 1))
    return _is_trusted(callee)


def _resolved(node: ast.AST, names: dict[str, Any]) -> Any:
    """What a name or a dotted path stands for."""
    match node:
        case ast.Name(name):
            return names.get(name, getattr(builtins, name, UNKNOWN))
        case ast.Attribute(path, name) if (owner := _resolved(path, names)) is not UNKNOWN:
            return getattr(owner, name, UNKNOWN)
    return UNKNOWN


def _is_trusted(callee: Any) -> bool:
    """pyshmem's calls show in events, and NumPy's and Python's own depend only on their arguments."""
    owner = getattr(callee, "__self__", None)
    subject = callee if owner is None else owner if inspect.ismodule(owner) else type(owner)
    if inspect.ismodule(subject):
        module = subject.__name__
    else:
        module = getattr(subject, "__module__", None) or type(subject).__module__
    return callee is time.sleep or (module.partition(".")[0] in _TRUSTED and not module.startswith(_NOT_TRUSTED))


def _is_plain_helper(function: FunctionType, owner: object, depth: int) -> bool:
    """It keeps no count from call to call, and calls nothing outside."""
    code = function.__code__
    if (body := _body_of(code)) is None or any(_keeps_a_count(one, code) for one in Flow(body).bindings):
        return False
    names = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    names |= dict.fromkeys(code.co_varnames, UNKNOWN) | ({} if owner is None else {code.co_varnames[0]: owner})
    return all(_calls_nothing_outside(statement, names, depth) for statement in body)


def _body_of(code: CodeType) -> list[ast.stmt] | None:
    source = source_of("".join(linecache.getlines(code.co_filename)))
    for node in source.parents if source else ():
        if isinstance(node, ast.FunctionDef | ast.Lambda) and getattr(node, "name", "<lambda>") == code.co_name:
            first = min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))])
            if first == code.co_firstlineno:
                return node.body if isinstance(node.body, list) else [ast.Expr(node.body, lineno=first)]
    return None


def _keeps_a_count(binding: VariableChange, code: CodeType) -> bool:
    own = code.co_varnames[0 if binding.replaces else code.co_argcount :] + code.co_cellvars
    points_anew = isinstance(binding.value, ast.Call) and called_name(binding.value) == "set_global_buffer"
    return binding.target not in own and binding.target in variables_in(binding.value) and not points_anew


@cache
def _known_methods() -> frozenset[str]:
    """Those of tensors, queues, arrays and numbers, for a call whose object cannot be looked up."""
    ours = "pyshmem.device", "pyshmem.memory", "pyshmem.machine"
    modules = [module for name, module in tuple(sys.modules.items()) if name.startswith(ours)]
    kinds = [kind for module in modules for kind in tuple(vars(module).values()) if isinstance(kind, type)]
    return frozenset(name for kind in (*kinds, np.ndarray, int, float) for name in dir(kind)) - {"wait", "poll"}
