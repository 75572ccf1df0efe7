"""The names that the lines of a relay can use: the public modules, and helpers for what takes more than a line."""

import numpy as np
from support.relays.programs import SIZE
from support.small_kernels import gm, ub

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc, blaze, simt
from pyshmem.device import pypto as pl

__all__ = ["asc", "device", "gm", "host", "np", "pl", "shmem"]

TILES_AT = 64 << 10  # clear of the UB that transfers and queues take
IDENTITY = np.eye(16, dtype=np.float32)
GE, SET, ADD = device.ACLSHMEM_CMP_GE, device.ACLSHMEM_SIGNAL_SET, device.ACLSHMEM_SIGNAL_ADD
WORLD = device.ACLSHMEM_TEAM_WORLD
Pipe, At, Space = asc.PipeID, asc.TPosition, pl.MemorySpace


def scratch(number=0):
    return ub(asc.int32, SIZE, (32 << 10) + 4 * SIZE * number)


def flag(event):
    asc.set_flag(asc.HardEvent[event])
    asc.wait_flag(asc.HardEvent[event])


def dcci(slot, lines="ENTIRE_DATA_CACHE"):
    asc.data_cache_clean_and_invalid(asc.CacheLine[lines], gm(slot))


def write_status(word, pe):
    asc.duplicate(scratch(3), 1, 8)
    flag("V_MTE3")
    asc.data_copy(gm(device.aclshmem_ptr(word, pe)), scratch(3), 8)
    flag("MTE3_V")


def poll_status(word):
    while True:
        asc.data_copy(scratch(4), gm(word), 8)
        flag("MTE2_S")
        if scratch(4).get_value(0):
            return


def poll_with_g(word, pe):
    while device.aclshmem_int32_g(word, pe) < 1:
        pass


def quiet_every_engine():
    device.aclshmem_quiet()
    if asc.ascend_is_aiv():
        device.aclshmemx_sdma_quiet(scratch(), 0)
        for pe in range(device.aclshmem_n_pes()):
            device.aclshmemx_roce_quiet(pe)
            device.aclshmemx_udma_quiet(pe)


def through_a_queue(source, target, reuses):
    """An empty buffer goes round, as its flags order whole pipes. Reusing it orders them the other way."""
    pipe, queue = asc.TPipe(), asc.TQueBind(At[source], At[target], 1)
    pipe.init_buffer(queue, 1, 32)
    tensor = queue.alloc_tensor(asc.int32)
    if reuses:
        queue.free_tensor(tensor)
        tensor = queue.alloc_tensor(asc.int32)
    else:
        queue.enque(tensor)
        tensor = queue.deque(asc.int32)
    queue.free_tensor(tensor)
    pipe.destroy_without_pipe_all()


# Products with the identity


def by_mmad(target, source, unit_flag):
    l1 = asc.LocalTensor(asc.float32, At.A1, 0, 2 * SIZE)
    left, right, sums = (asc.LocalTensor(asc.float32, position, 0, SIZE) for position in (At.A2, At.B2, At.CO1))
    to_nz = asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0)
    asc.data_copy(l1, gm(source.view(np.float32)), to_nz)
    asc.data_copy(l1[SIZE:], gm(IDENTITY), to_nz)
    flag("MTE2_MTE1")
    asc.load_data(left, l1, asc.LoadData2DParams(repeat_times=2, src_stride=1))
    asc.load_data(right, l1[SIZE:], asc.LoadData2DParams(repeat_times=2, src_stride=1))
    flag("MTE1_M")
    asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16, unit_flag=unit_flag))
    if not unit_flag:
        flag("M_FIX")
    asc.fixpipe(gm(target.view(np.float32)), sums, asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=unit_flag))


def by_matmul(target, source):
    kind, pipe = asc.adv.MatmulType(At.GM, asc.CubeFormat.ND, asc.float32), asc.TPipe()
    sizes = ["m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k", "base_m", "base_n", "base_k"]
    matmul = asc.adv.Matmul(kind, kind, kind)
    asc.adv.register_matmul(pipe, None, matmul, asc.adv.TCubeTiling(**dict.fromkeys(sizes, 16)))
    matmul.set_tensor_a(gm(source.view(np.float32)))
    matmul.set_tensor_b(gm(IDENTITY))
    matmul.iterate_all(gm(target.view(np.float32)))
    matmul.end()
    pipe.destroy_without_pipe_all()


_Mmad = blaze.BlockMmad[blaze.MatmulMultiBlockBasic, *[asc.float32, blaze.NDExtLayoutPtn] * 3]
_Scheduler = blaze.BlockSchedulerMatmulBasic


def by_blaze(target, source):
    kernel = blaze.GemmUniversal[blaze.ProblemShape, _Mmad, blaze.BlockEpilogueEmpty, _Scheduler]()
    operands = _Mmad.Params(source.view(np.float32), IDENTITY, target.view(np.float32))
    tiles = _Scheduler.Params(base_m=16, base_n=16, base_k=16, k_l1=16)
    kernel(kernel.Params(blaze.ProblemShape(16, 16, 16), operands, None, tiles))


def by_blaze_launch(target, source, **options):
    product = blaze.matmul(source.view(np.float32).reshape(16, 16), IDENTITY, cores=2, **options)
    target[:] = product.view(np.int32).ravel()


def by_pypto(target, source, has_unit_flag):
    spaces = (Space.Mat, 0), (Space.Mat, 4 * SIZE), (Space.Left, 0), (Space.Right, 0), (Space.Acc, 0)
    a, b, left, right, sums = (pl.make_tile(pl.TileType([16, 16], pl.DT_FP32, at), addr=addr) for at, addr in spaces)
    pl.load(a, matrix(source.view(np.float32)), [0, 0])
    pl.load(b, matrix(IDENTITY), [0, 0])
    sync("MTE2", "MTE1")
    pl.move(left, a)
    pl.move(right, b)
    sync("MTE1", "M")
    if has_unit_flag:
        pl.matmul(sums, left, right, phase=pl.AccPhase.Final)
        pl.store(matrix(target.view(np.float32)), sums, [0, 0], phase=pl.STPhase.Final)
    else:
        pl.matmul(sums, left, right)
        pl.system.bar_m()
        pl.system.bar_mte1()
        sync("M", "FIX")
        pl.store(matrix(target.view(np.float32)), sums, [0, 0])
        pl.system.bar_fix()


# PyPTO Pro

TILE = pl.TileType([16, 16], pl.DT_INT32)


def matrix(slot):
    return pl.make_tensor(gm(slot).get_phy_addr(), [16, 16], [16, 1])


def address(slot):
    return pl.make_ptr(matrix(slot))


def sync(first, second):
    pl.system.sync_src(set_pipe=pl.PipeType[first], wait_pipe=pl.PipeType[second], event_id=0)
    pl.system.sync_dst(set_pipe=pl.PipeType[first], wait_pipe=pl.PipeType[second], event_id=0)


def hold_mutex(pipe):
    pl.system.mutex_lock(pipe=pl.PipeType[pipe], mutex_id=0)
    pl.system.mutex_unlock(pipe=pl.PipeType[pipe], mutex_id=0)


def use_a_guarded_tile(slot, number):
    """On MTE2 and then on V, each under the tile's own mutex."""
    tile = pl.make_tile_group(type=TILE, addrs=(48 << 10) + 4 * SIZE * number, mutex_ids=[1 + number]).next()
    pl.load(tile, matrix(slot), [0, 0])
    pl.add(tile, tile, 1)


threads = pl.vector_function(mode="simt", max_threads=SIZE)


@threads
def copy_and_count(target, source, meeting):
    """Each thread adds 1 to a word that another has copied."""
    me = pl.simt.thread_idx().x
    target[me] = source[me]
    if meeting == "syncthreads":
        pl.simt.syncthreads()
    elif meeting == "block":
        pl.simt.this_thread_block().sync()
    elif meeting == "partition":
        pl.simt.tiled_partition(pl.simt.this_thread_block(), 4).sync()
    else:
        pl.simt.coalesced_threads().sync()
    target[me ^ 1] += 1


@threads
def last_thread_counts(target, source, word, arrived):
    me = pl.simt.thread_idx().x
    target[me] = source[me]
    pl.simt.threadfence_block()
    if pl.simt.atomic_add(arrived[0], 1) == SIZE - 1:
        target[word] += 1


@threads
def add_atomically(target, word):
    pl.simt.atomic_add(target[word], 1)


@threads
def put_as_a_block(target, source):
    simt.aclshmemx_int32_put_nbi_block(target, source, SIZE, 0)


@threads
def get_as_a_warp(target, source):
    simt.aclshmemx_int32_get_nbi_warp(target, source, SIZE, 0)


@threads
def announce(word):
    pl.simt.threadfence()
    pl.simt.atomic_exch(word[0], 1)


@threads
def await_announcement(word):
    while pl.simt.atomic_add(word[0], 0) == 0:
        pass


# The host


@asc.jit
def put_and_return(target, source, pe):
    device.aclshmem_int32_put_nbi(target, source, SIZE, pe)


@asc.jit
def put_by_sdma_and_return(target, source, pe):
    device.aclshmemx_sdma_put_nbi(target, source, scratch(), SIZE, pe, 0)
    device.aclshmemx_sdma_notify_record(scratch(), 0)


def await_turn(word, pe, take, give):
    """Take a lock until the word, which it guards, shows that the giver has had it."""
    found = np.zeros(2, np.int32)
    while not found[0]:
        take()
        shmem.get(found, word[:2], pe)
        give()


def insist(attempt):
    while not attempt():
        pass
