"""Synchronisation among the cores of one launch: barriers and cross-core flags."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from pyshmem.base.pipes import ALL, CUBE, VECTOR, PipeID, S
from pyshmem.base.text import numbered
from pyshmem.errors import KernelError
from pyshmem.events.kinds import Arrive, Leave
from pyshmem.events.terms import Among, FlagRound, Meeting, Reach
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core
from pyshmem.machine.flags import Stall
from pyshmem.machine.launch import Launch
from pyshmem.machine.stalls import LaunchWait

CoreId = tuple[str, int]  # kind and index
FlagId = tuple[str, int]  # each kind of core has flags of its own
# A flag's number is its id, plus MODE_4 in that mode, which has flags of its own. A set that the compiler drops goes
# to the negative number `~flag`.
MODE_4 = 32
IDS_PER_MODE = 16  # in mode 4, a cube core has as many again for its second vector core
FLAG_IDS = 2 * MODE_4  # that a kernel can name. The boundaries of a SuperKernel use those above
_MOST_PENDING = 15


def cross_core_of(core: Core) -> "CrossCore":
    """The barriers and flags of the core's launch."""
    launch = core.launch
    shared: CrossCore = launch.cross_core or CrossCore(launch)
    launch.cross_core = shared
    return shared


class _Sets:
    """The sets of one flag by one group of senders. A round is complete once each has set it."""

    def __init__(self, flag: int, senders: Sequence[CoreId], receivers: int) -> None:
        self.counts = dict.fromkeys(senders, 0)  # of rounds that are not complete
        self.complete = 0
        self.site: Site | None = None  # of the kernel's latest set
        self._flag, self._receivers = flag, receivers
        self._keys: dict[int, object] = defaultdict(object)

    def key(self, at: int) -> object:
        """By which observers know a round."""
        if not 0 <= self._flag < FLAG_IDS:
            return self._keys[at]
        name = _name(self._flag)
        return FlagRound(self, at, name, len(self.counts), self._receivers, _MOST_PENDING)


class _CubeSyncs:
    """How often each cube core has passed a barrier for vector cores in one kernel, and the latest such call."""

    def __init__(self) -> None:
        self.counts: Counter[int] = Counter()
        self.call = ""
        self.site: Site | None = None


class _FlagWait(LaunchWait):
    """If it would hang, it takes a set that was plainly meant for it: one in the wrong mode, or a dropped one."""

    def __init__(self, shared: "CrossCore", me: CoreId, flag: int, doing: str, detail: Callable[[], str]) -> None:
        super().__init__(doing, self._is_over, detail)
        self._shared, self._me, self._flag = shared, me, flag

    def stand_in(self) -> int | None:
        flag = self._flag
        in_other_mode = flag + MODE_4 if flag < MODE_4 else flag % IDS_PER_MODE
        others = (in_other_mode, ~flag, ~in_other_mode) if flag < FLAG_IDS else ()
        return next((other for other in others if self._shared.is_pending(self._me, other)), None)

    def give_way(self) -> bool:
        if self.stand_in() is None:
            return False
        self._shared.takes_stand_ins = True
        return True

    def _is_over(self) -> bool:
        shared = self._shared
        return shared.is_pending(self._me, self._flag) or (shared.takes_stand_ins and self.stand_in() is not None)


class _Lead(LaunchWait):
    """A sender that is too far ahead waits until the receiver has caught up, or no other core can move."""

    def __init__(self, core: Core, pending: deque[object], detail: str, is_dropped: Callable[[], bool]) -> None:
        super().__init__("has set a flag too often", self._is_over, lambda: detail)
        self._core, self._pending, self._is_dropped = core, pending, is_dropped

    def give_way(self) -> bool:
        self.is_skipped = self._is_dropped()  # a receiver whose waits are dropped never catches up
        return self.is_skipped

    def is_short(self) -> bool:
        return len(self._pending) <= _MOST_PENDING

    def _is_over(self) -> bool:
        waits = [other.wait for other in tuple(self._core.launch.cores) if other is not self._core]
        return self.is_short() or all(map(_is_stuck, waits))


def _is_stuck(wait: object) -> bool:
    if isinstance(wait, _Lead):
        return not wait.is_short()
    if isinstance(wait, _FlagWait) and wait.stand_in() is not None:
        return False
    return isinstance(wait, LaunchWait) and not wait.ready()


class CrossCore:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._arrivals: dict[object, set[CoreId]] = {}  # by barrier
        self._sets: dict[tuple[int, tuple[CoreId, ...], tuple[CoreId, ...]], _Sets] = {}
        self._pending: dict[tuple[CoreId, int], deque[object]] = defaultdict(deque)  # keys, by receiver and flag
        self._posted: dict[object, object] = {}  # the key of each mailbox that is full
        self._reserved: dict[FlagId, str] = {}  # the flags that library calls use, each with such a call
        self._used: dict[FlagId, Site | None] = {}  # those that the kernel sets itself
        self._cube_syncs: dict[Launch, _CubeSyncs] = defaultdict(_CubeSyncs)  # a SuperKernel has several kernels
        self._mte3_calls: dict[tuple[Launch, str, Site | None], str] = {}  # on a 950, by kernel, kind and line
        self._dropped_waits: dict[tuple[CoreId, int], Site | None] = {}  # by receiver and flag
        self._overflowed: set[tuple[CoreId, int]] = set()  # because of those
        self.takes_stand_ins = False  # a wait has needed one, so the launch would hang on hardware

    def members(self, *kinds: str) -> list[CoreId]:
        per_block = {CUBE: self._launch.cubes_per_block, VECTOR: self._launch.vectors_per_block}
        return [(kind, index) for kind in kinds for index in range(self._launch.blocks * per_block[kind])]

    def reserve(self, core: Core, call: str, flags: Iterable[FlagId]) -> None:
        """On hardware the call uses these flags. Cores run at their own pace, so the kernel must keep off them."""
        for flag in flags:
            if self._reserved.setdefault(flag, call) and flag in self._used:
                self._report_clash(core, flag)

    def use(self, core: Core, flags: Iterable[FlagId], site: Site | None) -> None:
        for flag in flags:
            self._used[flag] = site
            if flag in self._reserved:
                self._report_clash(core, flag)

    def _report_clash(self, core: Core, flag: FlagId) -> None:
        report_clash(core, flag[1], self._reserved[flag], self._used[flag])

    def count_cube_sync(self, core: Core, call: str, times: int) -> None:
        syncs = self._cube_syncs[core.launch]
        syncs.counts[core.index] += times
        syncs.call, syncs.site = call, user_site()

    def note_mte3_call(self, core: Core, call: str) -> None:
        """Such a call is left out on a 950's cube core, which is as intended only if the line is for vector cores."""
        self._mte3_calls[core.launch, core.kind, user_site()] = call

    def drop_wait(self, core: Core, flag: int) -> None:
        self._dropped_waits[(core.kind, core.index), flag] = user_site()

    def is_pending(self, receiver: CoreId, flag: int) -> bool:
        return bool(self._pending.get((receiver, flag)))

    def require_clear(self, pe: PE) -> None:
        """The launch ends."""
        for (kernel, _, site), call in self._mte3_calls.items():
            if (kernel, VECTOR, site) not in self._mte3_calls:
                report_dropped(pe, call, site)
        for (flag, _, receivers), sets in self._sets.items():
            owed = [(receiver, flag) for receiver in receivers if self.is_pending(receiver, flag)]
            if dropped := [wait for wait in owed if wait in self._dropped_waits]:
                report_dropped(pe, f"the wait for {_name(flag)}", self._dropped_waits[dropped[0]])
            elif (owed or any(sets.counts.values())) and sets.site is not None and flag >= 0:
                message = f"the launch of {self._launch.name} ends with {_name(flag)} set, and not waited for"
                warn_hardware(pe, "cross-core-flag-left-up", message, sets.site)
        for syncs in self._cube_syncs.values():
            most = max(syncs.counts.values())
            if behind := [cube for cube in self.members(CUBE) if syncs.counts[cube[1]] < most]:
                message = f"on hardware a cube core waits for ever in {syncs.call} for {_named(behind)}"
                warn_hardware(pe, "cube-sync-all", message, syncs.site)

    def barrier(
        self,
        core: Core,
        call: str,
        kinds: tuple[str, ...],
        on_full: Callable[[], None] | None = None,
        first: int = 0,
        completes: bool = True,
    ) -> None:
        """Wait for every core of these kinds, or the `first` few. The last runs `on_full` before any goes on."""
        core.flags.require_flowing()
        if completes:
            core.open_writes.drain()
        launch = self._launch
        expected = first or launch.blocks * (
            (CUBE in kinds) * launch.cubes_per_block + (VECTOR in kinds) * launch.vectors_per_block
        )
        barrier = kinds, expected
        arrived = self._arrivals.setdefault(barrier, set())
        arrived.add((core.kind, core.index))
        meeting = Meeting("barrier of cores", Among.CORES, barrier, expected, completes)
        core.tell(Arrive(meeting))
        if len(arrived) == expected:
            if on_full is not None:
                on_full()
            del self._arrivals[barrier]
        else:

            def detail() -> str:
                absent = [member for member in self.members(*kinds)[:expected] if member not in arrived]
                return f"arrived: {_named(list(arrived))}; " + (self._absence(absent) or "it waits for the other PEs")

            core.wait_for(LaunchWait(f"waits in {call}", lambda: self._arrivals.get(barrier) is not arrived, detail))
        core.tell(Leave(meeting))

    def set_flag(
        self,
        core: Core,
        flag: int,
        pipe: PipeID,
        senders: Sequence[CoreId],
        receivers: Sequence[CoreId],
        call: str = "cross_core_set_flag",
        site: Site | None = None,
    ) -> None:
        """Once every sender has set the flag, each receiver's count of it goes up by one."""
        if pipe in core.flags.stalls:
            return  # queued behind a wait that has not passed
        for stalled, stall in core.flags.stalls.items():
            if isinstance(stall.subject, LaunchWait) and flag >= 0:
                raise core.flags.overtaken(stalled, f"{call}({flag % MODE_4})")
        group = flag, tuple(senders), tuple(receivers)
        sets = self._sets.get(group) or self._sets.setdefault(group, _Sets(flag, senders, len(receivers)))
        counts, me, sets.site = sets.counts, (core.kind, core.index), site
        core.release(sets.key(sets.complete + counts[me]), pipe, Reach.CORES)
        counts[me] += 1
        if all(counts.values()):
            key = sets.key(sets.complete)
            sets.complete += 1
            for sender in counts:
                counts[sender] -= 1
            for receiver in receivers:
                self._pending[receiver, flag].append(key)
            for receiver in receivers:
                if len(self._pending[receiver, flag]) > _MOST_PENDING and flag >= 0:
                    self._let_catch_up(core, receiver, flag)

    def _let_catch_up(self, core: Core, receiver: CoreId, flag: int) -> None:
        """Cores take turns here, so the receiver may only have had no turn. On hardware it might have kept up."""
        counter = receiver, flag
        if counter in self._overflowed:
            return
        message = f"{_name(flag)} of {_named([receiver])} is set more than {_MOST_PENDING} times ahead of its waits"
        lead = _Lead(core, self._pending[counter], message, lambda: counter in self._dropped_waits)
        core.wait_for(lead)
        if not lead.is_short() and counter in self._dropped_waits:
            self._overflowed.add(counter)
            report_dropped(core.pe, f"the wait for {_name(flag)}", self._dropped_waits[counter])
            return
        if not lead.is_short():
            raise KernelError(
                f"{message}, which overflows the hardware's counter",
                fix="have the receiver acknowledge, and wait for that before setting the flag again",
            )
        if core.pe.settings.check == "0" or core.pe.settings.strict:  # otherwise the checker warns of it
            warn_hardware(core.pe, "flag-count", f"{message} if that core is slow, which overflows the counter")

    def wait_flag(self, core: Core, flag: int, pipe: PipeID, doing: str, call: str = "cross_core_wait_flag") -> None:
        """`pipe` is the one that hardware would hold: the scalar pipe on chips where the wait stops all issue."""
        me = core.kind, core.index

        def detail() -> str:
            for (number, _, receivers), sets in self._sets.items():
                if number == flag and me in receivers and any(sets.counts.values()):
                    return self._absence([sender for sender, count in sets.counts.items() if not count])
            return "no core has set it"

        wait = _FlagWait(self, me, flag, doing, detail)
        wait.pipe = pipe
        core.wait_for(wait)
        if wait.is_skipped:
            core.flags.stall(pipe, Stall(wait, user_site(), wait.doing, detail()))
            return
        if not self.is_pending(me, flag) and (other := wait.stand_in()) is not None:
            lack = f"the wait for {_name(flag)} never ends, unless a set that follows another wait releases it"
            warn_hardware(core.pe, "sync-mode", f"on hardware {lack}: {_why_not(other)}")
            flag = other
        core.acquire(call, self._pending[me, flag].popleft(), pipe, Reach.CORES)

    def post(self, core: Core, call: str, mailbox: object) -> None:
        """Fill a one-bit mailbox, once it is empty."""
        core.flags.require_flowing()
        while mailbox in self._posted:  # another core may fill it first
            wait = LaunchWait(
                f"waits in {call}",
                lambda: mailbox not in self._posted,
                lambda: "no core has waited for the previous set",
            )
            core.wait_for(wait)
        key = object()
        core.release(key, ALL, Reach.CORES)
        self._posted[mailbox] = key

    def take(self, core: Core, call: str, mailbox: object, sender: CoreId | None) -> None:
        """Empty a mailbox, once it is full. `sender` is the core that is expected to fill it, if known."""
        core.flags.require_flowing()
        detail = str if sender is None else partial(self._absence, [sender])
        while mailbox not in self._posted:
            core.wait_for(LaunchWait(f"waits in {call}", lambda: mailbox in self._posted, detail))
        core.acquire("wait for a core", self._posted.pop(mailbox), S, Reach.CORES)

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


def report_clash(core: Core, flag: int, call: str, site: Site | None) -> None:
    message = f"the kernel sets {_name(flag)}, which on hardware {call} uses too"
    warn_hardware(core.pe, "cross-core-flag-clash", message, site)


def report_dropped(pe: PE, call: str, site: Site | None) -> None:
    message = f"on hardware {call} does nothing, as Ascend C leaves the call out on a cube core's PIPE_MTE3"
    warn_hardware(pe, "sync-mode", message, site)


def _name(flag: int) -> str:
    return f"cross-core flag {flag % MODE_4}"


def _why_not(stand_in: int) -> str:
    if stand_in < 0:
        return "a cube core sets it on PIPE_MTE3, and Ascend C leaves that call out"
    return f"only its {'set' if stand_in >= MODE_4 else 'wait'} is in mode 4, and that mode has flags of its own"


def _named(cores: list[CoreId]) -> str:
    indices = {kind: [index for its_kind, index in cores if its_kind == kind] for kind in (CUBE, VECTOR)}
    return " and ".join(numbered(kind, numbers) for kind, numbers in indices.items() if numbers)
