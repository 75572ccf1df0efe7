"""Files in memory, on any build of Python."""

import errno
import os

import pytest

from pyshmem.base.memory_files import memory_file


def test_a_python_without_memfd_create_still_makes_one(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    with open(memory_file("trial"), "rb") as file:
        assert os.readlink(f"/proc/self/fd/{file.fileno()}").startswith("/memfd:trial")
        assert not os.get_inheritable(file.fileno())


def test_a_refusal_is_an_os_error():
    with pytest.raises(OSError, match=os.strerror(errno.EINVAL)):
        memory_file("too long" * 100)
