"""The program looks at a number from memory. Which loop can end on it, and what is that loop waiting for?"""

import ast
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from pyshmem.location.sites import Site
from pyshmem.polls.dataflow import Loop, variables_in
from pyshmem.polls.places import UNKNOWN, CodePlace, Use, evaluated

Stack = list[tuple[FrameType, CodePlace]]  # the innermost first
Origin = list[tuple[int, CodePlace]]  # a stack that keeps no frame alive, but has their ids


class RunningLoop(NamedTuple):
    """A loop in one frame."""

    frame: int
    loop: Loop
    site: Site

    def holds(self, stack: Origin) -> bool:
        return any(frame == self.frame and self.loop in place.loops for frame, place in stack)


class PollLook(NamedTuple):
    """A look at a number, by a loop that can end on it."""

    running: RunningLoop
    depth: int  # of the loop's frame in the stack
    is_certain: bool  # the source shows that the loop is a poll
    ends: bool | None  # whether the number ends the loop. None if that is not known
    goal: tuple[int, Any] | None  # the comparison and the value, if the number goes straight into one


def origin_of(stack: Stack) -> Origin:
    return [(id(frame), place) for frame, place in stack]


def look_at(value: Any, stack: Stack, read: Origin, by_argument: bool = False) -> PollLook | None:
    """`read` is where the number was fetched from global memory. The loop must hold that too."""
    chosen = None
    for depth, (frame, place) in enumerate(stack):
        is_argument = by_argument and not depth
        for loop in place.loops:
            running = RunningLoop(id(frame), loop, Site(place.site.file, loop.node.lineno))
            is_declared = any(inner.declares(loop) for _, inner in (*read[:1], *stack[: depth + 1]))
            if running.holds(read) and (is_declared or place.decides(loop, is_argument)):
                if is_declared or not (_moves(running, read) or _is_a_bound(loop, place)):
                    return PollLook(running, depth, True, *_meaning(value, stack[: depth + 1], loop, by_argument))
                chosen = chosen or PollLook(
                    running, depth, False, *_meaning(value, stack[: depth + 1], loop, by_argument)
                )
        if not place.is_returned(is_argument):
            break
    return chosen


def may_flush(look: PollLook, stack: Stack) -> bool:
    """Whether the loop, or a helper on the way to its read, may drop lines of the scalar cache."""
    helpers = [(place, place.scopes[-1]) for _, place in stack[: look.depth] if place.scopes]
    trees = [(stack[look.depth][1], look.running.loop.node), *helpers]
    return any(place.source is None or place.source.may_flush(tree) for place, tree in trees)


def _moves(running: RunningLoop, read: Origin) -> bool:
    """Whether anything that the loop carries from turn to turn feeds the address."""
    fields = {name.rpartition(".")[2] for name in running.loop.carried if "." in name}
    for frame, place in read:
        if frame == running.frame:
            return bool(place.variables & running.loop.carried)
        if place.moves_itself or any(name.rpartition(".")[2] in fields for name in place.variables if "." in name):
            return True
    return True


def _is_a_bound(loop: Loop, place: CodePlace) -> bool:
    """`while i < limit[0]` reads one word again and again, but it is `i` that moves."""
    comparison = next((part for part in (place.node, *place.scopes) if isinstance(part, ast.Compare)), None)
    if comparison is None or place.node is None:
        return False
    return bool(variables_in(comparison) & loop.carried - loop.fed_by(place.node) - place.variables)


def _meaning(value: Any, stack: Stack, loop: Loop, by_argument: bool) -> tuple[bool | None, tuple[int, Any] | None]:
    """Follow the value out through the helpers, to the test in the loop."""
    goal, is_plain, use = None, True, None
    for depth, (frame, place) in enumerate(stack):
        is_last = depth == len(stack) - 1
        use = place.use(loop if is_last else None, by_argument and not depth)
        if use is None:
            return None, goal
        if is_plain and use.comparison is not None:
            other = evaluated(use.comparison[1], frame)
            goal = (use.comparison[0], other) if isinstance(other, int | float | np.number) else None
        is_handed_on = is_last or isinstance(use.statement, ast.Return | ast.Lambda)
        is_plain = is_plain and use.is_plain and is_handed_on
        value = evaluated(use.result, frame, value) if is_handed_on else UNKNOWN
    ends_if = None if use is None else _ends_if(use, loop)
    return (None if ends_if is None or value is UNKNOWN or np.size(value) != 1 else bool(value) == ends_if), goal


def _ends_if(use: Use, loop: Loop) -> bool | None:
    """The outcome of a test that ends the loop, where the other outcome does nothing towards that."""
    test = use.statement
    if test is loop.node:
        return False
    if isinstance(test, ast.If):
        for outcome, taken, other in ((True, test.body, test.orelse), (False, test.orelse, test.body)):
            is_idle = all(isinstance(one, ast.Pass | ast.Continue | ast.Expr) for one in other)
            if taken and taken[-1] in loop.jumps_out and is_idle:
                return outcome
        if isinstance(test.body[-1], ast.Continue) and test in loop.node.body and loop.node.body[-1] in loop.jumps_out:
            return False
    return None
