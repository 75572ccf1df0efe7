"""pyasc's module tree under `asc.language`. Here every one of those modules offers all of `asc`."""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from pyshmem.device._values.structs import BaseField
from pyshmem.device.asc import _language, _types
from pyshmem.memory.dtypes import int8

_ASC: Any = sys.modules[__package__]  # names are looked up there only when a program asks for them
_TREE = {
    "core": "aipp_types array constexpr dtype enums ir_value memory_allocator ops properties range struct tensor "
    "types utils",
    "basic": "block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe list_tensor mm proposal "
    "scalar set_atomic sys_var vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_duplicate vec_gather "
    "vec_gather_mask vec_reduce vec_scatter vec_ternary_scalar vec_transpose vec_unary vec_vconv",
    "fwk": "tpipe",
    "adv": "activation math matmul normalization quantization sort tiling types",
}
_HIDDEN_BY_A_CALL = ("array", "range", "data_copy", "dump_tensor", "fixpipe")  # `core.range` is the call, as in pyasc
_DTYPES = {name: getattr(_types, name) for name in _types.__all__ if name not in ("DataType", "bfloat16")}
_ONLY_HERE = {
    "KnownTypes": SimpleNamespace(**_DTYPES, bool_=int8),
    "bool_": int8,
    "Array": _language.Array,
    "BaseField": BaseField,
    **dict.fromkeys(["Numeric", "PlainValue", "RuntimeNumeric"], int | float),
    "RuntimeInt": int,
    "RuntimeFloat": float,
    "RuntimeBool": bool,
}

core: Any
basic: Any
fwk: Any
__path__: list[str] = []


def _find(name: str, first: Any = _ASC) -> Any:
    if name in _ONLY_HERE:
        return _ONLY_HERE[name]
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    return getattr(first if hasattr(first, name) else _ASC, name)


def _add_module(parent: ModuleType, name: str, is_adv: bool) -> ModuleType:
    module = ModuleType(f"{parent.__name__}.{name}")
    vars(module).update(__path__=[], __getattr__=lambda wanted: _find(wanted, _ASC.adv if is_adv else _ASC))
    sys.modules[module.__name__] = module
    if name not in _HIDDEN_BY_A_CALL:
        setattr(parent, name, module)
    return module


def __getattr__(name: str) -> Any:
    return _find(name)


for _group, _members in _TREE.items():
    _package = _add_module(sys.modules[__name__], _group, _group == "adv")
    for _member in _members.split():
        _add_module(_package, _member, _group == "adv")
