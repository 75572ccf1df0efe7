"""Ascend C, spelled as in pyasc."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device._instructions.atomic_mode import *
    from pyshmem.device._instructions.core_sync import *
    from pyshmem.device._instructions.early_start import *
    from pyshmem.device._instructions.mmad import *
    from pyshmem.device._instructions.printf import *
    from pyshmem.device._values.enums import *
    from pyshmem.device._values.positions import *
    from pyshmem.device._values.scalars import *
    from pyshmem.device._values.shapes import *
    from pyshmem.device._values.structs import *
    from pyshmem.device._values.tensors import *
    from pyshmem.device.asc import adv as adv
    from pyshmem.device.asc._allocators import *
    from pyshmem.device.asc._copy.data_copy import *
    from pyshmem.device.asc._copy.nd_dma import *
    from pyshmem.device.asc._copy.params import *
    from pyshmem.device.asc._cube.conversions import *
    from pyshmem.device.asc._cube.loads import *
    from pyshmem.device.asc._cube.results import *
    from pyshmem.device.asc._cube.sparse import *
    from pyshmem.device.asc._cube.unfolding import *
    from pyshmem.device.asc._cube.unmodelled import *
    from pyshmem.device.asc._groups import *
    from pyshmem.device.asc._jit import *
    from pyshmem.device.asc._language import *
    from pyshmem.device.asc._namespaces import *
    from pyshmem.device.asc._option_groups import *
    from pyshmem.device.asc._pipe import *
    from pyshmem.device.asc._printing import *
    from pyshmem.device.asc._queues import *
    from pyshmem.device.asc._registers import *
    from pyshmem.device.asc._scalar_instructions import *
    from pyshmem.device.asc._scalar_memory import *
    from pyshmem.device.asc._sync import *
    from pyshmem.device.asc._system import *
    from pyshmem.device.asc._tensor_lists import *
    from pyshmem.device.asc._types import *
    from pyshmem.device.asc._vector.arithmetic import *
    from pyshmem.device.asc._vector.casts import *
    from pyshmem.device.asc._vector.lanes import *
    from pyshmem.device.asc._vector.moves import *
    from pyshmem.device.asc._vector.params import *
    from pyshmem.device.asc._vector.reductions import *
    from pyshmem.device.asc._vector.selection import *
    from pyshmem.device.asc._vector.sequences import *
    from pyshmem.device.asc._vector.sorting import *
    from pyshmem.device.asc._vector.transposes import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._jit",
            ".._values.scalars",
            ".._values.positions",
            "._system",
            ".._values.tensors",
            "._queues",
            "._pipe",
            "._types",
            "._sync",
            "._copy.params",
            "._copy.data_copy",
            ".._instructions.atomic_mode",
            ".._instructions.core_sync",
            "._language",
            ".._values.enums",
            ".._values.shapes",
            "._vector.arithmetic",
            "._vector.params",
            "._vector.casts",
            "._vector.moves",
            "._vector.reductions",
            "._vector.selection",
            "._vector.lanes",
            "._vector.transposes",
            "._vector.sorting",
            ".._values.structs",
            "._allocators",
            "._registers",
            "._scalar_instructions",
            ".._instructions.printf",
            "._printing",
            "._tensor_lists",
            "._option_groups",
            "._cube.conversions",
            "._cube.loads",
            ".._instructions.mmad",
            "._cube.results",
            "._vector.sequences",
            "._scalar_memory",
            "._groups",
            "._copy.nd_dma",
            "._cube.unfolding",
            "._cube.sparse",
            "._cube.unmodelled",
            "._namespaces",
            ".._instructions.early_start",
        ],
        is_vendors=True,
    )
