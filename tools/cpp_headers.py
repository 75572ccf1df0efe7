"""Writes the C++ headers that follow from the Python API. Run it after changing a call, an enum or a struct."""

import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyshmem import device, host
from pyshmem.base.chips import DEFAULT_950, DEFAULT_CHIP
from pyshmem.cpp._abi import CPP_TYPES, INCLUDE
from pyshmem.cpp._spellings import IRREGULAR, cpp_name, field_name
from pyshmem.device import asc
from pyshmem.memory.dtypes import C_TYPES

# Other names under which programs include each header.
OTHER_NAMES = {
    "kernel_operator.h": "kernel_basic_intf.h kernel_common.h kernel_tensor.h kernel_tpipe.h kernel_utils.h "
    "kernel_operator_intf.h kernel_operator_list_tensor_intf.h basic_api/kernel_basic_intf.h "
    "basic_api/kernel_vec_intf.h basic_api/kernel_cube_intf.h utils/debug/asc_printf.h utils/debug/asc_assert.h",
    "acl/acl.h": "acl/acl_rt.h acl/acl_base.h",
    "shmem.h": "aclshmem.h shmem_api.h shmemi_host_common.h host/shmem_host_def.h host_device/shmem_common_types.h "
    "utils/prof/shmemi_prof.h",
    "opdev/fp16_t.h": "opdev/bfloat16.h",
}


def header(includes: str, lines: Iterator[str] | list[str], namespace: str = "") -> str:
    head = ["// Written by tools/cpp_headers.py. Do not edit.", "#pragma once", "#pragma GCC system_header"]
    head += [f'#include "{name}"' for name in includes.split()]
    body = [f"namespace {namespace} {{", *lines, "}"] if namespace else [*lines]
    return "\n".join([*head, *[""] * bool(body), *body, ""])


def parameters_of(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def note_of(annotation: Any) -> str:
    return annotation if isinstance(annotation, str) else getattr(annotation, "__name__", str(annotation))


def function(result: str, name: str, parameters: list[str], entry: str, values: list[str], how: str = "") -> str:
    """A template is compiled only where it is used."""
    how = how or ("call" if result == "void" else f"ask<{result}>")
    body = f'return pyshmem::{how}("{entry}", {{{", ".join(values)}}});'
    return f"template <int = 0> PYSHMEM_API {result} {name}({', '.join(parameters)}) {{ {body} }}"


# Types and enums

GLOBAL_ENUMS = {"PipeID": "pipe_t", "QuantModes": "QuantMode_t", "pad_t": "pad_t"}
ENUM_ALIASES = {"TPosition": "LCM = VECCALC"}


def dtypes() -> Iterator[str]:
    numbered = list(enumerate(CPP_TYPES.values()))
    yield from (f"using {name} = pyshmem::Packed<{number}>;" for number, name in numbered[12:])
    yield "namespace pyshmem {"
    yield "template <class T> inline constexpr int16_t other_dtype = 0;"
    for (number, _), bits in zip(numbered[8:10], (10, 7), strict=True):
        yield f"template <class Owner> inline constexpr int16_t other_dtype<Real16<{bits}, Owner>> = {number};"
    yield from (f"template <> inline constexpr int16_t other_dtype<{name}> = {at};" for at, name in numbered[10:])
    yield "}"


def enumeration(kind: enum.EnumType, name: str, is_scoped: bool = True) -> str:
    members = [f"{key} = {member.value}" for key, member in kind.__members__.items()]
    members += filter(None, [ENUM_ALIASES.get(name)])
    return f"enum {'class ' * is_scoped}{name} {{ {', '.join(members)} }};"


def enum_name(cpp: str, python: str) -> str:
    return f'template <> inline constexpr const char *pyshmem::enum_name<{cpp}> = "asc.{python}";'


def builtins() -> Iterator[str]:
    for python, cpp in GLOBAL_ENUMS.items():
        yield from (enumeration(getattr(asc, python), cpp, False), enum_name(cpp, python))


def enums() -> Iterator[str]:
    for name in asc.__all__:
        kind, cpp = getattr(asc, name), IRREGULAR.get(name, name)
        if not isinstance(kind, enum.EnumType) or name in (*GLOBAL_ENUMS, "KernelType"):
            continue
        if name != kind.__name__:
            yield f"namespace AscendC {{ using {name} = {kind.__name__}; }}"
        else:
            yield f"namespace AscendC {{ {enumeration(kind, cpp)} }}"
            yield enum_name(f"AscendC::{cpp}", name)


# Structs of parameters. Every integer is wide, so that Python can refuse what the hardware's field would cut short.

BY_HAND = {
    "DataCopyPadExtParams",
    "InitConstValueParams",
    "FixpipeConfig",
    "MrgSortSrcList",
    "MrgSort4Info",
    "VdeqInfo",
}
BY_HAND |= {"NdDmaParams", "FixpipeParamsArch3510", "CodegenOptions", "CompileOptions", "LaunchOptions"}
FIELD_NAMES = {"nz2nd_en": "nz2ndEn", "deq_value_in": "deqValue", "sid_store_mode_in": "sidStoreMode"}
FIELD_NAMES |= {"is_relu_in": "isRelu", "pad_mode_in": "padMode", "pad_value_in": "padValue"}
FIELD_TYPES = {"block_mode": "BlockMode", "deq_scale": "DeqScale", "pad_mode_in": "pad_t", "QuantModes": "QuantMode_t"}
FIELD_TYPES |= {"deq_scalar": "uint64_t", "padding_value": "uint64_t", "int": "int64_t"}
# Where C++ starts a field at another value than Python does.
FIELD_DEFAULTS = {
    "LoadData2DParams": {"repeat_times": 0},
    "LoadData2dTransposeParams": {"repeat_times": 0},
    "CopyRepeatParams": {"dst_repeat_size": 8, "src_repeat_size": 8},
    "GatherMaskParams": {"repeat_times": 0, "src0_repeat_stride": 8, "src1_repeat_stride": 8},
    "Nz2NdParamsFull": {"nd_num": 1, "src_nd_matrix_stride": 1, "dst_nd_matrix_stride": 1},
}
# Where a constructor does not take every field in order: the numbers of the fields that each takes.
CONSTRUCTORS = {
    "MmadParams": [range(8), (0, 1, 2, 8, 9, 10)],
    "FixpipeParamsV220": [(0, 1, 2, 3, 9), (0, 1, 2, 3, 9, 4, 5, 6, 7, 8, 10), (0, 1, 2, 3, 9, 4, 5, 6, 7, 8, 10, 11)],
    "LoadData2dTransposeParams": [range(5), range(6)],
    "LoadData2dTransposeParamsV2": [range(6), range(7)],
    "DataCopyCO12DstParams": [range(8)],
}


def conversion(entry: str, fields: list[str]) -> str:
    body = f'return pyshmem::make("{entry}", {{{", ".join(fields)}}});'
    return f"    PYSHMEM_API operator pyshmem::Value() const {{ {body} }}"


def struct(name: str, kind: Any) -> Iterator[str]:
    fields = dataclasses.fields(kind)
    names = [FIELD_NAMES.get(field.name) or field_name(field.name) for field in fields]
    notes = [note_of(field.type) for field in fields]
    types = [
        FIELD_TYPES.get(field.name) or FIELD_TYPES.get(note, note) for field, note in zip(fields, notes, strict=True)
    ]
    yield f"struct {name} {{"
    for field, own, kind_name in zip(fields, names, types, strict=True):
        if name == "DataCopyParams" and own.endswith("Stride"):  # it has a second name
            yield f"    union {{ {kind_name} {own} = 0, {own[:3]}Gap; }};"
            continue
        default = FIELD_DEFAULTS.get(name, {}).get(field.name, field.default)
        yield f"    {kind_name} {own} = {kind_name}({0 if default is dataclasses.MISSING else int(default)});"
    yield from ["    uint8_t sid = 0;  // it has no effect"] * (name == "DataCopyCO12DstParams")
    yield f"    {name}() = default;"
    for taken in CONSTRUCTORS.get(name, [range(len(fields))]):
        given = ", ".join(f"{types[at]} {names[at]}" for at in taken)
        stored = ", ".join(f"{names[at]}({names[at]})" for at in sorted(taken))
        yield f"    PYSHMEM_API constexpr {name}({given}) : {stored} {{}}"
    yield conversion(f"asc.{name}", names)
    yield "};"


def tiling(name: str, cpp: str) -> Iterator[str]:
    """The host computes it, and a kernel takes it by value, so it has the hardware's layout."""
    fields = getattr(asc.adv, name).dtype.fields
    yield f"struct {cpp} {{"
    yield from (f"    {CPP_TYPES[dtype.name]} {field_name(key)} = 0;" for key, (dtype, _) in fields.items())
    yield conversion(f"asc.adv.{name} {' '.join(fields)}", list(map(field_name, fields)))
    yield "};"


def unfolding() -> Iterator[str]:
    """Its first field is an array, and one has the type of the elements."""
    defaults = {field_name(name): value for name, value in vars(asc.LoadData3DParamsV2()).items()}
    _, *names = defaults
    types = {name: "T" if name == "padValue" else "int64_t" for name in names}
    yield "template <class T> struct LoadData3DParamsV2 {"
    yield "    uint8_t padList[4] = {};"
    yield from (f"    {types[name]} {name} = {defaults[name]:d};" for name in names)
    yield "    LoadData3DParamsV2() = default;"
    given = ", ".join(f"{types[name]} {name}{' = 0' * (at > 15)}" for at, name in enumerate(names))
    stored = ", ".join(f"{name}({name})" for name in names)
    yield f"    LoadData3DParamsV2(const uint8_t p[], {given}) : padList{{p[0], p[1], p[2], p[3]}}, {stored} {{}}"
    yield conversion("asc.LoadData3DParamsV2", ["pyshmem::array(padList, 4)", *names])
    yield "};"


def params() -> Iterator[str]:
    for name in asc.__all__:
        if dataclasses.is_dataclass(kind := getattr(asc, name)) and name not in BY_HAND:
            yield from struct(name, kind)
    yield from tiling("SoftmaxTiling", "SoftMaxTiling")
    yield from tiling("RmsNormTiling", "RmsNormTiling")
    yield from unfolding()
    yield "using LoadData2dParams = LoadData2DParams;"


# Instructions

CHANGE_THE_TYPE = {"axpy", "mul_add_dst", "add_deq_relu", "add_relu_cast", "sub_relu_cast", "mul_cast"}
SHAPES = {"dst src": "UNARY", "dst src0 src1": "BINARY", "dst src scalar": "WITH_SCALAR"}


def vector() -> Iterator[str]:
    from pyshmem.device.asc._vector import arithmetic

    for name in dict.fromkeys([*arithmetic.__all__, *sorted(CHANGE_THE_TYPE)]):
        shape = SHAPES[" ".join(one.name for one in parameters_of(getattr(asc, name))[:-2])]
        yield f"PYSHMEM_{shape}({'TWO_TYPES' if name in CHANGE_THE_TYPE else 'ONE_TYPE'}, {cpp_name(name)}, {name})"
    for name in asc.adv.__all__:
        names = [one.name for one in parameters_of(getattr(asc.adv, name))]
        if names[-3:] == ["count", "temp_buffer", "is_reuse_source"] and "scalar" not in names:
            yield f"PYSHMEM_{SHAPES[' '.join(names[:-3])]}_MATH({cpp_name(name)}, {name})"


NOT_PLAIN = {"ascend_is_aic", "ascend_is_aiv", "get_sys_workspace", "get_hccl_context", "get_store_atomic_config"}
NOT_PLAIN |= {"get_mrg_sort_result", "wait_pre_task_end", "scalar_get_count_of_value", "scalar_get_sff_value"}
NOT_PLAIN |= {"alloc_mutex_id", "ceildiv", "property", "get_tpipe_ptr"}


def system() -> Iterator[str]:
    """The calls that take only integers and switches."""
    for chip in (DEFAULT_CHIP, DEFAULT_950):
        yield f"constexpr uint32_t UB_BYTES_OF_{chip.arch} = {chip.memories['UB']};"
    for name in asc.__all__:
        call = getattr(asc, name)
        if name in NOT_PLAIN or not inspect.isroutine(call) or name in ("number", "jit"):
            continue
        given = parameters_of(call)
        if all(note_of(one.annotation) in ("int", "bool") for one in given):
            gives = inspect.signature(call).return_annotation not in (None, "None", "NoReturn") and name != "trap"
            words = {"value_in": "uint64_t", "config": "uint64_t", "bool": "bool"}
            declared = [
                f"{words.get(one.name) or words.get(note_of(one.annotation), 'int64_t')} {one.name}" for one in given
            ]
            yield function(
                "int64_t" if gives else "void", cpp_name(name), declared, f"asc.{name}", [one.name for one in given]
            )


# ACL and ACLSHMEM

ACL_ENUMS = {"aclrtMemcpyKind": "ACL_MEMCPY_", "aclrtMemMallocPolicy": "ACL_MEM_MALLOC_"}
ACL_ENUMS |= {"aclrtEventRecordedStatus": "ACL_EVENT_RECORDED_"}
SHMEM_ENUMS = {"aclshmemx_bootstrap_t": "ACLSHMEMX_INIT_", "data_op_engine_type_t": "ACLSHMEM_DATA_OP_"}
SHMEM_ENUMS |= {"aclshmemx_init_status_t": "ACLSHMEM_STATUS_", "aclshmem_transport_t": "ACLSHMEM_TRANSPORT_"}
SHMEM_ENUMS |= {"aclshmem_signal_op_type_t": "ACLSHMEM_SIGNAL_", "aclshmem_cmp_op_type_t": "ACLSHMEM_CMP_"}
SHMEM_ENUMS |= {"aclshmem_mem_type_t": "(HOST|DEVICE)_SIDE"}


def constants(names: list[str], groups: dict[str, str]) -> Iterator[str]:
    values = {name: getattr(host, name) for name in names}
    for kind, pattern in groups.items():
        members = [f"{name} = {values.pop(name)}" for name in names if re.match(pattern, name)]
        yield f"enum {kind} : int {{ {', '.join(members)} }};"
    yield from (
        f"constexpr {'int' if value < 2**31 else 'uint64_t'} {name} = {value};" for name, value in values.items()
    )


ELEMENTS = {name: CPP_TYPES[dtype] for name, dtype in C_TYPES.items()} | {"char": "char"}
ADDRESSES = {"dest", "source", "dst", "src", "ivar", "ivars"}
ANY_ADDRESS = {"sig_addr", "status", "indices", "context", "ub", "buf", "ptr"}
SHMEM_TYPES = {"nelems": "pyshmem::Elements", "elem_size": "pyshmem::Elements", "stream": "pyshmem::Stream"}
SHMEM_TYPES |= dict.fromkeys(["cmp", "sig_op", "cmo_type"], "pyshmem::Choice") | {"mem_type": "aclshmem_mem_type_t"}
SHMEM_TYPES |= dict.fromkeys(["size", "nmemb", "alignment", "config", "instance_id"], "uint64_t")
RESULTS = [
    (r"_(g|atomic_(fetch\w*|swap|compare_swap))$", "T"),
    (r"_(any|some)(_vector)?$", "size_t"),
    (r"_test(_all_vector)?$|signal_wait_until$|_my_pe$|_n_pes$|_translate_pe$|_pe_mapping$", "int"),
    (r"_roce_(barrier|team_sync|sync)", "int"),
    (r"alloc$|_align$|_heap_base$|_ptr$", "void *"),
    (r"^util_get", "uint64_t"),
]
WITH_A_STATUS = r"_set_\w+_config$|_set_log_level$|_instance_ctx_set$"
# The forms of those that take *args.
BUFFERED = ["dst src buf ub_size elem_size pe sync_id", "dst src buf elem_size pe sync_id"]
FORMS = {f"aclshmemx_mte_{verb}_nbi": [*BUFFERED, "dst src elem_size pe sync_id"] for verb in ("put", "get")}
FORMS |= {f"aclshmemx_sdma_{verb}_nbi": BUFFERED for verb in ("put", "get")}
FORMS |= {f"aclshmemx_sdma_{verb}": ["buf ub_size sync_id", "buf sync_id"] for verb in ("quiet", "notify_record")}
FORMS["aclshmemx_cmo_nbi"] = [f"src elem_size cmo_type {rest}" for rest in FORMS["aclshmemx_sdma_quiet"]]
OLDER_NAMES = {"shmem_mte_set_ub_params": "aclshmemx_set_mte_config", "shmemx_get_ffts_config": "util_get_ffts_config"}
OLDER_NAMES |= {"shmemx_set_ffts_config": "util_set_ffts_config", "shmem_init_attr": "aclshmemx_init_attr"}


def shmem_call(name: str, call: Any) -> Iterator[str]:
    element = ELEMENTS.get(name.split("_")[1], "")
    head = "template <class T>" if "_atomic_" in name and not element else ""
    element = element or ("T" if head else "void")
    result = next((kind for pattern, kind in RESULTS if re.search(pattern, name)), "void").replace("T", element)
    own = parameters_of(call)
    defaults = {one.name: one.default for one in own if one.default is not one.empty}
    for names in [form.split() for form in FORMS.get(name, [])] or [[one.name for one in own]]:
        declared = []
        for one in names:
            kind = SHMEM_TYPES.get(one, "int64_t")
            if one in ADDRESSES or (one == "value" and name.endswith("_vector")):
                kind = "T *" if head else f"pyshmem::Address<{element}>"
            elif one in ANY_ADDRESS:
                kind = "pyshmem::Address<void>"
            elif one in ("value", "cond") and element != "void":
                kind = f"pyshmem::Same<{element}>"
            elif one == "signal":
                kind = "uint64_t" if "udma" in name else "int32_t"
            default = defaults.get(one, inspect.Parameter.empty)
            given = (
                ""
                if default is inspect.Parameter.empty
                else " = nullptr"
                if default is None
                else f" = {kind}({default})"
            )
            declared.append(f"{kind} {one}{given}")
        if re.search(WITH_A_STATUS, name):
            yield function("int", name, declared, f"shmem.{name}", names, "attempt")
            continue
        if "_udma_" in name and "buf" in names:  # the scalar unit needs no buffer to write the request
            head = "template <class T = void, pipe_t WQE_PIPE = PIPE_MTE3>"
            names = ["WQE_PIPE == PIPE_S ? decltype(buf)(nullptr) : buf" if one == "buf" else one for one in names]
        line = function(result, name, declared, f"shmem.{name}", names)
        yield line.replace("template <int = 0>", head) if head else line
        if re.search(r"_test|_any|_some", name) and name in host.__all__:  # the host stores its result
            body = f"*result = {name}({', '.join(names)});"
            yield f"template <int = 0> void {name}({', '.join(declared)}, {result} *result) {{ {body} }}"


def shmem() -> Iterator[str]:
    names = [name for name in device.__all__ if isinstance(getattr(device, name), int) and name != "SIZE_MAX"]
    yield from constants(names, SHMEM_ENUMS)
    yield from (
        enumeration(getattr(device, name), name) for name in ("AIC_SIGNAL_OP", "AIC_CMP_TYPE", "ACLSHMEMCMOTYPE")
    )
    yield "using aclshmem_team_t = int;"
    by_hand = (INCLUDE / "shmem.h").read_text()
    calls = {name: getattr(side, name) for side in (host, device) for name in side.__all__}
    calls = {name: call for name, call in calls.items() if re.match("aclshmem|util_|SHMEMI", name)}
    for name, call in calls.items():
        if not isinstance(call, type) and not re.search(rf"^(inline|PYSHMEM_API) [\w *]+\b{name}\(", by_hand, re.M):
            yield from shmem_call(name, call)
    older = {name[3:]: name for name in [*calls, "aclshmem_team_t"] if name.startswith("acl")}
    older |= {name[3:]: name for name in names if name.startswith("ACL")}
    for name in calls:
        if found := re.fullmatch(r"aclshmemx?_(\w+?)_(put|get)(_signal|_nbi|_signal_nbi)?", name):
            kind, verb, rest = found.groups("")
            older[f"shmem_{verb}_{kind}_mem{rest}" if kind in ELEMENTS else f"shmem_{kind}_{verb}_mem{rest}"] = name
    yield from (f"#define {old} {new}" for old, new in (older | OLDER_NAMES).items())


def headers() -> dict[Path, str]:
    texts = {
        "dtypes": header("pyshmem/halves.h", dtypes()),
        "builtins": header("pyshmem/values.h", builtins()),
        "enums": header("pyshmem/language.h", enums()),
        "params": header("pyshmem/operands.h pyshmem/tensors.h", params(), "AscendC"),
        "vector": header("pyshmem/vector_forms.h", vector(), "AscendC"),
        "system": header("pyshmem/generated/params.h", system(), "AscendC"),
        "acl": header("", constants([name for name in host.__all__ if name.startswith("ACL_")], ACL_ENUMS)),
        "shmem": header("pyshmem/operands.h", shmem()),
    }
    files = {INCLUDE / f"pyshmem/generated/{name}.h": text for name, text in texts.items()}
    return files | {
        INCLUDE / other: header(name, []) for name, others in OTHER_NAMES.items() for other in others.split()
    }


if __name__ == "__main__":
    for path, text in headers().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
