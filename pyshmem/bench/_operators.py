"""`pyshmem bench operator`: any call. The user's class gives its set-up, its check and its bytes."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem.base.arguments import whole_number
from pyshmem.bench._importing import imported, keywords
from pyshmem.bench._kernels import OnDevice, launching
from pyshmem.bench._options import DEFAULT_DTYPE, Step
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.memory.dtypes import DataType

_SHAPE = (
    "write a class with the methods `run` and `check`, whose `__init__` sets `nbytes`; "
    "`__init__` may take size (which -b and -e give), dtype and workspace"
)


class Instance:
    """The user's operator, set up for one row."""

    def __init__(self, operator: Any, name: str, dtype: str) -> None:
        if not hasattr(operator, "nbytes"):
            raise InvalidArgument(
                f"{name} has no `nbytes`",
                fix="set `self.nbytes` in `__init__`, to the bytes that one call moves on a PE",
            )
        self._operator, self._name, self.dtype = operator, name, dtype
        self.nbytes, self.loop = whole_number(operator.nbytes, f"the nbytes of {name}"), launching(operator.run)

    def count_wrong(self) -> int:
        verdict = self._operator.check()
        if isinstance(verdict, bool | np.bool_):
            return int(not verdict)
        if not isinstance(verdict, Integral) or verdict < 0:
            raise WrongType(
                f"the check of {self._name} returned {verdict!r:.40}",
                fix="return the number of wrong elements, or True if the result is right and False if it is wrong",
            )
        return int(verdict)


class Operator(OnDevice):
    @contextmanager
    def set_up(self, step: Step) -> Iterator[Instance]:
        offered = {"size": step.count, "dtype": DataType.of(step.dtype).dtype, "workspace": self._workspace}
        operator = self._class(**{name: offered[name] for name in self._keywords})
        yield Instance(operator, self._name, step.dtype if "dtype" in self._keywords else "none")
        if hasattr(operator, "close"):
            shmem.barrier_all()  # another PE's check may still read this one's arrays
            operator.close()

    def _find(self) -> None:
        options = self._options
        self._class = imported(self._name, "classes", inspect.isclass)
        if not inspect.isclass(self._class):
            raise InvalidArgument(f"an operator must be a class, but {self._name} is not a class", fix=_SHAPE)
        for method in ("run", "check"):
            if not callable(getattr(self._class, method, None)):
                raise InvalidArgument(f"{self._name} has no method `{method}`", fix=_SHAPE)
        is_needed = {"dtype": options.datatype != DEFAULT_DTYPE, "workspace": options.cores is not None}
        if options.minbytes is not None or options.maxbytes is not None:
            is_needed["size"] = True
        self._keywords = keywords(self._class, self._name, 0, is_needed, _SHAPE)
