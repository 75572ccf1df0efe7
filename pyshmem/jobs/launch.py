"""`pyshmem.launch`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

__all__ = ["launch"]

Result = TypeVar("Result")


def launch(fn: Callable[..., Result], n_pes: int = 8, args: Iterable[Any] = (), **settings: object) -> list[Result]:
    """Call `fn(*args)` on fresh ranks, and return each PE's result. Keywords are settings, as for `init`.

    The function, its arguments and its results travel by cloudpickle. The first PE to fail ends all the others, and
    its exception is raised here, with that PE's traceback as its cause.
    """
    from pyshmem.jobs.remote_call import call_on_ranks

    __tracebackhide__ = True
    return call_on_ranks(fn, n_pes, args, settings)
