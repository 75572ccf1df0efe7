"""The host side of a mixture-of-experts layer's two exchanges."""

from typing import Any

import numpy as np

from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.ops._workspace import Workspace, borrowed, members_for

from ._arguments import INT32_MAX, checked_array, chosen, require_apart, whole_number
from ._kernels.moe_combine import moe_combine_kernel
from ._kernels.moe_dispatch import MOST_EXPERTS, MOST_PES, MOST_TOP_K, ORIGIN, Inbox, MoeShape, moe_dispatch_kernel
from ._kernels.status import STATUS_BYTES
from ._teams import in_words, members_of, require_member

__all__ = ["MoeRoutes", "moe_dispatch", "moe_combine"]

_FLOATS = (np.float16, "bfloat16", np.float32)
_POLLS = {"meeting": False, "low_latency": True}  # by algorithm


class MoeRoutes:
    """Where a PE's rows came from: `moe_dispatch` fills it in, and the experts and `moe_combine` read it.

    Local expert e has the rows from `offsets[e]` up to `offsets[e + 1]`. `origins[row]` is (source PE, token, slot).
    No routing brings a PE more than `most_rows`. All PEs must give the same three numbers. `team` is that of the
    workspace that the calls will use, and numbers the PEs.
    """

    def __init__(self, experts_per_pe: int, top_k: int, max_tokens: int, *, team: Any = None) -> None:
        self._members = require_member(members_of(team, "MoeRoutes' team"), "MoeRoutes' team")
        n_pes = len(self._members)
        if n_pes > MOST_PES:
            raise InvalidArgument(
                f"MoeRoutes' team has {n_pes} PEs, but a core's UB holds the counters of at most {MOST_PES}",
                fix="spread the experts over a smaller team",
            )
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


def moe_dispatch(
    rows: Any,
    x: Any,
    expert_ids: Any,
    routes: MoeRoutes,
    *,
    algorithm: str = "meeting",
    workspace: Workspace | None = None,
) -> None:
    """Send each token of `x[tokens, hidden]` to the experts in its row of `expert_ids[tokens, top_k]`.

    What comes to this PE fills the start of `rows[capacity, hidden]`, sorted by expert, source PE, token and slot.
    With `algorithm="low_latency"`, the cores poll status blocks, and do not meet.
    """
    _require_routes(routes, workspace, "moe_dispatch")
    polls = chosen(algorithm, _POLLS, "moe_dispatch's algorithm")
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
    shape, n_pes = MoeShape(routes.experts_per_pe, routes.top_k, routes.max_tokens, hidden), len(routes._members)
    with borrowed(workspace, "moe_dispatch") as space:
        staging = 4 * Inbox.of(shape, n_pes, space.cores).tokens_at + n_pes * routes.max_tokens * hidden * x.itemsize
        space.launch(
            moe_dispatch_kernel,
            *(rows, routes.origins, routes.offsets, x, expert_ids, tokens, len(rows), shape, polls),
            call=f"moe_dispatch ({algorithm}) of rows of {hidden} {x.dtype} with {routes}",
            staging=_countable(staging, "moe_dispatch"),
            status=polls * n_pes * space.cores**2 * STATUS_BYTES,
        )
    routes._tokens = tokens


def moe_combine(
    y: Any,
    rows: Any,
    weights: Any,
    routes: MoeRoutes,
    *,
    algorithm: str = "meeting",
    workspace: Workspace | None = None,
) -> None:
    """Return `rows` along `routes`: y[token] is the sum over slots of `weights[token, slot]` times that choice's row.

    `weights` and the sums are float32. The rows need not have the width or the dtype that was dispatched.
    With `algorithm="low_latency"`, each token is summed as soon as its own rows are back.
    """
    _require_routes(routes, workspace, "moe_combine")
    polls = chosen(algorithm, _POLLS, "moe_combine's algorithm")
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
            *(y, rows, routes.origins, routes.offsets, weights, tokens, capacity, shape, polls),
            call=f"moe_combine ({algorithm}) of rows of {hidden} {rows.dtype} with {routes}",
            staging=_countable(routes.max_tokens * routes.top_k * hidden * rows.itemsize, "moe_combine"),
            status=_countable(polls * routes.max_tokens * routes.top_k * STATUS_BYTES, "moe_combine"),
        )


def _require_routes(routes: Any, workspace: Workspace | None, call: str) -> None:
    if not isinstance(routes, MoeRoutes):
        raise WrongType(f"{call}'s routes must be an ops.MoeRoutes, not {type(routes).__name__}")
    if routes._members != (members := members_for(workspace, call)):
        raise InvalidArgument(
            f"{call} runs on {in_words(members)}, but its routes are for {in_words(routes._members)}",
            fix="give the same team to MoeRoutes and to the call's Workspace",
        )


def _countable(staging: int, call: str) -> int:
    if staging > INT32_MAX:
        raise InvalidArgument(
            f"{call} needs {staging} bytes of staging memory, but its kernel counts in int32", fix="lower max_tokens"
        )
    return staging
