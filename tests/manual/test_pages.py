"""Every Python block of the manual runs, and every link leads somewhere.

A comment on the line before a block says how: `pes: N` under mpirun, `pytest` as a test file.
`run by FILE` leaves the block to that test.
`pytest after NAME` saves the page's first block as NAME. A test's run on 8 PEs is left out, to save time.
"""

import re
from pathlib import Path

import pytest

from pyshmem.base.settings import TABLE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += ROOT.glob("examples/*/README.md")
BLOCK = re.compile(r"^(?:<!-- ((?:(?!-->).)*) -->\n+)?```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks():
    for page in PAGES:
        if page.name == "README.zh.md":  # test_commands.py checks that it has the README's blocks
            continue
        text = page.read_text()
        for found in BLOCK.finditer(text):
            line = text.count("\n", 0, found.start(2))
            yield pytest.param(found[1] or "", found[2], BLOCK.search(text)[2], id=f"{page.name}:{line}")


@pytest.mark.parametrize(("note", "source", "first_block"), list(blocks()))
def test_a_code_block_runs(mpirun, note, source, first_block):
    compile(source, "block", "exec")
    if note.startswith("run by "):
        assert (ROOT / note.split()[2]).is_file()
        return
    if re.search(r"^import .*\btorch", source, re.MULTILINE):
        pytest.importorskip("torch")
    if note.startswith("pytest"):
        if " after " in note:
            mpirun.write(first_block, note.split()[2])
        job = mpirun(None, "-m", "pytest", "-q", "-k", "not 8pes", mpirun.write(source, "test_block.py"))
    else:
        ranks = re.match(r"pes: (\d+)", note)
        job = mpirun.program(ranks and int(ranks[1]), source)
    assert job.returncode == 0, job.stdout + job.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_settings_page_has_every_setting():
    page = (ROOT / "docs" / "command-line.md").read_text()
    assert [name for name, setting in TABLE.items() if f"`{setting.variable}` | `{name}`" not in page] == []


@pytest.mark.parametrize("n", [None, 3])
def test_the_starter_program_runs(mpirun, n):
    assert mpirun(n, ROOT / "examples" / "allgather" / "allgather.py").stdout.endswith("[SUCCESS] Result Correct!\n")


@pytest.mark.parametrize(
    ("page", "name", "arguments", "old", "new", "start"),
    [
        ("README.md", "ring.py", "-n 2 --check", "    device.aclshmem_quiet()\n", "", "DataRace"),
        ("docs/tutorial.md", "total.py", "-n 4", "SIGNAL_ADD", "SIGNAL_SET", "Deadlock"),
        ("docs/tutorial.md", "total.py", "-n 4 --check", "CMP_EQ, n_pes", "CMP_GE, 1", "DataRace"),
        ("docs/debugging.md", "program.py", "-n 2", "", "", "Deadlock"),
    ],
)
def test_a_quoted_report_is_what_the_program_prints(mpirun, page, name, arguments, old, new, start):
    text = (ROOT / page).read_text()
    program = mpirun.write(BLOCK.search(text)[2].replace(old, new), name)
    job = mpirun(None, "-m", "pyshmem", "run", *arguments.split(), program)
    quoted = re.search(rf"```text\n(pyshmem\.errors\.{start}.*?)\n```", text, re.DOTALL)[1]
    assert anywhere(quoted.removesuffix("...")) in anywhere(job.stderr)


def test_the_readme_and_the_races_page_quote_their_example(mpirun):
    printed = re.sub(r"\S*/(?=pyshmem/examples)", "", mpirun(2, "-m", "pyshmem.examples.find_races").stdout)
    for page in ("README.md", "docs/races.md"):
        quoted = re.search(r"```text\n(data race.*?)\n```", (ROOT / page).read_text(), re.DOTALL)[1]
        assert anywhere(quoted.removesuffix("...")) in anywhere(printed)


def anywhere(report):
    """Which PEs a race is first seen on can vary, and the bytes with them."""
    return re.sub(r"PE \d+|bytes \[\d+, \d+\)", "", report)
