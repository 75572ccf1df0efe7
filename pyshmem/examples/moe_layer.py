"""A mixture-of-experts layer as one SuperKernel.

    mpirun -n 8 python -m pyshmem.examples.moe_layer
    mpirun -n 8 python -m pyshmem.examples.moe_layer --tokens 128 --hidden 7168 --top-k 8 --experts 256 --width 128

Vector cores dispatch each token to the PEs of its experts. Cube cores multiply each expert's rows by its matrix, and
vector cores send the products back and sum them by weight. The host never learns how many rows an expert got.
"""

import argparse
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem import ops
from pyshmem.device import asc, sk
from pyshmem.device.asc.lib import host

TILE_M = 128  # the most rows in one product
CUBE_CORES = 4


@sk.bind
@asc.jit(matmul_cube_only=True)
def experts_kernel(
    products: asc.GlobalAddress,
    rows: asc.GlobalAddress,
    matrices: asc.GlobalAddress,
    offsets: asc.GlobalAddress,
    experts: int,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
) -> None:
    halves = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    pipe, matmul = asc.TPipe(), asc.adv.Matmul(halves, halves, halves)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)

    # The cores take the tiles in turn, so they share even one expert that got every token.
    bounds, hidden, width, tile = global_tensor(offsets), tiling.k_a, tiling.n, 0
    for expert in range(experts):
        end = bounds.get_value(expert + 1)
        for top in range(bounds.get_value(expert), end, TILE_M):
            if tile % asc.get_block_num() == asc.get_block_idx():
                matmul.set_tensor_a(global_tensor(rows + top * hidden))
                matmul.set_tensor_b(global_tensor(matrices + expert * hidden * width))
                matmul.set_tail(min(TILE_M, end - top), width)
                matmul.iterate_all(global_tensor(products + top * width))
            tile += 1
    matmul.end()


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def tiling_of(hidden: int, width: int) -> asc.adv.TCubeTiling:
    planner, tiling = host.MatmulApiTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    planner.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    planner.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    planner.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    planner.set_shape(TILE_M, width, hidden)
    planner.get_tiling(tiling)
    return tiling


def inputs_of(pe: int, sizes: Any) -> tuple[NDArray[np.float16], NDArray[np.int32], NDArray[np.float32]]:
    """A PE's tokens, and what a router chose for each: its best experts, with weights that add up to 1."""
    random = np.random.default_rng([0, pe])
    scores = random.random((sizes.tokens, sizes.experts), np.float32)
    expert_ids = np.argsort(-scores)[:, : sizes.top_k].astype(np.int32)
    weights = np.take_along_axis(scores, expert_ids, axis=1)
    return noise(random, sizes.tokens, sizes.hidden), expert_ids, weights / weights.sum(axis=1, keepdims=True)


def noise(random: np.random.Generator, *shape: int, scale: float = 1) -> NDArray[np.float16]:
    """Values from -scale to scale. Looking them up is far quicker than NumPy's cast to float16."""
    levels = np.linspace(-scale, scale, 256).astype(np.float16)
    return np.asarray(levels[random.integers(0, 256, shape, np.uint8)])


def expected_output(matrices: NDArray[np.float16], sizes: Any) -> NDArray[np.float32]:
    """By NumPy. Each PE works out what its experts add to every PE's tokens, and the hosts sum that."""
    x, expert_ids, weights = map(
        np.concatenate, zip(*[inputs_of(pe, sizes) for pe in range(shmem.n_pes())], strict=True)
    )
    parts = np.zeros((len(x), sizes.width), np.float32)
    for expert, matrix in enumerate(matrices, shmem.my_pe() * len(matrices)):
        tokens, slots = np.nonzero(expert_ids == expert)
        parts[tokens] += weights[tokens, slots, None] * (x[tokens].astype(np.float32) @ matrix.astype(np.float32))
    shmem.reduce_scatter(expected := np.empty((sizes.tokens, sizes.width), np.float32), parts)
    return expected


def parse(arguments: list[str] | None) -> Any:
    parser = argparse.ArgumentParser(description="Run a mixture-of-experts layer in float16, as one SuperKernel.")
    for name, default, meaning in (
        ("tokens", 16, "on each PE"),
        ("hidden", 256, "the length of a token"),
        ("top-k", 2, "experts for each token"),
        ("experts", 16, "on all PEs together"),
        ("width", 64, "the length of an expert's output"),
    ):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} (default: {default})")
    sizes = parser.parse_args(arguments)
    for name, size in vars(sizes).items():
        if not 0 < size < 2**16:  # a copy's pitch has 16 bits
            parser.error(f"--{name.replace('_', '-')} must be from 1 to 65535")
    if sizes.top_k > sizes.experts:
        parser.error(f"--top-k {sizes.top_k} is more than the {sizes.experts} experts")
    return sizes


def main(arguments: list[str] | None = None) -> int:
    sizes, me, n_pes = parse(arguments), shmem.my_pe(), shmem.n_pes()
    experts_per_pe = -(-sizes.experts // n_pes)  # the last PEs may have spare ones, which no token chooses
    routes = ops.MoeRoutes(experts_per_pe, sizes.top_k, sizes.tokens)
    x, expert_ids, weights = inputs_of(me, sizes)
    random = np.random.default_rng([1, me])
    matrices = noise(random, experts_per_pe, sizes.hidden, sizes.width, scale=sizes.hidden**-0.5)
    rows, products = (np.empty((routes.most_rows, length), np.float16) for length in (sizes.hidden, sizes.width))
    y = np.empty((sizes.tokens, sizes.width), np.float16)
    for_matmul = np.zeros(16 << 20, np.uint8), tiling_of(sizes.hidden, sizes.width)

    with ops.Workspace(cores=2 * CUBE_CORES) as workspace, sk.scope("moe_layer") as fused:
        ops.moe_dispatch(rows, x, expert_ids, routes, workspace=workspace)
        experts_kernel[CUBE_CORES](products, rows, matrices, routes.offsets, experts_per_pe, *for_matmul)
        ops.moe_combine(y, products, weights, routes, workspace=workspace)

    matches = np.allclose(y, expected_output(matrices, sizes), rtol=2e-3, atol=2e-3)
    shmem.allgather(reports := np.empty((n_pes, 2), np.int32), np.array([routes.offsets[-1], matches], np.int32))
    arrived, verdicts = reports.T
    if me == 0:
        print(fused)
        print("Rows that each PE's experts got:", *arrived)
        print(f"PEs that match NumPy: {verdicts.sum()} of {n_pes}")
        print("[SUCCESS] Result Correct!" if verdicts.all() else "[FAILED] Result Wrong!", flush=True)
    shmem.finalize()
    return int(not verdicts.all())


if __name__ == "__main__":
    sys.exit(main())
