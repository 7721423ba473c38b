"""Draws follow their distributions also over wide ranges, long tails and huge parameters, eagerly and compiled."""

import importlib

import numpy as np
import pytest
from scipy import special, stats

import xp_keras
from tests.functions.test_random_distributions import COUNT, KEY, LEVEL, assert_frequencies
from tests.support import BACKENDS
from tests.support.compare import host
from tests.support.exporting import each_exporter, exported
from tests.support.releases import with_default_settings
from xp_keras.numpy import random as r

pytestmark = pytest.mark.filterwarnings("error:jit:RuntimeWarning")
#: One entry has 0.999, every other one of the next 100,000 shares the rest, and the others have nothing.
TAIL = np.concatenate([[0.999], np.tile([0, 0.001 / 50_000], 50_000)]).astype("float32")
FAR_LOGITS = np.array([[-1e9, -1e9, -np.inf], [2**24 + 2, 2**24, 2**24]], "float32")
FAR_BOUNDS = np.array([-3e38, 3e38], "float32")


@pytest.mark.parametrize(
    ("first", "span", "dtype"),
    [(0, 3 * 2**29, "int32"), (-(2**31), 3 * 2**30, "int32"), (7, 3 * 10**9, "uint32"), (-5, 3 * 2**61, "int64")],
)
def test_a_wide_range_is_uniform_in_its_first_and_last_digits(first, span, dtype):
    offsets = r.randint(KEY, COUNT, first, first + span, dtype).astype(object) - first
    assert_frequencies((offsets * 30 // span).astype(int), np.full(30, 1 / 30))
    assert_frequencies((offsets % 30).astype(int), np.full(30, 1 / 30))


def test_a_choice_among_very_many_is_uniform():
    assert_frequencies(r.choice(KEY, 3 * 2**29, COUNT) >> 29, np.full(3, 1 / 3))


def _assert_follows_the_tail(chosen):
    assert stats.binomtest(np.count_nonzero(chosen), chosen.size, 0.001).pvalue > LEVEL
    assert stats.kstest(chosen[chosen > 0], stats.uniform(0, TAIL.size).cdf).pvalue > LEVEL
    assert TAIL[chosen].all()


def _assert_follows_far_logits(chosen):
    assert_frequencies(chosen[:, 0], [0.5, 0.5])
    assert_frequencies(chosen[:, 1], special.softmax([2.0, 0, 0]))


def _assert_uniform_between_far_bounds(values):
    assert stats.kstest(values.astype(float), stats.uniform(-3e38, 6e38).cdf).pvalue > LEVEL


def _draws(key, p, logits, bounds):
    random = xp_keras.get_namespace(key).random
    return (
        random.choice(key, TAIL.size, (200_000,), p=p),
        random.categorical(key, logits, shape=(4000, 2)),
        random.uniform(key, (4000,), minval=bounds[0], maxval=bounds[1]),
    )


def _assert_draws(run):
    chosen, categories, values = map(host, run(KEY, TAIL, FAR_LOGITS, FAR_BOUNDS))
    _assert_follows_the_tail(chosen)
    _assert_follows_far_logits(categories)
    _assert_uniform_between_far_bounds(values)


def test_tails_far_logits_and_far_bounds(xp):
    with with_default_settings(xp):
        _assert_draws(lambda *arrays: _draws(*map(xp.asarray, arrays)))


@each_exporter
def test_a_model_draws_them_too(exporter):
    _assert_draws(exported(exporter, _draws, KEY, TAIL, FAR_LOGITS, FAR_BOUNDS))


def test_far_bounds_as_numbers(xp):
    _assert_uniform_between_far_bounds(host(xp.random.uniform(xp.asarray(KEY), 4000, minval=-3e38, maxval=3e38)))
    wide = host(xp.random.uniform(xp.asarray(KEY), 4000, xp.float64, -1.5e308, 1.5e308))
    assert stats.kstest(wide / 1.5e308, stats.uniform(-1, 2).cdf).pvalue > LEVEL


@pytest.mark.parametrize("weight", [3e38, 2e-38])
@pytest.mark.parametrize("backend", [name for name in ("numpy", "openvino") if name in BACKENDS])
def test_weights_of_any_size(backend, weight):
    xp = importlib.import_module(f"xp_keras.{backend}")
    chosen = xp.random.choice(xp.asarray(KEY), 3, 4000, p=xp.asarray([0, weight, weight], dtype=xp.float32))
    assert_frequencies(host(chosen) - 1, [0.5, 0.5])


def test_later_picks_among_far_logits():
    logits = np.tile(np.float32([0, -(2**23), -(2**23) - 1, -1e9, -1e9]), (COUNT, 1))
    picks = r.categorical(KEY, logits, shape=(4, COUNT), replace=False)
    assert not picks[0].any()
    assert_frequencies(picks[1] - 1, special.softmax([1.0, 0]))
    assert_frequencies(picks[3] - 3, [0.5, 0.5])
