"""Running a few instructions on one core, and the textbook index formulas that the models use."""

import numpy as np

from pyshmem.base.chips import find_chip
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc
from pyshmem.session import this_npu

AT = asc.TPosition


def on_core(body, chip="910B", kernel_type=KernelType.AIC_ONLY):
    """Run `body()` as a one-block kernel, and return what it returned on the last core."""
    npu, results = this_npu(), []
    before, npu.preferred_chip = npu.preferred_chip, find_chip(chip)
    try:
        npu.launch("test", lambda: results.append(body()), kernel_type, 1, None, find_chip(chip))
    finally:
        npu.preferred_chip = before
    return results[-1]


def tensor(position, values, addr=0):
    """A tensor that holds `values`. A global one shares their memory."""
    if position is AT.GM:
        made = asc.GlobalTensor()
        made.set_global_buffer(values)
        return made
    made = asc.LocalTensor(values.dtype, position, addr, values.size)
    made.pointer.numpy(values.size)[:] = values.ravel()
    return made


def contents(made):
    return made.pointer.numpy().copy()


def after(instruction, target, source, **options):
    """What the destination holds after `instruction(dst, src)`. Each operand is a position and its values."""

    def body():
        dst = tensor(target[0], target[1].copy())
        instruction(dst, tensor(*source))
        return contents(dst)

    return on_core(body, **options)


def numbers(shape, dtype, seed=0, limit=9):
    """Small whole numbers, whose products and sums are exact in every type."""
    return np.random.default_rng(seed).integers(-limit, limit + 1, shape).astype(dtype)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def up(number, multiple):
    return (number + multiple - 1) // multiple * multiple


def nz_index(r, c, rows, line):
    return c // line * up(rows, 16) * line + r * line + c % line


def zz_index(r, c, columns, line):
    return (r // 16 * (up(columns, line) // line) + c // line) * 16 * line + r % 16 * line + c % line


def zn_index(r, c, columns, line):
    return (r // line * (up(columns, 16) // 16) + c // 16) * 16 * line + c % 16 * line + r % line


def laid_out(matrix, index, memory):
    """A copy of `memory`, with each element of the matrix at `index(row, column)`."""
    memory = memory.copy()
    for (r, c), value in np.ndenumerate(matrix):
        memory[index(r, c)] = value
    return memory
