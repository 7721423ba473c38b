"""The draws follow their distributions. All backends draw the same numbers, so NumPy's stand for them."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from xp_keras.numpy import random as r

COUNT = 60_000
KEY = r.key(2024)
WEIGHTS = np.array([1, 4, 0.5, 2.5], "float32")
CHANCES = WEIGHTS.astype(float) / 8
#: The tests are seeded, so this is the chance that one was born failing.
LEVEL = 1e-3


def assert_frequencies(outcomes, chances):
    counts = np.bincount(outcomes.reshape(-1), minlength=len(chances))
    assert stats.chisquare(counts, np.asarray(chances) * outcomes.size).pvalue > LEVEL


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_continuous_distributions(dtype):
    assert stats.kstest(r.uniform(KEY, COUNT, dtype), stats.uniform.cdf).pvalue > LEVEL
    assert stats.kstest(r.uniform(KEY, COUNT, dtype, -3, 5), stats.uniform(-3, 8).cdf).pvalue > LEVEL
    assert stats.kstest(r.normal(KEY, COUNT, dtype), stats.norm.cdf).pvalue > LEVEL


def test_normal_tails():
    sizes = abs(r.normal(KEY, 10 * COUNT))
    assert_frequencies(np.digitize(sizes, [2, 3, 3.5, 4]), np.diff(stats.halfnorm.cdf([0, 2, 3, 3.5, 4, np.inf])))


def test_complex_normal():
    z = r.normal(KEY, COUNT, "complex64")
    assert stats.kstest(abs(z) ** 2, stats.expon.cdf).pvalue > LEVEL
    assert stats.kstest(np.angle(z), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > LEVEL


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_every_byte_of_bits(dtype):
    for column in r.bits(KEY, (COUNT, 1), dtype).view("uint8").T:
        assert_frequencies(column, np.full(256, 1 / 256))


def test_integers_and_booleans():
    assert_frequencies(r.randint(KEY, COUNT, -3, 34) + 3, np.full(37, 1 / 37))
    assert_frequencies(r.randint(KEY, COUNT, 0, 3 * 10**9, "int64") // 10**8, np.full(30, 1 / 30))
    for mode in ("low", "high"):
        assert_frequencies(r.bernoulli(KEY, 0.03, COUNT, mode), stats.bernoulli(0.03).pmf([0, 1]))


def test_all_orders_are_as_likely():
    orders = r.permutation(KEY, np.tile(np.arange(4), (COUNT, 1)), 1, independent=True)
    assert_frequencies(np.unique(orders @ 4 ** np.arange(4), return_inverse=True)[1], np.full(24, 1 / 24))


def test_weighted_choices():
    assert_frequencies(r.choice(KEY, 4, COUNT, p=WEIGHTS), CHANCES)
    for mode in ("low", "high"):
        assert_frequencies(r.categorical(KEY, WEIGHTS, shape=COUNT, mode=mode), special.softmax(WEIGHTS.astype(float)))


def test_weighted_choices_without_replacement():
    pairs = list(itertools.permutations(range(4), 2))
    chances = [CHANCES[first] * CHANCES[second] / (1 - CHANCES[first]) for first, second in pairs]
    by_logits = r.categorical(KEY, np.tile(np.log(WEIGHTS), (COUNT, 1)), shape=(2, COUNT), replace=False).T
    by_weights = np.stack([r.choice(key, 4, 2, False, WEIGHTS) for key in r.split(KEY, 1000)])
    for chosen in (by_logits, by_weights):
        assert_frequencies(np.array([pairs.index(tuple(pair)) for pair in chosen.tolist()]), chances)


def test_related_keys_give_independent_numbers():
    for keys in (r.split(KEY), [r.key(0), r.key(1)], [r.fold_in(KEY, 7), r.fold_in(KEY, 8)]):
        first, second = (r.randint(key, COUNT, 0, 8) for key in keys)
        assert_frequencies(8 * first + second, np.full(64, 1 / 64))
