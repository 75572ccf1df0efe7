"""The options of `asc.jit`, which a launch also takes as keywords."""

from typing import Any

from pyshmem.base.arguments import true_or_false, whole_number
from pyshmem.base.pipes import KernelType
from pyshmem.errors import InvalidArgument

# Only kernel_type, matmul_cube_only, auto_sync and insert_sync change what a kernel means. The others steer a
# compiler's output and diagnostics.
CODEGEN_OPTIONS: dict[str, Any] = {"capture_exceptions": True, "ir_multithreading": True}
COMPILE_OPTIONS: dict[str, Any] = {
    "debug": False,
    "strip_loc": False,
    "verify_sync": False,
    "print_ir_before_all": False,
    "run_passes": True,
    "kernel_type": None,
    "opt_level": 3,
    "auto_sync": True,
    "auto_sync_log": "",
    "bisheng_options": None,
    "always_compile": False,
    "matmul_cube_only": False,
    "insert_sync": None,
}
OPTIONS = CODEGEN_OPTIONS | COMPILE_OPTIONS


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: _checked(name, value) for name, value in options.items()}


def _checked(name: str, value: Any) -> Any:
    if name in ("core_num", "stream"):
        raise InvalidArgument(f"{name} is no option of asc.jit", fix="give it at the launch: kernel[core_num, stream]")
    if name not in OPTIONS:
        raise InvalidArgument(f"asc.jit has no option {name!r}; the options are {', '.join(sorted(OPTIONS))}")
    if value is None or name in ("auto_sync_log", "bisheng_options"):
        return value
    if name == "opt_level":
        return whole_number(value, "opt_level", 0, 3)
    if name == "kernel_type":
        if not isinstance(value, KernelType) and (type(value) is not int or value >= len(KernelType) or value < 0):
            raise InvalidArgument(
                f"kernel_type must be a KernelType ({', '.join(KernelType.__members__)}), not {value!r}"
            )
        return KernelType(value)
    return true_or_false(value, f"option {name}")
