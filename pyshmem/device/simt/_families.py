"""The table of the SIMT calls. Editors and type checkers read the stub beside this file."""

from collections.abc import Iterator

from pyshmem.calls.operands import GET, PUT
from pyshmem.calls.table import BYTES, DEVICE_TYPES, SIZES, UNTYPED, Family, family_exports
from pyshmem.device._caller import core_caller
from pyshmem.device.simt._calls import g, my_pe, n_pes, p, ptr, transfer

_TYPES = {name: dtype for name, dtype in DEVICE_TYPES.items() if name != "double"}


def _families() -> Iterator[Family]:
    for prefix, scope in (("aclshmem", ""), ("aclshmemx", "_warp"), ("aclshmemx", "_block")):
        for verb, putting in (("put", PUT), ("get", GET)):
            for suffix in ("", "_nbi"):
                yield Family(f"{prefix}_{{}}_{verb}{suffix}{scope}", _TYPES, transfer, (putting, scope))
                yield Family(f"{prefix}_{verb}{{}}{suffix}{scope}", SIZES, transfer, (putting, scope))
                yield Family(f"{prefix}_{verb}mem{suffix}{scope}", BYTES, transfer, (putting, scope))
            yield Family(f"aclshmemx_mte_{verb}_nbi{scope}", UNTYPED, transfer, (putting, scope))
    yield Family("aclshmem_{}_p", _TYPES, p)
    yield Family("aclshmem_{}_g", _TYPES, g)
    for make in (ptr, my_pe, n_pes):
        yield Family(f"aclshmem_{make.__name__}", UNTYPED, make)


__all__, __getattr__ = family_exports(__name__, core_caller, _families())
