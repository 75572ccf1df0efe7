"""The three kernels. A block is a cube core and two vector cores, with two stages of symmetric memory between them.

While one side works on a stage, the other works on the next. A vector core talks only to its namesakes on the other
PEs, so there is no barrier over the world, and a slow block holds up no other.
"""

from pyshmem.device import asc, sk
from pyshmem.device.asc.adv import TCubeTiling
from pyshmem.device.asc.runtime.config import KernelType
from pyshmem.ops._round import Call, Round, part

from ..reductions import Reducer
from .cube import Grid, Multiplier
from .stages import STAGES, Stages
from .vector import Mover, my_half

Address = asc.GlobalAddress


@sk.bind
@asc.jit(kernel_type=KernelType.MIX_AIC_1_2, matmul_cube_only=True)
def matmul_allreduce_kernel(
    target: Address, a: Address, b: Address, m: int, n: int, tiling: TCubeTiling, work: Address, call: Call
) -> None:
    """A stage holds one tile of this PE's product. Each PE sums a share of it, and gives that to all."""
    with Round(work, call) as turn:
        grid = Grid(m, n, tiling)
        stages = own_stages(turn, b.dtype, grid.full.size)
        if asc.ascend_is_aic():
            cube = Multiplier(b, n, tiling)
            for number, stage in stages.filled(grid.dealt()):
                tile = grid.tile(number)
                cube.multiply(stage, tile.columns, a, tile)
        else:
            reducer = Reducer(turn, b.dtype, "sum")
            mover = Mover(asc.get_tpipe_ptr(), turn, b.dtype)
            for number, stage in stages.drained(grid.dealt()):
                half, terms = my_half(grid.tile(number), stage)
                first, count = part(half.size, turn.n_pes, turn.me)
                mover.meet()  # every PE has multiplied this tile
                reducer.reduce(terms + first, terms + first, count)
                mover.spread(terms + first, terms + first, count, turn.others(turn.core))
                mover.meet()  # all the sums are here, and nobody reads this stage any more
                mover.place(target, grid.n, half, terms)


@sk.bind
@asc.jit(kernel_type=KernelType.MIX_AIC_1_2, matmul_cube_only=True)
def matmul_reduce_scatter_kernel(
    target: Address, a: Address, b: Address, m: int, n: int, tiling: TCubeTiling, work: Address, call: Call
) -> None:
    """A stage holds one tile from each PE's rows of the product, so every step uses every link."""
    with Round(work, call) as turn:
        shares = [part(m, turn.n_pes, pe) for pe in range(turn.n_pes)]  # the first row and the height of each
        grid = Grid(shares[0][1], n, tiling)
        stages = own_stages(turn, b.dtype, turn.n_pes * grid.full.size)
        if asc.ascend_is_aic():
            cube = Multiplier(b, n, tiling)
            for number, stage in stages.filled(grid.dealt()):
                for owner, (top, height) in enumerate(shares):
                    tile = grid.tile(number, height)
                    cube.multiply(stage + owner * grid.full.size, tile.columns, a + top * tiling.k_a, tile)
        else:
            reducer = Reducer(turn, b.dtype, "sum")
            mover = Mover(asc.get_tpipe_ptr(), turn, b.dtype)
            for number, stage in stages.drained(grid.dealt()):
                half, terms = my_half(grid.tile(number, shares[turn.me][1]), stage + turn.me * grid.full.size)
                mover.meet()  # every PE has multiplied this step's tiles
                reducer.reduce(terms, terms, half.size)
                mover.meet()  # nobody reads this stage any more
                mover.place(target, grid.n, half, terms)


@sk.bind
@sk.schedmode(1)
@asc.jit(kernel_type=KernelType.MIX_AIC_1_2, matmul_cube_only=True)
def allgather_matmul_kernel(
    target: Address, a: Address, b: Address, m: int, n: int, tiling: TCubeTiling, work: Address, call: Call
) -> None:
    """A stage holds a strip of `a` from each PE, one tile high. All blocks share it, so they fill it together."""
    with Round(work, call) as turn:
        grid, k = Grid(m, n, tiling), int(tiling.k_a)
        slot = grid.full.rows * k
        stages, strips = Stages(turn.staging.view(a.dtype), turn.n_pes * slot), range(grid.down)
        if asc.ascend_is_aic():
            cube, tiles = Multiplier(b, n, tiling), turn.n_pes * grid.across
            for strip, stage in stages.drained(strips):
                for job in range(tiles):
                    if (strip * tiles + job) % turn.cores != turn.core:  # the deal goes on from strip to strip
                        continue
                    sender, tile = job // grid.across, grid.tile(strip * grid.across + job % grid.across)
                    corner = target + (sender * grid.m + tile.top) * grid.n + tile.left
                    cube.multiply(corner, grid.n, stage + sender * slot, tile._replace(top=0))
        else:
            mover, everyone = Mover(asc.TPipe(), turn, a.dtype), [*turn.others(turn.core), turn.me]
            for strip, stage in stages.filled(strips):
                top, _, rows, _ = grid.tile(strip * grid.across)
                first, count = turn.share(rows * k)
                if strip >= STAGES:
                    asc.sync_all()  # all cube cores here have finished with this stage
                    mover.meet()  # and so have those of every PE
                mover.spread(stage + turn.me * slot + first, a + top * k + first, count, everyone)
                mover.meet()  # this core's share of every strip is here
                asc.sync_all()  # and so is every core's


def own_stages(turn: Round, dtype: asc.DataType, elements_each: int) -> Stages:
    """Stages that no other block uses."""
    block = turn.core // int(asc.get_task_ratio())
    return Stages(turn.staging.view(dtype) + block * STAGES * elements_each, elements_each)
