"""What a kernel does for every tile: taking views of tensors, and passing buffers through queues."""

cimport cython
from cpython.long cimport PyLong_Check
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject, PyTypeObject

from pyshmem.events.kinds cimport Allocate, Free
from pyshmem.machine.flags cimport NO_ID, EventIds
from pyshmem.machine.scheduler cimport Agent
from pyshmem.memory.pointers cimport Pointer
from pyshmem.memory.allocations cimport Allocation, DataType, data_type

from pyshmem.errors import InvalidArgument, InvalidState, KernelError, OutOfBounds, WrongType

cdef extern from "Python.h":
    Py_ssize_t clamped "PyNumber_AsSsize_t" (object, void *) except? -1

cdef enum State:
    FREE, HELD, QUEUED

cdef Py_ssize_t FARTHEST = 1LL << 48
cdef tuple NO_ARGUMENTS = ()


cdef inline Pointer point(Allocation allocation, Py_ssize_t offset, DataType dtype):
    cdef Pointer pointer = Pointer.__new__(Pointer)
    pointer.allocation, pointer.offset, pointer.dtype = allocation, offset, dtype
    return pointer


cdef inline Tensor make(cls, Pointer pointer, position):
    cdef Tensor tensor = <Tensor>(<PyTypeObject *>Tensor).tp_new(<type>cls, <PyObject *>NO_ARGUMENTS, NULL)
    tensor.start, tensor.position = pointer, position
    return tensor


cdef class Tensor:
    """A pointer with a position, and perhaps a size in elements and a shape. `t[n]` and `t[n:]` are views."""

    @classmethod
    def at(cls, Pointer pointer not None, size=None, position=None):
        cdef Tensor tensor = make(cls, pointer, cls.DEFAULT_POSITION if position is None else position)
        tensor.size = size
        return tensor

    cpdef Pointer as_pointer(self):
        if self.start is None:
            raise InvalidState(f"this {type(self).__name__} has no memory", fix=self.HOW_TO_BIND)
        return self.start

    @property
    def pointer(self):
        return self.start if self.start is not None else self.as_pointer()

    @pointer.setter
    def pointer(self, Pointer pointer not None):
        self.start = pointer

    @property
    def dtype(self):
        return self.start.dtype if self.start is not None else self.declared_dtype or self.as_pointer().dtype

    def __getitem__(self, index):
        cdef Pointer start = self.start if self.start is not None else self.as_pointer()
        if type(index) is slice:
            if (<slice>index).stop is not None or (<slice>index).step is not None:
                raise InvalidArgument("a tensor's slice has only a start, as in t[n:]", fix="give the call a count")
            index = 0 if (<slice>index).start is None else (<slice>index).start
        if not PyLong_Check(index):
            try:
                index = PyNumber_Index(index)
            except TypeError:
                raise WrongType(f"a tensor's index must be an integer, not {index!r}") from None
        cdef Py_ssize_t skipped = clamped(index, NULL)
        if not -FARTHEST < skipped < FARTHEST:
            raise OutOfBounds(f"an index of {index} is beyond any memory")
        cdef Tensor view = make(
            type(self), point(start.allocation, start.offset + skipped * start.dtype.itemsize, start.dtype), self.position
        )
        view.shape_info = self.shape_info
        if self.size is not None:
            view.size = self.size - skipped
        return view

    def __setitem__(self, index, value):
        raise WrongType("a tensor has no item assignment", fix="call set_value(index, value)")

    def __iter__(self):  # or Python would index for ever
        raise WrongType("a tensor cannot be iterated over", fix="loop over a range, and call get_value(index)")


@cython.final
cdef class Slot:
    """One buffer of a queue, and the flag that its next user must wait for."""

    cdef Allocation buffer
    cdef State state
    cdef EventIds ids
    cdef int event_id

    cdef int hand_over(self, EventIds ids, State state) except -1:
        self.event_id = ids.set_for_queue()
        self.ids, self.state = ids, state
        return 0

    cdef int wait(self) except -1:
        if self.ids is not None:
            self.ids.wait_for_queue(self.event_id)
            self.ids = None
        return 0


cdef class Queue:
    """Buffers that pass from one pipe to another and back. A queue moves no data: it only sets and waits for flags."""

    cdef readonly object position
    cdef readonly int depth
    cdef Agent core
    cdef object tensor_type
    cdef list slots, queued
    cdef EventIds forward, backward
    cdef Py_ssize_t turn
    cdef DataType last_dtype

    def __init__(self, Agent core not None, type tensor_type not None, position, int depth, EventIds forward not None, EventIds backward not None):
        self.core, self.tensor_type = core, tensor_type
        self.position, self.depth, self.forward, self.backward = position, depth, forward, backward
        self.slots, self.queued = [], []

    def _take(self, buffers):
        """Use these buffers from now on."""
        cdef Slot slot
        self.slots, self.queued, self.turn = [], [], 0
        for buffer in buffers:
            slot = Slot()
            slot.buffer = buffer
            self.slots.append(slot)

    def _enqueued(self):
        return [(<Slot>slot).buffer for slot in self.queued if (<Slot>slot).event_id != NO_ID]

    def alloc_tensor(self, dtype=None, *, tensor=None):
        """The next free buffer, as a new tensor of `dtype`, or in place as the memory of `tensor`."""
        cdef Slot slot
        cdef Py_ssize_t count = len(self.slots)
        cdef DataType element = self.element_type("alloc_tensor", dtype if tensor is None else tensor)
        for _ in range(count):
            slot = <Slot>self.slots[self.turn]
            self.turn = self.turn + 1 if self.turn + 1 < count else 0
            if slot.state == FREE:
                slot.wait()
                slot.state = HELD
                if self.core.door.is_watched:
                    self.core.tell(Allocate(slot.buffer))
                return self.give(slot, element, dtype if tensor is None else tensor)
        if not count:
            raise KernelError("alloc_tensor finds a queue with no memory", fix="call pipe.init_buffer(que, num, len) first")
        raise KernelError(
            f"alloc_tensor finds no free buffer among the {count} of its queue, so the hardware would spin for ever; "
            f"the first is {(<Slot>self.slots[0]).buffer}",
            fix="call free_tensor on a tensor that is done with, or raise init_buffer's num",
        )

    def enque(self, tensor, src_user_pos=None, dst_user_pos=None):
        """Pass a tensor to the consuming pipe. The two positions, if given, choose the pipes."""
        cdef Slot slot = self.held("enque", tensor)
        if self.depth and len(self.queued) >= self.depth:
            raise KernelError(
                f"enque finds its queue full, at depth {self.depth}", fix="call deque first, or give the queue more depth"
            )
        if src_user_pos is None and dst_user_pos is None:
            slot.hand_over(self.forward, QUEUED)
        else:
            slot.hand_over(self._ids_between(src_user_pos, dst_user_pos), QUEUED)
        self.queued.append(slot)

    def deque(self, dtype=None, *, tensor=None):
        """The oldest enqueued buffer, as a new tensor of `dtype`. In place at depth 0, it waits for `tensor` itself."""
        wanted = dtype if tensor is None else tensor
        cdef DataType element = self.element_type("deque", wanted)
        if not self.queued:
            raise KernelError("deque finds its queue empty", fix="call enque first")
        cdef Slot slot = <Slot>self.queued[0]
        if not self.depth and isinstance(wanted, Tensor) and (<Tensor>wanted).start is not None:
            slot = self.find("deque", wanted)
            if slot.state != QUEUED:
                raise KernelError(f"deque is given {slot.buffer}, which is not enqueued", fix="call enque first")
            self.queued.remove(slot)
        else:
            del self.queued[0]
        slot.wait()
        slot.state = HELD
        return self.give(slot, element, wanted)

    def free_tensor(self, tensor):
        """Give a buffer back to the producing pipe."""
        cdef Slot slot = self.held("free_tensor", tensor)
        if self.core.door.is_watched:
            self.core.tell(Free(slot.buffer))
        slot.hand_over(self.backward, FREE)

    def free_all_event(self):
        """Wait for the flags of the freed buffers, which gives their event ids back."""
        for slot in self.slots:
            if (<Slot>slot).state == FREE:
                (<Slot>slot).wait()

    def has_idle_buffer(self):
        return any([(<Slot>slot).state == FREE for slot in self.slots])

    def has_tensor_in_que(self):
        return bool(self.queued)

    def vacant_in_que(self):
        return len(self.queued) < (self.depth or len(self.slots))

    def get_tensor_count_in_que(self):
        return len(self.queued)

    cdef DataType element_type(self, str call, wanted):
        if wanted is None:
            raise WrongType(
                f"{call} needs a dtype, as a queue's buffers are only bytes", fix=f"write que.{call}(asc.float16)"
            )
        if wanted is not self.last_dtype:
            self.last_dtype = wanted.dtype if isinstance(wanted, Tensor) else data_type(wanted)
        return self.last_dtype

    cdef give(self, Slot slot, DataType element, wanted):
        if not isinstance(wanted, Tensor):
            return make(self.tensor_type, point(slot.buffer, 0, element), self.position)
        cdef Tensor tensor = <Tensor>wanted
        tensor.start, tensor.size, tensor.position = point(slot.buffer, 0, element), None, self.position

    cdef Slot find(self, str call, tensor):
        if not isinstance(tensor, Tensor):
            raise WrongType(f"{call} takes a LocalTensor, not {tensor!r}")
        cdef Pointer start = (<Tensor>tensor).start
        cdef Allocation buffer = (start if start is not None else (<Tensor>tensor).as_pointer()).allocation
        for slot in self.slots:
            if (<Slot>slot).buffer is buffer:
                return <Slot>slot
        raise KernelError(
            f"{call} is given a tensor in {buffer}, which is not a buffer of this queue",
            fix="give a tensor back to the queue that it came from",
        )

    cdef Slot held(self, str call, tensor):
        cdef Slot slot = self.find(call, tensor)
        if slot.state == FREE:
            raise KernelError(
                f"{call} is given {slot.buffer}, which was freed already", fix="get a fresh tensor from alloc_tensor"
            )
        if slot.state == QUEUED:
            raise KernelError(f"{call} is given {slot.buffer}, which is still enqueued", fix="call deque first")
        return slot
