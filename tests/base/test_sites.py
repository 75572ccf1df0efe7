from pyshmem.base.sites import user_site


def test_each_line_is_found_though_more_are_asked_for_than_are_remembered():
    lines = 3000
    for file in ("first.py", "second.py"):
        code, found = compile("found.append(user_site())\n" * lines, file, "exec"), []
        for _ in range(2):
            exec(code, {"found": found, "user_site": user_site})
        assert found == [(file, line + 1) for line in range(lines)] * 2
