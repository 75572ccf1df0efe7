"""`pyshmem c++`, and what `pyshmem run` does with a C++ source or a native program."""

import mmap
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pyshmem.base.settings import Settings
from pyshmem.cpp._abi import PROGRAM_MARKER
from pyshmem.cpp._cache import built, runtime_object
from pyshmem.cpp._compiler import SOURCE_SUFFIXES, CompilerOptions, compile_unit, link, preprocess
from pyshmem.errors import InvalidArgument

USAGE = """\
usage: pyshmem c++ [FLAG ...] FILE ... [-o OUTPUT]

Compile and link Ascend C, ACL and ACLSHMEM source, so that it runs on pyshmem.
It takes g++'s flags, such as -c, -O2, -g, -D, -I and -shared, and .cpp, .asc, .o, .a and .so files.

  --npu-arch=ARCH      dav-2201 for the 910B and the 910C, or dav-3510 for the 950
  --cce-auto-sync=off  the kernels do without the ordering that the vendor's compiler adds

The vendor's other flags and libraries are accepted, and have no effect. PYSHMEM_CXX chooses the compiler.
"""


def build(arguments: Sequence[str]) -> int:
    if not arguments or {"-h", "--help"} & {*arguments}:
        sys.stdout.write(USAGE)
        return 0 if arguments else 2
    arguments = [word for each in arguments for word in _expanded(each)]
    options = CompilerOptions(arguments)
    if not any(not word.startswith("-") or word == "-" for word in options.linker):  # --version and its kin
        return subprocess.run([options.compiler.path, *arguments]).returncode
    if options.stage and options.output and len(options.sources) > 1:
        raise InvalidArgument(f"-o names one file, but {options.stage} makes one for each source", where="")
    if os.path.exists(options.output) and any(os.path.samefile(options.output, one) for one in options.sources):
        raise InvalidArgument(f"the output {options.output!r} would overwrite a source", where="")
    if options.stage:
        for source in options.sources:
            _translate(options, source)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        objects = {source: f"{scratch}/{Path(source).stem}.{at}.o" for at, source in enumerate(options.sources)}
        for source, output in objects.items():
            compile_unit(options, preprocess(options, source), output)
        link(options, objects, runtime_object(options), options.output or "a.out")
    return 0


def _expanded(word: str) -> list[str]:
    """`@file` stands for the words in that file."""
    if not (word.startswith("@") and os.path.isfile(word[1:])):
        return [word]
    try:
        return shlex.split(Path(word[1:]).read_text("utf-8-sig", "surrogateescape"))
    except ValueError as error:
        raise InvalidArgument(f"cannot read the flags in {word[1:]!r}: {str(error).lower()}", where="") from None


def _translate(options: CompilerOptions, source: str) -> None:
    if options.stage == "-E":
        text = preprocess(options, source)
        Path(options.output).write_bytes(text) if options.output else sys.stdout.buffer.write(text)
        return
    output = options.output or Path(source).stem + (".s" if options.stage == "-S" else ".o")
    flags, extra = options.preprocessor, []
    if {"-MD", "-MMD"} & {*flags}:  # their defaults follow from -o, which the preprocessor is not given
        extra += [] if any(flag.startswith("-MF") for flag in flags) else ["-MF", str(Path(output).with_suffix(".d"))]
        extra += [] if any(flag.startswith(("-MT", "-MQ")) for flag in flags) else ["-MQ", output]
    compile_unit(options, preprocess(options, source, extra), output)


def python_arguments(program: str, arguments: Sequence[str], settings: Settings) -> list[str] | None:
    """How Python runs one rank of a C++ source, which is compiled now, or of a native program. Otherwise None."""
    if program.endswith(SOURCE_SUFFIXES):
        program = built(CompilerOptions([os.path.abspath(program)], settings))
    elif not _is_native(program):
        return None
    return ["-m", "pyshmem.cpp", program if os.sep in program else f"./{program}", *arguments]


def _is_native(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK | os.X_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def is_built_by_us(program: str) -> bool:
    with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return data.find(PROGRAM_MARKER) >= 0
