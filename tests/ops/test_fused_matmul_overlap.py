import re

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import ops, trace
from pyshmem.device import asc
from pyshmem.ops._kernels.matmul.cube import Grid, Multiplier

M, N, K = 1024, 512, 512
BLOCKS, TILE = 2, (128, 256)


@asc.jit(matmul_cube_only=True)
def plain_matmul(c, a, b, m, tiling):
    """The same tiles on as many cube cores, with no communication."""
    grid, cube = Grid(m, N, tiling), Multiplier(b, N, tiling)
    for tile in map(grid.tile, grid.dealt()):
        cube.multiply(c + tile.top * N + tile.left, N, a, tile)


def multiply(c, a, b):
    tiling = asc.adv.TCubeTiling(k_a=K, single_core_m=TILE[0], single_core_n=TILE[1], single_core_k=K)
    plain_matmul[BLOCKS](c, a, b, len(a), tiling)


def in_turn(name, target, a, b, workspace):
    if name == "allgather_matmul":
        gathered = np.empty((M, K), a.dtype)
        ops.allgather(gathered, a, workspace=workspace)
        multiply(target, gathered, b)
    else:
        product = np.empty((M, N), a.dtype)
        multiply(product, a, b)
        getattr(ops, name.removeprefix("matmul_"))(target, product, workspace=workspace)


def fused(name, target, a, b, workspace):
    getattr(ops, name)(target, a, b, tile=TILE, workspace=workspace)


def nanoseconds_with(spans):
    """For each nanosecond, whether one of PE 0's spans covers it."""
    busy = np.zeros(10**6, bool)
    for span in spans:
        busy[round(span.start * 1000) : round(span.end * 1000)] |= span.pe == 0
    return busy


def measured(way, *arguments):
    way(*arguments)  # the workspace grows here, outside the region
    with trace.region() as timed:
        way(*arguments)
    link = nanoseconds_with(span for span in timed.spans if span.kind == "link")
    cube = [span for span in timed.spans if span.kind == "work" and span.agent.startswith("cube")]
    multiplying = nanoseconds_with(span for span in cube if span.pipe == "M")
    return timed, link, nanoseconds_with(cube), multiplying


@pytest.mark.pes(2, check=False)
@pytest.mark.parametrize(
    ("name", "rows_in", "rows_out"),
    [("matmul_allreduce", M, M), ("matmul_reduce_scatter", M, M // 2), ("allgather_matmul", M // 2, M)],
)
def test_links_work_while_the_cubes_do_and_that_beats_taking_turns(name, rows_in, rows_out):
    random = np.random.default_rng(shmem.my_pe())
    a, b = (random.integers(-2, 3, shape).astype(np.float16) for shape in ((rows_in, K), (K, N)))
    first, second = np.empty((2, rows_out, N), np.float16)
    with ops.Workspace(cores=2 * BLOCKS) as workspace:
        apart, link_apart, cube_apart, _ = measured(in_turn, name, first, a, b, workspace)
        together, link, cube, multiplying = measured(fused, name, second, a, b, workspace)
    assert (first == second).all()

    assert not (link_apart & cube_apart).any()
    hidden = (link & cube).sum() / 1000
    assert hidden > 0.7 * min(link.sum(), cube.sum()) / 1000  # all but one of four steps, or of eight
    assert (link & multiplying).sum() > 0.1 * link.sum()
    assert together.microseconds < apart.microseconds - 6.47 - hidden / 2  # it saves more than a launch

    (summarised,) = re.findall(r"Overlap.*\n.*\n +PE 0 +\S+ +\S+ +(\S+)", str(together))
    assert float(summarised) == pytest.approx(hidden, abs=0.1)
    assert re.search(r"PE 0 +\S+ +\S+ +0.000 +0%", str(apart))
