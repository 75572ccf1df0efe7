import numpy as np
import pytest
from support.collectives import Case

import pyshmem as shmem
from pyshmem import device, host, ops
from pyshmem.device import asc, sk
from pyshmem.errors import CollectiveMismatch, DataRace, Deadlock, InvalidArgument, InvalidState, WrongType

pytestmark = pytest.mark.filterwarnings("error")


@sk.bind
@asc.jit
def pass_on(target, source, work, call, waits: asc.ConstExpr = True):
    """From PE 0 to PE 1 alone, so that only the greetings keep PE 0 from running ahead."""
    with ops.Round(work, call) as turn:
        if turn.me == 0:
            device.aclshmem_putmem(turn.staging + 64 * turn.core, source, 8, 1)
            turn.signal(1)
        elif turn.me == 1:
            if waits:
                turn.wait(0)
            device.aclshmem_getmem(target + turn.core, turn.staging + 64 * turn.core, 8, 1)


@asc.jit
def pass_on_without_waiting(target, source, work, call):
    pass_on(target, source, work, call, False)


def launch(workspace, kernel, value, blocks):
    target = np.zeros(blocks, np.int64)
    workspace.launch(kernel, target, np.array([value]), call="passing on", staging=256, blocks=blocks)
    return target


@pytest.mark.pes(3, seed=1)
def test_one_way_calls_on_varying_cores_never_overwrite_unread_staging():
    with ops.Workspace(cores=4) as workspace:
        targets = [launch(workspace, pass_on, value, 1 + value % 4) for value in range(12)]
    if shmem.my_pe() == 1:
        assert [target.tolist() for target in targets] == [[value] * (1 + value % 4) for value in range(12)]


@pytest.mark.pes(2)
def test_a_missing_wait_is_a_race_among_many_correct_rounds():
    with pytest.raises(DataRace, match="aclshmem_getmem reads"), ops.Workspace(cores=2) as workspace:
        for value in range(20):
            launch(workspace, pass_on_without_waiting if value == 11 else pass_on, value, 2)
        shmem.barrier_all()


@pytest.mark.pes(2)
@pytest.mark.parametrize("fused", [False, True])
def test_it_grows_under_queued_and_held_launches(fused):
    stream = host.aclrtCreateStream()
    cases = [Case("allgather", "push", count) for count in (10, 10_000, 10, 50_000, 10)]
    with ops.Workspace(2, stream) as workspace, sk.scope("growing" if fused else None, stream) as scope:
        for case in cases:
            case.run(workspace)
    assert [group.kernels for group in scope.groups] == [["allgather_push"] * 5] * fused
    for case in cases:
        case.check()


@pytest.mark.pes(2)
def test_with_a_stream_a_call_only_queues():
    stream, total = host.aclrtCreateStream(), np.ones(4, np.int32)
    with ops.Workspace(stream=stream) as workspace:
        ops.allreduce(total, total, workspace=workspace)
        for pe in range(2):  # PE 0's call returns before PE 1 has made its own
            if shmem.my_pe() == pe:
                ops.allreduce(total, total, workspace=workspace)
            shmem.barrier_all()
    assert total.tolist() == [4] * 4


@pytest.mark.pes(2, symmetric_size="4M")
def test_closing_gives_all_the_memory_back():
    with ops.Workspace() as workspace:
        for count in (1, 100_000):
            Case("allgather", "pull", count).run(workspace)
    Case("allgather", "pull", 1).run()
    assert shmem.empty(4 << 20, np.uint8).size == 4 << 20
    workspace.close()
    with pytest.raises(InvalidState, match="workspace is closed"):
        Case("allgather", "pull", 1).run(workspace)


@pytest.mark.pes(2)
def test_a_disagreement_on_a_stream_comes_at_its_synchronisation_and_ends_the_workspace():
    stream = host.aclrtCreateStream()
    workspace = ops.Workspace(stream=stream)
    Case("allgather", "ring", 4).run(workspace)
    Case("allgather", "ring", 4 + shmem.my_pe()).run(workspace)
    with pytest.raises(CollectiveMismatch, match=r"PE 1: allgather \(ring\) of 5 float32"):
        host.aclrtSynchronizeStream(stream)
    Case("allgather", "ring", 4).run(workspace)
    with pytest.raises(InvalidState, match="disagreed about an earlier call"):
        host.aclrtSynchronizeStream(stream)


@pytest.mark.pes(2)
def test_in_a_scope_a_pe_that_grows_alone_says_so_in_the_deadlock():
    me, workspace = shmem.my_pe(), ops.Workspace()
    Case("allgather", "pull", 1).run(workspace)
    with pytest.raises(Deadlock) as caught, sk.scope("uneven"):
        Case("allgather", "pull", [1, 100_000][me]).run(workspace)
    assert not me or "grow a workspace for the same call: allgather (pull) of 100000" in caught.value.__notes__[-1]


@pytest.mark.pes(2)
def test_pes_must_agree_on_the_cores():
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: .*on 1 cores.*PE 1: .*on 2 cores"):
        Case("allgather", "push", 1).run(ops.Workspace(1 + shmem.my_pe()))


@pytest.mark.pes(2)
def test_a_pe_that_skips_a_call_leaves_the_other_at_the_kernels_own_wait():
    workspace = ops.Workspace()
    Case("allgather", "ring", 1).run(workspace)
    with pytest.raises(Deadlock, match=r"allgather.py:\d+\n *turn.wait\(left"):
        shmem.barrier_all() if shmem.my_pe() else Case("allgather", "ring", 1).run(workspace)


@pytest.mark.pes(1, chip="910B4")
def test_bad_cores_and_streams_are_refused():
    for cores in (0, 41):
        with pytest.raises(InvalidArgument, match=f"cores must be from 1 to 40, but it is {cores}"):
            ops.Workspace(cores)
    with pytest.raises(WrongType, match="cores must be an integer"):
        ops.Workspace(host.aclrtCreateStream())
    with pytest.raises(InvalidArgument, match="stream"):
        Case("allgather", "push", 1).run(ops.Workspace(stream="fast"))
    with pytest.raises(InvalidArgument, match="3 vector cores, but its workspace only 2"):
        launch(ops.Workspace(2), pass_on, 0, 3)


@pytest.mark.pes(1)
def test_a_launch_needs_a_kernel_and_words():
    with pytest.raises(WrongType, match=r"(?s)launches a kernel, not a function.*@asc.jit"):
        launch(ops.Workspace(), lambda *_: None, 0, 1)
    with pytest.raises(WrongType, match="call must be a string, not 3"):
        ops.Workspace().launch(pass_on, call=3)


@pytest.mark.pes(1)
def test_a_round_refuses_what_would_reach_anothers_flag():
    @asc.jit
    def kernel(mistake, work, call):
        with ops.Round(work, call) as turn:
            mistakes[mistake](turn)

    words, mistakes = zip(
        ("wait for core 0 of PE 1: .* on PEs 0 to 0", lambda turn: turn.wait(1)),
        ("wait for core 2 of PE 0: .* cores 0 to 1", lambda turn: turn.wait(0, core=2)),
        ("step must be from 0 to 4294967295, but it is -1", lambda turn: turn.signal(0, -1)),
        ("but it is 4294967296", lambda turn: turn.wait(0, 1 << 32)),
        ("share 5 items in grains of 0", lambda turn: turn.share(5, 0)),
        strict=True,
    )
    for mistake, expected in enumerate(words):
        with pytest.raises(InvalidArgument, match=expected):
            ops.Workspace(2).launch(kernel, mistake, call="a mistake", blocks=1)


@pytest.mark.pes(2)
@pytest.mark.parametrize("method", ["signal", "wait"])
def test_a_round_without_its_with_says_so(method):
    @asc.jit
    def kernel(work, call):
        turn = ops.Round(work, call)
        getattr(turn, method)(1 - turn.me)

    with pytest.raises(InvalidState, match="put the body under `with Round"), ops.Workspace(cores=1) as workspace:
        workspace.launch(kernel, call="nothing")


@pytest.mark.pes(1)
def test_a_kernel_with_its_blocks_is_told_where_they_go():
    with pytest.raises(WrongType, match="launch has blocks="), ops.Workspace() as workspace:
        workspace.launch(pass_on[4], call="passing on")


@pytest.mark.pes(2)
def test_a_workspace_that_is_never_closed_leaves_no_work_on_the_null_stream():
    shmem.init(strict=True)
    ones, product = np.ones((16, 16), np.float16), np.zeros((32, 16), np.float16)
    ops.allgather_matmul(product, ones, ones, workspace=ops.Workspace(cores=2))
    shmem.finalize()
    assert (product == 16).all()
