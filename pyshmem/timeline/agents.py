"""One agent's tape while it is recorded, kept free of the polls whose number depends on the schedule."""

from pyshmem.timeline.costs import Costs
from pyshmem.timeline.scribe import Record
from pyshmem.timeline.steps import CoreBarrier, Kernel
from pyshmem.timeline.tape import Quota, Tape

_MOST_POLLED = 256  # words that one loop may poll


class KernelRecord:
    def __init__(self, kernel: Kernel, number: int) -> None:
        self.kernel, self.number = kernel, number
        self.cores: list[object] = []
        self.barriers: dict[object, CoreBarrier] = {}


class AgentRecord(Record):
    def __init__(self, quota: Quota, costs: Costs, launch: KernelRecord | None = None, is_cube: bool = False) -> None:
        self.tape, self.costs, self.launch = Tape(quota), costs, launch
        self.launch_number = launch.number if launch else 0
        self.durations, self.polls = costs.durations[is_cube], {}
        self.is_cube, self.syncs_scalars = is_cube, False
        self.rounds: dict[object, int] = {}  # of each core barrier
        self.barrier: CoreBarrier | None = None  # the one that it is in
        self.last_lanes: dict[object, int] = {}  # those that have used each buffer, if the compiler orders them
        self.slots: dict[object, int] = {}  # of the flags that have a name instead of an id

    def polled(self, key: tuple[object, ...]) -> None:
        """If this read repeats one, the earlier was in vain: drop it, with the rest of its turn of the loop."""
        polls = self.polls
        if key in polls:
            start = polls.pop(key)
            stop = min((at for at in polls.values() if at > start), default=len(self.tape))
            self.tape.cut(start, stop)
            for other, at in polls.items():
                if at > start:
                    polls[other] = at - (stop - start)
        elif len(polls) == _MOST_POLLED:
            del polls[next(iter(polls))]
        polls[key] = len(self.tape)
