"""Cases for the MoE exchanges and the KV shuffle. Each PE knows every PE's inputs, and so its own results."""

import ml_dtypes
import numpy as np

import pyshmem as shmem
from pyshmem import ops

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32]
UNTOUCHED = 77


class Exchange:
    """A dispatch, and a combine of the same rows. `tokens` has a count for each PE; `choose` replaces the router."""

    def __init__(
        self,
        seed,
        tokens,
        hidden=24,
        top_k=2,
        experts_per_pe=3,
        dtype=np.float16,
        choose=None,
        team=shmem.TEAM_WORLD,
        algorithm="meeting",
    ):
        self.me, self.algorithm = team.my_pe(), algorithm
        self.random, self.choose, self.tokens = np.random.default_rng(seed), choose, tokens
        self.routes = ops.MoeRoutes(experts_per_pe, top_k, max(tokens), team=team)
        self.all_x = [np.empty((count, hidden), dtype) for count in tokens]
        self.all_ids = [np.empty((count, top_k), np.int32) for count in tokens]
        self.x, self.expert_ids = self.all_x[self.me], self.all_ids[self.me]
        self.weights, self.y = np.empty(self.expert_ids.shape, np.float32), np.empty_like(self.x)
        self.rows = np.empty((self.routes.most_rows, hidden), dtype)
        self.refill()

    def refill(self):
        experts = len(self.tokens) * self.routes.experts_per_pe
        for x, ids in zip(self.all_x, self.all_ids, strict=True):
            x[:] = self.random.normal(size=x.shape)
            ids[:] = self.random.integers(experts, size=ids.shape) if self.choose is None else self.choose
        self.weights[:] = self.random.random((max(self.tokens), self.routes.top_k))[: len(self.x)]
        self.rows[:] = self.y[:] = UNTOUCHED

    def dispatch(self, workspace):
        ops.moe_dispatch(self.rows, self.x, self.expert_ids, self.routes, algorithm=self.algorithm, workspace=workspace)

    def combine(self, workspace):
        ops.moe_combine(self.y, self.rows, self.weights, self.routes, algorithm=self.algorithm, workspace=workspace)

    def run(self, workspace):
        self.dispatch(workspace)
        self.combine(workspace)
        return self

    def verify_dispatch(self):
        first, count = self.me * self.routes.experts_per_pe, self.routes.experts_per_pe
        arrivals = sorted(
            (expert - first, pe, token, slot)
            for pe, ids in enumerate(self.all_ids)
            for (token, slot), expert in np.ndenumerate(ids)
            if first <= expert < first + count
        )
        table = np.array(arrivals, int).reshape(-1, 4)
        np.testing.assert_array_equal(self.routes.offsets, np.searchsorted(table[:, 0], range(count + 1)))
        np.testing.assert_array_equal(self.routes.origins[: len(table)], table[:, 1:])
        for row, (_, pe, token, _) in zip(self.rows, arrivals, strict=False):
            assert row.tobytes() == self.all_x[pe][token].tobytes()
        assert (self.rows[len(table) :] == UNTOUCHED).all()

    def verify(self):
        self.verify_dispatch()
        assert self.y.tobytes() == weighted_sum(self.weights, self.x[:, None].repeat(self.routes.top_k, 1)).tobytes()


def weighted_sum(weights, rows):
    """Of rows[token, slot], in float32 and in the order of the slots."""
    sums = np.zeros(rows[:, 0].shape, np.float32)
    for slot in range(weights.shape[1]):
        sums += weights[:, slot, None] * rows[:, slot].astype(np.float32)
    return sums.astype(rows.dtype)


class Caches:
    """This PE's K and V caches, and what every PE's must hold."""

    def __init__(self, blocks=6, k_block=(2, 5), v_block=(3,), dtype=np.float16):
        random = np.random.default_rng(0)
        self.models = [
            random.integers(99, size=(shmem.n_pes(), blocks, *each)).astype(dtype) for each in (k_block, v_block)
        ]
        self.k, self.v = (shmem.array(model[shmem.my_pe()]) for model in self.models)

    def shuffle(self, seed, workspace):
        """Pair the PEs at random, leaving one or two out now and then. Each sender moves its own number of blocks."""
        random, n_pes, blocks = np.random.default_rng(seed), shmem.n_pes(), len(self.k)
        partners, tables = np.full((n_pes, 2), -1), ()
        order = random.permutation(n_pes)[seed % 4 == 3 :]
        for sender, receiver in zip(order[::2], order[1::2], strict=False):
            partners[sender], partners[receiver] = (receiver, ops.KV_SEND), (sender, ops.KV_RECEIVE)
            moves = (blocks - seed - sender) % (blocks + 1)
            sources = random.integers(blocks, size=moves, dtype=np.int32)
            targets = random.permutation(blocks)[:moves].astype(np.int32)
            for model in self.models:
                model[receiver, targets] = model[sender, sources]
            if sender == shmem.my_pe():
                tables = sources, targets
        ops.kv_shuffle(self.k, self.v, partners, *tables, workspace=workspace)

    def verify(self):
        for cache, model in zip((self.k, self.v), self.models, strict=True):
            assert cache.tobytes() == model[shmem.my_pe()].tobytes()


def back_to_back(rounds, workspace, shuffle_every=3, first_seed=0, algorithms=("meeting",)):
    """Exchanges with new routing and token counts each time, and shuffles among them. The hosts never meet."""
    n_pes, caches = shmem.n_pes(), Caches()
    counts = np.random.default_rng(first_seed).integers(6, size=(rounds, n_pes))
    exchanges = [
        Exchange(seed, tokens.tolist(), dtype=FLOATS[seed % 3], algorithm=algorithms[seed % len(algorithms)])
        for seed, tokens in enumerate(counts, first_seed)
    ]
    for seed, exchange in enumerate(exchanges, first_seed):
        exchange.dispatch(workspace)
        if seed % shuffle_every == 0:
            caches.shuffle(seed, workspace)
        exchange.combine(workspace)
    workspace.close()
    for result in (*exchanges, caches):
        result.verify()
