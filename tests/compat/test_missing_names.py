"""A vendor name that pyshmem lacks is NotModelled, and still an AttributeError for `hasattr`."""

from importlib import import_module

import pytest

from pyshmem import host
from pyshmem.compat import pypto_pro
from pyshmem.device import asc
from pyshmem.device import pypto as pl
from pyshmem.device.asc.lib import runtime
from pyshmem.errors import NotModelled

MODULES = """host device device.simt device.sk device.blaze device.asc device.asc.adv device.asc.language device.asc.lib
    device.asc.lib.host device.asc.lib.runtime device.asc.lib.runtime.support device.asc.runtime
    device.asc.runtime.config device.pypto device.pypto.simt device.pypto.system compat.acl compat.acl.rt compat.pypto
    compat.pypto_pro compat.pypto_pro.runtime compat.pypto_pro.parser.diagnostics compat.shmem compat.shmem._pyshmem
    compat.shmem.core compat.shmem.core.rma compat.shmem.core.utils compat.shmem4py"""


@pytest.mark.parametrize("name", MODULES.split())
def test_a_name_of_a_newer_version_is_not_modelled(name):
    module = import_module(f"pyshmem.{name}")
    with pytest.raises(NotModelled, match="brand_new_call"):
        module.brand_new_call()
    assert not hasattr(module, "brand_new_call")


def test_a_misspelt_name_is_shown_the_closest():
    with pytest.raises(NotModelled, match="Fix: try aclrtMalloc"):
        host.aclrtMaloc(8)


def test_members_without_a_model_refuse():
    of_the_system = runtime.DeviceModuleType.RT_MODULE_TYPE_SYSTEM, runtime.DeviceInfoType.INFO_TYPE_CORE_NUM
    queue = asc.TQue.__new__(asc.TQue)
    for use in lambda: runtime.device_info(*of_the_system), lambda: pl.DT_INT4.get_bit(), queue.init_buf_handle:
        with pytest.raises(NotModelled):
            use()


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("DT_FP16", (16, False, False, "fp16", "half")),
        ("DT_BF16", (16, False, False, "bfloat16", "bfloat16_t")),
        ("DT_FP8E4M3FN", (8, False, False, "fp8e4m3fn", "float8_e4m3_t")),
        ("DT_FP8E8M0", (8, False, False, "fp8e8m0", "float8_e8m0_t")),
        ("DT_INT8", (8, True, False, "int8", "int8_t")),
        ("DT_UINT64", (64, False, True, "uint64", "uint64_t")),
    ],
)
def test_a_dtype_answers_pyptos_questions(name, facts):
    it = getattr(pypto_pro, name)
    assert (it.get_bit(), it.is_signed_int(), it.is_unsigned_int(), it.to_string(), it.to_c_type_string()) == facts
