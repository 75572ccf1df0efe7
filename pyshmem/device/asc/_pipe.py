"""TPipe, and the buffers and queues that it hands local memory to."""

from collections import deque
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.device.asc._positions import TPosition, memory_at
from pyshmem.device.asc._tensors import LocalTensor
from pyshmem.errors import KernelError
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import ALIGNMENTS
from pyshmem.native.address import Pointer
from pyshmem.native.memory import Allocation

__all__ = ["TPipe", "TBuf", "TQue"]


class TBuf:
    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = TPosition(pos)
        self.buffers: list[Allocation] = []

    def get(self, dtype: Any, len: int | None = None) -> LocalTensor:
        if not self.buffers:
            raise KernelError("this TBuf has no memory", fix="call pipe.init_buffer(buf, nbytes) first")
        return LocalTensor.at(Pointer(self.buffers[0], 0, dtype), len, self.position)


class TQue:
    def __init__(self, pos: TPosition, depth: int = 1) -> None:
        self.position, self.depth = TPosition(pos), depth
        self.buffers: list[Allocation] = []
        self._live: set[Allocation] = set()
        self._queued: deque[Allocation] = deque()

    def alloc_tensor(self, dtype: Any) -> LocalTensor:
        buffer = next((buffer for buffer in self.buffers if buffer not in self._live), None)
        if buffer is None:
            raise KernelError("alloc_tensor finds no free buffer in its queue", fix="call free_tensor, or raise num")
        self._live.add(buffer)
        return LocalTensor.at(Pointer(buffer, 0, dtype), None, self.position)

    def enque(self, tensor: LocalTensor) -> None:
        if len(self._queued) >= self.depth:
            raise KernelError(f"enque finds its queue full, at depth {self.depth}")
        self._queued.append(tensor.pointer.allocation)

    def deque(self, dtype: Any) -> LocalTensor:
        if not self._queued:
            raise KernelError("deque finds its queue empty")
        return LocalTensor.at(Pointer(self._queued.popleft(), 0, dtype), None, self.position)

    def free_tensor(self, tensor: LocalTensor) -> None:
        self._live.remove(tensor.pointer.allocation)


class TPipe:
    def __init__(self) -> None:
        self._core = running_core()
        self._live: dict[str, list[Allocation]] = {}

    def init_buffer(self, que: TBuf | TQue, num: int, len: int | None = None) -> None:
        """`num` buffers of `len` bytes for a queue, or `num` bytes for a TBuf."""
        count, nbytes = (1, num) if len is None else (num, len)
        nbytes = whole_number(nbytes, "init_buffer's length")
        name = memory_at(que.position)
        memory, live = self._core.physical.memory(name), self._live.setdefault(name, [])
        for _ in range(count):
            end = live[-1].offset + live[-1].nbytes if live else 0
            label = f"{que.position.name} {type(que).__name__} buffer"
            live.append(memory.claim(end + -end % ALIGNMENTS[name], nbytes + -nbytes % 32, label, live))
            que.buffers.append(live[-1])
