import pickle

import numpy as np
import pytest
from support.aclshmem import in_kernel, ring

import pyshmem as shmem
from pyshmem import device, errors, host

MIB = 1 << 20


def attributes(**fields):
    """Leaves the PE without a world."""
    place = {"my_pe": shmem.my_pe(), "n_pes": shmem.n_pes()}
    shmem.finalize()
    return host.aclshmemx_init_attr_t(**{**place, "local_mem_size": 4 * MIB, **fields})


@pytest.mark.pes(2)
def test_init_by_attributes_sizes_the_heap_and_may_follow_finalize():
    attr = attributes(ip_port="tcp://127.0.0.1:8998")
    assert host.aclshmemx_set_conf_store_tls(False, None, 0) == host.aclshmemx_set_config_store_tls_key("", 0) == 0
    for flags in (host.ACLSHMEMX_INIT_WITH_DEFAULT, host.ACLSHMEMX_INIT_WITH_MPI):
        assert (host.aclshmemx_init_status(), host.aclshmem_my_pe(), host.aclshmem_n_pes()) == (0, -1, -1)
        assert host.aclshmem_malloc(8) is host.aclshmemx_get_heap_base() is None
        assert host.aclshmemx_init_attr(flags, attr) == 0
        assert (host.aclshmemx_init_status(), host.aclshmem_my_pe()) == (2, attr.my_pe)
        assert host.aclshmem_malloc(4 * MIB) is not None and host.aclshmem_malloc(1) is None
        with pytest.raises(errors.InvalidState) as caught:
            host.aclshmemx_init_attr(flags, attr)
        assert caught.value.code == -4
        assert host.aclshmemx_finalize(0) == 0


@pytest.mark.pes(2)
def test_init_by_unique_id_needs_the_same_id_everywhere():
    from mpi4py import MPI

    me, uid = attributes().my_pe, pickle.loads(pickle.dumps(host.aclshmemx_get_uniqueid()))
    assert host.sizeof(uid) == 136
    attr = host.aclshmemx_set_attr_uniqueid_args(me, 2, MIB, uid)
    with pytest.raises(errors.SetupError, match="unique id of PE 1 is not PE 0's"):
        host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_UNIQUEID, attr)
    MPI.COMM_WORLD.Bcast([uid, MPI.BYTE])
    assert host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_UNIQUEID, attr) == 0
    assert host.aclshmem_n_pes() == 2
    assert host.aclshmem_finalize() == 0


@pytest.mark.pes(2)
def test_bad_attributes_raise_with_the_c_status():
    me, options = attributes().my_pe, host.aclshmem_init_optional_attr_t
    cases = [
        (-1, {"my_pe": 2}),
        (-1, {"my_pe": 0}),  # wrong on one PE, and raised on both
        (-2, {"my_pe": -1}),
        (-2, {"n_pes": 0}),
        (-2, {"n_pes": 16385}),
        (-2, {"local_mem_size": 0}),
        (-2, {"local_mem_size": (40 << 30) + 1}),
        (-2, {"local_mem_size": (4 + me) * MIB}),
        (-2, {"option_attr": options(shm_init_timeout=0)}),
        (-2, {"option_attr": options(control_operation_timeout=0)}),
        (-2, {"option_attr": options(data_op_engine_type=16)}),
        (-100, {"instance_id": 1}),
    ]
    for code, fields in cases:
        with pytest.raises(errors.Error) as caught:
            host.aclshmemx_init_attr(1, host.aclshmemx_init_attr_t(**{"my_pe": me, "n_pes": 2, **fields}))
        assert caught.value.code == code, fields
    for flags, attr in [(1, None), (4, host.aclshmemx_init_attr_t(me, 2)), (8, host.aclshmemx_init_attr_t(me, 2))]:
        with pytest.raises(errors.InvalidArgument):
            host.aclshmemx_init_attr(flags, attr)
    assert host.aclshmemx_init_status() == host.ACLSHMEM_STATUS_NOT_INITIALIZED


@pytest.mark.pes(2, hosts=1)
def test_both_heaps_allocate_clear_align_and_reach_the_peer():
    me, _, other = ring()
    for prefix, side in [("aclshmem", ()), ("aclshmemx", ()), ("aclshmemx", (host.HOST_SIDE,))]:
        malloc, calloc, align, free = (getattr(host, f"{prefix}_{n}") for n in ("malloc", "calloc", "align", "free"))
        dirty = malloc(48, *side)
        dirty.numpy()[:] = 0xAB
        free(dirty, *side)
        block = calloc(12, 4, *side)
        assert block == dirty == host.aclshmemx_get_heap_base(*side)
        assert block.numpy().tolist() == [0] * 48
        aligned = align(2 * MIB, 4, *side)
        assert int(aligned) % (2 * MIB) == 0
        host.aclshmem_int32_p(aligned, 5 + me, other)
        host.aclshmem_barrier_all()
        assert aligned.view(np.int32).numpy()[0] == 5 + other
        assert host.aclshmem_ptr(aligned, other).view(np.int32).numpy()[0] == 5 + me
        free(aligned, *side)
        free(block, *side)
    with pytest.raises(errors.InvalidArgument, match="host-side"):
        host.aclshmem_free(host.aclshmemx_malloc(8, host.HOST_SIDE))


@pytest.mark.pes(2, hosts=1)
def test_pointers_to_peers_exist_only_for_symmetric_memory():
    block, (_, _, other) = host.aclshmem_malloc(8), ring()
    assert [host.aclshmem_ptr(*given) for given in [(block, 2), (block, -1), (np.ones(1), 0), (None, 0)]] == [None] * 4
    found = []
    in_kernel(lambda: found.extend([device.aclshmem_ptr(block, other), device.aclshmem_roce_ptr(block, other)]))
    assert found == [host.aclshmem_ptr(block, other)] * 2


@pytest.mark.pes(1)
def test_a_failed_allocation_returns_none_and_logs_why():
    lines = []
    assert host.aclshmemx_set_extern_logger(lambda level, message: lines.append((level, message))) == 0
    assert host.aclshmem_malloc(0) is host.aclshmem_align(24, 8) is host.aclshmem_calloc(2**40, 2**40) is None
    assert host.aclshmemx_set_log_level(4) == 0
    assert host.aclshmem_malloc(0) is None
    assert lines == [
        (3, "aclshmem_malloc returns None: the size is 0"),
        (3, "aclshmem_align returns None: 24 is not a power of two"),
        (3, f"aclshmem_calloc returns None: the size is {2**80}"),
    ]
    with pytest.raises(errors.InvalidArgument) as caught:
        host.aclshmemx_set_log_level(5)
    assert caught.value.code == -2


@pytest.mark.pes(1)
def test_only_instance_0_exists():
    def ask(api):
        assert (api.aclshmemx_instance_ctx_set(0), api.aclshmemx_instance_ctx_get().id) == (0, 0)
        with pytest.raises(errors.NotModelled):
            api.aclshmemx_instance_ctx_set(1)

    ask(host)
    in_kernel(lambda: ask(device))


@pytest.mark.pes(1)
def test_the_profile_counts_each_cores_frames(monkeypatch, capsys):
    def work():
        for _ in range(3):
            device.SHMEMI_PROF_START(7)
            device.SHMEMI_PROF_END(7)

    in_kernel(work)
    assert host.aclshmemx_get_prof() == []
    monkeypatch.setenv("SHMEM_CYCLE_PROF_PE", "0")
    in_kernel(work, 2)
    assert [(frame.block_id, frame.frame_id, frame.passes) for frame in host.aclshmemx_get_prof()] == [
        (0, 7, 3),
        (1, 7, 3),
    ]
    host.aclshmemx_show_prof()
    assert capsys.readouterr().out.split()[:7] == ["BlockID", "FrameID", "Cycles", "Count", "AvgTime(us)", "0", "7"]


def test_the_library_names_its_version():
    assert (host.aclshmem_info_get_version(), host.aclshmem_info_get_name()) == ((1, 1), "ACLSHMEM v1.1.1")


def test_global_exit_on_one_pe_ends_the_job_with_its_status(mpirun):
    program = """
        import pyshmem
        if pyshmem.my_pe() == 1:
            pyshmem.aclshmem_global_exit(7)
        pyshmem.barrier_all()
    """
    assert mpirun.program(2, program).returncode == 7
