"""Programs that import `pypto_pro`, and the list of ACLSHMEM's SIMT calls."""

from pyshmem.device import simt

PROGRAM = """
    from __future__ import annotations

    import numpy as np
    import pypto
    import pypto_pro.language as pl
    import pyshmem
    from pypto_pro.language import Vf, simt, system
    from pypto_pro.language.parser.diagnostics._exceptions import ParserSyntaxError
    from pypto_pro.language.simt import thread_idx
    from pypto_pro.runtime.platform import get_platform_info
    from pypto_pro.runtime.tilingkey import TilingKeyField

    def make(length):
        @pl.jit(mode="simt", max_threads=length)
        def number(out: pl.Tensor[[length], pl.DT_INT32]):
            out[thread_idx().x] = simt.linear_thread_idx()

        return number

    @pypto.options(pass_options={})
    def main():
        out = np.zeros(4, np.int32)
        make(4)[1, 4](out)
        print(out.tolist(), pl is pyshmem.device.pypto, get_platform_info().vector_core_num)
        try:
            make(4)[1, 8]
        except ParserSyntaxError:
            pypto.frontend

    main()
"""


def test_a_program_runs_under_the_vendors_names(mpirun):
    done = mpirun(None, "-m", "pyshmem.compat", mpirun.write(PROGRAM))
    assert done.stdout == "[0, 1, 2, 3] True 64\n" and "pypto.frontend is not modelled" in done.stderr, done.stderr


def test_the_simt_namespace_has_every_form():
    transfers = (12 + 5 + 1) * 2 * 2 + 2  # typed, sized and mem; put and get; blocking or not; the two mte calls
    assert len(set(simt.__all__)) == 3 * transfers + 2 * 12 + 3
