"""Asking the PEs' histories, step by step, how an element was made, and putting the answers into words."""

import heapq
import pickle
import sys
from time import time_ns
from typing import Any, NamedTuple

import numpy as np

from pyshmem.base.text import format_size, numbered
from pyshmem.fabric.pe import PE
from pyshmem.memory.pointers import Region
from pyshmem.values.history import LOG, Answer, Found, ValueHistory
from pyshmem.values.operands import contents
from pyshmem.values.steps import GIVEN, HEAP, Element, place_of

MOST_STEPS = 200


class _Source(NamedTuple):
    element: Element
    maker: Found | None
    remark: str  # why it has none


class OriginText(str):
    """Text that a debugger or a notebook shows as it is."""

    def __repr__(self) -> str:
        return str(self)


class Search:
    def __init__(self, pe: PE, history: ValueHistory) -> None:
        self._pe, self._history = pe, history
        self._silent: set[int] = set()
        self._cut: set[int] = set()  # the PEs that have dropped steps which may matter

    def origin_of(self, region: Region, name: str) -> OriginText:
        me = self._pe.number
        element = place_of(region, me).element(0, region.dtype, contents(region).tobytes())
        first = self._traced(element._replace(reader=(me, sys.maxsize, time_ns())))
        steps, is_whole = self._steps_from(first.maker)
        numbers = {_key(found): number for number, (found, _) in enumerate(steps, 1)}
        heading = f"{name} on PE {me} is {_shown(element)}"
        lines = [f"{heading}. These steps made it, newest first:" if steps else f"{heading}, and {first.remark}."]
        for number, (found, sources) in enumerate(steps, 1):
            where = f"on PE {found.pe}, {found.agent}" + (f", at {found.site}" if found.site else "")
            lines.append(f"{number:3}. {found.call} gives {_shown(found.element)}, {where}")
            if found.site and found.site.text:
                lines.append(f"         {found.site.text}")
            lines += [f"       from {_described(source, numbers)}" for source in sources]
            lines += [f"       with the scalar {scalar!s}" for scalar in found.scalars]
        if not is_whole:
            lines.append(f"The chain is cut here: only its newest {MOST_STEPS} steps are shown.")
        if self._cut:
            lines.append(
                f"The history is cut: {numbered('PE', self._cut)} dropped older steps to stay within "
                f"{format_size(self._history.limit)}. To keep more, raise PYSHMEM_HISTORY_LIMIT."
            )
        if self._silent:
            lines.append(f"The history is incomplete: {numbered('PE', self._silent)} did not answer.")
        return OriginText("\n".join(lines))

    def _steps_from(self, first: Found | None) -> tuple[list[tuple[Found, list[_Source]]], bool]:
        steps: list[tuple[Found, list[_Source]]] = []
        waiting = [] if first is None else [(-first.began, _key(first), first)]
        seen = {key for _, key, _ in waiting}
        while waiting and len(steps) < MOST_STEPS:
            found = heapq.heappop(waiting)[2]
            steps.append((found, self._sources_of(found)))
            for _, maker, _ in steps[-1][1]:
                if maker is not None and _key(maker) not in seen:
                    seen.add(_key(maker))
                    heapq.heappush(waiting, (-maker.began, _key(maker), maker))
        return steps, not waiting

    def _sources_of(self, found: Found) -> list[_Source]:
        """If a NaN or an infinity comes from another, the ordinary operands are not to blame."""
        traced = {at: self._traced(each) for at, each in enumerate(found.sources) if each.value is None}
        elements = [traced[at].element if at in traced else each for at, each in enumerate(found.sources)]
        is_passed_on = _is_special(found.element) and any(map(_is_special, elements))
        sources = [
            _Source(each, None, "") if is_passed_on and not _is_special(each) else traced.get(at) or self._traced(each)
            for at, each in enumerate(elements)
        ]
        # Only the root of a broadcast gives anything.
        return [one for one in sources if one.element.space[0] != GIVEN or one.element.value is not None or one.maker]

    def _traced(self, element: Element) -> _Source:
        answers = self._answers(element)
        writes = [answer.found for answer in answers.values() if answer.found is not None]
        maker = max((found for found in writes if found.agrees), key=lambda found: found.began, default=None)
        newest = max([found.began for found in writes], default=0) if maker is None else maker.began
        cut = {pe for pe, answer in answers.items() if answer.found is None and answer.cut_at > newest}
        self._cut |= cut
        if maker is not None:
            return _Source(element._replace(value=maker.element.value), maker, "")
        if cut:
            return _Source(element, None, "the history is cut before any step that wrote it")
        return _Source(element, None, "no recorded step wrote it (either the host wrote it, or it was never written)")

    def _answers(self, element: Element) -> dict[int, Answer]:
        pe, world = self._pe, self._pe.world
        writers = range(world.n_pes) if world is not None and element.space[0] == HEAP else [element.space[1]]
        answers = {pe.number: self._history.answer(element)} if pe.number in writers else {}
        others = [other for other in writers if other != pe.number and other not in self._silent]
        if others and world is not None:
            patience = min(pe.settings.timeout, 60)
            logs = pe.log_exchange().fetch(LOG, others, patience, pickle.dumps(element))
            answers |= {other: pickle.loads(log) for other, log in logs.items()}
        self._silent |= set(others) - answers.keys()
        return answers


def _key(found: Found) -> tuple[int, int, int]:
    return found.pe, found.serial, found.element.address


def _is_special(element: Element) -> bool:
    return element.value is not None and element.dtype.is_float() and not np.isfinite(element.number)


def _shown(element: Element) -> str:
    return "a value that was not kept" if element.value is None else str(element.number)


def _described(source: _Source, numbers: dict[Any, int]) -> str:
    element, maker, remark = source
    number = None if maker is None else numbers.get(_key(maker))
    made = f" (step {number})" if number else f": {remark}" if remark else ""
    return f"{element.role}{_shown(element)} in {element.text}{made}"
