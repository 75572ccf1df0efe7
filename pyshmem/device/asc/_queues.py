"""The holders of local memory: queues, which pass buffers between pipes, and plain TBufs."""

from typing import Any

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, M, V
from pyshmem.device.asc._buffers import MOST_BUFFERS, Buffer
from pyshmem.device.asc._positions import MEMORY_AT, TPosition, member, memory_at
from pyshmem.device.asc._tensors import BLOCK, LocalTensor
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.machine._tensors import Queue
from pyshmem.machine.core import running_core
from pyshmem.machine.flags import EventIds, PipePair
from pyshmem.machine.local_memory import require_aligned

__all__ = ["TBuf", "TQue", "TQueBind"]
__tracebackhide__ = True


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


class TBuf(Buffer):
    """One buffer, with no synchronisation."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = member(TPosition, pos, "a TBuf's pos")
        memory_at(self.position)

    def get_with_offset(self, size: int, buf_offset: int, dtype: Any) -> LocalTensor:
        """`size` elements from byte `buf_offset`."""
        offset = whole_number(buf_offset, "get_with_offset's buf_offset", 0, UINT32_MAX)
        tensor = self._tensor("get_with_offset", dtype, size, offset)
        require_aligned("get_with_offset", tensor.pointer, BLOCK)
        return tensor

    def alloc_tensor(self, dtype: Any = None) -> LocalTensor:
        """As `get`. In pyasc a TBuf is a kind of queue, and some kernels use it as one."""
        return self._tensor("alloc_tensor", dtype, None, 0)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """A TBuf's tensors need no freeing, but the hardware allows the call."""
        if tensor.pointer.allocation is not self._buffer:
            raise KernelError(f"free_tensor is given a tensor in {tensor.pointer.allocation}, which is not this TBuf")


class TQueBind(Queue):
    """A queue between two positions, which decide its memory and its events.

    `depth` caps the tensors that are enqueued and not yet dequeued. Depth 0 is for the in-place forms.
    """

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 0, mask: int = 0
    ) -> None:
        src, dst = member(TPosition, src, "a queue's src"), member(TPosition, dst, "a queue's dst")
        depth = whole_number(depth, "a queue's depth", 0, MOST_BUFFERS)
        whole_number(mask, "a queue's mask")
        core, forward = running_core(), self._ids_between(src, dst)
        position = src if src is TPosition.CO1 or dst not in MEMORY_AT else dst
        super().__init__(core, LocalTensor, position, depth, forward, core.flags.ids(forward.event[::-1]))

    @staticmethod
    def _ids_between(src: TPosition, dst: TPosition) -> EventIds:
        src, dst = member(TPosition, src, "src_user_pos"), member(TPosition, dst, "dst_user_pos")
        event = _EVENTS.get((MEMORY_AT.get(src, "GM"), MEMORY_AT.get(dst, "GM")))
        if event is None or TPosition.MAX in (src, dst):
            raise InvalidArgument(f"no queue leads from {src.name} to {dst.name}")
        return running_core().flags.ids(event)


class TQue(TQueBind):
    """A queue whose position alone decides its events."""

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int = 0) -> None:
        position = member(TPosition, pos, "a TQue's pos")
        memory_at(position)
        super().__init__(*_ENDS_OF_QUEUE[position], depth, mask)
