"""The name under which a report shows a buffer that a C++ line makes."""

import pytest

from pyshmem.location.sites import Site


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("auto *data = (int *)aclshmem_malloc(64);  // size = f(x);", " `data`"),
        ("auto *data = aclshmem_malloc(64); auto *flag = aclshmem_malloc(4);", " `data` or `flag`"),
        ("pipe.InitBuffer(in, 2, 64); pipe.InitBuffer(out, 2, 64);", " `in` or `out`"),
        ("int size = 64; void *data = aclshmem_malloc(size);", " `data`"),
        ("for (int i = 0; i <= last(); i++) pipe.InitBuffer(tiles, 64);", " `tiles`"),
        ("use(aclshmem_malloc(64));", ""),
    ],
)
def test_a_buffer_never_gets_only_its_neighbours_name(tmp_path, line, label):
    (tmp_path / "k.cpp").write_text(line + "\n")
    assert Site(str(tmp_path / "k.cpp"), 1).label == label
