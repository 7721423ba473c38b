"""What a traced call did: its result, its writes to the arguments, and which arrays are views of which."""

import sys
from collections.abc import Sequence
from typing import Any

from xp_keras._array.array import WrappedArray
from xp_keras._array.views import Step, are_fixed
from xp_keras._dispatch import namespace_or_none
from xp_keras._jit.containers import Contents, Parts, build, changes, contents, place_of, refill
from xp_keras._jit.stand_ins import laid_out, write_back
from xp_keras._operands.indexing.layout import Layout


def is_array(value: object) -> bool:
    return namespace_or_none(value) is not None


def _is_torchs_array(value: object) -> bool:
    return isinstance(value, (WrappedArray, sys.modules["torch"].Tensor))


# Dynamo cannot follow the search for a namespace through every type of value.
is_array._torchdynamo_inline = _is_torchs_array  # type: ignore[attr-defined]


class Outcome:
    """Made in the trace, and replayed on the caller's values after each run.

    It names values by their place in a pool: the arrays among the arguments, their containers, and the outputs.
    """

    def __init__(self) -> None:
        #: The place of each array that was written to, and of its new values.
        self.writes: list[tuple[int, int]] = []
        #: The place of each container that was changed, and the places within it that it has now.
        self.refills: list[tuple[int, tuple[Any, ...]]] = []
        self.statics: list[Any] = []
        self._places: list[int] = []
        self._views: list[tuple[int, int, tuple[Step, ...]]] = []
        self._layouts: list[tuple[int, Layout]] = []

    def record(
        self, result: Any, writable: list[Any], containers: list[Any], before: list[Contents], *, to_host: bool
    ) -> list[Any]:
        """Return the outputs that the graph needs. `writable` has None for each stand-in that takes no writes."""
        pool: list[Any] = [*([None] * len(writable) if to_host else writable), *containers]
        first_output, entries = len(pool), []
        for index, container in enumerate(containers):
            after = contents(container)
            changed = changes(before[index], after)
            if changed is not None:
                self.refills.append((len(writable) + index, tuple(after)))
                entries.append(tuple(changed.items()))
        parts = Parts(is_array, containers)
        self._structure = parts.add((result, tuple(entries)))
        self.statics = parts.statics
        for x in parts.arrays:
            place = place_of(x, pool) if isinstance(x, WrappedArray) or not is_array(x) else None
            self._places.append(len(pool) if place is None else place)
            if place is None:
                pool.append(x)
        if not to_host:
            self._record_views(pool, first_output)
        for place, x in enumerate(writable):
            if x is not None and x._root()._version:
                self.writes.append((place, len(pool)))
                pool.append(x)
        return pool[first_output:]

    def _record_views(self, pool: list[Any], first_output: int) -> None:
        roots = [x._root() if isinstance(x, WrappedArray) else None for x in pool]
        for place in range(first_output, len(roots)):
            x, root = pool[place], roots[place]
            if root is None or root is x or not are_fixed(x._steps):
                continue
            base = place_of(root, roots[:first_output])
            base = place_of(root, pool) if base is None else base
            if base is None and place_of(root, roots[place + 1 :]) is not None and root._is_from_this_trace():
                base = len(pool)
                pool.append(root)
            if base is not None:
                self._views.append((place, base, x._steps))
            elif (layout := x._scattered_layout()) is not None:
                self._layouts.append((place, layout))

    def replay(self, pool: list[Any], versions: Sequence[int]) -> Any:
        """Do to the caller's values what the trace did, and return the result. `versions` are those that were read."""
        for place, new in self.writes:
            write_back(pool[place], pool[new])
        for place, base, steps in self._views:
            pool[place]._join(pool[base], steps, versions[base] if base < len(versions) else 0)
            # Reading again later could happen after a gradient tape has ended.
            pool[place]._native()
        for place, layout in self._layouts:
            laid_out(pool[place], layout)
        result, entries = build(self._structure, iter([pool[place] for place in self._places]), iter(self.statics), [])
        for (place, kept), changed in zip(self.refills, entries, strict=True):
            held = contents(pool[place]) | dict(changed)
            refill(pool[place], {each: held[each] for each in kept})
        return result
