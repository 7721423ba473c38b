"""Programs that compose the transformations, and the table of those that a backend refuses.

Each takes float32 weights of shape (3,) and rows of shape (5, 3). Its judge is the same program over `PLAIN`.
"""

import functools
import itertools
from types import SimpleNamespace

import numpy as np

import xp_keras
from xp_keras import get_namespace

WEIGHTS = np.array([0.3, -0.7, 0.5], "float32")
ROWS = np.sin(np.arange(15, dtype="float32") * 1.7 + 0.4).reshape(5, 3)


def _plain_scan(f, carry, xs, reverse=False):
    ys = []
    for x in xs[::-1] if reverse else xs:
        carry, y = f(carry, x)
        ys.append(y)
    return carry, np.stack(ys[::-1] if reverse else ys)


def _plain_while(goes_on, step, carry):
    while goes_on(carry):
        carry = step(carry)
    return carry


def _plain_grad(f):
    def by_differences(w, *others):
        steps = np.eye(w.size) * 1e-4
        return np.array([f(w + step, *others) - f(w - step, *others) for step in steps]) / 2e-4

    return by_differences


def _plain_jvp(f, primals, tangents):
    return f(*primals), (f(primals[0] + tangents[0] * 1e-4) - f(primals[0] - tangents[0] * 1e-4)) / 2e-4


def _plain_fori(lower, upper, step, value):
    return functools.reduce(lambda value, i: step(i, value), range(lower, upper), value)


def _plain_custom(f):
    f.defjvp = f.defvjp = lambda *rules: None
    return f


#: Python's loops and finite differences, for float64.
PLAIN = SimpleNamespace(
    scan=_plain_scan,
    while_loop=_plain_while,
    cond=lambda pred, first, second, *operands: (first if pred else second)(*operands),
    fori_loop=_plain_fori,
    associative_scan=lambda fn, xs: np.stack([*itertools.accumulate(xs, fn)]),
    custom_jvp=_plain_custom,
    custom_vjp=_plain_custom,
    grad=_plain_grad,
    jvp=_plain_jvp,
    hessian=lambda f: _plain_grad(_plain_grad(f)),
    jacrev=lambda f: lambda *args: _plain_grad(f)(*args).T,
    vmap=lambda f, in_axes: (
        lambda *args: np.stack(
            [f(*[x if axis is None else x[row] for x, axis in zip(args, in_axes, strict=True)]) for row in range(5)]
        )
    ),
    jit=lambda f: f,
)


def _formula(t):
    return lambda w, xs: get_namespace(w, xs).sum(get_namespace(w, xs).tanh(xs * w) ** 2)


def _scan(t, inner=lambda h: h):
    def program(w, xs):
        xp = get_namespace(w, xs)

        def step(h, x):
            h = xp.tanh(inner(h) * w + x)
            return h, xp.sum(h * h)

        last, ys = t.scan(step, xp.zeros_like(w), xs, reverse=True)
        return xp.sum(last) + xp.sum(ys * xp.cumulative_sum(ys))

    return program


def _cond(t):
    def program(w, xs):
        xp = get_namespace(w, xs)
        level = xp.sum(xs[0] * w)
        # The root is NaN, and has a gradient of NaN, where its branch is not taken.
        return t.cond(level > 0, lambda: xp.sqrt(level) * xp.sum(w), lambda: xp.sum(xp.sin(w * xs[1])))

    return program


def _while_loop(t):
    def program(w, xs):
        xp = get_namespace(w, xs)
        start = xp.abs(xs[0] * w) + 0.05
        count, grown = t.while_loop(lambda s: xp.sum(s[1]) < 4, lambda s: (s[0] + 1, s[1] * (w * w + 1.1)), (0, start))
        return xp.sum(grown) + xp.astype(xp.asarray(count), w.dtype)

    return program


def _cond_in_scan(t):
    def halved_if_large(h):
        xp = get_namespace(h)
        return t.cond(xp.sum(h) > 0.2, lambda h: xp.sin(h) / 2, lambda h: h * h, h)

    return _scan(t, halved_if_large)


def _scan_in_scan(t):
    return _scan(t, lambda h: t.scan(lambda c, x: (c * 0.5 + x * x, c), h, get_namespace(h).stack([h, -h]))[0])


def _scan_in_cond(t):
    return lambda w, xs: t.cond(xs[0, 0] > 0, _scan(t), _formula(t), w, xs)


def _grad_in_scan(t):
    def program(w, xs):
        return get_namespace(w).sum(t.scan(lambda w, x: (w - t.grad(_formula(t))(w, x) / 2, w), w, xs)[1])

    return program


def _fori_loop(t):
    def program(w, xs):
        xp = get_namespace(w, xs)
        steps = xp.count_nonzero(xs[:, 0] > 0) + 1
        return xp.sum(t.fori_loop(0, steps, lambda i, h: xp.sin(h * w + xs[1]), w))

    return program


def _associative_scan(t):
    return lambda w, xs: get_namespace(w, xs).sum(t.associative_scan(lambda a, b: a + b + a * b, xs * w) * xs)


def _custom_jvp(t):
    @t.custom_jvp
    def wave(h):
        return get_namespace(h).sin(h) * h

    wave.defjvp(
        lambda hs, ts: (wave(*hs), ts[0] * (get_namespace(*hs).cos(hs[0]) * hs[0] + get_namespace(*hs).sin(hs[0])))
    )
    return _scan(t, wave)


def _custom_vjp(t):
    @t.custom_vjp
    def grown(h):
        return get_namespace(h).exp(h / 2)

    grown.defvjp(lambda h: (y := grown(h), y), lambda y, g: (g * y / 2,))
    return _scan(t, grown)


INNER = {
    "f": _formula,
    "scan": _scan,
    "cond": _cond,
    "while_loop": _while_loop,
    "scan(cond)": _cond_in_scan,
    "scan(scan)": _scan_in_scan,
    "cond(scan)": _scan_in_cond,
    "scan(grad)": _grad_in_scan,
    "fori_loop": _fori_loop,
    "associative_scan": _associative_scan,
    "scan(custom_jvp)": _custom_jvp,
    "scan(custom_vjp)": _custom_vjp,
}


def _grad(t, f):
    def program(w, xs):
        xp = get_namespace(w, xs)
        return xp.sum(t.grad(f)(w, xs) * xs[2])

    return program


def _vmap(t, f):
    def program(w, xs):
        xp = get_namespace(w, xs)
        batch = xp.stack([xs * scale for scale in (1, -1, 0.25, -2, 0.5)])
        return xp.sum(t.vmap(f, (None, 0))(w, batch) * xs[:, 0])

    return program


def _jvp(t, f):
    return lambda w, xs: t.jvp(lambda w: f(w, xs), (w,), (xs[2],))[1]


def _hessian(t, f):
    return lambda w, xs: get_namespace(w, xs).sum(t.hessian(f)(w, xs) * xs[:3])


def _jacrev(t, f):
    return lambda w, xs: get_namespace(w, xs).sum(t.jacrev(lambda w: f(w, xs) * w)(w) * xs[:3])


OUTER = {
    "grad": _grad,
    "vmap": _vmap,
    "jvp": _jvp,
    "hessian": _hessian,
    "jacrev": _jacrev,
    "jit": lambda t, f: t.jit(f),
}


def program_of(outer, inner, t=xp_keras):
    """Return `inner` within the transformations that `outer` names, the outermost first."""
    f = INNER[inner](t)
    for name in reversed(outer.split()):
        f = OUTER[name](t, f)
    return f


def expected(outer, inner):
    return program_of(outer, inner, PLAIN)(WEIGHTS.astype(float), ROWS.astype(float))


EXPORTED = (
    "",
    "grad",
    "vmap",
    "grad grad",
    "vmap grad",
    "grad vmap",
    "jvp",
    "jvp jvp",
    "grad jvp",
    "jacrev",
    "hessian",
)
OUTERS = (
    *EXPORTED,
    *[f"jit {outer}".strip() for outer in EXPORTED],
    "grad jit",
    "vmap jit",
    "jvp jit",
    "vmap vmap",
    "jvp vmap",
)
