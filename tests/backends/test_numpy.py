"""Calls at the edges of NumPy's rows, which seeded draws do not reach."""

import numpy as np
import pytest

import xp_keras.numpy
from tests.rules.test_function_rows import outcome, without_rows
from tests.support.cases import leaves

VALUES = {
    "np": np,
    "edges": np.array(
        [0, -0.0, 1e-40, 1e-20, 0.5, 0.5000001, 1, 1.0000001, 2, -3, -90, 3e38, np.inf, -np.inf, np.nan], "f"
    ),
    "huge": np.array([-3e38, 3e38, 3e38], "f"),
    "wide": np.array([-(2**63), 2**53 + 1, 2**63 - 1]),
    "long": np.full(2**21, 0.1, "f"),
    "strided": np.broadcast_to(np.linspace(-4, 4, 40_000), (3, 40_000)).T[::-2],
    "v": np.arange(4.0),
}
CALLS = [
    *[f"special.{name}({x})" for name in ("erf", "erfc", "gammaln", "logit", "expit") for x in ("edges", "strided")],
    *[f"{name}(edges)" for name in ("special.ndtr", "sinc", "i0", "median", "nanmax", "unique", "linalg.norm")],
    *[f"{name}(np.array([[np.inf, 1], [np.nan, 2]]))" for name in ("linalg.det", "linalg.inv", "linalg.eigvals")],
    *[f"{name}(v[:, None] * v, {k})" for name in ("tril", "triu", "roll") for k in (2**40, -(2**63), 2**70)],
    "special.gammaln(np.array([1 + 1e-12, 1e308]))",
    "special.xlogy(edges, edges[:, None])",
    "special.xlogy(strided, strided[0])",
    "sum(long, where=np.arange(long.size) % 2 == 0)",
    "mean(long)",
    "var(v, ddof=4)",
    "linalg.norm(long)",
    "linalg.norm(strided, keepdims=True)",
    "linalg.lstsq(np.diag(np.array([1, 1e-9], 'f')), np.ones(2, 'f'))",
    "nanmax(v, initial=np.nan)",
    "max(wide, initial=0.5)",
    "trapezoid(huge[1:])",
    "trapezoid(wide)",
    "quantile(wide[::2], 0.25)",
    "quantile(v.astype('f'), 0.2500000001, method='inverted_cdf')",
    "quantile(v, 0.5, method='inverted_cdf', weights=v * 0)",
    "nanquantile(np.ones((2, 1, 3, 2)), [0.5, 0.25], axis=(1, 3))",
    "isclose(wide, wide - 1, rtol=0)",
    "round(wide, -1)",
    "round(huge, 2)",
    "round(np.array([5, 15, 25, -35, 2**29 + 3], 'i'), -1)",
    "round(edges[:11], 8)",
    "less(wide, wide.astype('d'))",
    "clip(wide, 0.5, 3)",
    "insert(v, [-5, 0], v[:2])",
    "insert(v, [True, False, True, False], 1.0)",
    "insert(wide, 0, np.nan)",
    "delete(v, [True, False, True, False])",
    "repeat(v, np.full(4, 2**62))",
    "searchsorted(v, v, sorter=np.arange(-4, 0))",
    "bincount(wide[2:])",
    "histogram(huge)",
    "histogram(wide, 3)",
    "histogram(v.astype('f'), 3, (0.1, 2.2))",
    "gradient(v, np.array([0, 1, 3, 6]) + 2**60)",
    "interp(edges, v, np.array([0, np.inf, np.inf, 1]))",
    "arange(1000, 2000, 0.1, dtype=np.dtype('f'))",
    "arange(0.5, 4, 1.5, dtype=np.dtype('l'))",
    "arange(0, 1e5, 0.1, dtype=np.dtype('f'))",
    "arange(2**31 - 2, 2**31 + 2000, 1000, dtype=np.dtype('i'))",
    "pad(v, (1, -1))",
    "view(strided, np.dtype('f'))",
    "sort(edges, descending=True)",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", CALLS)
def test_rows_give_what_the_shared_body_gives(call):
    got, want = (
        outcome(xp, lambda xp: eval(f"xp.{call}", VALUES | {"xp": xp}))
        for xp in (xp_keras.numpy, without_rows("numpy"))
    )
    if isinstance(want, Exception):
        assert repr(got) == repr(want)
        return
    for ours, theirs in zip(leaves(got), leaves(want), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-6 if theirs.dtype == "f" else 1e-13, atol=1e-44, strict=True)
        assert theirs.dtype.kind == "f" or np.array_equal(ours, theirs)
