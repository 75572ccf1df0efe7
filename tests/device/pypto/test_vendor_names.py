"""Programs that import `pypto_pro`, and the list of ACLSHMEM's SIMT calls."""

import numpy as np
import pytest
from support.hardware import breaks
from support.tiles import Space, tile

from pyshmem.base.settings import read_settings
from pyshmem.compat.pypto_pro.parser import diagnostics
from pyshmem.device import pypto as pl
from pyshmem.device import simt
from pyshmem.errors import HardwareError, KernelError
from pyshmem.session import this_pe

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


def test_a_call_that_python_rejects_raises_the_compilers_error_at_its_line():
    def save(out, values):
        pl.store(out, values, [0, 0], colour=3)

    @pl.jit
    def kernel(out):
        save(out, tile((1, 8), pl.DT_FP32, 0))

    place = rf"on PE 0, vector core 0, at .*test_vendor_names.py:{save.__code__.co_firstlineno + 1}$"
    with pytest.raises(diagnostics.ParserSyntaxError, match=rf"store.*'colour'\n  {place}") as caught:
        kernel(np.zeros((1, 8), np.float32))
    assert isinstance(caught.value, TypeError)


def test_a_name_that_is_not_defined_raises_the_compilers_error():
    @pl.jit
    def kernel(out):
        out[0] = missing  # noqa: F821

    with pytest.raises(diagnostics.UndefinedVariableError, match="missing"):
        kernel(np.zeros(1, np.int32))


def test_what_the_compiler_refuses_raises_its_error_when_strict(monkeypatch):
    @pl.jit
    def square(out):
        out[0] = out[0] ** 2

    with breaks("pypto-refused"):
        square(out := np.array([3], np.int32))
    monkeypatch.setattr(this_pe(), "_settings", read_settings({"strict": True}))
    for kind in HardwareError, diagnostics.ParserSyntaxError, diagnostics.ParserTypeError:
        with pytest.raises(kind, match="pypto-refused"):
            square(out)
    assert out[0] == 9


def test_a_move_to_a_vector_core_that_is_not_there_gives_the_fix_in_pyptos_terms():
    @pl.jit
    def kernel():
        with pl.section_cube():
            pl.move(tile((16, 16), pl.DT_FP32, 0), tile((16, 16), pl.DT_FP32, 1, Space.Acc))

    with pytest.raises(KernelError, match="both a cube section and a vector section"):
        kernel()
