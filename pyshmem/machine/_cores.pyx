"""What every launch does: taking cores, starting blocks on them, running instructions, and giving the cores back.

`machine` adds the rest in subclasses: reports, and whatever is not the usual case.
A call written `Class.method(self)` spares the search for a subclass's method.
"""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from pyshmem.memory.pointers cimport run_access
from pyshmem.machine._agents cimport Agent, Scheduler
from pyshmem.base.frames cimport user_site
from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.machine._local_memory cimport PhysicalCore

from pyshmem.errors import Error, InvalidArgument, InvalidState
from pyshmem.memory import pointers as address

__tracebackhide__ = True

cdef object core_type = None, flags_type = None, S = None, ALL = None
cdef object IRREGULAR = address.IRREGULAR
cdef dict CORES_PER_BLOCK = None


def define_cores(core, flags, scalar_pipe, all_pipes, dict cores_per_block not None):
    """Give the subclass of Core to start, the class of its flags, two pipes, and each kernel type's cores."""
    global core_type, flags_type, S, ALL, CORES_PER_BLOCK
    core_type, flags_type, S, ALL, CORES_PER_BLOCK = core, flags, scalar_pipe, all_pipes, cores_per_block


class LeaveKernel(BaseException):
    """Ends the running core's body as a return would."""

cpdef Core running_core():
    """The core whose kernel is calling."""
    agent = RUNNING_AGENT.get()
    if type(agent) is not core_type:
        raise InvalidState(
            "this is a device call, but no kernel is running",
            fix="call it from an @asc.jit or @pl.jit function, launched as kernel[blocks](...); "
            "host calls are in pyshmem.host",
        )
    return <Core>agent


def running_state(kind):
    """`running_core().state(kind)`."""
    return running_core().state_of(kind)


cdef class Core(Agent):
    """One core's run of one kernel. `index` is what `get_block_idx()` gives. `at_end` holds destructors."""

    def __init__(self, Launch launch not None, PhysicalCore physical not None, int block, int sub_block):
        self.scheduler, self.pe = launch.scheduler, launch.scheduler.pe
        self.launch, self.physical, self.kind = launch, physical, physical.kind
        self.block, self.sub_block = block, sub_block
        self.index = block if physical.is_cube else block * launch.vectors_per_block + sub_block
        self.observers, self.at_end, self.states = self.pe.observers, [], {}
        physical.forget()  # now, because a neighbour may write here before this core has its first turn

    @property
    def flags(self):
        if self.made_flags is None:
            self.made_flags = flags_type(self)
        return self.made_flags

    cpdef issue(self, call, pipe, action, tuple reads, tuple writes, size=0, route=None):
        """The door: run `action(*read_views, *write_views)` as an instruction of `pipe`, and return its result.

        `size` is the work done, for the cost model; 0 stands for the bytes of the largest region.
        An instruction that the core `skips` does nothing, and gives None.
        """
        if pipe not in self.physical.pipes or self.physical.names_foreign_memory:
            if self.skips(call, pipe, reads + writes):
                return None
        pe = self.pe
        hostile = pe.hostile if self.observers else None
        if hostile is not None and hostile.holds_in_kernel(self, call, pipe, action, reads, writes, route):
            result = None
        else:
            result = run_access(action, reads, writes)
        if result is IRREGULAR:
            result, reads, writes = self._run_irregular(call, pipe, action, reads, writes)
        if not self.observers:
            return result
        if (scribe := pe.scribe) is not None:
            scribe.issued(self, call, pipe, action, reads, writes, size, route)
        elif (switchboard := pe.switchboard) is not None:
            switchboard.issued(self, call, pipe, action, reads, writes, size, route, result)
        else:
            self._notify(call, pipe, action, reads, writes, size, route, result)
        return result

    def pipe_barrier(self, pipe):
        if pipe is ALL:
            self.drain()
        elif pipe is S:
            raise InvalidArgument("pipe_barrier(PIPE_S) is not allowed: the scalar pipe always runs in order")
        elif self.observers and pipe in self.physical.pipes:  # otherwise there is nothing to drain
            self.pe.synchronised("pipe_barrier", pipe)

    cdef int drain(self) except -1:
        if self.made_flags is not None:
            self.made_flags.require_flowing()
        if self.observers:
            self.pe.synchronised("pipe_barrier", ALL)
        return 0

    def state(self, kind):
        """A front end's state for this core and kernel, made by `kind()` on first use."""
        return self.state_of(kind)

    cdef object state_of(self, kind):
        state = self.states.get(kind)
        if state is None:
            state = self.states[kind] = kind()
        return state

    def renew(self):
        """Forget one kernel, to run the next of a SuperKernel."""
        self.states.clear()
        self.made_flags = None
        self.physical.forget()

    cpdef main(self):
        if self.observers:
            self.pe.synchronised("core_start", self.launch)
        try:
            self.launch.body()
        except LeaveKernel:
            pass
        Core.end_body(self)
        if self.observers:
            self.pe.synchronised("core_end", self.launch)

    cpdef end_body(self):
        """Run the destructors, the last first, and refuse a flag that is left up."""
        while self.at_end:
            self.at_end.pop()()
        if self.made_flags is not None:
            self.made_flags.require_clear()

    cpdef ended(self, error):
        self.states.clear()
        self.made_flags = None  # they refer back to the core
        self.launch.core_ended(self, error)

    cpdef bint stalled(self) except -1:
        return self.launch.break_stall(self)


@cython.final
cdef class CorePool:
    """An NPU's free cores. `make_cores(chip)` gives a list of cube cores and one of vector cores.

    No Python code runs while the lists change, so threads need no lock.
    """

    def __init__(self, pe, make_cores):
        self.pe, self.make_cores = pe, make_cores
        self.free = {}  # by chip
        self.running = {}  # launches, with the thread that runs each

    cdef list take(self, Launch launch):
        """The cube cores of one round of blocks, followed by its vector cores, or None if they are not all free."""
        cdef Py_ssize_t cubes = launch.width * launch.cubes_per_block, vectors = launch.width * launch.vectors_per_block
        cdef list free_cubes, free_vectors, taken = []
        name = launch.chip.name
        free_cubes, free_vectors = self.free.get(name) or self.free.setdefault(name, self.make_cores(launch.chip))
        if len(free_cubes) < cubes or len(free_vectors) < vectors:
            return None
        for _ in range(cubes):
            taken.append(free_cubes.pop(0))
        for _ in range(vectors):
            taken.append(free_vectors.pop(0))
        self.running[launch] = <unsigned long>PyThread_get_thread_ident()
        return taken

    cdef int give_back(self, Launch launch) except -1:
        cdef list free_cubes, free_vectors
        cdef PhysicalCore physical
        free_cubes, free_vectors = self.free[launch.chip.name]
        for physical in reversed(launch.taken):
            (free_cubes if physical.is_cube else free_vectors).insert(0, physical)
        del self.running[launch]
        self.last_kernel = launch.name
        self.pe.waits.bell.ring()
        return 0


cdef class Launch:
    """Every core runs `body()`. With more blocks than the chip has cores, a block starts when another has ended."""

    def __init__(self, name, body, kernel_type, int blocks, chip):
        self.name, self.body, self.kernel_type, self.blocks, self.chip = name, body, kernel_type, blocks, chip
        self.site, self.arguments, self.auto_sync = user_site(), (), True
        self.cubes_per_block, self.vectors_per_block = CORES_PER_BLOCK[kernel_type]
        self.is_mix = self.cubes_per_block > 0 and self.vectors_per_block > 0
        self.width = min(blocks, <int>(chip.cube_cores if self.cubes_per_block else chip.vector_cores))
        self.cores, self.seats, self.unfinished = {}, {}, {}

    def reserve(self, CorePool pool not None):
        """Take the cores for one round of blocks, if they are free."""
        return self.take_from(pool)

    def start(self, Scheduler scheduler not None):
        self.start_on(scheduler)

    def finish(self, error):
        """End the launch, unwinding any core that still runs."""
        self.end(error)

    def conclude(self, pe):
        """Tell the observers that it has ended, and raise its error."""
        self.conclude_on(pe)

    cdef bint take_from(self, CorePool pool) except -1:
        if self.taken is None:
            self.pool, self.taken = pool, pool.take(self)
        return self.taken is not None

    cdef int start_on(self, Scheduler scheduler) except -1:
        cdef int block, at, cubes = self.cubes_per_block, vectors = self.vectors_per_block
        self.scheduler = scheduler
        for block in range(self.width):
            at = self.width * cubes + block * vectors
            self.start_block(self.taken[block * cubes:(block + 1) * cubes] + self.taken[at:at + vectors])
        return 0

    cdef int start_block(self, list seats) except -1:
        cdef int at, block = self.started_blocks
        self.started_blocks += 1
        self.seats[block], self.unfinished[block] = seats, len(seats)
        for at in range(len(seats)):
            core = core_type(self, seats[at], block, max(at - self.cubes_per_block, 0))
            self.cores[core] = self.scheduler.agents[core] = None
        return 0

    cdef int core_ended(self, Core core, error) except -1:
        del self.cores[core]
        core.pe.waits.progress += 1
        if error is not None:
            if not isinstance(error, Error):
                error.add_note(f"  in kernel {self.name}, on PE {core.pe.number}, {core}")
                if isinstance(error, AttributeError):
                    from pyshmem.machine.missing_names import add_fix
                    add_fix(error)
            return self.end(error)
        cdef int others = self.unfinished.pop(core.block) - 1
        if others:
            self.unfinished[core.block] = others
            return 0
        seats = self.seats.pop(core.block)
        if self.started_blocks < self.blocks:
            return self.start_block(seats)
        return 0 if self.cores else self.end(None)

    cdef int end(self, error) except -1:
        if self.is_done:
            return 0
        for core in tuple(self.cores):
            if core in self.scheduler.agents:
                self.scheduler.cancel(core)
        self.cores.clear()
        self.error, self.is_done = error, True
        return 0 if self.taken is None else self.pool.give_back(self)

    cdef int conclude_on(self, pe) except -1:
        if pe.observers:
            pe.synchronised("launch_end", self)
        error, self.error = self.error, None
        if error is not None:
            raise error
        return 0


cdef class Npu:
    """Where launches run. A subclass gives `LAUNCH`, the class of its launches, `chip`, and what concerns streams."""

    def __init__(self, pe, CorePool pool not None, Scheduler main_scheduler not None, unsigned long main_thread):
        self.pe, self._pool, self._main_scheduler, self._main_thread = pe, pool, main_scheduler, main_thread

    cpdef launch(self, name, body, kernel_type, blocks, stream, implied_chip, auto_sync=True, insert_sync=False,
                 matmul_cube_only=False, arguments=(), kernel=None, keywords=()):
        """Run `body()` on every core. Without a stream, it runs on the calling thread and has ended on return.

        `kernel` is the object that the user launched, and would bind for a SuperKernel.
        `keywords` names the last of the `arguments`.
        """
        if RUNNING_AGENT.get() is not None:
            raise InvalidState("a kernel cannot launch a kernel", fix="call a device function as f(...), without [blocks]")
        cdef Launch launch = self.LAUNCH(name, body, kernel_type, blocks, self.chip(implied_chip))
        launch.auto_sync, launch.insert_sync, launch.arguments = auto_sync, insert_sync, arguments
        launch.matmul_cube_only = matmul_cube_only
        if launch.cubes_per_block:
            self._limit_blas_threads()
        if not (self.streams.captures and self._captures(launch, stream, kernel, tuple(keywords))):
            Npu.submit(self, launch, stream)

    cpdef submit(self, Launch launch, stream):
        if stream is None:
            self.run_here(launch)
        else:
            self._queue(launch, stream)

    cdef int run_here(self, Launch launch) except -1:
        cdef bint is_main = <unsigned long>PyThread_get_thread_ident() == self._main_thread
        # A greenlet cannot change threads.
        cdef Scheduler scheduler = self._main_scheduler if is_main else type(self._main_scheduler)(self.pe)
        pe = self.pe
        try:
            if not launch.take_from(self._pool):
                pe.waits.block(self._free_cores(launch))
            if pe.observers:
                pe.synchronised("launch", launch)
            launch.start_on(scheduler)
            Scheduler.run(scheduler)
        except BaseException as error:
            pe.synchronised("launch_abandoned", launch, error)
            raise
        finally:
            launch.end(None)
            if not is_main:
                scheduler.close()
        return launch.conclude_on(pe)
