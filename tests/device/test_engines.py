import numpy as np
import pytest
from support.aclshmem import in_kernel, pattern, ring, symmetric, ub_tensor

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.events.kinds import Access, Complete, Drain
from pyshmem.events.observer import listener
from pyshmem.session import this_session

pytestmark = pytest.mark.filterwarnings("ignore:.*has no UDMA")


def observed(body):
    """A kernel's transfers as (pipe, engine, blocking, UB range), and its quiets."""
    events, story = [], []
    with this_session().observing(listener(events.append)):
        in_kernel(body)
    for event in events:
        if isinstance(event, Access) and (route := event.route).engine:
            span = route.staging and (route.staging.allocation.offset + route.staging.low, route.staging.nbytes)
            story.append((event.pipe.label, route.engine, route.blocking, span))
        elif isinstance(event, Drain) and event.call == "quiet":
            story.append(("MTE",))
        elif isinstance(event, Complete):
            story.append((event.engine,) if event.peer is None else (event.engine, event.peer))
    return story


@pytest.mark.pes(3)
def test_every_engine_puts_and_gets():
    me, left, right = ring()
    source, inbox = symmetric(pattern(me, np.float32)), shmem.zeros((2, 8, 12), np.float32)

    def move():
        buf = ub_tensor(np.float32, 64)
        start = buf.get_phy_addr()
        for verb, rows in zip(["put", "get"], inbox, strict=True):
            forms = [
                ("mte", (start, 256, 11, right, 0), device.aclshmemx_mte_quiet),
                ("mte", (buf, 11, right, 0), device.aclshmemx_mte_quiet),
                ("sdma", (start, 64, 11, right, 0), lambda: device.aclshmemx_sdma_quiet(start, 64, 0)),
                ("sdma", (buf, 11, right, 0), lambda: device.aclshmemx_sdma_quiet(buf, sync_id=0)),
                ("roce", (buf, 11, right), lambda: device.aclshmemx_roce_quiet(right, buf, 0)),
                ("udma", (buf, 11, right), lambda: device.aclshmemx_udma_quiet(right)),
                ("udma_relay", (None, 11, right, left), lambda: device.aclshmemx_udma_quiet(right)),
            ]
            for row, (engine, arguments, quiet) in zip(rows, forms, strict=False):
                getattr(device, f"aclshmemx_{engine}_{verb}_nbi")(row, source, *arguments)
                quiet()
        device.aclshmemx_mte_get_nbi(buf, source, 11, right, 0)
        device.aclshmemx_mte_quiet()
        device.aclshmemx_mte_put_nbi(inbox[1, 7], buf, elem_size=11, pe=me, sync_id=0)

    in_kernel(move)
    host.aclshmem_barrier_all()
    expected = np.zeros((2, 8, 12), np.float32)
    expected[0, :7, :11], expected[1, :, :11] = pattern(left, np.float32, 11), pattern(right, np.float32, 11)
    assert inbox.tolist() == expected.tolist()


@pytest.mark.pes(2)
def test_a_udma_put_signals_with_a_64_bit_word():
    me, _, other = ring()
    inbox, flag = shmem.zeros(12, np.int16), shmem.zeros(1, np.uint64)

    def exchange():
        device.aclshmemx_udma_put_signal_nbi(inbox, pattern(me, np.int16), 12, flag, 2**40, other)
        device.aclshmem_uint64_wait_until(flag, device.ACLSHMEM_CMP_EQ, 2**40)

    in_kernel(exchange)
    assert inbox.tolist() == pattern(other, np.int16).tolist()


@pytest.mark.pes(1)
def test_observers_learn_each_transfers_pipe_engine_and_ub_and_each_quiet():
    target, source, flag = shmem.zeros(8192, np.int32), shmem.zeros(8192, np.int32), shmem.zeros(1, np.int32)

    def move():
        buf = ub_tensor(np.int32, 32)
        device.aclshmem_int32_put(target, source, 8192, 0)
        device.aclshmem_int32_put_signal_nbi(target, source, 9, flag, 1, device.ACLSHMEM_SIGNAL_SET, 0)
        device.aclshmem_int32_get_nbi(buf, source, 8, 0)
        device.aclshmem_quiet()
        device.aclshmem_aicore_init(buf, 64, 5)
        device.aclshmem_int32_put_nbi(target, source, 100, 0)
        device.aclshmem_quiet()
        device.aclshmemx_sdma_put_nbi(target, source, buf, 8, 0, 0)
        device.aclshmemx_sdma_notify_record(buf, 0)
        device.aclshmemx_cmo_nbi(source, 8, device.ACLSHMEMCMOTYPE.CMO_TYPE_PREFETCH, buf, 0)
        device.aclshmemx_sdma_quiet(buf, 0)
        device.aclshmemx_roce_put_nbi(target, source, buf, 8, 0)
        device.aclshmemx_roce_barrier_all()

    assert observed(move) == [
        *[("MTE3", "MTE", True, (0, 16384)), ("MTE",)],
        *[("MTE3", "MTE", True, (0, 64)), ("MTE",), ("S", "MTE", True, None)],
        *[("MTE2", "MTE", False, None), ("MTE",)],
        *[("MTE3", "MTE", False, (32768, 64)), ("MTE",)],
        *[("S", "SDMA", False, (32768, 128)), ("S", "SDMA", False, (32768, 128)), ("SDMA",)],
        *[("S", "ROCE", False, (32768, 128)), ("ROCE", 0)],
    ]


@pytest.mark.pes(1)
def test_the_host_and_then_a_core_choose_each_engines_ub():
    target, source = shmem.zeros((8, 512), np.int32), shmem.zeros(512, np.int32)
    for number, engine in enumerate(["mte", "sdma", "rdma", "udma"], 1):
        assert getattr(host, f"aclshmemx_set_{engine}_config")(1024 * number, 128, 0) == 0

    def move():
        for rows in (target[:4], target[4:]):
            device.aclshmem_int32_put_nbi(rows[0], source, 512, 0)
            device.aclshmemx_sdma_put_nbi(rows[1], source, None, 512, 0, 0)
            device.aclshmemx_roce_put_nbi(rows[2], source, None, 512, 0)
            device.aclshmemx_udma_put_nbi(rows[3], source, None, 512, 0)
            device.aclshmemx_set_mte_config(8192, 256, 0)
            device.aclshmemx_set_sdma_config(9216, 64, 0)
            device.aclshmemx_set_udma_config(10240, 128, 0)

    spans = [span for *_, span in observed(move)]
    assert spans[:4] == [(1024, 128), (2048, 128), (3072, 128), (4096, 128)]
    assert spans[4:] == [(8192, 256), (9216, 64), (3072, 128), (10240, 128)]


@pytest.mark.pes(1)
def test_bad_engine_calls_are_refused():
    words, large = shmem.zeros(8, np.int32), host.aclshmem_malloc(2**28 + 1)
    for arguments in [(0, 64, 0), (8, 128, 0), (192 * 1024, 128, 0)]:
        with pytest.raises(errors.InvalidArgument) as caught:
            host.aclshmemx_set_rdma_config(*arguments)
        assert caught.value.code == -2

    def attempt():
        buf = ub_tensor(np.int32, 32)
        cases = [
            (r"takes \(dst, src, buf", device.aclshmemx_sdma_put_nbi, words, words, 8, 0),
            ("buffer in UB", device.aclshmemx_sdma_put_nbi, words, words, words, 8, 0, 0),
            ("at least 64 bytes", device.aclshmemx_sdma_quiet, buf, 32, 0),
            ("needs 256 bytes", device.aclshmemx_mte_put_nbi, words, words, buf, 256, 8, 0, 0),
            ("event id", device.aclshmemx_mte_put_nbi, words, words, buf, 8, 0, 8),
            ("only contiguous global", device.aclshmemx_roce_put_nbi, words, buf, buf, 8, 0),
            ("at most 256 MiB", device.aclshmemx_udma_put_nbi, large, large, buf, 2**28 + 1, 0),
            ("relay_pe", device.aclshmemx_udma_relay_put_nbi, words, words, buf, 8, 0, 1),
            ("from 0 to 0", device.aclshmemx_udma_quiet, 1),
            ("PREFETCH", device.aclshmemx_cmo_nbi, words, 8, device.ACLSHMEMCMOTYPE.CMO_TYPE_FLUSH, buf, 0),
        ]
        for text, call, *arguments in cases:
            with pytest.raises(errors.InvalidArgument, match=text):
                call(*arguments)

    in_kernel(attempt)
