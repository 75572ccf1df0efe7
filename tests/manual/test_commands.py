"""The commands of each page run, in the page's order, in one folder.

They are the `sh` blocks, the lines after `$ ` in `text` blocks, the steps of a workflow, and the README's table.
A Python block gets the file name that the paragraph before it gives.
A comment `not run: why` or `run by FILE` before a block leaves it out.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.mpirun import PERMISSIONS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^((?:[^`<\n].*\n|`[^`].*\n)*)\n(?:<!-- (.*) -->\n+)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)
PROGRAM = "import pyshmem\npyshmem.barrier_all()\n"
TEST = "import pytest, pyshmem\n@pytest.mark.pes(2)\ndef test_it():\n    assert pyshmem.n_pes() == 2\n"
# For the files that a page leaves to its reader.
STAND_INS = {
    **dict.fromkeys(["script.py", "program.py", "test.py", "add.py", "ring.py"], PROGRAM),
    **dict.fromkeys(
        ["main.cpp", "program.cpp", "allreduce.cpp"], (ROOT / "examples/allgather/allgather.cpp").read_text()
    ),
    "tests/test_it.py": TEST,
    "kernel.asc": '#include "kernel_operator.h"\nstatic_assert(TILE == 256);\n',
    "Makefile": "all:\n\t$(CXX) -DTILE=256 -x c++ -c kernel.asc\n",
}
# The same commands and programs, with less to do.
SMALLER = {
    r"(-n|--nproc-per-node) (4|8|384)\b": r"\1 2",
    r"(-seeds) \d+": r"\1 1",
    "512, 1024, 2048, 4": "64, 64, 128, 2",
    r" -e \w+": "",
    r"(pyshmem[ .]bench operator)": r"\1 -e 4 --iters 1 --repeats 1 -w 0",
    r"(pyshmem[ .]bench (?!operator)\w+)": r"\1 -b 1K -e 1K --iters 1 --repeats 1 -w 0",
}


def smaller(text):
    for pattern, replacement in SMALLER.items():
        text = re.sub(pattern, replacement, text)
    return text


def commands_of(page):
    text = page.read_text()
    for _, note, language, body in BLOCK.findall(text):
        if note.startswith("run by "):
            assert (ROOT / note.split()[2]).is_file(), note
        elif language == "yaml":
            yield from (f"export {name}={value}" for name, value in re.findall(r"(?m)^ +(PYSHMEM_\w+): (.*)", body))
            yield from re.findall(r"(?m)^ +- run: (?!pip install)(.*)", body)
        elif not note.startswith("not run: "):
            yield from body.splitlines() if language == "sh" else re.findall(r"(?m)^\$ (.*)", body)
    for cell in re.findall(r"(?m)\| (`.*`) \|$", text.partition("\n## Use\n")[2].partition("\n## ")[0]):
        yield from re.findall("`(.*?)`", cell)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands_of(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, tmp_path):
    shutil.copytree(ROOT / "examples" / "allgather", tmp_path / "examples" / "allgather")
    (tmp_path / "tests").mkdir()
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = tests\n")
    files = dict(STAND_INS)
    for paragraph, _, language, body in BLOCK.findall(page.read_text()):
        if language == "python" and (name := re.search(r"`(\w+\.py)`", paragraph)):
            files[name[1]] = body
    for name, text in files.items():
        (tmp_path / name).write_text(smaller(text))
    commands = [command for command in commands_of(page) if find_spec("torch") or "torchrun" not in command]
    script = smaller("\n".join(commands))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env={**os.environ, **PERMISSIONS, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_chinese_readme_has_the_same_commands_programs_and_links():
    def code(name):
        text = (ROOT / name).read_text("utf-8")
        commands = re.findall(r"(?m)^make \w+|`(?:pyshmem|mpirun|torchrun|pip) [^`]*`", text)
        links = set(re.findall(r"\]\((?!README)(.*?)\)", text))
        return set(commands), re.findall(r"(?s)```(?:text|python|cpp)\n.*?```", text), links

    assert code("README.zh.md") == code("README.md")
