"""The gamma and beta family in mpmath, and seeded points over each function's whole range."""

import functools
import math

import mpmath as mp
import numpy as np

mp.mp.dps = 50


def _fraction(first, term):
    """Lentz's method. mpmath's own series do not converge at large parameters."""
    value = c = first
    d = mp.mpf(0)
    for k in range(1, 10**6):
        a, b = term(k)
        d, c = 1 / (b + a * d), b + a / c
        value *= c * d
        if abs(c * d - 1) < 1e-40:
            return value
    raise ArithmeticError


def _gamma_tails(a, x):
    front = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    if x > a + 1:
        upper = front / _fraction(x + 1 - a, lambda k: (k * (a - k), x + 2 * k + 1 - a))
        return 1 - upper, upper
    lower = front / _fraction(a, lambda k: ((k // 2 if k % 2 == 0 else -(a + k // 2)) * x, a + k))
    return lower, 1 - lower


def _beta_tails(a, b, x, y):
    if x > (a + 1) / (a + b + 2):
        return _beta_tails(b, a, y, x)[::-1]

    def term(k):
        m = k // 2
        return (m * (b - m) if k % 2 == 0 else -(a + m) * (a + b + m)) * x / ((a + k - 1) * (a + k)), 1

    logarithm = a * mp.log(x) + b * mp.log(y) - mp.loggamma(a) - mp.loggamma(b) + mp.loggamma(a + b)
    lower = mp.exp(logarithm) / a / _fraction(mp.mpf(1), term)
    return lower, 1 - lower


def _student(df, t):
    tail = _beta_tails(df / 2, mp.mpf(0.5), df / (df + t * t), t * t / (df + t * t))[0] / 2
    return tail if t < 0 else 1 - tail


def _fisher(dfn, dfd, x):
    return _beta_tails(dfn / 2, dfd / 2, dfn * x / (dfn * x + dfd), dfd / (dfn * x + dfd))


def _spread(rng, low, high):
    """Half of the points are of ordinary size."""
    return 10 ** (rng.uniform(low, high) if rng.random() < 0.5 else rng.uniform(max(low, -1), min(high, 1.5)))


def _signed(low, high):
    return lambda rng: [_spread(rng, low, high) * rng.choice([-1, 1])]


def _for_gamma(rng):
    a = _spread(rng, -12, 7)
    return a, abs(a + math.sqrt(a) * rng.normal() * 6) if rng.random() < 0.6 else _spread(rng, -25, 3)


def _for_beta(rng):
    a, b = _spread(rng, -12, 6), _spread(rng, -12, 6)
    near = a / (a + b) + math.sqrt(a * b / (a + b + 1)) / (a + b) * rng.normal() * 6
    return (
        a,
        b,
        near
        if 1e-30 < near < 1 - 1e-6 and rng.random() < 0.6
        else rng.choice([rng.random(), _spread(rng, -25, 0), 1 - _spread(rng, -6, 0)]),
    )


def _for_fisher(rng):
    return _spread(rng, -3, 6), _spread(rng, -3, 6), _spread(rng, -12, 12)


#: By name: the true function, and what draws a point.
EXACT = {
    "gamma": (mp.gamma, _signed(-30, 2.3)),
    "beta": (mp.beta, lambda rng: (_spread(rng, -12, 7), _spread(rng, -12, 7))),
    "polygamma": (lambda n, x: mp.psi(int(n), x), lambda rng: (rng.choice([1, 1, 2, 3, 8, 30]), _spread(rng, -6, 12))),
    "erfcx": (
        lambda x: mp.exp(x * x) * mp.erfc(x) if x < 1e6 else (1 - 0.5 / x**2) / x / mp.sqrt(mp.pi),
        lambda rng: [_spread(rng, -20, 30) if rng.random() < 0.6 else -_spread(rng, -20, 1.4)],
    ),
    "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), _signed(-20, 20)),
    "i1": (lambda x: mp.besseli(1, x), _signed(-20, 2.86)),
    "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), _signed(-20, 20)),
    "gammainc": (lambda a, x: _gamma_tails(a, x)[0], _for_gamma),
    "gammaincc": (lambda a, x: _gamma_tails(a, x)[1], _for_gamma),
    "chdtr": (lambda v, x: _gamma_tails(v / 2, x / 2)[0], _for_gamma),
    "chdtrc": (lambda v, x: _gamma_tails(v / 2, x / 2)[1], _for_gamma),
    "betainc": (lambda a, b, x: _beta_tails(a, b, x, 1 - x)[0], _for_beta),
    "betaincc": (lambda a, b, x: _beta_tails(a, b, x, 1 - x)[1], _for_beta),
    "stdtr": (_student, lambda rng: (_spread(rng, -3, 7), *_signed(-12, 25)(rng))),
    "fdtr": (lambda *point: _fisher(*point)[0], _for_fisher),
    "fdtrc": (lambda *point: _fisher(*point)[1], _for_fisher),
}


@functools.cache
def points(name, count):
    """Return the arguments, which float32 holds, the true values, and the condition numbers in the last argument."""
    (function, draw), rng = EXACT[name], np.random.default_rng(list(name.encode()))
    rows = np.array([draw(rng) for _ in range(count)], "float32").astype(float)
    values, conditions = [], []
    for *parameters, x in ([*map(mp.mpf, row)] for row in rows):
        values.append(value := function(*parameters, x))
        conditions.append(abs(function(*parameters, x * (1 - mp.mpf(1e-15))) / value - 1) * 1e15 if value else 0)
    return rows.T, np.array(values, float), np.array(conditions, float)


def roundings(name, count, dtype, function):
    """Return the errors in units of epsilon, times one more than the condition number, where the result is normal."""
    (arguments, want, conditions), limits = points(name, count), np.finfo(dtype)
    is_normal = (abs(want) > limits.tiny * 1e3) & (abs(want) < limits.max)
    got, want = function(*arguments.astype(dtype))[is_normal], want[is_normal]
    return abs(got / want - 1) / limits.eps / (1 + np.maximum(conditions[is_normal], abs(np.log(abs(want)))))
