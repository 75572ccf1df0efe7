"""Synchronisation among the cores of one launch: barriers and cross-core flags."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pyshmem.base.frames import user_site
from pyshmem.base.pipes import CUBE, VECTOR, PipeID, S
from pyshmem.base.text import numbered
from pyshmem.errors import KernelError
from pyshmem.fabric.waits import Wait
from pyshmem.machine.flags import Stall

if TYPE_CHECKING:
    from pyshmem.machine.core import Core
    from pyshmem.machine.launch import Launch

CoreId = tuple[str, int]  # kind and index
_MOST_PENDING = 15


class LaunchWait(Wait):
    """A wait that only another core of the same launch can end."""

    spins = False
    pipe: PipeID = S  # on hardware it holds just this pipe, unless that is the scalar one
    is_skipped = False  # the core goes on with that pipe stalled, to show whether hardware would hang too

    def __init__(self, doing: str, ready: Callable[[], bool], detail: Callable[[], str]) -> None:
        self.doing, self._ready = doing, ready
        self.detail = detail  # type: ignore[method-assign]

    def ready(self) -> bool:
        return self.is_skipped or self._ready()


class CrossCore:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._arrivals: dict[object, set[CoreId]] = {}  # by barrier
        self._sets: dict[tuple[int, tuple[CoreId, ...], tuple[CoreId, ...]], dict[CoreId, int]] = {}
        self._pending: dict[tuple[CoreId, int], int] = defaultdict(int)  # by receiver and flag
        self._posted: set[object] = set()  # the mailboxes that are full

    def members(self, *kinds: str) -> list[CoreId]:
        per_block = {CUBE: self._launch.cubes_per_block, VECTOR: self._launch.vectors_per_block}
        return [(kind, index) for kind in kinds for index in range(self._launch.blocks * per_block[kind])]

    def barrier(
        self, core: Core, call: str, kinds: tuple[str, ...], on_full: Callable[[], None] | None = None, first: int = 0
    ) -> None:
        """Wait for every core of these kinds, or the `first` few. The last runs `on_full` before any goes on."""
        core.flags.require_flowing()
        launch = self._launch
        expected = first or launch.blocks * (
            (CUBE in kinds) * launch.cubes_per_block + (VECTOR in kinds) * launch.vectors_per_block
        )
        barrier = kinds, expected
        arrived = self._arrivals.setdefault(barrier, set())
        arrived.add((core.kind, core.index))
        core.pe.synchronised("core_barrier_arrive", launch, kinds, expected)
        if len(arrived) == expected:
            if on_full is not None:
                on_full()
            del self._arrivals[barrier]
        else:

            def detail() -> str:
                absent = [member for member in self.members(*kinds)[:expected] if member not in arrived]
                return f"arrived: {_named(list(arrived))}; " + (self._absence(absent) or "it waits for the other PEs")

            core.wait_for(LaunchWait(f"waits in {call}", lambda: self._arrivals.get(barrier) is not arrived, detail))
        core.pe.synchronised("core_barrier_leave", launch, kinds, expected)

    def set_flag(
        self,
        core: Core,
        flag: int,
        pipe: PipeID,
        senders: Sequence[CoreId],
        receivers: Sequence[CoreId],
        call: str = "cross_core_set_flag",
    ) -> None:
        """Once every sender has set the flag, each receiver's count of it goes up by one."""
        if pipe in core.flags.stalls:
            return  # queued behind a wait that has not passed
        for stalled, stall in core.flags.stalls.items():
            if isinstance(stall.subject, LaunchWait):
                raise core.flags.overtaken(stalled, f"{call}({flag})")
        counts = self._sets.setdefault((flag, tuple(senders), tuple(receivers)), dict.fromkeys(senders, 0))
        counts[core.kind, core.index] += 1
        core.pe.synchronised("cross_core_set", self._launch, flag, pipe, senders, receivers)
        if all(counts.values()):
            for sender in counts:
                counts[sender] -= 1
            for receiver in receivers:
                self._pending[receiver, flag] += 1
                if self._pending[receiver, flag] > _MOST_PENDING:
                    raise KernelError(
                        f"cross-core flag {flag} of {_named([receiver])} is set more than {_MOST_PENDING} times "
                        "ahead of its waits, which overflows the hardware's counter",
                        fix="have the receiver acknowledge, and wait for that before setting the flag again",
                    )

    def wait_flag(self, core: Core, flag: int, pipe: PipeID, doing: str = "") -> None:
        """`pipe` is the one that hardware would hold: the scalar pipe on chips where the wait stops all issue."""
        me = core.kind, core.index

        def detail() -> str:
            for (number, _, receivers), counts in self._sets.items():
                if number == flag and me in receivers and any(counts.values()):
                    return self._absence([sender for sender, count in counts.items() if not count])
            return "no core has set it"

        wait = LaunchWait(
            doing or f"waits in cross_core_wait_flag({flag})", lambda: self._pending[me, flag] > 0, detail
        )
        wait.pipe = pipe
        core.wait_for(wait)
        if wait.is_skipped:
            core.flags.stall(pipe, Stall(wait, user_site(), wait.doing, detail()))
        else:
            self._pending[me, flag] -= 1
            core.pe.synchronised("cross_core_wait", self._launch, flag, pipe)

    def post(self, core: Core, call: str, mailbox: object) -> None:
        """Fill a one-bit mailbox, once it is empty."""
        core.flags.require_flowing()
        while mailbox in self._posted:  # another core may fill it first
            wait = LaunchWait(f"waits in {call}", lambda: mailbox not in self._posted, lambda: "no core took the last")
            core.wait_for(wait)
        self._posted.add(mailbox)
        core.pe.synchronised("mailbox_post", self._launch, mailbox)

    def take(self, core: Core, call: str, mailbox: object, sender: CoreId) -> None:
        """Empty a mailbox, once it is full. `sender` is the core that is expected to fill it."""
        core.flags.require_flowing()
        while mailbox not in self._posted:
            wait = LaunchWait(f"waits in {call}", lambda: mailbox in self._posted, lambda: self._absence([sender]))
            core.wait_for(wait)
        self._posted.remove(mailbox)
        core.pe.synchronised("mailbox_take", self._launch, mailbox)

    def _absence(self, absent: list[CoreId]) -> str:
        launch = self._launch
        running = {(core.kind, core.index) for core in tuple(launch.cores)}
        reasons = defaultdict(list)
        for kind, index in absent:
            block = index // launch.vectors_per_block if kind == VECTOR else index
            if block >= launch.started_blocks:
                reason = (
                    f"not started, as the {launch.chip.name} runs only {launch.width} of {launch.blocks} blocks at once"
                )
            else:
                reason = "elsewhere" if (kind, index) in running else "returned"
            reasons[reason].append((kind, index))
        return "; ".join(f"not arrived: {_named(cores)} ({reason})" for reason, cores in reasons.items())


def _named(cores: list[CoreId]) -> str:
    indices = {kind: [index for its_kind, index in cores if its_kind == kind] for kind in (CUBE, VECTOR)}
    return " and ".join(numbered(kind, numbers) for kind, numbers in indices.items() if numbers)
