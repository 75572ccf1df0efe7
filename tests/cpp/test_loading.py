"""`cpp.load`, and its cache."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pyshmem import cpp
from pyshmem.errors import CompileError, InvalidArgument, OutOfBounds, SetupError, WrongType

SOURCE = """#include "value.h"
template <class T> __global__ __vector__ void store(__gm__ T *word) { *word = VALUE + EXTRA; }
__global__ __vector__ void store_int(__gm__ int32_t *word) { store(word); }
"""


@pytest.fixture
def source(tmp_path):
    """With a BOM, CRLF and a comment in GBK, as an editor on Windows may save it."""
    (tmp_path / "my include").mkdir()
    (tmp_path / "my include" / "value.h").write_text("#define VALUE 1\n")
    path = tmp_path / "my kernel.cpp"
    path.write_bytes(b"\xef\xbb\xbf" + (SOURCE + "// 注释\n").replace("\n", "\r\n").encode("gbk"))
    return path


def stored(source, extra, name="store_int"):
    word = np.zeros(1, np.int32)
    kernels = cpp.load(source, defines={"EXTRA": extra}, include_dirs=[source.parent / "my include"])
    kernels[name][1](word)
    return word[0]


def test_the_cache_notices_a_changed_header_and_a_changed_macro(source):
    assert (stored(source, 10), stored(source, 20)) == (11, 21)
    (source.parent / "my include" / "value.h").write_text("#define VALUE 2\n")
    assert stored(source, 10, "store<int32_t>") == 12


def test_of_eight_that_compile_at_once_only_one_does_and_the_cache_is_private(source, tmp_path, monkeypatch):
    compiler, log = tmp_path / "g++", tmp_path / "log"
    compiler.write_text(f'#!/bin/sh\necho "$1" >> "{log}"\nexec g++ "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("PYSHMEM_CXX", str(compiler))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source.write_text("__global__ void idle() {}")
    with ThreadPoolExecutor(8) as pool:
        assert [dir(one) for one in pool.map(cpp.load, [source] * 8)] == [["idle"]] * 8
    assert log.read_text().split().count("-shared") == 1
    (folder,) = (tmp_path / "cache" / "pyshmem").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    with pytest.raises(SetupError, match="another user can write there"):
        cpp.load(source)


def test_lines_are_known_after_the_cache_is_cleared(source, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source.write_text("__global__ void store(int *word) {\nword[1] = 0; }")
    kernels = cpp.load(source)
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(OutOfBounds, match=r"my kernel\.cpp:2"):
        kernels.store[1](np.zeros(1, np.int32))


def test_with_no_compiler_the_error_says_what_to_install(source, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.delenv("PYSHMEM_CXX", raising=False)
    with pytest.raises(SetupError, match=r"apt install g\+\+"):
        cpp.load(source)


def test_code_for_each_kind_of_core_cannot_be_chosen_by_the_preprocessor(source):
    source.write_text("__global__ void mix(int *x) {\n#ifdef __DAV_VEC__\n*x = 1;\n#else\n*x = 2;\n#endif\n}")
    with pytest.raises(CompileError, match="write `if ASCEND_IS_AIV`"):
        cpp.load(source)


def test_bad_arguments_are_named(source):
    with pytest.raises(InvalidArgument, match="there is no file"):
        cpp.load(source.with_name("absent.cpp"))
    with pytest.raises(WrongType, match="include_dirs must be a list"):
        cpp.load(source, include_dirs="include")
