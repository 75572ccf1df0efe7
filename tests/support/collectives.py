"""Calls of the collectives with NumPy's answers, for the tests and for the soak."""

from functools import reduce

import ml_dtypes
import numpy as np

import pyshmem as shmem
from pyshmem import host, ops

ALGORITHMS = [
    ("allgather", "push"),
    ("allgather", "pull"),
    ("allgather", "ring"),
    ("alltoall", "push"),
    ("allreduce", "one_shot"),
    ("allreduce", "two_shot"),
    ("reduce_scatter", "pull"),
]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
DTYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.int16, np.int32]


def values(seed, shape, dtype):
    """Floats of mixed sizes, whose sum depends on its order, or else any bits."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if "float" in dtype.name:
        return (random.standard_normal(shape) * 2.0 ** random.integers(-3, 3, shape)).astype(dtype)
    return random.integers(0, 256, (*shape[:-1], shape[-1] * dtype.itemsize), np.uint8).view(dtype)


def reduced(rows, op):
    wide = rows.astype(np.float32) if "float" in rows.dtype.name else rows
    with np.errstate(over="ignore"):
        return reduce(UFUNCS[op], wide).astype(rows.dtype)


class Case:
    """One call. `count` is the elements of a block, and `make` turns an array into what the call is given."""

    def __init__(
        self,
        name,
        algorithm,
        count,
        dtype=np.float32,
        op="sum",
        seed=0,
        in_place=False,
        make=np.array,
        team=shmem.TEAM_WORLD,
    ):
        me, n_pes = team.my_pe(), team.n_pes()
        self.name, self.options = name, {"algorithm": algorithm} | ({"op": op} if "reduce" in name else {})
        self.label = f"{name} {self.options} of {count} {np.dtype(dtype)}, {seed=}, {in_place=}"
        rows = values(seed, (n_pes, count * (n_pes if name in ("alltoall", "reduce_scatter") else 1)), dtype)
        mine = slice(me * count, (me + 1) * count)
        taken = rows[:, mine] if name in ("alltoall", "reduce_scatter") else rows
        self.expected = reduced(taken, op) if "reduce" in name else taken.flatten()
        spoilt = (~self.expected.view(np.uint8)).view(dtype)
        if not in_place:
            self.target, self.source = make(spoilt), make(rows[me])
        elif name == "allgather":
            spoilt[mine] = rows[me]
            self.target = make(spoilt)
            self.source = self.target[mine]
        else:
            self.target = self.source = make(rows[me])
            if name == "reduce_scatter":
                self.target = self.source[mine] if seed % 2 else self.source[:count]

    def run(self, workspace=None):
        getattr(ops, self.name)(self.target, self.source, workspace=workspace, **self.options)
        return self

    def check(self):
        assert shmem.asarray(self.target).tobytes() == self.expected.tobytes(), self.label


def run_mixed_calls(calls, seed, sizes, cores=3, stream=None, algorithms=ALGORITHMS):
    """Every algorithm in turn, with changing data, sizes and dtypes, and no meeting of the hosts between them."""
    random, cases = np.random.default_rng(seed), []
    with ops.Workspace(cores, stream) as workspace:
        Case("alltoall", "push", max(sizes)).run(workspace)  # the workspace now has room for the rest
        for at in range(calls):
            if at % len(algorithms) == 0:
                order = random.permutation(len(algorithms))
            name, algorithm = algorithms[order[at % len(algorithms)]]
            count, dtype = int(random.choice(sizes)), DTYPES[random.integers(len(DTYPES))]
            op, in_place = str(random.choice(list(UFUNCS))), bool(random.integers(2))
            cases.append(Case(name, algorithm, count, dtype, op, 1000 * seed + at, in_place).run(workspace))
        host.aclrtSynchronizeStream(stream)
        for case in cases:
            case.check()
