"""The host side of moving blocks of a paged KV cache between pairs of PEs."""

from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem.errors import InvalidArgument, NotSymmetric, WrongType
from pyshmem.ops._workspace import Workspace, borrowed, place_in

from ._arguments import checked_array, require_apart
from ._kernels.kv_shuffle import KV_RECEIVE, KV_SEND, NOBODY, kv_shuffle_kernel

__all__ = ["KV_SEND", "KV_RECEIVE", "kv_shuffle"]


def kv_shuffle(
    k_cache: Any,
    v_cache: Any,
    partners: Any,
    source_blocks: Any = None,
    target_blocks: Any = None,
    *,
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
    me, n_pes = place_in(workspace, "kv_shuffle")
    table = _checked_partners(partners, n_pes)
    partner, role = table[me]
    sources = targets = np.empty(0, np.int32)
    if partner != NOBODY and role == KV_SEND:
        if source_blocks is None or target_blocks is None:
            raise InvalidArgument(f"PE {shmem.my_pe()} sends, so its kv_shuffle needs source_blocks and target_blocks")
        sources = checked_array(source_blocks, "kv_shuffle's source_blocks", dtypes=[np.int32], shape=(None,))
        targets = checked_array(target_blocks, "kv_shuffle's target_blocks", dtypes=[np.int32], shape=sources.shape)
    k_bytes, v_bytes = k_cache[:1].nbytes, v_cache[:1].nbytes
    pairs = ", ".join(f"{pe} to {to}" for pe, (to, role) in enumerate(table) if to != NOBODY and role == KV_SEND)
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


def _checked_partners(partners: Any, n_pes: int) -> list[list[int]]:
    role = "kv_shuffle's partners"
    try:
        given = np.array(partners, order="C")
    except ValueError:
        raise InvalidArgument(f"{role} must have shape ({n_pes}, 2), but its rows differ in length") from None
    if given.dtype.kind not in "iu":
        raise WrongType(f"{role} must hold integers, but it holds {given.dtype}")
    table: list[list[int]] = checked_array(given, role, shape=(n_pes, 2)).tolist()
    for pe, (partner, side) in enumerate(table):
        if partner == NOBODY:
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
