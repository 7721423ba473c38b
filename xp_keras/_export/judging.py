"""Telling whether two results for one graph differ by more than rounding.

No fixed tolerance suits both a copy and `tan` near a pole, or a tie in `argmax`. So where the two differ, the graph is
evaluated again with noise of the size of rounding errors, and an element may differ by as much as that moves it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import OutOfSteps, changed
from xp_keras._core.dtypes import COMPLEX, EXACT, FORMAT
from xp_keras._export.probes import MOST_STEPS
from xp_keras._export.rounding import Noise, epsilon, in_double_precision, narrowing
from xp_keras._graph.evaluation import Step, evaluate
from xp_keras._graph.nodes import Graph, Node

_Values = NDArray[Any]
#: The size of the noise in each round. A tie survives all of them with a chance of 2**-32.
_ULPS = [ulps for ulps in (8, 16, 32, 64) for _ in range(8)]
_SAMPLE = 1000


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

    def __init__(self, got: _Values, want: _Values, evaluated: _Values, narrowed: dict[str, str]) -> None:
        """`evaluated` is NumPy's result for the graph, which is one of the other two."""
        self._shape = want.shape
        self.places = np.flatnonzero(got != want)
        if self.places.size:
            self.places = np.flatnonzero(_distance(got, want) > _last_places(want, narrowed))
        self.got, self.want, self._evaluated = (x.flat[self.places] for x in (got, want, evaluated))

    def excuse(self, other: _Values) -> None:
        if self.places.size and other.shape == self._shape:
            moved = other.flat[self.places]
            stays = _distance(self.got, self.want) > 2 * _distance(moved, self._evaluated)
            if self.want.dtype.name not in EXACT:
                # Near a pole, noise takes a result away from it, and another rounding may take it closer.
                stays &= ~(np.abs(moved) < np.abs(self._evaluated) / 4)
            self.places, self.got, self.want, self._evaluated = (
                x[stays] for x in (self.places, self.got, self.want, self._evaluated)
            )

    def __str__(self) -> str:
        index = tuple(map(int, np.unravel_index(self.places[0], self._shape)))
        return f"element {index} is {self.got[0]!s} where NumPy has {self.want[0]!s}"


def _other_roundings(narrowed: dict[str, str]) -> Iterator[Step]:
    yield in_double_precision
    yield from (Noise(ulps, seed, narrowed) for seed, ulps in enumerate(_ULPS))


class Judge:
    """Compares results for `inputs`. `narrowed` has the dtypes that the model computes in others."""

    def __init__(self, inputs: Sequence[_Values], narrowed: dict[str, str]) -> None:
        self.inputs, self._narrowed = inputs, narrowed
        #: Why NumPy last had no result: a check has failed, or unknown lengths do not fit.
        self.failure: Exception | None = None

    def _evaluated(self, graph: Graph, step: Step) -> list[_Values] | None:
        try:
            return evaluate(graph, self.inputs, step)
        except (IndexError, ValueError) as failure:
            self.failure = failure
            return None

    def expected(self, graph: Graph) -> list[_Values] | None:
        """Return NumPy's results, if it has any."""
        with changed(steps_left=MOST_STEPS), suppress(OutOfSteps):
            return self._evaluated(graph, narrowing(self._narrowed))
        return None

    def breaks_the_promise(self, graph: Graph) -> bool:
        """Whether a table that is searched is not sorted, or a step gives what `assume_finite` has ruled out."""
        broken = []

        def step(node: Node, operands: list[_Values], parameters: dict[str, Any]) -> Any:
            result = narrowing(self._narrowed)(node, operands, parameters)
            broken.append(node.is_finite and not node.is_decomposition and not np.isfinite(result).all())
            broken.append(node.is_searched and bool((result[1:] < result[:-1]).any()))
            return result

        with changed(steps_left=MOST_STEPS), suppress(OutOfSteps):
            self._evaluated(graph, step)
        return any(broken)

    def _unexcused(self, graph: Graph, suspects: dict[int, _Suspects]) -> str | None:
        for step in _other_roundings(self._narrowed):
            if not any(each.places.size for each in suspects.values()):
                break
            others = self._evaluated(graph, step)
            for place, each in suspects.items() if others else ():
                each.excuse(others[place])  # type: ignore[index]
        return next((str(each) for each in suspects.values() if each.places.size), None)

    def _complaint(self, graph: Graph, pairs: dict[int, tuple[_Values, _Values]], own: Sequence[_Values]) -> str | None:
        """Compare a result with what is wanted, for some outputs. `own` has NumPy's results for the graph."""
        suspects = {}
        with np.errstate(all="ignore"):
            for place, (got, want) in pairs.items():
                if got.shape == want.shape:
                    suspects[place] = _Suspects(got, want, own[place], self._narrowed)
                elif not self._may_change_shape(graph, place, own[place]):
                    return f"the result has the shape {got.shape} where NumPy has {want.shape}"
            return self._unexcused(graph, suspects)

    def _may_change_shape(self, graph: Graph, place: int, own: _Values) -> bool:
        """Rounding can decide how many elements a mask selects."""
        evaluations = (self._evaluated(graph, step) for step in _other_roundings(self._narrowed))
        return None in graph.outputs[place].shape and any(
            each and each[place].shape != own.shape for each in evaluations
        )

    def complaint(self, graph: Graph, results: Sequence[_Values], expected: Sequence[_Values]) -> str | None:
        """Describe how a model's results differ from NumPy's for its graph, if they do by more than rounding."""
        pairs = dict(enumerate(zip(results, expected, strict=True)))
        for got, want in pairs.values():
            if got.dtype != want.dtype:
                return f"the result is {got.dtype} where NumPy has {want.dtype}"
        return self._complaint(graph, pairs, expected)

    def complaint_of_the_function(
        self, graph: Graph, traced: Sequence[_Values], plain: Sequence[_Values | None]
    ) -> str | None:
        """The same for NumPy's results for the graph, and those of the plain call.

        That has NumPy's default dtypes, so its results are converted first. Where its loops are too long to try other
        roundings, there is no complaint.
        """
        with np.errstate(all="ignore"):
            pairs = {
                place: (got, want.astype(got.dtype))
                for place, (got, want) in enumerate(zip(traced, plain, strict=True))
                if want is not None and (want.dtype.kind == "c") == (got.dtype.kind == "c")
            }
        with changed(steps_left=2 * MOST_STEPS), suppress(OutOfSteps):
            return self._complaint(graph, pairs, traced)
        return None
