"""The host side of a mixture-of-experts layer's two exchanges."""

from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.ops._workspace import Workspace, borrowed

from ._arguments import INT32_MAX, checked_array, require_apart, whole_number
from ._kernels.moe_combine import moe_combine_kernel
from ._kernels.moe_dispatch import MOST_EXPERTS, MOST_TOP_K, ORIGIN, Inbox, MoeShape, moe_dispatch_kernel

__all__ = ["MoeRoutes", "moe_dispatch", "moe_combine"]

_FLOATS = (np.float16, "bfloat16", np.float32)


class MoeRoutes:
    """Where a PE's rows came from: `moe_dispatch` fills it in, and the experts and `moe_combine` read it.

    Local expert e has the rows from `offsets[e]` up to `offsets[e + 1]`. `origins[row]` is (source PE, token, slot).
    No routing brings a PE more than `most_rows`. All PEs must give the same three numbers.
    """

    def __init__(self, experts_per_pe: int, top_k: int, max_tokens: int) -> None:
        n_pes = shmem.n_pes()
        self.experts_per_pe = whole_number(experts_per_pe, "MoeRoutes' experts_per_pe", 1, MOST_EXPERTS // n_pes)
        self.top_k = whole_number(top_k, "MoeRoutes' top_k", 1, MOST_TOP_K)
        most_tokens = INT32_MAX // (n_pes * self.top_k * ORIGIN)
        self.max_tokens = whole_number(max_tokens, "MoeRoutes' max_tokens", 0, most_tokens)
        self.most_rows = n_pes * self.max_tokens * self.top_k
        self.offsets = np.zeros(self.experts_per_pe + 1, np.int32)
        self.origins = np.zeros((self.most_rows, ORIGIN), np.int32)
        self._tokens: int | None = None  # that this PE last dispatched

    def __repr__(self) -> str:
        return f"MoeRoutes(experts_per_pe={self.experts_per_pe}, top_k={self.top_k}, max_tokens={self.max_tokens})"


def moe_dispatch(rows: Any, x: Any, expert_ids: Any, routes: MoeRoutes, *, workspace: Workspace | None = None) -> None:
    """Send each token of `x[tokens, hidden]` to the experts in its row of `expert_ids[tokens, top_k]`.

    What comes to this PE fills the start of `rows[capacity, hidden]`, sorted by expert, source PE, token and slot.
    """
    _require_routes(routes, "moe_dispatch")
    x = checked_array(x, "moe_dispatch's x", dtypes=_FLOATS, shape=(None, None))
    tokens, hidden = x.shape
    expert_ids = checked_array(expert_ids, "moe_dispatch's expert_ids", dtypes=[np.int32], shape=(tokens, routes.top_k))
    rows = checked_array(rows, "moe_dispatch's rows", dtypes=[x.dtype], shape=(None, hidden), writing=True)
    require_apart("moe_dispatch", {"rows": rows}, {"x": x, "expert_ids": expert_ids})
    if tokens > routes.max_tokens:
        raise InvalidArgument(
            f"moe_dispatch's x has {tokens} tokens, but its routes are for max_tokens={routes.max_tokens}",
            fix="raise max_tokens on every PE",
        )
    shape, n_pes = MoeShape(routes.experts_per_pe, routes.top_k, routes.max_tokens, hidden), shmem.n_pes()
    with borrowed(workspace, "moe_dispatch") as space:
        staging = 4 * Inbox.of(shape, n_pes, space.cores).tokens_at + n_pes * routes.max_tokens * hidden * x.itemsize
        space.launch(
            moe_dispatch_kernel,
            *(rows, routes.origins, routes.offsets, x, expert_ids, tokens, len(rows), shape),
            call=f"moe_dispatch of rows of {hidden} {x.dtype} with {routes}",
            staging=_countable(staging, "moe_dispatch"),
        )
    routes._tokens = tokens


def moe_combine(y: Any, rows: Any, weights: Any, routes: MoeRoutes, *, workspace: Workspace | None = None) -> None:
    """Return `rows` along `routes`: y[token] is the sum over slots of `weights[token, slot]` times that choice's row.

    `weights` and the sums are float32. The rows need not have the width or the dtype that was dispatched.
    """
    _require_routes(routes, "moe_combine")
    tokens = routes._tokens
    if tokens is None:
        raise InvalidState("moe_combine's routes are empty", fix="pass the routes that moe_dispatch was given")
    rows = checked_array(rows, "moe_combine's rows", dtypes=_FLOATS, shape=(None, None))
    capacity, hidden = rows.shape
    weights = checked_array(weights, "moe_combine's weights", dtypes=[np.float32], shape=(tokens, routes.top_k))
    y = checked_array(y, "moe_combine's y", dtypes=[rows.dtype], shape=(tokens, hidden), writing=True)
    require_apart("moe_combine", {"y": y}, {"rows": rows, "weights": weights})
    shape = MoeShape(routes.experts_per_pe, routes.top_k, routes.max_tokens, hidden)
    with borrowed(workspace, "moe_combine") as space:
        space.launch(
            moe_combine_kernel,
            *(y, rows, routes.origins, routes.offsets, weights, tokens, capacity, shape),
            call=f"moe_combine of rows of {hidden} {rows.dtype} with {routes}",
            staging=_countable(routes.max_tokens * routes.top_k * hidden * rows.itemsize, "moe_combine"),
        )


def _require_routes(routes: Any, call: str) -> None:
    if not isinstance(routes, MoeRoutes):
        raise WrongType(f"{call}'s routes must be an ops.MoeRoutes, not {type(routes).__name__}")


def _countable(staging: int, call: str) -> int:
    if staging > INT32_MAX:
        raise InvalidArgument(
            f"{call} needs {staging} bytes of staging memory, but its kernel counts in int32", fix="lower max_tokens"
        )
    return staging
