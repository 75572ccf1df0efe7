# Compiled: a kernel passes every tile through its queues.
"""The holders of local memory: queues, which pass buffers between pipes, and plain TBufs."""

from math import prod
from typing import Any, Final, final

from pyshmem.base.arguments import UINT32_MAX, Whole, member, whole_number
from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, M, V
from pyshmem.device._values.positions import MEMORY_AT, TPosition, memory_at
from pyshmem.device._values.scalars import plain
from pyshmem.device._values.tensors import BLOCK, LocalTensor, Tensor
from pyshmem.errors import InvalidArgument, KernelError, NotModelled, WrongType
from pyshmem.events.kinds import new_allocate, new_free
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.flags import NO_ID, EventIds, Flags, PipePair
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer

__all__ = ["TBuf", "TQue", "TQueBind"]
__tracebackhide__ = True

MOST_BUFFERS: Final = 64
_FREE: Final = 0
_HELD: Final = 1
_QUEUED: Final = 2
_CO1, _MAX = TPosition.CO1, TPosition.MAX  # an enum's members are slow to look up

# By the memories that data comes from and goes to: the pipe that fills a buffer, and the pipe that uses it.
_EVENTS: dict[tuple[str, str], PipePair] = {
    ("GM", "UB"): (MTE2, V),
    ("UB", "GM"): (V, MTE3),
    ("UB", "UB"): (MTE2, MTE3),
    ("GM", "L1"): (MTE2, MTE1),
    ("UB", "L1"): (MTE3, MTE1),
    ("L1", "GM"): (MTE2, MTE3),
    **{("GM", memory): (MTE2, M) for memory in ("L0A", "L0B")},
    **{("L1", memory): (MTE1, M) for memory in ("L0A", "L0B", "BIAS")},
    **{("L0C", memory): (M, FIX) for memory in ("GM", "L1", "UB")},
}
_ENDS_OF_QUEUE = {
    **{pos: (TPosition.GM, pos) for pos in (TPosition.VECIN, TPosition.A1, TPosition.B1, TPosition.C1)},
    **{pos: (pos, TPosition.GM) for pos in (TPosition.VECOUT, TPosition.CO1)},
    **{pos: (TPosition.A1, pos) for pos in (TPosition.A2, TPosition.B2, TPosition.C2)},
    TPosition.VECCALC: (TPosition.VECCALC, TPosition.VECCALC),
}


class TBuf:
    """One buffer, with no synchronisation."""

    position: TPosition
    _buffer: Allocation | None
    __dict__: dict[str, Any]
    __weakref__: Any

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = member(TPosition, pos, "a TBuf's pos")
        memory_at(self.position)

    def get(self, dtype: Any, len: Any = None, shape: Any = None) -> LocalTensor:
        """The whole buffer, or its first `len` elements."""
        if shape is None and isinstance(len, (tuple, list)):
            len, shape = None, len
        return self._tensor("TBuf.get", dtype, len or (shape and prod(map(plain, shape))) or None, 0)

    def get_with_offset(self, size: Whole, buf_offset: Whole, dtype: Any) -> LocalTensor:
        """`size` elements from byte `buf_offset`."""
        offset = whole_number(buf_offset, "get_with_offset's buf_offset", 0, UINT32_MAX)
        tensor = self._tensor("get_with_offset", dtype, size, offset)
        require_aligned("get_with_offset", tensor.pointer, BLOCK)
        return tensor

    def alloc_tensor(self, dtype: Any = None) -> LocalTensor:
        """As `get`. In pyasc a TBuf is a kind of queue, and some kernels use it as one."""
        return self._tensor("alloc_tensor", dtype, None, 0)

    def free_tensor(self, tensor: Any) -> None:
        """A TBuf's tensors need no freeing, but the hardware allows the call."""
        if tensor.pointer.allocation is not self._buffer:
            raise KernelError(f"free_tensor is given a tensor in {tensor.pointer.allocation}, which is not this TBuf")

    def _tensor(self, call: str, dtype: Any, size: Whole | None, offset: int) -> LocalTensor:
        if self._buffer is None:
            raise KernelError("this TBuf has no memory", fix="call pipe.init_buffer(buf, nbytes) first")
        if dtype is None:
            raise WrongType(f"{call} needs a dtype, as a TBuf is only bytes", fix="give one, such as asc.float16")
        pointer: Pointer = Pointer(self._buffer, offset, dtype)
        if size is not None:
            size = whole_number(size, f"{call}'s length")
            pointer.region(size).check(call, False)
        return _new_tensor(pointer, size, self.position)


@final
class _Slot:
    """One buffer of a queue, and the flag that its next user must wait for."""

    start: Pointer  # with the dtype of the last tensor over it
    state: int
    ids: EventIds | None
    event_id: int
    forward_id: int  # NO_ID, unless the buffer keeps its ids
    backward_id: int

    def __init__(self, buffer: Allocation) -> None:
        self.start = Pointer(buffer, 0, uint8)
        self.forward_id = self.backward_id = NO_ID

    def _hand_over(self, ids: EventIds, kept_id: int, state: int) -> None:
        self.event_id = ids.set_for_queue(kept_id)
        self.ids, self.state = ids, state

    def _wait(self) -> None:
        if self.ids is not None:
            self.ids.wait_for_queue(self.event_id)
            self.ids = None


class TQueBind:
    """A queue between two positions, which decide its memory and its events.

    A queue moves no data: it only sets and waits for flags. `depth` caps the tensors that are enqueued and not yet
    dequeued. Depth 0 is for the in-place forms.
    """

    position: TPosition
    depth: int
    _core: Core
    _slots: list[_Slot]
    _queued: list[_Slot]
    _forward: EventIds
    _backward: EventIds
    _turn: int
    _last_dtype: DataType
    __dict__: dict[str, Any]
    __weakref__: Any

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: Whole = 0, mask: Whole = 0
    ) -> None:
        self._open(member(TPosition, src, "a queue's src"), member(TPosition, dst, "a queue's dst"), depth, mask)

    def _open(self, src: TPosition, dst: TPosition, depth: Whole, mask: Whole) -> None:
        self.depth = whole_number(depth, "a queue's depth", 0, MOST_BUFFERS)
        whole_number(mask, "a queue's mask")
        self._core, self._forward, self._slots, self._queued = running_core(), _ids_between(src, dst), [], []
        flags: Flags = self._core.flags
        self._backward = flags.ids((self._forward.event[1], self._forward.event[0]))
        self.position = src if src is _CO1 or dst not in MEMORY_AT else dst

    def alloc_tensor(self, dtype: Any = None, *, tensor: Any = None) -> Any:
        """The next free buffer, as a new tensor of `dtype`, or in place as the memory of `tensor`."""
        wanted = dtype if tensor is None else tensor
        count: int = len(self._slots)
        element: DataType = self._element_type("alloc_tensor", wanted)
        for _ in range(count):
            slot: _Slot = self._slots[self._turn]
            self._turn = self._turn + 1 if self._turn + 1 < count else 0
            if slot.state == _FREE:
                slot._wait()
                slot.state = _HELD
                if self._core.door.is_watched:
                    self._core.tell(new_allocate(slot.start.allocation))
                return self._give(slot, element, wanted)
        if not count:
            raise KernelError(
                "alloc_tensor finds a queue with no memory", fix="call pipe.init_buffer(que, num, len) first"
            )
        raise KernelError(
            f"alloc_tensor finds no free buffer among the {count} of its queue, so the hardware would spin for ever; "
            f"the first is {self._slots[0].start.allocation}",
            fix="call free_tensor on a tensor that you no longer need, or raise init_buffer's num",
        )

    def enque(self, tensor: Any, src_user_pos: Any = None, dst_user_pos: Any = None) -> None:
        """Pass a tensor to the consuming pipe. The two positions, if given, choose the pipes."""
        slot: _Slot = self._held("enque", tensor)
        if self.depth and len(self._queued) >= self.depth:
            raise KernelError(
                f"enque finds its queue full, at depth {self.depth}",
                fix="call deque first, or give the queue more depth",
            )
        if src_user_pos is None and dst_user_pos is None:
            slot._hand_over(self._forward, slot.forward_id, _QUEUED)
        else:
            slot._hand_over(_ids_between(src_user_pos, dst_user_pos), NO_ID, _QUEUED)
        self._queued.append(slot)

    def deque(self, dtype: Any = None, *, tensor: Any = None) -> Any:
        """The oldest enqueued buffer, as a new tensor of `dtype`. In place at depth 0, it waits for `tensor` itself."""
        wanted = dtype if tensor is None else tensor
        element: DataType = self._element_type("deque", wanted)
        if not self._queued:
            raise KernelError("deque finds its queue empty", fix="call enque first")
        slot: _Slot = self._queued[0]
        if not self.depth and isinstance(wanted, Tensor) and _has_memory(wanted):
            slot = self._find("deque", wanted)
            if slot.state != _QUEUED:
                raise KernelError(
                    f"deque is given {slot.start.allocation}, which is not enqueued", fix="call enque first"
                )
            self._queued.remove(slot)
        else:
            del self._queued[0]
        slot._wait()
        slot.state = _HELD
        return self._give(slot, element, wanted)

    def free_tensor(self, tensor: Any) -> None:
        """Give a buffer back to the producing pipe."""
        slot: _Slot = self._held("free_tensor", tensor)
        if self._core.door.is_watched:
            self._core.tell(new_free(slot.start.allocation))
        slot._hand_over(self._backward, slot.backward_id, _FREE)

    def free_all_event(self) -> None:
        """Wait for the flags of the freed buffers, which gives their event ids back."""
        self._wait_for_freed()

    def _wait_for_freed(self) -> None:
        slot: _Slot
        for slot in self._slots:
            if slot.state == _FREE:
                slot._wait()

    def has_idle_buffer(self) -> bool:
        return _FREE in [slot.state for slot in self._slots]

    def has_tensor_in_que(self) -> bool:
        return bool(self._queued)

    def vacant_in_que(self) -> bool:
        return len(self._queued) < (self.depth or len(self._slots))

    def get_tensor_count_in_que(self) -> int:
        return len(self._queued)

    def init_buf_handle(self, *args: Any, **keywords: Any) -> None:
        """Not modelled."""
        raise NotModelled("init_buf_handle serves custom pools, which are not modelled", fix="use TBufPool")

    def init_start_buf_handle(self, *args: Any, **keywords: Any) -> None:
        """Not modelled."""
        raise NotModelled("init_start_buf_handle serves custom pools, which are not modelled", fix="use TBufPool")

    def _element_type(self, call: str, wanted: Any) -> DataType:
        if wanted is None:
            raise WrongType(
                f"{call} needs a dtype, as a queue's buffers are only bytes", fix=f"write que.{call}(asc.float16)"
            )
        if wanted is not self._last_dtype:
            self._last_dtype = wanted.dtype if isinstance(wanted, Tensor) else DataType.of(wanted)
        return self._last_dtype

    def _give(self, slot: _Slot, element: DataType, wanted: Any) -> Any:
        if slot.start.dtype is not element:
            slot.start = slot.start.view(element)
        if isinstance(wanted, Tensor):
            tensor: Tensor = wanted
            tensor._start, tensor.size, tensor.position = slot.start, None, self.position
            return None
        return _new_tensor(slot.start, None, self.position)

    def _find(self, call: str, tensor: Any) -> _Slot:
        if not isinstance(tensor, Tensor):
            raise WrongType(f"{call} takes a LocalTensor, not {tensor!r}")
        given: Tensor = tensor
        buffer: Allocation = (given._start if given._start is not None else given.as_pointer()).allocation
        slot: _Slot
        for slot in self._slots:
            if slot.start.allocation is buffer:
                return slot
        raise KernelError(
            f"{call} is given a tensor in {buffer}, which is not a buffer of this queue",
            fix="give a tensor back to the queue that it came from",
        )

    def _held(self, call: str, tensor: Any) -> _Slot:
        slot: _Slot = self._find(call, tensor)
        if slot.state == _FREE:
            raise KernelError(
                f"{call} is given {slot.start.allocation}, which was freed already",
                fix="get a fresh tensor from alloc_tensor",
            )
        if slot.state == _QUEUED:
            raise KernelError(
                f"{call} is given {slot.start.allocation}, which is still enqueued", fix="call deque first"
            )
        return slot


class TQue(TQueBind):
    """A queue whose position alone decides its events."""

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: Whole = 1, mask: Whole = 0) -> None:
        position = member(TPosition, pos, "a TQue's pos")
        memory_at(position)
        src, dst = _ENDS_OF_QUEUE[position]
        self._open(src, dst, depth, mask)


def give_buffers(queue: TQueBind, buffers: list[Allocation]) -> None:
    """The queue uses these from now on."""
    drain_queue(queue)
    queue._slots, queue._queued, queue._turn = [_Slot(buffer) for buffer in buffers], [], 0


def keep_event_ids(queue: TQueBind) -> None:
    """At depth 0, a TPipe gives each buffer an id in each direction for good, and sets its backward flag."""
    slot: _Slot
    if queue.depth:
        return
    for slot in queue._slots:
        slot.forward_id, slot.backward_id = queue._forward.keep(), queue._backward.keep()
        if slot.backward_id != NO_ID:
            slot._hand_over(queue._backward, slot.backward_id, _FREE)


def buffer_states(queue: TQueBind) -> dict[Allocation, str]:
    slot: _Slot
    states: dict[Allocation, str] = {}
    for slot in queue._slots:
        state = ("free", "held by the kernel", "enqueued")[slot.state]
        states[slot.start.allocation] = f"{len(states) + 1} of {len(queue._slots)}, {state}"
    return states


def drain_queue(queue: TQueBind) -> None:
    slot: _Slot
    for slot in queue._queued:
        if slot.ids is not None and slot.event_id != NO_ID and slot.ids.queues_set_flags:
            buffer = slot.start.allocation
            what = f"{buffer} is enqueued and never dequeued: its flag is set and never waited for"
            queue._core.flags.report_left_up(what, "call deque for every enque", buffer.site)
        slot._wait()
    queue._wait_for_freed()
    for slot in queue._slots:
        queue._forward.give_up(slot.forward_id)
        queue._backward.give_up(slot.backward_id)
        slot.forward_id = slot.backward_id = NO_ID


def _ids_between(src: TPosition, dst: TPosition) -> EventIds:
    src, dst = member(TPosition, src, "src_user_pos"), member(TPosition, dst, "dst_user_pos")
    event = _EVENTS.get((MEMORY_AT.get(src, "GM"), MEMORY_AT.get(dst, "GM")))
    if event is None or src is _MAX or dst is _MAX:
        raise InvalidArgument(f"no queue leads from {src.name} to {dst.name}")
    return running_core().flags.ids(event)


def _has_memory(tensor: Tensor) -> bool:
    return tensor._start is not None


def _new_tensor(start: Pointer, size: Whole | None, position: TPosition) -> LocalTensor:
    tensor: LocalTensor = LocalTensor.__new__(LocalTensor)
    tensor._start, tensor.size, tensor.position = start, size, position
    return tensor
