"""A small discrete-event loop. Its order depends only on modelled times and on the order of the tapes."""

from collections.abc import Callable, Generator
from heapq import heappop, heappush
from itertools import count


class Gate:
    """Something that happens once, at a time that is not known yet."""

    __slots__ = ("give_up", "time", "waiters")

    def __init__(self, give_up: Callable[[], None] | None = None) -> None:
        self.time: int | None = None
        self.waiters: list[Process] = []
        self.give_up = give_up  # opens it as well as it can, if nothing else will


Process = Generator[int | Gate, None, None]  # it yields a time to sleep until, or a gate to wait at


class Simulation:
    def __init__(self) -> None:
        self._due: list[tuple[int, int, Process]] = []
        self._order = count()
        self._closed: dict[Gate, None] = {}  # those with waiters, oldest first

    def start(self, process: Process, time: int) -> None:
        heappush(self._due, (time, next(self._order), process))

    def open(self, gate: Gate, time: int) -> None:
        if gate.time is None:
            gate.time = time
            self._closed.pop(gate, None)
            for process in gate.waiters:
                self.start(process, time)

    def run(self) -> None:
        """Run until nothing can move. Processes remain only if their tapes were cut short by a failure."""
        due = self._due
        while due or self._unblock():
            if not due:
                continue
            process = heappop(due)[2]
            for until in process:
                if isinstance(until, Gate):
                    if until.time is not None:
                        continue
                    until.waiters.append(process)
                    self._closed[until] = None
                    break
                if due and until >= due[0][0]:
                    self.start(process, until)
                    break

    def _unblock(self) -> bool:
        gate = next((gate for gate in self._closed if gate.give_up is not None), None)
        if gate is not None and gate.give_up is not None:
            gate.give_up()
        return gate is not None
