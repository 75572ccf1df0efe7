import pytest

from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site


def test_each_line_is_found_though_more_are_asked_for_than_are_remembered():
    lines = 3000
    for file in ("first.py", "second.py"):
        code, found = compile("found.append(user_site())\n" * lines, file, "exec"), []
        for _ in range(2):
            exec(code, {"found": found, "user_site": user_site})
        assert found == [(file, line + 1) for line in range(lines)] * 2


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("rows = empty(4, dtype=int)", " `rows`"),
        ("rows, self.arrived = empty((2, 4)), zeros(1)  # both", " `rows` or `self.arrived`"),
        ("rows, n = empty(4), 4", " `rows`"),
        ("a, b, c = (zeros(n) for n in sizes)", " `a` or `b` or `c`"),
        ("rows = empty(4); arrived = zeros(1)", " `rows` or `arrived`"),
        ("tokens, counts = dispatch(x)", ""),
        ("rows, arrived = empty(", ""),
        ("kernel[1](zeros(4))", ""),
    ],
)
def test_a_buffer_is_called_by_the_names_that_its_line_may_give_it(tmp_path, line, label):
    (tmp_path / "program.py").write_text(f"    {line}\n")
    assert Site(str(tmp_path / "program.py"), 1).label == label
