from collections.abc import Callable, Iterator

class Gate:
    is_open: bool
    give_up: Callable[[], object] | None

class Simulation:
    def start(self, event: Iterator[int | Gate], time: int) -> int: ...
    def run(self) -> None: ...
