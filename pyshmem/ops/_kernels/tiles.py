"""Moving ragged tiles between global memory and UB."""

from typing import Any, NamedTuple

from pyshmem.device import asc

TILE_BYTES, BLOCK_BYTES = 16 << 10, 32
_NO_PADDING = asc.DataCopyPadParams()


class Piece(NamedTuple):
    """As much of a row as one tile holds, in elements."""

    start: int
    length: int
    pitch: int  # in UB, where it fills whole blocks
    params: asc.DataCopyExtParams


def pieces(row: int, dtype: asc.DataType) -> list[Piece]:
    size = dtype.sizeof()
    lengths = {start: min(TILE_BYTES // size, row - start) for start in range(0, row, TILE_BYTES // size)}
    return [
        Piece(start, length, length + -length % (BLOCK_BYTES // size), asc.DataCopyExtParams(1, length * size))
        for start, length in lengths.items()
    ]


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def relay_queue(pipe: asc.TPipe, nbytes: int = TILE_BYTES) -> asc.TQueBind:
    """A queue for tiles that only pass through UB, from MTE2 to MTE3."""
    queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 2, nbytes)
    return queue


def scratch(pipe: asc.TPipe, dtype: Any, count: int) -> asc.LocalTensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, count * dtype.sizeof())
    return buffer.get(dtype)


def fetch(queue: asc.TQueBind, source: asc.GlobalTensor, count: int, rows: int = 1) -> Any:
    """A tile of `rows` runs of `count` elements of `source`, ready for the queue's second pipe. Free it after."""
    dtype = source.dtype
    tile = queue.alloc_tensor(dtype)
    nbytes = count * dtype.sizeof()
    bursts = asc.DataCopyExtParams(rows, nbytes) if nbytes % BLOCK_BYTES else asc.DataCopyExtParams(1, rows * nbytes)
    asc.data_copy_pad(tile, source, bursts, _NO_PADDING)
    queue.enque(tile)
    return queue.deque(dtype)


def store(target: asc.GlobalTensor, tile: asc.LocalTensor, count: int) -> None:
    asc.data_copy_pad(target, tile, asc.DataCopyExtParams(1, count * tile.dtype.sizeof()))
