import json

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import Error, InvalidArgument, KernelError, SettingsError
from pyshmem.session import this_pe


def attributes(**fields):
    return host.aclshmem_init_attr_t(**{"rank_size": shmem.n_pes(), "rank": shmem.my_pe(), **fields})


@asc.jit
def start(context, staging_bytes):
    device.aclshmem_context_init(context)
    pipe, staging = asc.TPipe(), asc.TBuf(asc.QuePosition.VECOUT)
    pipe.init_buffer(staging, 64)
    device.aclshmem_aicore_init(staging.get(asc.uint8).get_phy_addr(), staging_bytes, 5)


@pytest.mark.pes(2)
def test_the_kernel_really_reads_the_context_that_the_host_copied():
    assert host.aclshmem_init_attr(1, attributes(root_info=b"ignored")) == 0
    context = host.aclshmem_get_context()
    nbytes = host.sizeof(context)
    assert (context.my_pe, context.n_pes) == (shmem.my_pe(), 2)
    block, peer = host.aclshmem_malloc(16), 1 - context.my_pe
    assert int(host.aclshmem_ptr(block, peer)) - int(block) == context.pe_base_offset[peer]
    on_device = host.aclrtMalloc(nbytes)
    with pytest.raises(KernelError, match=r"(?s)says PE 0 of 0.*aclrtMemcpy"):
        start[1](on_device, 64)
    host.aclrtMemcpy(on_device, nbytes, context, nbytes, host.ACL_MEMCPY_HOST_TO_DEVICE)
    start[1](on_device, 64)
    with pytest.raises(InvalidArgument, match="at least 64 bytes"):
        start[1](on_device, 32)


@pytest.mark.pes(2)
def test_a_second_init_and_a_wrong_rank_fail_on_every_pe():
    with pytest.raises(InvalidArgument, match=r"rank 0 .* is rank 1 of 2"):
        host.aclshmem_init_attr(1, attributes(rank=0))
    host.aclshmem_init_attr(1, attributes())
    with pytest.raises(Error) as caught:
        host.aclshmem_init_attr(1, attributes())
    assert caught.value.code == -4


@pytest.mark.pes(2)
def test_a_rank_table_is_checked_against_the_world_and_its_servers_are_kept(tmp_path):
    path = tmp_path / f"{shmem.my_pe()}.json"
    servers = [{"server_id": f"s{rank}", "device": [{"device_id": 0, "rank_id": rank}]} for rank in (1, 0)]
    path.write_text(json.dumps({"server_list": servers[1:]}))
    with pytest.raises(SettingsError, match="lists 1 rank, but the job has 2"):
        host.aclshmem_init_attr(1, attributes(rank_table_path=path))
    path.write_text(json.dumps({"server_list": servers}))
    host.aclshmem_init_attr(1, attributes(rank_table_path=str(path)))
    assert this_pe().world.servers == ["s0", "s1"]


@pytest.mark.pes(1, 3)
def test_a_ring_passes_each_pes_data_to_its_neighbour():
    @asc.jit
    def ring(inbox: asc.GlobalAddress, mine: asc.GlobalAddress, flag: asc.GlobalAddress, n: int):
        right = (device.aclshmem_my_pe() + 1) % device.aclshmem_n_pes()
        device.aclshmem_int32_put_signal(inbox, mine, n, flag, 1, device.ACLSHMEM_SIGNAL_SET, right)
        device.aclshmem_signal_wait_until(flag, device.ACLSHMEM_CMP_EQ, 1)

    inbox, flag = shmem.zeros(8, np.int32), shmem.zeros(1, np.int32)
    ring[1](inbox, np.full(8, shmem.my_pe(), np.int32), flag, 8)
    assert inbox.tolist() == [(shmem.my_pe() - 1) % shmem.n_pes()] * 8
