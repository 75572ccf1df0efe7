"""ACLSHMEM as a library: its version, its way out of a job, and its settings for a store that is not needed here."""

from typing import Any, NoReturn

from pyshmem.base import constants
from pyshmem.base.arguments import c_int
from pyshmem.session import this_pe

__all__ = [
    "aclshmem_global_exit",
    "aclshmem_info_get_version",
    "aclshmem_info_get_name",
    "aclshmemx_set_conf_store_tls",
    "aclshmemx_set_config_store_tls_key",
]


def aclshmem_global_exit(status: int) -> NoReturn:
    """End every PE now, with this exit status. One PE's call is enough."""
    this_pe().ending.abort(c_int(status, "aclshmem_global_exit's status"))


def aclshmem_info_get_version() -> tuple[int, int]:
    return constants.ACLSHMEM_MAJOR_VERSION, constants.ACLSHMEM_MINOR_VERSION


def aclshmem_info_get_name() -> str:
    return "ACLSHMEM v1.1.1"


def aclshmemx_set_conf_store_tls(enable: bool, tls_info: str | bytes | None = None, tls_info_len: int = 0) -> int:
    """It has no effect, as there is no configuration store to protect."""
    return 0


def aclshmemx_set_config_store_tls_key(
    tls_pk: Any, tls_pk_len: int = 0, tls_pk_pw: Any = None, tls_pk_pw_len: int = 0, decrypt_handler: Any = None
) -> int:
    """It has no effect. The key is neither read nor kept."""
    return 0
