"""The host stores to an ordinary array while a transfer or a kernel may still use it."""

from support.races.corpus.streams import BYTES, UP, device_words
from support.races.pairs import N, filled, launch, pair, private, tiles, words

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc


@pair()
def the_source_of_a_put_is_refilled(safe, me):
    inbox, source = words(), private()
    shmem.put_nbi(inbox, source, 1 - me)  # racy
    shmem.quiet() if safe else None
    source[3] = 7
    shmem.quiet()  # racy


@pair(one_host=True)
def the_target_of_a_get_is_cleared(safe, me):
    shared, target = shmem.full(N, 5, "int32"), private()
    shmem.get_nbi(target, shared, 1 - me)  # racy
    shmem.quiet() if safe else None
    target[:] = 0
    shmem.barrier_all()  # racy


@pair(one_host=True)
def an_answer_frees_a_source(safe, me):
    inbox, source, full, free = words(), private(), shmem.new_signal(), shmem.new_signal()
    for k in range(1, 4):
        source[:] = k if safe else 0
        shmem.put_signal_nbi(inbox, source, 1 - me, full, k, shmem.SIGNAL_SET)  # racy
        source[:] = k
        shmem.signal_wait_until(full, ">=", k)  # racy
        shmem.atomic_set(free, k, 1 - me)
        shmem.signal_wait_until(free, ">=", k)


@pair(one_host=True, seed=1)
def a_held_get_is_no_store_of_the_host(safe, me):
    shared, inbox, between, source = shmem.full(N, 5, "int32"), words(2 * N), private(), private()
    host.aclshmem_int32_get_nbi(between, shared, N, 1 - me)
    host.aclshmem_int32_put_nbi(inbox, between, N, 1 - me)
    host.aclshmem_int32_put_nbi(inbox[N:], source, N, 1 - me)  # racy
    source[:] = 1 if safe else 2
    host.aclshmem_barrier_all()  # racy


@pair(1)
def a_kernels_input_is_refilled(safe, me):
    x, stream = private(2 * N), host.aclrtCreateStream()

    @launch(x, stream=stream)
    def _(x):
        asc.data_copy(tiles(1)[0], x, N)  # racy

    x[N if safe else N - 1 :] = 7
    host.aclrtSynchronizeStream(stream)  # racy


@pair(1)
def a_kernels_own_stores_are_not_the_hosts(safe, me):
    x, y, stream = private(), private(), host.aclrtCreateStream()
    for k in range(8):

        @launch(x, y, stream=stream)
        def _(x, y, k=k):
            asc.data_copy(tiles(1)[0], x, N)  # racy
            asc.data_copy(y, filled(k), N)

    x[:] = 1 if safe else 2


@pair(1)
def the_source_of_an_upload_is_refilled(safe, me):
    x, source, stream = device_words(), private(), host.aclrtCreateStream()
    for k in range(2):
        source[:] = k
        host.aclrtMemcpyAsync(x, BYTES, source, BYTES, UP, stream)  # racy
        host.aclrtSynchronizeStream(stream) if safe else None


@pair(one_host=True)
def a_put_is_never_completed(safe, me):
    inbox, source = words(), private()
    shmem.put_nbi(inbox, source, 1 - me)  # racy
    source[:] = 1 if safe else 2
    shmem.check()  # racy
