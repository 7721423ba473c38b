"""A million gamma or Poisson draws, and a million elements of the gamma and beta family, in float32."""

import importlib

import numpy as np
import scipy.special

import xp_keras
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row

_SIZE = 1_000_000
_DRAWS = {
    "gamma(2.5)": ("gamma", 2.5),
    "gamma(0.5)": ("gamma", 0.5),
    "poisson(4)": ("poisson", 4.0),
    "poisson(50)": ("poisson", 50.0),
}
#: The range of each argument.
_RANGES = {
    "gamma": [(0.1, 20)],
    "beta": [(0.1, 20)] * 2,
    "polygamma": [1, (0.1, 20)],
    "erfcx": [(-2, 20)],
    **{name: [(-20, 20)] for name in ("i0e", "i1", "i1e")},
    **{name: [(0.1, 20)] * 2 for name in ("gammainc", "gammaincc")},
    "betainc": [(0.1, 20), (0.1, 20), (0, 1)],
    "stdtr": [(1, 30), (-4, 4)],
}
#: Where a backend keeps its own, and their names there.
_OWN = {
    "jax": ("jax.scipy.special", {name: name for name in _RANGES if name not in ("stdtr", "erfcx")}),
    "torch": ("torch.special", {name: name for name in "polygamma erfcx i0e i1 i1e gammainc gammaincc".split()}),
    "tensorflow": (
        "tensorflow.math",
        {"polygamma": "polygamma", "gammainc": "igamma", "gammaincc": "igammac", "betainc": "betainc"}
        | {name: f"bessel_{name}" for name in ("i0e", "i1", "i1e")},
    ),
}


def _raced(name, ours, given, theirs, their_arguments):
    statements = [
        Statement("read(f(*given))", {"f": f, "given": each, "read": np.asarray})
        for f, each in ((ours, given), (theirs, their_arguments))
    ]
    for each in statements:
        each.evaluate()
    return Row(name, *race(*statements, rounds=3))


def draws(namespace, is_chosen):
    xp, generator = importlib.import_module(f"xp_keras.{namespace}"), np.random.default_rng(0)
    for row, (name, parameter) in _DRAWS.items():
        if is_chosen(f"random.{name}"):
            given = xp.random.key(0), parameter, (_SIZE,)
            if namespace == "jax":
                theirs = (
                    getattr(importlib.import_module("jax.random"), name),
                    (given[0], np.float32(parameter), (_SIZE,), "float32" if name == "gamma" else "int32"),
                )
            else:
                theirs = (
                    (generator.standard_gamma, (parameter, _SIZE, "float32"))
                    if name == "gamma"
                    else (generator.poisson, (parameter, _SIZE))
                )
            yield _raced(row, getattr(xp.random, name), given, *theirs)


def special_functions(namespace, is_chosen, *, has_own):
    """Against the backend's own where it `has_own`, and the others against SciPy."""
    xp, rng, (module, names) = (
        importlib.import_module(f"xp_keras.{namespace}"),
        np.random.default_rng(0),
        _OWN.get(namespace, ("", {})),
    )
    for name, ranges in _RANGES.items():
        if is_chosen(f"special.{name}") and (name in names) == has_own:
            values = [each if isinstance(each, int) else rng.uniform(*each, _SIZE).astype("float32") for each in ranges]
            given = [x if isinstance(x, int) else xp.asarray(x) for x in values]
            natives = [
                (float(x) if namespace == "tensorflow" else x) if isinstance(x, int) else xp_keras.unwrap(x)
                for x in given
            ]
            theirs = (
                (getattr(importlib.import_module(module), names[name]), natives)
                if has_own
                else (getattr(scipy.special, name), values)
            )
            yield _raced(name, getattr(xp.special, name), given, *theirs)
