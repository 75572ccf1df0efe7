from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pyshmem.machine._agents import Agent, Scheduler
from pyshmem.memory.pointers import Pointer

if TYPE_CHECKING:
    from pyshmem.base.chips import Chip
    from pyshmem.base.events import Route
    from pyshmem.base.pipes import KernelType, PipeID
    from pyshmem.base.sites import Site
    from pyshmem.fabric.pe import PE
    from pyshmem.machine import core as whole_core
    from pyshmem.machine import launch as whole_launch
    from pyshmem.machine.flags import Flags
    from pyshmem.machine.local_memory import PhysicalCore
    from pyshmem.machine.streams import Stream, Streams
    from pyshmem.memory.access import Action, Regions

_State = TypeVar("_State")

def define_cores(
    core: type[Core],
    flags: type[Flags],
    scalar_pipe: PipeID,
    all_pipes: PipeID,
    cores_per_block: dict[KernelType, tuple[int, int]],
) -> None: ...

class LeaveKernel(BaseException): ...

def running_core() -> whole_core.Core: ...
def running_state(kind: Callable[[], _State]) -> _State: ...

class Core(Agent):
    launch: whole_launch.Launch
    physical: PhysicalCore
    kind: str
    block: int
    sub_block: int
    index: int
    at_end: list[Callable[[], None]]
    @property
    def flags(self) -> Flags: ...
    def issue(
        self,
        call: str,
        pipe: PipeID,
        action: Action,
        reads: Regions,
        writes: Regions,
        size: int = 0,
        route: Route | None = None,
    ) -> Any: ...
    def pipe_barrier(self, pipe: PipeID) -> None: ...
    def state(self, kind: Callable[[], _State]) -> _State: ...
    def renew(self) -> None: ...
    def end_body(self) -> None: ...

class CorePool:
    running: dict[whole_launch.Launch, int]
    last_kernel: str | None
    def __init__(self, pe: PE, make_cores: Callable[[Chip], tuple[list[PhysicalCore], list[PhysicalCore]]]) -> None: ...

class Launch:
    name: str
    body: Callable[[], object]
    kernel_type: KernelType
    chip: Chip
    site: Site | None
    arguments: Sequence[object]
    auto_sync: bool  # whether the compiler orders V with V, and S with the other pipes, on a vector core
    insert_sync: bool  # whether it replaces all of the kernel's synchronisation within a core with its own
    matmul_cube_only: bool  # whether cube cores run a Matmul for themselves, even in a mix kernel
    blocks: int
    started_blocks: int
    width: int  # blocks at once
    cubes_per_block: int
    vectors_per_block: int
    is_mix: bool
    cores: dict[whole_core.Core, None]  # those that run
    seats: dict[int, list[PhysicalCore]]  # by running block
    workspace: Pointer | None  # global memory that its cores share, made on first use
    error: BaseException | None
    is_done: bool
    def __init__(
        self, name: str, body: Callable[[], object], kernel_type: KernelType, blocks: int, chip: Chip
    ) -> None: ...
    def reserve(self, pool: CorePool) -> bool: ...
    def start(self, scheduler: Scheduler) -> None: ...
    def finish(self, error: BaseException | None) -> None: ...
    def conclude(self, pe: PE) -> None: ...

class Npu:
    pe: PE
    streams: Streams
    _pool: CorePool
    _main_scheduler: Scheduler
    _main_thread: int
    def __init__(self, pe: PE, pool: CorePool, main_scheduler: Scheduler, main_thread: int) -> None: ...
    def launch(
        self,
        name: str,
        body: Callable[[], object],
        kernel_type: KernelType,
        blocks: int,
        stream: Stream | None,
        implied_chip: Chip,
        *,
        auto_sync: bool = True,
        insert_sync: bool = False,
        matmul_cube_only: bool = False,
        arguments: Sequence[object] = (),
        kernel: object = None,
        keywords: Collection[str] = (),
    ) -> None: ...
    def submit(self, launch: Launch, stream: Stream | None) -> None: ...
