"""Builds the compiled modules; everything else is in pyproject.toml."""

import gc
import os
import sys
from contextlib import chdir
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from tools.compiled_python import Module, called_names, exports_of_pxd

PACKAGE, STAGE = Path("pyshmem"), Path("build/cython")
CPP = PACKAGE / "cpp"  # its other headers are for the user's kernels
BRIDGE_HEADERS = [CPP / "_guard.h", CPP / "include/pyshmem/abi.h"]
JOBS = min(len(os.sched_getaffinity(0)), 8)
DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,  # built-in functions are quicker to call and to compile
    "embedsignature": True,  # so that `help` and `inspect` still show their parameters
    "embedsignature.format": "clinic",
    "emit_code_comments": False,
}
# Most of the code only calls into Python, and gains little from a slower compilation. A module with loops of its own
# asks for more, in a `distutils` comment. No fused multiply-add: a reduction must give the same bits on every CPU.
FLAGS = [
    "-O1",
    "-g0",
    "-pipe",
    "-ffp-contract=off",
    "-fwrapv",
    "-Wno-sign-compare",
    "-Werror=incompatible-pointer-types",  # as from GCC 14 on
]
MACROS = [("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"), ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION")]


def name_of(path: Path) -> str:
    return ".".join(path.with_suffix("").parts)


def stage() -> list[Path]:
    """Lay out what Cython reads, and return the modules. A file that is unchanged keeps its date."""
    texts = {path: path.read_text("utf-8") for path in sorted(PACKAGE.rglob("*.p[xy]*")) if path.suffix != ".pyc"}
    typed = {path: text for path, text in texts.items() if path.suffix == ".py" and text.startswith("# Compiled")}
    staged = {path: text for path, text in texts.items() if path.suffix in (".pyx", ".pxd")}
    called = set().union(*map(called_names, [*typed.values(), *staged.values()]))
    modules = {path: Module(text, called) for path, text in typed.items()}
    exports = {name_of(path): exports_of_pxd(text) for path, text in staged.items() if path.suffix == ".pxd"}
    exports |= {name_of(path): module.exports for path, module in modules.items()}
    for path, module in modules.items():
        staged[path.with_suffix(".pxd")], staged[path] = module.translate(exports)
    sources = [path for path in staged if path.suffix != ".pxd"]
    staged |= {path: "" for path in texts if path.name == "__init__.py"}
    for path, text in staged.items():
        (STAGE / path).parent.mkdir(parents=True, exist_ok=True)
        if not (STAGE / path).exists() or (STAGE / path).read_text("utf-8") != text:
            (STAGE / path).write_text(text, "utf-8")
    return sorted(sources, key=lambda path: -len(staged[path]))  # the longest first, so that no CPU is left idle


def extensions() -> list[Extension]:
    wanted = [Extension(name_of(path), [str(path)], define_macros=MACROS) for path in stage()]
    gc.disable()  # Cython makes many objects, and frees few
    with chdir(STAGE):  # so that tracebacks name the files as the checkout does
        translated = cythonize(wanted, nthreads=JOBS, compiler_directives=DIRECTIVES)
    shared = [header for header in sorted(PACKAGE.rglob("*.h")) if not header.is_relative_to(CPP)]
    for extension in translated:
        headers = shared + BRIDGE_HEADERS * extension.name.startswith("pyshmem.cpp.")
        extension.sources = [str(STAGE / source) for source in extension.sources]
        extension.include_dirs = [*sorted({str(header.parent) for header in headers}), numpy.get_include()]
        extension.depends = list(map(str, headers))
        extension.extra_compile_args = [*FLAGS, *extension.extra_compile_args]
    return translated


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(ext_modules=extensions(), options={"build_ext": {"parallel": JOBS}})
