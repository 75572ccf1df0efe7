import numpy as np
import pytest

from pyshmem import host
from pyshmem.errors import Error, InvalidArgument, KernelWarning, OutOfBounds, OutOfMemory, UseAfterFree
from pyshmem.session import renew_pe, this_pe

H2H, H2D, D2H, D2D, DEFAULT = range(5)


def test_data_goes_to_the_device_and_back():
    data, first, second, back = np.arange(8.0), host.aclrtMalloc(64), host.aclrtMalloc(64), host.aclrtMallocHost(64)
    assert host.aclrtMemcpy(first, 64, data, 64, host.ACL_MEMCPY_HOST_TO_DEVICE) == 0
    assert host.aclrtMemcpy(second, 64, first, 64, host.ACL_MEMCPY_DEVICE_TO_DEVICE) == 0
    assert host.aclrtMemset(second + 8, 56, 0, 16) == 0
    assert host.aclrtMemcpy(back, 64, second, 64, host.ACL_MEMCPY_DEVICE_TO_HOST) == 0
    assert back.view(np.float64).numpy().tolist() == [0, 0, 0, 3, 4, 5, 6, 7]
    assert host.aclrtFree(first) == host.aclrtFree(second) == host.aclrtFreeHost(back) == 0


@pytest.mark.parametrize("kind", [H2H, H2D, D2H, D2D, DEFAULT])
@pytest.mark.parametrize(
    ("true_kind", "name"),
    [(H2H, "HOST_TO_HOST"), (H2D, "HOST_TO_DEVICE"), (D2H, "DEVICE_TO_HOST"), (D2D, "DEVICE_TO_DEVICE")],
)
def test_a_wrong_kind_is_a_warning_in_a_blocking_copy_and_an_error_in_a_queued_one(kind, true_kind, name):
    source, target = (host.aclrtMallocHost(4) if side == "HOST" else host.aclrtMalloc(4) for side in name.split("_TO_"))
    host.aclrtMemset(source, 4, 9, 4)
    host.aclrtMemset(target, 4, 1, 4)
    if kind in (true_kind, DEFAULT):
        host.aclrtMemcpy(target, 4, source, 4, kind)
        assert target.numpy().tolist() == [9] * 4
    else:
        with pytest.raises(InvalidArgument, match=f"use ACL_MEMCPY_{name}"):
            host.aclrtMemcpyAsync(target, 4, source, 4, kind)
        assert target.numpy().tolist() == [1] * 4
        this_pe()._warned.clear()
        with pytest.warns(KernelWarning, match=f"use ACL_MEMCPY_{name}"):
            host.aclrtMemcpy(target, 4, source, 4, kind)
        assert target.numpy().tolist() == [9] * 4


def test_the_runtimes_other_policies_and_kinds_are_taken():
    source, target = (host.aclrtMalloc(4, policy) for policy in (7, host.ACL_MEM_TYPE_HIGH_BAND_WIDTH))
    host.aclrtMemset(source, 4, 9, 4)
    host.aclrtMemcpy(target, 4, source, 4, host.ACL_MEMCPY_INNER_DEVICE_TO_DEVICE)
    assert target.numpy().tolist() == [9] * 4


@pytest.mark.parametrize(("dest_max", "count", "message"), [(8, 16, "destMax is 8"), (64, 32, "needs 32 bytes")])
def test_a_copy_is_held_to_dest_max_and_to_the_allocation(dest_max, count, message):
    target = host.aclrtMalloc(16)
    with pytest.raises(OutOfBounds, match=message) as caught:
        host.aclrtMemcpy(target, dest_max, np.ones(64, np.uint8), count, H2D)
    assert caught.value.code == host.ACL_ERROR_INVALID_PARAM and not target.numpy().any()


def test_memory_is_freed_once_from_its_start_by_its_own_call():
    pointer = host.aclrtMalloc(64)
    for free, wrong in [(host.aclrtFreeHost, pointer), (host.aclrtFree, pointer + 1), (host.aclrtFree, np.zeros(1))]:
        with pytest.raises(InvalidArgument, match="needs a pointer that aclrtMalloc"):
            free(wrong)
    host.aclrtFree(pointer)
    for use in (host.aclrtFree, lambda pointer: pointer.numpy(1), lambda pointer: host.aclrtMemset(pointer, 1, 0, 1)):
        with pytest.raises(UseAfterFree, match=r"test_acl\.py"):
            use(pointer)


def test_more_memory_than_the_chip_has_is_refused():
    with pytest.raises(OutOfMemory, match="64 GiB") as caught:
        host.aclrtMalloc(65 << 30)
    assert caught.value.code == host.ACL_ERROR_RT_MEMORY_ALLOCATION


def test_the_runtime_fails_with_acls_codes():
    def code(call, *arguments):
        with pytest.raises(Error) as caught:
            call(*arguments)
        return caught.value.code

    renew_pe()
    assert code(host.aclFinalize) == 100001
    assert host.aclInit(None) == 0
    assert code(host.aclInit) == 100002
    assert code(host.aclrtGetDevice) == 107002
    assert code(host.aclrtSetDevice, -1) == 107001
    assert (host.aclrtSetDevice(3), host.aclrtGetDevice(), host.aclrtGetSocName()) == (0, 3, "Ascend910B1")
    assert code(host.aclrtResetDevice, 2) == 107001
    assert code(host.aclrtMalloc, 0) == 100000
    assert host.aclrtResetDevice(3) == host.aclFinalize() == 0
    assert code(host.aclFinalize) == 100037


def test_sizeof_follows_c():
    assert host.sizeof(host.aclshmem_host_aicore_context_t) == 4 + 4 + 2 * 8 * 16384
    assert (host.sizeof(np.int32), host.sizeof(np.zeros(3, np.int16))) == (4, 6)
