"""The C++ names of Ascend C's calls, and messages that use them."""

import re
from functools import cache
from importlib import import_module
from typing import Any

# Those that are not simply the Python name in capitals.
IRREGULAR = {
    "bitwise_and": "And",
    "bitwise_or": "Or",
    "bitwise_not": "Not",
    "enque": "EnQue",
    "deque": "DeQue",
    "ib_set": "IBSet",
    "ib_wait": "IBWait",
    "get_tpipe_ptr": "GetTPipePtr",
    "alloc_event_id": "AllocEventID",
    "fetch_event_id": "FetchEventID",
    "release_event_id": "ReleaseEventID",
    "trans_data_to_5hd": "TransDataTo5HD",
    "set_hf32_mode": "SetHF32Mode",
    "set_hf32_trans_mode": "SetHF32TransMode",
    "set_mm_layout_transform": "SetMMLayoutTransform",
    "set_fix_pipe_pre_quant_flag": "SetFixpipePreQuantFlag",
    "scalar_get_sff_value": "ScalarGetSFFValue",
    "icache_preload": "ICachePreLoad",
    "get_icache_preload_status": "GetICachePreloadStatus",
    "check_local_memory_ia": "CheckLocalMemoryIA",
    "ascend_is_aic": "ASCEND_IS_AIC",
    "ascend_is_aiv": "ASCEND_IS_AIV",
    "read_gm_by_pass_dcache": "ReadGmByPassDCache",
    "write_gm_by_pass_dcache": "WriteGmByPassDCache",
    "alloc_mutex_id": "AllocMutexID",
    "release_mutex_id": "ReleaseMutexID",
    "mutex_lock": "Mutex::Lock",
    "mutex_unlock": "Mutex::Unlock",
    "get_runtime_ub_size": "GetRuntimeUBSize",
    "printf": "printf",
    "SelMode": "SELMODE",
    "QuantModes": "QuantMode_t",
}
_PHRASES = [
    (r"\b(set|wait)_flag\((?:asc\.)?HardEvent\.(\w+)(?:, )?", lambda it: f"{it[1].title()}Flag<HardEvent::{it[2]}>("),
    (r"\bpipe_barrier\((?:asc\.)?(?:PipeID\.)?(PIPE_\w+)\)", r"PipeBarrier<\1>()"),
    (r"\bsync_all\((?:is_aiv_only=)?False\)", "SyncAll<false>()"),
    (r"give asc\.jit (a )?kernel_type.*", "mark the kernel with the cores that it needs, such as __mix__(1, 2)"),
    (r"give the kernel kernel_type=.*", "mark the kernel with __mix__(0, 1), or with another __mix__ ratio"),
    (r"`if asc\.ascend_is_aiv\(\)`", "`if ASCEND_IS_AIV`"),
    (r"\bforce=True\b", "true as its template argument FORCE"),
    (r"\baclrtSynchronizeStream\(None\)", "aclrtSynchronizeStream(nullptr)"),
    (r"call it from an @asc\.jit.*", "call it from a __global__ function"),
    (r"#\s*pyshmem:", "// pyshmem:"),
    (r"\bt\[n:\]", "t[n]"),
    (r"\breturns None\b", "returns null"),
    (r"\bis NULL \(None\)", "is null"),
    (r"\bpyshmem\.barrier_all\b", "aclshmem_barrier_all"),
    (r"\b(HardEvent|TPosition|RoundMode|CacheLine|DcciDst|MaskMode)\.(?=[A-Z])", r"\1::"),
    (r"\bQuantModes\.", "QuantMode_t::"),
]
_NOT_OURS = re.compile(r" {6}|  PE .*\.py:\d+$")
# A name of one word is also English, so it counts only where a call must be meant.
_WORD = re.compile(r"`[^`\n]*`|\bkernel \w+|\S*\.\w+:\d+|(\basc\.)?\b([a-z][a-z0-9_]*)\b(?=('s | reads| writes|\()?)")


def cpp_name(name: str) -> str:
    return IRREGULAR.get(name) or "".join(part[:1].upper() + part[1:] for part in name.split("_"))


def python_name(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def field_name(name: str) -> str:
    return name[0] + cpp_name(name)[1:]


@cache
def _names() -> dict[str, str]:
    asc: Any = import_module("pyshmem.device.asc")
    offered = [getattr(asc, name) for name in asc.__all__ if name[0].isupper()]
    classes = [asc.TPipe, asc.TBufPool, asc.TQue, asc.TBuf, asc.LocalTensor, asc.GlobalTensor]
    calls = [name for name in asc.__all__ if name.islower() and name not in dir(asc._types)]
    methods = [name for kind in classes for name in dir(kind) if "_" in name[1:-1] or name in IRREGULAR]
    fields = [name for kind in offered for name in getattr(kind, "__dataclass_fields__", ()) if "_" in name]
    return {name: field_name(name) for name in fields} | {name: cpp_name(name) for name in calls + methods}


def in_cpp(text: str) -> str:
    """The text with its calls spelled as in C++. A report's lines of source, and those about Python, stay."""
    return "\n".join(line if _NOT_OURS.match(line) else _respelled(line) for line in text.split("\n"))


def _respelled(line: str) -> str:
    for pattern, words in _PHRASES:
        line = re.sub(pattern, words, line)  # type: ignore[call-overload]
    return _WORD.sub(_word, line)


def _word(found: re.Match[str]) -> str:
    prefix, name, follower = found.groups()
    is_call = name and (prefix or follower or "_" in name or name in IRREGULAR or not found.start())
    return _names().get(name, found[0]) if is_call else found[0]
