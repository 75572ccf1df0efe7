"""Things that kernels written for pyasc do, although its manual does not lead one to expect them."""

import numpy as np

from pyshmem.device import asc


def test_a_tbuf_serves_as_a_queue_and_a_tensor_may_claim_more_than_its_buffer():
    x, y = np.linspace(-3, 3, 16, dtype=np.float32), np.zeros(16, np.float32)

    @asc.jit
    def kernel(x, y):
        source, target = asc.GlobalTensor(), asc.GlobalTensor()
        source.set_global_buffer(x)
        target.set_global_buffer(y)
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buf=buffer, num=128)
        tile = buffer.alloc_tensor(asc.float32)
        tile.set_buffer_len(256)
        assert tile.get_length() == 256
        asc.data_copy(tile, source, 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.adv.swiglu(tile[16:], tile, tile, 2.0, cal_count=16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(target, tile[16:], 16)
        buffer.free_tensor(tile)

    kernel[1](x, y)
    np.testing.assert_allclose(y, x * x / (1 + np.exp(-2 * x)), rtol=1e-6)
