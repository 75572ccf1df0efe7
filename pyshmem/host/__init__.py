"""What a host program calls: the ACL runtime and ACLSHMEM, under their C names."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.base.constants import *
    from pyshmem.calls.instances import *
    from pyshmem.calls.rows import *
    from pyshmem.calls.superkernel import *
    from pyshmem.calls.teams import *
    from pyshmem.host._acl_device import *
    from pyshmem.host._acl_memory import *
    from pyshmem.host._acl_streams import *
    from pyshmem.host._attributes import *
    from pyshmem.host._families import *
    from pyshmem.host._heap import *
    from pyshmem.host._init import *
    from pyshmem.host._kernel_config import *
    from pyshmem.host._library import *
    from pyshmem.host._log import *
    from pyshmem.host._older_dialect import *
    from pyshmem.host._on_stream import *
    from pyshmem.host._teams import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "..base.constants",
            "._acl_device",
            "._acl_memory",
            "._acl_streams",
            "._init",
            "._older_dialect",
            "._heap",
            "._families",
            "._log",
            "._attributes",
            "._teams",
            "..calls.teams",
            "._on_stream",
            "._kernel_config",
            "._library",
            "..calls.instances",
            "..calls.rows",
            "..calls.superkernel",
        ],
        is_vendors=True,
    )
