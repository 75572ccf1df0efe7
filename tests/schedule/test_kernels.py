"""Kernels under a hostile schedule."""

import numpy as np
import pytest
from support.small_kernels import gm, run, ub

import pyshmem
from pyshmem import device
from pyshmem.device import asc
from pyshmem.session import renew_pe

pytestmark = pytest.mark.filterwarnings("ignore:.*has no UDMA")
Event, Pipe = asc.HardEvent, asc.PipeID


@pytest.fixture(autouse=True)
def unchecked(monkeypatch):
    monkeypatch.setenv("PYSHMEM_CHECK", "0")
    yield
    renew_pe()


def outcomes(program, seeds=range(10)):
    found = []
    for seed in seeds:
        renew_pe()
        pyshmem.init(seed=seed)
        found.append(program())
    return found


def order_of_cores():
    order = []
    run(lambda: order.append(int(asc.get_block_idx())), blocks=8)
    return tuple(order)


def test_each_seed_has_its_own_order_of_cores_and_replays_it():
    orders = outcomes(order_of_cores)
    assert len(set(orders)) == 10
    assert {tuple(sorted(order)) for order in orders} == {tuple(range(8))}
    assert outcomes(order_of_cores) == orders


def test_the_variable_seeds_a_program_that_has_no_world(monkeypatch):
    monkeypatch.setenv("PYSHMEM_SEED", "3")
    renew_pe()
    assert [order_of_cores()] == outcomes(order_of_cores, [3])


def test_cores_that_share_a_counter_lose_updates():
    def increment(address):
        counter = gm(address)
        counter.set_value(0, counter.get_value(0) + 1)

    def program():
        run(increment, total := np.zeros(1, np.int32), blocks=8)
        return total[0]

    assert len(set(outcomes(program))) > 1


def flag(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


PUTS = {
    "MTE": lambda dst, src: device.aclshmem_int32_put_nbi(dst, src, 8, 0),
    "SDMA": lambda dst, src: device.aclshmemx_sdma_put_nbi(dst, src, ub(asc.int32, 64), 8, 0, 0),
    "ROCE": lambda dst, src: device.aclshmemx_roce_put_nbi(dst, src, ub(asc.int32, 64), 8, 0),
    "UDMA": lambda dst, src: device.aclshmemx_udma_put_nbi(dst, src, ub(asc.int32, 64), 8, 0),
}
AFTERWARDS = {  # and the engines that each completes
    "nothing": (bool, ""),
    "quiet": (device.aclshmem_quiet, "MTE"),
    "MTE3 flag": (lambda: flag(Event.MTE3_S), "MTE"),
    "other flag": (lambda: flag(Event.V_S), ""),
    "pipe barrier": (lambda: asc.pipe_barrier(Pipe.PIPE_ALL), "MTE"),
    "SDMA quiet": (lambda: device.aclshmemx_sdma_quiet(ub(asc.int32, 64), 0), "SDMA"),
    "RoCE quiet": (lambda: device.aclshmemx_roce_quiet(0), "ROCE"),
    "UDMA quiet": (lambda: device.aclshmemx_udma_quiet(0), "UDMA"),
    "sync": (device.aclshmem_sync_all, ""),
    "barrier": (device.aclshmem_barrier_all, "MTE SDMA ROCE UDMA"),
}


@pytest.mark.parametrize("engine", PUTS)
@pytest.mark.parametrize("name", AFTERWARDS)
def test_a_put_lands_when_its_engine_is_completed_or_the_kernel_ends(engine, name):
    afterwards, completed = AFTERWARDS[name]

    def program():
        target, source, seen = pyshmem.zeros(8, np.int32), pyshmem.full(8, 7, np.int32), []

        def body():
            PUTS[engine](target, source)
            afterwards()
            seen.append(target[0])

        run(body)
        return seen[0], target[0]

    assert outcomes(program, [1]) == [(7 if engine in completed else 0, 7)]


def test_a_queue_completes_a_get_into_its_buffer():
    def body(source, result):
        pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        pipe.init_buffer(queue, 1, 32)
        tensor = queue.alloc_tensor(asc.int32)
        device.aclshmem_int32_get_nbi(tensor, source, 8, 0)
        queue.enque(tensor)
        tensor = queue.deque(asc.int32)
        asc.data_copy(gm(result), tensor, 8)
        queue.free_tensor(tensor)

    def program():
        run(body, pyshmem.full(8, 7, np.int32), result := np.zeros(8, np.int32))
        return result.tolist()

    assert outcomes(program, [1]) == [[7] * 8]


@pytest.mark.parametrize(("between", "answers"), [(device.aclshmem_quiet, {7}), (bool, {0, 7})])
def test_a_signal_overtakes_a_put_unless_a_quiet_comes_between(between, answers):
    def program():
        data, source, signal = (pyshmem.full(8, value, np.int32) for value in (0, 7, 0))
        seen = []

        def body():
            if asc.get_block_idx() == 0:
                device.aclshmem_int32_put_nbi(data, source, 8, 0)
                between()
                device.aclshmemx_signal_op(signal, 1, 0, 0)
            else:
                device.aclshmem_signal_wait_until(signal, 0, 1)
                seen.append(data[0])

        run(body, blocks=2)
        return seen[0]

    assert set(outcomes(program, range(30))) == answers


@pytest.mark.parametrize(("between", "answers"), [(lambda: flag(Event.MTE3_S), {7}), (bool, {0, 7})])
def test_a_copied_flag_overtakes_data_whose_tensor_was_only_freed(between, answers):
    def body(data, ready, seen):
        status = ub(asc.int32, 8, 32 << 10)
        if asc.get_block_idx():
            while True:
                asc.data_copy(status, gm(ready), 8)
                if status.get_value(0):
                    gm(seen).set_value(0, gm(data).get_value(0))
                    return
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(queue, 1, 64)
        asc.duplicate(status, 1, 8)
        asc.duplicate(tensor := queue.alloc_tensor(asc.int32), 7, 16)
        queue.enque(tensor)
        asc.data_copy(gm(data), tensor := queue.deque(asc.int32), 16)
        queue.free_tensor(tensor)
        between()
        asc.data_copy(gm(ready), status, 8)
        asc.pipe_barrier(Pipe.PIPE_ALL)

    def program():
        run(body, pyshmem.zeros(16, np.int32), pyshmem.zeros(8, np.int32), seen := np.zeros(1, np.int32), blocks=2)
        return seen[0]

    assert set(outcomes(program, range(20, 42))) == answers


def test_a_failed_kernel_leaves_nothing_in_flight():
    def program():
        target, source = pyshmem.zeros(8, np.int32), pyshmem.full(8, 7, np.int32)

        def body():
            device.aclshmem_int32_put_nbi(target, source, 8, 0)
            raise KeyError

        with pytest.raises(KeyError):
            run(body)
        run(device.aclshmem_barrier_all)
        return target[0]

    assert outcomes(program, [1]) == [0]


def first_sight_of_a_long_write():
    """The blocks of a write of 8, as another core sees them when the first has landed."""
    inbox, seen = pyshmem.zeros(64, np.int32), np.zeros(64, np.int32)

    def kernel(inbox, seen):
        tile = ub(asc.int32, 64)
        if asc.get_block_idx():
            asc.duplicate(tile, 1, 64)
            asc.data_copy(gm(inbox), tile, 64)
            return
        asc.duplicate(tile, 0, 64)
        while not any(tile.get_value(at) for at in range(0, 64, 8)):
            asc.data_copy(tile, gm(inbox), 64)
        asc.data_copy(gm(seen), tile, 64)

    run(kernel, inbox, seen, blocks=2, insert_sync=True)
    assert inbox.all()
    return seen.reshape(8, 8)


def test_the_units_of_a_write_land_whole_and_in_any_order():
    sights = outcomes(first_sight_of_a_long_write, range(40))
    assert all((sight == sight[:, :1]).all() for sight in sights)
    assert {-1, 1} <= {step for sight in sights for step in np.diff(sight[:, 0])}  # an earlier unit leads, or a later
