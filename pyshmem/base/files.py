"""Files that the user asks for."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from pyshmem.base.text import format_size
from pyshmem.errors import InvalidArgument, SetupError

PLOT_FORMATS = (".png", ".svg", ".pdf")
Path = str | os.PathLike[str]


def resolved(path: Path) -> str:
    """Where a path leads. A shell leaves `~` as it is in `--trace=~/run.json`, so it is expanded here."""
    return os.path.realpath(os.path.expanduser(path))


def obstacle(path: Path) -> str:
    """Why a file could not be written there, or nothing."""
    final = resolved(path)
    folder = os.path.dirname(final)
    if not os.path.isdir(folder):
        return f"there is no folder {folder!r}"
    if os.path.exists(final) and not os.path.isfile(final):
        return "it is not a regular file"
    return "" if os.access(folder, os.W_OK | os.X_OK) else "its folder is not writable"


def read_whole(path: Path, most: int, kind: str) -> bytes:
    """Raises ValueError with the cause. No file of this `kind` has more than `most` bytes."""
    try:
        status = os.stat(final := resolved(path))
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a regular file")
        if status.st_size > most:
            raise ValueError(f"it holds {format_size(status.st_size)}, which is more than any {kind}")
        with open(final, "rb") as file:
            return file.read()
    except OSError as error:
        raise ValueError(error.strerror) from None


def write_atomically(path: Path, parts: Iterable[bytes | bytearray]) -> None:
    """Readers find the old file or the whole new one."""
    if cause := obstacle(path):
        raise SetupError(f"cannot write {os.fspath(path)!r}: {cause}")
    final = resolved(path)
    draft = os.path.join(os.path.dirname(final), f".pyshmem-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.writelines(parts)
        os.replace(draft, final)
    except OSError as error:
        raise SetupError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


def plot_format(path: Path) -> str:
    """The format that `--plot` asks for, if it can be drawn."""
    from importlib.util import find_spec

    suffix = os.path.splitext(path)[1].lower()
    if cause := obstacle(path):
        raise InvalidArgument(f"--plot cannot write {os.fspath(path)!r}: {cause}")
    if suffix not in PLOT_FORMATS:
        raise InvalidArgument(f"--plot needs a name that ends in {', '.join(PLOT_FORMATS)}, not {os.fspath(path)!r}")
    if find_spec("matplotlib") is None:
        raise InvalidArgument("--plot needs matplotlib, which is not installed", fix="pip install matplotlib")
    return suffix[1:]
