"""Steps that a runtime fuses into one op, and steps that only resemble them. No check stands between."""

import itertools
import math

import numpy as np
import pytest

from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace

X = np.random.default_rng(0).normal(size=(4, 4, 4)).astype("float32") * 2
WEIGHTS = np.float32([0.5, 1, 2, 3])


def norms(xp, x):
    for first, second, keepdims in itertools.product((-1, 1, (0, 2)), (-1, 1), (True, False)):
        centred = x - xp.mean(x, axis=first, keepdims=keepdims)
        variance = xp.mean(centred**2, axis=second, keepdims=keepdims)
        yield centred / xp.sqrt(variance + 1e-5) * xp.asarray(WEIGHTS) + 1
        yield centred / (xp.std(x, axis=second, keepdims=keepdims) + 0.1)
        yield x / xp.sqrt(xp.mean(x * x, axis=second, keepdims=keepdims) + 0.1) * xp.asarray(WEIGHTS)
        x = x + 0.25
    mean = xp.mean(x, axis=-1, keepdims=True)
    scale = xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 0.1)
    yield from (
        (mean - x) / scale,
        scale / (x - mean),
        (x - mean) * scale,
        (x - mean) / scale * xp.asarray(WEIGHTS)[:, None],
    )
    yield (x - mean) / xp.sqrt(xp.mean((x - mean) ** 4, axis=-1, keepdims=True) + 0.1)
    yield (x - mean) / xp.sqrt(xp.var(x, axis=-1, keepdims=True) + xp.asarray(WEIGHTS))


def softmaxes(xp, x):
    for first, second, keepdims in itertools.product((-1, 1, (1, 2)), (-1, 1), (True, False)):
        for terms in (xp.exp(x - xp.max(x, axis=first, keepdims=keepdims)), xp.exp(x / 2)):
            yield terms / xp.sum(terms, axis=second, keepdims=keepdims)
        x = x + 0.25


def gelus(xp, x):
    factors = 1 + np.vstack([np.zeros(5), np.eye(5) * 7e-4, np.eye(5) * 5e-3])
    for half, one, root, cube, slope in (factors * [0.5, 1, 1, 0.044715, 1]).tolist():
        gate, inner = (
            one + xp.special.erf(x / (math.sqrt(2) * root)),
            math.sqrt(2 / math.pi) * slope * (x + cube * x**3),
        )
        yield from (half * x * gate, x * gate * half, x * (half * gate), half * x * (one + xp.tanh(inner)))
        yield from (
            x * (half * (one + xp.tanh(inner))),
            x / (one + xp.exp(-x * root)),
            x * xp.clip(x + 3 * one, 0, 6 * root) / 6,
        )
        x = x + 0.25


@each_exporter
@pytest.mark.parametrize("assume_finite", [False, True])
@pytest.mark.parametrize("family", [norms, softmaxes, gelus])
def test_a_near_miss_keeps_its_values(exporter, family, assume_finite):
    def f(x):
        return list(family(get_namespace(x), x))

    got = exported(exporter, f, np.zeros_like(X), assume_finite=assume_finite, check=False)(X)
    wrong = [place for place, want in enumerate(f(X)) if not np.allclose(got[place], want, rtol=2e-5, atol=2e-6)]
    assert not wrong


@each_exporter
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("values", [-1.25, [np.inf, -np.inf, np.nan, 1e38, -1e38, 1e13]])
def test_a_gelu_takes_a_lone_number_and_extremes(exporter, values):
    def f(x):
        return list(itertools.islice(gelus(get_namespace(x), x), 7))

    x = np.array(values, "float32")
    np.testing.assert_allclose(exported(exporter, f, x)(x), f(x), rtol=1e-5)


@each_exporter
@pytest.mark.parametrize("length", [3, 40, 5000])
def test_a_layer_norm_keeps_its_digits_and_its_nan(exporter, length):
    def f(x):
        xp = get_namespace(x)
        return (x - xp.mean(x, axis=-1, keepdims=True)) / xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 1e-5)

    x = np.random.default_rng(0).normal(size=(5, length)).astype("float32") + np.float32([[0], [1000], [0], [0], [0]])
    x[2, 0], x[3, 1], x[4] = np.nan, np.inf, 3
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(exported(exporter, f, x, check=False)(x)[0], f(np.float64(x)), atol=1e-3)


@each_exporter
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_an_image_with_its_channels_last_shrinks(exporter, is_dynamic):
    def f(x):
        resize = get_namespace(x).nn.resize
        return [resize(x, size, method="cubic", channels_last=True) for size in ((3, 3), (9, 2))]

    x = X[None, ..., :3]
    for got, want in zip(exported(exporter, f, x, dynamic_batch=is_dynamic, check=False)(x), f(x), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-5)
