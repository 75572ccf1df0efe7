"""Builds the native modules; everything else is in pyproject.toml."""

import os
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = Path("pyshmem/native")
JOBS = min(len(os.sched_getaffinity(0)), 8)

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(NATIVE), numpy.get_include()],
        depends=[str(header) for header in NATIVE.glob("*.h")],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"), ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION")],
        # No fused multiply-add: a reduction must give the same bits on every CPU.
        extra_compile_args=["-O2", "-g0", "-ftree-vectorize", "-ffp-contract=off", "-fwrapv", "-Wno-sign-compare"],
    )
    for source in sorted(NATIVE.rglob("*.pyx"))
]

if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=cythonize(extensions, nthreads=JOBS, build_dir="build", compiler_directives={"language_level": 3}),
        options={"build_ext": {"parallel": JOBS}},
    )
