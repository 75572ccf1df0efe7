"""SuperKernel: fusing launches into one, whose cores call each kernel as a function."""

from pyshmem.base.missing import no_other_names
from pyshmem.calls.fusion_scope import Scope as scope
from pyshmem.calls.fusion_scope import is_capturing
from pyshmem.calls.superkernel import aclskOptimize, aclskScopeBegin, aclskScopeEnd
from pyshmem.device.sk._bindings import SK_BIND, bind, schedmode
from pyshmem.device.sk._functions import SkSystemArgs, cube, mix, sub_function, vector
from pyshmem.device.sk._structs import GM_ADDR, alignas
from pyshmem.device.sk._structs import ArgumentStruct as Struct
from pyshmem.machine.fusion.members import Mask

__all__ = [
    "scope",
    "is_capturing",
    "bind",
    "SK_BIND",
    "Mask",
    "schedmode",
    "Struct",
    "GM_ADDR",
    "alignas",
    "sub_function",
    "vector",
    "cube",
    "mix",
    "SkSystemArgs",
    "aclskScopeBegin",
    "aclskScopeEnd",
    "aclskOptimize",
]
__getattr__ = no_other_names(__name__)
