"""A million uniform numbers, drawn eagerly, against the same numbers from `jax.random`."""

import importlib

import numpy as np

import xp_keras
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row

_CALL = "r.uniform(key, (1_000_000,), float32)"


def uniform(namespace, is_chosen):
    if not is_chosen("random.uniform"):
        return
    jax, xp = importlib.import_module("jax"), importlib.import_module(f"xp_keras.{namespace}")
    ours = Statement(_CALL, {"r": xp.random, "key": xp.random.key(0), "float32": xp.float32})
    theirs = Statement(_CALL, {"r": jax.random, "key": jax.random.key(0), "float32": jax.numpy.float32})
    got, want = ours.evaluate(), theirs.evaluate()
    if not np.array_equal(xp_keras.to_numpy(got), want):
        yield Row("random.uniform", call=_CALL, problem="the numbers differ")
        return
    ours = ours.awaited(got, unwrap=True) if namespace.startswith("jax") else ours
    yield Row("random.uniform", *race(ours, theirs.awaited(want), rounds=40, budget=0.02), call=_CALL)
