"""Prints the microseconds of one allgather in Pallas's TPU interpreter: 8 devices, 4 KiB each, by remote DMA.

With --races, the interpreter's race detector is on.
"""

import os
import sys
import timeit

DEVICES, BLOCK = 8, (8, 128)
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={DEVICES}"

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax.experimental import pallas  # noqa: E402
from jax.experimental.pallas import tpu  # noqa: E402


def push_to_all(block, blocks, kept, sent, received):
    me = jax.lax.axis_index("x")
    steps = range(1, DEVICES)

    def peer(step):
        return {"device_id": ((me + step) % DEVICES,), "device_id_type": pallas.DeviceIdType.MESH}

    started = tpu.get_barrier_semaphore()
    for step in steps:
        pallas.semaphore_signal(started, 1, **peer(step))
    pallas.semaphore_wait(started, len(steps))
    transfers = [tpu.make_async_copy(block, blocks.at[me], kept)] + [
        tpu.make_async_remote_copy(block, blocks.at[me], sent.at[step], received.at[step], **peer(step))
        for step in steps
    ]
    for transfer in transfers:
        transfer.start()
    for transfer in transfers:
        transfer.wait()


def main():
    anywhere, semaphore = pallas.BlockSpec(memory_space=pallas.ANY), tpu.SemaphoreType.DMA
    kernel = pallas.pallas_call(
        push_to_all,
        out_shape=jax.ShapeDtypeStruct((DEVICES, *BLOCK), np.int32),
        in_specs=[anywhere],
        out_specs=anywhere,
        scratch_shapes=[semaphore, semaphore((DEVICES,)), semaphore((DEVICES,))],
        compiler_params=tpu.CompilerParams(collective_id=0),
        interpret=tpu.InterpretParams(detect_races="--races" in sys.argv),
    )
    mesh = jax.make_mesh((DEVICES,), ("x",), axis_types=(jax.sharding.AxisType.Auto,))
    gather = jax.jit(jax.shard_map(kernel, mesh=mesh, in_specs=jax.P("x"), out_specs=jax.P(None), check_vma=False))
    expected = np.arange(DEVICES * np.prod(BLOCK), dtype=np.int32).reshape(DEVICES, *BLOCK)
    data = jax.numpy.asarray(expected.reshape(-1, BLOCK[1]))
    np.testing.assert_array_equal(gather(data), expected)
    print(min(timeit.repeat(lambda: gather(data).block_until_ready(), number=1, repeat=3)) * 1e6)


main()
