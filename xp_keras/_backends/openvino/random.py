"""The rows for random numbers."""

import numpy as np

from xp_keras._backends.openvino import tally
from xp_keras._backends.openvino.eager import merge_axes
from xp_keras._backends.recording.kernels import traced
from xp_keras._core.rules import Rule, Speed
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.threefry import threefry
from xp_keras._export.openvino.nodes_of_users import from_output, to_output
from xp_keras._export.openvino.runtime import execute
from xp_keras._export.openvino.terms import Term
from xp_keras._graph.traces import Trace, current_trace
from xp_keras._rules.fixes import Derive


def _as_one_model(*words: Array, xp: Namespace) -> tuple[Array, Array]:
    """Run the graph that a trace would record, in place of a model for each of 130 steps."""
    box = xp._backend.arrays.array_type

    def build(*inputs: Term) -> Term:
        with Trace().active():
            pair = threefry(*[box(from_output(term.output)) for term in inputs], xp=xp)
            return Term(to_output(xp.stack(pair)._native()))

    tally.record("openvino", "threefry", "uint32")
    views, computed, shape = merge_axes([x._native() for x in words])
    pair = execute("threefry", build, views, np.empty((2, *computed), np.uint32), interpret=False)
    return box(pair[0].reshape(shape)), box(pair[1].reshape(shape))


def _are_at_hand(*words: Array) -> bool:
    return current_trace() is None and not traced(*words) and all([0 not in x.shape for x in words])


RANDOM_RULES: tuple[Rule, ...] = (Speed("threefry", frozenset({"uint32"}), Derive(_as_one_model), when=_are_at_hand),)
