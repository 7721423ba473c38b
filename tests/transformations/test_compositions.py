"""The transformations compose as the manual's table says."""

import importlib

import numpy as np
import pytest

from tests.support import BACKENDS, DEPTH
from tests.support.compare import assert_same
from tests.support.exporting import each_exporter, exported
from tests.transformations.compositions import (
    EXPORTED,
    INNER,
    OUTERS,
    ROWS,
    WEIGHTS,
    expected,
    program_of,
)

#: What a quick run compiles where that takes seconds. A deep run takes the whole table.
_SAMPLED = {
    "torch": {("jit grad", "scan(cond)"), ("jit grad jvp", "associative_scan")},
    "jax.wrapped": {("jit grad", "scan(cond)"), ("jit vmap", "while_loop"), ("vmap grad", "scan(cond)")},
    "torch.wrapped": {("vmap grad", "scan(cond)"), ("grad", "while_loop"), ("vmap", "scan")},
}
_NAMESPACES = [*BACKENDS, *[f"{name}.wrapped" for name in ("jax", "torch", "mlx") if name in BACKENDS]]


def _is_chosen(namespace, outer, inner):
    if DEPTH > 1 or (outer, inner) in _SAMPLED.get(namespace, ()):
        return True
    if "wrapped" in namespace or (namespace == "torch" and outer.startswith("jit")):
        return False
    is_slow = namespace in ("jax", "tensorflow") and len(outer.split()) > 1 and outer != "jit grad"
    return not is_slow or inner in ("scan(cond)", "while_loop")


def _check(outer, inner, got):
    assert_same(got, expected(outer, inner), dtype="float32", scale=1.0, slack=20)


@pytest.mark.parametrize(
    ("namespace", "outer", "inner"),
    [
        (name, *pair)
        for name in _NAMESPACES
        for pair in [(a, b) for a in OUTERS for b in INNER]
        if _is_chosen(name, *pair)
    ],
)
def test_composition(namespace, outer, inner):
    xp = importlib.import_module(f"xp_keras.{namespace}")
    _check(outer, inner, program_of(outer, inner)(*map(xp.asarray, (WEIGHTS, ROWS))))


@each_exporter
@pytest.mark.parametrize("inner", INNER)
@pytest.mark.parametrize("outer", EXPORTED)
def test_exported_composition(exporter, outer, inner):
    # Other examples, which take other branches and other numbers of steps.
    model = exported(exporter, program_of(outer, inner), WEIGHTS / 2, -ROWS)
    _check(outer, inner, np.asarray(model(WEIGHTS, ROWS)[0]))
