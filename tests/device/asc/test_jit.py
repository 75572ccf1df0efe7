import ast
import gc
import pickle
import traceback

import cloudpickle
import numpy as np
import pytest

from pyshmem.device import asc
from pyshmem.device.asc.lib import runtime as rt
from pyshmem.device.asc.runtime import config
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, WrongType
from pyshmem.machine.core import running_core


class Tiles:
    def iterate(self):
        return iter([0, 1, 2])

    def register_matmul(self):
        pass


@asc.jit
def store(out, value):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out)
    tensor.set_value(0, value)


def launch_of(kernel_body, *args, **options):
    launches = []

    @asc.jit
    def kernel(body: asc.ConstExpr):
        launches.append(running_core().launch)

    kernel[1](kernel_body, *args, **options)
    return launches[0]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(1, "int32"), (1.5, "float32"), (True, "int8"), (np.uint64(2**63), "uint64"), (np.float16(2), "float16")],
)
def test_the_value_types_an_argument(value, dtype):
    seen = []
    asc.jit(lambda argument: seen.extend([argument, str(argument.dtype)]))[1](value)
    assert seen == [value, dtype]


def test_arrays_and_buffers_arrive_as_pointers_and_none_as_null():
    seen = []
    asc.jit(lambda *arguments: seen.extend(arguments))[1](np.zeros(2, np.int16), bytearray(3), None)
    assert [seen[0].dtype, seen[1].dtype, seen[2]] == [asc.int16, asc.uint8, None]


@pytest.mark.parametrize(
    ("args", "keywords", "error", "text"),
    [
        ((), {}, WrongType, r"kernel store\(out, value\): missing a required argument: 'value'"),
        ((1, 2), {}, WrongType, "too many"),
        ((1,), {"debgu": True}, WrongType, "unexpected keyword argument 'debgu'"),
        (("one",), {}, WrongType, "argument `value` is a str"),
        (([1],), {}, WrongType, "argument `value` is a list"),
        ((2**31,), {}, InvalidArgument, "`value` is 2147483648.*int32"),
        ((1,), {"kernel_type": "mix"}, InvalidArgument, "must be a KernelType"),
        ((1,), {"auto_sync": "no"}, WrongType, "True or False"),
    ],
)
def test_a_wrong_launch_is_refused_before_it_runs(args, keywords, error, text):
    out = np.zeros(1, np.int32)
    with pytest.raises(error, match=text):
        store[1](out, *args, **keywords)
    assert out[0] == 0


def test_a_constexpr_takes_any_value_of_its_type():
    seen = []

    @asc.jit
    def kernel(anything: asc.ConstExpr, count: asc.ConstExpr[int] = 2**40):
        seen.extend([anything, count])

    kernel[1](["a list"])
    assert seen == [["a list"], 2**40]
    with pytest.raises(WrongType, match=r"`count` is a ConstExpr\[int\]"):
        kernel[1](0, 1.5)


def test_a_kernel_must_not_return_a_value():
    with pytest.raises(KernelError, match="returns a value"):
        asc.jit(lambda: 0)[1]()


def test_the_host_may_call_a_formula_but_not_a_kernel():
    assert asc.jit(lambda a, b: a // b)(-7, 2) == -4
    with pytest.raises(InvalidState, match=r"store\[blocks\]"):
        store(np.zeros(1), 1)


def test_every_option_is_accepted_and_an_unknown_one_is_named():
    options = vars(asc.CompileOptions()) | vars(asc.CodegenOptions())
    assert launch_of(None, **options).kernel_type is asc.KernelType.AIV_ONLY
    with pytest.raises(InvalidArgument, match="no option 'fast'"):
        asc.jit(fast=True)


def test_a_launch_keyword_overrides_the_decorator_and_a_parameter_overrides_both():
    seen = []

    @asc.jit(auto_sync=False, kernel_type=config.KernelType.AIC_ONLY)
    def kernel(debug):
        seen.append((debug, running_core().launch.auto_sync, asc.ascend_is_aic()))

    kernel[1](debug=5)
    kernel[1, rt.current_stream()](6, auto_sync=True, kernel_type=config.KernelType.AIV_ONLY)
    assert seen == [(5, False, True), (6, True, False)]


def test_register_matmul_anywhere_in_the_call_graph_makes_a_mix_kernel():
    class Operator:
        @asc.jit
        def prepare(self):
            Tiles().register_matmul()

    def middle():
        Operator().prepare()

    assert launch_of(asc.jit(lambda: middle())).kernel_type is asc.KernelType.MIX_AIC_1_2
    assert launch_of(middle, matmul_cube_only=True).kernel_type is asc.KernelType.AIC_ONLY
    assert launch_of(store, matmul_cube_only=True).kernel_type is asc.KernelType.AIV_ONLY


def test_local_tensor_auto_switches_on_insert_sync():
    def automatic():
        asc.LocalTensorAuto(asc.float32, 8)

    assert launch_of(automatic).insert_sync
    assert not launch_of(automatic, insert_sync=False).insert_sync
    assert not launch_of(store).insert_sync


def test_with_iterate_is_a_loop_that_keeps_its_closure_and_its_lines():
    total = 0

    @asc.jit
    def kernel(fail):
        nonlocal total
        with Tiles().iterate() as count:
            total += 10**count
            if fail:
                raise ValueError("on this line")
        with Tiles().iterate():
            total += 1000

    kernel[1](False)
    assert total == 3111
    with pytest.raises(ValueError, match="on this line") as caught:
        kernel[1](True)
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise ValueError("on this line")'


def test_methods_are_device_functions_and_kernels():
    class Base:
        def step(self):
            return 1

    @asc.jit
    class Counter(Base):
        def __init__(self):
            self.__total = 0

        def count(self, out):
            with Tiles().iterate():
                self.__total += super().step()
            store(out, self.__total)

    out = np.zeros(1, np.int32)
    asc.jit(lambda out: Counter().count(out))[1](out)
    assert out[0] == 3
    counter = Counter()
    counter.count[1](out)
    counter.count[1](out)
    assert out[0] == 6


def test_a_kernel_with_no_source_has_c_arithmetic():
    names = {"asc": asc, "seen": []}
    exec("@asc.jit\ndef kernel(n):\n    for i in range(n, n + 1):\n        seen.append(i // 2)", names)
    names["kernel"][1](-7)
    assert names["seen"] == [-3]


def test_a_pickled_kernel_needs_no_file(tmp_path):
    file = tmp_path / "gone.py"
    file.write_text(
        "@asc.jit\ndef kernel(out):\n    with Tiles().iterate() as count:\n        store(out, count + count)\n"
    )
    names = {"asc": asc, "store": store, "Tiles": type("Tiles", (), {"iterate": lambda self: [1, 2]})}
    exec(compile(file.read_text(), file, "exec"), names)
    data = cloudpickle.dumps(names["kernel"])
    file.unlink()
    out = np.zeros(1, np.int32)
    pickle.loads(data)[1](out)
    assert out[0] == 4


def test_a_kernel_on_the_command_line_is_mended_too(mpirun):
    program = """
from pyshmem.device import asc
class Tiles:
    def iterate(self): return "ab"
@asc.jit
def kernel():
    with Tiles().iterate() as count:
        print(count)
kernel[1]()"""
    assert mpirun(None, "-c", program, "an argument").stdout == "a\nb\n"


def test_set_platform_chooses_the_chip():
    try:
        config.set_platform(config.Backend.NPU, config.Platform.Ascend910B4_1)
        assert (launch_of(None).chip.cube_cores, rt.current_platform()) == (20, "Ascend910B4-1")
    finally:
        config.set_platform("Model")
    assert rt.get_soc_version() is config.Platform.Ascend910B1
    with pytest.raises(InvalidArgument, match="soc_version is 'Ascend1'"):
        config.set_platform("Model", "Ascend1")


def test_a_first_launch_survives_finalisers_that_parse_source():
    """Formatting a traceback parses source, and a collection may start while the kernel's own is being parsed."""

    def finaliser(phase, info):
        ast.parse("0")

    def kernel(out):
        store(out, 7)

    out, thresholds = np.zeros(1, np.int32), gc.get_threshold()
    gc.callbacks.append(finaliser)
    gc.set_threshold(1, 1 << 30, 1 << 30)
    try:
        asc.jit(kernel)[1](out)
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(finaliser)
    assert out[0] == 7 and gc.isenabled()
