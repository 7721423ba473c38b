"""The tail of a density that falls from 1, as Gauss's rule integrates it.

In the logarithm or the logit of their variable, the gamma and the beta densities are smooth and log-concave. So one
rule serves all parameters in a fixed number of steps, and its derivatives are those of the integral.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xp_keras._core.dynamo import constant_to_dynamo
from xp_keras._core.shapes import is_known
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import polynomial
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.loops import over_rows


class Plan(NamedTuple):
    nodes: int
    #: The rule ends where the density's logarithm has fallen by this much.
    depth: float
    #: Below this, `expm1(s) - s` and its kin come from so many terms of their series.
    near: float
    near_terms: int
    #: Up to this variance, their cancellation costs no digit that matters.
    calm: float


PLANS = {"float32": Plan(14, 18.0, 0.25, 6, 100.0), "float64": Plan(30, 38.0, 0.06, 9, 1000.0)}
#: The power series take the arguments up to these, where the density falls too slowly.
SERIES_SHAPE, SERIES_REACH = 3.0, 2.0
_LEAN, _WORTH_A_LOOP = 0.6, 2**12


@functools.cache
@constant_to_dynamo
def _rule(count: int) -> tuple[tuple[float, ...], ...]:
    """Return the nodes and the weights on [0, 1], drawn towards 0, where the density bends most."""
    nodes, _ = np.polynomial.legendre.leggauss(count)
    # NumPy's weights are off by some 1e-14.
    before, last = np.ones(count), nodes
    for k in range(2, count + 1):
        before, last = last, ((2 * k - 1) * nodes * last - (k - 1) * before) / k
    weights = (1 - nodes) * (1 + nodes) / (count * (before - nodes * last)) ** 2
    t = (nodes + 1) / 2
    return tuple((t * (_LEAN + (1 - _LEAN) * t)).tolist()), tuple((weights * (_LEAN + 2 * (1 - _LEAN) * t)).tolist())


def expm1_less_line(xp: Namespace, s: Array, weight: Array) -> Array:
    """Return `weight * (expm1(s) - s)` near 0. Without the weight, the square may underflow."""
    return weight * s * s * polynomial(s, [1 / math.factorial(k + 2) for k in range(PLANS[name_of(xp, s)].near_terms)])


def line_less_log1p(xp: Namespace, z: Array, weight: Array | float = 1.0) -> Array:
    """Return `weight * (z - log1p(z))` near 0."""
    return weight * z * z * polynomial(z, [(-1) ** k / (k + 2) for k in range(PLANS[name_of(xp, z)].near_terms + 2)])


def reach(xp: Namespace, slope: Array, variance: Array, fall: Callable[[Array], tuple[Array, Array]]) -> Array:
    """Return where a convex `fall` reaches the depth. It gives its value and its slope, and starts as a parabola."""
    depth = PLANS[name_of(xp, slope)].depth
    guess = xp.minimum(depth / (slope * 0.5 + xp.hypot(slope * 0.5, xp.sqrt(variance) * math.sqrt(depth / 2))), 4.0)
    s = xp.maximum(guess, 0.05)
    for _ in range(3):
        value, rate = fall(s)
        s = s + (depth - value) / rate
    return xp.where(guess < 0.05, guess, s)


def mean_of(xp: Namespace, integrand: Callable[[Array], Array], end: Array) -> Array:
    """Return the mean of a function between 0 and `end`."""
    name, own = name_of(xp, end), xp._backend.transformations
    count = PLANS[name].nodes
    table = xp._backend.arrays.from_table(lambda: np.array(_rule(count)), name, xp._backend.devices.beside(end))
    if own.is_compiling() and own.can_loop() and is_known(*end.shape) and math.prod(end.shape) > _WORTH_A_LOOP:
        # A compiler would fuse the steps that lead to `end` into the sum, and take them again for each node.
        def step(total: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
            return [total[0] + integrand(row[0] * end) * row[1]], []

        return over_rows(xp, step, [xp.zeros_like(end)], xp.unstack(table))[0][0]
    nodes, weights = xp.unstack(xp.reshape(table, (2, count, *[1] * end.ndim)))
    return xp.sum(integrand(nodes * end) * weights, axis=0)
