"""`shmem.core.utils`: the buffer and the errors."""

from pyshmem.base.missing import no_other_names, refusal
from pyshmem.compat.shmem._types import AclshmemError, AclshmemInvalid, Buffer

__all__ = ["Buffer", "AclshmemError", "AclshmemInvalid"]
setup_aclshmem_logger = refusal("shmem.core.utils.setup_aclshmem_logger", "use shmem.set_log_level")
__getattr__ = no_other_names(__name__)
