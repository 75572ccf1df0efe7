import numpy as np
import pytest
from support.fusible_kernels import SHIFT, modelled, step, tiles
from support.small_kernels import gm

from pyshmem import errors, host
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc, sk
from pyshmem.events.kinds import Fork
from pyshmem.events.observer import listener
from pyshmem.session import this_session


def fuse(*launches, **options):
    """Each launch is (kind, blocks), and perhaps its mask and its schedmode."""
    values = tiles(0)
    with sk.scope("chain", **options) as fused:
        for kind, blocks, mask, mode in ((*launch, 0, 0)[:4] for launch in launches):
            source, values = values, tiles()
            sk.schedmode(mode)(sk.bind(step(kind), mask))[blocks](values, source, SHIFT)
    return fused


def shapes(fused):
    return [(group.kernel_type.name, group.blocks) for group in fused.groups]


@pytest.fixture
def stream():
    stream = host.aclrtCreateStream()
    yield stream
    host.aclrtDestroyStream(stream)


@pytest.fixture(params=["default", "created"])
def any_stream(request, stream):
    return None if request.param == "default" else stream


@pytest.fixture
def launched():
    names = []

    def hear(event):
        if isinstance(event, Fork):
            names.append(event.launch.name)

    with this_session().observing(listener(hear)):
        yield names


@sk.bind
@asc.jit
def append_digit(number, digit):
    gm(number).set_value(0, gm(number).get_value(0) * 10 + digit)


unbound_append = asc.jit(append_digit.fn)


@pytest.mark.parametrize(
    ("launches", "shape"),
    [
        ([("vector", 3), ("vector", 48)], ("AIV_ONLY", 48)),
        ([("cube", 5), ("cube", 2)], ("AIC_ONLY", 5)),
        ([("cube", 4), ("vector", 4)], ("MIX_AIC_1_1", 4)),
        ([("cube", 2), ("vector", 7)], ("MIX_AIC_1_2", 4)),
        ([("mix11", 5), ("vector", 6)], ("MIX_AIC_1_2", 5)),
        ([("mix12", 1), ("cube", 3)], ("MIX_AIC_1_2", 3)),
        ([("cube", 2), ("vector", 7, 0, 1)], ("MIX_AIC_1_1", 7)),
        ([("cube", 4), ("vector", 8, 0, 1)], ("MIX_AIC_1_2", 4)),
    ],
)
def test_the_fused_launch_is_as_wide_as_its_widest_kernels(launches, shape):
    assert shapes(fuse(*launches)) == [shape]


@pytest.mark.parametrize(
    ("before", "after", "hand_overs"),
    [
        ("cube", "cube", []),
        ("cube", "vector", ["cube"]),
        ("cube", "mix12", ["cube"]),
        ("vector", "cube", ["vector"]),
        ("vector", "vector", []),
        ("vector", "mix12", ["vector"]),
        ("mix12", "cube", ["vector"]),
        ("mix12", "vector", ["cube"]),
        ("mix12", "mix11", ["cube", "vector"]),
    ],
)
def test_one_kind_of_core_hands_over_only_if_the_next_kernel_uses_the_other(before, after, hand_overs):
    (boundary,) = fuse((before, 2), (after, 2)).groups[0].boundaries
    assert [kind.split()[0] for kind in boundary.hand_overs] == hand_overs


def test_batch_mode_kernels_of_different_widths_cut_the_scope():
    fused = fuse(*(("vector", blocks, 0, 1) for blocks in (4, 4, 8, 8)))
    assert shapes(fused) == [("AIV_ONLY", 4), ("AIV_ONLY", 8)]
    assert "SYNCALL_OP_DROP" in str(fused)
    assert "needs exactly 4 vector cores" in str(fused)


@pytest.mark.parametrize("mask", [8, 16])
def test_bits_8_and_16_lift_the_batch_mode_check(mask):
    assert shapes(fuse(("vector", 4, mask, 1), ("vector", 8))) == [("AIV_ONLY", 8)]


def test_a_kernel_wider_than_the_chip_runs_alone():
    fused = fuse(("cube", 2), ("cube", 25), ("vector", 2))
    assert shapes(fused) == [("AIC_ONLY", 2), ("AIV_ONLY", 2)]
    assert [cut.reason for cut in fused.cuts] == ["EXCEED_CORE_MAX"]


def test_the_plan_shows_groups_barriers_and_cuts():
    assert str(fuse(("mix11", 2, 4), ("vector", 3, 16), ("cube", 30))).splitlines() == [
        "scope 'chain' on the default stream: 3 kernels in 2 launches",
        "SuperKernel chain: mix 1:2 (MIX_AIC_1_2), 2 blocks, on the 910B1",
        "  mix_step: mix 1:1 run as 1:2, 2 blocks, mask 4, no dcci",
        "    barrier of the cube cores, barrier of the vector cores, hand-over from cube cores to vector cores",
        "  vector_step: vector, 3 blocks scaled up to 4, mask 16, then dcci",
        "cut (EXCEED_CORE_MAX): cube_step is cube (AIC_ONLY), 30 blocks, more than the 910B1 runs at once, "
        "so it runs alone",
    ]


def test_a_scope_is_one_launch_and_a_replay_is_one_more(any_stream, launched):
    number = np.zeros(1, np.int32)
    with sk.scope("digits", any_stream) as fused:
        for digit in (1, 2, 3):
            append_digit[1, any_stream](number, digit)
        assert not launched
    fused.replay()
    host.aclrtSynchronizeStream(any_stream)
    assert number[0] == 123123
    assert launched == ["SuperKernel digits"] * 2


def test_an_unbound_kernel_cuts_the_scope_and_keeps_its_place(any_stream, launched):
    number = np.zeros(1, np.int32)
    with sk.scope("digits", any_stream) as fused:
        for digit, kernel in enumerate([append_digit, append_digit, unbound_append, append_digit], 1):
            kernel[1, any_stream](number, digit)
    fused.replay()
    host.aclrtSynchronizeStream(any_stream)
    assert number[0] == 12341234
    assert launched == ["SuperKernel digits", "append_digit", "SuperKernel digits#2"] * 2
    assert "not bound" in str(fused)


def test_a_copy_in_a_scope_keeps_its_place_also_in_a_replay(any_stream):
    number, seen = np.zeros(1, np.int32), np.zeros(1, np.int32)
    with sk.scope("digits", any_stream) as fused:
        append_digit[1, any_stream](number, 1)
        host.aclrtMemcpyAsync(seen, 4, number, 4, host.ACL_MEMCPY_DEFAULT, any_stream)
        append_digit[1, any_stream](number, 2)
    host.aclrtSynchronizeStream(any_stream)
    assert (seen[0], number[0]) == (1, 12)
    fused.replay()
    host.aclrtSynchronizeStream(any_stream)
    assert (seen[0], number[0]) == (121, 1212)
    assert [cut.reason for cut in fused.cuts] == ["DEFAULT_NODE"]


def test_an_event_recorded_in_a_scope_follows_the_kernels_before_it(stream):
    number, event = np.zeros(1, np.int32), host.aclrtCreateEvent()
    with sk.scope("digits", stream) as fused:
        append_digit[1, stream](number, 7)
        host.aclrtRecordEvent(event, stream)
        host.aclrtSynchronizeEvent(event)
        assert number[0] == 7
    fused.replay()
    host.aclrtSynchronizeEvent(event)
    assert number[0] == 77


@pytest.mark.parametrize("wait", [host.aclrtSynchronizeStream, lambda stream: host.aclrtSynchronizeDevice()])
def test_waiting_inside_a_scope_runs_what_it_holds(any_stream, wait):
    number = np.zeros(1, np.int32)
    with sk.scope("digits", any_stream) as fused:
        append_digit[1, any_stream](number, 7)
        wait(any_stream)
        assert number[0] == 7
    assert [cut.reason for cut in fused.cuts] == ["EXTERNAL_DEPEND"]


def test_a_scope_leaves_other_streams_alone(stream):
    number = np.zeros(1, np.int32)
    with pytest.warns(errors.KernelWarning, match="fuses nothing"), sk.scope("idle", stream) as fused:
        append_digit[1](number, 7)
        assert number[0] == 7
    assert not fused.groups


@pytest.mark.parametrize("module", [host, sk])
def test_the_c_names_fuse_and_a_null_name_excludes(module, stream, launched):
    number = np.zeros(1, np.int32)
    assert module.aclskScopeBegin("c", stream) == 0
    append_digit[1, stream](number, 1)
    append_digit[1, stream](number, 2)
    module.aclskScopeBegin(None, stream)
    append_digit[1, stream](number, 3)
    module.aclskScopeEnd(None, stream)
    with pytest.raises(errors.InvalidState, match="scope 'c' is open"):
        module.aclskScopeEnd("other", stream)
    assert module.aclskScopeEnd("c", stream) == module.aclskOptimize(None, None) == 0
    host.aclrtSynchronizeStream(stream)
    assert (number[0], launched) == (123, ["SuperKernel c", "append_digit"])


def test_an_exception_drops_the_held_launches_and_closes_the_scope():
    number = np.zeros(1, np.int32)
    with pytest.raises(KeyError), sk.scope("digits") as fused:
        append_digit[1](number, 1)
        raise KeyError
    append_digit[1](number, 2)
    assert number[0] == 2
    with pytest.raises(errors.InvalidState, match="nothing to replay"):
        fused.replay()


def test_bad_scopes_are_refused():
    with pytest.raises(errors.InvalidArgument, match="255 bytes"):
        sk.scope("é" * 128)
    with pytest.raises(errors.WrongType, match="must be a string"):
        sk.scope(3)
    with sk.scope("outer"), pytest.raises(errors.InvalidState, match="inside scope 'outer'"):
        sk.aclskScopeBegin("inner")
    with pytest.raises(errors.InvalidState, match="no scope is open"):
        sk.aclskScopeEnd("outer")


def test_a_long_scope_on_every_core_gives_numpys_result():
    kinds, values = ["mix12", "vector", "cube", "mix11"] * 5, [tiles(1)]
    expected = values[0]
    with sk.scope("long", debug_sync_all=True) as fused:
        for kind in kinds:
            values.append(tiles())
            sk.bind(step(kind))[24](values[-1], values[-2], SHIFT)
            expected = modelled(kind, expected)
    assert fused.groups[0].kernel_type is KernelType.MIX_AIC_1_2
    assert np.array_equal(values[-1], expected)


def test_the_example_fuses_three_kernels_and_gains_time(mpirun):
    run = mpirun(2, "-m", "pyshmem.examples.superkernel", env={"PYSHMEM_CHECK": "1", "PYSHMEM_STRICT": "1"})
    lines = run.stdout.splitlines()
    assert (run.returncode, run.stderr, lines[-1]) == (0, "", "[SUCCESS] Result Correct!")
    assert "3 kernels in 1 launch" in lines[0]
    unfused, fused = (float(line.split()[3]) for line in lines if line.startswith("Modelled"))
    assert fused < unfused


def test_a_scope_that_sees_only_launches_on_other_streams_warns(settings, stream):
    kernel = sk.bind(asc.jit(lambda: None))
    with pytest.warns(errors.KernelWarning, match="fuses nothing.*on the default stream"), sk.scope("idle", stream):
        kernel[1]()
    with sk.scope("busy", stream) as fused:
        kernel[1]()
        kernel[2, stream]()
    assert shapes(fused) == [("AIV_ONLY", 2)]


@pytest.mark.parametrize("option", ["verify", "early_start", "debug_sync_all"])
def test_a_scopes_options_are_true_or_false(option):
    with pytest.raises(errors.WrongType, match=f"{option} must be True or False"):
        sk.scope("test", **{option: "no"})
