"""The accounts of a Matmul's waits. On hardware, each wait takes one flag that the cube core has set."""

from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import Core

__tracebackhide__ = True

_RULE = "matmul-not-awaited"
_MOST_BATCH_FLAGS = 14  # only so many loops of iterate_n_batch set a flag, and so many fetches wait for one


class Waits:
    """`is_served` says whether a cube core computes for this core. If none does, no flags are used."""

    def __init__(self, core: Core, is_served: bool) -> None:
        self._core, self._is_served = core, is_served
        self._unawaited: list[tuple[str, Site | None]] = []  # for each flag, the warning if no wait takes it
        self._fetches_that_wait = 0

    def promise(self, call: str, wait: str) -> None:
        self._set_flags(1, f"{call} is given {wait}=True, but the kernel ends without that wait")

    def start_batches(self, call: str, loops: int, sync: bool, is_promised: bool) -> None:
        self._fetches_that_wait = _MOST_BATCH_FLAGS
        if is_promised and not sync:
            self.promise(call, "wait_iterate_batch")
        elif not sync:
            message = f"{call} is given sync=False, but the kernel ends without a get_batch_tensor_c for each loop"
            self._set_flags(min(loops, _MOST_BATCH_FLAGS), message)

    def fetch_batch(self) -> None:
        if self._fetches_that_wait:
            self._fetches_that_wait -= 1
            self._take_flag("get_batch_tensor_c", "one loop of an iterate_n_batch with sync=False")

    def wait(self, call: str) -> None:
        self._take_flag(call, f"one product into a global tensor with {call}=True")

    def warn_of_local_target(self, call: str) -> None:
        if self._is_served:
            message = f"{call} is given sync=False and a local tensor, but no wait is possible for such a product"
            warn_hardware(self._core.pe, _RULE, message)

    def _set_flags(self, count: int, if_left: str) -> None:
        if self._is_served:
            if self._require_awaited not in self._core.at_end:
                self._core.at_end.append(self._require_awaited)
            self._unawaited += [(if_left, user_site())] * count

    def _take_flag(self, call: str, needed: str) -> None:
        if self._unawaited:
            del self._unawaited[0]
        elif self._is_served:
            warn_hardware(self._core.pe, _RULE, f"{call}() has nothing to wait for: each such call needs {needed}")

    def _require_awaited(self) -> None:
        unawaited, self._unawaited = self._unawaited, []
        if unawaited:
            warn_hardware(self._core.pe, _RULE, *unawaited[0])
