import numpy as np

from pyshmem import trace


def test_a_helpers_time_is_charged_to_the_line_that_calls_it(single):
    with trace.region() as timed:
        single.scale[1](np.ones(64, np.float32), 3, 1)
    callers = str(timed).partition("Critical path by calling line")[2].partition("\n\n")[0]
    assert "void scale(" in callers and "single.scale[1](" in callers and "Muls" not in callers
