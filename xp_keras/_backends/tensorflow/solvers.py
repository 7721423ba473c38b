"""The rows for solving linear systems."""

import functools
from collections.abc import Sequence

import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import elimination
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.derivatives import may_be_differentiated, with_gradient
from xp_keras._backends.tensorflow.xla import is_compiled
from xp_keras._core.dtypes import FLOATING, FULL_FLOAT, HALF
from xp_keras._core.rules import Correction, Hole, Rule, Speed
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derivatives import matrices
from xp_keras._derived.matrices import inv_by_solving
from xp_keras._rules.fixes import Correct, Derive, Use

_Arrays = Sequence[Array]
_BY_QR = "XLA's result is finite for a singular matrix, depends on the scale, or lacks complex numbers"


def _by_substitution(a: Array, b: Array, *, lower: bool, unit_diagonal: bool, xp: Namespace) -> Array:
    def compute(a: Array, b: Array) -> _Arrays:
        return [TensorFlowArray(elimination.substitute(a._native(), b._native(), lower, unit_diagonal))]

    pull_back = functools.partial(matrices.solve_triangular, xp, lower=lower, unit_diagonal=unit_diagonal)
    return with_gradient(compute, pull_back, a, b)[0]


def _lu_with_gradient(x: Array, *, kernel: Kernel, xp: Namespace) -> tuple[Array, Array]:
    factors, swaps = kernel(prims.detach(xp, x))

    def pull_back(inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
        return matrices.lu(xp, inputs, (results[0], swaps), gradients)

    return with_gradient(lambda _: [factors], pull_back, x)[0], swaps


def _by_elimination(a: Array, b: Array, *, xp: Namespace) -> Array:
    """A singular matrix leaves a pivot of 0, and the substitution divides by that."""

    def compute(a: Array, b: Array) -> _Arrays:
        return [TensorFlowArray(elimination.solve(a._native(), b._native()))]

    return with_gradient(compute, functools.partial(matrices.solve, xp), a, b)[0]


SOLVER_RULES: tuple[Rule, ...] = (
    Correction("solve", FLOATING - HALF, Derive(_by_elimination), _BY_QR, when=is_compiled),
    Correction("inv", FLOATING - HALF, Derive(inv_by_solving), _BY_QR, when=is_compiled),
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
