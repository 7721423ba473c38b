"""Further inputs on which a model is checked, and the plain call on NumPy that judges it."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import OutOfSteps, changed
from xp_keras._core.dtypes import COMPLEX, EXACT
from xp_keras._graph.nodes import Graph

_Values = NDArray[Any]
#: The user's function on NumPy's arrays. It returns what stands for each output of the graph, or None for one.
Plain = Callable[..., Sequence[Any]]
#: A call whose loops take more steps in all is given up.
MOST_STEPS = 2000
_LONGEST_PROBE = 64
_MOST_KEYS, _GREATEST_KEY = 24, 2**14


class Probe(NamedTuple):
    description: str
    inputs: Sequence[_Values]


def plain_results(plain: Plain | None, inputs: Sequence[_Values]) -> list[_Values | None] | None:
    """Return None if NumPy cannot run the function on these inputs."""
    if plain is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), changed(steps_left=MOST_STEPS):
            results = [np.array(x) for x in plain(*[x.copy() for x in inputs])]
        return [None if x.dtype == object else x for x in results]
    except (Exception, OutOfSteps):
        return None


def _other_floats(x: _Values, random: np.random.Generator) -> _Values:
    """Stay near the example and above it, where a function is likely to be defined."""
    if x.dtype.name in EXACT or not x.size:
        return x
    wide = x.astype("complex128" if x.dtype.name in COMPLEX else "float64")
    finite = wide[np.isfinite(wide)]
    with np.errstate(all="ignore"):
        spread = (finite.size and finite.std()) or np.abs(finite).max(initial=0) or 1
        moved = wide + spread * random.uniform(0.05, 0.5, x.shape) * (1 + 0.5j if x.dtype.name in COMPLEX else 1)
        return np.asarray(moved).astype(x.dtype)


def _is_uniform(x: _Values) -> bool:
    return x.dtype.name in EXACT and x.size > 1 and bool((x == x.flat[0]).all())


def _other_integers(x: _Values, random: np.random.Generator) -> _Values:
    return random.integers(0, 2 if x.dtype == bool else 3, x.shape).astype(x.dtype) if _is_uniform(x) else x


def _resized(x: _Values, labels: Sequence[str | None], lengths: Mapping[str, int]) -> _Values:
    shape = [length if label is None else lengths[label] for length, label in zip(x.shape, labels, strict=True)]
    if not x.size:
        return np.zeros(shape, x.dtype)
    for axis, length in enumerate(shape):
        x = x if length == x.shape[axis] else x.take(np.arange(length), axis, mode="wrap")
    return x


def _integers_in(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, (tuple, set, frozenset, dict)):
        for each in value:
            yield from _integers_in(each)
    elif isinstance(value, (FunctionType, CodeType)):
        yield from _integers_in((value.__code__ if isinstance(value, FunctionType) else value).co_consts)


def keys_among(reached: Iterable[Any]) -> list[int]:
    """Return the integers that a length may be looked up among. A lookup that misses tells the trace nothing."""
    return sorted({key for value in reached for key in _integers_in(value) if 1 < key <= _GREATEST_KEY})[:_MOST_KEYS]


def probes_for(graph: Graph, examples: Sequence[_Values], keys: Sequence[int] = ()) -> Iterator[Probe]:
    """Vary the floats, the integers that are all alike, and the dynamic lengths, also to each of the `keys`."""
    random, labels = np.random.default_rng(0), [x.parameters["labels"] for x in graph.inputs]

    def with_other_floats(arrays: Sequence[_Values]) -> list[_Values]:
        return [_other_floats(x, random) for x in arrays]

    if any([x.dtype.name not in EXACT and x.size for x in examples]):
        yield Probe("other floats than the examples'", with_other_floats(examples))
    if any(map(_is_uniform, examples)):
        yield Probe(
            "other integers than the examples'", [_other_integers(x, random) for x in with_other_floats(examples)]
        )
    given = {
        label: length
        for x, own in zip(examples, labels, strict=True)
        for length, label in zip(x.shape, own, strict=True)
        if label is not None
    }
    longer = {label: length % _LONGEST_PROBE + 2 + turn for turn, (label, length) in enumerate(given.items())}
    for lengths in (longer, *[dict.fromkeys(given, key) for key in (1, *keys) if key ** len(given) <= _GREATEST_KEY]):
        if lengths != given:
            resized = [_resized(x, own, lengths) for x, own in zip(examples, labels, strict=True)]
            description = " and ".join([f"{label} = {length}" for label, length in lengths.items()])
            yield Probe(f"inputs with {description}", with_other_floats(resized))
