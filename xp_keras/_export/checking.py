"""Checking a model against its function, on the examples and on probes.

Two things can be wrong: the trace, which then differs from the plain call, and the runtime, whose results then differ
from NumPy's for the trace.
"""

import bisect
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from xp_keras._core.errors import UnsupportedError, current_call, warn
from xp_keras._export.judging import Judge
from xp_keras._export.probes import Plain, Probe, plain_results, probes_for
from xp_keras._graph.control import shortened
from xp_keras._graph.evaluation import can_evaluate
from xp_keras._graph.nodes import Graph, Node

_Values = NDArray[Any]
#: Runs a model.
Run = Callable[[Sequence[_Values]], list[_Values]]
#: The second is for a function that refuses what so few steps leave, as `logm` does.
_STEPS_CHECKED = (3, 100)


class Fault(NamedTuple):
    probe: Probe
    complaint: str
    is_of_the_trace: bool

    def __str__(self) -> str:
        subject = "the trace differs from the plain call" if self.is_of_the_trace else "the compiled model is wrong"
        return f"{subject} on {self.probe.description}: {self.complaint}"


def _with_short_loops(whole: Graph, judge: Judge) -> Graph:
    for most in _STEPS_CHECKED:
        graph = shortened(whole, most)
        if graph is whole or not can_evaluate(whole) or judge.expected(graph) is not None:
            return graph
    return shortened(whole, _STEPS_CHECKED[0])


class Checker:
    """Its `graph` is the one to make a model of. That has its loops cut short, so that no probe can make it hang."""

    def __init__(
        self,
        whole: Graph,
        examples: Sequence[_Values],
        plain: Plain | None,
        narrowed: dict[str, str],
        keys: Sequence[int] = (),
    ) -> None:
        self._whole, self._plain, self._narrowed = whole, plain, narrowed
        self.graph = _with_short_loops(whole, Judge(examples, narrowed))
        self.probes = (
            [Probe("the examples", examples), *probes_for(whole, examples, keys)] if can_evaluate(whole) else []
        )
        #: Why NumPy has no result for the examples, if it has none.
        self.failure: Exception | None = None

    def judge(self, probe: Probe) -> Judge:
        return Judge(probe.inputs, self._narrowed)

    def faults(self, run: Run) -> Iterator[Fault | None]:
        """Yield the verdict on each probe. One on which the model fails is dropped, since that is no wrong result."""
        for probe in self.probes:
            results = functools.cache(functools.partial(run, probe.inputs))
            if probe is self.probes[0]:
                yield self._fault(probe, results)
                continue
            try:
                results()
            except Exception:  # each runtime has errors of its own
                yield None
            else:
                fault = self._fault(probe, results)
                yield None if fault and self.judge(probe).breaks_the_promise(self._whole) else fault

    def _is_cut(self, x: _Values) -> bool:
        narrow = self._narrowed.get(x.dtype.name)
        return narrow is not None and x.dtype.kind in "iu" and bool((x.astype(narrow) != x).any())

    def _fault(self, probe: Probe, results: Callable[[], list[_Values]]) -> Fault | None:
        judge, wanted = self.judge(probe), plain_results(self._plain, probe.inputs)
        expected = judge.expected(self.graph)
        if expected is None:
            self.failure = judge.failure if probe is self.probes[0] else self.failure
            return None
        if wanted is not None:
            # What the user has let the model narrow is no fault of the trace.
            exact = Judge(probe.inputs, {})
            wanted = [None if x is not None and self._is_cut(x) else x for x in wanted]
            traced = expected if self.graph is self._whole and not self._narrowed else exact.expected(self._whole)
            if traced is not None and (complaint := exact.complaint_of_the_function(self._whole, traced, wanted)):
                return None if judge.breaks_the_promise(self._whole) else Fault(probe, complaint, True)
        complaint = judge.complaint(self.graph, results(), expected)
        return None if complaint is None else Fault(probe, complaint, False)


def _up_to(graph: Graph, place: int) -> Graph:
    """Return the graph of the first steps, whose outputs are those that the rest would read."""
    steps = list(graph.evaluated)
    read = {*graph.outputs, *[x for node in steps[place + 1 :] for x in node.evaluated_sources]}
    needed = [node for node in steps[: place + 1] if node in read and node.op not in ("input", "constant")]
    return Graph(graph.inputs, [node for node in needed if not (node.bodies or node.is_decomposition)])


def _first_difference(graph: Graph, build: Callable[[Graph], Run], judge: Judge) -> tuple[Node, str | None]:
    """Bisect over models that end early. Making every node an output would hide a fault of fusion."""
    complaints: dict[int, str | None] = {}

    def differs(place: int) -> bool:
        part = _up_to(graph, place)
        results = build(part)(judge.inputs) if part.outputs else []
        complaints[place] = judge.complaint(part, results, judge.expected(part) or [])
        return complaints[place] is not None

    place = bisect.bisect_left(range(len(graph.evaluated) - 1), True, key=differs)
    return list(graph.evaluated)[place], complaints.get(place)


def _refusal(fault: Fault, checker: Checker, build: Callable[[Graph], Run]) -> str:
    if fault.is_of_the_trace:
        return (
            f"{fault}. The function takes another way when it is traced, as it may after a test of an array's type, or "
            "a lookup of a dynamic length in a set or a dict. Leave that out"
        )
    node, own = _first_difference(checker.graph, build, checker.judge(fault.probe))
    is_promised = any(each.is_finite for each in checker.graph.inputs)
    promise = "If NaN or infinity occurs, leave assume_finite out. Else write" if is_promised else "Write"
    return (
        f"the model's results on {fault.probe.description} differ from NumPy's by more than rounding. The first node "
        f"that differs is {node}: {own or fault.complaint}. {promise} that step in another way"
    )


def check_model(checker: Checker, build: Callable[[Graph], Run], progress: Any, *, runtime: str) -> None:
    """Raise unless the model that `build` makes of a graph gives the function's results."""
    call = f"{current_call()[0]}() on {runtime}"
    progress.total += len(checker.probes)
    for fault in checker.faults(build(checker.graph)):
        if fault is not None:
            refusal = _refusal(fault, checker, build)
            raise UnsupportedError(f"{call}: {refusal}, or pass check=False to export the model as it is.")
        progress.update()
    if type(checker.failure) is ValueError and all(x.size for x in checker.probes[0].inputs):
        raise ValueError(f"{call}: the lengths of the examples' dynamic axes do not fit: {checker.failure}")
    if checker.failure is not None:
        warn(
            f"{call}: the model is not checked on its examples, since NumPy has no result for them: "
            f"{checker.failure}. Pass valid examples, or check=False."
        )
