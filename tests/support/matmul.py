"""Calls of the fused matmuls, with NumPy's answers. The suite and tools/soak.py share them."""

import numpy as np
from ml_dtypes import bfloat16

import pyshmem as shmem
from pyshmem import ops
from support import collectives

NAMES = ["matmul_allreduce", "matmul_reduce_scatter", "allgather_matmul"]
DTYPES = [np.float16, bfloat16, np.float32]
SMALL_TILE = (16, 32)


class Case:
    """Small integers sum exactly in float32, in any order. That leaves only the roundings to `dtype`."""

    def __init__(self, name, m, n, k, dtype=np.float16, seed=0, team=shmem.TEAM_WORLD):
        self.name, self.shape, self.dtype, self.team = name, (m, n, k), dtype, team
        self.a, self.b = np.empty((m, k), dtype), np.empty((k, n), dtype)
        self.refill(seed)
        self.target = np.full(self.expected.shape, np.nan, dtype)

    def refill(self, seed):
        (m, n, k), me, n_pes, random = self.shape, self.team.my_pe(), self.team.n_pes(), np.random.default_rng(seed)
        a, b = (random.integers(-8, 9, (n_pes, *shape)).astype(np.float32) for shape in ((m, k), (k, n)))
        self.a[:], self.b[:] = a[me], b[me]
        if self.name == "allgather_matmul":
            answer = np.concatenate(a) @ b[me]
        else:
            answer = (a @ b).astype(self.dtype).astype(np.float32).sum(axis=0)
        if self.name == "matmul_reduce_scatter":
            answer = answer[me * -(-m // n_pes) :][: -(-m // n_pes)]
        self.expected = answer.astype(self.dtype)

    def run(self, workspace=None, **options):
        getattr(ops, self.name)(self.target, self.a, self.b, workspace=workspace, **options)
        return self

    def check(self):
        found, expected = self.target.astype(np.float32), self.expected.astype(np.float32)
        np.testing.assert_array_equal(found, expected, f"{self.name} of {self.shape} {np.dtype(self.dtype)}")


def run_mixed_calls(calls, seed, longest, cores, stream=None):
    """Fused matmuls of random shapes, a collective after every third, and no meeting of the hosts between them."""
    random, cases = np.random.default_rng(seed), []
    with ops.Workspace(cores, stream) as workspace:
        collectives.Case("allreduce", "one_shot", 1 << 17).run(workspace)  # the workspace now has room for the rest
        for at in range(calls):
            if at % 3 == 0:
                order = random.permutation(3)
            name, dtype, shape = NAMES[order[at % 3]], DTYPES[random.integers(3)], random.integers(1, longest, 3)
            cases.append(Case(name, *shape.tolist(), dtype, 1000 * seed + at).run(workspace, tile=SMALL_TILE))
            if at % 3 == 2:
                algorithm = collectives.ALGORITHMS[random.integers(len(collectives.ALGORITHMS))]
                cases.append(collectives.Case(*algorithm, int(random.integers(3000)), seed=at).run(workspace))
    for case in cases:
        case.check()
