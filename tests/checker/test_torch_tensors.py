"""The host's use of torch tensors over symmetric, device and lent memory, each racy and repaired."""

import threading
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np
import pytest
from support.races.corpus.streams import device_words, produce
from support.races.pairs import N, launch, private, words
from support.small_kernels import observed

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import DataRace
from pyshmem.events.kinds import Access

pytestmark = [pytest.mark.skipif(find_spec("torch") is None, reason="torch is optional"), pytest.mark.pes(2, check=1)]
twins = pytest.mark.parametrize("safe", [False, True], ids=["racy", "repaired"])


def tensor_over(array):
    import torch

    return torch.from_numpy(array)


def verdict(safe, match):
    return nullcontext() if safe else pytest.raises(DataRace, match=match)


@twins
def test_an_update_needs_a_barrier_before_a_peers_get(safe):
    gradients = tensor_over(words())
    with verdict(safe, r"torch's i?add writes, at .*test_torch_tensors"):
        gradients += 1
        shmem.barrier_all() if safe else None
        shmem.get(private(), gradients, 1 - shmem.my_pe())
        shmem.check()


ALL = list(range(8))
USES = {
    "t[2:6].view(2, 2).T, t.shape, torch.zeros_like(t), t.new_ones(2), t.detach(), len(t), t.numpy()": ([], []),
    "t[1::3].sum()": ([1, 4, 7], []),
    "t[2].item()": ([2], []),
    "t.tolist()": (ALL, []),
    "t[[1, 5]]": ([1, 5], []),
    "t.view(2, 4).index_select(1, torch.tensor([3]))": ([3, 7], []),
    "torch.cat([t[:1], t[7:]])": ([0, 7], []),
    "torch.add(t[:2], 1, out=t[2:4])": ([0, 1], [2, 3]),
    "t[4:].copy_(t[:4])": ([0, 1, 2, 3], [4, 5, 6, 7]),
    "t[3] = 1": ([], [3]),
    "t[torch.tensor([0, 6])] = 1": ([], [0, 6]),
    "t[torch.arange(8) > 6] = 1": ([], [7]),
    "t.index_add_(0, torch.tensor([2, 2]), torch.ones(2, dtype=t.dtype))": ([], [2]),
    "t.scatter_(0, torch.tensor([5]), 3)": ([], [5]),
    "t.view(torch.bfloat16)[2:4].zero_()": ([], [1]),
    "t.numpy()[6] = 1": ([], [6]),
    "torch.ones(8).add_(1).sum()": ([], []),
}


def test_each_use_counts_for_its_own_elements():
    import torch

    names = {"torch": torch, "t": tensor_over(words(8))}
    for use, expected in USES.items():
        with observed() as events:
            exec(use, names)
        accesses = [event for event in events if isinstance(event, Access)]
        found = [
            sorted({at // 4 for it in accesses for region in getattr(it, side) for at in region.offsets().ravel()})
            for side in ("reads", "writes")
        ]
        assert tuple(found) == expected, use


def by_item(flag):
    while flag[0].item() != 1:
        pass


def by_comparison(flag):
    while flag[0] < 1:
        pass


def by_truth(flag):
    while not flag[0]:
        pass


def by_all(flag):
    while not (flag[:1] == 1).all():
        pass


def by_numpy(flag):
    while flag.numpy()[0] == 0:
        pass


def in_a_thread(flag):
    thread = threading.Thread(target=by_item, args=(flag,))
    thread.start()
    thread.join()


@twins
def test_a_loop_that_polls_a_tensor_is_a_wait(safe):
    for poll in by_item, by_comparison, by_truth, by_all, by_numpy, in_a_thread:
        inbox, flag, peer = tensor_over(words()), words(), 1 - shmem.my_pe()
        with verdict(safe, "torch's sum reads"):
            shmem.put(inbox, private(), peer)
            shmem.fence() if safe else None
            shmem.atomic_set(flag[:1], 1, peer)
            poll(tensor_over(flag))
            inbox.sum()
            shmem.check()
        shmem.barrier_all()


@twins
@pytest.mark.parametrize("memory", ["device", "ordinary"])
def test_a_kernels_result_is_read_after_its_stream(safe, memory):
    import torch

    stream = host.aclrtCreateStream()
    y = device_words() if memory == "device" else torch.zeros(N, dtype=torch.int32)
    result = tensor_over(np.asarray(y.numpy())) if memory == "device" else y
    result.zero_()
    with verdict(safe, "synchronise the stream"):
        launch(y, stream=stream)(produce)
        host.aclrtSynchronizeStream(stream) if safe else None
        result.sum()
        host.aclrtSynchronizeStream(stream)


def test_a_lent_tensor_may_move():
    import torch

    source = torch.ones(1 << 16, dtype=torch.int32)
    shmem.put_nbi(words(1 << 16), source, 1 - shmem.my_pe())
    with pytest.raises(DataRace, match="torch's zero writes"):
        source.zero_().resize_(1 << 20)
        shmem.barrier_all()


def test_torch_is_itself_again_when_nobody_observes():
    import torch

    from pyshmem.session import this_session

    with torch.device("cpu"):
        this_session().use_checker("0")
        assert not hasattr(threading.Thread.start, "__wrapped__")
        this_session().use_checker("1")
    assert torch._C._len_torch_function_stack() == 1
    this_session().use_checker("0")
    assert torch._C._len_torch_function_stack() == 0
