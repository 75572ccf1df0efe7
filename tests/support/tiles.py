"""Shorthand for tests of PyPTO's tiles."""

import numpy as np

from pyshmem.device import pypto as pl

Space = pl.MemorySpace


def numbers(shape, dtype, seed=0, low=-8):
    return np.random.default_rng(seed).integers(low, 9, shape).astype(dtype.dtype)


def tile(shape, dtype, slot, space=Space.Vec, **options):
    kind = pl.TileType(list(shape), dtype, space, **options)
    return pl.make_tile_group(
        type=kind, addrs=0x2000 * slot * (space in (Space.Vec, Space.Mat)), mutex_ids=[slot]
    ).next()


def operands(a, b, k, is_transposed=False):
    """The k-th pair of tiles, in Left and Right."""
    a_mat, b_mat = tile((32, 32), a.dtype, 0, Space.Mat), tile((32, 32), a.dtype, 1, Space.Mat)
    left, right = tile((32, 32), a.dtype, 2, Space.Left), tile((32, 32), a.dtype, 3, Space.Right)
    depth, n = min(32, a.shape[1] - k), b.shape[0 if is_transposed else 1]
    for each, shape in (
        (a_mat, [a.shape[0], depth]),
        (left, [a.shape[0], depth]),
        (b_mat, [depth, n]),
        (right, [depth, n]),
    ):
        pl.set_validshape(each, shape)
    pl.load(a_mat, a, [0, k])
    pl.load(b_mat, b, [0, k] if is_transposed else [k, 0], order=[1, 0] if is_transposed else None)
    pl.move(left, a_mat)
    pl.move(right, b_mat)
    return left, right


def staged(tensor, shape, slot, space, layout=None):
    """A whole tensor, brought through Mat."""
    mat, target = tile(shape, tensor.dtype, slot, Space.Mat, layout=layout), tile(shape, tensor.dtype, slot + 1, space)
    pl.load(mat, tensor, [0] * len(tensor.shape))
    pl.move(target, mat)
    return target


def on_tiles(operation, *arrays, **options):
    """Load each array into a Vec tile of its own shape, run `operation(*tiles)`, and return what each then holds."""

    @pl.jit
    def kernel(tensors):
        tiles = [tile(tensor.shape, tensor.dtype, slot, **options) for slot, tensor in enumerate(tensors)]
        with pl.section_vector():
            for each, tensor in zip(tiles, tensors, strict=True):
                pl.load(each, tensor, [0, 0])
            operation(*tiles)
            for each, tensor in zip(tiles, tensors, strict=True):
                pl.set_validshape(each, tensor.shape)
                pl.store(tensor, each, [0, 0])

    results = [array.copy() for array in arrays]
    kernel(results)
    return results


def result_of(function, mode="simd"):
    """`function` is given a run-time 1."""

    @pl.jit(mode=mode)
    def kernel(out: pl.Ptr[pl.DT_FP32], one: pl.DT_INT32):
        out[0] = function(one)

    (kernel[1, 1] if mode == "simt" else kernel)(out := np.zeros(1, np.float32), 1)
    return out[0]
