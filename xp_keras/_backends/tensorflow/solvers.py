"""The rows for triangular and factored solves."""

from collections.abc import Sequence

import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import elimination
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.derivatives import _with_gradient, may_be_differentiated
from xp_keras._backends.tensorflow.xla import is_compiled
from xp_keras._core.dtypes import FLOATING, FULL_FLOAT, HALF
from xp_keras._core.rules import Correction, Hole, Rule, Speed
from xp_keras._core.shapes import length_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.elimination import order_after, rows_in_order
from xp_keras._derived.matrices import adjoint
from xp_keras._rules.fixes import Correct, Derive, Use

_Arrays = Sequence[Array]


def _by_substitution(a: Array, b: Array, *, lower: bool, unit_diagonal: bool, xp: Namespace) -> Array:
    def compute(a: Array, b: Array) -> _Arrays:
        return [TensorFlowArray(elimination.substitute(a._native(), b._native(), lower, unit_diagonal))]

    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        turned = adjoint(xp, inputs[0])
        by_b = prims.solve_triangular(xp, turned, gradients[0], lower=not lower, unit_diagonal=unit_diagonal)
        by_a = -(by_b @ adjoint(xp, results[0]))
        return [xp.tril(by_a, -int(unit_diagonal)) if lower else xp.triu(by_a, int(unit_diagonal)), by_b]

    return _with_gradient(compute, pull_back, a, b)[0]


def _lu_with_gradient(x: Array, *, kernel: Kernel, xp: Namespace) -> tuple[Array, Array]:
    factors, swaps = kernel(prims.detach(xp, x))

    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        (both,), (by_both,) = results, gradients
        identity = xp.eye(length_of(xp, both, -1), dtype=both.dtype, device=xp._backend.devices.beside(both))
        by_lower = xp.tril(adjoint(xp, xp.tril(both, -1) + identity) @ xp.tril(by_both, -1), -1)
        by_upper = xp.triu(xp.triu(by_both) @ adjoint(xp, xp.triu(both)))
        # The inverses of the two factors' adjoints go on the left and on the right.
        total = prims.solve_triangular(xp, adjoint(xp, both), by_lower + by_upper, lower=False, unit_diagonal=True)
        total = prims.solve_triangular(xp, both, adjoint(xp, total), lower=False, unit_diagonal=False)
        return [rows_in_order(xp, adjoint(xp, total), xp.argsort(order_after(xp, swaps)))]

    return _with_gradient(lambda _: [factors], pull_back, x)[0], swaps


SOLVER_RULES: tuple[Rule, ...] = (
    Correction(
        "solve_triangular",
        FLOATING - HALF,
        Derive(_by_substitution),
        "XLA inverts blocks of the matrix, which loses digits unless they are well conditioned",
        when=is_compiled,
    ),
    Speed("lu", FULL_FLOAT, Use(elimination.quick_lu), when=lambda x: tf.executing_eagerly()),
    Hole("lu", FLOATING - HALF, Correct(_lu_with_gradient), "it has no gradient", when=may_be_differentiated),
)
