"""Order between the host, its streams and their kernels."""

from support.races.pairs import N, filled, launch, pair, private, tiles, words

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc

BYTES = 4 * N
UP, DOWN = host.ACL_MEMCPY_HOST_TO_DEVICE, host.ACL_MEMCPY_DEVICE_TO_HOST


def produce(y):
    asc.data_copy(y, filled(), N)


def consume(x):
    asc.data_copy(tiles(1)[0], x, N)


def streams():
    return host.aclrtCreateStream(), host.aclrtCreateStream()


def device_words():
    return host.aclrtMalloc(BYTES).view(asc.int32)


@pair(1)
def memcpy_waits_for_no_stream(safe, me):
    y, (stream, other) = device_words(), streams()
    launch(y, stream=stream)(produce)
    host.aclrtSynchronizeStream(stream if safe else other)
    host.aclrtMemcpy(private(), BYTES, y, BYTES, DOWN)  # racy


@pair(1)
def the_host_refills_a_running_kernels_input(safe, me):
    x, stream = words(), host.aclrtCreateStream()
    launch(x, stream=None if safe else stream)(consume)
    x[:] = 7  # racy


@pair(1)
def the_hosts_past_precedes_a_launch(safe, me):
    x, stream = device_words(), host.aclrtCreateStream()
    launch(x, stream=stream)(consume) if not safe else None
    host.aclrtMemset(x, BYTES, 0, BYTES)  # racy
    launch(x, stream=stream)(consume) if safe else None


@pair(1)
def kernels_on_two_streams(safe, me):
    y, (first, second) = private(), streams()

    @launch(y, stream=first)
    def _(y):
        asc.data_copy(y, filled(), N)  # racy

    @launch(y, stream=first if safe else second)
    def _(y):
        asc.data_copy(tiles(1)[0], y, N)  # racy


@pair(1)
def an_event_covers_what_came_before_it(safe, me):
    y, (first, second), event = device_words(), streams(), host.aclrtCreateEvent()
    host.aclrtRecordEvent(event, first)
    launch(y, stream=first)(produce)
    host.aclrtRecordEvent(event, first) if safe else None
    host.aclrtStreamWaitEvent(second, event)
    host.aclrtMemcpyAsync(private(), BYTES, y, BYTES, DOWN, second)  # racy


@pair(1)
def a_streams_wait_does_not_hold_the_host(safe, me):
    y, (first, second), event = words(), streams(), host.aclrtCreateEvent()
    launch(y, stream=first)(produce)
    host.aclrtRecordEvent(event, first)
    host.aclrtSynchronizeEvent(event) if safe else host.aclrtStreamWaitEvent(second, event)
    y[0]  # racy


@pair(1)
def polling_an_event(safe, me):
    y, (first, second), event = words(), streams(), host.aclrtCreateEvent()
    launch(y, stream=first)(produce)
    host.aclrtRecordEvent(event, first if safe else second)
    while host.aclrtQueryEventStatus(event) != host.ACL_EVENT_RECORDED_STATUS_COMPLETE:
        pass
    y[0]  # racy


@pair(1)
def an_upload_on_another_stream(safe, me):
    x, (first, second) = device_words(), streams()
    host.aclrtMemcpyAsync(x, BYTES, private(), BYTES, UP, first)  # racy
    launch(x, stream=first if safe else second)(consume)


@pair(1)
def synchronising_the_device_covers_every_stream(safe, me):
    y, (first, second) = words(2 * N), streams()
    launch(y[:N], stream=first)(produce)
    launch(y[N:], stream=second)(produce)
    host.aclrtSynchronizeDevice() if safe else host.aclrtSynchronizeStream(first)
    y.sum()  # racy


@pair()
def a_host_barrier_covers_no_running_kernel(safe, me):
    y, stream = words(), host.aclrtCreateStream()
    launch(y, stream=stream)(produce)
    host.aclrtSynchronizeStream(stream) if safe else None
    host.aclshmem_barrier_all()
    shmem.get(private(), y, 1 - me)  # racy


@pair()
def a_kernels_end_completes_its_own_transfers(safe, me):
    inbox = words()

    @launch(inbox, words())
    def _(inbox, mine):
        device.aclshmemx_sdma_put_nbi(inbox, mine, tiles(1)[0], N, 1 - me, 0)  # racy

    shmem.sync_all() if safe else None
    inbox[0]  # racy


@pair()
def a_barrier_on_the_stream(safe, me):
    inbox, stream = words(), host.aclrtCreateStream()
    host.aclshmemx_putmem_on_stream(inbox, private(), BYTES, 1 - me, stream)  # racy
    host.aclshmemx_barrier_all_on_stream(stream) if safe else host.aclshmemx_quiet_on_stream(stream)
    launch(inbox, stream=stream)(consume)


@pair()
def a_signal_wait_holds_one_stream(safe, me):
    inbox, ready, (first, second) = words(), words(), streams()
    host.aclshmemx_putmem_on_stream(inbox, private(), BYTES, 1 - me, first)  # racy
    host.aclshmemx_signal_op_on_stream(ready, 1, host.ACLSHMEM_SIGNAL_SET, 1 - me, first)
    host.aclshmemx_signal_wait_until_on_stream(ready, host.ACLSHMEM_CMP_EQ, 1, first)
    launch(inbox, stream=first if safe else second)(consume)


@pair()
def the_host_waits_for_a_peers_running_kernel(safe, me):
    inbox, ready = words(2 * N), words()

    @launch(inbox, private(), ready, stream=host.aclrtCreateStream())
    def _(inbox, mine, ready):
        device.aclshmem_int32_put_signal(inbox, mine, N, ready, 1, device.ACLSHMEM_SIGNAL_SET, 1 - me)
        device.aclshmem_int32_put(inbox[N:], mine, N, 1 - me)  # racy

    host.aclshmem_signal_wait_until(ready, host.ACLSHMEM_CMP_EQ, 1)
    inbox[0 if safe else N]  # racy
