"""array-api-extra and einops work on our namespaces and arrays."""

import array_api_compat.numpy as compat
import array_api_extra as xpx
import einops.array_api as einops
import numpy as np
import pytest

import xp_keras
from tests.support.cases import leaves
from xp_keras.testing import assert_close, assert_equal

_MATRIX = np.array([[3, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8]], "float32")
_EXTRA_CALLS = [
    "apply_where(x > 3, (x,), lambda a: a * 2, fill_value=0.0, xp=xp)",
    "argpartition(x[1], 2, xp=xp)[2]",
    "atleast_nd(x, ndim=4, xp=xp)",
    "cov(x, xp=xp)",
    "create_diagonal(x[0], offset=1, xp=xp)",
    "isclose(x, x.T.T + 1e-7, xp=xp)",
    "isin(x, x[0], xp=xp)",
    "kron(x, x, xp=xp)",
    "lazy_apply(lambda a: a + 1, x, as_numpy=True, xp=xp)",
    "nan_to_num(xp.where(x > 5, xp.nan, x), xp=xp)",
    "nunique(x, xp=xp)",
    "one_hot(xp.astype(x[0], xp.int32), 5, dtype=xp.float32, xp=xp)",
    "pad(x, 1, xp=xp)",
    "partition(x, 1, xp=xp)[:, 1]",
    "searchsorted(xp.sort(x), x, xp=xp)",
    "setdiff1d(x[1], x[2], xp=xp)",
    "sinc(x / 8, xp=xp)",
    "union1d(x[0], x[1], xp=xp)",
]
_EINOPS_CALLS = [
    "rearrange(x, 'a (b c) -> c (a b)', c=2)",
    "reduce(x, 'a (b c) -> a b', 'max', c=2)",
    "reduce(x, 'a b -> b', 'mean')",
    "repeat(x, 'a b -> a 2 b')",
    "pack([x, x[0]], '* b')[0]",
    "unpack(x, [[], [2]], '* b')",
]


def check(xp, library, call):
    if not hasattr(library, call.partition("(")[0]):
        pytest.skip("the release that goes with the oldest array-api-compat lacks this")
    got, want = (eval(f"library.{call}", {"library": library, "xp": m, "x": m.asarray(_MATRIX)}) for m in (xp, compat))
    for ours, theirs in zip(leaves(got), leaves(want), strict=True):
        assert_close(ours, xp.asarray(theirs), atol=1e-6, check_dtype=not call.startswith("cov"))


@pytest.mark.parametrize("call", _EXTRA_CALLS)
def test_array_api_extra_on_the_array_class(wrapping_xp, call):
    check(wrapping_xp, xpx, call)


@pytest.mark.skip_backend("tensorflow", "openvino", reason="their namespaces return the array class")
@pytest.mark.skip_backend("mlx", reason="array-api-extra reads `x.device`, which MLX's own array lacks")
@pytest.mark.parametrize("call", _EXTRA_CALLS)
@pytest.mark.on_the_host
def test_array_api_extra_on_native_arrays(xp, call):
    check(xp, xpx, call)


@pytest.mark.parametrize("call", _EINOPS_CALLS)
def test_einops(wrapping_xp, call):
    check(wrapping_xp, einops, call)


@pytest.mark.parametrize("operation", ["set", "add", "subtract", "multiply", "divide", "power", "min", "max"])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_at(xp, is_wrapped, operation):
    if xp.__name__.endswith("mlx") and not is_wrapped:
        pytest.skip("array-api-extra indexes with a mask, which MLX's own array refuses")
    x = xp_keras.wrap(xp.asarray(_MATRIX)) if is_wrapped else xp.asarray(_MATRIX)
    xp = xp_keras.get_namespace(x)
    for key in (1, (slice(None), slice(1, 3)), _MATRIX > 3, (np.array([0, 2]), np.array([3, 1]))):
        ours = xp.asarray(key) if isinstance(key, np.ndarray) else key
        ours = tuple(map(xp.asarray, key)) if isinstance(key, tuple) and isinstance(key[0], np.ndarray) else ours
        want = getattr(xpx.at(_MATRIX, key), operation)(2.0, copy=True)
        assert_close(getattr(xpx.at(x, ours), operation)(2.0, copy=True, xp=xp), xp.asarray(want))
    assert_equal(x, _MATRIX, check_namespace=False)


@pytest.mark.skip_backend("numpy", reason="it has no compiler")
def test_at_compiles_on_the_array_class(xp):
    x = xp_keras.wrap(xp.asarray(_MATRIX))
    got = xp_keras.jit(lambda a: xpx.at(xpx.at(a, a > 5).set(0.0, copy=True), 0).add(1.0))(x)
    assert_equal(got, [[4, 2, 5, 2], [5, 0, 2, 0], [5, 3, 5, 0]])
