"""The `random` extension: functions of `jax.random`, under its names and signatures, with its streams."""

from xp_keras._functions.random import continuous, discrete, keys, sampling

TOPICS = (keys, continuous, discrete, sampling)
