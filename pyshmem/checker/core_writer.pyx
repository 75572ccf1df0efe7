"""What each kind of instruction means to the race checker: which pipe touches which bytes, and in what order."""

cimport cython

from pyshmem.checker.pipe_clocks cimport MTE2, MTE3, S
from pyshmem.checker.shadow_memory cimport CACHED, PACKED, STAGING, WORD_PUT, WRITE, Touch
from pyshmem.checker.writer cimport atomic_of, is_word, type_of, update_of

from pyshmem.memory.atomics import Atomic

cdef type ATOMIC = Atomic


@cython.final
cdef class CoreWriter(CoreJournal):
    """One core's run of a kernel: its own accesses are judged at once, and what others may see goes into the journal."""

    cdef access(self, site, str call, int pipe, action, tuple reads, tuple writes, route, old):
        if route is None:
            if pipe == S:
                self.scalar(site, call, reads, writes)
            else:
                self.instruction(site, call, pipe, reads, writes, atomic_of(action, writes[0]) if writes else 0)
            return
        cdef str engine = route[0]
        cdef Region staging = route[2] if engine == "MTE" else None
        if isinstance(action, ATOMIC):
            update = update_of(action, writes[0], old)
            self.atomic(site, call, pipe, writes[0], update, old, staging, None if engine == "MTE" or route[1] else engine)
        elif not reads:
            return  # a prefetch
        elif engine != "MTE":
            self.other_engines().transfer(self, site, call, reads[0], writes[0], engine)
        elif pipe == S:
            self.one_element(site, call, reads[0], writes[0])
        else:
            self.transfer(site, call, pipe, reads[0], writes[0], staging)

    cdef int instruction(self, site, str call, int pipe, tuple reads, tuple writes, int atomic) except -1:
        """One that has no special way to global memory."""
        cdef Region region
        cdef bint is_store = pipe == MTE3 and len(writes) > 0 and self.place((<Region?>writes[0]).allocation).space is not None
        for region in reads:
            self.touch(site, call, pipe, region, 0, 0, is_store)
        for region in writes:
            self.touch(site, call, pipe, region, WRITE, atomic, False)
        self.count += 1
        return 0

    cdef int scalar(self, site, str call, tuple reads, tuple writes) except -1:
        cdef Region region
        cdef Touch touch
        cdef bint is_global
        for region in reads:
            touch = self.touch(site, call, S, region, 0, 0, False)
            if touch is not None and touch.place.space is not None:
                self.load(touch)
        for region in writes:
            is_global = region.allocation.space not in self.services.local_spaces
            touch = self.touch(site, call, S, region, WRITE | CACHED if is_global else WRITE, 0, False)
            if touch is not None and is_global:
                self.store(touch)
        self.count += 1
        return 0

    cdef int transfer(self, site, str call, int pipe, Region source, Region target, Region staging) except -1:
        cdef bint is_two_hops = source.allocation.space != "UB" and target.allocation.space != "UB"
        self.touch(site, call, MTE2 if is_two_hops else pipe, source, 0, 0, pipe == MTE3)
        if is_two_hops:
            if staging is not None:
                self.touch(site, call, MTE2, staging, WRITE | STAGING, 0, False)
            self.count += 1
            self.order(MTE2, MTE3)
            if staging is not None:
                self.touch(site, call, MTE3, staging, STAGING, 0, False)
        cdef bint is_signal = (
            is_word(target) and "put" in call and source.dtype is target.dtype
            and source.count == 1 and source.reachable(False)  # a forgiven overrun may have cut it short
        )
        cdef Touch touch = self.touch(site, call, pipe, target, WRITE | WORD_PUT if is_signal else WRITE, 0, False)
        self.count += 1
        if is_signal and touch is not None:
            self.update(touch, "swap", source.view().item(), None)
        return 0

    cdef int one_element(self, site, str call, Region source, Region target) except -1:
        """`p` and `g` write back, or refresh, their own line."""
        cdef bint is_put = target.allocation.window is not None
        cdef Region remote = target if is_put else source
        cdef int mode = WRITE | WORD_PUT | (0 if self.packs_signals else PACKED) if is_put else 0
        self.write_back(remote)
        cdef Touch touch = self.touch(site, call, S, remote, mode, 0, False)
        self.count += 1
        if is_put and touch is not None:
            self.update(touch, "swap", source.view().item(), None)
        return 0

    cdef int atomic(self, site, str call, int pipe, Region word, tuple update, old, Region staging, str engine) except -1:
        """`engine` is None unless the atomic is left to one that is no pipe."""
        if update is None and self.is_repeated_poll(site, word, old):
            return 0
        cdef bint is_fetch = "fetch" in call or "swap" in call
        cdef int mode = 0 if update is None else WRITE
        cdef Touch touch
        if staging is not None:  # the library orders this by itself, so it only destroys what was there
            touch = self.new_touch(site, call, MTE3, staging, WRITE | STAGING)
            touch.place.memory.fill(touch)
        turn = self.fetched(site, call, word, old, update) if is_fetch and self.services.is_result_used() else None
        if engine is not None:
            self.other_engines().atomic(self, site, call, word, type_of(word), engine, update and (*update, old))
        else:
            if pipe == S:
                self.write_back(word)
                if mode and not is_fetch and not self.packs_signals:
                    mode |= PACKED
            touch = self.touch(site, call, pipe, word, mode, type_of(word), False)
            self.count += 1
            if update is not None and touch is not None:
                self.update(touch, update[0], update[1], old)
        if turn is not None:
            self.end_turn(turn)
        if update is None:
            self.publish(False)
            self.note_poll(site, word, old)
        return 0

    cdef int quiet(self, str engine, pe) except -1:
        if engine == "MTE":
            self.drain()
            self.write_back(None)
        else:
            self.other_engines().quiet(self, engine, pe)
        return 0

    cdef object other_engines(self):
        if self.engines is None:
            self.engines = self.services.new_engines()
        return self.engines
