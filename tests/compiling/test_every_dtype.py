"""A compiler has kernels of its own, and may lack one for a dtype that the eager op takes."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.compiling.compilers import own_jit
from tests.support import BACKENDS
from tests.support.batching import Job, run_tests
from tests.support.cases import call, leaves
from tests.support.compare import assert_same, host
from tests.support.releases import is_before
from xp_keras._core.dtypes import BITS
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import PRIMITIVES

LEFT_OUT = {
    **dict.fromkeys(["flatnonzero", "distinct", "compress"], "the shape of its result depends on values"),
    "differentiate_as": "it only calls the function that it is given",
    **dict.fromkeys(["eig", "eigh", "qr", "svd"], "it is not unique, and test_decompositions.py compiles it"),
}
#: The shared bodies answer these without the primitive.
_NEVER_ASKED = {"abs": ("uint8", "uint16", "uint32", "uint64"), "bitcast": ("bool", "complex64", "complex128")}


def _operands(xp, dtype):
    """Return two vectors that are sorted and end higher than 0, a matrix, and positions."""
    values = [0, 1, 2, 3], [1, 2, 2, 5], [[4, 1], [1, 3]]
    return [*[xp.astype(xp.asarray(np.float32(each)), getattr(xp, dtype)) for each in values], xp.asarray([2, 0, 2, 1])]


def _call(xp, primitive, dtype, x, y, matrix, places):
    """Return a valid call. Primitives with the same rule for their shape take the same arguments."""
    whole, ranks = {"axes": (0,), "keepdims": False}, (1, 2)
    signal, window = x[None, None, :], {"strides": (1,), "padding": ((1, 0),)}
    by_name = {
        "astype": lambda: call(x, dtype=xp.complex64),
        "bitcast": lambda: call(x, dtype=getattr(xp, f"{'u' * dtype.startswith('int')}int{BITS[dtype]}")),
        "where": lambda: call(x, y, places > 1),
        "clip": lambda: call(y, x, x[2]),
        "complex": lambda: call(x, y),
    }
    by_rule = {
        shapes.same: lambda: call(matrix if primitive.family == "decomposition" else x),
        shapes.broadcast: lambda: call(x, y),
        shapes.two_broadcast: lambda: call(x, y, y, x),
        shapes.in_width: lambda: call(x, dtype=xp.uint8, length=4 * max(BITS[dtype] // 8, 1)),
        shapes.given: lambda: call(x, shape=(1, 4)),
        shapes.permuted: lambda: call(xp.stack([x, y]), axes=(1, 0)),
        shapes.flipped: lambda: call(x, axes=(0,)),
        shapes.sliced: lambda: call(x, key=(slice(1, 4, 2),)),
        shapes.diagonal: lambda: call(matrix, offset=0),
        shapes.triangle: lambda: call(matrix, k=0, lower=True),
        shapes.concatenated: lambda: call(x, y, axis=0),
        shapes.stacked: lambda: call(x, y, axis=1),
        shapes.repeated: lambda: call(x, count=2, axis=0),
        shapes.tiled: lambda: call(x, counts=(2,)),
        shapes.windowed: lambda: call(x, axis=0, width=2),
        shapes.padded: lambda: call(x, widths=((1, 2),), value=dtype == "bool" or 1),
        shapes.taken: lambda: call(x, places, axis=0),
        shapes.taken_along: lambda: call(x, places, axis=0),
        shapes.scattered: lambda: call(x, y, places),
        shapes.overwritten: lambda: call(x, y[:2], shape=(4,), key=(slice(0, 3, 2),)),
        shapes.reduced: lambda: call(y, **whole),
        shapes.variance: lambda: call(y, correction=1.0, **whole),
        shapes.weighted_mean: lambda: call(x, y, **whole),
        shapes.along: lambda: call(y, axis=0),
        shapes.without_axis: lambda: call(y, axis=0),
        shapes.ordered: lambda: call(xp.flip(y), axis=0, stable=True),
        shapes.partitioned: lambda: call(xp.flip(x[:2]), ranks=(1,), axis=0),
        shapes.ranked: lambda: call(xp.flip(y), ranks=ranks),
        shapes.top: lambda: call(y, k=2, largest=True),
        shapes.quantiles: lambda: call(x, levels=(2,), ranks=ranks, weights=None, dtype=x.dtype, **whole),
        shapes.searched: lambda: call(x, y, side="left"),
        shapes.looked_up: lambda: call(x, y),
        shapes.counted: lambda: call(x, length=5),
        shapes.confined: lambda: call(y, length=3),
        shapes.binned: lambda: call(y, places, length=3),
        shapes.between_edges: lambda: call(y, x, are_even=False),
        shapes.correlated: lambda: call(x, y[:2], before=1, length=5),
        **dict.fromkeys(
            [shapes.convolved, shapes.spread_out],
            lambda: call(signal, y[None, None, :2], dilations=(1,), groups=1, **window),
        ),
        shapes.pooled: lambda: call(signal, window=(2,), **window),
        shapes.resized: lambda: call(matrix[None, None, ...], shape=(4, 1), method="linear", antialias=False),
        shapes.attended: lambda: call(matrix, matrix, matrix, scale=0.125, is_causal=True),
        shapes.normalized: lambda: call(y, epsilon=0.5),
        shapes.gated: lambda: call(x, approximate=False),
        shapes.product: lambda: call(matrix, matrix),
        shapes.solved: lambda: call(matrix, matrix * matrix),
        shapes.substituted: lambda: call(matrix, matrix * matrix, lower=True, unit_diagonal=False),
        **dict.fromkeys(
            [shapes.per_matrix, shapes.two_per_matrix, shapes.factors_and_pivots, shapes.spectrum], lambda: call(matrix)
        ),
        shapes.transformed: lambda: call(x, axes=(0,), norm="ortho"),
        shapes.half_spectrum: lambda: call(x, axis=0, norm="ortho"),
        shapes.real_signal: lambda: call(x, n=6, axis=0, norm="ortho"),
    }
    return (by_name.get(primitive.name) or by_rule[primitive.shape])()


def _check(xp, primitive, dtype):
    def function(*operands):
        arguments = _call(xp, primitive, dtype, *map(xp.asarray, operands))
        return primitive(xp, *arguments.args, **arguments.kwargs)

    operands = _operands(xp, dtype)
    want = [host(x) for x in leaves(function(*operands))]
    got = yield Job(own_jit, function, operands, len(want))
    for ours, eager in zip(got, want, strict=True):
        assert_same(ours, eager, scale=1)


_SHARES = [pytest.mark.sampled("tensorflow", one_in=12), pytest.mark.deep("torch")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [pytest.param(name, marks=_SHARES * (name != "float32")) for name in BITS])
@pytest.mark.parametrize("backend", [name for name in BACKENDS if name in ("tensorflow", "torch")])
def test_every_primitive_compiles(backend, dtype):
    xp = importlib.import_module(f"xp_keras.{backend}")
    names = [name for name, primitive in PRIMITIVES.items() if dtype in primitive.dtypes and name not in LEFT_OUT]
    names = [name for name in names if dtype not in _NEVER_ASKED.get(name, ())]
    if backend == "tensorflow" and "complex" in dtype and is_before("tensorflow", "2.22"):
        names = [name for name in names if not name.startswith(("cumulative", "acos", "asin", "atan"))]
        with pytest.raises(xp_keras.UnsupportedError, match="wrong branch"):
            xp_keras.jit(xp.acos)(_operands(xp, dtype)[0])
    errors = run_tests({name: _check(xp, PRIMITIVES[name], dtype) for name in names})
    failures = [f"{name}: {type(error).__name__}: {str(error)[:300]}" for name, error in errors.items() if error]
    assert not failures, "\n".join(failures)
