"""What cores share in the model: bandwidth, and the L2 cache."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memmove

from pyshmem.timeline.tape cimport WRITES

from pyshmem.timeline.costs import number_of

cdef enum:
    LINE_BITS = 9
    LINE = 1 << LINE_BITS
    PAGE_BITS = 8  # lines that are looked up together
    BLOCK = 32  # bytes
    LONG_AGO = 1 << 30  # lines


@cython.final
cdef class Rates:
    """A chip's costs, as playing needs them. Times are whole picoseconds, so that sums do not depend on their order."""

    def __init__(self, costs):
        of = costs.values
        for name, value in of.items():
            self.of[<int>number_of(name)] = value
        self.costs, self.is_switched = costs, costs.is_switched
        self.launch, self.copy, self.write = round(of["launch"]), round(of["copy"]), round(of["write"])
        self.core_barrier, self.team_barrier = round(of["core barrier"]), round(of["team barrier"])
        self.remote_read, self.cached_read = round(of["remote read"]), round(of["cached read"])
        self.between_servers, self.jump = round(of["between servers"]), round(of["jump"])
        self.link, self.network, self.memory, self.l2 = of["link"], of["network"], of["global memory"], of["L2"]
        self.cached_line, self.missed_line = of["cached line"], of["missed line"]
        self.sector = round(of["sector"])
        self.l2_lines, self.unaligned_row = round(of["L2 size"]) >> LINE_BITS, round(of["unaligned row"])
        self.local_read_number, self.staged_number = number_of("local read"), number_of("staged")


@cython.final
cdef class BandwidthQueue:
    """It serves one request at a time, at its full rate.

    A core's pipes are played in program order, not in the order of their times. So a request may come for a time that
    is past, and then it fills the gaps that the others have left.
    """

    def __dealloc__(self):
        PyMem_Free(self.busy)

    cdef int64_t serve(self, int64_t start, int64_t duration) except -1:
        """When a request is done."""
        cdef Py_ssize_t first = self.count, last, low = 0, middle
        cdef int64_t end = start + duration
        if not duration:
            return start
        if first and self.busy[first - 1].start <= start:
            low = first - 1
        while low < first:  # the first stretch that ends at the start or later
            middle = (low + first) >> 1
            if self.busy[middle].end < start:
                low = middle + 1
            else:
                first = middle
        last = first
        while last < self.count and self.busy[last].start < end:
            end += self.busy[last].end - max(self.busy[last].start, start)
            last += 1
        cdef Busy joined = Busy(min(start, self.busy[first].start) if last > first else start, end)
        if last < self.count and self.busy[last].start == end:
            joined.end = self.busy[last].end
            last += 1
        if self.count == self.room:
            larger = <Busy *>PyMem_Realloc(self.busy, (2 * self.room + 16) * sizeof(Busy))
            if not larger:
                raise MemoryError
            self.busy, self.room = larger, 2 * self.room + 16
        memmove(self.busy + first + 1, self.busy + last, (self.count - last) * sizeof(Busy))
        self.busy[first] = joined
        self.count += first + 1 - last
        return end

    cdef int64_t free_from(self) noexcept:
        return self.busy[self.count - 1].end if self.count else 0


@cython.final
cdef class CachedMemory:
    """One PE's. A line stays in L2 until L2 has taken in its own size in other lines since the line's last use."""

    def __init__(self):
        self.global_memory, self.l2, self.filled = BandwidthQueue(), BandwidthQueue(), LONG_AGO
        self.pages = {}  # for each line, how many had been taken in when it was last used

    cdef int touch(self, Rates rates, Step *rows, Traffic *traffic) except -1:
        """Use these rows' lines, and add what that takes to `traffic`."""
        cdef int64_t length = rows.size & 0xFFFFFFFFLL, distance = rows.size >> 32
        cdef int64_t row, address, line, misses, low, high, number = -1
        cdef bint is_miss
        cdef uint32_t *page = NULL
        cdef uint32_t *used
        for row in range(rows.label):
            address, misses = rows.amount + row * distance, 0
            low, high = address & -rates.sector, (address + length + rates.sector - 1) & -rates.sector
            for line in range(address >> LINE_BITS, ((address + length - 1) >> LINE_BITS) + 1):
                if line >> PAGE_BITS != number or not page:
                    number = line >> PAGE_BITS
                    page = self.page(number)
                used = page + (line & ((1 << PAGE_BITS) - 1))
                is_miss = <uint32_t>(self.filled - used[0]) >= rates.l2_lines
                if is_miss:
                    if not misses and not traffic.fetched:
                        traffic.first_line = line
                    traffic.last_line = line
                    self.filled += 1
                    misses += 1
                used[0] = self.filled
                if is_miss and rows.op != WRITES:
                    traffic.missed += 1
                else:
                    traffic.cached += <double>(min(high, (line + 1) * LINE) - max(low, line * LINE)) / LINE
            traffic.fetched += (misses << LINE_BITS) + (rates.unaligned_row if misses and address % BLOCK else 0)
        traffic.nbytes += rows.label * length
        return 0

    cdef uint32_t *page(self, int64_t number) except NULL:
        key = <object>number
        lines = self.pages.get(key)
        if lines is None:
            lines = self.pages[key] = bytearray(sizeof(uint32_t) << PAGE_BITS)
        return <uint32_t *>PyByteArray_AS_STRING(lines)
