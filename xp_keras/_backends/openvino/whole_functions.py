"""Running a whole function as one model, where a model for each step would pass over large arrays many times.

Compiling takes a tenth of a second or more, for each shape. So a call earns its model by having spent that long on its
steps. The model is kept only if it is faster and gives the same bits, on the call's arrays and on awkward values, so
that no result depends on how often a function was called before.
"""

import contextvars
import math
import time
import timeit
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.openvino import tally
from xp_keras._core.cache import BoundedCache
from xp_keras._core.fallbacks import host_fallbacks
from xp_keras._core.trees import FlatOutputs, Structure, flatten, unflatten
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._export.openvino.compiling import Model, integer_guard
from xp_keras._export.openvino.narrowing import IntegersTooWide, ranges_of
from xp_keras._export.tracing import trace_function
from xp_keras._graph.nodes import Graph
from xp_keras._graph.traces import Trace, current_trace
from xp_keras._rules.entry import Clause, Entry, FunctionFix

_Values = NDArray[Any]
LEAST_ELEMENTS = 2**16
SECONDS_TO_EARN = 0.1
_MOST_NODES = 200
_PLAIN = (type(None), bool, int, float, str, np.dtype)
_AWKWARD = {
    "f": [0.0, -0.0, math.nan, -math.nan, math.inf, -math.inf, 1, -1, 0.5, 2.5, 1e-40, -1e-30, 88.5, -100, 1e30, 3e38],
    "i": [0, 1, -1, 2, -7, 31, 32, 2**24 + 1, -(2**30) - 1],
}


def _salted(values: _Values, seed: int, share: float) -> _Values:
    """Return `values` with awkward ones in place of a share of them."""
    if values.dtype.kind not in _AWKWARD:
        return values
    random = np.random.default_rng(seed)
    awkward = random.choice(np.array(_AWKWARD[values.dtype.kind]), values.shape).astype(values.dtype)
    return np.where(random.random(values.shape, np.float32) < share, awkward, values)


def _have_the_same_bits(first: _Values, second: _Values) -> bool:
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    is_same = (first == second) & (np.signbit(first) == np.signbit(second))
    return bool((is_same | (np.isnan(first) & np.isnan(second))).all())


def _is_worth_a_trial(graph: Graph) -> bool:
    """A compiled sort takes quadratic time, and an integer product cubic memory. Many nodes take long to compile."""
    is_slow = any(node.op == "argsort" or (node.op == "matmul" and node.dtype.kind != "f") for node in graph.nodes)
    return not is_slow and len(graph.nodes) <= _MOST_NODES and all(node.operands for node in graph.outputs)


class _Call:
    """A function with its options, for arrays of some shapes and dtypes."""

    def __init__(self, xp: Namespace, body: Kernel, structure: Structure) -> None:
        self._xp, self._box = xp, xp._backend.arrays.array_type
        self._flat = FlatOutputs(lambda *arrays: body(*unflatten(structure, arrays)), xp._backend.arrays.is_plain)
        self._seconds: float | None = 0.0
        self._model: Kernel | None = None

    def __call__(self, arrays: list[Any], by_steps: Kernel) -> Any:
        values = [x._native() for x in arrays]
        if self._model is not None and (results := self._model(values)) is not None:
            return self._flat.restore(map(self._box, results))
        start = time.perf_counter()
        result = by_steps()
        if self._seconds is not None:
            # A first call also compiles the steps.
            self._seconds += time.perf_counter() - start if self._seconds else 1e-9
            if self._seconds >= SECONDS_TO_EARN:
                self._seconds = None
                # The trial is no part of the user's call, whose log of fallbacks must not show it.
                self._model = contextvars.Context().run(self._tried, values)
        return result

    def _steps(self, values: Sequence[_Values]) -> list[_Values]:
        return [x._native() for x in self._flat.trace(*map(self._box, values))]

    def _compiled(self, values: Sequence[_Values]) -> Kernel | None:
        trace = Trace(checks=[])
        graph = trace_function(self._xp, self._flat, trace, values)
        if trace.checks or not _is_worth_a_trial(graph):
            return None
        structure = self._flat.structure
        with host_fallbacks() as left_to_numpy:
            self._steps(values)
        if any(entry.dtype != "bool" for entry in left_to_numpy) or self._flat.structure != structure:
            return None
        guard, model = integer_guard(graph, {}), Model(graph, ranges_of(graph, {}), stepwise=True)

        def run(values: Sequence[_Values]) -> list[_Values] | None:
            try:
                guard(values)
            except IntegersTooWide:
                return None
            tally.record("openvino", "a whole function", values[0].dtype.name)
            return model(values)

        return run

    def _tried(self, values: list[_Values]) -> Kernel | None:
        try:
            with np.errstate(all="ignore"):
                model = self._compiled(values)
                return model if model and self._is_faster(model, values) and self._agrees(model, values) else None
        except Exception:  # Whatever keeps it from compiling, the steps go on serving.
            return None

    def _is_faster(self, model: Kernel, values: list[_Values]) -> bool:
        def seconds(run: Kernel) -> float:
            return min(timeit.repeat(lambda: run(values), number=1, repeat=3))

        return model(values) is not None and seconds(model) < seconds(self._steps)

    def _agrees(self, model: Kernel, values: list[_Values]) -> bool:
        # Many awkward values meet each other, and a few leave some sums finite.
        probes = [[_salted(x, seed, share) for seed, x in enumerate(values)] for share in (0.5, 1e-4)]
        return all(
            (results := model(probe)) is None or all(map(_have_the_same_bits, results, self._steps(probe)))
            for probe in (values, *probes)
        )


#: A model holds the memory for its inner results.
_calls: BoundedCache[_Call] = BoundedCache(32)


def _as_one_model(xp: Namespace, body: Kernel) -> Kernel:
    is_array = xp._backend.arrays.is_plain

    def run(*arguments: Any) -> Any:
        leaves: list[Any] = []
        flatten(arguments, lambda value: True, leaves)
        if not all(type(x._native()) is np.ndarray if is_array(x) else isinstance(x, _PLAIN) for x in leaves):
            return body(*arguments)
        arrays: list[Any] = []
        structure = flatten(arguments, is_array, arrays)
        key = (body, structure, xp._backend.dtypes.default_float(), *[(x.shape, x.dtype) for x in arrays])
        return _calls.get(key, lambda: _Call(xp, body, structure))(arrays, lambda: body(*arguments))

    return run


def _is_large(x: Any, dtypes: frozenset[Any]) -> bool:
    values = x._value
    return (
        type(values) is np.ndarray
        and values.size >= LEAST_ELEMENTS
        and values.dtype in dtypes
        and current_trace.get() is None
    )


class OneModel(FunctionFix):
    """Run the shared body on large arrays as one model, once that has proved to be right and faster."""

    label = "one model"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        lead, names = next(iter(entry.declaration.roles)), ", ".join(entry.parameters)
        body = entry.compile(
            f"def {entry.name}({names}): return {entry.running(entry.declaration.body, entry.xp)}", entry.name
        )
        allowed = entry.refer(frozenset(map(np.dtype, dtypes)))
        tests = [entry.is_array(lead), f"{entry.refer(_is_large)}({lead}, {allowed})"]
        return [Clause(tests, f"{entry.refer(_as_one_model(entry.xp, body))}({names})")]
