import numpy as np

from pyshmem import trace
from pyshmem.examples import vector_add


def test_double_buffering_beats_single(monkeypatch):
    x = np.ones(16 * 8192, np.float32)
    times = []
    for buffers in (1, 2):
        monkeypatch.setattr(vector_add, "BUFFERS", buffers)
        with trace.region() as timed:
            vector_add.add_kernel[1](x, x, np.empty_like(x), x.size, 8192)
        times.append(timed.microseconds)
    assert times[1] < times[0] - 1
