from collections.abc import Callable

LOCK_CALLS: frozenset[str]

class Switchboard:
    issued: Callable[..., None]
    access: Callable[..., None]
    put_signal: Callable[..., None]
    synchronised: Callable[..., None]
    def __init__(
        self,
        recorder: object,
        handlers: dict[str, Callable[..., None]],
        with_lines: frozenset[str],
        shorten: Callable[[], None],
    ) -> None: ...
    def handle(self, agent: object, site: tuple[str, int] | None, kind: str, subject: tuple[object, ...]) -> None: ...
