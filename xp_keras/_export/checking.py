"""Comparing a model with NumPy's evaluation of its graph.

No fixed tolerance suits both a copy and `tan` near a pole, or a tie in `argmax`. So where the two differ, the graph is
evaluated again with noise of the size of rounding errors, and an element may differ by as much as that moves it.
"""

import bisect
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.dtypes import COMPLEX, EXACT, FORMAT
from xp_keras._core.errors import UnsupportedError, current_call
from xp_keras._export.rounding import Noise, epsilon, in_double_precision, narrowing
from xp_keras._graph.control import shortened
from xp_keras._graph.evaluation import Step, can_evaluate, evaluate
from xp_keras._graph.nodes import Graph, Node

_Values = NDArray[Any]
#: The size of the noise in each round. A tie survives all of them with a chance of 2**-32.
_ULPS = [ulps for ulps in (8, 16, 32, 64) for _ in range(8)]
_SAMPLE = 1000
_STEPS_CHECKED = 3


def _distance(first: _Values, second: _Values) -> _Values:
    """Return how far apart the elements are. That is infinite for unequal integers, and for NaN and a number."""
    if first.dtype.name in EXACT:
        return np.where(first == second, 0, np.inf)
    if first.dtype.name in COMPLEX:
        return np.where(
            ~np.isfinite(first) & ~np.isfinite(second), 0, np.nan_to_num(abs(first - second), nan=np.inf, posinf=np.inf)
        )
    first, second = first.astype("float64"), second.astype("float64")
    apart = np.abs(first - second)
    return np.where(
        (first == second) | (np.isnan(first) & np.isnan(second)), 0, np.where(np.isnan(apart), np.inf, apart)
    )


def _last_places(want: _Values, narrowed: dict[str, str]) -> _Values:
    """Return a tolerance that needs no further evaluation: a few last places of an element, or of a small one."""
    if want.dtype.name in EXACT:
        return np.zeros(want.shape)
    sizes = np.abs(want).astype("float64")
    sizes = np.where(np.isfinite(sizes), sizes, 0)
    small = np.quantile(sizes.reshape(-1)[:: sizes.size // _SAMPLE + 1], 0.1, method="lower") if sizes.size else 0
    return (sizes + small) * max(32 * epsilon(want.dtype.name, narrowed), FORMAT[want.dtype.name].eps)  # type: ignore[no-any-return]


class _Suspects:
    """The elements of one output that differ by more than anything so far explains."""

    def __init__(self, got: _Values, want: _Values, narrowed: dict[str, str]) -> None:
        self._shape = want.shape
        self.places = np.flatnonzero(got != want)
        if self.places.size:
            self.places = np.flatnonzero(_distance(got, want) > _last_places(want, narrowed))
        self.got, self.want = got.flat[self.places], want.flat[self.places]

    def excuse(self, other: _Values) -> None:
        if self.places.size and other.shape == self._shape:
            moved = other.flat[self.places]
            stays = _distance(self.got, self.want) > 2 * _distance(moved, self.want)
            if self.want.dtype.name not in EXACT:
                # Near a pole, noise takes a result away from it, and another rounding may take it closer.
                stays &= ~(np.abs(moved) < np.abs(self.want) / 4)
            self.places, self.got, self.want = self.places[stays], self.got[stays], self.want[stays]

    def __str__(self) -> str:
        index = tuple(map(int, np.unravel_index(self.places[0], self._shape)))
        return f"element {index} is {self.got[0]!s} where NumPy has {self.want[0]!s}"


def _other_roundings(narrowed: dict[str, str]) -> Iterator[Step]:
    yield in_double_precision
    yield from (Noise(ulps, seed, narrowed) for seed, ulps in enumerate(_ULPS))


class Judge:
    """Says whether a model's results on `examples` are right. `narrowed` has the dtypes that it computes in others."""

    def __init__(self, examples: Sequence[_Values], narrowed: dict[str, str]) -> None:
        self.examples, self._narrowed = examples, narrowed
        #: Why NumPy last had no result: an index is out of bounds, or unknown lengths do not fit.
        self.failure: Exception | None = None

    def _evaluated(self, graph: Graph, step: Step) -> list[_Values] | None:
        try:
            return evaluate(graph, self.examples, step)
        except (IndexError, ValueError) as failure:
            self.failure = failure
            return None

    def expected(self, graph: Graph) -> list[_Values] | None:
        """Return NumPy's results, if it has any."""
        return self._evaluated(graph, narrowing(self._narrowed)) if can_evaluate(graph) else None

    def complaint(self, graph: Graph, results: Sequence[_Values], expected: Sequence[_Values]) -> str | None:
        """Describe a difference beyond rounding, if there is one."""
        for got, want in zip(results, expected, strict=True):
            if (got.shape, got.dtype) != (want.shape, want.dtype):
                return f"the result is {got.dtype} of shape {got.shape} where NumPy has {want.dtype} of {want.shape}"
        with np.errstate(all="ignore"):
            suspects = [_Suspects(*pair, self._narrowed) for pair in zip(results, expected, strict=True)]
            for step in _other_roundings(self._narrowed):
                if not any(each.places.size for each in suspects):
                    break
                for each, other in zip(suspects, self._evaluated(graph, step) or (), strict=False):
                    each.excuse(other)
        return next((str(each) for each in suspects if each.places.size), None)


def _up_to(graph: Graph, place: int) -> Graph:
    """Return the graph of the first nodes, whose outputs are those that the rest would read."""
    first, outputs = set(graph.nodes[: place + 1]), set(graph.outputs)
    needed = [
        node
        for node in graph.nodes[: place + 1]
        if node.op not in ("input", "constant")
        and not (node.bodies or node.is_decomposition)
        and (node in outputs or not first.issuperset(graph.readers[node]))
    ]
    return Graph(graph.inputs, needed)


def _first_difference(graph: Graph, run: Callable[[Graph], list[_Values]], judge: Judge) -> tuple[Node, str | None]:
    """Bisect over models that end early. Making every node an output would hide a fault of fusion."""
    complaints: dict[int, str | None] = {}

    def differs(place: int) -> bool:
        part = _up_to(graph, place)
        complaints[place] = judge.complaint(part, run(part), judge.expected(part) or []) if part.outputs else None
        return complaints[place] is not None

    place = bisect.bisect_left(range(len(graph.nodes) - 1), True, key=differs)
    return graph.nodes[place], complaints.get(place)


def for_checking(graph: Graph) -> Graph:
    """Cut long loops short. NumPy would take long over them, and with noise one might never converge."""
    return shortened(graph, _STEPS_CHECKED)


def check_model(graph: Graph, run: Callable[[Graph], list[_Values]], judge: Judge, *, runtime: str) -> None:
    """Raise unless the model that `run` makes of the graph, and runs on the examples, gives NumPy's results."""
    call = f"{current_call()[0]}() on {runtime}"
    graph = for_checking(graph)
    expected = judge.expected(graph)
    if expected is None:
        if type(judge.failure) is ValueError and all(x.size for x in judge.examples):
            raise ValueError(f"{call}: the lengths of the examples' dynamic axes do not fit: {judge.failure}")
        if judge.failure is not None:
            warnings.warn(
                f"{call}: the model is not checked, since NumPy has no result for its examples: {judge.failure}. "
                "Pass valid examples, or check=False.",
                stacklevel=4,
            )
        return
    complaint = judge.complaint(graph, run(graph), expected)
    if complaint is not None:
        node, own = _first_difference(graph, run, judge)
        is_promised = any(each.is_finite for each in graph.inputs)
        promise = "If NaN or infinity occurs, leave assume_finite out. Else write" if is_promised else "Write"
        raise UnsupportedError(
            f"{call}: the model's results on the examples differ from NumPy's by more than rounding. The first node "
            f"that differs is {node}: {own or complaint}. {promise} that step in another way, or pass check=False to "
            "export the model as it is."
        )
