"""Measures every function of one namespace against its peer, small and large."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import xp_keras
from tests.benchmarks import peers
from tests.benchmarks.agreement import disagreement, only_peer_shares, other_precision
from tests.benchmarks.calls import dtypes_of, small_samples
from tests.benchmarks.large_calls import large_samples
from tests.benchmarks.measure import Statement, peak_memory, race
from tests.benchmarks.rows import PEER_SHARES, Row
from tests.support.cases import Call
from tests.support.natives import native

#: Below the size of one operand, a difference in memory is the allocator's noise.
_LEAST_MEMORY = 4e6


@dataclass
class Size:
    """How the calls of one size are chosen and measured."""

    samples: Callable
    measure: Callable
    #: How many calls count for each function and dtype, and among how many they are looked for.
    wanted: int
    tries: int
    #: Whether the width of a float decides the cost, so that both sides must compute in the same.
    needs_same_precision: bool


def _memory(*statements):
    return [max(peak_memory(statement), _LEAST_MEMORY) for statement in statements]


SMALL = Size(small_samples, race, wanted=2, tries=40, needs_same_precision=False)
LARGE = Size(large_samples, functools.partial(race, budget=0.002), wanted=1, tries=16, needs_same_precision=True)
MEMORY = replace(LARGE, measure=_memory)


class Contest:
    """A namespace and its peer, at one size."""

    def __init__(self, namespace, peer, size):
        self.namespace, self.backend = namespace, namespace.removesuffix(".wrapped")
        self.ours, self.peer, self.size = peers.ours(namespace), peer, size

    def rows(self, case):
        for dtype in dtypes_of(case):
            yield from self._rows_in(case, dtype)

    def _rows_in(self, case, dtype):
        """Yield rows for the first calls that the peer can run too. If there is none, measure ours alone."""
        samples, wanted = self.size.samples(case, dtype), self.size.wanted
        firsts = list(itertools.islice(samples, wanted))
        tries = self.size.tries if self.peer.has(case.name) else 0
        measured = problems = 0
        for sample in itertools.islice(itertools.chain(firsts, samples), tries):
            arguments = self._arguments(sample)
            if answers := self._answers_of_peer(sample, arguments):
                row = self._row(sample, arguments, answers)
                measured, problems = measured + (not row.problem), problems + bool(row.problem)
                yield row
            if measured == wanted or problems == 3 * wanted:
                break
        if not measured:
            yield from [self._row(sample, self._arguments(sample), []) for sample in firsts]

    def _arguments(self, sample):
        """Return the call's arguments with the backend's arrays, the same for both sides."""
        convert = np.array if self.backend == "openvino" else lambda x: native(self.backend, x)
        return Call((), sample.given()).map(convert).kwargs

    def _answers_of_peer(self, sample, arguments):
        """Return the statement, note and result of each way in which the peer runs the call."""
        answers = []
        for library in filter(None, (self.peer, self.peer.otherwise)):
            try:
                statement, note = library.statement(sample, arguments)
                answers.append((statement, note, self._result(statement)))
            except Exception:  # Each library refuses in a way of its own.
                continue
        return answers

    def _row(self, sample, arguments, answers):
        row = Row(sample.case.name, dtype=sample.dtype, call=str(sample))
        ours, _ = self.ours.statement(sample, arguments)
        try:
            with xp_keras.host_fallbacks() as fallbacks:
                result = self._result(ours)
        except Exception as error:
            row.problem = f"we raise {type(error).__name__}: {error}".splitlines()[0]
            return row
        row.notes += ["host fallback"] * bool(fallbacks)
        statements = [self._awaited(ours, result)]
        for theirs, note, their_result in answers:
            row.peer_call, row.problem = theirs.expression, disagreement(result, their_result, sample)
            if row.problem:
                continue
            precision = other_precision(result, their_result)
            view = PEER_SHARES if only_peer_shares(result, their_result, ours, theirs) else ""
            row.notes += filter(None, (note, view, precision))
            if not (precision and self.size.needs_same_precision):
                statements.append(self._awaited(theirs, their_result))
            break
        if not row.problem:
            row.ours, row.theirs, *_ = *self.size.measure(*statements), None
        return row

    def _result(self, statement):
        """Run the statement to its end: JAX and MLX raise some errors only when they are waited for."""
        result = statement.evaluate()
        self._awaited(Statement("result", {"result": result}), result).timer()(1)
        return result

    def _awaited(self, statement, result):
        return statement.awaited(result, unwrap=self.namespace != self.backend, backend=self.backend)
