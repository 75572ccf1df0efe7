"""What `import shmem4py` gives under compat. Its `shmem` is pyshmem's NumPy API."""

from typing import Any

from pyshmem.base.missing import no_other_names
from pyshmem.errors import WrongType

__all__ = ["rc"]
__getattr__ = no_other_names(__name__)


class _Options:
    """shmem4py's start-up options. They change nothing: the first call initialises, with full thread support."""

    def __init__(self) -> None:
        vars(self).update(initialize=True, threads=False, thread_level="multiple", finalize=None)

    def __setattr__(self, name: str, value: Any) -> None:
        self(**{name: value})

    def __call__(self, /, **options: Any) -> None:
        for name in options.keys() - vars(self):
            raise WrongType(f"shmem4py.rc has no option {name!r}", fix=f"use {', '.join(vars(self))}")
        vars(self).update(options)

    def __repr__(self) -> str:
        return f"<{__name__}.rc>"


rc = _Options()
