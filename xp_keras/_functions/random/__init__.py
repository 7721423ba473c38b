"""The `random` extension: functions of `jax.random`, under its names and signatures, and NumPy's generator."""

from xp_keras._functions.random import (
    continuous,
    counts,
    discrete,
    gamma_family,
    generator,
    inverted,
    keys,
    multivariate,
    sampling,
)

TOPICS = (generator, keys, continuous, inverted, gamma_family, multivariate, discrete, counts, sampling)
