# distutils: extra_compile_args = -O2 -ftree-vectorize
# cython: cdivision=True
"""Collectives among the PEs of one host.

Each member owns two slots on a shared board and uses them in turn. A slot starts with one word: the number of the
round, and a hash of the call. So one load tells both that a peer has arrived and that it is in the same call.
Short data travels in the slots, with one rendezvous. Long symmetric data is read where it lies, with two.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyshmem.memory.pointers cimport Region
from pyshmem.memory.headers cimport *
from pyshmem.memory.allocations cimport move

from pyshmem.errors import InvalidState

cdef extern from "reduce.h" nogil:
    bint can_reduce(int kind, int op)
    void reduce_into(char **targets, int m, char **sources, int n, size_t nbytes, int kind, size_t itemsize, int op)

cdef enum:
    LINE = 128  # CPUs fetch cache lines in pairs
    INLINE_BYTES = 48  # what fits beside the word, in its cache line
    PAYLOAD_BYTES = 128 * 1024
    SLOT_BYTES = LINE + PAYLOAD_BYTES
    # Up to here, a second copy costs less than a second rendezvous. A rendezvous is dear when PEs share CPUs.
    STAGED_BYTES = 1024
    STAGED_BYTES_CROWDED = 16 * 1024
    PUSHED_BYTES = 16 * 1024  # from here on, an allgather reads each block once and writes it everywhere
    SHARED_REDUCTION_BYTES = 8 * 1024  # from here on, each member reduces only its share

COLLECTIVES = ("barrier", "sync", "broadcast", "allgather", "alltoall", "allreduce", "reduce_scatter")
REDUCTIONS = ("sum", "prod", "min", "max", "and", "or", "xor")


cdef bint lingers = True


def set_lingering(bint is_wanted):
    """Whether to spin for the peers. That is of no use while they wait for this PE to give up its turn."""
    global lingers
    lingers = is_wanted


def board_bytes(int members):
    return LINE + <size_t>members * 2 * SLOT_BYTES  # a bell, then the slots


def is_reducible(DataType dtype not None, str op):
    return can_reduce(dtype.kind, REDUCTIONS.index(op))


def reduce_regions(Region target not None, list sources not None, str op):
    """Reduce two or more dense regions of one size and dtype into `target`, with the bits of a collective."""
    cdef Region source
    cdef int n = len(sources), code = REDUCTIONS.index(op), kind = target.dtype.kind
    cdef size_t itemsize = target.dtype.itemsize, nbytes = target.count * itemsize
    cdef char *out = target.allocation.data + target.offset
    cdef bytes table = bytes(n * sizeof(char *))
    cdef char **inputs = <char **><char *>table
    if n < 2 or not (target.dense and target.reachable(True) and can_reduce(kind, code)):
        raise ValueError("these regions cannot be reduced")
    for i in range(n):
        source = sources[i]
        if not (source.dense and source.reachable(False) and source.high - source.low == nbytes):
            raise ValueError("these regions cannot be reduced")
        inputs[i] = source.allocation.data + source.offset
    with nogil:
        reduce_into(&out, 1, inputs, n, nbytes, kind, itemsize, code)


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ state >> 29


cdef inline size_t share_start(size_t nbytes, int member, int size) noexcept nogil:
    return min((nbytes + size * 64 - 1) // (size * 64) * 64 * member, nbytes)


cdef class CollectiveGroup:
    """`stalled()` must return once `arrived()` holds. `mismatched()` runs on every member, and must raise.

    If members are on other hosts, `relay(round, slot)` must bring this member's slot to `deliver` on each of those.
    """

    def __cinit__(self, Mapping board not None, list pes not None, int rank, Window heap not None, bint crowded):
        self.board, self.heap, self.rank, self.size, self.crowded = board, heap, rank, len(pes), crowded
        if board.nbytes < board_bytes(self.size) or not 0 <= rank < self.size:
            raise ValueError("the board does not fit the group")
        self.pes = <int *>PyMem_Calloc(self.size, sizeof(int))
        self.sources = <char **>PyMem_Calloc(self.size, sizeof(char *))
        self.targets = <char **>PyMem_Calloc(self.size, sizeof(char *))
        if not (self.pes and self.sources and self.targets):
            raise MemoryError
        for member in range(self.size):
            self.pes[member] = pes[member]

    def __dealloc__(self):
        PyMem_Free(self.pes)
        PyMem_Free(self.sources)
        PyMem_Free(self.targets)

    # Rendezvous

    cdef char *slot(self, int member, uint32_t round) noexcept nogil:
        return self.board.data + LINE + (2 * <size_t>member + (round & 1)) * SLOT_BYTES

    cdef int begin(self, int collective, uint64_t signature) except -1:
        if self.busy:
            raise InvalidState("the team is still in an earlier collective, which failed or runs in another thread",
                               fix="give each thread its own team; after a failure, finalize and init again")
        self.busy, self.collective, self.word = True, collective, mix(signature, collective) >> 32 << 32
        return 0

    cdef bint all_arrived(self) noexcept nogil:
        cdef uint64_t word
        while self.awaited < self.size:
            if self.awaited != self.rank:
                word = load_acquire(<uint64_t *>self.slot(self.awaited, self.rounds))
                if <uint32_t>word != self.rounds:
                    return False
                self.differs |= word != self.word | self.rounds
            self.awaited += 1
        return True

    cdef int meet(self, size_t filled=8) except -1:
        cdef int64_t since
        cdef int spins
        self.rounds += 1
        self.awaited, self.differs = 0, False
        store_release(<uint64_t *>self.slot(self.rank, self.rounds), self.word | self.rounds)
        if self.relay is not None:
            self.relay(self.rounds, self.slot(self.rank, self.rounds)[:filled])
        for spins in range(0 if self.crowded else 64):  # a few microseconds, not worth giving up the GIL
            if self.all_arrived():
                break
            cpu_relax()
        if not self.all_arrived():
            full_fence()  # so that the last to arrive is sure to see the others
        if self.all_arrived():
            bell_ring(<bell_t *>self.board.data)  # only the last one rings, so a sleeper wakes once
        else:
            with nogil:
                since = now_ns()
                while lingers and self.relay is None and linger(since, self.crowded) and not self.all_arrived():
                    pass
            if not self.all_arrived():
                self.stalled()
        if self.differs:
            self.busy = False
            self.mismatched()
        return 0

    def arrived(self):
        return self.all_arrived()

    def deliver(self, int member, uint32_t round, bytes slot not None):
        """Write the slot of a member on another host, as it has written it there."""
        cdef char *source = slot
        cdef uint64_t word
        if not (0 <= member < self.size and 8 <= len(slot) <= SLOT_BYTES):
            raise ValueError("that is not a slot of this group")
        memcpy(&word, source, 8)
        memcpy(self.slot(member, round) + 8, source + 8, len(slot) - 8)
        store_release(<uint64_t *>self.slot(member, round), word)
        bell_ring(<bell_t *>self.board.data)

    def withdraw(self):
        """Take back the arrival at a call's first round. Safe only while no member can move, as in a deadlock."""
        store_release(<uint64_t *>self.slot(self.rank, self.rounds), <uint32_t>(self.rounds - 2))
        if self.relay is not None:
            self.relay(self.rounds, self.slot(self.rank, self.rounds)[:8])
        self.rounds -= 1
        self.busy = False

    def absent(self):
        """The members that have not reached the current round."""
        return [member for member in range(self.size)
                if <uint32_t>load_acquire(<uint64_t *>self.slot(member, self.rounds)) != self.rounds]

    def sleep(self, double seconds):
        """Sleep until the last member arrives, or for at most this long."""
        cdef bell_t *bell = <bell_t *>self.board.data
        cdef uint32_t seen = bell_arm(bell)
        if not self.all_arrived():
            with nogil:
                bell_sleep(bell, seen, seconds)

    @property
    def call(self):
        """The call in progress: a label, or (collective, count, dtype, reduction, root)."""
        if self.collective == LABELLED:
            return self.label
        if self.collective <= SYNC:
            return COLLECTIVES[self.collective], None, None, None, None
        return (COLLECTIVES[self.collective], self.count, self.dtype,
                REDUCTIONS[self.op] if self.collective >= ALLREDUCE else None,
                self.root if self.collective == BROADCAST else None)

    cdef int synchronise(self, int collective) except -1:
        self.begin(collective, 0)
        self.meet()
        self.busy = False
        return 0

    def barrier(self, str collective="barrier"):
        self.synchronise(COLLECTIVES.index(collective, 0, 2))

    def agree(self, label, uint64_t signature, uint64_t bits):
        """Meet in the call that `signature` identifies, and return the bits that every member has given."""
        cdef int member
        self.begin(LABELLED, signature)
        self.label = label
        (<uint64_t *>self.slot(self.rank, self.rounds + 1))[1] = bits
        self.meet(16)
        for member in range(self.size):
            bits &= (<uint64_t *>self.slot(member, self.rounds))[1]
        self.busy = False
        return bits

    def exchange(self, label, uint64_t signature, bytes message not None):
        """Meet in the call that `signature` identifies, and return every member's message."""
        cdef Py_ssize_t sent = 0, longest = 1, length, room = PAYLOAD_BYTES
        cdef list messages = [b""] * self.size
        cdef char *slot
        self.begin(LABELLED, signature)
        self.label = label
        while sent < longest:
            slot = self.slot(self.rank, self.rounds + 1)
            (<Py_ssize_t *>slot)[1] = len(message)
            piece = message[sent:sent + room]
            memcpy(slot + LINE, <char *>piece, len(piece))
            self.meet(LINE + len(piece))
            for member in range(self.size):
                slot = self.slot(member, self.rounds)
                length = (<Py_ssize_t *>slot)[1]
                longest = max(longest, length)
                if length > sent:
                    messages[member] += slot[LINE:LINE + min(length - sent, room)]
            sent += room
        self.busy = False
        return messages

    # Data

    cdef bint reduces(self, DataType dtype, int op) noexcept:
        return can_reduce(dtype.kind, op)

    def run(self, str collective, Region target not None, Region source not None, size_t count, str op, int root):
        """Run a collective on checked regions. `count` is the elements of one member's block."""
        cdef int code = COLLECTIVES.index(collective, BROADCAST), reduction = REDUCTIONS.index(op)
        cdef size_t written = count * (self.size if code in (ALLGATHER, ALLTOALL) else 1)
        cdef size_t read = count * (self.size if code in (ALLTOALL, REDUCE_SCATTER) else 1)
        if not (target.dense and source.dense and target.reachable(True) and source.reachable(False)
                and target.dtype is source.dtype and target.count >= written and source.count >= read
                and 0 <= root < self.size and (code < ALLREDUCE or can_reduce(source.dtype.kind, reduction))):
            raise ValueError(f"these regions do not fit {collective}")
        self.transfer(code, target.allocation.data + target.offset, source.allocation.data + source.offset,
                      count, source.dtype, reduction, root)

    cdef int transfer(self, int collective, char *target, char *source, size_t count, DataType dtype, int op,
                      int root) except -1:
        cdef size_t nbytes = count * dtype.itemsize
        cdef size_t staged = nbytes * (self.size if collective in (ALLTOALL, REDUCE_SCATTER) else 1)
        self.begin(collective, mix(mix(mix(dtype.signature, count), op), root))
        self.count, self.dtype, self.op, self.root = count, dtype, op, root
        mappings = self.heap.mappings  # another thread may finalize meanwhile
        if self.size == 1:
            self.rounds += 1
            move(target, source, nbytes)
        elif (staged > (STAGED_BYTES_CROWDED if self.crowded else STAGED_BYTES) and self.relay is None
              and self.find_buffers(target, source, nbytes)):
            if nbytes < 65536:
                self.move_directly(target, nbytes)
            else:
                with nogil:
                    self.move_directly(target, nbytes)
            self.meet()
        else:
            self.move_through_slots(target, source, nbytes)
        self.busy = False
        return 0

    cdef bint find_buffers(self, char *target, char *source, size_t nbytes) except -1:
        """Learn where every member's buffers lie in the heap. False if one that is needed lies elsewhere."""
        cdef char *base = self.heap.bases[self.heap.me]
        cdef size_t *offsets = <size_t *>self.slot(self.rank, self.rounds + 1) + 1
        cdef size_t limit = self.heap.nbytes
        cdef bint has_sources = True
        offsets[0], offsets[1] = source - base, target - base
        if self.collective in (ALLTOALL, REDUCE_SCATTER) and source <= target < source + nbytes * self.size:
            offsets[0] = limit  # in place: peers would read what this member overwrites
        self.meet()
        if self.heap.closed:
            raise InvalidState("another thread has called finalize during this collective")
        self.has_targets = True
        for member in range(self.size):
            offsets = <size_t *>self.slot(member, self.rounds) + 1
            base = self.heap.bases[self.pes[member]]
            self.sources[member] = base + offsets[0] if offsets[0] < limit else NULL
            self.targets[member] = base + offsets[1] if offsets[1] < limit else NULL
            if self.collective != BROADCAST or member == self.root:
                has_sources &= self.sources[member] != NULL
            self.has_targets &= self.targets[member] != NULL
        return has_sources and (self.has_targets or self.collective != ALLREDUCE)

    cdef void move_directly(self, char *target, size_t nbytes) noexcept nogil:
        cdef int step, member
        cdef size_t start, skipped = nbytes * self.rank if self.collective in (ALLTOALL, REDUCE_SCATTER) else 0
        cdef char *block
        cdef bint streaming = outgrows_cache(nbytes * self.size * (1 if self.collective == BROADCAST else self.size))
        if self.collective == BROADCAST:
            spread(&target, 1, self.sources[self.root], nbytes, streaming)
        elif self.collective == ALLREDUCE:
            start = share_start(nbytes, self.rank, self.size)
            for member in range(self.size):
                self.sources[member] += start
                self.targets[member] += start
            self.targets[0], self.targets[self.rank] = self.targets[self.rank], self.targets[0]
            reduce_into(self.targets, self.size, self.sources, self.size,
                        share_start(nbytes, self.rank + 1, self.size) - start, self.dtype.kind, self.dtype.itemsize, self.op)
        elif self.collective == REDUCE_SCATTER:
            for member in range(self.size):
                self.sources[member] += skipped
            reduce_into(&target, 1, self.sources, self.size, nbytes, self.dtype.kind, self.dtype.itemsize, self.op)
        elif self.collective == ALLGATHER and self.has_targets and nbytes >= PUSHED_BYTES:
            for member in range(self.size):
                self.targets[member] += nbytes * self.rank
            spread(self.targets, self.size, self.sources[self.rank], nbytes, streaming)
        else:
            for step in range(self.size):
                member = (self.rank + step) % self.size
                block = target + nbytes * member
                spread(&block, 1, self.sources[member] + skipped, nbytes, streaming)

    cdef int move_through_slots(self, char *target, char *source, size_t nbytes) except -1:
        cdef bint personal = self.collective in (ALLTOALL, REDUCE_SCATTER)  # a block for each member
        cdef int member, blocks = self.size if personal else 1
        cdef size_t done = 0, piece, most = PAYLOAD_BYTES // blocks // 32 * 32 or 1
        cdef size_t payload = 16 if nbytes * blocks <= INLINE_BYTES else LINE
        cdef char *out
        while True:
            piece = min(most, nbytes - done)
            if self.collective != BROADCAST or self.rank == self.root:
                out = self.slot(self.rank, self.rounds + 1) + payload
                for member in range(blocks):
                    memcpy(out + member * piece, source + member * nbytes + done, piece)
            self.meet(payload + blocks * piece)
            for member in range(self.size):
                self.sources[member] = self.slot(member, self.rounds) + payload + (self.rank * piece if personal else 0)
            out = target + done
            if self.collective == BROADCAST:
                memcpy(out, self.sources[self.root], piece)
            elif self.collective in (ALLGATHER, ALLTOALL):
                for member in range(self.size):
                    memcpy(out + member * nbytes, self.sources[member], piece)
            elif self.collective == ALLREDUCE and self.size > 2 and piece > SHARED_REDUCTION_BYTES:
                self.reduce_share(self.slot(self.rank, self.rounds + 1) + LINE, piece)
                self.meet(LINE + piece)
                for member in range(self.size):
                    memcpy(out + share_start(piece, member, self.size), self.slot(member, self.rounds) + LINE,
                           share_start(piece, member + 1, self.size) - share_start(piece, member, self.size))
            else:
                reduce_into(&out, 1, self.sources, self.size, piece, self.dtype.kind, self.dtype.itemsize, self.op)
            done += piece
            if done == nbytes:
                return 0

    cdef void reduce_share(self, char *target, size_t nbytes) noexcept nogil:
        cdef size_t start = share_start(nbytes, self.rank, self.size)
        for member in range(self.size):
            self.sources[member] += start
        reduce_into(&target, 1, self.sources, self.size, share_start(nbytes, self.rank + 1, self.size) - start,
                    self.dtype.kind, self.dtype.itemsize, self.op)


cdef class Unwatched:
    """The world's team, while it is on one host and has no observer. Only then may a call go round the door."""


UNWATCHED = Unwatched()
