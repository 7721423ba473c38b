"""Regression with a Gaussian process."""

import math

from xp_keras import get_namespace, grad, scan

from .distances import squared_distances


def _covariances(logarithms, a, b):
    xp = get_namespace(logarithms, a)
    return xp.exp(logarithms[0] - squared_distances(a, b) * xp.exp(-2 * logarithms[1]) / 2)


def _factor(logarithms, x):
    xp = get_namespace(logarithms, x)
    noise = xp.exp(logarithms[2]) * xp.diag(xp.ones_like(x[:, 0]))
    return xp.linalg.cholesky(_covariances(logarithms, x, x) + noise)


def _surprise(logarithms, x, y):
    """Return minus the logarithm of the marginal likelihood."""
    xp = get_namespace(logarithms, x)
    factor = _factor(logarithms, x)
    whitened = xp.linalg.solve_triangular(factor, y, lower=True)
    return (xp.sum(whitened**2) + x.shape[0] * math.log(2 * math.pi)) / 2 + xp.sum(xp.log(xp.diagonal(factor)))


def _minimise(f, start, steps):
    """Rprop: a step grows while its gradient keeps its sign, which needs no learning rate."""
    xp = get_namespace(start)

    def step(state, _):
        at, sizes, before = state
        signs = xp.sign(grad(f)(at))
        sizes = xp.minimum(xp.where(signs * before < 0, sizes * 0.5, sizes * 1.2), 1.0)
        return (at - signs * sizes, sizes, signs), None

    return scan(step, (start, xp.full_like(start, 0.1), xp.zeros_like(start)), length=steps)[0][0]


class GaussianProcess:
    """Has a radial kernel, whose variance, length scale and noise it fits to the marginal likelihood."""

    def __init__(self, steps=40):
        self.steps = steps

    def fit(self, x, y):
        xp = get_namespace(x, y)
        self.x_, y = xp.asarray(x), xp.asarray(y)
        start = xp.log(xp.stack([xp.var(y), xp.std(x), xp.var(y) / 10]))
        self.logarithms_ = _minimise(lambda logarithms: _surprise(logarithms, self.x_, y), start, self.steps)
        self.variance_, self.length_scale_, self.noise_ = xp.unstack(xp.exp(self.logarithms_))
        self.factor_ = _factor(self.logarithms_, self.x_)
        self.weights_ = xp.linalg.cho_solve((self.factor_, True), y)
        return self

    def predict(self, x, return_std=False):
        xp = get_namespace(x, self.x_)
        across = _covariances(self.logarithms_, x, self.x_)
        if not return_std:
            return across @ self.weights_
        explained = xp.sum(xp.linalg.solve_triangular(self.factor_, across.T, lower=True) ** 2, axis=0)
        return across @ self.weights_, xp.sqrt(self.variance_ + self.noise_ - explained)
