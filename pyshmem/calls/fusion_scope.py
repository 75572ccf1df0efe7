"""SuperKernel scopes, which capture a stream's launches and run them fused."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, NamedTuple, Self

from pyshmem.base.arguments import true_or_false
from pyshmem.base.text import counted
from pyshmem.calls.fusion_verify import verify_group
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.fusion.members import OBSTACLE, Member, as_member, renewed
from pyshmem.machine.fusion.plan import Cut, FusedGroup, Options, Shape, shape_for
from pyshmem.machine.fusion.walk import SuperLaunch
from pyshmem.machine.launch import Launch
from pyshmem.machine.streams import Stream, checked_stream
from pyshmem.session import this_npu

__tracebackhide__ = True

_LONGEST_NAME = 255  # bytes


class _Apart(NamedTuple):
    """A cut, with the launch or other work that runs there by itself, if any."""

    cut: Cut
    launch: Launch | None = None
    work: Callable[[], object] | None = None


class Scope:
    """`with scope(name, stream) as fused:` holds the stream's launches back, and submits them fused.

    A SuperKernel is submitted when the scope ends or is cut. `print(fused)` shows the plan.
    With `verify`, each one runs unfused too, from the same memory, and any difference is an error.
    A scope named None, inside another, keeps its launches unfused.
    """

    def __init__(
        self,
        name: str | None,
        stream: Stream | None = None,
        *,
        verify: bool = False,
        early_start: bool = True,
        debug_sync_all: bool = False,
    ) -> None:
        self.name, self.stream = _checked_name(name), _checked_stream(stream)
        self._verifies = true_or_false(verify, "sk.scope's verify")
        self._options = Options(
            true_or_false(early_start, "sk.scope's early_start"),
            true_or_false(debug_sync_all, "sk.scope's debug_sync_all"),
        )
        self._npu = this_npu()
        self._steps: list[FusedGroup | _Apart] = []
        self._held: list[Member] = []
        self._unlike: dict[object, Member] = {}  # of those, one for each set of demands on the shape
        self._outer: Scope | None = None
        self._site: Site | None = None
        self._is_complete = False
        self._missed = ""  # the first launch that went to another stream

    @property
    def groups(self) -> list[FusedGroup]:
        """The SuperKernels, each with its `kernels` (names), `kernel_type`, `blocks` and `boundaries`."""
        return [step for step in self._steps if isinstance(step, FusedGroup)]

    @property
    def cuts(self) -> list[Cut]:
        """Each has a `reason` and a `detail`."""
        return [step.cut for step in self._steps if isinstance(step, _Apart)]

    @property
    def _kernels_alone(self) -> int:
        return sum(isinstance(step, _Apart) and step.launch is not None for step in self._steps)

    def __enter__(self) -> Self:
        _require_host("opened")
        outer = _open_scope(_checked_stream(self.stream))
        if outer is not None and self.name is not None:
            raise InvalidState(
                f"scope {self.name!r} begins inside scope {outer.name!r}, which was opened at {outer._site}",
                fix="end that one first: a stream has one scope at a time",
            )
        if self._site is not None:
            raise InvalidState(f"scope {self.name!r} has been used", fix="call its replay(), or make a new scope")
        self._outer, self._site = outer, user_site()
        self._npu.streams.captures[self.stream] = self
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """After an exception, the launches that are still held do not run."""
        captures = self._npu.streams.captures
        try:
            if error is None:
                self._release()
                self._is_complete = True
                self._warn_if_idle()
        finally:
            self._held = []
            del captures[self.stream]
            if self._outer is not None:
                captures[self.stream] = self._outer

    def replay(self) -> None:
        """Submit everything again, with the same arguments."""
        _require_host("replayed")
        if not self._is_complete:
            raise InvalidState(
                f"scope {self.name!r} has not run to its end, so there is nothing to replay",
                fix="call replay() after the with block",
            )
        self._npu.streams.interrupt(_checked_stream(self.stream), self.replay)
        for step in self._steps:
            self._submit(step)

    def __str__(self) -> str:
        fused, alone = sum(len(group.members) for group in self.groups), self._kernels_alone
        summary = (
            f"scope {self.name!r} on {self.stream or 'the default stream'}: "
            f"{counted(fused + alone, 'kernel')} in {counted(len(self.groups) + alone, 'launch', 'launches')}"
        )
        steps = (str(step if isinstance(step, FusedGroup) else step.cut) for step in self._steps)
        held = [f"held so far: {', '.join(member.launch.name for member in self._held)}"] * bool(self._held)
        return "\n".join([summary, *steps, *held])

    __repr__ = __str__

    # What the stream tells its capture

    def add_launch(self, launch: Launch, kernel: object, keywords: tuple[str, ...]) -> None:
        if self.name is None:
            cut = Cut("IN_UNFUSIBLE_SCOPE", f"{launch.name} is in a scope named None")
        elif obstacle := getattr(kernel, OBSTACLE, ""):
            cut = Cut("OP_UNSUPPORT", f"{launch.name} {obstacle}")
        elif (member := as_member(launch, kernel, keywords)) is None:
            cut = Cut("OP_UNSUPPORT", f"{launch.name} is not bound with SK_BIND or sk.bind")
        elif isinstance(alone := shape_for([member]), Cut):
            cut = alone
        else:
            if isinstance(together := shape_for([*self._unlike.values(), member]), Cut):
                self._cut(_Apart(together))
            self._held.append(member)
            self._unlike.setdefault((Shape.of(launch), launch.chip.name, member.needs_exact_count), member)
            return
        step = _Apart(Cut(cut.reason, f"{cut.detail}, so it runs alone"), launch)
        self._cut(step)
        self._submit(step)

    def interrupt(self, again: Callable[[], object] | None) -> None:
        if again is not None:
            self._cut(_Apart(Cut("DEFAULT_NODE", f"the work submitted at {user_site()} is not a kernel"), work=again))
        elif self._outer is not None:
            self._outer.interrupt(None)
        elif self._held:
            self._cut(_Apart(Cut("EXTERNAL_DEPEND", f"the host waits for the stream at {user_site()}")))

    def miss_launch(self, launch: Launch, stream: Stream | None) -> None:
        self._missed = self._missed or f"{launch.name} is launched on {stream or 'the default stream'}"

    def _warn_if_idle(self) -> None:
        if self._missed and self.name is not None and not self.groups and not self._kernels_alone:
            self._npu.pe.warn(
                "idle scope",
                f"scope {self.name!r} fuses nothing: it captures {self.stream or 'the default stream'}, but "
                f"{self._missed}; give the scope and its launches the same stream",
                self._site,
            )

    def _cut(self, step: _Apart) -> None:
        self._release()
        self._steps.append(step)
        if self._outer is not None:
            self._outer._cut(step)

    def _release(self) -> None:
        members, self._held, self._unlike = self._held, [], {}
        if members:
            shape = shape_for(members)
            assert isinstance(shape, Shape)
            earlier = len(self.groups)
            group = FusedGroup(
                f"{self.name}#{earlier + 1}" if earlier else str(self.name), members, shape, self._options
            )
            self._steps.append(group)
            self._submit(group)

    def _submit(self, step: FusedGroup | _Apart) -> None:
        with self._past_any_capture():
            if isinstance(step, FusedGroup) and self._verifies:
                verify_group(self._npu, step, self.stream)
            elif isinstance(step, FusedGroup):
                self._npu.submit(SuperLaunch(step), self.stream)
            elif step.launch is not None:
                self._npu.submit(renewed(step.launch), self.stream)
            elif step.work is not None:
                step.work()

    @contextmanager
    def _past_any_capture(self) -> Iterator[None]:
        captures = self._npu.streams.captures
        capture = captures.pop(self.stream, None)
        try:
            yield
        finally:
            if capture is not None:
                captures[self.stream] = capture


def begin_scope(name: str | bytes | None, stream: Stream | None) -> None:
    Scope(_checked_name(name), stream).__enter__()


def end_scope(name: str | bytes | None, stream: Stream | None) -> None:
    name, stream = _checked_name(name), _checked_stream(stream)
    scope = _open_scope(stream)
    if scope is None or scope.name != name:
        found = "no scope" if scope is None else f"scope {scope.name!r}"
        raise InvalidState(
            f"aclskScopeEnd names scope {name!r}, but {found} is open on {stream or 'the default stream'}",
            fix="give aclskScopeEnd the name and the stream that aclskScopeBegin had",
        )
    scope.__exit__(None, None, None)


def is_capturing(stream: Stream | None = None) -> bool:
    """Whether a scope holds the stream's launches back. A library asks this before it relies on one having run."""
    return _open_scope(_checked_stream(stream)) is not None


def _open_scope(stream: Stream | None) -> Scope | None:
    capture = this_npu().streams.captures.get(stream)
    return capture if isinstance(capture, Scope) else None


def _checked_stream(stream: object) -> Stream | None:
    return checked_stream(getattr(stream, "npu_stream", stream), "a SuperKernel scope")


def _checked_name(name: Any) -> str | None:
    text = name.decode(errors="replace") if isinstance(name, bytes) else name
    if not isinstance(text, str | None):
        raise WrongType(f"a scope's name must be a string, not {name!r}", fix='write sk.scope("name", stream)')
    if text is not None and not 0 < (length := len(text.encode(errors="replace"))) <= _LONGEST_NAME:
        raise InvalidArgument(f"a scope's name must have 1 to {_LONGEST_NAME} bytes, but it has {length}")
    return text


def _require_host(done: str) -> None:
    if RUNNING_AGENT.get() is not None:
        raise InvalidState(f"a SuperKernel scope is {done} by the host, not by a kernel")
