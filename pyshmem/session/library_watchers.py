"""Showing the observers what a program does through NumPy, torch and mpi4py. Hooks are imported when needed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pyshmem.fabric.pe import PE
from pyshmem.process.import_hooks import once_imported
from pyshmem.process.mpi import running_mpi
from pyshmem.process.patching import Undo, all_of

if TYPE_CHECKING:
    from pyshmem.fabric.world import World


class LibraryWatchers:
    def __init__(self, pe: PE, before_blocking: Callable[[str], None]) -> None:
        """`before_blocking` gets the name of the library in which a thread is about to wait."""
        self._pe, self._before_blocking = pe, before_blocking
        self._messages_world: World | None = None
        self._unwatch_messages: Undo = all_of()
        self._unwatch_arrays: Undo | None = None

    def watch_messages(self, world: World | None) -> None:
        """The wrappers stay while the world does, as a message that they missed would put the counts out of step."""
        if world is self._messages_world:
            return
        self._unwatch_messages()
        self._unwatch_messages, self._messages_world = all_of(), world
        if world is None:
            return
        from pyshmem.process.torch_calls import watch_torch

        undos = [watch_torch(world.messages, world.torch_ranks, partial(self._before_blocking, "torch.distributed"))]
        if world.job.comm is not None and (mpi := running_mpi()):
            from pyshmem.process.mpi_calls import watch_mpi
            from pyshmem.process.mpi_order import MpiOrder

            order = MpiOrder(mpi, world.job.comm, world.messages, world.sync_of)
            undos.append(watch_mpi(mpi, order, partial(self._before_blocking, "MPI")))
        self._unwatch_messages = all_of(*undos)

    def watch_arrays(self, is_wanted: bool, tensors_too: bool = False) -> None:
        if is_wanted and self._unwatch_arrays is None:
            from pyshmem.process.array_hooks import watch_arrays

            self._unwatch_arrays = watch_arrays(self._pe.door)
            if tensors_too:
                self._unwatch_arrays = all_of(self._unwatch_arrays, once_imported("torch", self._watch_tensors))
        elif not is_wanted and self._unwatch_arrays is not None:
            self._unwatch_arrays()
            self._unwatch_arrays = None

    def _watch_tensors(self) -> Undo:
        from pyshmem.process.tensor_hooks import watch_tensors
        from pyshmem.session.watched_memory import watched_memory

        return watch_tensors(partial(watched_memory, self._pe))
