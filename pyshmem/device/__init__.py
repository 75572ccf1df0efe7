"""What a kernel calls: ACLSHMEM under its C names, and Ascend C in `asc`."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.base.constants import *
    from pyshmem.calls.instances import *
    from pyshmem.calls.rows import *
    from pyshmem.calls.teams import *
    from pyshmem.device._context import *
    from pyshmem.device._engines import *
    from pyshmem.device._families import *
    from pyshmem.device._ordering import *
    from pyshmem.device._profile import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "..base.constants",
            "._context",
            "._families",
            "..calls.rows",
            "._ordering",
            "..calls.teams",
            "._engines",
            "._profile",
            "..calls.instances",
        ],
        is_vendors=True,
    )
