"""Moving blocks of a paged KV cache between pairs of PEs.

The receiver signals that it is ready, which means that its earlier kernels are done with the cache. The sender then
puts the blocks straight into their places, and signals back. Each core deals only with its namesake on the partner.
"""

from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import InvalidArgument
from pyshmem.ops import Call, Round

from .tiles import TILE_BYTES, fetch, global_tensor, relay_queue

KV_SEND, KV_RECEIVE = 0, 1
NOBODY = -1


@sk.bind
@asc.jit
def kv_shuffle_kernel(
    k_cache: asc.GlobalAddress,
    v_cache: asc.GlobalAddress,
    source_blocks: asc.GlobalAddress,
    target_blocks: asc.GlobalAddress,
    moves: int,
    cache_blocks: int,
    k_block_bytes: int,
    v_block_bytes: int,
    partner: int,
    role: int,
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    with Round(work, call) as turn:  # a PE with no partner still takes its turn, which keeps the staging halves safe
        if partner == NOBODY:
            return
        if role == KV_RECEIVE:
            turn.signal(partner)
            turn.wait(partner)
            return
        sources, targets, queue = global_tensor(source_blocks), global_tensor(target_blocks), relay_queue(asc.TPipe())
        check_blocks(sources, targets, moves, cache_blocks)
        turn.wait(partner)
        for address, block_bytes in ((k_cache, k_block_bytes), (v_cache, v_block_bytes)):
            cache, tiles = global_tensor(address.view(asc.uint8)), (block_bytes + TILE_BYTES - 1) // TILE_BYTES
            first, length = turn.share(moves * tiles)
            for piece in range(first, first + length):
                move, start = piece // tiles, piece % tiles * TILE_BYTES
                count = min(TILE_BYTES, block_bytes - start)
                tile = fetch(queue, cache[sources.get_value(move) * block_bytes + start :], count)
                place = cache[targets.get_value(move) * block_bytes + start :]
                device.aclshmem_putmem_nbi(place, tile, count, turn.pes[partner])
                queue.free_tensor(tile)
        turn.signal(partner)


def check_blocks(sources: asc.GlobalTensor, targets: asc.GlobalTensor, moves: int, cache_blocks: int) -> None:
    """An earlier kernel may have written the tables, so the host cannot judge them. Hardware would trap."""
    taken: dict[int, int] = {}
    for move in range(moves):
        source, target = sources.get_value(move), targets.get_value(move)
        for name, block in (("source_blocks", source), ("target_blocks", target)):
            if not 0 <= block < cache_blocks:
                raise InvalidArgument(f"kv_shuffle's {name}[{move}] is {block}, but a cache has {cache_blocks} blocks")
        if taken.setdefault(target, move) != move:
            raise InvalidArgument(f"kv_shuffle's target_blocks[{taken[target]}] and [{move}] are both {target}")
