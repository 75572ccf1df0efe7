"""Moving blocks of a paged KV cache between pairs of PEs.

The receiver signals that it is ready, which means that its earlier kernels are done with the cache. The sender then
puts the blocks straight into their places, and signals back. Each core deals only with its namesake on the partner.
"""

from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import InvalidArgument, NotSymmetric, WrongType
from pyshmem.ops._arguments import checked_array, require_apart
from pyshmem.ops._round import Call, Round
from pyshmem.ops._tiles import TILE_BYTES, fetch, global_tensor, relay_queue
from pyshmem.ops._workspace import Workspace, borrowed

__all__ = ["KV_SEND", "KV_RECEIVE", "kv_shuffle", "kv_shuffle_kernel"]

KV_SEND, KV_RECEIVE = 0, 1
_NOBODY = -1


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
        if partner == _NOBODY:
            return
        if role == KV_RECEIVE:
            turn.signal(partner)
            turn.wait(partner)
            return
        sources, targets, queue = global_tensor(source_blocks), global_tensor(target_blocks), relay_queue(asc.TPipe())
        _check_blocks(sources, targets, moves, cache_blocks)
        turn.wait(partner)
        for address, block_bytes in ((k_cache, k_block_bytes), (v_cache, v_block_bytes)):
            cache, tiles = global_tensor(address.view(asc.uint8)), (block_bytes + TILE_BYTES - 1) // TILE_BYTES
            first, length = turn.share(moves * tiles)
            for piece in range(first, first + length):
                move, start = piece // tiles, piece % tiles * TILE_BYTES
                count = min(TILE_BYTES, block_bytes - start)
                tile = fetch(queue, cache[sources.get_value(move) * block_bytes + start :], count)
                device.aclshmem_putmem_nbi(cache[targets.get_value(move) * block_bytes + start :], tile, count, partner)
                queue.free_tensor(tile)
        turn.signal(partner)


def _check_blocks(sources: asc.GlobalTensor, targets: asc.GlobalTensor, moves: int, cache_blocks: int) -> None:
    """An earlier kernel may have written the tables, so the host cannot judge them. Hardware would trap."""
    taken: dict[int, int] = {}
    for move in range(moves):
        source, target = sources.get_value(move), targets.get_value(move)
        for name, block in (("source_blocks", source), ("target_blocks", target)):
            if not 0 <= block < cache_blocks:
                raise InvalidArgument(f"kv_shuffle's {name}[{move}] is {block}, but a cache has {cache_blocks} blocks")
        if taken.setdefault(target, move) != move:
            raise InvalidArgument(f"kv_shuffle's target_blocks[{taken[target]}] and [{move}] are both {target}")


def kv_shuffle(
    k_cache: Any,
    v_cache: Any,
    partners: Any,
    source_blocks: Any = None,
    target_blocks: Any = None,
    workspace: Workspace | None = None,
) -> None:
    """Copy each sender's block `source_blocks[i]` of both symmetric caches to its partner's block `target_blocks[i]`.

    Every PE passes the same `partners`: for each PE, (its partner, KV_SEND or KV_RECEIVE), or a partner of -1.
    Only a sender's block tables are read.
    """
    k_cache, v_cache = _checked_cache(k_cache, "k_cache"), _checked_cache(v_cache, "v_cache")
    if len(k_cache) != len(v_cache):
        raise InvalidArgument(f"kv_shuffle's k_cache has {len(k_cache)} blocks, but its v_cache has {len(v_cache)}")
    require_apart("kv_shuffle", {"k_cache": k_cache, "v_cache": v_cache}, {})
    table = _checked_partners(partners)
    partner, role = table[shmem.my_pe()]
    sources = targets = np.empty(0, np.int32)
    if partner != _NOBODY and role == KV_SEND:
        if source_blocks is None or target_blocks is None:
            raise InvalidArgument(f"PE {shmem.my_pe()} sends, so its kv_shuffle needs source_blocks and target_blocks")
        sources = checked_array(source_blocks, "kv_shuffle's source_blocks", dtypes=[np.int32], shape=(None,))
        targets = checked_array(target_blocks, "kv_shuffle's target_blocks", dtypes=[np.int32], shape=sources.shape)
    k_bytes, v_bytes = k_cache[:1].nbytes, v_cache[:1].nbytes
    pairs = ", ".join(f"{pe} to {to}" for pe, (to, role) in enumerate(table) if to != _NOBODY and role == KV_SEND)
    with borrowed(workspace, "kv_shuffle") as space:
        space.launch(
            kv_shuffle_kernel,
            *(k_cache, v_cache, sources, targets, len(sources), len(k_cache), k_bytes, v_bytes, partner, role),
            call=f"kv_shuffle of {len(k_cache)} blocks of {k_bytes} + {v_bytes} bytes, from PE {pairs or 'none'}",
        )


def _checked_cache(value: Any, name: str) -> Any:
    cache = checked_array(value, f"kv_shuffle's {name}", writing=True)
    if not shmem.addr_accessible(cache, shmem.my_pe()):
        raise NotSymmetric(f"kv_shuffle's {name} must be symmetric, as a partner writes it", fix="use pyshmem.zeros")
    if cache.ndim < 2:
        raise InvalidArgument(f"kv_shuffle's {name} must have shape (blocks, ...), but it has {cache.shape}")
    return cache


def _checked_partners(partners: Any) -> list[list[int]]:
    n_pes, role = shmem.n_pes(), "kv_shuffle's partners"
    try:
        given = np.array(partners, order="C")
    except ValueError:
        raise InvalidArgument(f"{role} must have shape ({n_pes}, 2), but its rows differ in length") from None
    if given.dtype.kind not in "iu":
        raise WrongType(f"{role} must hold integers, but it holds {given.dtype}")
    table: list[list[int]] = checked_array(given, role, shape=(n_pes, 2)).tolist()
    for pe, (partner, side) in enumerate(table):
        if partner == _NOBODY:
            continue
        if not 0 <= partner < n_pes or partner == pe:
            raise InvalidArgument(f"{role} give PE {pe} the partner {partner}", fix="name another PE, or -1 for none")
        if side not in (KV_SEND, KV_RECEIVE):
            raise InvalidArgument(f"{role} give PE {pe} the role {side}", fix="use KV_SEND (0) or KV_RECEIVE (1)")
        if table[partner][0] != pe:
            raise InvalidArgument(f"{role} do not pair: PE {pe} names PE {partner}, which names {table[partner][0]}")
        if table[partner][1] == side:
            verb = "send" if side == KV_SEND else "receive"
            raise InvalidArgument(f"{role} do not pair: PEs {pe} and {partner} both {verb}")
    return table
