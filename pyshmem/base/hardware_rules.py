"""The one table of what runs here but would fail on an NPU. `python tools/hardware_page.py` makes its page."""

from typing import NamedTuple


class Rule(NamedTuple):
    what: str  # the program's part, then what hardware makes of it
    fix: str
    source: str  # a repository of the vendor's, then its files


SECTIONS: dict[str, dict[str, Rule]] = {
    "State that outlives a launch": {
        "atomic-left-on": Rule(
            "A kernel ends with the atomic mode on. The mode is a register of the core, so the plain stores of a "
            "later kernel may accumulate.",
            "call set_atomic_none() after the last accumulating copy",
            "asc-devkit: SetAtomicAdd.md",
        ),
        "flag-left-up": Rule(
            "A kernel ends with a flag between two pipes still set, which releases the next kernel's wait early. This "
            "is an error, unless `PYSHMEM_LENIENT=1` makes it a warning.",
            "wait for each flag that is set, before the kernel ends",
            "pypto: sync_src_sync_dst.md",
        ),
    },
    "Flags between cores": {
        "flag-count": Rule(
            "Nothing stops a core from setting a cross-core flag 16 times before the other core has waited for it. The "
            "flag is a counter of 4 bits, so it overflows when the other core is slow.",
            "have the receiver acknowledge, and wait for that before setting the flag again",
            "asc-devkit: CrossCoreSetFlag(ISASI).md",
        ),
    },
    "PyPTO Pro's compiler": {
        "pypto-refused": Rule(
            "The kernel uses something that the compiler refuses, such as `**`, `assert` or a store with a descending "
            "`order`. [The PyPTO page](pypto.md#what-the-compiler-refuses-or-ignores) has the list.",
            "write the kernel without it",
            "pypto: ir/op/block_ops.py, language/parser/, runtime/jit.py",
        ),
        "pypto-ignored": Rule(
            "The kernel relies on an argument that the compiler accepts but does not obey, so hardware gives other "
            "numbers. An example is a `matmul_acc` whose `acc_tile` is not its `dst_tile`.",
            "write the kernel so that it does not depend on that argument",
            "pypto: ir/op/block_ops.py, cce_codegen.cpp, backend_cce_block_out_ops.cpp; pto-isa: TMatmul.hpp",
        ),
    },
}
RULES = {name: rule for section in SECTIONS.values() for name, rule in section.items()}
