"""What a run found. The JSON file has these fields, under these names."""

import json
from dataclasses import asdict, dataclass

FORMAT_VERSION = 1


@dataclass(frozen=True)
class KernelInfo:
    name: str
    cores: int
    chip: str


@dataclass(frozen=True)
class RunInfo:
    collective: str
    n_pes: int
    hosts: int
    cpus: int  # that PE 0's host has for the job
    root: int
    warmup_iters: int
    iters: int | None
    repeats: int
    pyshmem: str
    mpi: str | None
    kernel: KernelInfo | None
    model: int  # the version of the cost model


@dataclass(frozen=True)
class Speed:
    time_us: float
    algbw: float  # GB/s
    busbw: float


@dataclass(frozen=True)
class Timing(Speed):
    wrong: int
    iters: int


@dataclass(frozen=True)
class Measurement(Timing):
    size: int
    count: int
    type: str
    op: str | None
    mpi: Timing | None
    npu_estimate: Speed | None

    @property
    def speedup(self) -> float | None:
        return self.mpi.time_us / self.time_us if self.mpi else None

    @property
    def all_wrong(self) -> int:
        return self.wrong + (self.mpi.wrong if self.mpi else 0)


def as_json(info: RunInfo, rows: list[Measurement]) -> bytes:
    results = [asdict(row) | {"speedup": row.speedup} for row in rows]
    return json.dumps({"version": FORMAT_VERSION, **asdict(info), "results": results}, indent=2).encode() + b"\n"


def bus_factor(collective: str, n_pes: int) -> float:
    """What turns algbw into busbw, which can be compared across PE counts."""
    share = (n_pes - 1) / n_pes
    return {"allreduce": 2 * share, "allgather": share, "reduce_scatter": share, "alltoall": share}.get(collective, 1)
