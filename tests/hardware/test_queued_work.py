"""The rules for work that the host does not wait for. Each program runs as written and as repaired."""

import numpy as np
import pytest
from support.exchanges import other
from support.hardware import breaks, twins

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc
from pyshmem.device.asc.lib import runtime

pytestmark = pytest.mark.pes(2)


def read(pointer, nbytes=4):
    host.aclrtMemcpy(np.zeros(nbytes, np.uint8), nbytes, pointer, nbytes, host.ACL_MEMCPY_DEVICE_TO_HOST)


def run_on_a_stream():
    stream = host.aclrtCreateStream()
    asc.jit(lambda: None)[1, stream]()
    host.aclrtSynchronizeStream(stream)


DRAINING = {
    "barrier": host.aclshmem_barrier_all,
    "barrier of no team": lambda: host.aclshmem_barrier(host.ACLSHMEM_TEAM_INVALID),
    "NumPy's barrier": shmem.barrier_all,
    "device": host.aclrtSynchronizeDevice,
    "pyasc's device": runtime.synchronize_device,
}
NOT_DRAINING = {
    "nothing": lambda: None,
    "malloc and free": lambda: host.aclshmem_free(host.aclshmem_malloc(8)),
    "refused malloc": lambda: host.aclshmem_malloc(0),
    "the host's heap": lambda: host.aclshmemx_malloc(8, host.HOST_SIDE),
    "kernel": run_on_a_stream,
    "barrier on a stream": host.aclshmemx_barrier_all_on_stream,
    "null stream": host.aclrtSynchronizeStream,
}


@pytest.mark.parametrize("get", ["aclshmem_getmem", "aclshmemx_getmem_on_stream"])
@pytest.mark.parametrize("step", DRAINING | NOT_DRAINING)
def test_what_drains_the_librarys_stream(step, get):
    mine, fetched = shmem.full(4, 5, np.uint8), host.aclrtMalloc(4)
    with breaks(*["host-transfer"] * (step in NOT_DRAINING)):
        getattr(host, get)(fetched, mine, 4, other())
        (DRAINING | NOT_DRAINING)[step]()
        read(fetched)


@twins("host-transfer")
def test_a_memset_after_a_put_of_the_host(fixed):
    inbox, sent = shmem.zeros(4, np.uint8), host.aclrtMalloc(4)
    host.aclrtMemset(sent, 4, 1, 4)
    host.aclshmem_putmem(inbox, sent, 4, other())
    read(sent)  # two reads
    if fixed:
        shmem.barrier_all()
    host.aclrtMemset(sent, 4, 2, 4)


@twins("host-transfer")
def test_later_transfers_of_a_buffer_do_not_hide_an_earlier_one(fixed):
    inbox, mine, fetched = shmem.zeros(4, np.uint8), shmem.full(4, 5, np.uint8), host.aclrtMalloc(12)
    host.aclrtMemset(fetched, 12, 0, 12)
    host.aclshmem_getmem(fetched, mine, 4, other())
    host.aclshmem_putmem(inbox, fetched, 4, other())
    host.aclshmem_getmem(fetched + 4, mine, 4, other())
    read(fetched + 8 * fixed)


@twins("host-transfer")
def test_the_gaps_of_a_strided_get(fixed):
    mine, fetched = shmem.full(2, 5, np.uint8), host.aclrtMalloc(9)
    host.aclrtMemset(fetched, 9, 0, 9)
    host.aclshmem_uint8_iget(fetched, mine, 8, 1, 2, other())
    read(fetched + 1, 7 if fixed else 8)


@pytest.mark.parametrize("wait", [host.aclrtSynchronizeEvent, host.aclrtQueryEventStatus])
@twins("null-stream")
def test_an_event_covers_only_the_work_before_it(wait, fixed):
    early, late, event = host.aclrtMalloc(4), host.aclrtMalloc(4), host.aclrtCreateEvent()
    host.aclrtMemsetAsync(early, 4, 1, 4)
    host.aclrtRecordEvent(event)
    host.aclrtMemsetAsync(late, 4, 1, 4)
    wait(event)
    read(early if fixed else late)
    host.aclrtSynchronizeStream(None)


@twins("null-stream")
def test_pyascs_wait_for_the_null_stream(fixed):
    filled = host.aclrtMalloc(4)
    host.aclrtMemsetAsync(filled, 4, 1, 4)
    if fixed:
        runtime.synchronize()
    read(filled)


@twins("null-stream")
def test_recording_an_event_is_no_wait(fixed):
    filled, event = host.aclrtMalloc(4), host.aclrtCreateEvent()
    host.aclrtMemsetAsync(filled, 4, 1, 4)
    host.aclrtRecordEvent(event)
    if fixed:
        host.aclrtSynchronizeEvent(event)
    read(filled)


@pytest.mark.parametrize("is_fill", [False, True])
@twins("null-stream")
def test_only_a_real_copy_of_an_ordinary_array_waits_for_the_null_stream(is_fill, fixed):
    filled, array = host.aclrtMalloc(4), np.zeros(4, np.uint8)
    host.aclrtMemsetAsync(filled, 4, 1, 4)
    if is_fill and not fixed:
        host.aclrtMemsetAsync(array, 4, 1, 4)
    else:
        host.aclrtMemcpyAsync(array, 4, filled, 4 * fixed, host.ACL_MEMCPY_DEVICE_TO_HOST)
    read(filled)


@pytest.mark.parametrize("is_by_acl", [False, True])
@twins("null-stream")
def test_a_program_that_never_waits_for_the_null_stream(is_by_acl, fixed):
    host.aclInit() if is_by_acl else shmem.init()
    asc.jit(lambda: None)[1, None]()
    if fixed:
        host.aclrtSynchronizeStream(None)
    host.aclFinalize() if is_by_acl else shmem.finalize()
