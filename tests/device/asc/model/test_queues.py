import numpy as np
import pytest
from support.small_kernels import flag_of, gm, noise, run

from pyshmem.device import asc
from pyshmem.errors import (
    InvalidArgument,
    InvalidState,
    KernelError,
    KernelWarning,
    Misaligned,
    OutOfBounds,
    OutOfMemory,
    WrongType,
)
from pyshmem.events.kinds import Acquire, Allocate, Drain, End, Release
from pyshmem.examples.vector_add import vector_add
from pyshmem.machine.flags import event_name

POS, EVENT = asc.TPosition, asc.HardEvent


def queue(pipe, position=POS.VECIN, depth=1, num=1, nbytes=64):
    made = asc.TQue(position, depth)
    pipe.init_buffer(made, num, nbytes)
    return made


def buffer(pipe, nbytes, position=POS.VECCALC):
    made = asc.TBuf(position)
    pipe.init_buffer(made, nbytes)
    return made


def cycle(que):
    que.enque(que.alloc_tensor(asc.float32))
    que.free_tensor(que.deque(asc.float32))


def flags(events):
    verbs = {Release: "set", Acquire: "wait"}
    found = [(verbs[type(event)], *flag_of(event)) for event in events if type(event) in verbs]
    return [f"{verb} {event_name(pipes)} {event_id}" for verb, pipes, event_id in found]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int16])
@pytest.mark.parametrize(("length", "cores", "tile"), [(1, 8, 64), (1003, 3, 50), (4096, 8, 128)])
def test_the_vector_add_example_matches_numpy_with_any_tail(dtype, length, cores, tile):
    x, y = noise(dtype, length, 0), noise(dtype, length, 1)
    assert np.array_equal(vector_add(x, y, cores, tile), x + y)


def test_the_vector_add_example_runs_as_a_program(mpirun):
    done = mpirun(None, "-m", "pyshmem.examples.vector_add", "--length", 999, env={"PYSHMEM_STRICT": "1"})
    assert (done.returncode, done.stderr) == (0, "") and "every sum matches NumPy" in done.stdout


@pytest.mark.parametrize(
    ("ends", "forward", "backward"),
    [
        ("VECIN", "MTE2_V", "V_MTE2"),
        ("VECOUT", "V_MTE3", "MTE3_V"),
        ("VECCALC", "MTE2_MTE3", "MTE3_MTE2"),
        ("VECIN VECOUT", "MTE2_MTE3", "MTE3_MTE2"),
        ("B1", "MTE2_MTE1", "MTE1_MTE2"),
        ("A2", "MTE1_M", "M_MTE1"),
        ("C2", "MTE1_M", "M_MTE1"),
        ("CO1", "M_FIX", "FIX_M"),
    ],
)
def test_a_queue_is_only_the_flags_of_its_position(events, ends, forward, backward):
    positions = [POS[name] for name in ends.split()]

    def kernel():
        que = (asc.TQue if len(positions) == 1 else asc.TQueBind)(*positions, 1)
        asc.TPipe().init_buffer(que, 1, 64)
        cycle(que)

    run(kernel, kernel_type=asc.KernelType.AIV_ONLY if "VEC" in ends else asc.KernelType.AIC_ONLY)
    back = f"{backward} {3 if backward == 'M_MTE1' else 0}"  # a cube core's TPipe holds ids 0 to 2
    assert flags(events) == [f"set {forward} 0", f"wait {forward} 0", f"set {back}", f"wait {back}"]
    assert list(map(type, events))[-3:-1] == [Drain, End]


def test_double_buffering_takes_buffers_in_turn_and_waits_for_each_ones_own_flag(events):
    addresses = []

    def kernel():
        que = queue(asc.TPipe(), num=2, nbytes=33)
        for _ in range(3):
            tensor = que.alloc_tensor(asc.uint8)
            addresses.append((tensor.get_phy_addr(), tensor.get_size()))
            que.free_tensor(tensor)

    run(kernel)
    assert addresses == [(0, 64), (64, 64), (0, 64)]
    steps = [("set", 0), ("set", 1), ("wait", 0), ("set", 0), ("wait", 0), ("wait", 1)]
    assert flags(events) == [f"{step} V_MTE2 {event_id}" for step, event_id in steps]
    assert list(map(type, events)).count(Allocate) == 3


def test_a_queue_is_first_in_first_out_and_keeps_contents_and_tags():
    def kernel():
        que = queue(asc.TPipe(), depth=2, num=3)
        assert (que.has_tensor_in_que(), que.vacant_in_que()) == (False, True)
        for value in (5, 6):
            tensor = que.alloc_tensor(dtype=asc.int32)
            tensor.set_value(1, value)
            tensor.set_user_tag(value * 10)
            que.enque(tensor=tensor)
        assert (que.get_tensor_count_in_que(), que.vacant_in_que(), que.has_idle_buffer()) == (2, False, True)
        tensors = [que.deque(asc.int32), que.deque(dtype=asc.uint32)]
        assert [(t.get_value(1), t.get_user_tag(), t.get_position()) for t in tensors] == [(5, 50, 9), (6, 60, 9)]

    run(kernel)


def test_depth_zero_works_in_place_and_user_positions_choose_the_events(events):
    def kernel():
        que, tensor = asc.TQueBind(POS.VECIN, POS.VECOUT), asc.LocalTensor(asc.half)
        asc.TPipe().init_buffer(que=que, num=1, len=64)
        assert que.alloc_tensor(tensor) is None and tensor.get_size() == 32
        for src, dst in [(POS.GM, POS.VECIN), (POS.VECOUT, POS.GM)]:
            que.enque(tensor, src, dst)
            que.deque(tensor=tensor)

    run(kernel)
    # By init_buffer and alloc_tensor. Observers know an id that a buffer keeps by that id plus 8.
    assert flags(events)[:2] == ["set MTE3_MTE2 8", "wait MTE3_MTE2 8"]
    assert flags(events)[2:] == ["set MTE2_V 0", "wait MTE2_V 0", "set V_MTE3 0", "wait V_MTE3 0"]


def twice(call, que):
    tensor = que.alloc_tensor(asc.half)
    getattr(que, call)(tensor)
    getattr(que, call)(tensor)


def pool(pipe, nbytes, buffers=4):
    made = asc.TBufPool(POS.VECCALC, buffers)
    pipe.init_buf_pool(made, nbytes)
    return made


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda p, q: [q.alloc_tensor(asc.half) for _ in range(3)], KernelError, "no free buffer among the 2"),
        (lambda p, q: [q.enque(q.alloc_tensor(asc.half)) for _ in range(2)], KernelError, "full, at depth 1"),
        (lambda p, q: q.deque(asc.half), KernelError, "empty"),
        (lambda p, q: twice("free_tensor", q), KernelError, "freed already"),
        (lambda p, q: twice("enque", q), KernelError, "still enqueued"),
        (lambda p, q: q.enque(q.alloc_tensor(asc.half)), KernelError, "never dequeued"),
        (lambda p, q: q.enque(queue(p).alloc_tensor(asc.half)), KernelError, "not a buffer of this queue"),
        (lambda p, q: q.enque(None), WrongType, "takes a LocalTensor"),
        (lambda p, q: q.alloc_tensor(), WrongType, r"(?s)needs a dtype.*que.alloc_tensor\(asc.float16\)"),
        (lambda p, q: q.deque(), WrongType, "deque needs a dtype"),
        (lambda p, q: buffer(p, 32).alloc_tensor(), WrongType, "alloc_tensor needs a dtype"),
        (lambda p, q: q.alloc_tensor("tile"), WrongType, "not a dtype"),
        (lambda p, q: [cycle(queue(p)) for _ in range(9)], KernelError, "all 8 event ids of V_MTE2"),
        (lambda p, q: asc.TQue(POS.VECIN, 1).alloc_tensor(asc.half), KernelError, "init_buffer"),
        (lambda p, q: asc.TBuf(POS.VECIN).get(asc.half), KernelError, "init_buffer"),
        (lambda p, q: asc.TQue(POS.GM, 1), InvalidArgument, "not a position in local memory"),
        (lambda p, q: asc.TQue(EVENT.V_S, 1), InvalidArgument, "member of asc.TPosition"),
        (lambda p, q: asc.TQueBind(POS.A2, POS.VECIN, 1), InvalidArgument, "no queue leads from A2 to VECIN"),
        (lambda p, q: p.init_buffer(q, 64), WrongType, "number of buffers"),
        (lambda p, q: [buffer(p, 32) for _ in range(63)], KernelError, "at most 64 buffers"),
        (lambda p, q: buffer(p, 64).get(asc.float32, 17), OutOfBounds, "4 more"),
        (lambda p, q: buffer(p, 64).get_with_offset(1, 4, asc.float32), Misaligned, "32-byte"),
        (lambda p, q: asc.TPipe(), InvalidState, "one TPipe"),
        (lambda p, q: (p.destroy(), buffer(p, 32)), InvalidState, "destroyed"),
        (lambda p, q: p.release_event_id(p.fetch_event_id()), KernelError, "has not given it out"),
        (lambda p, q: buffer(asc.TBufPool(POS.VECIN), 32), KernelError, "init_buf_pool"),
        (lambda p, q: buffer(pool(p, 64), 96), OutOfMemory, "96 bytes do not fit in VECCALC TBufPool"),
        (lambda p, q: queue(pool(p, 640), num=5), KernelError, "at most 4 buffers"),
        (lambda p, q: buffer(pool(p, 64), 32, POS.A1), InvalidArgument, "no memory for position A1"),
        (lambda p, q: p.init_buf_pool(asc.TBufPool(POS.VECIN), 96, pool(p, 64)), OutOfMemory, "do not fit"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    def kernel():
        pipe = asc.TPipe()
        misuse(pipe, queue(pipe, num=2))

    with pytest.raises(error, match=words):
        run(kernel)


def three_tiles_and_scratch():
    pipe, tiles, scratch = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TBuf(POS.VECCALC)
    pipe.init_buffer(tiles, 3, 128 * 128 * 4)
    pipe.init_buffer(scratch, 1024)


def test_overflowing_ub_fails_at_that_allocation_and_lists_the_live_buffers():
    with pytest.raises(OutOfMemory, match="192 KiB") as caught:
        run(three_tiles_and_scratch)
    line = three_tiles_and_scratch.__code__.co_firstlineno
    assert str(caught.value).count(f"test_queues.py:{line + 2})") == 3
    assert caught.value.where.endswith(f"test_queues.py:{line + 3}")


def test_a_950s_ub_has_room_for_them(on_950):
    run(three_tiles_and_scratch)


def test_queues_and_the_kernel_share_one_pool_of_event_ids():
    def kernel():
        pipe = asc.TPipe()
        que = queue(pipe)
        cycle(que)
        assert asc.get_tpipe_ptr() is pipe
        assert [pipe.fetch_event_id(EVENT.V_MTE2), pipe.alloc_event_id(EVENT.V_MTE2)] == [1, 1]
        assert pipe.fetch_event_id(EVENT.V_MTE2) == 2
        que.free_all_event()
        assert pipe.alloc_event_id(EVENT.V_MTE2) == 0
        pipe.release_event_id(1, EVENT.V_MTE2)
        assert pipe.fetch_event_id(EVENT.V_MTE2) == 1

    run(kernel)


def test_a_literal_id_that_a_queue_has_raised_draws_a_warning():
    def kernel():
        cycle(queue(asc.TPipe()))
        asc.set_flag(EVENT.V_MTE2, 0)
        asc.wait_flag(EVENT.V_MTE2, 0)

    with pytest.warns(KernelWarning, match="V_MTE2, 0 is set by both a queue and set_flag"):
        run(kernel)


def test_reset_and_shared_pools_use_the_same_bytes_again():
    def kernel():
        pipe = asc.TPipe()
        buffer(pipe, 1000)
        first, second, inner = pool(pipe, 256), asc.TBufPool(POS.VECIN), asc.TBufPool(POS.VECOUT)
        pipe.init_buf_pool(second, 128, first)
        assert [buffer(each, 64).get(asc.half).get_phy_addr() for each in (first, second, pipe)] == [1024, 1024, 1280]
        first.init_buf_pool(inner, 64)
        cycle(queue(inner))
        assert pipe.fetch_event_id(EVENT.V_MTE2) == 1
        first.reset()
        assert pipe.fetch_event_id(EVENT.V_MTE2) == 0
        assert buffer(first, 256).get_with_offset(8, 32, asc.half).get_phy_addr() == 1056
        pipe.reset()
        assert buffer(pipe, 32).get(asc.half).get_phy_addr() == 0
        pipe.destroy()
        assert buffer(asc.TPipe(), 32).get(asc.half, 3).get_size() == 3

    run(kernel)


def unbranched(source, total):
    que = asc.TQueBind(POS.VECIN, POS.VECOUT, 1)
    asc.TPipe().init_buffer(que, 1, 32)
    local = que.alloc_tensor(asc.float32)
    asc.data_copy(local, gm(source), 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.add(local, local, local, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(gm(total), local, 8)
    asc.data_copy_pad(gm(total), local, asc.DataCopyExtParams(1, 32))
    asc.set_atomic_none()
    if asc.ascend_is_aiv():
        asc.set_flag(EVENT.V_MTE3)
    asc.wait_flag(EVENT.V_MTE3)


def test_the_cube_core_of_a_mix_kernel_leaves_out_vector_code():
    total = np.zeros(8, np.float32)
    run(unbranched, np.ones(8, np.float32), total, blocks=3, kernel_type=asc.KernelType.MIX_AIC_1_2)
    assert total.tolist() == [6 * 2 * 2] * 8


def test_code_that_no_core_of_the_kernel_would_run_is_an_error():
    with pytest.raises(KernelError, match=r"data_copy uses UB, which a cube core does not have.*AIC_ONLY"):
        run(unbranched, *np.ones((2, 8), np.float32), kernel_type=asc.KernelType.AIC_ONLY)
