"""Compat patches a process for good, so each test starts its own."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from pyshmem import compat

KERNEL = """
import asc
import asc.lib.runtime as rt
import asc.runtime.config as config
from asc.language.core.dtype import KnownTypes
from asc.language.core.struct import Field, Struct

class Step(Struct):
    size = Field(dtype=KnownTypes.int32, default=7)

@asc.jit
def bump(x: asc.GlobalAddress, step: Step):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(x)
    tensor.set_value(0, tensor.get_value(0) + step.size.ceildiv(2))
"""


def test_nothing_is_patched_without_the_flag():
    assert not compat.is_enabled()
    assert [find_spec(name) for name in ("asc", "shmem", "torch_npu")] == [None] * 3


def test_the_pytest_flag_reaches_conftests_tests_and_ranks_and_loads_no_torch(mpirun):
    mpirun.write("import asc", "conftest.py")
    tests = """
import sys, numpy as np, pytest, pyshmem

def test_here():
    from pyshmem.device import asc as ours
    assert asc is ours and "torch" not in sys.modules
    with pytest.raises(ModuleNotFoundError, match="asc.nowhere"):
        __import__("asc.nowhere")

@pytest.mark.pes(2)
def test_on_ranks():
    config.set_platform(config.Backend.NPU)
    x = np.full(1, pyshmem.my_pe(), np.int32)
    bump[1, rt.current_stream()](x, Step())
    assert x[0] == pyshmem.my_pe() + 4
"""
    result = mpirun(None, "-m", "pytest", "-q", "--pyshmem-compat", mpirun.write(KERNEL + tests, "test_vendor.py"))
    assert "2 passed" in result.stdout, result.stdout + result.stderr


def test_run_with_compat_starts_an_unchanged_file_as_python_would(mpirun):
    (mpirun.folder / "deep").mkdir()
    mpirun.write(KERNEL, "deep/kernels.py")
    program = """
    import sys, numpy as np, shmem
    from kernels import Step, bump
    x = np.zeros(1, np.int32)
    bump[1](x, Step())
    print(__name__, sys.argv, x, callable(shmem.aclshmem_malloc))
    """
    result = mpirun(
        None, "-m", "pyshmem", "run", "-n", 1, "--compat", mpirun.write(program, "deep/main.py"), "-r", "NPU"
    )
    assert result.stdout == "__main__ ['deep/main.py', '-r', 'NPU'] [4] True\n", result.stderr


def test_launch_carries_compat_and_a_mended_kernel_to_its_ranks(mpirun):
    program = """
import asc, numpy as np, pyshmem
class Tiles:
    def iterate(self): return 1, 2
@asc.jit
def kernel(seen: asc.ConstExpr, n):
    with Tiles().iterate() as count:
        seen.append(n // 2 * count)
def on_rank():
    import asc.lib.runtime as rt
    kernel[1, rt.current_stream()](seen := [], -7 - 2 * pyshmem.my_pe())
    return seen
print(pyshmem.launch(on_rank, 2))"""
    result = mpirun(None, "-m", "pyshmem.compat", "-c", program)
    assert result.stdout == "[[-3, -6], [-4, -8]]\n", result.stderr


def test_a_host_array_in_any_order_reaches_the_kernel_row_by_row(mpirun):
    program = """
import numpy as np
from pyshmem import host

@asc.jit
def second(out, source):
    target, values = asc.GlobalTensor(), asc.GlobalTensor()
    target.set_global_buffer(out)
    values.set_global_buffer(source)
    target.set_value(1, values.get_value(1))

table = np.arange(6).reshape(2, 3)
for stream, source in (None, table.T), (host.aclrtCreateStream(), np.broadcast_to(table[1, 2], 4)):
    out = np.zeros(4, int)
    second[1, stream](out[::2], source=source)
    print(out)
"""
    result = mpirun(None, "-m", "pyshmem.compat", mpirun.write(KERNEL + program))
    assert result.stdout == "[0 0 3 0]\n[0 0 5 0]\n", result.stderr


@pytest.mark.skipif(find_spec("torch") is None, reason="torch is optional")
def test_torchs_npu_device_is_the_cpu_and_moves_copy(mpirun):
    program = """
import torch, torch_npu
from pyshmem.errors import NotModelled

torch.npu.set_device("npu:1")
assert torch.npu.is_available() and torch.npu.current_device() == 1
assert torch.npu.get_device_name() == "Ascend910B1"

original = torch.zeros(1, dtype=torch.int32)
device = torch.device("npu", 1)
for moved in original.npu(), original.to("npu:1"), original.to(device=device), torch.zeros_like(original, device="npu"):
    before = moved.cpu()
    bump[1, torch.npu.current_stream()](moved.npu(), Step())
    torch.npu.synchronize()
    assert (original.item(), before.item(), moved.item()) == (0, 0, 4)
    assert (moved + 1).is_npu and not before.is_npu
torch.testing.assert_close(torch.nn.Identity().npu()(torch.ones(2, device=device)).cpu(), torch.ones(2))
table = torch.zeros(2, 3, dtype=torch.int32)
bump[1](table[:, 1], Step())
assert table.tolist() == [[0, 4, 0], [0, 0, 0]]
before, kept = torch.npu.memory_reserved(), torch.ones(100, device="npu")
assert torch.npu.is_initialized() and torch.npu.memory_reserved() - before == 400 and torch.npu.get_soc_version() == 220
words = torch_npu.npu_trans_quant_param(torch.tensor([-1.0001, 2.0]), torch.tensor([-1.0, 300.0]))
assert words.tolist() == [1 << 46 | 0x1FF << 37 | 0xBF800000, 1 << 46 | 255 << 37 | 0x40000000]
try:
    torch_npu.npu_rms_norm
except NotModelled as error:
    print(error)
"""
    page = (Path(__file__).parents[2] / "docs" / "compat.md").read_text()
    example = re.search(r"(?s)test_imports\.py -->\n```python\n(.*?)```", page)[1]
    result = mpirun(None, "-m", "pyshmem.compat", mpirun.write(KERNEL + program + example))
    assert result.returncode == 0, result.stderr
    assert "torch_npu.npu_rms_norm is not modelled" in result.stdout


def test_a_shmem4py_program_runs_unchanged(mpirun):
    program = """
import shmem4py
shmem4py.rc(threads=True)
from shmem4py import shmem
from shmem4py.shmem import ffi

print(shmem.full(2, shmem.n_pes()), shmem4py.rc.threads)
for mistake in lambda: ffi.NULL, lambda: shmem4py.rc(thread=1):
    try:
        mistake()
    except (NotImplementedError, TypeError) as error:
        print(error.args[0])
"""
    lines = mpirun(None, "-m", "pyshmem.compat", "-c", program).stdout.splitlines()
    assert lines == ["[1 1] True", "shmem4py's cffi object NULL is not modelled", "shmem4py.rc has no option 'thread'"]
