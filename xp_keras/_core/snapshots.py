"""The state that a function can read apart from its array arguments: its closure, its globals and its objects.

A trace takes all of that for constant. So its graph serves only while the state is the same, and a function that runs
once for many steps must leave the state alone.
"""

import functools
import operator
import random
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.contents import ATTRIBUTE, changes
from xp_keras._core.reach import HIDDEN, MISSING, Reach, Route


def _state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, (random.Random, np.random.RandomState)):
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)
    else:
        getattr(generator, "bit_generator", generator).state = state


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all([_are_equal(value, second[key]) for key, value in first.items()])
    return np.array_equal(first, second) if isinstance(first, np.ndarray) else bool(first == second)


class Change(NamedTuple):
    route: Route
    value: Any
    #: Whether there was nothing before, or None, as where something is computed on its first use.
    is_first: bool


class Snapshot(Reach):
    """Two calls may share a graph if the keys of their snapshots are equal."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._values = [*map(operator.call, self.readers), *chain.from_iterable(self.views)]
        self._lengths = [*map(len, self.views)]
        # These are no part of the key, since a draw outside the function changes nothing for it.
        self._states = [_state_of(generator) for _, generator in self.generators]

    @functools.cached_property
    def key(self) -> frozenset[tuple[Any, ...]]:
        """The marks, in a set, which unlike a tuple keeps its hash."""
        return frozenset([tuple(self.marks)])

    def again(self) -> "Snapshot":
        """Return one of the same values as they are now."""
        return Snapshot(self._roots, self._own, inputs=self._has_inputs, follows_code=self._follows_code)

    def first_difference(self, key: frozenset[tuple[Any, ...]]) -> Route | None:
        """Return the way to a value that another snapshot of the same function had otherwise."""
        pairs = zip(self.routes, self.marks, *key, strict=False)
        return next((route for route, own, other in pairs if own != other), None)

    def is_current(self) -> bool:
        """Whether nothing has been replaced or written to."""
        if self.views and [*map(len, self.views)] != self._lengths:
            return False
        try:
            now = chain(map(operator.call, self.readers), *self.views)
            if not all(map(operator.is_, now, self._values)):
                return False
        except (ValueError, RuntimeError):  # a cell was emptied, or another thread is changing a dict
            return False
        return not self.probes or all([read() == before for _, _, read, before in self.probes])

    def written(self) -> Route | None:
        """Return the way to something that has changed in place. An iterator that the code names is taken to have."""
        probes = [probe for probe in self.probes if probe.route.key != HIDDEN]
        found = [route for route, _, read, before in probes if read() != before]
        return next(chain(found, filter(self.is_named, self.iterators)), None)

    def is_written_by(self, imports: list[tuple[Any, Any]]) -> bool:
        """Whether a trace wrote to an array that it made of a NumPy array here, which in the plain call changes too."""
        outside = [x for x in self.arrays if isinstance(x, np.ndarray)]
        return any(
            [x._version and any([np.may_share_memory(values, each) for each in outside]) for values, x in imports]
        )

    def replaced(self) -> list[Change]:
        """Return the values that the code names, and that were added, replaced or removed."""
        found = []
        for route, read, _, before in self.holders:
            now = read()
            for place in {**before, **now}:
                old, new = before.get(place, MISSING), now.get(place, MISSING)
                if old is not new and self.is_named(own := route.to(*place) if place[0] else route):
                    found.append(Change(own, new, old is None or old is MISSING))
        return found

    def _drawn(self) -> list[tuple[Route, Any, Any]]:
        pairs = zip(self.generators, self._states, strict=True)
        return [(route, each, state) for (route, each), state in pairs if not _are_equal(_state_of(each), state)]

    def drawn(self) -> list[str]:
        """Return the names of the generators that were drawn from."""
        return [f"{route} (a {type(generator).__name__})" for route, generator, _ in self._drawn()]

    def restore(self, *, only_named: bool = True) -> None:
        """Undo replacements, draws, and writes to small NumPy arrays.

        What the code does not name may be the work of another thread.
        """
        for route, read, write, before in self.holders:
            now = read()
            if changes(before, now) is None or (only_named and not self.is_named(route)):
                continue
            others = {place for place in (*before, *now) if only_named and not self.is_named(Route(None, *place))}
            kept = {place: value for place, value in before.items() if place not in others}
            write(kept | {place: value for place, value in now.items() if place in others})
        for route, x, probe, state in self.probes:
            is_kept = type(x) is np.ndarray and type(state[-1]) is bytes and not x.dtype.hasobject
            if is_kept and self.is_named(route) and probe() != state:
                x[...] = np.frombuffer(state[-1], x.dtype).reshape(x.shape)
        for route, generator, state in self._drawn():
            if self.is_named(route):
                _set_state(generator, state)

    def is_named(self, route: Route | None) -> bool:
        """Whether the code mentions each attribute on the way. The others are the bookkeeping of some library."""
        while route is not None and (route.way != ATTRIBUTE or route.key in self.mentioned):
            route = route.parent
        return route is None


def arrays_in(*values: object) -> list[Any]:
    """Return the arrays that objects have anywhere within them."""
    return Reach([("", x) for x in values], "torch", follows_code=False, reads_large_arrays=False).arrays
