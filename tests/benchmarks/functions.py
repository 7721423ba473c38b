"""Measures every function of one namespace against its peer, small and large."""

import itertools

import numpy as np

import xp_keras
from tests.benchmarks import peers
from tests.benchmarks.agreement import disagreement, notes_on
from tests.benchmarks.calls import WITHOUT_ARRAYS, dtypes_of, small_samples
from tests.benchmarks.large_calls import large_samples
from tests.benchmarks.measure import peak_memory, race
from tests.benchmarks.rows import Row
from tests.support.cases import Call
from tests.support.natives import native

#: Below the size of one operand, a difference in memory is the allocator's noise.
_LEAST_MEMORY = 4e6


class Contest:
    """A namespace and its peer."""

    def __init__(self, namespace, peer):
        self.namespace, self.backend = namespace, namespace.removesuffix(".wrapped")
        self.ours, self.peer = peers.ours(namespace), peer

    def small(self, cases):
        for case in cases:
            for dtype in dtypes_of(case):
                yield from self._measured(case, small_samples(case, dtype), race, wanted=2, tries=40)

    def large(self, cases, measure=lambda *statements: race(*statements, budget=0.002)):
        for case in [case for case in cases if case not in WITHOUT_ARRAYS]:
            for dtype in dtypes_of(case):
                yield from self._measured(case, large_samples(case, dtype), measure, wanted=1, tries=8)

    def memory(self, cases):
        return self.large(cases, lambda *statements: [max(peak_memory(each), _LEAST_MEMORY) for each in statements])

    def _measured(self, case, samples, measure, wanted, tries):
        """Yield rows for the first calls that the peer can run too. If there is none, measure ours alone."""
        firsts = list(itertools.islice(samples, wanted))
        counted = problems = 0
        for sample in itertools.islice(itertools.chain(firsts, samples), tries if self.peer.has(case.name) else 0):
            arguments = self._arguments(sample)
            if answers := self._answers_of_peer(sample, arguments):
                row = self._row(sample, arguments, answers, measure)
                counted, problems = counted + (not row.problem), problems + bool(row.problem)
                yield row
            if counted == wanted or problems == 3 * wanted:
                break
        if not counted:
            yield from [self._row(sample, self._arguments(sample), [], measure) for sample in firsts]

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
                answers.append((statement, note, statement.evaluate()))
            except Exception:  # Each library refuses in a way of its own.
                continue
        return answers

    def _row(self, sample, arguments, answers, measure):
        row = Row(sample.case.name, dtype=sample.dtype, call=str(sample))
        ours, _ = self.ours.statement(sample, arguments)
        try:
            with xp_keras.host_fallbacks() as fallbacks:
                result = ours.evaluate()
        except Exception as error:
            row.problem = f"we raise {type(error).__name__}: {str(error).partition(chr(10))[0]}"
            return row
        row.notes += ["host fallback"] * bool(fallbacks)
        for theirs, note, their_result in answers:
            row.peer_call, row.problem = theirs.expression, disagreement(result, their_result, sample)
            if not row.problem:
                row.notes += [note] * bool(note) + notes_on(result, their_result, ours, theirs)
                row.ours, row.theirs = measure(self._awaited(ours, result), self._awaited(theirs, their_result))
                return row
        if not answers:
            (row.ours,) = measure(self._awaited(ours, result))
        return row

    def _awaited(self, statement, result):
        return statement.awaited(result, unwrap=self.namespace != "jax") if self.backend == "jax" else statement
