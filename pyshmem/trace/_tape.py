"""Steps, and the clocks of one agent's lanes."""

from typing import Any

RUN, SET, WAIT, FOLLOW, SHARED = range(5)
LANES = 16


class Tape:
    def __init__(self) -> None:
        self.steps: list[tuple[int, int, int, int, int]] = []
        self.shared: list[Any] = []

    def __len__(self) -> int:
        return len(self.steps)

    def add(self, op: int, lane: int, amount: int, label: int, size: int = 0) -> None:
        self.steps.append((op, lane, amount, label, size))

    def share(self, step: Any, lane: int, label: int) -> None:
        self.steps.append((SHARED, lane, 0, label, 0))
        self.shared.append(step)

    def cut(self, start: int, stop: int) -> None:
        later, within = (
            sum(step[0] == SHARED for step in part) for part in (self.steps[stop:], self.steps[start:stop])
        )
        del self.steps[start:stop], self.shared[len(self.shared) - later - within : len(self.shared) - later]


class Clocks:
    def __init__(self, tape: Tape, start: int, track: int, spans: list[Any]) -> None:
        self._steps, self._shared, self._spans, self.track = iter(tape.steps), iter(tape.shared), spans, track
        self._times = [start] * LANES
        self._flags: dict[int, int] = {}
        self.lane = self.label = 0

    def ready(self, lanes: int) -> int:
        return max(time for lane, time in enumerate(self._times) if (lanes | 1) >> lane & 1)

    def hold(self, lanes: int, until: int) -> None:
        self._times = [max(time, until) if lanes >> lane & 1 else time for lane, time in enumerate(self._times)]

    def advance(self) -> Any:
        times = self._times
        for op, lane, amount, label, size in self._steps:
            start = max(times[0], times[lane])
            if op == RUN:
                times[lane] = start + amount
                self._spans.append((self.track, lane, start, start + amount, label, size, 0))
            elif op == SET:
                self._flags[amount] = start
            elif op == SHARED:
                self.lane, self.label = lane, label
                return next(self._shared)
            else:
                until = self._flags.get(amount, 0) if op == WAIT else self.ready(amount)
                if until > start:
                    times[lane] = until
                    self._spans.append((self.track, lane, start, until, label, 0, 1))
        return None
